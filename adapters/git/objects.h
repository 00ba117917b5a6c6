#pragma once
/* The inside of a store, for this folder alone. libgit2 opens only the store, whose format is
 * ours, so no extension or setting of the user's repository can mislead it. */

#include <git2.h>

#include "adapters/git/store.h"

struct RfsmStore {
    RfsmPool *pool; /* its own */
    const char *path, *objects;
    const RfsmProject *project;
    const cJSON *config;   /* the user's settings that convert files: filters and line endings */
    const char *hooks;     /* their core.hooksPath, or NULL */
    const char *users_lfs; /* set by rfsm_lfs_include_users() */
    git_repository *repository;
    git_odb *odb;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb_object, git_odb_object_free)

/* Whether a libgit2 call succeeded. If not, fails with "cannot `what`" and its reason. */
bool rfsm_objects_check(int status, const char *what, RfsmError **err);

/* Fails with RFSM_ERROR_UNAVAILABLE, which only pauses a run, if the project has been moved. */
bool rfsm_objects_check_project(const RfsmStore *store, RfsmError **err);

char *rfsm_objects_name(const git_oid *oid); /* g_free it */

/* These fetch what a partial clone lacks. */
git_tree *rfsm_objects_tree(RfsmStore *store, const char *tree, RfsmError **err);
git_commit *rfsm_objects_commit(RfsmStore *store, const char *commit, RfsmError **err);

/* The trees and blobs that `to` has and `from` (or NULL) has not at the same path, as git_oid. */
GArray *rfsm_objects_between(RfsmStore *store, const char *from, const char *to, RfsmError **err);

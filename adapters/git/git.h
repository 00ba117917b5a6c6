#pragma once
/* The one way to run git. The user's config and credentials apply, but not their hooks, nor the
 * variables that point git at another repository, and git never prompts. */

#include "adapters/process/process.h"
#include "engine/base/fields.h"

typedef struct RfsmGit {
    const char *folder; /* where git runs */
    RfsmTexts env;      /* NAME=value, added to the environment */
    RfsmTexts config;   /* key=value, as for `git -c` */
    const GString *input;
    int64_t timeout_ms; /* 0 is no deadline; past it, RFSM_ERROR_UNAVAILABLE */
} RfsmGit;

/* Runs `git ARGS`. A non-zero status is no error. */
bool rfsm_git_try(const RfsmGit *git, RfsmTexts args, RfsmResult *result, RfsmError **err);

/* Fails with RFSM_ERROR_GIT and git's own words, masked. */
bool rfsm_git_fail(RfsmTexts args, const RfsmResult *result, RfsmError **err);

/* These fail on a non-zero status. rfsm_git_text() gives standard output without its last
 * newline; g_free it. rfsm_git_list() splits it at each NUL. */
bool rfsm_git_succeed(const RfsmGit *git, RfsmTexts args, RfsmResult *result, RfsmError **err);
bool rfsm_git_run(const RfsmGit *git, RfsmTexts args, RfsmError **err);
char *rfsm_git_text(const RfsmGit *git, RfsmTexts args, RfsmError **err);
GStrv rfsm_git_list(const RfsmGit *git, RfsmTexts args, RfsmError **err);

/* The config in force in `folder` whose keys match the regular expression: key to last value.
 * Sections and names are in lower case. */
GHashTable *rfsm_git_config(const char *folder, const char *pattern, RfsmError **err);

/* Copies objects, whose `ids` are one to a line, from one folder of objects into a pack in another.
 * git takes its settings from `git_dir`. Gives the digest that names the pack; g_free it. */
char *rfsm_git_copy(const char *git_dir, const GString *ids, const char *from, const char *to,
                    RfsmError **err);

/* Between a list and the form in which git reads and prints paths: a NUL after each. */
GStrv rfsm_git_split(const char *bytes, size_t length);
GStrv rfsm_git_read_list(const char *path, size_t limit, RfsmError **err); /* from a file */
static inline void rfsm_git_join(GString *list, const char *item)
{
    g_string_append_c(g_string_append(list, item), '\0');
}

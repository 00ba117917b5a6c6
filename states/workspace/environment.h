#pragma once
/* An environment: what set-up made for one tree, and what the base's tests then built. Its files
 * never change, so runs share them. For this folder alone.
 *
 *   record           an RfsmEnvironment
 *   N/               a stage: all that set-up had made after its command N, as the layers
 *                    `files` and `home`; the `times` of the tracked files; and that command's
 *                    `reads`. With `tainted`, it is not whole, and no other tree may start from it
 *   caches/          a layer
 *   built-TESTS/     a build: `files`, `times`, `reads` and `caches` after those tests on this base
 *   earlier-TESTS/   the build of an earlier base with the same last stage */

#include "states/warm/doubt.h"
#include "states/workspace/workspace_private.h"

typedef struct RfsmEnvironment {
    const char *commit;     /* the base */
    const char *conditions; /* rfsm_conditions_of_setup(), or NULL if it is for this run alone */
    int64_t born;           /* when the oldest of its parts was made, in seconds */
    bool follows;           /* a candidate's, whose last stage is the base's */
    bool anonymous;         /* it lacks what a later base's set-up may need to log in */
    /* Not in the record. */
    const char *path;
    const char *stage;           /* the last, or NULL */
    const char *pack;            /* its name on a target, or NULL if there is no stage */
    const char *caches;          /* the newest that any step may have */
    const char *built, *earlier; /* for the plan's tests; they may not exist */
} RfsmEnvironment;

/* That of `tree` if set-up has run for it, and otherwise the base's, which is made if need be. The
 * word "base" stands for the base. */
const RfsmEnvironment *rfsm_environment_of(RfsmPool *pool, RfsmCall *call, const char *tree,
                                           RfsmError **err);

/* The stage after the first `count` commands, or NULL for none. */
const char *rfsm_environment_stage(RfsmPool *pool, const char *path, int count);

/* The path of `name` in a stage or a build; NULL if that is NULL. */
const char *rfsm_environment_part(RfsmPool *pool, const char *folder, const char *name);

/* Offers a base's environment to later runs. */
void rfsm_environment_keep(const RfsmPlan *plan, const RfsmEnvironment *environment);

/* Gives a call beside the run of `folder` that run's environment for a tree, or "base", if it has
 * one. */
void rfsm_environment_adopt(RfsmCall *call, const char *folder, const char *name);

/* The base's build if tests may start from it, or NULL. */
const char *rfsm_environment_build(const RfsmEnvironment *base);

/* An RfsmClaim for a home or caches. */
bool rfsm_environment_is_wanted(const char *path, const struct stat *status, void *unused);

typedef struct RfsmDerivation {
    RfsmCall *call;
    RfsmWorkspace *workspace;
    const char *path, *tree;
    const RfsmEnvironment *parent;
    const char *caches; /* to start from, or NULL */
    bool anonymous;     /* even on the base, set-up gets no credentials */
    /* What came of it. */
    bool ok;
    bool follows;  /* every stage is the parent's */
    bool withheld; /* a stage lacks files that hold a credential */
} RfsmDerivation;

/* Makes the stages and caches of a new environment at `path`. Those of `parent`, or NULL, serve as
 * far as the change from its base lets them. */
bool rfsm_environment_derive(RfsmDerivation *how, RfsmError **err);

/* For a candidate whose set-up has failed, after the base's first `kept` stages: tries again with
 * more of them. A failure that stays gets a notice; but if set-up now fails on the base too, the
 * run waits. */
bool rfsm_environment_borrow(const RfsmDerivation *how, const RfsmDrift *drift, int kept,
                             RfsmSetupResult *outcome, RfsmError **err);

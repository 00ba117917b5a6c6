#pragma once
/* A run's checkouts: the writer's own, and clean ones for whatever judges its work. */

#include "adapters/git/checkout.h"
#include "states/commands/series.h"
#include "states/warm/layer.h"

/* A checkout that one step holds. Free it when the step's programs have ended. */
typedef struct RfsmWorkspace {
    const char *path; /* on the host; a sandbox mounts it at the plan's project.root */
    const char *tree; /* what a clean checkout holds; NULL for the writer's */
    /* Pairs of a host folder and its place in the sandbox: from, to, from, to, NULL. With these
     * mounted read-only, git works in the checkout. */
    GStrv mounts;
    const char *home, *caches; /* on the host, for its commands */
    const char *pack;          /* names what set-up made for it on a target; or NULL */
    bool on_base;              /* it holds the base */
    struct {
        RfsmLayer *files, *home, *caches;
    } held; /* what was last laid in it, or packed from it */
    RfsmCheckout checkout;
    RfsmPool *pool; /* has all this, and the lock of a clean checkout */
} RfsmWorkspace;

/* Makes the writer's checkout, unless that is done. Sets *ok to whether set-up has passed. */
bool rfsm_workspace_prepare(RfsmCall *call, bool *ok, RfsmError **err);

/* The writer's checkout, as it was left. Its HEAD starts at the base. */
RfsmWorkspace *rfsm_workspace_writer(RfsmCall *call, RfsmError **err);

/* Makes it hold `tree`, which came about elsewhere. What git ignores there stays. */
bool rfsm_workspace_adopt(RfsmCall *call, const char *tree, RfsmError **err);

typedef enum RfsmUse {
    RFSM_USE_WRITE, /* tests and commands: what they write is undone before the next step */
    RFSM_USE_READ,  /* it will be mounted read-only, which spares the next step a search */
    RFSM_USE_OWN,   /* the writer's */
} RfsmUse;

/* A checkout of exactly `tree` (NULL is the candidate) plus what set-up made for it or, until
 * rfsm_workspace_set_up(), for the base. Its HEAD is the base, or one commit on the base. Steps in
 * parallel get one each; only a reader may hold a second, to run commands in. With set-up and no
 * sandbox, a reader does without what that made. */
RfsmWorkspace *rfsm_workspace_clean(RfsmCall *call, const char *tree, RfsmUse use, RfsmError **err);

/* For a sandbox in which `role` works there. */
RfsmSandboxSpec rfsm_workspace_spec(RfsmCall *call, const RfsmWorkspace *workspace, RfsmRole role);

/* rfsm_series_run() in this checkout. */
RfsmCommandNotes rfsm_workspace_run(const RfsmWorkspace *workspace, const RfsmSeries *series,
                                    RfsmError **err);

/* The same for the plan's tests, in a clean checkout of the series' tree. They start from the
 * base's build where that gives the same result. */
RfsmCommandNotes rfsm_workspace_test(const RfsmSeries *series, RfsmError **err);

/* Whether running the base's tests would leave nothing that is not at hand already. */
bool rfsm_workspace_is_built(RfsmCall *call);

/* Makes the next run prepare this base from nothing. */
void rfsm_workspace_distrust(RfsmCall *call);

/* Gets what set-up makes in a fresh clone of `tree`, unless that has succeeded, and keeps it for
 * later steps. Sets *ok. It has the network, so it does nothing for a change that has not passed
 * the gates. */
bool rfsm_workspace_set_up(RfsmCall *call, const char *tree, bool *ok, RfsmError **err);

/* Frees what set-up made for any tree but the base and this one. No step may run beside it. */
bool rfsm_workspace_prune(RfsmCall *call, const char *tree, RfsmError **err);

void rfsm_workspace_free(RfsmWorkspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmWorkspace, rfsm_workspace_free)

/* Stores the writer's files as they are now, and gives their tree; g_free the id. What no tree can
 * hold is appended to `problems` as text. If the writer has made files that are left out by rule,
 * *left_out names them; g_free it. Both may be NULL. */
char *rfsm_workspace_snapshot(RfsmCall *call, GPtrArray *problems, char **left_out,
                              RfsmError **err);

/* Tree ids; g_free them. The candidate is what `inspect` last saw or, if a step has written since,
 * the writer's files as they are now. */
char *rfsm_workspace_candidate(RfsmCall *call, RfsmError **err);
char *rfsm_workspace_base_with_tests(RfsmCall *call, RfsmError **err);

/* The patch from the base to `tree`, masked, for a prompt. If it is over `limit` bytes,
 * whole files are left out, and named at its end. g_free it. */
char *rfsm_workspace_diff(RfsmCall *call, const char *tree, size_t limit, RfsmError **err);

/* The rest needs no live run. `folder` is the run's own. */

/* Sets *tree to the writer's files as they lie, or to NULL if it has no checkout. g_free it. It
 * needs no lock. With `busy`, the writer may be at work, and is not disturbed. */
bool rfsm_workspace_peek(const RfsmPlan *plan, const char *folder, bool busy, char **tree,
                         RfsmError **err);

/* Saves the writer's files in the store, and fails unless that holds them all. */
bool rfsm_workspace_save(const RfsmPlan *plan, const char *folder, RfsmError **err);

/* Removes the run's checkouts. A run that goes on later gets back what was saved. */
bool rfsm_workspace_discard(const char *folder, RfsmError **err);

/* Both, for a run that has ended; its homes go too. The checkouts pass to later runs. */
bool rfsm_workspace_release(const RfsmPlan *plan, const char *folder, RfsmError **err);

bool rfsm_workspace_exists(const char *folder);

/* Makes `tree` the saved one, for a run whose work was done on another machine. */
bool rfsm_workspace_set_saved(const char *folder, const char *tree, RfsmError **err);

/* The tree that rfsm_workspace_save() left, which can be newer than the last candidate, or
 * NULL. g_free it. */
char *rfsm_workspace_saved(const char *folder);

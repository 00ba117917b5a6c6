#pragma once
/* Looking at the files that a run changed, and taking them. */

#include "adapters/git/diff.h"
#include "engine/run/history.h"

/* The tree of a round's candidate. For round 0, the run's newest work: the writer's last files if
 * they were saved after the last candidate, else that, else where the run started. g_free it. */
char *rfsm_changes_tree(const RfsmHistory *history, int round, RfsmError **err);

/* The same for round 0; but if the run was broken off, the writer's files as they lie. That takes
 * the run's lock for a moment, so it is not for what polls. */
char *rfsm_changes_newest(const RfsmHistory *history, RfsmError **err);

/* Whether the gates have seen `tree` in this run, and found no secret. */
bool rfsm_changes_are_clean(const RfsmHistory *history, const char *tree);

/* [{"path", "status"}] for an array of RfsmChange. */
cJSON *rfsm_changes_describe(const GPtrArray *changes);

typedef struct RfsmTake {
    bool undelivered; /* take work that the run did not deliver */
    bool merge;       /* combine with the user's edits to a file, if no lines clash */
    bool dry_run;
} RfsmTake;

/* Applies the run's change to the working folder, all or nothing, and never over the
 * user's edits. Gives {"run", "tree", "folder", "dry_run", "files": [{"path", "status"}]}. */
cJSON *rfsm_changes_apply(RfsmHistory *history, const RfsmTake *take, RfsmError **err);

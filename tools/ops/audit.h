#pragma once
/* Checking a run after the fact: export, replay and what-if. */

#include "adapters/git/store.h"
#include "tools/view/replay.h"
#include "tools/view/run.h"

/* rfsm_replay_export() of the run that rfsm_runs_resolve() finds, and then of its children. */
char *rfsm_audit_export(const char *name, RfsmError **err);

/* Replays `name`: an export or an attestation in a file (`-` is standard input), or else a run as
 * rfsm_runs_resolve() finds it. With a `workflow`, that is put in place of the log's own. Without
 * one, the gate facts are recomputed for each candidate whose tree is at hand. */
RfsmReplayed *rfsm_audit_replay(RfsmPool *pool, const char *name, const RfsmWorkflow *workflow,
                                RfsmError **err);

/* The same for a stored run only, where `name` must not reach a file. */
RfsmReplayed *rfsm_audit_replay_run(RfsmPool *pool, const char *name, const RfsmWorkflow *workflow,
                                    RfsmError **err);

/* How the run in such a file stands, or the stored one. A file that does not replay is
 * RFSM_ERROR_CONFLICT. For a file, *project is the repository that may have its trees. */
const RfsmRun *rfsm_audit_open(RfsmPool *pool, const char *name, const RfsmProject **project,
                               RfsmError **err);

/* rfsm_audit_replay_run() for each run of the project around the working folder, oldest first. With
 * `everywhere`, for all runs in the journal. */
RfsmReplays *rfsm_audit_replay_all(RfsmPool *pool, const RfsmWorkflow *workflow, bool everywhere,
                                   RfsmError **err);

/* Checks that facts follow from notes and that what was delivered is what was judged, and
 * recomputes the gate facts of each candidate whose tree is in `store`, which may be NULL. */
bool rfsm_audit_gates(RfsmReplay *replay, RfsmStore *store, RfsmError **err);

/* Gives the log of a child, or NULL if there is none. The caller owns it. */
typedef RfsmReplay *RfsmChildFinder(const char *run, void *user, RfsmError **err);

/* Replays each child that the log names, at any depth, and holds it to what its parent has noted.
 * Adds to *count those that agree. */
bool rfsm_audit_children(RfsmReplay *replay, RfsmChildFinder *find, void *user, RfsmStore *store,
                         int64_t *count, RfsmError **err);

/* The text of a log or an attestation, with its `length`. g_free it. */
char *rfsm_audit_read(const char *path, size_t *length, RfsmError **err);

#pragma once
/* Checking a run after the fact: replay, what-if, and verifying an attestation. */

#include "adapters/git/store.h"
#include "engine/run/replay.h"

/* Replays `name`: an export or an attestation in a file (`-` is standard input), or else a run as
 * rfsm_runs_resolve() finds it. With a `workflow`, that is put in place of the log's own. Without
 * one, the gate facts are recomputed for each candidate whose tree is at hand. */
RfsmReplay *rfsm_audit_replay(const char *name, const RfsmWorkflow *workflow, RfsmError **err);

/* The same for a stored run only, where `name` must not reach a file. */
RfsmReplay *rfsm_audit_replay_run(const char *name, const RfsmWorkflow *workflow, RfsmError **err);

/* Checks that the plan is well formed and that what was delivered is what was judged, and
 * recomputes the gate facts of each candidate whose tree is in `store`, which may be NULL. */
bool rfsm_audit_gates(RfsmReplay *replay, RfsmStore *store, RfsmError **err);

/* As `replay --json` prints it. */
cJSON *rfsm_audit_describe(const RfsmReplay *replay);

/* {"ok", "runs"}: the same for each run of the project around the working folder, oldest first.
 * With `everywhere`, for all runs in the journal. */
cJSON *rfsm_audit_replay_all(const RfsmWorkflow *workflow, bool everywhere, RfsmError **err);

/* What a verifier asks of an attestation. */
typedef struct RfsmDemand {
    const char *file, *commit, *signers;
    const char *workflow; /* NULL is the repository's, else the standard one */
    const char *target;   /* the revision that the commit is to be merged into, or NULL */
} RfsmDemand;

/* {"ok", "fault": {"code", "message", "hint"}, "signer", "run", ...}. An attestation that does not
 * hold is an answer; this fails only if the demand itself is wrong. */
cJSON *rfsm_audit_verify(const RfsmDemand *demand, RfsmError **err);

/* The text of a log or an attestation, with its `length`. g_free it. */
char *rfsm_audit_read(const char *path, size_t *length, RfsmError **err);

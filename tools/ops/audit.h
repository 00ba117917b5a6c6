#pragma once
/* Checking a run after the fact: export, replay, what-if, and attestations. */

#include "adapters/git/store.h"
#include "tools/view/replay.h"

/* rfsm_replay_export() and rfsm_attest() of the run that rfsm_runs_resolve() finds. The exports of
 * its children follow its own. */
char *rfsm_audit_export(const char *name, RfsmError **err);
cJSON *rfsm_audit_attest(const char *name, const char *key, RfsmError **err);

/* Replays `name`: an export or an attestation in a file (`-` is standard input), or else a run as
 * rfsm_runs_resolve() finds it. With a `workflow`, that is put in place of the log's own. Without
 * one, the gate facts are recomputed for each candidate whose tree is at hand. */
RfsmReplayed *rfsm_audit_replay(RfsmPool *pool, const char *name, const RfsmWorkflow *workflow,
                                RfsmError **err);

/* The same for a stored run only, where `name` must not reach a file. */
RfsmReplayed *rfsm_audit_replay_run(RfsmPool *pool, const char *name, const RfsmWorkflow *workflow,
                                    RfsmError **err);

/* The same for each run of the project around the working folder, oldest first. With `everywhere`,
 * for all runs in the journal. */
RfsmReplays *rfsm_audit_replay_all(RfsmPool *pool, const RfsmWorkflow *workflow, bool everywhere,
                                   RfsmError **err);

/* Checks that what was delivered is what was judged, and recomputes the gate facts of each
 * candidate whose tree is in `store`, which may be NULL. */
bool rfsm_audit_gates(RfsmReplay *replay, RfsmStore *store, RfsmError **err);

/* Gives the log of a child, or NULL if there is none. The caller owns it. */
typedef RfsmReplay *RfsmChildFinder(const char *run, void *user, RfsmError **err);

/* Replays each child that the log names, at any depth, and holds it to what its parent has noted.
 * Adds to *count those that agree. */
bool rfsm_audit_children(RfsmReplay *replay, RfsmChildFinder *find, void *user, RfsmStore *store,
                         int64_t *count, RfsmError **err);

/* What a verifier asks of an attestation. */
typedef struct RfsmDemand {
    const char *file, *commit, *signers;
    const char *workflow; /* NULL is the repository's, else the standard one */
    const char *target;   /* the revision that the commit is to be merged into, or NULL */
} RfsmDemand;

/* What a fault kept from being learned is NULL. */
typedef struct RfsmVerification {
    bool ok;
    const RfsmStoredError *fault;
    const char *signer, *run, *title, *plan, *base, *commit, *tree, *workflow;
    RfsmTexts tests;
} RfsmVerification;
extern const RfsmField RFSM_TABLE(RfsmVerification)[];

/* An attestation that does not hold is an answer; this fails only if the demand itself is wrong. */
RfsmVerification *rfsm_audit_verify(RfsmPool *pool, const RfsmDemand *demand, RfsmError **err);

/* The text of a log or an attestation, with its `length`. g_free it. */
char *rfsm_audit_read(const char *path, size_t *length, RfsmError **err);

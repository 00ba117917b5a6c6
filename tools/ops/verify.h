#pragma once
/* Demanding attestations, and giving them. */

#include "engine/base/table.h"
#include "engine/run/event.h"

/* What a verifier asks. Each may be NULL, false or 0. */
typedef struct RfsmDemand {
    const char *file;     /* NULL is the attestation under the commit's ref */
    const char *commit;   /* NULL is the one that the file's run delivered */
    const char *signers;  /* NULL is the target's */
    const char *workflow; /* NULL is the repository's, else the standard one */
    const char *target;   /* the revision that the commit is to be merged into */
    const char *remote;
    int signatures;
    bool rerun, no_fetch;
    bool accept_weakened; /* in a countersignature */
    void (*progress)(const char *line, void *user);
} RfsmDemand;

/* What a fault kept from being learned is NULL. */
typedef struct RfsmVerification {
    bool ok;
    const RfsmStoredError *fault;
    const char *signer, *run, *title, *plan, *base, *commit, *tree, *workflow, *rerun;
    RfsmTexts signers, tests, weakened;
    const cJSON *envelope;
} RfsmVerification;

/* An attestation that does not hold is an answer; this fails only if the demand itself is wrong, or
 * cannot be met on this machine. */
RfsmVerification *rfsm_verify(RfsmPool *pool, const RfsmDemand *demand, RfsmError **err);

typedef enum RfsmCommitStanding {
    RFSM_COMMIT_SKIPPED,
    RFSM_COMMIT_VERIFIED,
    RFSM_COMMIT_PART,
    RFSM_COMMIT_MERGE
} RfsmCommitStanding;

typedef struct RfsmRangeCommit {
    const char *commit, *subject, *author;
    RfsmCommitStanding standing;
    const char *run;
    RfsmTexts signers, weakened;
    const RfsmStoredError *fault;
} RfsmRangeCommit;

typedef struct RfsmRangeVerification {
    bool ok;
    RfsmTexts skipped;
    const RfsmRangeCommit *const *commits;
} RfsmRangeVerification;
extern const RfsmField RFSM_TABLE(RfsmVerification)[], RFSM_TABLE(RfsmRangeVerification)[];

/* The same for each commit of "A..B". The demand has no `file` and no `commit`. */
RfsmRangeVerification *rfsm_verify_range(RfsmPool *pool, const char *range,
                                         const RfsmDemand *demand, RfsmError **err);

typedef struct RfsmAttested {
    const cJSON *envelope;           /* NULL if a countersignature is refused */
    const RfsmVerification *checked; /* for a countersignature */
    const char *commit, *url;        /* where it was pushed */
} RfsmAttested;

/* Signs for the run that rfsm_runs_resolve() finds, with `key` or else git's. With `push`, it goes
 * to the demand's `remote`, under its `commit` or else the delivered one. */
const RfsmAttested *rfsm_verify_attest(RfsmPool *pool, const char *run, const char *key, bool push,
                                       const RfsmDemand *demand, RfsmError **err);

/* The same for another's attestation, if it verifies with a rerun. The demand's `file` may also be
 * a revision, and its `target` is HEAD unless given. */
const RfsmAttested *rfsm_verify_countersign(RfsmPool *pool, const char *key, bool push,
                                            const RfsmDemand *demand, RfsmError **err);

#pragma once
/* Holding one attestation to a demand. For the files of tools/ops/verify.h only. */

#include "states/plan/branch.h"
#include "states/record/record.h"
#include "tools/ops/attestations.h"
#include "tools/ops/verify.h"

typedef struct RfsmVerifier {
    RfsmPool *pool;
    const RfsmDemand *demand;
    const RfsmProject *project;
    RfsmStore *store;
    const char *target;  /* the demand's, as a commit */
    const char *signers; /* the text of a file of them that is no commit's, or NULL */
} RfsmVerifier;

/* In the repository around the working folder. */
RfsmVerifier *rfsm_verifier_open(RfsmPool *pool, const RfsmDemand *demand, RfsmError **err);

const char *rfsm_verifier_resolve(RfsmVerifier *verifier, const char *revision, RfsmError **err);

/* rfsm_branch_rules(), with the demand's workflow. */
const RfsmBranchRules *rfsm_verifier_rules(RfsmPool *pool, const RfsmVerifier *verifier,
                                           const char *commit, RfsmError **err);

/* rfsm_attestations_find(), as the demand has it. */
RfsmTexts rfsm_verifier_find(RfsmVerifier *verifier, const char *commit, RfsmError **err);

/* What an envelope says, or NULL if it has no log that replays. Nothing in it is checked. */
const RfsmRecord *rfsm_verifier_peek(RfsmPool *pool, const cJSON *envelope);

/* That an attestation speaks for a commit. Its texts are ids. */
typedef struct RfsmClaim {
    const cJSON *envelope; /* NULL if there is none */
    const char *commit;
    const RfsmBranchRules *rules;
    const char *onto; /* the commit that it changes, or NULL if that is not known */
    /* If the run's change was carried onto `onto`: its own base and tree. */
    const char *base, *tree;
    const char *base_tree; /* stands for a base that no branch may have any more; or NULL */
} RfsmClaim;

RfsmVerification *rfsm_verifier_judge(RfsmPool *pool, RfsmVerifier *verifier,
                                      const RfsmClaim *claim, RfsmError **err);

/* Who has signed `envelope`, among those whom the rules allow. NULL and RFSM_ERROR_REFUSED for
 * nobody. */
RfsmTexts rfsm_verifier_signers(RfsmPool *pool, RfsmVerifier *verifier,
                                const RfsmBranchRules *branch, const cJSON *envelope,
                                RfsmError **err);

/* One commit's attestation: checking it, making it, and signing another's. */

#include "adapters/git/kin.h"
#include "adapters/signing/signing.h"
#include "states/publishing/attestation.h"
#include "tools/ops/runs.h"
#include "tools/ops/verifier.h"

const RfsmField RFSM_TABLE(RfsmVerification)[] = {
    RFSM_KEY(RfsmVerification, ok, BOOL, "The attestation holds."),
    RFSM_NULLABLE(RfsmVerification, fault, OBJECT(RfsmStoredError), "Why it does not."),
    RFSM_NULLABLE(RfsmVerification, signer, TEXT, "Who signed it first."),
    RFSM_NULLABLE(RfsmVerification, signers, TEXTS, "All who did, among those allowed."),
    RFSM_NULLABLE(RfsmVerification, run, TEXT, "The run's id."),
    RFSM_NULLABLE(RfsmVerification, title, TEXT, "Its order's title."),
    RFSM_NULLABLE(RfsmVerification, plan, TEXT, "The digest of its plan."),
    RFSM_NULLABLE(RfsmVerification, base, TEXT, "The commit that it started from."),
    RFSM_NULLABLE(RfsmVerification, tests, TEXTS, "Its test commands."),
    RFSM_NULLABLE(RfsmVerification, weakened, TEXTS,
                  "Tests of the base that no longer pass as they were written."),
    RFSM_NULLABLE(RfsmVerification, rerun, TEXT, "What the target's tests gave, if they were run."),
    RFSM_KEY(RfsmVerification, commit, TEXT, "The commit that was asked about."),
    RFSM_KEY(RfsmVerification, tree, TEXT, "That commit's tree."),
    RFSM_KEY(RfsmVerification, workflow, TEXT, "The workflow that was demanded."),
    {0},
};

static const char *find_commit(RfsmVerifier *verifier, const cJSON *envelope, RfsmError **err)
{
    const char *named = verifier->demand->commit;
    const RfsmRecord *record = named ? NULL : rfsm_verifier_peek(verifier->pool, envelope);
    if (!named && !(record && record->delivery->commit))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_USAGE, "give --commit", "the attestation names no commit"));
    const char *commit =
        rfsm_verifier_resolve(verifier, named ? named : record->delivery->commit, err);
    if (!commit && !named)
        rfsm_error_hint(err, "fetch the run's branch, or give --commit");
    return commit;
}

static bool find_fork(RfsmVerifier *verifier, RfsmClaim *claim, RfsmError **err)
{
    return rfsm_kin_fork(verifier->pool, verifier->store, claim->commit,
                         RFSM_STRINGS(verifier->target), &claim->onto, err) &&
           (claim->onto ||
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "in a shallow clone, fetch the whole history",
                      "%.12s and %s have no common ancestor", claim->commit,
                      verifier->demand->target));
}

/* Sets *rules to those that it has judged by. */
static RfsmVerification *verify(RfsmVerifier *verifier, const RfsmBranchRules **rules,
                                RfsmError **err)
{
    RfsmPool *pool = verifier->pool;
    const char *file = verifier->demand->file;
    RfsmClaim claim = {file ? rfsm_attestations_read(pool, file, err) : NULL};
    if ((file && !claim.envelope) || !(claim.commit = find_commit(verifier, claim.envelope, err)) ||
        (verifier->target && !find_fork(verifier, &claim, err)) ||
        !(claim.rules = rfsm_verifier_rules(pool, verifier, verifier->target, err)))
        return NULL;
    *rules = claim.rules;
    RfsmTexts holders = file ? RFSM_EMPTY : rfsm_verifier_find(verifier, claim.commit, err);
    if (!holders || (*holders && !(claim.envelope = rfsm_attestations_open(pool, verifier->store,
                                                                           *holders, err))))
        return NULL;
    return rfsm_verifier_judge(pool, verifier, &claim, err);
}

RfsmVerification *rfsm_verify(RfsmPool *pool, const RfsmDemand *demand, RfsmError **err)
{
    RfsmVerifier *verifier = rfsm_verifier_open(pool, demand, err);
    const RfsmBranchRules *rules = NULL;
    return verifier ? verify(verifier, &rules, err) : NULL;
}

static const RfsmAttested *send(RfsmPool *pool, RfsmAttested *attested, const RfsmProject *project,
                                const RfsmPlan *plan, const char *name, RfsmError **err)
{
    const RfsmUpstream *remote =
        rfsm_upstream_of_plan(pool, plan, rfsm_or(name, plan->merge_request.remote), err);
    if (!remote ||
        !rfsm_attestations_push(pool, project, remote, attested->commit, attested->envelope, err))
        return NULL;
    attested->url = remote->url;
    return attested;
}

/* The commit may have been amended, but not its files. */
static const char *commit_of(RfsmPool *pool, const RfsmRecord *record, const RfsmProject *project,
                             const char *named, RfsmError **err)
{
    if (!named && !record->delivery->commit)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, "commit the change, and give --commit",
                                   "run %s delivered in place", record->run));
    if (!named)
        return record->delivery->commit;
    const char *commit = rfsm_pool_text(pool, rfsm_project_resolve(project, named, NULL, err));
    g_autoptr(RfsmStore) store = commit ? rfsm_store_open(project, err) : NULL;
    g_autofree char *tree = store ? rfsm_store_tree(store, commit, err) : NULL;
    if (tree && !g_str_equal(tree, record->delivery->tree))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_CONFLICT,
                                   "`rfsm recheck` judges it as it is now",
                                   "%s has other files than run %s delivered", named, record->run));
    return tree ? commit : NULL;
}

const RfsmAttested *rfsm_verify_attest(RfsmPool *pool, const char *run, const char *key, bool push,
                                       const RfsmDemand *demand, RfsmError **err)
{
    const RfsmRecord *record = rfsm_runs_open(pool, run, err);
    RfsmAttested *attested = RFSM_NEW(
        pool, RfsmAttested, record ? rfsm_pool_json(pool, rfsm_attest(record, key, err)) : NULL);
    if (!attested->envelope || !push)
        return attested->envelope ? attested : NULL;
    const RfsmProject *project = rfsm_project_find(pool, record->plan->project.root, err);
    attested->commit = project ? commit_of(pool, record, project, demand->commit, err) : NULL;
    return attested->commit ? send(pool, attested, project, record->plan, demand->remote, err)
                            : NULL;
}

static const cJSON *add_signature(RfsmVerifier *verifier, const RfsmBranchRules *branch,
                                  const RfsmVerification *checked, const char *key, RfsmError **err)
{
    RfsmPool *pool = verifier->pool;
    size_t length = 0;
    g_autofree char *payload =
        rfsm_signing_peek(checked->envelope, RFSM_ATTESTATION_TYPE, &length, err);
    g_autoptr(cJSON) own =
        payload ? rfsm_signing_sign(RFSM_ATTESTATION_TYPE, payload, length, key, err) : NULL;
    if (!own)
        return NULL;
    if (!rfsm_verifier_signers(pool, verifier, branch, own, err))
        return RFSM_NULL(rfsm_error_prefix(err, "your signature would not count: "));
    cJSON *joined = rfsm_pool_json(pool, rfsm_json_copy(checked->envelope));
    rfsm_signing_join(joined, own);
    RfsmTexts signers = rfsm_verifier_signers(pool, verifier, branch, joined, err);
    if (signers && RFSM_COUNT(signers) == RFSM_COUNT(checked->signers))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_CONFLICT, "a countersignature is someone else's",
                                   "you have signed it already"));
    return signers ? joined : NULL;
}

const RfsmAttested *rfsm_verify_countersign(RfsmPool *pool, const char *key, bool push,
                                            const RfsmDemand *demand, RfsmError **err)
{
    RfsmDemand *whole = RFSM_COPY(pool, RfsmDemand, demand);
    whole->rerun = true;
    whole->target = rfsm_or(demand->target, "HEAD");
    if (!g_str_equal(demand->file, "-") && !g_file_test(demand->file, G_FILE_TEST_EXISTS) &&
        !g_str_has_suffix(demand->file, ".json")) {
        whole->commit = demand->file;
        whole->file = NULL;
    }
    RfsmVerifier *verifier = rfsm_verifier_open(pool, whole, err);
    if (!verifier ||
        (!key && !(key = rfsm_pool_text(pool, rfsm_attestation_key(verifier->project->root, err)))))
        return NULL;
    const RfsmBranchRules *rules = NULL;
    RfsmVerification *checked = verify(verifier, &rules, err);
    if (!checked)
        return NULL;
    /* The first signer has agreed to them, and the second must too. */
    if (checked->ok && checked->weakened && !demand->accept_weakened) {
        g_autofree char *lines = rfsm_texts_join(checked->weakened, "\n");
        checked->ok = false;
        checked->fault = RFSM_NEW(
            pool, RfsmStoredError, "weakened", "the change weakens tests of the base",
            rfsm_pool_printf(pool, "%s\nto vouch for that too, give --accept-weakened", lines));
    }
    RfsmAttested *attested = RFSM_NEW(pool, RfsmAttested, NULL, checked, checked->commit);
    if (checked->ok && !(attested->envelope = add_signature(verifier, rules, checked, key, err)))
        return NULL;
    const RfsmPlan here = {.project.root = verifier->project->root};
    return checked->ok && push ? send(pool, attested, verifier->project, &here, demand->remote, err)
                               : attested;
}

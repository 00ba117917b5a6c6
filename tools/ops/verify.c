/* rfsm_audit_verify() of tools/ops/audit.h. Nothing in an attestation is believed before its
 * signature holds, and its own workflow and floor never are. */

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/signing/signing.h"
#include "states/actions/catalog.h"
#include "states/plan/lookup.h"
#include "states/plan/rules.h"
#include "states/publishing/attestation.h"
#include "tools/ops/audit.h"

const RfsmField RFSM_TABLE(RfsmVerification)[] = {
    RFSM_KEY(RfsmVerification, ok, BOOL, "The attestation holds."),
    RFSM_NULLABLE(RfsmVerification, fault, OBJECT(RfsmStoredError), "Why it does not."),
    RFSM_NULLABLE(RfsmVerification, signer, TEXT, "Who signed it."),
    RFSM_NULLABLE(RfsmVerification, run, TEXT, "The run's id."),
    RFSM_NULLABLE(RfsmVerification, title, TEXT, "Its order's title."),
    RFSM_NULLABLE(RfsmVerification, plan, TEXT, "The digest of its plan."),
    RFSM_NULLABLE(RfsmVerification, base, TEXT, "The commit that it started from."),
    RFSM_NULLABLE(RfsmVerification, tests, TEXTS, "Its test commands."),
    RFSM_KEY(RfsmVerification, commit, TEXT, "The commit that was asked about."),
    RFSM_KEY(RfsmVerification, tree, TEXT, "That commit's tree."),
    RFSM_KEY(RfsmVerification, workflow, TEXT, "The workflow that was demanded."),
    {0},
};

/* What the verifier knows without the attestation, and the answer so far. */
typedef struct Verifier {
    RfsmPool *pool;
    const RfsmDemand *demand;
    RfsmVerification *result;
    RfsmStore *store;
    RfsmWorkflow *workflow;
    const char *fork; /* where the commit leaves the target, if there is one */
} Verifier;

static bool find_fork(Verifier *verifier, RfsmBasis *basis, RfsmError **err)
{
    if (!rfsm_basis_choose(basis, verifier->demand->target, err))
        return false;
    RfsmTexts args = RFSM_STRINGS("merge-base", basis->commit, verifier->result->commit);
    char *fork = rfsm_git_text(&(RfsmGit){basis->project->root}, args, NULL);
    verifier->fork = rfsm_pool_text(verifier->pool, fork);
    return verifier->fork ||
           rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "in a shallow clone, fetch the whole history",
                     "%s and %s have no common ancestor", verifier->demand->commit,
                     verifier->demand->target);
}

static bool prepare(Verifier *verifier, RfsmError **err)
{
    RfsmPool *pool = verifier->pool;
    const RfsmDemand *demand = verifier->demand;
    RfsmPolicy *policy = rfsm_policy_load(pool, err);
    RfsmBasis *basis = policy ? rfsm_basis_open(pool, NULL, err) : NULL;
    char *commit = basis ? rfsm_project_resolve(basis->project, demand->commit, NULL, err) : NULL;
    verifier->result->commit = rfsm_pool_text(pool, commit);
    if (!commit || (demand->target && !find_fork(verifier, basis, err)))
        return false;
    verifier->store = RFSM_KEEP(pool, rfsm_store_open(basis->project, err), rfsm_store_free);
    char *tree = verifier->store ? rfsm_store_tree(verifier->store, commit, err) : NULL;
    verifier->result->tree = rfsm_pool_text(pool, tree);
    const RfsmRules *rules = tree ? rfsm_rules_read(pool, basis, err) : NULL;
    if (!rules)
        return false;
    /* The user's floor applies, but not their liking for a workflow: the repository decides. */
    policy->workflow = NULL;
    RfsmChoice choice = {.flag = demand->workflow, .policy = policy, .rules = rules};
    verifier->workflow = rfsm_lookup_choose(basis, &choice, rfsm_catalog, err);
    return RFSM_KEEP(pool, verifier->workflow, rfsm_workflow_free);
}

/* Gives the answer no. That is not a failure, so it returns true. */
G_GNUC_PRINTF(4, 5)
static bool refuse(const Verifier *verifier, const char *code, const char *hint, const char *format,
                   ...)
{
    g_autofree char *message = RFSM_VFORMAT(format);
    RfsmStoredError fault = {code, message, hint};
    verifier->result->fault = RFSM_CLONE(verifier->pool, RfsmStoredError, &fault);
    return true;
}

static bool refuse_replay(const Verifier *verifier, const char *code, const char *lead,
                          const RfsmReplay *replay)
{
    return refuse(verifier, code, NULL, "%s: event %lld: %s", lead,
                  (long long)replay->diverged->event, replay->diverged->message);
}

static bool judge(const Verifier *verifier, const cJSON *statement, RfsmReplay *replay,
                  RfsmError **err)
{
    if (!rfsm_audit_gates(replay, verifier->store, err))
        return false;
    if (replay->diverged)
        return refuse_replay(verifier, "log", "the log does not replay", replay);
    const RfsmRecord *record = rfsm_record_fold(verifier->pool, replay->history);
    RfsmVerification *result = verifier->result;
    result->run = record->run;
    result->title = record->plan->order.title;
    result->plan = replay->history->digest;
    result->base = record->plan->base.commit;
    result->tests = RFSM_EMPTY;
    RFSM_EACH (test, record->plan->tests)
        RFSM_APPEND(verifier->pool, result->tests, test->run);

    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(cJSON) derived = rfsm_attestation_statement(record, &cause);
    if (!derived)
        return refuse(verifier, "log", NULL, "%s", cause->message);
    if (!cJSON_Compare(derived, statement, true))
        return refuse(verifier, "statement", NULL, "the statement says what its own log does not");
    if (!rfsm_replay_hold_to(replay, verifier->workflow, record->delivered_at))
        return refuse_replay(verifier, "workflow", "the run did not follow the workflow", replay);
    if (!g_str_equal(record->delivery->tree, result->tree))
        return refuse(verifier, "tree", "after any edit or rebase, the change needs a new run",
                      "commit %.12s has the tree %.12s, but the run delivered %.12s",
                      result->commit, result->tree, record->delivery->tree);
    if (verifier->fork && !g_str_equal(result->base, verifier->fork))
        return refuse(verifier, "base", "run the order from a commit of the target branch",
                      "the run judged the change since %.12s, but a merge would bring in all since "
                      "%.12s",
                      result->base, verifier->fork);
    result->ok = true;
    return true;
}

static bool examine(const Verifier *verifier, const cJSON *envelope, RfsmError **err)
{
    size_t length = 0;
    char *signer = NULL;
    g_autoptr(RfsmError) cause = NULL;
    g_autofree char *payload = rfsm_signing_verify(
        envelope, RFSM_ATTESTATION_TYPE, verifier->demand->signers, &length, &signer, &cause);
    if (!payload)
        return cause->code == RFSM_ERROR_REFUSED
                   ? refuse(verifier, "signature", cause->hint, "%s", cause->message)
                   : rfsm_error_pass(err, &cause);
    verifier->result->signer = rfsm_pool_text(verifier->pool, signer);
    g_autoptr(cJSON) statement = rfsm_json_parse(payload, length, NULL);
    const char *log = rfsm_json_text(statement, "predicate.log");
    if (!log)
        return refuse(verifier, "statement", NULL, "the statement carries no log of a run");
    RfsmReplay *replay = rfsm_replay_text(log, strlen(log), &rfsm_vocabulary, err);
    return RFSM_KEEP(verifier->pool, replay, rfsm_replay_free) &&
           judge(verifier, statement, replay, err);
}

RfsmVerification *rfsm_audit_verify(RfsmPool *pool, const RfsmDemand *demand, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *text = rfsm_audit_read(demand->file, &length, err);
    g_autoptr(cJSON) envelope = text ? rfsm_json_parse(text, length, err) : NULL;
    if (text && !envelope) {
        rfsm_error_prefix(err, "%s is no attestation: ", demand->file);
        rfsm_error_hint(err, "make one with `rfsm attest RUN > FILE`");
    }
    Verifier verifier = {pool, demand, RFSM_NEW(pool, RfsmVerification, .ok = false)};
    if (!envelope || !prepare(&verifier, err))
        return NULL;
    verifier.result->workflow = rfsm_json_text(rfsm_workflow_sealed(verifier.workflow), "name");
    return examine(&verifier, envelope, err) ? verifier.result : NULL;
}

/* rfsm_audit_verify() of tools/ops/audit.h. Nothing in an attestation is believed before its
 * signature holds, and its own workflow and floor never are. */

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/signing/signing.h"
#include "states/actions/catalog.h"
#include "states/plan/lookup.h"
#include "states/plan/policy.h"
#include "states/plan/rules.h"
#include "states/publishing/attestation.h"
#include "tools/ops/audit.h"

/* What the verifier knows without the attestation. */
typedef struct Verifier {
    const RfsmDemand *demand;
    RfsmBasis *basis;
    RfsmStore *store;
    RfsmWorkflow *workflow;
    char *commit, *tree;
    char *fork; /* where the commit leaves the target, if there is one */
} Verifier;

static void verifier_clear(Verifier *verifier)
{
    rfsm_workflow_free(verifier->workflow);
    rfsm_store_free(verifier->store);
    rfsm_basis_free(verifier->basis);
    g_free(verifier->commit);
    g_free(verifier->tree);
    g_free(verifier->fork);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verifier, verifier_clear)

static bool find_fork(Verifier *verifier, RfsmError **err)
{
    RfsmBasis *basis = verifier->basis;
    if (!rfsm_basis_choose(basis, verifier->demand->target, err))
        return false;
    verifier->fork =
        rfsm_git_text(&(RfsmGit){basis->project->root},
                      RFSM_STRINGS("merge-base", basis->commit, verifier->commit), NULL);
    return verifier->fork ||
           rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "in a shallow clone, fetch the whole history",
                     "%s and %s have no common ancestor", verifier->demand->commit,
                     verifier->demand->target);
}

static bool prepare(Verifier *verifier, RfsmError **err)
{
    const RfsmDemand *demand = verifier->demand;
    g_autoptr(cJSON) policy = rfsm_policy_load(err);
    RfsmBasis *basis = verifier->basis = policy ? rfsm_basis_open(NULL, err) : NULL;
    verifier->commit =
        basis ? rfsm_project_resolve(basis->project, demand->commit, NULL, err) : NULL;
    if (!verifier->commit || (demand->target && !find_fork(verifier, err)))
        return false;
    RfsmStore *store = verifier->store = rfsm_store_open(basis->project, err);
    verifier->tree = store ? rfsm_store_tree(store, verifier->commit, err) : NULL;
    g_autoptr(cJSON) rules = verifier->tree ? rfsm_rules_read(basis, err) : NULL;
    if (!rules)
        return false;
    /* The user's floor applies, but not their liking for a workflow: the repository decides. */
    cJSON_DeleteItemFromObjectCaseSensitive(policy, "workflow");
    RfsmChoice choice = {.flag = demand->workflow, .policy = policy, .rules = rules};
    verifier->workflow = rfsm_lookup_choose(basis, &choice, rfsm_catalog, err);
    return verifier->workflow != NULL;
}

/* Gives the answer no. That is not a failure, so it returns true. */
G_GNUC_PRINTF(4, 5)
static bool refuse(cJSON *result, const char *code, const char *hint, const char *format, ...)
{
    g_autofree char *message = RFSM_VFORMAT(format);
    cJSON *fault = rfsm_json_put(result, "fault", cJSON_CreateObject());
    rfsm_json_put_text(fault, "code", code);
    rfsm_json_put_text(fault, "message", message);
    rfsm_json_put_text(fault, "hint", hint);
    return true;
}

static bool refuse_replay(cJSON *result, const char *code, const char *lead,
                          const RfsmReplay *replay)
{
    return refuse(result, code, NULL, "%s: event %lld: %s", lead,
                  (long long)rfsm_json_int(replay->diverged, "event", 0),
                  rfsm_json_text(replay->diverged, "message"));
}

static bool judge(const Verifier *verifier, const cJSON *statement, RfsmReplay *replay,
                  cJSON *result, RfsmError **err)
{
    const RfsmHistory *history = replay->history;
    if (!rfsm_audit_gates(replay, verifier->store, err))
        return false;
    if (replay->diverged)
        return refuse_replay(result, "log", "the log does not replay", replay);
    const char *base = rfsm_json_text_or(history->plan, "base.commit", "");
    rfsm_json_put_text(result, "run", history->run);
    rfsm_json_put_text(result, "title", rfsm_json_text(history->plan, "order.title"));
    rfsm_json_put_text(result, "plan", history->digest);
    rfsm_json_put_text(result, "base", base);
    cJSON *tests = rfsm_json_put(result, "tests", cJSON_CreateArray());
    RFSM_JSON_EACH (test, rfsm_json_get(history->plan, "tests"))
        rfsm_json_add_text(tests, rfsm_json_text_or(test, "run", ""));

    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(cJSON) derived = rfsm_attestation_statement(history, &cause);
    if (!derived)
        return refuse(result, "log", NULL, "%s", cause->message);
    if (!cJSON_Compare(derived, statement, true))
        return refuse(result, "statement", NULL, "the statement says what its own log does not");
    if (!rfsm_replay_hold_to(replay, verifier->workflow, rfsm_attestation_delivery(history)))
        return refuse_replay(result, "workflow", "the run did not follow the workflow", replay);
    const char *tree = rfsm_json_text(rfsm_history_latest(history, "delivery"), "tree");
    if (!g_str_equal(tree, verifier->tree))
        return refuse(result, "tree", "after any edit or rebase, the change needs a new run",
                      "commit %.12s has the tree %.12s, but the run delivered %.12s",
                      verifier->commit, verifier->tree, tree);
    if (verifier->fork && !g_str_equal(base, verifier->fork))
        return refuse(result, "base", "run the order from a commit of the target branch",
                      "the run judged the change since %.12s, but a merge would bring in all since "
                      "%.12s",
                      base, verifier->fork);
    rfsm_json_put_bool(result, "ok", true);
    return true;
}

static bool examine(const Verifier *verifier, const cJSON *envelope, cJSON *result, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *signer = NULL;
    g_autoptr(RfsmError) cause = NULL;
    g_autofree char *payload = rfsm_signing_verify(
        envelope, RFSM_ATTESTATION_TYPE, verifier->demand->signers, &length, &signer, &cause);
    if (!payload)
        return cause->code == RFSM_ERROR_REFUSED
                   ? refuse(result, "signature", cause->hint, "%s", cause->message)
                   : rfsm_error_pass(err, &cause);
    rfsm_json_put_text(result, "signer", signer);
    g_autoptr(cJSON) statement = rfsm_json_parse(payload, length, NULL);
    const char *log = rfsm_json_text(statement, "predicate.log");
    if (!log)
        return refuse(result, "statement", NULL, "the statement carries no log of a run");
    g_autoptr(RfsmReplay) replay = rfsm_replay_text(log, strlen(log), rfsm_catalog, err);
    return replay && judge(verifier, statement, replay, result, err);
}

cJSON *rfsm_audit_verify(const RfsmDemand *demand, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *text = rfsm_audit_read(demand->file, &length, err);
    g_autoptr(cJSON) envelope = text ? rfsm_json_parse(text, length, err) : NULL;
    if (text && !envelope) {
        rfsm_error_prefix(err, "%s is no attestation: ", demand->file);
        rfsm_error_hint(err, "make one with `rfsm attest RUN > FILE`");
    }
    g_auto(Verifier) verifier = {demand};
    if (!envelope || !prepare(&verifier, err))
        return NULL;
    g_autoptr(cJSON) result = cJSON_CreateObject();
    rfsm_json_put_bool(result, "ok", false);
    for (const char *const *key =
             RFSM_STRINGS("fault", "signer", "run", "title", "plan", "base", "tests");
         *key; key++)
        rfsm_json_put(result, *key, NULL);
    rfsm_json_put_text(result, "commit", verifier.commit);
    rfsm_json_put_text(result, "tree", verifier.tree);
    rfsm_json_put_text(result, "workflow",
                       rfsm_json_text(rfsm_workflow_sealed(verifier.workflow), "name"));
    return examine(&verifier, envelope, result, err) ? g_steal_pointer(&result) : NULL;
}

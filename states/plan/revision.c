/* rfsm_plan_revise() of states/plan/plan.h. A plan does not say which of its rules were the
 * repository's. So it is compared with what the rules give at its old base, and at its new one. */

#include "states/plan/draft.h"
#include "states/plan/local.h"
#include "states/plan/rules.h"
#include "states/plan/trust.h"

/* The parts of a plan that a repository decides. */
static const char *const ruled[] = {
    "project",       "protected",      "test_files", "manifests", "copy",
    "instructions",  "executables",    "secrets",    "setup",     "tests",
    "services",      "known_failures", "hosts",      "detected",  "commit",
    "merge_request", "workflow",       "include",    "floor",     NULL,
};

static RfsmRoleChoice choice_of(RfsmPool *pool, const RfsmAgent *agent)
{
    if (!agent)
        return (RfsmRoleChoice){0};
    return (RfsmRoleChoice){agent->name, RFSM_NEW(pool, RfsmAgentSettings, .model = agent->model,
                                                  .effort = agent->effort)};
}

/* The plan's order, as the rules at `commit` would have it. */
static RfsmDraft *draft_at(RfsmPool *pool, const RfsmPlan *plan, const char *commit,
                           const RfsmRequest *request, RfsmCatalog catalog, RfsmError **err)
{
    const RfsmFront front = {.scope = plan->scope,
                             .budget = plan->budget,
                             .writer = choice_of(pool, plan->writer),
                             .reviewer = choice_of(pool, plan->reviewer)};
    RfsmDraft *draft = RFSM_NEW(pool, RfsmDraft, pool, request,
                                RFSM_NEW(pool, RfsmParsedOrder, plan->order, front),
                                rfsm_policy_load(pool, err), .plan.order = plan->order);
    draft->basis = draft->policy ? rfsm_basis_open(pool, plan->project.root, err) : NULL;
    if (!draft->basis || !rfsm_basis_pin(draft->basis, commit, err))
        return NULL;
    RfsmProject *project = RFSM_COPY(pool, RfsmProject, draft->basis->project);
    project->folder = plan->project.folder;
    draft->basis->project = project;
    if (!(draft->rules = rfsm_rules_read(pool, draft->basis, err)) ||
        !rfsm_rules_settle(pool, draft->rules, draft->basis, NULL, plan->scope, err) ||
        !rfsm_draft_read_workflow(draft, catalog, err))
        return NULL;
    rfsm_draft_rules(draft);
    return draft;
}

/* A workflow's floor is laid anew in any case. */
static cJSON *parts_of(RfsmPool *pool, const RfsmPlan *plan)
{
    cJSON *json = rfsm_pool_json(pool, RFSM_WRITE(RfsmPlan, plan));
    cJSON_DeleteItemFromObjectCaseSensitive(rfsm_json_get(json, "workflow"), "floor");
    return json;
}

static bool is_alike(const cJSON *one, const cJSON *other, const char *key)
{
    const cJSON *left = rfsm_json_get(one, key), *right = rfsm_json_get(other, key);
    return left == right || cJSON_Compare(left, right, true);
}

/* The new list of texts, and what the plan had beyond the old one; NULL if it is no such list. */
static cJSON *unite(RfsmPool *pool, const cJSON *own, const cJSON *old, const cJSON *new)
{
    const cJSON *sample = cJSON_GetArraySize(own) ? own : cJSON_GetArraySize(old) ? old : new;
    if (!cJSON_IsArray(sample) || !cJSON_IsString(sample->child))
        return NULL;
    RfsmTexts were = rfsm_pool_texts(pool, rfsm_json_to_strv(old)), extra = NULL;
    RFSM_JSON_EACH (item, own)
        if (!rfsm_texts_have(were, item->valuestring))
            RFSM_APPEND(pool, extra, item->valuestring);
    return rfsm_json_from_strv(
        rfsm_config_merge(pool, rfsm_pool_texts(pool, rfsm_json_to_strv(new)), extra));
}

/* `plan`, with what has changed from `old` to `new`. It keeps what a flag or the order had set. */
static RfsmPlan *carry_rules(RfsmPool *pool, const RfsmPlan *plan, const RfsmPlan *old,
                             const RfsmDraft *new, RfsmTexts *notices, RfsmError **err)
{
    const cJSON *own = parts_of(pool, plan), *was = parts_of(pool, old),
                *now = parts_of(pool, &new->plan);
    cJSON *json = rfsm_pool_json(pool, RFSM_WRITE(RfsmPlan, plan));
    const cJSON *whole = rfsm_pool_json(pool, RFSM_WRITE(RfsmPlan, &new->plan));
    RfsmTexts taken = NULL, kept = NULL;
    RFSM_EACH (key, ruled) {
        if (is_alike(was, now, key) || is_alike(own, now, key))
            continue;
        bool plain = is_alike(own, was, key);
        cJSON *value = plain ? rfsm_json_copy(rfsm_json_get(whole, key))
                             : unite(pool, rfsm_json_get(own, key), rfsm_json_get(was, key),
                                     rfsm_json_get(now, key));
        if (!plain && !value) {
            RFSM_APPEND(pool, kept, key);
            continue;
        }
        RFSM_APPEND(pool, taken, key);
        cJSON_DeleteItemFromObjectCaseSensitive(json, key);
        if (value)
            rfsm_json_put(json, key, value);
    }
    if (taken)
        RFSM_NOTICE(pool, *notices, "The new base has other rules, which apply: %s.",
                    rfsm_pool_text(pool, rfsm_texts_join(taken, ", ")));
    if (kept)
        RFSM_NOTICE(pool, *notices, "The run keeps its own in place of the new base's: %s.",
                    rfsm_pool_text(pool, rfsm_texts_join(kept, ", ")));
    if (taken && !rfsm_trust_require(rfsm_trust_requests(pool, new->basis->project, new->rules),
                                     new->request->network, err))
        return NULL;
    return RFSM_READ(pool, RfsmPlan, json, err);
}

/* Another workflow may call other agents. */
static bool take_agents(RfsmPlan *plan, RfsmDraft *new, RfsmCatalog catalog, RfsmError **err)
{
    new->workflow = RFSM_KEEP(new->pool, rfsm_workflow_unseal(plan->workflow, catalog, err),
                              rfsm_workflow_free);
    if (!new->workflow || !rfsm_draft_agents(new, err))
        return false;
    if (new->request->writer && !new->plan.writer)
        return rfsm_fail(err, RFSM_ERROR_USAGE, "leave out --writer",
                         "the workflow %s has no step for the usual writer",
                         rfsm_plan_workflow_name(plan));
    plan->writer = plan->writer && !new->request->writer ? plan->writer : new->plan.writer;
    plan->reviewer = plan->reviewer ? plan->reviewer : new->plan.reviewer;
    plan->agents = new->plan.agents;
    return true;
}

static bool has_network(const RfsmPlan *plan)
{
    RFSM_EACH (test, plan->tests)
        if (!RFSM_OR(test->network, false))
            return false;
    return RFSM_COUNT(plan->tests) > 0;
}

static RfsmPlan *reseal(RfsmPool *pool, const RfsmPlan *plan, const char *old_base,
                        RfsmRequest request, RfsmTexts *notices, RfsmCatalog catalog,
                        RfsmError **err)
{
    request.network = has_network(plan);
    RfsmDraft *new = draft_at(pool, plan, plan->base.commit, &request, catalog, err);
    if (!new)
        return NULL;
    /* Where the old rules cannot be read, all of the new ones apply. */
    const RfsmDraft *old = g_str_equal(old_base, plan->base.commit)
                               ? new
                               : draft_at(pool, plan, old_base, &request, catalog, NULL);
    RfsmPlan *next = carry_rules(pool, plan, old ? &old->plan : plan, new, notices, err);
    if (!next || ((request.writer || !cJSON_Compare(next->workflow, plan->workflow, true)) &&
                  !take_agents(next, new, catalog, err)))
        return NULL;
    next->budget = new->plan.budget;
    if (request.rounds)
        next->round_limit = next->budget.rounds;
    if (request.rounds > next->budget.rounds.value)
        RFSM_NOTICE(pool, *notices, "The budget's rounds is held to its ceiling of %d, not %d.",
                    (int)next->budget.rounds.value, request.rounds);
    return next;
}

RfsmPlan *rfsm_plan_revise(RfsmPool *pool, const RfsmPlan *plan, const char *old_base,
                           const RfsmRequest *request, RfsmCatalog catalog, RfsmError **err)
{
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    RfsmRevision revision = *plan->revision;
    if (!rfsm_draft_check_rounds(request, err))
        return NULL;
    RfsmPlan *next =
        request->rounds || request->writer || !g_str_equal(old_base, plan->base.commit)
            ? reseal(scratch, plan, old_base, *request, &revision.notices, catalog, err)
            : RFSM_COPY(scratch, RfsmPlan, plan);
    if (!next || !rfsm_order_accept(scratch, &next->order, request->accept, err))
        return NULL;
    if (revision.text) {
        const RfsmParsedOrder *words = rfsm_order_from_message(scratch, revision.text, NULL, err);
        if (!words || !rfsm_draft_refuse_secrets(revision.text, "the revision",
                                                 next->secrets.fingerprints, err))
            return NULL;
        revision.text = words->order.text;
    }
    if (revision.recheck) {
        revision.rounds = next->budget.rounds;
        next->budget.rounds.value = 1;
    }
    next->revision = &revision;
    return rfsm_plan_renew(pool, next, catalog, err);
}

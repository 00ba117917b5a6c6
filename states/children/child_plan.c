/* rfsm_child_plan() of states/children/children.h: the parent's plan, narrowed. */

#include "adapters/git/base.h"
#include "states/agents/feedback.h"
#include "states/agents/prompt.h"
#include "states/children/children.h"
#include "states/plan/order.h"
#include "states/workspace/workspace.h"

/* A part that has criteria of its own is held to them. Its front matter counts for nothing. */
static bool put_order(RfsmPool *pool, RfsmPlan *plan, const char *part, RfsmError **err)
{
    const RfsmParsedOrder *parsed = rfsm_order_parse(pool, part, "the part", NULL);
    if (!parsed && !(parsed = rfsm_order_from_message(pool, part, NULL, err)))
        return false;
    plan->order.title = parsed->order.title;
    plan->order.text = parsed->order.text;
    plan->order.criteria = parsed->order.criteria;
    plan->holdout = NULL; /* those tests are of the whole order */
    return true;
}

/* A base is set up and read for its conventions, so only a tree that has passed the gates is one.
 */
static bool put_base(RfsmCall *call, RfsmPlan *plan, const RfsmRecord *after, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    if (!store)
        return false;
    if (!after) {
        const char *tree = rfsm_pool_text(pool, rfsm_workspace_snapshot(call, NULL, NULL, err));
        g_autofree char *base = tree ? rfsm_store_tree(store, plan->base.commit, err) : NULL;
        plan->start = rfsm_same(tree, base) ? NULL : tree;
        return base != NULL;
    }
    plan->start = NULL;
    /* In place the gates are stricter, and the parent's do not see what a child leaves out. */
    bool in_place = plan->base.mode == RFSM_BASE_IN_PLACE;
    plan->base = (RfsmBase){rfsm_pool_text(pool, rfsm_base_of_tree(store, plan->base.commit,
                                                                   rfsm_child_tree(after), err)),
                            .mode = in_place ? RFSM_BASE_IN_PLACE : RFSM_BASE_COMMIT};
    RFSM_APPEND(pool, plan->base.runs, after->run);
    return plan->base.commit != NULL;
}

static void put_budget(RfsmCall *call, RfsmBudget *budget, int64_t share)
{
    RfsmAllowance left = rfsm_call_allowance(call);
    budget->tokens.value = MAX(left.tokens / share, 1);
    budget->cost.value = left.cost / (double)share;
    budget->run_timeout.value = MAX(left.time_ms, 1);
}

static const char *write_brief(RfsmCall *call, const RfsmChildTask *task)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    GString *out = g_string_new(NULL);
    if (task->part) {
        g_string_append(out,
                        "That is one part of the larger order below. Other parts are done apart "
                        "from it, so keep to this one.\n\n");
        rfsm_prompt_quote(out, plan->order.text);
    }
    if (plan->parent)
        g_string_append_printf(out, "\n%s\n", plan->parent->brief);
    rfsm_feedback_answers(call, out);
    if (*rfsm_or(task->context, ""))
        rfsm_prompt_quote(g_string_append(out, "\nThe parts before this one:\n\n"), task->context);
    rfsm_feedback_for_writer(call, g_string_append_c(out, '\n'));
    return rfsm_pool_text(rfsm_call_pool(call), g_strstrip(g_string_free(out, false)));
}

const RfsmPlan *rfsm_child_plan(RfsmCall *call, const RfsmChildTask *task, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmStep *step = rfsm_call_step(call);
    RfsmPlan *plan = RFSM_COPY(pool, RfsmPlan, rfsm_call_plan(call));
    plan->parent = RFSM_NEW(pool, RfsmParentage, rfsm_call_run(call), write_brief(call, task));
    plan->workflow = rfsm_workflow_sealed(step->child);
    plan->order.path = plan->order.source_id = plan->until = NULL;
    plan->order.after = plan->notices = NULL;
    plan->revision = NULL;
    plan->change = NULL;
    plan->commit = NULL;
    if (task->writer)
        plan->writer = task->writer;
    put_budget(call, &plan->budget, task->share);
    return (!task->part || put_order(pool, plan, task->part, err)) &&
                   put_base(call, plan, task->after, err)
               ? plan
               : NULL;
}

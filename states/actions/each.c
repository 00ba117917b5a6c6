#include "states/agents/agent_call.h"
#include "states/children/children.h"

enum { MAX_CHILDREN = 200 };

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    if (rfsm_plan_is_recheck(rfsm_call_plan(call)))
        return rfsm_children_report(call, NULL, true, facts);
    RfsmPool *pool = rfsm_call_pool(call);
    const cJSON *params = rfsm_call_params(call);
    const char *over = rfsm_json_text(params, "over");
    const cJSON *parts = rfsm_json_get(rfsm_call_facts(call), over);
    int64_t count = cJSON_GetArraySize(parts), most = rfsm_cast_children(rfsm_call_step(call));
    if (count > most)
        return rfsm_call_notice(call, err, "Nothing was started: %s has %d items, and `max` is %d.",
                                over, (int)count, (int)most)
                   ? rfsm_children_report(call, NULL, false, facts)
                   : RFSM_FAILED;

    RfsmChildRun *const *children = NULL;
    RfsmChildTask task = {.share = 1};
    bool ok = true;
    for (const cJSON *part = rfsm_json_first(parts); part; part = part->next, task.index++) {
        if (!rfsm_children_has(call, task.index) && !rfsm_agent_call_can_afford(call))
            return rfsm_children_report(call, children, false, facts);
        task.title = task.part = part->valuestring;
        task.context = rfsm_children_results(pool, children);
        RfsmEnding ending = rfsm_children_follow(call, &children, &task, err);
        if (ending != RFSM_REPORTED)
            return ending;
        ok &= rfsm_child_is_done(children[task.index]->record);
        if (!ok && !rfsm_json_true(params, "keep_going"))
            return rfsm_children_report(call, children, false, facts);
    }
    return rfsm_children_finish(call, children, RFSM_LAST(children), task.after, ok, facts, err);
}

const RfsmAction rfsm_action_each = {
    .name = "each",
    .summary = "Give each item of a list to a child run, in turn, each from the last one's tree.",
    .params = RFSM_FIELDS(
        {"over", RFSM_TYPE_TEXT, "A fact that is a list.", .required = true}, RFSM_CHILDREN_PARAM,
        {"max", RFSM_TYPE_INT, "With more items than this, none starts. By default 20.", .min = 1,
         .max = MAX_CHILDREN},
        {"keep_going", RFSM_TYPE_BOOL, "Go on after a child that fails."}),
    RFSM_CHILDREN_ACTION("Every child succeeded, or found its part done already."),
    .walks = "over",
    .traits = RFSM_TRAIT_STARTS_CHILDREN | RFSM_TRAIT_TAKES_STEERING,
    .run = run,
};

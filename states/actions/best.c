#include "states/agents/agent_call.h"
#include "states/agents/prompt.h"
#include "states/children/children.h"
#include "states/workspace/workspace.h"

enum { MAX_CHILDREN = 8, ALL_DIFFS_BYTES = 400 << 10, WHY_BYTES = 4000 };

/* Those that delivered, each tree once. */
static RfsmChildRun *const *list_rivals(RfsmPool *pool, RfsmChildRun *const *children)
{
    RfsmChildRun *const *rivals = NULL;
    RfsmTexts trees = NULL;
    RFSM_EACH (child, children) {
        if (!child->note->tree || rfsm_texts_have(trees, child->note->tree))
            continue;
        RFSM_APPEND(pool, trees, child->note->tree);
        RFSM_APPEND(pool, rivals, child);
    }
    return rivals;
}

/* By number alone, so that no model can favour its own kind. */
static const char *write_prompt(RfsmCall *call, RfsmChildRun *const *rivals, const RfsmField *form,
                                RfsmError **err)
{
    g_autofree char *brief = rfsm_prompt_write(
        call, RFSM_STRINGS("order", "criteria", "guidance", "instructions", "answers"), NULL, err);
    g_autoptr(GString) out = g_string_new(brief);
    size_t count = RFSM_COUNT(rivals);
    for (size_t i = 0; brief && i < count; i++) {
        g_autofree char *patch =
            rfsm_workspace_diff(call, rivals[i]->note->tree, ALL_DIFFS_BYTES / count, err);
        if (!patch)
            return NULL;
        g_string_append_printf(out, "\n# Change %zu\n\nIts tests: %s.\n\n", i + 1,
                               rfsm_or(rivals[i]->record->gates.tests, "none"));
        rfsm_prompt_quote(out, patch);
    }
    rfsm_prompt_ask_for(g_string_append_c(out, '\n'), form);
    return brief ? rfsm_pool_text(rfsm_call_pool(call), g_strdup(out->str)) : NULL;
}

/* Any of them may go on, since the parent's own review follows. So the first stands in for a
 * choice that cannot be had. */
static RfsmEnding choose(RfsmCall *call, RfsmChildRun *const *rivals, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    RfsmChoiceNote note = {.run = rivals[0]->note->run,
                           .why = rivals[1] ? "the budget has no room to compare them"
                                            : "no child delivered another tree"};
    if (rivals[1] && rfsm_agent_call_can_afford(call)) {
        const RfsmField form = {
            .type = RFSM_TYPE_OBJECT,
            .open = true,
            .fields = RFSM_FIELDS({"choice", RFSM_TYPE_INT, "the number of the best change",
                                   .required = true, .min = 1, .max = (int64_t)RFSM_COUNT(rivals)},
                                  {"why", RFSM_TYPE_TEXT, .required = true})};
        const RfsmInquiry question = {write_prompt(call, rivals, &form, err), &form,
                                      rfsm_agent_call_read_json};
        const void *reply = NULL;
        const char *problem = NULL;
        RfsmEnding ending = question.prompt
                                ? rfsm_agent_call_reader(call, &question, &reply, &problem, err)
                                : RFSM_FAILED;
        if (ending != RFSM_REPORTED)
            return ending;
        note.run = rivals[rfsm_json_int(reply, "choice", 1) - 1]->note->run;
        note.why = reply ? rfsm_pool_text(pool, rfsm_secrets_excerpt(rfsm_json_text(reply, "why"),
                                                                     -1, WHY_BYTES))
                         : rfsm_pool_printf(pool, "the reviewer made no valid choice: %s", problem);
    }
    return RFSM_CALL_NOTE(call, RfsmChoiceNote, &note, err) ? RFSM_REPORTED : RFSM_FAILED;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    bool recheck = rfsm_plan_is_recheck(rfsm_call_plan(call));
    if (recheck || (!rfsm_children_has(call, 0) && !rfsm_agent_call_can_afford(call)))
        return rfsm_children_report(call, NULL, recheck, facts);
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmStep *step = rfsm_call_step(call);
    RfsmChildRun *const *children = NULL;
    for (RfsmChildTask task = {.share = rfsm_cast_children(step)}; task.index < task.share;
         task.index++) {
        const char *writer = rfsm_cast_writer(step, task.index);
        task.writer = writer ? RFSM_LOOKUP(rfsm_call_plan(call)->agents, writer) : NULL;
        task.title = rfsm_or(writer, rfsm_pool_printf(pool, "try %d", (int)task.index + 1));
        RfsmChildRun *child = rfsm_children_get(call, &task, err);
        if (!child)
            return RFSM_FAILED;
        RFSM_APPEND(pool, children, child);
    }
    RfsmEnding ending = rfsm_children_drive(call, children, err);
    RfsmChildRun *const *rivals = list_rivals(pool, children);
    if (ending == RFSM_REPORTED && rivals && !RFSM_CALL_NOTES(call, RfsmChoiceNote))
        ending = choose(call, rivals, err);
    if (ending != RFSM_REPORTED)
        return ending;
    const RfsmChoiceNote *choice = RFSM_LAST(RFSM_CALL_NOTES(call, RfsmChoiceNote));
    RFSM_EACH (rival, rivals)
        if (g_str_equal(rival->note->run, choice->run))
            return rfsm_children_has(call, rfsm_cast_children(step)) ||
                           rfsm_children_keep(call, rival, err)
                       ? rfsm_children_finish(call, children, rival, rival->record, true, facts,
                                              err)
                       : RFSM_FAILED;
    return rfsm_children_report(call, children, false, facts);
}

static bool adapt(const cJSON *params, RfsmShape *shape G_GNUC_UNUSED, RfsmError **err)
{
    int64_t count = rfsm_cast_children(&(RfsmStep){.params = params});
    return (count >= 2 && count <= MAX_CHILDREN) ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "write `of: 3`, or `of: [claude, codex]`",
                     "`best` takes from 2 to %d tries", MAX_CHILDREN);
}

const RfsmAction rfsm_action_best = {
    .name = "best",
    .summary = "Give the order to several child runs side by side, and keep one tree that was "
               "delivered. Among several, the reviewer chooses.",
    .params = RFSM_FIELDS(
        {"of", RFSM_TYPE_ONE_OF, "The children's writers, or how many tries the usual one gets.",
         .required = true,
         .fields = RFSM_FIELDS({"tries", RFSM_TYPE_INT},
                               {"writers", RFSM_TYPE_LIST, .item = &rfsm_field_text})},
        RFSM_CHILDREN_PARAM, RFSM_AGENT_PARAMS),
    RFSM_CHILDREN_ACTION("A child's tree was kept."),
    .prompt = "workflows/prompts/choose.md",
    .placeholders = rfsm_prompt_placeholders,
    .adapt = adapt,
    .traits = RFSM_TRAIT_STARTS_CHILDREN | RFSM_TRAIT_TAKES_STEERING | RFSM_TRAIT_CALLS_REVIEWER,
    .run = run,
};

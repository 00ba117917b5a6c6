#include "states/agents/agent_call.h"
#include "states/agents/prompt.h"
#include "states/agents/verdict.h"
#include "states/record/trail.h"
#include "states/testing/backing.h"
#include "states/workspace/workspace.h"

static const void *read_verdict(const RfsmCall *call, const char *reply,
                                const RfsmField *form G_GNUC_UNUSED, RfsmError **err)
{
    return rfsm_verdict_read(rfsm_call_pool(call), reply, rfsm_call_plan(call)->order.criteria,
                             err);
}

/* What this step said of the same tree in an earlier round, unless a person has spoken since. A
 * tree that was refused cannot pass by being shown again. */
static const RfsmVerdictNote *recall(RfsmCall *call, const char *tree)
{
    const RfsmRecord *record = rfsm_call_record(call);
    const RfsmSteer *steer = RFSM_LAST(record->steers);
    const RfsmVerdictNote *found = NULL;
    RFSM_EACH (verdict, record->writer_call ? record->verdicts : NULL)
        if (verdict->status != RFSM_DECIDED_INVALID && g_str_equal(verdict->tree, tree) &&
            rfsm_call_is_author(call, &verdict->note) &&
            verdict->note.seq < record->writer_call->note.seq &&
            (!steer || steer->note.seq < verdict->note.seq))
            found = verdict;
    return found;
}

static RfsmEnding ask(RfsmCall *call, RfsmVerdictNote *note, RfsmError **err)
{
    g_autofree char *prompt =
        rfsm_prompt_write(call,
                          RFSM_STRINGS("order", "criteria", "guidance", "conventions",
                                       "instructions", "answers", "diff", "tests", "verdicts"),
                          "workflows/prompts/verdict.md", err);
    if (!prompt)
        return RFSM_FAILED;
    const void *verdict = NULL;
    const char *problem = NULL;
    RfsmInquiry question = {prompt, &rfsm_verdict_field, read_verdict, .own_words = true};
    RfsmEnding ending = rfsm_agent_call_reader(call, &question, &verdict, &problem, err);
    if (ending != RFSM_REPORTED)
        return ending;
    if (problem && !rfsm_call_notice(call, err, "The reviewer gave no valid verdict: %s", problem))
        return RFSM_FAILED;

    if (verdict)
        *note = *(const RfsmVerdictNote *)verdict;
    return RFSM_REPORTED;
}

static RfsmEnding judge(RfsmCall *call, RfsmError **err)
{
    g_autofree char *tree = rfsm_workspace_candidate(call, err);
    if (!tree)
        return RFSM_FAILED;
    const RfsmVerdictNote *earlier = recall(call, tree);
    RfsmVerdictNote note = earlier ? *earlier : (RfsmVerdictNote){.status = RFSM_DECIDED_INVALID};
    RfsmEnding ending = earlier ? RFSM_REPORTED : ask(call, &note, err);
    if (ending != RFSM_REPORTED)
        return ending;
    note.tree = tree;
    note.recalled = earlier != NULL;
    bool noted = (earlier || rfsm_backing_check(call, &note, err)) &&
                 RFSM_CALL_NOTE(call, RfsmVerdictNote, &note, err);
    return noted ? RFSM_REPORTED : RFSM_FAILED;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts G_GNUC_UNUSED, RfsmError **err)
{
    return RFSM_CALL_NOTES(call, RfsmVerdictNote) ? RFSM_REPORTED : judge(call, err);
}

/* Whether a reviewer has answered in this visit or, for a verdict that is recalled, given it. */
static bool has_source(const RfsmTrail *trail, const RfsmVerdictNote *verdict)
{
    const RfsmCallNote *answer = RFSM_TRAIL_LAST(trail, RfsmCallNote);
    for (int64_t i = verdict->note.seq - 1; verdict->recalled && i-- > 0;) {
        const RfsmVerdictNote *earlier =
            RFSM_NOTE_AS(RfsmVerdictNote, trail->history->events[i]->note);
        if (earlier && g_str_equal(earlier->tree, verdict->tree) &&
            earlier->status == verdict->status && earlier->serious == verdict->serious)
            return true;
    }
    return !verdict->recalled && answer && answer->ok;
}

static RfsmDecision status_of(const RfsmTrail *trail, const RfsmVerdictNote *verdict)
{
    if (!rfsm_trail_is_candidate(trail, verdict->tree) || !has_source(trail, verdict))
        return RFSM_DECIDED_INVALID;
    RfsmDecision status = verdict->status;
    g_autoptr(GHashTable) judged = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (judgement, verdict->criteria) {
        g_hash_table_add(judged, (char *)judgement->id);
        status = MIN(status, judgement->decision);
    }
    RFSM_EACH (criterion, trail->history->plan->order.criteria)
        if (!g_hash_table_contains(judged, criterion->id))
            return RFSM_DECIDED_INVALID;
    return status;
}

static void derive(const RfsmTrail *trail, cJSON *facts)
{
    const RfsmVerdictNote *verdict = RFSM_TRAIL_LAST(trail, RfsmVerdictNote);
    rfsm_json_put_text(
        facts, "status",
        rfsm_decision_names[verdict ? status_of(trail, verdict) : RFSM_DECIDED_INVALID]);
    int64_t serious = 0;
    RFSM_EACH (finding, verdict ? verdict->findings : NULL)
        serious += rfsm_verdict_is_serious(finding->severity);
    rfsm_json_put_int(facts, "serious", MAX(serious, verdict ? verdict->serious : 0));
}

const RfsmAction rfsm_action_review = {
    .name = "review",
    .summary = "Have a read-only reviewer judge each criterion.",
    .prefix = "review",
    .nameable = true,
    .params = RFSM_FIELDS(RFSM_AGENT_PARAMS),
    /* From best to worst, as pooling needs them. */
    .facts = RFSM_FIELDS({"status", RFSM_TYPE_ENUM,
                          "The worst decision on a criterion; invalid if no verdict could be read.",
                          .values = RFSM_STRINGS("proven", "unknown", "failed", "invalid")},
                         {"serious", RFSM_TYPE_INT, "Findings of high severity."}),
    .shape = {.evidence = true, .pooled = true},
    .prompt = "workflows/prompts/review.md",
    .placeholders = rfsm_prompt_placeholders,
    .marks = "reviewed",
    .traits = RFSM_TRAIT_CALLS_REVIEWER | RFSM_TRAIT_JUDGES_CRITERIA,
    .run = run,
    .derive = derive,
};

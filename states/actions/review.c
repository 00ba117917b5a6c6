#include <string.h>

#include "adapters/agents/reply.h"
#include "adapters/secrets/secrets.h"
#include "states/agents/brief.h"
#include "states/agents/consult.h"
#include "states/record/traits.h"
#include "states/workspace/workspace.h"

enum { TEXT_BYTES = 2000, MAX_FINDINGS = 100 };

/* From best to worst, as pooling needs them; the first three answer to the verdicts. */
static const char *const statuses[] = {"proven", "unknown", "failed", "invalid", NULL};
enum Status { PROVEN, UNKNOWN, FAILED, INVALID };

static cJSON *read_verdict(const RfsmCall *call, const char *reply, const RfsmField *form,
                           RfsmError **err)
{
    (void)form;
    return rfsm_reply_verdict(reply, rfsm_json_get(rfsm_call_plan(call), "order.criteria"), err);
}

static void put_bounded(cJSON *to, const char *key, const char *text)
{
    g_autofree char *excerpt = text ? rfsm_secrets_excerpt(text, -1, TEXT_BYTES) : NULL;
    rfsm_json_put_text(to, key, excerpt);
}

static enum Status put_criteria(cJSON *note, const cJSON *verdict)
{
    enum Status worst = verdict ? PROVEN : INVALID;
    cJSON *criteria = rfsm_json_put(note, "criteria", cJSON_CreateArray());
    RFSM_JSON_EACH (judged, rfsm_json_get(verdict, "criteria")) {
        enum Status status = rfsm_json_is(judged, "verdict", "pass")   ? PROVEN
                             : rfsm_json_is(judged, "verdict", "fail") ? FAILED
                                                                       : UNKNOWN;
        cJSON *criterion = rfsm_json_add_object(criteria);
        rfsm_json_put_text(criterion, "id", rfsm_json_text(judged, "id"));
        rfsm_json_put_text(criterion, "decision", statuses[status]);
        put_bounded(criterion, "evidence", rfsm_json_text(judged, "evidence"));
        worst = MAX(worst, status);
    }
    return worst;
}

static void put_findings(cJSON *note, const cJSON *verdict)
{
    cJSON *findings = rfsm_json_put(note, "findings", cJSON_CreateArray());
    int count = 0;
    RFSM_JSON_EACH (found, rfsm_json_get(verdict, "findings")) {
        if (++count > MAX_FINDINGS)
            continue;
        cJSON *finding = rfsm_json_add_object(findings);
        for (const char *const *key = RFSM_STRINGS("severity", "claim", "fix"); *key; key++)
            put_bounded(finding, *key, rfsm_json_text(found, *key));
        const char *path = rfsm_json_text(found, "path");
        rfsm_json_put_text(finding, "path", path && strlen(path) <= TEXT_BYTES ? path : NULL);
        /* Whatever its form, the writer must get to read it. */
        if (!rfsm_json_text(finding, "claim")) {
            g_autofree char *printed = rfsm_json_canonical(found);
            put_bounded(finding, "claim", cJSON_IsString(found) ? found->valuestring : printed);
        }
        rfsm_json_put_copy(finding, "line", rfsm_json_get(found, "line"));
    }
    if (count > MAX_FINDINGS)
        rfsm_json_put_int(note, "more_findings", count - MAX_FINDINGS);
}

static RfsmEnding judge(RfsmCall *call, RfsmError **err)
{
    g_autofree char *tree = rfsm_workspace_candidate(call, err);
    g_autofree char *prompt =
        tree ? rfsm_brief_write(call,
                                RFSM_STRINGS("order", "criteria", "guidance", "instructions",
                                             "answers", "diff", "tests"),
                                "workflows/prompts/verdict.md", err)
             : NULL;
    if (!prompt)
        return RFSM_FAILED;
    g_autoptr(cJSON) verdict = NULL;
    g_autofree char *problem = NULL;
    RfsmQuestion question = {prompt, &rfsm_verdict_field, read_verdict};
    RfsmEnding ending = rfsm_consult_reader(call, &question, &verdict, &problem, err);
    if (ending != RFSM_REPORTED)
        return ending;
    if (problem && !rfsm_call_notice(call, err, "The reviewer gave no valid verdict: %s", problem))
        return RFSM_FAILED;

    cJSON *note = cJSON_CreateObject();
    rfsm_json_put_text(note, "tree", tree);
    rfsm_json_put_text(note, "status", statuses[put_criteria(note, verdict)]);
    put_findings(note, verdict);
    return rfsm_call_note(call, "verdict", note, err) ? RFSM_REPORTED : RFSM_FAILED;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    RfsmEnding ending =
        rfsm_call_latest(call, "verdict", RFSM_SPAN_STEP) ? RFSM_REPORTED : judge(call, err);
    rfsm_json_put_text(facts, "status",
                       rfsm_json_text(rfsm_call_latest(call, "verdict", RFSM_SPAN_STEP), "status"));
    return ending;
}

const RfsmAction rfsm_action_review = {
    .name = "review",
    .summary = "Have a read-only reviewer judge each criterion.",
    .prefix = "review",
    .nameable = true,
    .params = RFSM_FIELDS(RFSM_CONSULT_PARAMS),
    .facts = RFSM_FIELDS({"status", RFSM_TYPE_ENUM,
                          "The worst decision on a criterion; invalid if no verdict could be read.",
                          .values = statuses}),
    .shape = {.evidence = true, .pooled = true},
    .prompt = "workflows/prompts/review.md",
    .placeholders = rfsm_brief_placeholders,
    .marks = "reviewed",
    .traits = RFSM_TRAIT_CALLS_REVIEWER | RFSM_TRAIT_JUDGES_CRITERIA,
    .run = run,
};

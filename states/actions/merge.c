/* All is read again after the person's word, and the forge is told which commit it may merge. After
 * a crash, a request that is merged at that commit counts as done. */

#include "states/publishing/outgoing.h"
#include "states/record/record.h"

/* Why the request cannot be merged as it was published; NULL if it can, or is. */
static const char *find_obstacle(const RfsmRecord *record, const cJSON *request)
{
    const RfsmPublicationNote *published = record->publication;
    if (!record->ci || !g_str_equal(record->ci->commit, published->commit))
        return "CI was awaited for another commit";
    if (!rfsm_json_is(request, "head", published->commit))
        return "its branch no longer ends in the published commit";
    if (!rfsm_json_is(request, "target", rfsm_or(published->target, "")))
        return "it has been given another target";
    return rfsm_json_is(request, "state", "closed") ? "it is closed" : NULL;
}

/* Sets *obstacle, unless the forge has merged it. */
static bool merge(RfsmCall *call, RfsmForge *forge, const char *method, const char **obstacle,
                  RfsmError **err)
{
    const RfsmPublicationNote *published = rfsm_call_record(call)->publication;
    int64_t number = published->number.value;
    g_autoptr(cJSON) ci =
        rfsm_forge_ci(forge, &(RfsmCiQuery){.commit = published->commit, .request = number}, err);
    if (!ci)
        return false;
    if (rfsm_json_is(ci, "status", rfsm_ci_statuses[RFSM_CI_PENDING]))
        return rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "resume when it has finished",
                         "CI is running again on %.12s", published->commit);
    if (!rfsm_json_is(ci, "status", rfsm_ci_statuses[RFSM_CI_PASSED])) {
        *obstacle = "its CI is no longer green";
        return true;
    }
    g_autoptr(cJSON) after = rfsm_forge_merge(forge, number, published->commit, method, err)
                                 ? rfsm_forge_request(forge, number, err)
                                 : NULL;
    return after && (rfsm_json_is(after, "state", "merged") ||
                     rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "resume to look again",
                               "the forge has taken the request, and has not merged it yet"));
}

static RfsmEnding try_merge(RfsmCall *call, const char **obstacle, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmRecord *record = rfsm_call_record(call);
    const RfsmPublicationNote *published = record->publication;
    RfsmForge *forge = NULL;
    if (published && !rfsm_upstream_forge(pool, published->push_url, &forge, err))
        return rfsm_outgoing_setback(call, err);
    *obstacle = "the run has none on a forge of your policy";
    if (!forge || !published->number.known)
        return RFSM_REPORTED;
    const cJSON *request =
        rfsm_pool_json(pool, rfsm_forge_request(forge, published->number.value, err));
    if (!request)
        return rfsm_outgoing_setback(call, err);
    if ((*obstacle = find_obstacle(record, request)))
        return RFSM_REPORTED;
    if (!rfsm_json_is(request, "state", "merged")) {
        const char *method = rfsm_json_text_or(rfsm_call_params(call), "method", "merge");
        const RfsmQuestion question = {
            "Merge this?",
            .items = RFSM_STRINGS(
                rfsm_pool_printf(pool, "Request    %s", published->url),
                rfsm_pool_printf(pool, "Commit     %s, whose CI has passed", published->commit),
                rfsm_pool_printf(pool, "Into       %s, by %s", published->target, method)),
            record->run, rfsm_call_key(call)};
        RfsmAnswered answer = {0};
        RfsmEnding ending = rfsm_call_decide(call, "merge", NULL, &question, &answer, err);
        if (ending != RFSM_REPORTED || !answer.granted)
            return ending;
        if (!merge(call, forge, method, obstacle, err))
            return rfsm_outgoing_setback(call, err);
    }
    const RfsmForgeNote note = {.url = published->url, .merged = published->commit};
    return *obstacle || RFSM_CALL_NOTE(call, RfsmForgeNote, &note, err) ? RFSM_REPORTED
                                                                        : RFSM_FAILED;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const char *obstacle = NULL;
    RfsmEnding ending =
        RFSM_CALL_NOTES(call, RfsmForgeNote) ? RFSM_REPORTED : try_merge(call, &obstacle, err);
    if (ending != RFSM_REPORTED)
        return ending;
    if (obstacle && !rfsm_call_notice(call, err, "The merge request was not merged: %s.", obstacle))
        return RFSM_FAILED;
    rfsm_call_report_answer(call, facts);
    return RFSM_REPORTED;
}

const RfsmAction rfsm_action_merge = {
    .name = "merge",
    .summary = "On a person's word, have the forge merge exactly the published commit.",
    .prefix = "merge",
    .params =
        RFSM_FIELDS({"method", RFSM_TYPE_ENUM, "How the forge is to do it. By default `merge`.",
                     .values = RFSM_STRINGS("merge", "squash", "rebase")}),
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "The request is merged, at that commit."},
                         RFSM_ANSWER_FACTS("The person said yes.")),
    .shape = {.alone = true, .evidence = true},
    .traits = RFSM_TRAIT_USES_REMOTE | RFSM_TRAIT_MERGES,
    .run = run,
    .derive = rfsm_outgoing_derive_forged,
};

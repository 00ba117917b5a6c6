#include "states/publishing/outgoing.h"
#include "states/record/trail.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts G_GNUC_UNUSED, RfsmError **err)
{
    const RfsmPublicationNote *published = rfsm_call_record(call)->publication;
    const char *url = published ? published->push_url : "";
    RfsmForge *forge = NULL;
    if (!rfsm_upstream_forge(rfsm_call_pool(call), url, &forge, err))
        return rfsm_outgoing_setback(call, err);
    if (!published || !forge) {
        return rfsm_call_notice(call, err, "CI cannot be read: %s is on no forge of your policy.",
                                url)
                   ? RFSM_REPORTED
                   : RFSM_FAILED;
    }

    const cJSON *params = rfsm_call_params(call);
    RfsmCiQuery query = {.commit = published->commit,
                         .request = RFSM_OR(published->number, 0),
                         .wait_ms = rfsm_json_int(params, "timeout", RFSM_CI_WAIT_MS),
                         .grace_ms = rfsm_json_int(params, "grace", RFSM_CI_GRACE_MS)};
    rfsm_call_progress(call, "waiting for CI on %.12s", query.commit);
    g_autoptr(cJSON) json = rfsm_forge_ci(forge, &query, err);
    const RfsmCiNote *ci = json ? RFSM_READ(rfsm_call_pool(call), RfsmCiNote, json, err) : NULL;
    if (!ci)
        return rfsm_outgoing_setback(call, err);
    if (ci->status == RFSM_CI_PENDING)
        return rfsm_call_pause(call, "ci", "CI has not finished",
                               "resume the run to go on waiting");

    return RFSM_CALL_NOTE(call, RfsmCiNote, ci, err) ? RFSM_REPORTED : RFSM_FAILED;
}

static void derive(const RfsmTrail *trail, cJSON *facts)
{
    const RfsmCiNote *ci = RFSM_TRAIL_LAST(trail, RfsmCiNote);
    RfsmCiStatus status = ci ? ci->status : RFSM_CI_NONE;
    RFSM_EACH (job, ci ? ci->jobs : NULL)
        if (!job->optional)
            status = MAX(status, job->status);
    rfsm_json_put_text(facts, "status", rfsm_ci_statuses[status]);
}

const RfsmAction rfsm_action_await_ci = {
    .name = "await_ci",
    .summary = "Wait for the forge's CI to judge the published commit.",
    .prefix = "ci",
    .params = RFSM_FIELDS(
        {"timeout", RFSM_TYPE_DURATION, "How long to wait before the run pauses. By default 1h."},
        {"grace", RFSM_TYPE_DURATION, "How long to wait for CI to begin. By default 1m."}),
    .facts = RFSM_FIELDS({"status", RFSM_TYPE_ENUM,
                          "`errored` if CI was cancelled or its runner broke; `none` if none ran.",
                          .values = RFSM_STRINGS("passed", "failed", "errored", "none")}),
    .shape = {.evidence = true},
    .traits = RFSM_TRAIT_USES_REMOTE,
    .run = run,
    .derive = derive,
};

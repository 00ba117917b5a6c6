#include "adapters/forge/ci.h"
#include "states/publishing/outgoing.h"
#include "states/record/traits.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const cJSON *published = rfsm_call_latest(call, "publication", RFSM_SPAN_RUN);
    const char *url = rfsm_json_text_or(published, "push_url", "");
    g_autoptr(RfsmForge) forge = NULL;
    g_autoptr(RfsmError) cause = NULL;
    if (!rfsm_upstream_forge(url, &forge, &cause))
        return rfsm_outgoing_setback(call, &cause, err);
    if (!forge) {
        rfsm_json_put_text(facts, "status", rfsm_ci_statuses[RFSM_CI_NONE]);
        return rfsm_call_notice(call, err, "CI cannot be read: %s is on no forge of your policy.",
                                url)
                   ? RFSM_REPORTED
                   : RFSM_FAILED;
    }

    const cJSON *params = rfsm_call_params(call);
    RfsmCiQuery query = {.commit = rfsm_json_text(published, "commit"),
                         .request = rfsm_json_int(published, "number", 0),
                         .wait_ms = rfsm_json_int(params, "timeout", RFSM_CI_WAIT_MS),
                         .grace_ms = rfsm_json_int(params, "grace", RFSM_CI_GRACE_MS)};
    rfsm_call_progress(call, "waiting for CI on %.12s", query.commit);
    g_autoptr(cJSON) ci = rfsm_forge_ci(forge, &query, &cause);
    if (!ci)
        return rfsm_outgoing_setback(call, &cause, err);
    if (rfsm_json_is(ci, "status", rfsm_ci_statuses[RFSM_CI_PENDING]))
        return rfsm_call_pause(call, "ci", "CI has not finished",
                               "resume the run to go on waiting");

    rfsm_json_put_copy(facts, "status", rfsm_json_get(ci, "status"));
    return rfsm_call_note(call, "ci", g_steal_pointer(&ci), err) ? RFSM_REPORTED : RFSM_FAILED;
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
};

#include "engine/run/call.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const cJSON *preview = rfsm_call_latest(call, "outgoing", RFSM_SPAN_RUN);
    const char *digest = rfsm_json_text(preview, "digest");
    if (!digest) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, "put `preview` before it",
                  "there is nothing to authorize");
        return RFSM_FAILED;
    }
    g_autoptr(cJSON) request = cJSON_CreateObject();
    rfsm_json_put_text(request, "message", "Publish this?");
    rfsm_json_put_copy(request, "items", rfsm_json_get(preview, "items"));
    bool granted = false;
    RfsmEnding ending = rfsm_call_decide(call, "authorize", digest, request, &granted);
    if (ending != RFSM_REPORTED)
        return ending;

    /* The fact alone would outlive a second preview of something else. */
    cJSON *note = cJSON_CreateObject();
    rfsm_json_put_text(note, "digest", digest);
    rfsm_json_put_bool(note, "granted", granted);
    rfsm_json_put_bool(facts, "granted", granted);
    return rfsm_call_note(call, "authorization", note, err) ? RFSM_REPORTED : RFSM_FAILED;
}

const RfsmAction rfsm_action_authorize = {
    .name = "authorize",
    .summary = "Wait for a person's decision on the digest of the preview.",
    .prefix = "outgoing",
    .facts = RFSM_FIELDS({"granted", RFSM_TYPE_BOOL, "They agreed to publish exactly that."}),
    .shape = {.evidence = true},
    .run = run,
};

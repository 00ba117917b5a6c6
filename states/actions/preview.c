#include "states/publishing/outgoing.h"
#include "states/record/traits.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmOutgoing) outgoing = rfsm_outgoing_of_call(call, &cause);
    if (!outgoing)
        return rfsm_outgoing_setback(call, &cause, err);

    const cJSON *preview = outgoing->preview;
    rfsm_json_put_bool(facts, "complete", rfsm_json_count(preview, "incomplete") == 0);
    rfsm_json_put_int(facts, "secrets", rfsm_json_count(preview, "secrets"));
    rfsm_json_put_int(facts, "commits", rfsm_json_count(preview, "commits"));

    /* The lists have no bound, and `items` has the start of each. */
    cJSON *note = rfsm_json_copy(preview);
    cJSON_DeleteItemFromObjectCaseSensitive(note, "commits");
    cJSON_DeleteItemFromObjectCaseSensitive(note, "secrets");
    cJSON_DeleteItemFromObjectCaseSensitive(note, "incomplete");
    if (!rfsm_call_note(call, "outgoing", note, err))
        return RFSM_FAILED;
    if (rfsm_outgoing_is_clean(preview))
        return RFSM_REPORTED;
    g_auto(GStrv) items = rfsm_json_to_strv(rfsm_json_get(preview, "items"));
    g_autofree char *text = g_strjoinv("\n  ", items);
    return rfsm_call_notice(call, err, "The scan of the outgoing commits is not clean:\n  %s", text)
               ? RFSM_REPORTED
               : RFSM_FAILED;
}

const RfsmAction rfsm_action_preview = {
    .name = "preview",
    .summary = "Work out what a push would send, and scan it for secrets.",
    .prefix = "outgoing",
    .facts = RFSM_FIELDS({"complete", RFSM_TYPE_BOOL, "Every outgoing commit was scanned."},
                         {"secrets", RFSM_TYPE_INT, "How many secrets they hold."},
                         {"commits", RFSM_TYPE_INT, "How many commits the remote lacks."}),
    .shape = {.alone = true, .evidence = true},
    .traits = RFSM_TRAIT_USES_REMOTE,
    .run = run,
};

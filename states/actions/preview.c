#include "states/publishing/outgoing.h"
#include "states/record/trail.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const RfsmOutgoing *outgoing = rfsm_outgoing_of_call(call, err);
    if (!outgoing)
        return rfsm_outgoing_setback(call, err);

    const RfsmOutgoingNote *preview = outgoing->preview;
    rfsm_json_put_bool(facts, "complete", RFSM_COUNT(preview->incomplete) == 0);
    rfsm_json_put_int(facts, "secrets", (int64_t)RFSM_COUNT(preview->secrets));
    rfsm_json_put_int(facts, "commits", (int64_t)RFSM_COUNT(preview->commits));

    /* The lists have no bound, and `items` has the start of each. */
    RfsmOutgoingNote note = *preview;
    note.commits = NULL;
    note.secrets = NULL;
    note.incomplete = NULL;
    if (!RFSM_CALL_NOTE(call, RfsmOutgoingNote, &note, err))
        return RFSM_FAILED;
    if (preview->clean)
        return RFSM_REPORTED;
    g_autofree char *text = rfsm_texts_join(preview->items, "\n  ");
    return rfsm_call_notice(call, err, "The scan of the outgoing commits is not clean:\n  %s", text)
               ? RFSM_REPORTED
               : RFSM_FAILED;
}

static void derive(const RfsmTrail *trail, cJSON *facts)
{
    const RfsmOutgoingNote *note = RFSM_TRAIL_LAST(trail, RfsmOutgoingNote);
    if ((!note || !note->clean) && !rfsm_json_int(facts, "secrets", 0))
        rfsm_json_put_bool(facts, "complete", false);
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
    .derive = derive,
};

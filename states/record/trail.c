#include "states/record/trail.h"

const void *rfsm_trail_last(const RfsmTrail *trail, const RfsmField *kind)
{
    const void *last = NULL;
    RFSM_EACH (note, trail->notes)
        if (rfsm_note_as(note, kind))
            last = note;
    return last;
}

bool rfsm_trail_is_candidate(const RfsmTrail *trail, const char *tree)
{
    for (int64_t i = trail->before; i-- > 0;) {
        const RfsmCandidateNote *candidate =
            RFSM_NOTE_AS(RfsmCandidateNote, trail->history->events[i]->note);
        if (candidate)
            return rfsm_same(candidate->tree, tree);
    }
    return false;
}

void rfsm_trail_derive_delivery(const RfsmTrail *trail, cJSON *facts)
{
    rfsm_json_put_bool(facts, "ok", RFSM_TRAIL_LAST(trail, RfsmDeliveryNote));
}

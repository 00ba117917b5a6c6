#include "engine/run/event.h"

const RfsmField rfsm_event_field = {
    .name = "event",
    .type = RFSM_TYPE_OBJECT,
    .doc = "One event of a run's log.",
    .fields = RFSM_FIELDS(
        {"run", RFSM_TYPE_TEXT, "The run's id.", .required = true},
        {"seq", RFSM_TYPE_INT, "Its place in the run, from 1.", .required = true, .min = 1},
        {"at", RFSM_TYPE_INT, "Milliseconds since 1970.", .required = true},
        {"type", RFSM_TYPE_ENUM, "What happened.", .required = true,
         .values =
             RFSM_STRINGS("sealed", "entered", "started", "noted", "reported", "failed", "paused",
                          "answered", "resumed", "interrupted", "stopped", "ended")},
        {"data", RFSM_TYPE_MAP, "The details, which depend on the type.", .required = true},
        {"prev", RFSM_TYPE_TEXT, "The hash of the event before.", .required = true,
         .nullable = true},
        {"hash", RFSM_TYPE_TEXT, "The SHA-256 of the canonical JSON of the other keys.",
         .required = true}),
};

cJSON *rfsm_event_new(const char *run, const cJSON *previous, int64_t at_ms, const char *type,
                      cJSON *data)
{
    cJSON *event = cJSON_CreateObject();
    rfsm_json_put_text(event, "run", run);
    rfsm_json_put_int(event, "seq", rfsm_json_int(previous, "seq", 0) + 1);
    rfsm_json_put_int(event, "at", at_ms);
    rfsm_json_put_text(event, "type", type);
    rfsm_json_put(event, "data", data ? data : cJSON_CreateObject());
    rfsm_json_put_text(event, "prev", rfsm_json_text(previous, "hash"));
    g_autofree char *hash = rfsm_json_digest(event);
    rfsm_json_put_text(event, "hash", hash);
    return event;
}

/* The keys of rfsm_event_field and no others, each with its type. Unlike rfsm_fields_check(),
 * which drops nulls, this leaves what was hashed as it is. */
static bool has_event_shape(const cJSON *event)
{
    return cJSON_IsObject(event) && cJSON_GetArraySize(event) == 7 &&
           rfsm_json_text(event, "run") && rfsm_json_text(event, "type") &&
           rfsm_json_text(event, "hash") && rfsm_json_int(event, "at", -1) >= 0 &&
           cJSON_IsObject(rfsm_json_get(event, "data")) &&
           (rfsm_json_text(event, "prev") ||
            cJSON_IsNull(cJSON_GetObjectItemCaseSensitive(event, "prev")));
}

static bool has_own_hash(const cJSON *event)
{
    /* The members are linked anew on the stack, which spares a copy of the data. */
    cJSON members[7], rest = {.type = cJSON_Object};
    cJSON *copy = members, **link = &rest.child;
    RFSM_JSON_EACH (member, event) {
        if (g_str_equal(member->string, "hash"))
            continue;
        *copy = *member;
        *link = copy;
        link = &copy++->next;
    }
    *link = NULL;
    g_autofree char *hash = rfsm_json_digest(&rest);
    return rfsm_json_is(event, "hash", hash);
}

bool rfsm_event_check(const cJSON *event, const cJSON *previous, RfsmError **err)
{
    int64_t due = rfsm_json_int(previous, "seq", 0) + 1;
    if (!has_event_shape(event))
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "this is not an event");
    if (!has_own_hash(event))
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "its content does not match its hash");
    if (rfsm_json_number(event, "seq", 0) != (double)due)
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL,
                         "it has the number %g: an event is missing, repeated or out of order",
                         rfsm_json_number(event, "seq", 0));
    if (!rfsm_json_is(event, "prev", rfsm_json_text(previous, "hash")))
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "it does not follow the event before it");
    if (previous && !rfsm_json_is(event, "run", rfsm_json_text(previous, "run")))
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "it belongs to another run");
    return true;
}

#include "engine/run/event.h"

#define STEP "The step: its state, the visit to that, and its place there."
#define PERSON_ROWS(T, prefix)                                                                     \
    RFSM_ROW("by", T, prefix by, TEXT, "Who; null if nobody answered in time.", .nullable = true), \
        RFSM_ROW("channel", T, prefix channel, TEXT, "How they were reached.", .nullable = true)
#define STEP_ROWS                                                                                  \
    RFSM_KEY(RfsmStepEvent, step, TEXT, STEP),                                                     \
        RFSM_KEY(RfsmStepEvent, action, TEXT, "Its action."),                                      \
        RFSM_KEY(RfsmStepEvent, name, TEXT, "Its `as`, else its action.")

const RfsmField RFSM_TABLE(RfsmLabels)[] = {
    RFSM_KEY(RfsmLabels, project, TEXT, "The project's root."),
    RFSM_KEY(RfsmLabels, order, TEXT, "The order's path, else its title."),
    RFSM_KEY(RfsmLabels, text, TEXT, "The SHA-256 of the order's text."),
    RFSM_NULLABLE(RfsmLabels, source_id, TEXT, "The order's."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmLink)[] = {
    RFSM_KEY(RfsmLink, run, TEXT, "Its id."),
    RFSM_KEY(RfsmLink, hash, TEXT, "The hash of its last event, as it was then."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmStoredError)[] = {
    RFSM_KEY(RfsmStoredError, code, TEXT, "The kind of error."),
    RFSM_KEY(RfsmStoredError, message, FREE_TEXT, "What failed."),
    RFSM_NULLABLE(RfsmStoredError, hint, FREE_TEXT, "What to do next."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmQuestion)[] = {
    RFSM_KEY(RfsmQuestion, message, FREE_TEXT, "The question, or what is in the way."),
    RFSM_OPTIONAL(RfsmQuestion, hint, FREE_TEXT, "What to do."),
    RFSM_OPTIONAL(RfsmQuestion, items, TEXTS, "Lines to show under it."),
    RFSM_OPTIONAL(RfsmQuestion, run, TEXT, "The run that the answer is bound to."),
    RFSM_OPTIONAL(RfsmQuestion, step, TEXT, "The step that it is bound to."),
    RFSM_OPTIONAL(RfsmQuestion, tree, TEXT, "The candidate that it is bound to."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmPerson)[] = {PERSON_ROWS(RfsmPerson, ), {0}};

const RfsmField RFSM_TABLE(RfsmAnswered)[] = {
    RFSM_NULLABLE(RfsmAnswered, step, TEXT, "That of the pause."),
    RFSM_KEY(RfsmAnswered, digest, TEXT, "That of the pause."),
    RFSM_KEY(RfsmAnswered, granted, BOOL, "The answer."),
    PERSON_ROWS(RfsmAnswered, who.),
    RFSM_OPTIONAL(RfsmAnswered, note, FREE_TEXT, "The words that they gave with it."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmSpent)[] = {
    RFSM_NULLABLE(RfsmSpent, tokens, INT, "All but cache reads."),
    RFSM_NULLABLE(RfsmSpent, cost, NUMBER, "In US dollars."),
    RFSM_OPTIONAL(RfsmSpent, idle_ms, INT, "Time that went on being refused, and is not work."),
    {0},
};

RFSM_DEFINE_NOTE(RfsmNotice, "notice", "Something that the person should read.",
                 RFSM_KEY(RfsmNotice, text, FREE_TEXT, "The words."));

RFSM_DEFINE_NOTE(RfsmSteer, "steer",
                 "What a person sent with `rfsm steer`, or said with a decision.",
                 RFSM_KEY(RfsmSteer, text, FREE_TEXT, "Their words."),
                 RFSM_OPTIONAL(RfsmSteer, unasked, BOOL, "No question was waiting."),
                 PERSON_ROWS(RfsmSteer, who.),
                 RFSM_OPTIONAL(RfsmSteer, id, INT, "Its number in the inbox."),
                 RFSM_OPTIONAL(RfsmSteer, answers, FREE_TEXT, "The question that was waiting."),
                 RFSM_OPTIONAL(RfsmSteer, question, FREE_TEXT, "What they were deciding."),
                 RFSM_OPTIONAL(RfsmSteer, granted, BOOL, "They said yes to that."));

#define VERSION_ROW                                                                                \
    {                                                                                              \
        "rfsm", RFSM_TYPE_TEXT, "The version of rfsm that has the run from here on."               \
    }

static const RfsmField sealed[] = {
    VERSION_ROW,
    RFSM_KEY(RfsmSealed, format, INT, "The format of the log.", .min = 1),
    RFSM_KEY(RfsmSealed, plan, JSON(MAP), "The plan."),
    RFSM_KEY(RfsmSealed, digest, TEXT, "The plan's digest."),
    RFSM_OPTIONAL(RfsmSealed, labels, OBJECT(RfsmLabels), "What the run is filed under."),
    RFSM_OPTIONAL(RfsmSealed, parent, OBJECT(RfsmLink),
                  "The run that this one publishes, or is a child of."),
    {0},
};

static const RfsmField entered[] = {
    RFSM_KEY(RfsmEntered, state, TEXT, "The new state."),
    RFSM_NULLABLE(RfsmEntered, from, TEXT, "The state before."),
    RFSM_NULLABLE(RfsmEntered, row, TEXT,
                  "The row taken; null at the start, on an error or a stop."),
    RFSM_NULLABLE(RfsmEntered, reason, TEXT, "Why."),
    RFSM_NULLABLE(RfsmEntered, guard, TEXT, "The rule that decided."),
    RFSM_KEY(RfsmEntered, because, JSON(MAP), "The facts that it read.", .verbatim = true),
    {0},
};

static const RfsmField reported[] = {
    STEP_ROWS,
    RFSM_KEY(RfsmStepEvent, facts, JSON(MAP), "What it found.", .verbatim = true),
    {0},
};

static const RfsmField failed[] = {
    STEP_ROWS,
    RFSM_KEY(RfsmStepEvent, error, OBJECT(RfsmStoredError), "What went wrong."),
    RFSM_NULLABLE(RfsmStepEvent, reason, TEXT,
                  "For the move to `on_error`; null is `action_failed`."),
    {0},
};

static const RfsmField paused[] = {
    RFSM_NULLABLE(RfsmPaused, step, TEXT, "The step that waits, if any."),
    RFSM_KEY(RfsmPaused, kind, TEXT, "What for."),
    RFSM_NULLABLE(RfsmPaused, digest, TEXT,
                  "What a person must decide on; null if `resume` goes on."),
    RFSM_KEY(RfsmPaused, request, OBJECT(RfsmQuestion), "What they are shown."),
    RFSM_OPTIONAL(RfsmPaused, live, BOOL, "The step is still running, and blocks for the answer."),
    RFSM_OPTIONAL(RfsmPaused, passing, BOOL, "It is a limit or an outage, which may go by itself."),
    RFSM_OPTIONAL(RfsmPaused, resets_at, INT, "When that is said to be, in ms since 1970."),
    RFSM_OPTIONAL(RfsmPaused, wakes_at, INT, "When the run's process tries again, if it sleeps."),
    {0},
};

static const RfsmField ended[] = {
    RFSM_KEY(RfsmEnded, outcome, TEXT, "That of the end state."),
    RFSM_OPTIONAL(RfsmEnded, unheard, LIST(RfsmSteer), "Steering that no step had taken."),
    {0},
};

#define DATA(T, table) .type = RFSM_TYPE_OBJECT, .fields = (table), .size = sizeof(T)
const RfsmField rfsm_event_types[] = {
    {"sealed", DATA(RfsmSealed, sealed), .doc = "The run's first event."},
    {"entered", DATA(RfsmEntered, entered), .doc = "The run moved to a state."},
    {"started", DATA(RfsmStepEvent, RFSM_FIELDS(STEP_ROWS)), .doc = "A step began."},
    {"noted", DATA(RfsmNote, RFSM_FIELDS(RFSM_NOTE_ROWS(true))), .doc = "A step left a note."},
    {"reported", DATA(RfsmStepEvent, reported), .doc = "A step ended with its facts."},
    {"failed", DATA(RfsmStepEvent, failed), .doc = "A step ended with an error."},
    {"paused", DATA(RfsmPaused, paused), .doc = "The run waits."},
    {"answered", DATA(RfsmAnswered, RFSM_TABLE(RfsmAnswered)), .doc = "A person decided."},
    {"resumed", DATA(char, RFSM_FIELDS(VERSION_ROW)), .doc = "A process took the run up again."},
    {"interrupted", DATA(char, (const RfsmField[]){{0}}), .doc = "A signal ended that process."},
    {"stopped", DATA(RfsmPerson, RFSM_TABLE(RfsmPerson)), .doc = "A person stopped the run."},
    {"ended", DATA(RfsmEnded, ended), .doc = "The run's last event."},
    {0},
};

static const char *const type_names[] = {"sealed",  "entered", "started",  "noted",   "reported",
                                         "failed",  "paused",  "answered", "resumed", "interrupted",
                                         "stopped", "ended",   NULL};
G_STATIC_ASSERT(G_N_ELEMENTS(type_names) == G_N_ELEMENTS(rfsm_event_types));

const RfsmField RFSM_TABLE(RfsmEvent)[] = {
    RFSM_KEY(RfsmEvent, run, TEXT, "The run's id."),
    RFSM_KEY(RfsmEvent, seq, INT, "Its place in the run, from 1.", .min = 1),
    RFSM_KEY(RfsmEvent, at, INT, "Milliseconds since 1970."),
    RFSM_KEY(RfsmEvent, type, ENUM(type_names), "What happened."),
    RFSM_KEY(RfsmEvent, data, JSON(MAP), "The details, which depend on the type."),
    RFSM_KEY(RfsmEvent, prev, TEXT, "The hash of the event before.", .nullable = true),
    RFSM_KEY(RfsmEvent, hash, TEXT, "The SHA-256 of the canonical JSON of the other keys."),
    {0},
};
enum { EVENT_KEYS = G_N_ELEMENTS(RFSM_TABLE(RfsmEvent)) - 1 };

RfsmStoredError rfsm_stored_error(const RfsmError *error)
{
    return (RfsmStoredError){rfsm_error_name(error->code), error->message, error->hint};
}

void rfsm_answer_report(const RfsmAnswered *answer, cJSON *facts)
{
    static const RfsmAnswered none;
    answer = answer ? answer : &none;
    rfsm_json_put_bool(facts, "granted", answer->granted);
    rfsm_json_put_text(facts, "note", rfsm_or(answer->note, ""));
    rfsm_json_put_int(facts, "sent_back", !answer->granted && answer->note);
}

const void *rfsm_note_as(const RfsmNote *note, const RfsmField *kind)
{
    return note && note->form == kind ? note : NULL;
}

/* The digest of all but `hash`. The members are linked anew on the stack, which spares a copy. */
static char *hash_of(const cJSON *event)
{
    cJSON members[EVENT_KEYS], rest = {.type = cJSON_Object};
    cJSON *copy = members, **link = &rest.child;
    RFSM_JSON_EACH (member, event) {
        if (g_str_equal(member->string, "hash"))
            continue;
        *copy = *member;
        *link = copy;
        link = &copy++->next;
    }
    *link = NULL;
    return rfsm_json_digest(&rest);
}

char *rfsm_run_new_id(void)
{
    /* No vowels, so no words; a letter first, so never a number. */
    static const char letters[] = "bcdfghjkmnpqrstvwxyz23456789";
    char *id = g_strnfill(8, ' ');
    for (char *at = id; *at; at++)
        *at = letters[g_random_int_range(0, at == id ? 20 : sizeof letters - 1)];
    return id;
}

cJSON *rfsm_event_new(const char *run, const RfsmEvent *previous, RfsmEventType type, cJSON *data)
{
    RfsmEvent event = {run, previous ? previous->seq + 1 : 1, g_get_real_time() / 1000, type,
                       .prev = previous ? previous->hash : NULL};
    cJSON *json = RFSM_WRITE(RfsmEvent, &event);
    rfsm_json_put(json, "data", data);
    g_autofree char *hash = hash_of(json);
    rfsm_json_put_text(json, "hash", hash);
    return json;
}

static bool follows(const RfsmEvent *event, const RfsmEvent *previous, RfsmError **err)
{
    g_autofree char *hash = hash_of(event->json);
    if (!g_str_equal(hash, event->hash))
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "its content does not match its hash");
    if (event->seq != (previous ? previous->seq : 0) + 1)
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL,
                         "it has the number %lld: an event is missing, repeated or out of order",
                         (long long)event->seq);
    if (g_strcmp0(event->prev, previous ? previous->hash : NULL) != 0)
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "it does not follow the event before it");
    return !previous || g_str_equal(event->run, previous->run) ||
           rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "it belongs to another run");
}

RfsmEvent *rfsm_event_read(RfsmPool *pool, const cJSON *json, const RfsmEvent *previous,
                           RfsmError **err)
{
    RfsmEvent *event = RFSM_READ(pool, RfsmEvent, json, err);
    if (!event || cJSON_GetArraySize(json) != EVENT_KEYS) {
        rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "it has a key too many");
        return RFSM_NULL(rfsm_error_prefix(err, "this is not an event: "));
    }
    event->json = json;
    const void *data = follows(event, previous, err)
                           ? rfsm_table_read(pool, &rfsm_event_types[event->type], event->data, err)
                           : NULL;
    event->sealed = event->type == RFSM_EVENT_SEALED ? data : NULL;
    event->entered = event->type == RFSM_EVENT_ENTERED ? data : NULL;
    event->started = event->type == RFSM_EVENT_STARTED ? data : NULL;
    event->note = event->type == RFSM_EVENT_NOTED ? data : NULL;
    event->reported = event->type == RFSM_EVENT_REPORTED ? data : NULL;
    event->failed = event->type == RFSM_EVENT_FAILED ? data : NULL;
    event->paused = event->type == RFSM_EVENT_PAUSED ? data : NULL;
    event->answered = event->type == RFSM_EVENT_ANSWERED ? data : NULL;
    event->stopped = event->type == RFSM_EVENT_STOPPED ? data : NULL;
    event->ended = event->type == RFSM_EVENT_ENDED ? data : NULL;
    return data ? event : NULL;
}

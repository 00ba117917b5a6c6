#pragma once
/* The events of a run's log. Their tables, in event.c, say what each member means. */

#include "engine/base/table.h"

enum { RFSM_EVENT_FORMAT = 1 };

typedef enum RfsmEventType {
    RFSM_EVENT_SEALED,
    RFSM_EVENT_ENTERED,
    RFSM_EVENT_STARTED,
    RFSM_EVENT_NOTED,
    RFSM_EVENT_REPORTED,
    RFSM_EVENT_FAILED,
    RFSM_EVENT_PAUSED,
    RFSM_EVENT_ANSWERED,
    RFSM_EVENT_RESUMED,
    RFSM_EVENT_INTERRUPTED,
    RFSM_EVENT_STOPPED,
    RFSM_EVENT_ENDED,
} RfsmEventType;

/* What the journal files a run under. */
typedef struct RfsmLabels {
    const char *project, *order, *text, *source_id;
} RfsmLabels;

/* A run, as far as one of its events. */
typedef struct RfsmLink {
    const char *run, *hash;
} RfsmLink;

typedef struct RfsmSealed {
    int64_t format;
    const cJSON *plan;
    const char *digest;
    const RfsmLabels *labels;
    const RfsmLink *parent;
} RfsmSealed;

typedef struct RfsmEntered {
    const char *state, *from, *row, *reason, *guard;
    const cJSON *because;
} RfsmEntered;

/* An RfsmError, as it is stored and printed. */
typedef struct RfsmStoredError {
    const char *code, *message, *hint;
} RfsmStoredError;
RfsmStoredError rfsm_stored_error(const RfsmError *error);

/* The data of `started`, `reported` (with `facts`) and `failed` (with `error` and `reason`). */
typedef struct RfsmStepEvent {
    const char *step, *action, *name;
    const cJSON *facts;
    RfsmStoredError error;
    const char *reason;
} RfsmStepEvent;

/* What a run asks of a person. */
typedef struct RfsmQuestion {
    const char *message;
    RfsmMaybeText hint;
    RfsmTexts items;
    const char *run, *step;
    RfsmMaybeText tree;
} RfsmQuestion;

typedef struct RfsmPaused {
    const char *step, *kind, *digest;
    RfsmQuestion request;
    bool live, passing;
    int64_t resets_at, wakes_at;
} RfsmPaused;

typedef struct RfsmPerson {
    const char *by, *channel;
} RfsmPerson;

typedef struct RfsmAnswered {
    const char *step, *digest;
    bool granted;
    RfsmPerson who;
    const char *note;
} RfsmAnswered;

/* The facts of a step that puts a question to a person, and their values. `answer` may be NULL. */
#define RFSM_ANSWER_FACTS(yes)                                                                     \
    {"granted", RFSM_TYPE_BOOL, yes}, {"note", RFSM_TYPE_TEXT, "Their words, if they gave any."},  \
    {                                                                                              \
        "sent_back", RFSM_TYPE_INT, "1 if they declined, and gave words; else 0.", .max = 1        \
    }
void rfsm_answer_report(const RfsmAnswered *answer, cJSON *facts);

/* How the struct of every kind of note begins, as its member `note`. The engine fills it in. */
typedef struct RfsmNote {
    const char *kind, *step, *name;
    const RfsmField *form; /* its kind's, or NULL if that is unknown */
    int64_t seq;           /* of its event */
} RfsmNote;

/* Defines a kind of note, from the rows of the other members of its struct. */
#define RFSM_DEFINE_NOTE(T, kind, doc, ...)                                                        \
    const RfsmField RFSM_TABLE(T)[] = {RFSM_NOTE_ROWS(false), __VA_ARGS__, {0}};                   \
    const RfsmField RFSM_KIND(T) = {kind, RFSM_TYPE_OBJECT, doc, .fields = RFSM_TABLE(T),          \
                                    .size = sizeof(T)}
#define RFSM_DECLARE_NOTE(T) extern const RfsmField RFSM_TABLE(T)[], RFSM_KIND(T)
#define RFSM_KIND(T) rfsm_kind_##T
#define RFSM_NOTE_ROWS(needed)                                                                     \
    RFSM_OPTIONAL(RfsmNote, kind, TEXT, "Which kind of note it is.", .required = (needed)),        \
        RFSM_OPTIONAL(RfsmNote, step, TEXT, "The step that left it.", .required = (needed)),       \
        RFSM_OPTIONAL(RfsmNote, name, TEXT, "That step's name.", .required = (needed))

/* The whole of a note if it is of this kind, else NULL. */
#define RFSM_NOTE_AS(T, any) ((const T *)rfsm_note_as(any, &RFSM_KIND(T)))
const void *rfsm_note_as(const RfsmNote *note, const RfsmField *kind);

/* A note with one of these as `spent` draws on the budget. */
typedef struct RfsmSpent {
    RfsmMaybeInt tokens;
    RfsmMaybeNumber cost;
    int64_t idle_ms;
} RfsmSpent;

/* The engine's own two kinds. */
typedef struct RfsmNotice {
    RfsmNote note;
    const char *text;
} RfsmNotice;
RFSM_DECLARE_NOTE(RfsmNotice);

/* The `channel` of what a run does to its child. */
#define RFSM_CHANNEL_PARENT "parent"

typedef struct RfsmSteer {
    RfsmNote note;
    const char *text;
    RfsmMaybeBool unasked;
    RfsmPerson who;
    int64_t id;
    const char *answers, *question;
    bool granted;
} RfsmSteer;
RFSM_DECLARE_NOTE(RfsmSteer);

typedef struct RfsmEnded {
    const char *outcome;
    const RfsmSteer *const *unheard;
} RfsmEnded;

typedef struct RfsmEvent {
    const char *run;
    int64_t seq, at;
    RfsmEventType type;
    const cJSON *data;
    const char *prev, *hash;

    const cJSON *json;           /* all of the above, as stored */
    const struct RfsmStep *step; /* the one that it is of, or NULL */
    /* Its data. Only the member for its type is set. */
    const RfsmSealed *sealed;
    const RfsmEntered *entered;
    const RfsmStepEvent *started, *reported, *failed;
    const RfsmNote *note;
    const RfsmPaused *paused;
    const RfsmAnswered *answered;
    const RfsmPerson *stopped;
    const RfsmEnded *ended;
} RfsmEvent;

extern const RfsmField RFSM_TABLE(RfsmEvent)[], RFSM_TABLE(RfsmLabels)[], RFSM_TABLE(RfsmLink)[],
    RFSM_TABLE(RfsmStoredError)[], RFSM_TABLE(RfsmQuestion)[], RFSM_TABLE(RfsmPerson)[],
    RFSM_TABLE(RfsmAnswered)[], RFSM_TABLE(RfsmSpent)[];

/* The form of each type's data, by RfsmEventType, named for the type; then {0}. */
extern const RfsmField rfsm_event_types[];

/* The id of a new run. g_free it. */
char *rfsm_run_new_id(void);

/* The stored form of the event that follows `previous` (NULL for a run's first). Takes `data`. */
cJSON *rfsm_event_new(const char *run, const RfsmEvent *previous, RfsmEventType type, cJSON *data);

/* Reads one, if it is whole and follows `previous`. A note is read no further than its RfsmNote. */
RfsmEvent *rfsm_event_read(RfsmPool *pool, const cJSON *json, const RfsmEvent *previous,
                           RfsmError **err);

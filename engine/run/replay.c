#include "engine/run/replay.h"

#include <string.h>

static const char space[] = " \t\r\n";

const RfsmField RFSM_TABLE(RfsmDivergence)[] = {
    RFSM_KEY(RfsmDivergence, kind, TEXT, "What disagrees."),
    RFSM_KEY(RfsmDivergence, event, INT, "The event's number."),
    RFSM_KEY(RfsmDivergence, message, FREE_TEXT, "How."),
    {0},
};

/* Nothing in a chain says where it ends. This line does. */
static cJSON *closing_line(const RfsmHistory *history)
{
    cJSON *closing = cJSON_CreateObject();
    rfsm_json_put_text(closing, "type", "closed");
    rfsm_json_put_int(closing, "format", RFSM_EXPORT_FORMAT);
    rfsm_json_put_text(closing, "run", history->run);
    rfsm_json_put_int(closing, "events", history->count);
    rfsm_json_put_text(closing, "hash", history->last ? history->last->hash : NULL);
    return closing;
}

char *rfsm_replay_export(const RfsmHistory *history)
{
    GString *text = g_string_new(NULL);
    g_autoptr(cJSON) closing = closing_line(history);
    for (int64_t i = 0; i <= history->count; i++) {
        g_autofree char *line =
            rfsm_json_canonical(i < history->count ? history->events[i]->json : closing);
        g_string_append_c(g_string_append(text, line), '\n');
    }
    return g_string_free(text, FALSE);
}

bool rfsm_replay_diverge(RfsmReplay *replay, const char *kind, int64_t event, const char *format,
                         ...)
{
    RfsmPool *pool = replay->history->pool;
    if (!replay->diverged || event < replay->diverged->event)
        replay->diverged =
            RFSM_NEW(pool, RfsmDivergence, kind, event, rfsm_pool_text(pool, RFSM_VFORMAT(format)));
    return false;
}

static RfsmReplay *replay_new(const RfsmVocabulary *vocabulary)
{
    RfsmHistory *history = rfsm_history_new(vocabulary);
    return RFSM_NEW(history->pool, RfsmReplay, history);
}

static bool is_readable(int64_t format, int newest, RfsmError **err)
{
    return format <= newest ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "upgrade rfsm",
                     "the log has the newer format %lld; this rfsm reads up to %d",
                     (long long)format, newest);
}

static bool break_here(RfsmReplay *replay, const char *message)
{
    return rfsm_replay_diverge(replay, "log", replay->history->count + 1, "%s", message);
}

/* Takes `event`. One that disagrees sets `diverged`; only a newer format fails. */
static bool add_event(RfsmReplay *replay, cJSON *event, RfsmError **err)
{
    if (!replay->history->count &&
        !is_readable(rfsm_json_int(event, "data.format", 0), RFSM_EVENT_FORMAT, err)) {
        cJSON_Delete(event);
        return false;
    }
    g_autoptr(RfsmError) cause = NULL;
    if (!rfsm_history_add(replay->history, event, &cause)) {
        const char *past_number = strstr(cause->message, ": ");
        break_here(replay, past_number ? past_number + 2 : cause->message);
    }
    return true;
}

RfsmReplay *rfsm_replay_events(cJSON *events, const RfsmVocabulary *vocabulary, RfsmError **err)
{
    g_autoptr(cJSON) rest = events;
    g_autoptr(RfsmReplay) replay = replay_new(vocabulary);
    while (rest->child && !replay->diverged)
        if (!add_event(replay, cJSON_DetachItemFromArray(rest, 0), err))
            return NULL;
    if (!replay->history->count)
        break_here(replay, "the log is empty");
    return g_steal_pointer(&replay);
}

/* The last line, if it is a closing line; then *end moves back to where it starts. */
static cJSON *take_closing(const char *text, const char **end)
{
    const char *stop = *end;
    while (stop > text && g_ascii_isspace(stop[-1]))
        stop--;
    const char *newline = memrchr(text, '\n', stop - text), *start = newline ? newline + 1 : text;
    g_autoptr(cJSON) line = rfsm_json_parse(start, stop - start, NULL);
    if (!rfsm_json_is(line, "type", "closed"))
        return NULL;
    *end = start;
    return g_steal_pointer(&line);
}

enum { BATCH_LINES = 256 };

/* Parsing is two fifths of a replay, so a thread of its own does that ahead of the checks. */
typedef struct Reader {
    const char *at, *end;
    /* Of lists, to wake the other thread less often. The very last item is raw, and says why a line
     * is unreadable, or is "". */
    GAsyncQueue *parsed;
    cJSON *batch; /* the list that is being checked */
    GThread *thread;
    int unwanted;
} Reader;

static void *read_lines(void *data)
{
    Reader *reader = data;
    g_autoptr(RfsmError) cause = NULL;
    const char *newline = NULL;
    cJSON *batch = cJSON_CreateArray();
    for (size_t line = 1;
         reader->at < reader->end && !cause && !g_atomic_int_get(&reader->unwanted); line++) {
        newline = memchr(reader->at, '\n', reader->end - reader->at);
        const char *stop = newline ? newline : reader->end;
        cJSON *event = rfsm_json_parse(reader->at, stop - reader->at, &cause);
        if (event)
            cJSON_AddItemToArray(batch, event);
        if (event && line % BATCH_LINES == 0) {
            g_async_queue_push(reader->parsed, batch);
            batch = cJSON_CreateArray();
        }
        reader->at = stop + strspn(stop, space);
    }
    const char *why = !cause ? "" : newline ? cause->message : "the log is cut short within a line";
    cJSON_AddItemToArray(batch, cJSON_CreateRaw(why));
    g_async_queue_push(reader->parsed, batch);
    return NULL;
}

/* NULL at the end, and at a line that is unreadable, which breaks the replay. */
static cJSON *next_event(Reader *reader, RfsmReplay *replay)
{
    if (!rfsm_json_first(reader->batch)) {
        cJSON_Delete(reader->batch);
        reader->batch = g_async_queue_pop(reader->parsed);
    }
    g_autoptr(cJSON) item = cJSON_DetachItemFromArray(reader->batch, 0);
    if (!cJSON_IsRaw(item))
        return g_steal_pointer(&item);
    if (*item->valuestring)
        break_here(replay, item->valuestring);
    return NULL;
}

static void reader_clear(Reader *reader)
{
    g_atomic_int_set(&reader->unwanted, true);
    g_thread_join(reader->thread);
    g_async_queue_unref(reader->parsed);
    cJSON_Delete(reader->batch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

RfsmReplay *rfsm_replay_text(const char *text, size_t length, const RfsmVocabulary *vocabulary,
                             RfsmError **err)
{
    const char *at = text + strspn(text, space), *end = text + length;
    if (*at != '{')
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID,
                                   "make one with `rfsm export RUN > FILE`",
                                   "this is not the log of a run"));
    g_autoptr(cJSON) closing = take_closing(at, &end);
    if (!is_readable(rfsm_json_int(closing, "format", 0), RFSM_EXPORT_FORMAT, err))
        return NULL;
    g_autoptr(RfsmReplay) replay = replay_new(vocabulary);
    g_auto(Reader) reader = {at, end, g_async_queue_new_full((GDestroyNotify)cJSON_Delete)};
    reader.thread = g_thread_new("reader", read_lines, &reader);
    for (cJSON *event; !replay->diverged && (event = next_event(&reader, replay));)
        if (!add_event(replay, event, err))
            return NULL;
    g_autoptr(cJSON) expected = closing_line(replay->history);
    if (!closing)
        break_here(replay, "the log is cut short: it has no closing line");
    else if (!replay->history->count || !cJSON_Compare(closing, expected, true))
        break_here(replay, "the closing line does not match the events: some are missing");
    return g_steal_pointer(&replay);
}

void rfsm_replay_free(RfsmReplay *replay)
{
    rfsm_history_free(replay ? replay->history : NULL);
}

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
    while (at < end && !replay->diverged) {
        const char *newline = memchr(at, '\n', end - at), *stop = newline ? newline : end;
        g_autoptr(RfsmError) cause = NULL;
        cJSON *event = rfsm_json_parse(at, stop - at, &cause);
        if (!event)
            break_here(replay, newline ? cause->message : "the log is cut short within a line");
        else if (!add_event(replay, event, err))
            return NULL;
        at = stop + strspn(stop, space);
    }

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

#include "tools/view/replay.h"

#include <string.h>

#include "engine/base/text.h"
#include "tools/view/card.h"
#include "tools/view/story.h"

const RfsmField RFSM_TABLE(RfsmReplayed)[] = {
    RFSM_KEY(RfsmReplayed, ok, BOOL, "No event disagrees."),
    RFSM_NULLABLE(RfsmReplayed, run, TEXT, "The run's id."),
    RFSM_NULLABLE(RfsmReplayed, title, TEXT, "Its order's title."),
    RFSM_KEY(RfsmReplayed, versions, TEXTS, "Those of rfsm that have had it; 0.1.0 noted none."),
    RFSM_NULLABLE(RfsmReplayed, first_at, INT, "When it began, in milliseconds since 1970."),
    RFSM_NULLABLE(RfsmReplayed, last_at, INT, "The same of the last event."),
    RFSM_KEY(RfsmReplayed, events, INT, "How many were read."),
    RFSM_KEY(RfsmReplayed, transitions, INT, "The moves among them."),
    RFSM_NULLABLE(RfsmReplayed, state, TEXT, "The last state."),
    RFSM_NULLABLE(RfsmReplayed, outcome, TEXT, "How it ended."),
    RFSM_NULLABLE(RfsmReplayed, hash, TEXT, "That of the last event."),
    RFSM_KEY(RfsmReplayed, candidates, INT, "How often the gates ran."),
    RFSM_KEY(RfsmReplayed, recomputed, INT, "For how many of those the tree was at hand."),
    RFSM_OPTIONAL(RfsmReplayed, children, INT,
                  "How many logs of its children hold too, at any depth."),
    RFSM_NULLABLE(RfsmReplayed, diverged, OBJECT(RfsmDivergence), "The first to disagree."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmReplays)[] = {
    RFSM_KEY(RfsmReplays, ok, BOOL, "No run disagrees."),
    RFSM_KEY(RfsmReplays, runs, LIST(RfsmReplayed), "Oldest first."),
    {0},
};

/* On one line, because a forged log chooses words in it, and must not add a line of its own. */
static void append_divergence(GString *out, const RfsmReplayed *result)
{
    g_autofree char *message = rfsm_text_line(result->diverged->message, 1000);
    g_string_append_printf(out, "event %d: %s\n", (int)result->diverged->event, message);
}

char *rfsm_view_replay_conclusion(const RfsmReplayed *result, const char *workflow)
{
    GString *out = g_string_new(NULL);
    if (!result->ok) {
        bool damaged =
            rfsm_texts_have(RFSM_STRINGS("log", "gates", "notes", "child"), result->diverged->kind);
        g_string_printf(out, "%s %s at ", damaged ? "The log" : workflow,
                        damaged ? "does not hold" : "parts from the run");
        append_divergence(out, result);
        return g_string_free(out, FALSE);
    }
    if (workflow)
        g_string_printf(out, "%s decides the same", workflow);
    else
        g_string_append(out, "The log holds");
    g_string_append_printf(
        out, ": %d events, %d transitions, %s %s.\n", (int)result->events, (int)result->transitions,
        result->outcome ? "ending in" : "not ended, now in", rfsm_or(result->state, "no state"));
    int candidates = (int)result->candidates, recomputed = (int)result->recomputed;
    if (!workflow && candidates)
        g_string_append_printf(out, "Gate facts recomputed from %d of %d trees%s.\n", recomputed,
                               candidates,
                               recomputed < candidates ? "; the rest are not at hand" : "");
    if (result->children)
        g_string_append_printf(out, "The logs of its %d child run%s hold too.\n",
                               (int)result->children, result->children == 1 ? "" : "s");
    return g_string_free(out, FALSE);
}

/* Under its date, where that is not `day` already. Times are UTC, as auditors compare them. */
static void append_event(GString *out, const RfsmEvent *event, const char *line, int64_t *day)
{
    g_autofree char *date = rfsm_time_format(event->at);
    char *time = date + strcspn(date, "T");
    int64_t today = event->at / (G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND);
    if (today != *day)
        g_string_append_printf(out, "%.*s, UTC\n", (int)(time - date), date);
    *day = today;
    g_string_append_printf(out, "%4d  %-8.8s  %s", (int)event->seq, time + !!*time, line);
    g_autofree char *version = rfsm_text_line(rfsm_json_text(event->data, "rfsm"), 40);
    g_string_append_printf(out, *version ? " (rfsm %s)\n" : "%s\n", version);
}

char *rfsm_view_replay(const RfsmReplayed *result, const char *workflow)
{
    GString *out = g_string_new(NULL);
    const RfsmHistory *history = result->history;
    int64_t stop = result->diverged ? result->diverged->event : INT64_MAX;
    if (stop > 1 && !workflow) {
        g_autofree char *card = rfsm_card_text(&(RfsmCard){history->plan, history->digest}, 1);
        g_string_append_printf(out, "%s\n", card);
    }
    int64_t day = INT64_MIN;
    RFSM_EACH (event, history->events) {
        g_autofree char *line = event->seq < stop ? rfsm_story_line(event, RFSM_TELL_FULLY) : NULL;
        if (line && !event->started)
            append_event(out, event, line, &day);
    }
    g_autofree char *conclusion = rfsm_view_replay_conclusion(result, workflow);
    g_string_append_printf(out, "%s%s", out->len ? "\n" : "", conclusion);
    return g_string_free(out, FALSE);
}

char *rfsm_view_replays(const RfsmReplays *results, const char *workflow)
{
    GString *out = g_string_new(NULL);
    int differing = 0;
    RFSM_EACH (result, results->runs) {
        if (result->ok)
            continue;
        g_autofree char *title = rfsm_text_line(result->title, 70);
        g_string_append_printf(out, "%s  %s\n  ", result->run, title);
        append_divergence(out, result);
        differing++;
    }
    g_string_append_printf(out, "%s%d of %d runs ", differing ? "\n" : "", differing,
                           (int)RFSM_COUNT(results->runs));
    if (workflow)
        g_string_append_printf(out, "would have gone otherwise under %s.\n", workflow);
    else
        g_string_append(out, "fail to replay.\n");
    return g_string_free(out, FALSE);
}

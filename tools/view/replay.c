#include "tools/view/replay.h"

#include "engine/base/text.h"
#include "tools/view/card.h"
#include "tools/view/story.h"

static int count(const cJSON *result, const char *path)
{
    return (int)rfsm_json_int(result, path, 0);
}

/* On one line, because a forged log chooses words in it, and must not add a line of its own. */
static void append_divergence(GString *out, const cJSON *result)
{
    g_autofree char *message = rfsm_text_line(rfsm_json_text(result, "diverged.message"), 1000);
    g_string_append_printf(out, "event %d: %s\n", count(result, "diverged.event"), message);
}

char *rfsm_view_replay_conclusion(const cJSON *result, const char *workflow)
{
    GString *out = g_string_new(NULL);
    if (!rfsm_json_true(result, "ok")) {
        bool damaged = rfsm_json_is(result, "diverged.kind", "log") ||
                       rfsm_json_is(result, "diverged.kind", "gates");
        g_string_printf(out, "%s %s at ", damaged ? "The log" : workflow,
                        damaged ? "does not hold" : "parts from the run");
        append_divergence(out, result);
        return g_string_free(out, FALSE);
    }
    if (workflow)
        g_string_printf(out, "%s decides the same", workflow);
    else
        g_string_append(out, "The log holds");
    g_string_append_printf(out, ": %d events, %d transitions, %s %s.\n", count(result, "events"),
                           count(result, "transitions"),
                           rfsm_json_text(result, "outcome") ? "ending in" : "not ended, now in",
                           rfsm_json_text_or(result, "state", "no state"));
    int candidates = count(result, "candidates"), recomputed = count(result, "recomputed");
    if (!workflow && candidates)
        g_string_append_printf(out, "Gate facts recomputed from %d of %d trees%s.\n", recomputed,
                               candidates,
                               recomputed < candidates ? "; the rest are not at hand" : "");
    return g_string_free(out, FALSE);
}

char *rfsm_view_replay(const RfsmHistory *history, const cJSON *result, const char *workflow)
{
    GString *out = g_string_new(NULL);
    int64_t stop = rfsm_json_int(result, "diverged.event", INT64_MAX);
    if (stop > 1 && !workflow) {
        g_autofree char *card = rfsm_card_text(&(RfsmCard){history->plan, history->digest}, 1);
        g_string_append_printf(out, "%s\n", card);
    }
    for (guint i = 0; i < history->events->len && i + 1 < stop; i++) {
        const cJSON *event = history->events->pdata[i];
        g_autofree char *line = rfsm_story_line(event, RFSM_TELL_FULLY);
        if (line && !rfsm_json_is(event, "type", "started"))
            g_string_append_printf(out, "%4u  %s\n", i + 1, line);
    }
    g_autofree char *conclusion = rfsm_view_replay_conclusion(result, workflow);
    g_string_append_printf(out, "%s%s", out->len ? "\n" : "", conclusion);
    return g_string_free(out, FALSE);
}

char *rfsm_view_replays(const cJSON *results, const char *workflow)
{
    GString *out = g_string_new(NULL);
    int differing = 0;
    RFSM_JSON_EACH (result, rfsm_json_get(results, "runs")) {
        if (rfsm_json_true(result, "ok"))
            continue;
        g_autofree char *title = rfsm_text_line(rfsm_json_text(result, "title"), 70);
        g_string_append_printf(out, "%s  %s\n  ", rfsm_json_text(result, "run"), title);
        append_divergence(out, result);
        differing++;
    }
    g_string_append_printf(out, "%s%d of %d runs ", differing ? "\n" : "", differing,
                           rfsm_json_count(results, "runs"));
    if (workflow)
        g_string_append_printf(out, "would have gone otherwise under %s.\n", workflow);
    else
        g_string_append(out, "fail to replay.\n");
    return g_string_free(out, FALSE);
}

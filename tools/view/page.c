/* The frame of a run's page, its summary, its timeline and what was approved. */

#include "tools/view/page.h"

#include <string.h>

#include "engine/base/text.h"
#include "tools/view/card.h"
#include "tools/view/html.h"
#include "tools/view/story.h"

static void figure(GString *out, const char *label, char *value)
{
    rfsm_html(out, "<div><dt>%s</dt><dd>%s</dd></div>", label, value);
    g_free(value);
}

static void figures(GString *out, const RfsmHistory *history, const cJSON *run)
{
    int proven = 0;
    RFSM_JSON_EACH (criterion, rfsm_json_get(run, "criteria"))
        proven += rfsm_json_is(criterion, "decision", "proven");
    bool metered = false;
    g_autoptr(GPtrArray) calls = rfsm_history_notes(history, "call", NULL);
    for (guint i = 0; i < calls->len; i++)
        metered |= rfsm_json_get(calls->pdata[i], "spent.tokens") != NULL;
    const char *tests = rfsm_json_text_or(run, "tests", "none");

    g_string_append(out, "<dl class=\"figures\">");
    figure(out, "Criteria proven",
           g_strdup_printf("%d of %d", proven, rfsm_json_count(run, "criteria")));
    figure(out, "Tests", g_strdup(g_str_equal(tests, "none") ? "none ran" : tests));
    figure(out, "Files changed", g_strdup_printf("%d", rfsm_json_count(run, "changed")));
    figure(out, "Rounds",
           g_strdup_printf("%d of %d", (int)rfsm_json_int(run, "rounds", 0),
                           (int)rfsm_json_int(history->plan, "budget.rounds", 0)));
    figure(out, "Tokens", metered ? rfsm_html_count(history->tokens) : g_strdup("unknown"));
    figure(out, "Working time", rfsm_duration_format(history->worked_ms));
    g_string_append(out, "</dl>");
}

void rfsm_page_summary(GString *out, const RfsmHistory *history, const cJSON *run)
{
    g_autofree char *sealed = rfsm_time_format(rfsm_json_int(history->events->pdata[0], "at", 0));
    const char *source = rfsm_json_text(history->plan, "order.source_id");
    rfsm_html(out, "<header id=\"summary\"><p class=\"soft\">Run <code>%s</code> · %s%s%s</p>",
              history->run, source ? source : "", source ? " · " : "", sealed);
    g_string_append(out, "<h1>");
    rfsm_html_prose(out, rfsm_json_text_or(history->plan, "order.title", ""));
    g_string_append(out, "</h1><p>");
    rfsm_html_badge(out,
                    history->outcome ? history->outcome : rfsm_json_text_or(run, "status", ""));
    if (!rfsm_json_is(run, "state", history->outcome))
        rfsm_html(out, " &nbsp;<b>%s</b>", rfsm_json_text_or(run, "state", ""));
    if (history->reason)
        rfsm_html(out, " <span class=\"soft\">· %s</span>",
                  rfsm_json_text_or(run, "reason_means", history->reason));
    if (rfsm_json_text(run, "branch"))
        rfsm_html(out, " <span class=\"soft\">as</span> <code>%s</code>",
                  rfsm_json_text(run, "branch"));
    g_string_append(out, "</p>");
    if (rfsm_json_text(run, "reason_next"))
        rfsm_html(out, "<p>Next: %s</p>", rfsm_json_text(run, "reason_next"));
    if (history->error)
        rfsm_html(out, "<p class=\"warning\">%s</p>",
                  rfsm_json_text_or(history->error, "message", ""));
    if (cJSON_IsFalse(rfsm_json_get(history->plan, "sandbox.enabled")))
        g_string_append(out, "<p class=\"warning\">The sandbox was off.</p>");
    figures(out, history, run);
    g_string_append(out, "</header>\n");
}

/* Opens the timeline's item for a move. Its story line is the state, then the row that led there.
 */
static void open_visit(GString *out, const cJSON *event, int64_t start_ms)
{
    int64_t at_ms = rfsm_json_int(event, "at", 0);
    g_autofree char *when = rfsm_time_format(at_ms);
    g_autofree char *since = rfsm_duration_format(MAX(at_ms - start_ms, 0));
    g_autofree char *line = rfsm_story_line(event, RFSM_TELL_FULLY);
    const char *rest = line + strcspn(line, " ,:");
    rfsm_html(out, "<li><time datetime=\"%s\" title=\"%s\">+%s</time><div>", when, when, since);
    rfsm_html(out, "<b>%s</b> <code>%s</code>", rfsm_json_text(event, "data.state"),
              rest + strspn(rest, " ,:"));
}

void rfsm_page_timeline(GString *out, const RfsmHistory *history)
{
    int64_t start_ms = rfsm_json_int(history->events->pdata[0], "at", 0);
    bool open = false;
    g_string_append(out, "<section id=\"timeline\"><h2>Timeline</h2><ol class=\"timeline\">");
    for (guint i = 0; i < history->events->len; i++) {
        const cJSON *event = history->events->pdata[i];
        const char *type = rfsm_json_text(event, "type");
        if (g_str_equal(type, "entered")) {
            g_string_append(out, open ? "</div></li>\n" : "");
            open_visit(out, event, start_ms);
            open = true;
            continue;
        }
        bool routine = g_strv_contains(RFSM_STRINGS("started", "noted", "reported"), type);
        g_autofree char *line =
            rfsm_story_line(event, routine ? RFSM_TELL_BRIEFLY : RFSM_TELL_FULLY);
        if (line && open)
            rfsm_html(out, "<p>%s</p>", line);
    }
    g_string_append(out, open ? "</div></li></ol></section>\n" : "</ol></section>\n");
}

void rfsm_page_plan(GString *out, const RfsmHistory *history)
{
    g_autoptr(cJSON) rows = rfsm_card_rows(&(RfsmCard){history->plan, history->digest});
    g_string_append(out, "<section id=\"plan\"><h2>The sealed plan</h2><dl class=\"facts\">");
    RFSM_JSON_EACH (row, rows)
        rfsm_html(out, "<dt>%s</dt><dd class=\"prose\">%s</dd>",
                  rfsm_json_text_or(row, "label", ""), rfsm_json_text_or(row, "value", ""));
    rfsm_html(out, "</dl><details><summary>The order</summary><pre>%s</pre></details></section>\n",
              rfsm_json_text_or(history->plan, "order.text", ""));
}

char *rfsm_page_report(const RfsmHistory *history, const cJSON *run, const cJSON *rounds)
{
    GString *out = g_string_new(NULL);
    rfsm_html(out,
              "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
              "<meta http-equiv=\"Content-Security-Policy\" "
              "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
              "<title>%s · rfsm %s</title>\n",
              rfsm_json_text_or(history->plan, "order.title", ""), history->run);
    g_string_append_printf(out, "<style>\n%s</style></head><body><main>\n", rfsm_html_style());
    rfsm_page_summary(out, history, run);
    rfsm_page_diagram(out, history);
    rfsm_page_criteria(out, history);
    rfsm_page_changes(out, rounds);
    rfsm_page_tests(out, history);
    rfsm_page_timeline(out, history);
    rfsm_page_spending(out, history);
    rfsm_page_plan(out, history);
    rfsm_html(out,
              "<footer>Made by rfsm " RFSM_VERSION " from %u events. The last has the hash "
              "<code>%s</code>.</footer>\n</main></body></html>\n",
              history->events->len, rfsm_json_text(rfsm_history_last(history, NULL), "hash"));
    return g_string_free(out, FALSE);
}

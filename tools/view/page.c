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

static void figures(GString *out, const RfsmRun *run)
{
    size_t proven = 0;
    RFSM_EACH (criterion, run->criteria)
        proven += criterion->judged && criterion->judged->decision == RFSM_DECIDED_PROVEN;
    const char *tests = rfsm_or(run->tests, "none");
    g_string_append(out, "<dl class=\"figures\">");
    figure(out, "Criteria proven",
           g_strdup_printf("%zu of %zu", proven, RFSM_COUNT(run->criteria)));
    figure(out, "Tests", g_strdup(g_str_equal(tests, "none") ? "none ran" : tests));
    figure(out, "Files changed", g_strdup_printf("%zu", RFSM_COUNT(run->changed)));
    int most_rounds = (int)RFSM_OR(run->record->plan->budget.rounds, 0);
    figure(out, "Rounds", g_strdup_printf("%d of %d", (int)run->rounds, most_rounds));
    figure(out, "Tokens",
           run->tokens.known ? rfsm_html_count(run->tokens.value) : g_strdup("unknown"));
    figure(out, "Working time", rfsm_duration_format(run->worked_ms));
    g_string_append(out, "</dl>");
}

void rfsm_page_summary(GString *out, const RfsmRun *run)
{
    g_autofree char *sealed = rfsm_time_format(run->started);
    rfsm_html(out, "<header id=\"summary\"><p class=\"soft\">Run <code>%s</code> · %s%s%s</p>",
              run->run, rfsm_or(run->source_id, ""), run->source_id ? " · " : "", sealed);
    g_string_append(out, "<h1>");
    rfsm_html_prose(out, run->title);
    g_string_append(out, "</h1><p>");
    rfsm_html_badge(out, rfsm_or(run->outcome, rfsm_status_names[run->status]));
    if (!rfsm_same(run->state, run->outcome))
        rfsm_html(out, " &nbsp;<b>%s</b>", rfsm_or(run->state, ""));
    if (run->reason)
        rfsm_html(out, " <span class=\"soft\">· %s</span>",
                  rfsm_or(run->reason_means, run->reason));
    if (run->branch)
        rfsm_html(out, " <span class=\"soft\">as</span> <code>%s</code>", run->branch);
    g_string_append(out, "</p>");
    if (run->reason_next)
        rfsm_html(out, "<p>Next: %s</p>", run->reason_next);
    if (run->error)
        rfsm_html(out, "<p class=\"warning\">%s</p>", run->error->message);
    if (!run->sandbox)
        g_string_append(out, "<p class=\"warning\">The sandbox was off.</p>");
    else if (run->open_network)
        g_string_append(out, "<p class=\"warning\">The network was open.</p>");
    if (*rfsm_or(run->answer, ""))
        rfsm_html(out, "<pre id=\"result\">%s</pre>", run->answer);
    figures(out, run);
    g_string_append(out, "</header>\n");
}

/* Opens the timeline's item for a move. Its story line is the state, then the row that led there.
 */
static void open_visit(GString *out, const RfsmEvent *event, int64_t start_ms)
{
    g_autofree char *when = rfsm_time_format(event->at);
    g_autofree char *since = rfsm_duration_format(MAX(event->at - start_ms, 0));
    g_autofree char *line = rfsm_story_line(event, RFSM_TELL_FULLY);
    const char *rest = line + strcspn(line, " ,:");
    rfsm_html(out, "<li><time datetime=\"%s\" title=\"%s\">+%s</time><div>", when, when, since);
    rfsm_html(out, "<b>%s</b> <code>%s</code>", event->entered->state, rest + strspn(rest, " ,:"));
}

void rfsm_page_timeline(GString *out, const RfsmRecord *record)
{
    int64_t start_ms = record->history->events[0]->at;
    bool open = false;
    g_string_append(out, "<section id=\"timeline\"><h2>Timeline</h2><ol class=\"timeline\">");
    RFSM_EACH (event, record->history->events) {
        if (event->entered) {
            g_string_append(out, open ? "</div></li>\n" : "");
            open_visit(out, event, start_ms);
            open = true;
            continue;
        }
        bool routine = event->started || event->note || event->reported;
        g_autofree char *line =
            rfsm_story_line(event, routine ? RFSM_TELL_BRIEFLY : RFSM_TELL_FULLY);
        if (line && open)
            rfsm_html(out, "<p>%s</p>", line);
    }
    g_string_append(out, open ? "</div></li></ol></section>\n" : "</ol></section>\n");
}

void rfsm_page_plan(GString *out, const RfsmRecord *record)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmCard card = {record->plan, record->history->digest};
    g_string_append(out, "<section id=\"plan\"><h2>The sealed plan</h2><dl class=\"facts\">");
    RFSM_EACH (row, rfsm_card_rows(pool, &card))
        rfsm_html(out, "<dt>%s</dt><dd class=\"prose\">%s</dd>", row->key, row->value);
    rfsm_html(out, "</dl><details><summary>The order</summary><pre>%s</pre></details></section>\n",
              record->plan->order.text);
}

char *rfsm_page_report(const RfsmRun *run, const RfsmRound *const *rounds)
{
    const RfsmRecord *record = run->record;
    GString *out = g_string_new(NULL);
    rfsm_html(out,
              "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
              "<meta http-equiv=\"Content-Security-Policy\" "
              "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
              "<title>%s · rfsm %s</title>\n",
              run->title, run->run);
    g_string_append_printf(out, "<style>\n%s</style></head><body><main>\n", rfsm_html_style());
    rfsm_page_summary(out, run);
    rfsm_page_diagram(out, record);
    rfsm_page_criteria(out, record);
    rfsm_page_changes(out, rounds);
    rfsm_page_tests(out, record);
    rfsm_page_timeline(out, record);
    rfsm_page_spending(out, record);
    rfsm_page_plan(out, record);
    rfsm_html(out,
              "<footer>Made by rfsm " RFSM_VERSION " from %lld events. The last has the hash "
              "<code>%s</code>.</footer>\n</main></body></html>\n",
              (long long)record->history->count, record->history->last->hash);
    return g_string_free(out, FALSE);
}

/* The frame of a run's page, its summary, its timeline and what was approved. */

#include "tools/view/page.h"

#include <string.h>

#include "engine/base/text.h"
#include "tools/view/card.h"
#include "tools/view/html.h"
#include "tools/view/story.h"
#include "tools/view/summary.h"

static void figure(GString *out, const char *label, char *value)
{
    rfsm_html(out, "<div><dt>%s</dt><dd>%s</dd></div>", label, value);
    g_free(value);
}

static char *describe_tests(const RfsmRun *run)
{
    const RfsmTestedNote *tested = run->record->current.tested;
    GString *text = g_string_new(!run->tests                       ? "not run"
                                 : g_str_equal(run->tests, "none") ? "none ran"
                                                                   : run->tests);
    if (tested && tested->weakened)
        g_string_append_printf(text, ", %d weakened", (int)tested->weakened);
    if (tested && tested->flaky)
        g_string_append_printf(text, ", %d flaky", (int)tested->flaky);
    return g_string_free(text, false);
}

static void figures(GString *out, const RfsmRun *run)
{
    const RfsmRecord *record = run->record;
    size_t proven = 0;
    RFSM_EACH (criterion, run->criteria)
        proven += criterion->judged && criterion->judged->decision == RFSM_DECIDED_PROVEN;
    g_string_append(out, "<dl class=\"figures\">");
    figure(out, "Criteria proven",
           g_strdup_printf("%zu of %zu", proven, RFSM_COUNT(run->criteria)));
    figure(out, "Tests", describe_tests(run));
    figure(
        out, "Files changed",
        g_strdup_printf("%zu", record->candidate ? rfsm_record_lines(record->candidate).files : 0));
    int most_rounds = (int)RFSM_OR(record->plan->budget.rounds, 0);
    figure(out, "Rounds",
           rfsm_plan_is_recheck(record->plan)
               ? g_strdup("a recheck")
               : g_strdup_printf("%d of %d", (int)run->rounds, most_rounds));
    figure(out, "Tokens",
           run->tokens.known ? rfsm_html_count(run->tokens.value) : g_strdup("unknown"));
    figure(out, "Working time", rfsm_duration_format(run->worked_ms));
    g_string_append(out, "</dl>");
}

static void standing(GString *out, const RfsmPage *page)
{
    const RfsmRun *run = page->run;
    bool published = run->publication && rfsm_same(run->outcome, "success");
    g_autofree char *headline = rfsm_summary_headline(run);
    rfsm_html_badge(g_string_append(out, "<p>"),
                    rfsm_or(run->outcome, rfsm_status_names[run->status]));
    rfsm_html(out, " &nbsp;<b>%s</b>", published ? "Published." : headline);
    const char *branch = run->publication ? run->publication->branch : page->work->branch;
    if (branch)
        rfsm_html(out, " <span class=\"soft\">Branch</span> <code>%s</code>", branch);
    const char *url = run->publication ? run->publication->url : NULL;
    if (url)
        rfsm_html_link(g_string_append(out, "</p><p>Request: "), url, url);
    g_string_append(out, "</p>");
}

static void trouble(GString *out, const RfsmRun *run)
{
    g_autofree char *causes = rfsm_summary_causes(run);
    g_autofree char *next = rfsm_summary_next(run);
    if (run->outcome && !g_str_equal(run->outcome, "success"))
        rfsm_html(out, "<pre id=\"causes\">%s%sNext:\n%s</pre>", causes, *causes ? "\n" : "", next);
    RFSM_EACH (notice, run->notices)
        rfsm_html(out, "<p class=\"warning prose\">%s</p>", notice);
    if (!run->sandbox)
        g_string_append(out, "<p class=\"warning\">The sandbox was off.</p>");
    else if (run->open_network)
        g_string_append(out, "<p class=\"warning\">The network was open.</p>");
}

void rfsm_page_summary(GString *out, const RfsmPage *page)
{
    const RfsmRun *run = page->run;
    const RfsmDelivery *delivery = run->record->plan->delivery;
    g_autofree char *project = g_path_get_basename(run->project);
    rfsm_html(out, "<header id=\"summary\"><p class=\"soft\">%s · Run <code>%s</code>", project,
              run->run);
    if (delivery)
        rfsm_html(out, ", which publishes <code>%s</code>", delivery->run);
    if (run->source_id)
        rfsm_html_link(g_string_append(out, " · "), run->source_id, run->source_id);
    rfsm_html_time(g_string_append(out, " · "), run->started);
    rfsm_html_prose(g_string_append(out, "</p><h1>"), run->title);
    standing(g_string_append(out, "</h1>"), page);
    trouble(out, run);
    if (*rfsm_or(run->answer, ""))
        rfsm_html(out, "<pre id=\"result\">%s</pre>", run->answer);
    if (page->work->child && page->work != run)
        rfsm_html(out,
                  "<p>It asks for its child <a href=\"#%s\">%s</a>, whose work and evidence are "
                  "shown here.</p>",
                  page->work->run, page->work->run);
    /* The log of a publication has none of the evidence. */
    if (!page->work->record->plan->delivery)
        figures(out, page->work);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (child, page->live ? NULL : run->children)
        rfsm_html(out, "<p>Child %s</p>", rfsm_run_child_words(pool, run, child));
    const RfsmRecord *work = page->work->record;
    const char *const links[][2] = {{"criteria", "Criteria"},
                                    {work->rounds ? "rounds" : NULL, "Rounds"},
                                    {"changes", "The change"},
                                    {work->commands ? "tests" : NULL, "Tests"},
                                    {"timeline", "Timeline"}};
    g_string_append(out, "<p class=\"contents\">");
    for (size_t i = 0; work->candidate && i < G_N_ELEMENTS(links); i++)
        if (links[i][0])
            rfsm_html(out, "<a class=\"jump\" href=\"#%s\">%s</a> ", links[i][0], links[i][1]);
    g_string_append(out, "</p></header>\n");
}

/* Opens the timeline's item for a move. Its story line is the state, then the row that led there.
 */
static void open_visit(GString *out, const RfsmEvent *event, int64_t start_ms)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autofree char *since = rfsm_duration_format(MAX(event->at - start_ms, 0));
    g_autofree char *line = rfsm_story_line(event, RFSM_TELL_FULLY);
    const char *rest = line + strcspn(line, " ,:");
    rfsm_html(out, "<li><span class=\"when\" title=\"%s\">+%s</span><div>",
              rfsm_words_of_time(pool, event->at), since);
    rfsm_html(out, "<b>%s</b> <code>%s</code>", event->entered->state, rest + strspn(rest, " ,:"));
}

void rfsm_page_timeline(GString *out, const RfsmPage *page)
{
    const RfsmRecord *record = page->run->record;
    int64_t start_ms = record->history->events[0]->at;
    bool open = false;
    g_string_append(out, "<section id=\"timeline\"><details><summary><h2>Timeline, with each rule "
                         "that decided</h2></summary>"
                         "<ol class=\"timeline\">");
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
    g_string_append(out, open ? "</div></li></ol></details></section>\n"
                              : "</ol></details></section>\n");
}

void rfsm_page_card(GString *out, const RfsmHistory *history, bool open)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmCard card = {
        history->plan, history->digest,
        .expires_ms = rfsm_history_waits_on_card(history) ? 0 : rfsm_history_expiry(history)};
    g_string_append(out, "<dl class=\"facts\">");
    RFSM_EACH (row, rfsm_card_rows(pool, &card)) {
        rfsm_html(out, "<dt>%s</dt><dd class=\"prose\">", row->key);
        if (card.expires_ms && g_str_equal(row->key, "Expires"))
            rfsm_html_time(out, card.expires_ms);
        else
            rfsm_html(out, "%s", row->value);
        g_string_append(out, "</dd>");
    }
    rfsm_html(out, "</dl><details%s><summary>The order</summary><pre>%s</pre></details>",
              open ? " open" : "", history->plan->order.text);
    const RfsmRevision *revision = history->plan->revision;
    if (revision && revision->text)
        rfsm_html(out, "<details%s><summary>What is to change</summary><pre>%s</pre></details>",
                  open ? " open" : "", revision->text);
}

void rfsm_page_plan(GString *out, const RfsmPage *page)
{
    const RfsmHistory *history = page->work->record->history;
    if (page->live && rfsm_history_waits_on_card(history)) /* the question has it */
        return;
    rfsm_page_card(g_string_append(out, "<section id=\"plan\"><h2>The sealed plan</h2>"), history,
                   false);
    g_string_append(out, "</section>\n");
}

char *rfsm_page_report(const RfsmPage *page)
{
    const RfsmRun *run = page->run;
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
    rfsm_page_summary(out, page);
    rfsm_page_diagram(out, page);
    rfsm_page_criteria(out, page);
    rfsm_page_rounds(out, page);
    rfsm_change_section(out, page->change, false);
    rfsm_page_tests(out, page);
    rfsm_page_spending(out, page);
    rfsm_page_timeline(out, page);
    rfsm_page_plan(out, page);
    rfsm_html(out,
              "<footer>Made by rfsm " RFSM_VERSION " from %lld events. The last has the hash "
              "<code>%s</code>.</footer>\n</main></body></html>\n",
              (long long)record->history->count, record->history->last->hash);
    return g_string_free(out, FALSE);
}

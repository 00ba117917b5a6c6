/* The parts of tools/view/page.h that show a run's evidence. */

#include "engine/base/text.h"
#include "tools/view/html.h"
#include "tools/view/page.h"

static const char *text(const cJSON *object, const char *path)
{
    return rfsm_json_text_or(object, path, "");
}

static long long number(const cJSON *object, const char *path)
{
    return rfsm_json_int(object, path, 0);
}

static void judgements(GString *out, const char *id, const GPtrArray *verdicts)
{
    for (guint i = 0; i < verdicts->len; i++)
        RFSM_JSON_EACH (judged, rfsm_json_get(verdicts->pdata[i], "criteria")) {
            if (!rfsm_json_is(judged, "id", id))
                continue;
            g_string_append(out, "<p class=\"soft prose\">");
            rfsm_html_badge(out, text(judged, "decision"));
            if (verdicts->len > 1)
                rfsm_html(out, " <b>%s</b>", text(verdicts->pdata[i], "name"));
            g_string_append_c(out, ' ');
            rfsm_html_prose(out, text(judged, "evidence"));
            g_string_append(out, "</p>");
        }
}

static void findings(GString *out, const GPtrArray *verdicts)
{
    bool any = false;
    for (guint i = 0; i < verdicts->len; i++)
        RFSM_JSON_EACH (finding, rfsm_json_get(verdicts->pdata[i], "findings")) {
            g_string_append(out, any ? "" : "<h3>Findings</h3><table>");
            any = true;
            g_string_append(out, "<tr><td class=\"tight\">");
            rfsm_html_badge(out, rfsm_json_text_or(finding, "severity", "note"));
            rfsm_html(out, "</td><td><code>%s", text(finding, "path"));
            if (number(finding, "line"))
                rfsm_html(out, ":%lld", number(finding, "line"));
            rfsm_html(out, "</code> %s<p class=\"soft prose\">%s</p></td></tr>\n",
                      text(finding, "claim"), text(finding, "fix"));
        }
    g_string_append(out, any ? "</table>" : "");
}

void rfsm_page_criteria(GString *out, const RfsmHistory *history)
{
    /* A verdict on an earlier candidate says nothing of the last. */
    g_autoptr(GPtrArray) verdicts = rfsm_history_notes_since(history, "verdict", "candidate");
    g_string_append(out, "<section id=\"criteria\"><h2>Criteria</h2><table>");
    RFSM_JSON_EACH (criterion, rfsm_json_get(history->plan, "order.criteria")) {
        rfsm_html(out, "<tr><td class=\"tight soft\">%s</td><td><div class=\"prose\">",
                  text(criterion, "id"));
        rfsm_html_prose(out, text(criterion, "text"));
        g_string_append(out, "</div>");
        judgements(out, text(criterion, "id"), verdicts);
        g_string_append(out, "</td></tr>\n");
    }
    g_string_append(out, "</table>");
    if (!verdicts->len)
        g_string_append(out, "<p class=\"soft\">No reviewer has judged the latest change.</p>");
    findings(out, verdicts);
    g_string_append(out, "</section>\n");
}

static void gate_findings(GString *out, const cJSON *round)
{
    static const char *const gates[][2] = {
        {"secrets", "A secret"},          {"protected", "Protected"},
        {"out_of_scope", "Out of scope"}, {"tests_touched", "Existing tests changed"},
        {"incomplete", "Not reviewable"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(gates); i++) {
        const cJSON *items = rfsm_json_get(round, gates[i][0]);
        RFSM_JSON_EACH (item, items) {
            if (item == items->child)
                rfsm_html(out, "<p class=\"warning\"><b>%s:</b> ", gates[i][1]);
            rfsm_html(out, "%s%s", cJSON_IsString(item) ? item->valuestring : text(item, "path"),
                      item->next ? ", " : "");
            g_string_append(out, item->next ? "" : "</p>");
        }
    }
}

void rfsm_page_changes(GString *out, const cJSON *rounds)
{
    if (!rfsm_json_first(rounds))
        return;
    g_string_append(out, "<section id=\"changes\"><h2>Changes, round by round</h2>");
    RFSM_JSON_EACH (round, rounds) {
        long long added = 0, removed = 0;
        RFSM_JSON_EACH (file, rfsm_json_get(round, "files")) {
            added += number(file, "added");
            removed += number(file, "removed");
        }
        rfsm_html(out,
                  "<h3>Round %lld <span class=\"soft\">· tree <code>%.12s</code> · now "
                  "<span class=\"plus\">+%lld</span> <span class=\"minus\">−%lld</span> "
                  "from the base</span></h3>",
                  number(round, "round"), text(round, "tree"), added, removed);
        gate_findings(out, round);
        rfsm_html_patch(out, text(round, "diff"));
        if (!*text(round, "diff"))
            rfsm_html(out, "<p class=\"soft\">%s</p>",
                      rfsm_json_text_or(round, "missing", "Nothing changed in this round."));
    }
    g_string_append(out, "</section>\n");
}

static void command_row(GString *out, const cJSON *note)
{
    g_autofree char *took = rfsm_duration_format(number(note, "ms"));
    bool ok = rfsm_json_true(note, "ok");
    g_string_append(out, "<tr><td class=\"tight\">");
    rfsm_html_badge(out, ok ? "passed" : "failed");
    rfsm_html(out, "</td><td><code>%s</code> <span class=\"soft\">· %s in %s", text(note, "run"),
              text(note, "purpose"), text(note, "step"));
    if (rfsm_json_true(note, "timed_out"))
        g_string_append(out, " · timed out");
    else if (!ok)
        rfsm_html(out, " · exit %lld", number(note, "exit"));
    if (cJSON_IsFalse(rfsm_json_get(note, "required")))
        g_string_append(out, " · not required");
    g_string_append(out, "</span>");
    if (*text(note, "output"))
        rfsm_html(out, "<details%s><summary class=\"soft\">Output</summary><pre>%s</pre></details>",
                  ok ? "" : " open", text(note, "output"));
    rfsm_html(out, "</td><td class=\"number soft\">%s</td></tr>\n", took);
}

void rfsm_page_tests(GString *out, const RfsmHistory *history)
{
    g_autoptr(GPtrArray) commands = rfsm_history_notes(history, "command", NULL);
    const cJSON *jobs = rfsm_json_get(rfsm_history_latest(history, "ci"), "jobs");
    if (!commands->len && !rfsm_json_first(jobs))
        return;
    g_string_append(out, "<section id=\"tests\"><h2>Tests and commands</h2><table>");
    for (guint i = 0; i < commands->len; i++)
        command_row(out, commands->pdata[i]);
    RFSM_JSON_EACH (job, jobs) {
        g_string_append(out, "<tr><td class=\"tight\">");
        rfsm_html_badge(out, text(job, "status"));
        rfsm_html(out, "</td><td colspan=\"2\">%s <span class=\"soft\">· CI</span></td></tr>\n",
                  text(job, "name"));
    }
    g_string_append(out, "</table></section>\n");
}

static void call_row(GString *out, const cJSON *call)
{
    rfsm_html(out, "<tr><td>%lld</td><td>%s</td><td>%s <span class=\"soft\">%s %s</span></td>",
              number(call, "round"), text(call, "role"), text(call, "agent"), text(call, "model"),
              text(call, "effort"));
    for (const char *const *key = RFSM_STRINGS("usage.input", "usage.output", "usage.cache_read",
                                               "usage.cache_write", "spent.tokens");
         *key; key++) {
        g_autofree char *count = rfsm_html_count(number(call, *key));
        rfsm_html(out, "<td class=\"number\">%s</td>", rfsm_json_get(call, *key) ? count : "–");
    }
    if (rfsm_json_get(call, "spent.cost"))
        rfsm_html(out, "<td class=\"number\">$%.2f</td></tr>\n",
                  rfsm_json_number(call, "spent.cost", 0));
    else
        g_string_append(out, "<td class=\"number\">–</td></tr>\n");
}

void rfsm_page_spending(GString *out, const RfsmHistory *history)
{
    g_autoptr(GPtrArray) calls = rfsm_history_notes(history, "call", NULL);
    if (!calls->len)
        return;
    g_string_append(out, "<section id=\"spending\"><h2>Spending</h2><div class=\"scroll\"><table>"
                         "<tr><th>Round</th><th>Role</th><th>Agent</th>");
    for (const char *const *title =
             RFSM_STRINGS("Input", "Output", "Cache read", "Cache write", "Counted", "Cost");
         *title; title++)
        rfsm_html(out, "<th class=\"number\">%s</th>", *title);
    g_string_append(out, "</tr>\n");
    for (guint i = 0; i < calls->len; i++)
        call_row(out, calls->pdata[i]);
    g_string_append(out, "</table></div><p class=\"soft\">A dash is a figure that the agent did "
                         "not report.</p></section>\n");
}

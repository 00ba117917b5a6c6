#include "tools/web/parts.h"

#include "engine/base/text.h"
#include "tools/ops/drive.h"
#include "tools/view/html.h"

static bool needs_person(const cJSON *run)
{
    return rfsm_json_is(run, "status", "waiting") || rfsm_json_is(run, "status", "interrupted");
}

static const char *group_of(const cJSON *run)
{
    if (needs_person(run))
        return "Needs you";
    return rfsm_json_is(run, "status", "running") ? "Running" : "Ended";
}

static void list_run(GString *out, const cJSON *run, const char *chosen)
{
    const char *id = rfsm_json_text(run, "run");
    const char *tone = rfsm_json_text_or(run, "outcome", rfsm_json_text(run, "status"));
    const char *detail =
        rfsm_json_text_or(run, "pending.kind", rfsm_json_text_or(run, "state", ""));
    g_autofree char *project = g_path_get_basename(rfsm_json_text_or(run, "project", ""));
    g_autofree char *title = rfsm_text_line(rfsm_json_text(run, "title"), 120);
    rfsm_html(out,
              "<li><a id=\"run-%s\" href=\"#%s\" class=\"%s\" aria-current=\"%s\">"
              "<b>%s%s</b><span>%s · %s</span></a></li>",
              id, id, tone, g_strcmp0(id, chosen) == 0 ? "page" : "false",
              rfsm_json_get(run, "parent") ? "Publish: " : "", title, project,
              g_str_equal(tone, "interrupted") ? tone : detail);
}

void rfsm_web_list(GString *out, const cJSON *runs, const char *chosen)
{
    for (const char *const *group = RFSM_STRINGS("Needs you", "Running", "Ended"); *group;
         group++) {
        g_autoptr(GString) items = g_string_new(NULL);
        RFSM_JSON_EACH (run, runs)
            if (g_str_equal(group_of(run), *group))
                list_run(items, run, chosen);
        if (items->len > 0)
            g_string_append_printf(out, "<h2>%s</h2><ul>%s</ul>", *group, items->str);
    }
}

/* Opens a form. The script sends its fields, and the `action` of the button that was pressed. */
static void open_form(GString *out, const cJSON *run)
{
    rfsm_html(out, "<form><input type=\"hidden\" name=\"run\" value=\"%s\">",
              rfsm_json_text(run, "run"));
}

static void button(GString *out, const char *action, const char *class, const char *label)
{
    rfsm_html(out, "<button id=\"%s\" name=\"action\" value=\"%s\" class=\"%s\">%s</button>",
              action, action, class, label);
}

static void card(GString *out, const RfsmHistory *history)
{
    RfsmCard of_plan = rfsm_drive_card(history->plan, history->digest);
    g_autoptr(cJSON) rows = rfsm_card_rows(&of_plan);
    rfsm_html(out, "<dl class=\"facts card\">");
    RFSM_JSON_EACH (row, rows)
        rfsm_html(out, "<dt>%s</dt><dd class=\"prose\">%s</dd>", rfsm_json_text(row, "label"),
                  rfsm_json_text(row, "value"));
    rfsm_html(out, "</dl><details open><summary>The order</summary><pre>%s</pre></details>",
              rfsm_json_text_or(history->plan, "order.text", ""));
}

void rfsm_web_question(GString *out, const RfsmHistory *history, const cJSON *run)
{
    if (!needs_person(run))
        return;
    rfsm_html(
        out, "<section class=\"question\"><h2>Needs you</h2><h3 class=\"prose\">%s</h3>",
        rfsm_json_text_or(run, "pending.message", "The run was interrupted. Its work is kept."));
    if (rfsm_json_is(run, "pending.kind", "approval"))
        card(out, history);
    RFSM_JSON_EACH (item, rfsm_json_get(run, "pending.items"))
        rfsm_html(out, "<p class=\"item prose\">%s</p>",
                  cJSON_IsString(item) ? item->valuestring : "");
    if (rfsm_json_text(run, "pending.hint"))
        rfsm_html(out, "<p class=\"soft prose\">%s</p>", rfsm_json_text(run, "pending.hint"));

    open_form(out, run);
    const char *digest = rfsm_json_text(run, "pending.digest");
    if (digest) {
        rfsm_html(out, "<input type=\"hidden\" name=\"digest\" value=\"%s\">", digest);
        button(out, "approve", "primary", "Approve");
        button(out, "decline", "", "Decline");
    } else if (rfsm_json_is(run, "pending.kind", "question")) {
        rfsm_html(out, "<input id=\"reply\" name=\"text\" aria-label=\"Your answer\" required "
                       "autocomplete=\"off\" placeholder=\"Your answer\">");
        button(out, "answer", "primary", "Answer");
    } else {
        button(out, "resume", "primary", "Resume");
    }
    rfsm_html(out, "</form></section>");
}

void rfsm_web_activity(GString *out, const cJSON *run)
{
    if (rfsm_json_is(run, "status", "running"))
        rfsm_html(out, "<p class=\"activity\"><b>%s</b><code>%s</code></p>",
                  rfsm_json_text_or(run, "state", ""), rfsm_json_text_or(run, "activity", ""));
}

void rfsm_web_controls(GString *out, const cJSON *run)
{
    const char *url = rfsm_json_text_or(run, "publication.url", "");
    bool ended = rfsm_json_is(run, "status", "ended"), child = rfsm_json_get(run, "parent");
    bool delivered = rfsm_json_is(run, "outcome", "success") && rfsm_json_get(run, "branch");
    if (g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://"))
        rfsm_html(out, "<p><a href=\"%s\" target=\"_blank\" rel=\"noreferrer\">%s</a></p>", url,
                  url);
    if (ended ? !delivered || child || rfsm_json_get(run, "publication")
              : rfsm_json_is(run, "pending.kind", "approval"))
        return;

    open_form(out, run);
    if (ended) {
        button(out, "publish", "primary", "Publish…");
        rfsm_html(
            out, "<span class=\"soft\">You will see what would be pushed, and then decide.</span>");
    } else {
        if (!child) {
            rfsm_html(out,
                      "<input id=\"advice\" name=\"text\" aria-label=\"Tell the writer\" "
                      "required autocomplete=\"off\" placeholder=\"Tell the writer something\">");
            button(out, "steer", "", "Steer");
        }
        rfsm_html(out, "<button id=\"stop\" name=\"action\" value=\"stop\" class=\"danger\" "
                       "formnovalidate data-confirm=\"End this run for good?\">Stop</button>");
    }
    rfsm_html(out, "</form>");
}

void rfsm_web_setup(GString *out, const cJSON *report)
{
    rfsm_html(
        out,
        "<header><h1>Set-up</h1><p class=\"soft\">%s</p></header><section><h2>Checks</h2><table>",
        rfsm_json_true(report, "ok") ? "Runs can start here." : "Something needs mending.");
    RFSM_JSON_EACH (check, rfsm_json_get(report, "checks")) {
        const char *status = rfsm_json_text_or(check, "status", "");
        const char *trouble = g_str_equal(status, "failed") ? "bad" : "open";
        rfsm_html(out, "<tr><td class=\"tight\"><span class=\"badge %s\">%s</span>",
                  g_str_equal(status, "ok") ? "good" : trouble, status);
        rfsm_html(out,
                  "</td><td class=\"tight\"><b>%s</b></td><td>%s<p class=\"soft\">%s</p></td></tr>",
                  rfsm_json_text_or(check, "name", ""), rfsm_json_text_or(check, "detail", ""),
                  rfsm_json_text_or(check, "hint", ""));
    }
    rfsm_html(out, "</table></section>");
}

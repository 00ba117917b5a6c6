#include "tools/web/parts.h"

#include "engine/base/text.h"
#include "tools/ops/drive.h"
#include "tools/view/html.h"
#include "tools/view/summary.h"

static bool waits_for(const RfsmRun *run, const char *kind)
{
    return run->pending && rfsm_same(run->pending->kind, kind);
}

static void list_run(GString *out, const RfsmRun *run, const char *chosen)
{
    const char *tone = rfsm_or(run->outcome, rfsm_status_names[run->status]);
    const char *detail = run->pending ? run->pending->kind : rfsm_or(run->state, "");
    g_autofree char *project = g_path_get_basename(run->project);
    g_autofree char *title = rfsm_text_line(run->title, 120);
    rfsm_html(out,
              "<li><a id=\"run-%s\" href=\"#%s\" class=\"%s\" aria-current=\"%s\">"
              "<b>%s%s</b><span>%s · %s</span></a></li>",
              run->run, run->run, tone, rfsm_same(run->run, chosen) ? "page" : "false",
              run->child    ? "Child: "
              : run->parent ? "Publish: "
                            : "",
              title, project, run->status == RFSM_INTERRUPTED ? tone : detail);
}

void rfsm_web_list(GString *out, const RfsmRun *const *runs, const char *chosen)
{
    static const char *const groups[] = {[RFSM_INTERRUPTED] = "Needs you", "Running", "Ended"};
    for (RfsmStatus group = RFSM_INTERRUPTED; group <= RFSM_ENDED; group++) {
        g_autoptr(GString) items = g_string_new(NULL);
        RFSM_EACH (run, runs)
            if (MAX(run->status, RFSM_INTERRUPTED) == group)
                list_run(items, run, chosen);
        if (items->len > 0)
            g_string_append_printf(out, "<h2>%s</h2><ul>%s</ul>", groups[group], items->str);
    }
}

/* Opens a form. The script sends its fields, and the `action` of the button that was pressed. */
static void open_form(GString *out, const RfsmRun *run)
{
    rfsm_html(out, "<form><input type=\"hidden\" name=\"run\" value=\"%s\">", run->run);
}

static void button(GString *out, const char *action, const char *class, const char *label)
{
    rfsm_html(out, "<button id=\"%s\" name=\"action\" value=\"%s\" class=\"%s\">%s</button>",
              action, action, class, label);
}

static void card(GString *out, const RfsmHistory *history)
{
    RfsmCard of_plan = rfsm_drive_card(history->plan, history->digest);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    rfsm_html(out, "<dl class=\"facts card\">");
    RFSM_EACH (row, rfsm_card_rows(pool, &of_plan))
        rfsm_html(out, "<dt>%s</dt><dd class=\"prose\">%s</dd>", row->key, row->value);
    rfsm_html(out, "</dl><details open><summary>The order</summary><pre>%s</pre></details>",
              history->plan->order.text);
}

void rfsm_web_question(GString *out, const RfsmRun *run)
{
    static const RfsmPending interrupted = {.message =
                                                "The run was interrupted. Its work is kept."};
    if (run->status != RFSM_WAITING && run->status != RFSM_INTERRUPTED)
        return;
    const RfsmPending *pending = run->pending ? run->pending : &interrupted;
    rfsm_html(out, "<section class=\"question\"><h2>Needs you</h2><h3 class=\"prose\">%s</h3>",
              pending->message);
    if (waits_for(run, "approval"))
        card(out, run->record->history);
    RFSM_EACH (item, pending->items)
        rfsm_html(out, "<p class=\"item prose\">%s</p>", item);
    if (pending->hint)
        rfsm_html(out, "<p class=\"soft prose\">%s</p>", pending->hint);

    if (run->child) {
        rfsm_html(out, "<p>Answer it in run %s.</p></section>", run->parent);
        return;
    }
    open_form(out, run);
    if (pending->digest) {
        rfsm_html(out, "<input type=\"hidden\" name=\"digest\" value=\"%s\">", pending->digest);
        if (rfsm_summary_can_send_back(run->record->history))
            rfsm_html(out, "<textarea id=\"words\" name=\"text\" aria-label=\"Your words\" "
                           "placeholder=\"To send it back, say what should change, and decline\">"
                           "</textarea>");
        button(out, "approve", "primary", "Approve");
        button(out, "decline", "", "Decline");
    } else if (waits_for(run, "question")) {
        rfsm_html(out, "<input id=\"reply\" name=\"text\" aria-label=\"Your answer\" required "
                       "autocomplete=\"off\" placeholder=\"Your answer\">");
        button(out, "answer", "primary", "Answer");
    } else {
        button(out, "resume", "primary", "Resume");
    }
    rfsm_html(out, "</form></section>");
}

void rfsm_web_activity(GString *out, const RfsmRun *run)
{
    if (run->status == RFSM_RUNNING)
        rfsm_html(out, "<p class=\"activity\"><b>%s</b><code>%s</code></p>",
                  rfsm_or(run->state, ""), rfsm_or(run->activity, ""));
}

void rfsm_web_controls(GString *out, const RfsmRun *run)
{
    const char *url = run->publication ? rfsm_or(run->publication->url, "") : "";
    bool ended = run->status == RFSM_ENDED;
    bool delivered = rfsm_same(run->outcome, "success") && run->branch;
    if (g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://"))
        rfsm_html(out, "<p><a href=\"%s\" target=\"_blank\" rel=\"noreferrer\">%s</a></p>", url,
                  url);
    if (ended ? !delivered || run->parent || run->publication : waits_for(run, "approval"))
        return;

    open_form(out, run);
    if (ended) {
        button(out, "publish", "primary", "Publish…");
        rfsm_html(
            out, "<span class=\"soft\">You will see what would be pushed, and then decide.</span>");
    } else {
        if (!run->parent) {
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

void rfsm_web_setup(GString *out, const RfsmDoctorReport *report)
{
    rfsm_html(
        out,
        "<header><h1>Set-up</h1><p class=\"soft\">%s</p></header><section><h2>Checks</h2><table>",
        report->ok ? "Runs can start here." : "Something needs mending.");
    RFSM_EACH (check, report->checks) {
        const char *trouble = g_str_equal(check->status, "failed") ? "bad" : "open";
        rfsm_html(out, "<tr><td class=\"tight\"><span class=\"badge %s\">%s</span>",
                  g_str_equal(check->status, "ok") ? "good" : trouble, check->status);
        rfsm_html(out,
                  "</td><td class=\"tight\"><b>%s</b></td><td>%s<p class=\"soft\">%s</p></td></tr>",
                  check->name, rfsm_or(check->detail, ""), rfsm_or(check->hint, ""));
    }
    rfsm_html(out, "</table></section>");
}

/* The parts of tools/web/parts.h with which a person acts. The script sends a form's fields, and
 * the `action` of the button that was pressed. */

#include "tools/ops/drive.h"
#include "tools/view/html.h"
#include "tools/view/publication.h"
#include "tools/view/summary.h"
#include "tools/web/parts.h"

static void hidden(GString *out, const char *name, const char *value)
{
    rfsm_html(out, "<input type=\"hidden\" name=\"%s\" value=\"%s\">", name, value);
}

/* `digest` may be NULL. */
static void open_form(GString *out, const char *run, const char *digest)
{
    hidden(g_string_append(out, "<form>"), "run", run);
    if (digest)
        hidden(out, "digest", digest);
}

static void button(GString *out, const char *action, const char *class, const char *label)
{
    rfsm_html(out, "<button id=\"%s\" name=\"action\" value=\"%s\" class=\"%s\">%s</button>",
              action, action, class, label);
}

/* The script keeps a draft for what it is `about`, and lists the comments on lines where told to.
 */
static void words(GString *out, const char *id, const char *about, const char *label, bool comments)
{
    rfsm_html(out,
              "<textarea id=\"%s\" name=\"text\" data-about=\"%s\" aria-label=\"%s\" "
              "placeholder=\"%s\"></textarea>",
              id, about, label, label);
    g_string_append(out, comments ? "<div class=\"comments\"></div>" : "");
}

static void warn_of_unseen(GString *out, const RfsmShownChange *change)
{
    RFSM_EACH (file, change ? change->files : NULL)
        if (file->protected && file->absent)
            rfsm_html(out,
                      "<p class=\"warning\">The protected file <a class=\"jump\" href=\"#file-%s\">"
                      "<code>%s</code></a> is not shown: %s.</p>",
                      file->id, file->path, file->absent);
}

static void decision(GString *out, const RfsmPage *page)
{
    const RfsmRun *run = page->run;
    const RfsmRecord *record = page->work->child ? page->work->record : run->record;
    bool of_change =
        record->candidate && !record->pending->live && g_str_equal(run->pending->kind, "confirm");
    bool returns = rfsm_summary_can_send_back(record->history) &&
                   (!of_change || record->rounds < RFSM_OR(record->plan->budget.rounds, 0)) &&
                   !rfsm_plan_is_recheck(record->plan);
    bool revises = of_change && record == run->record;
    warn_of_unseen(out, page->change);
    open_form(out, run->run, run->pending->digest);
    if (returns || revises)
        words(out, "words", run->pending->digest,
              returns ? "To send it back, say what should change, and decline"
                      : "No round is left. To send it back, say what should change, and revise",
              of_change);
    button(out, "approve", "primary", "Approve");
    button(out, "decline", "", "Decline");
    if (revises)
        g_string_append(
            out, "<button id=\"revise\" name=\"action\" value=\"revise\" data-confirm=\"End "
                 "this run, and start a revision from its work?\">Decline and revise…</button>");
    if (page->change)
        g_string_append(out, "<a class=\"jump\" href=\"#changes\">Read the change</a>");
}

void rfsm_web_question(GString *out, const RfsmPage *page)
{
    static const RfsmPending interrupted = {.message =
                                                "The run was interrupted. Its work is kept."};
    const RfsmRun *run = page->run;
    if (run->status != RFSM_WAITING && run->status != RFSM_INTERRUPTED)
        return;
    const RfsmHistory *history = run->record->history;
    const RfsmPending *pending = run->pending ? run->pending : &interrupted;
    rfsm_html(out, "<section class=\"question\"><h2>Needs you</h2><h3 class=\"prose\">%s</h3>",
              pending->message);
    if (rfsm_history_waits_on_card(history)) {
        rfsm_page_card(g_string_append(out, "<div class=\"card\">"), history, true);
        g_string_append(out, "</div>");
    }
    RFSM_EACH (item, pending->items)
        rfsm_html(out, "<p class=\"item prose\">%s</p>", item);
    g_autofree char *question = rfsm_drive_question(history);
    if (pending->hint && !*question)
        rfsm_html(out, "<p class=\"soft prose\">%s</p>", pending->hint);

    if (run->child) {
        rfsm_html(out, "<p>Answer it in run <a href=\"#%s\">%s</a>.</p></section>", run->parent,
                  run->parent);
        return;
    }
    if (pending->digest) {
        decision(out, page);
    } else if (*question) {
        open_form(out, run->run, question);
        words(out, "reply", question, "Your answer", false);
        button(out, "answer", "primary", "Answer");
    } else {
        open_form(out, run->run, NULL);
        button(out, "resume", "primary", "Resume");
    }
    g_string_append(out, "</form></section>");
}

void rfsm_web_controls(GString *out, const RfsmPage *page)
{
    const RfsmRun *run = page->run;
    const RfsmHistory *history = run->record->history;
    if (run->status == RFSM_ENDED || rfsm_history_waits_on_card(history))
        return;
    g_autofree char *question = rfsm_drive_question(history);
    open_form(out, run->run, NULL);
    if (!run->parent && !*question && rfsm_drive_takes_steering(history)) {
        g_string_append(
            out, "<input id=\"advice\" name=\"text\" data-about aria-label=\"Tell the writer\" "
                 "required autocomplete=\"off\" placeholder=\"Tell the writer something\">");
        button(out, "steer", "", "Steer");
    }
    if (rfsm_run_is_asleep(run))
        g_string_append(out, "<button id=\"resume\" name=\"action\" value=\"resume\" "
                             "formnovalidate>Try now</button>");
    g_string_append(out,
                    "<button id=\"stop\" name=\"action\" value=\"stop\" class=\"danger\" "
                    "formnovalidate data-confirm=\"End this run for good?\">Stop</button></form>");
}

static void news(GString *out, const RfsmRun *run, const RfsmCiNote *ci, const RfsmError *unread)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (line, rfsm_view_since(pool, run))
        rfsm_html(out, "<p class=\"news\">%s</p>", line);
    rfsm_page_jobs(out, ci && ci != run->record->ci ? ci->jobs : NULL);
    if (unread)
        rfsm_html(out, "<p class=\"warning\">CI could not be read: %s</p>", unread->message);
}

static void offers(GString *out, const RfsmPage *page)
{
    const RfsmRun *run = page->run, *work = page->work;
    const RfsmSince *since = run->since ? run->since : &(RfsmSince){0};
    bool merged = rfsm_view_is_merged(since);
    bool delivered = work->branch && rfsm_same(work->outcome, "success");
    bool open = !merged && !since->landed_in;
    open_form(out, work->run, NULL);
    if (delivered && open && !since->continued_by && !run->publication &&
        rfsm_base_trunk(&work->record->plan->base))
        button(out, "land", "primary", "Land…");
    if (delivered && !merged && !since->branch_gone && (!run->publication || since->left_out))
        button(out, "publish", "", "Publish…");
    if (open && RFSM_COUNT(work->changed))
        button(out, "recheck", "", "Recheck…");
    if (open && RFSM_OR(since->moved, false))
        rfsm_html(out,
                  "<label><input type=\"checkbox\" name=\"base\" value=\"%s\" checked> Recheck or "
                  "revise on the newest <code>%s</code></label>",
                  rfsm_or(since->tracked_as, since->target),
                  rfsm_or(since->tracked_as, since->target));
    if (open && work->record->candidate) {
        words(out, "words", "revision", "To revise it, say what should change", true);
        button(out, "revise", "", "Revise…");
        if (rfsm_same(since->ci, rfsm_ci_statuses[RFSM_CI_FAILED]))
            g_string_append(out, "<label><input type=\"checkbox\" name=\"from_ci\" checked> With "
                                 "the logs of CI</label>");
    }
    g_string_append(out, "</form>");
}

void rfsm_web_next(GString *out, const RfsmPage *page, const RfsmCiNote *ci,
                   const RfsmError *unread)
{
    if (page->run->status != RFSM_ENDED || page->run->child || !page->work->record->candidate)
        return;
    g_string_append(out, "<section id=\"next\"><h2>What next</h2>");
    news(out, page->run, ci, unread);
    offers(out, page);
    g_string_append(out, "</section>");
}

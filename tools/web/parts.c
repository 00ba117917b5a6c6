#include "tools/web/parts.h"

#include "engine/base/text.h"
#include "tools/ops/runs.h"
#include "tools/view/html.h"

void rfsm_web_activity(GString *out, const RfsmRun *run)
{
    if (run->status == RFSM_RUNNING)
        rfsm_html(out, "<p class=\"activity\"><b>%s</b><code>%s</code></p>",
                  rfsm_or(run->state, ""), rfsm_or(run->activity, ""));
}

void rfsm_web_family(GString *out, const RfsmRun *run, RfsmRelatives family)
{
    if (RFSM_COUNT(family) < 2)
        return;
    g_string_append(out, "<section id=\"family\"><h2>Its family</h2><ul class=\"family\">");
    RFSM_EACH (relative, family) {
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        const RfsmRun *member = rfsm_runs_describe(pool, relative->record->history);
        g_autofree char *title = rfsm_text_line(member->title, 120);
        rfsm_html(out, "<li class=\"depth-%d\"><a href=\"#%s\" aria-current=\"%s\">%s</a> ",
                  MIN(relative->depth, 3), member->run,
                  g_str_equal(member->run, run->run) ? "page" : "false", title);
        rfsm_html(out, "<span class=\"soft\"><code>%s</code> %s</span> ", member->run,
                  relative->relation);
        rfsm_html_badge(out, rfsm_or(member->outcome, rfsm_status_names[member->status]));
        rfsm_html(out, " <span class=\"soft\">%s</span></li>",
                  rfsm_or(member->reason, rfsm_or(member->state, "")));
    }
    g_string_append(out, "</ul></section>");
}

static void table(GString *out, RfsmGrid grid)
{
    g_string_append(out, "<section><div class=\"scroll\"><table>");
    RFSM_EACH (row, grid) {
        g_string_append(out, "<tr>");
        RFSM_EACH (cell, row)
            rfsm_html(out, row == *grid ? "<th>%s</th>" : "<td>%s</td>", cell);
        g_string_append(out, "</tr>");
    }
    g_string_append(out, "</table></div></section>");
}

void rfsm_web_figures(GString *out, const RfsmStats *stats, const char *project)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    rfsm_html(out, "<p class=\"soft\">%lld ended runs of %s. %lld more are open.</p>",
              (long long)stats->all.runs, rfsm_or(project, "all projects"), (long long)stats->open);
    RFSM_EACH (grid, rfsm_stats_grids(pool, stats))
        table(out, grid);
    RFSM_EACH (cause, stats->damaged)
        rfsm_html(out, "<p class=\"warning\">Left out, as %s</p>", cause);
}

void rfsm_web_checks(GString *out, const RfsmDoctorReport *report)
{
    rfsm_html(out, "<p class=\"soft\">%s</p><section><h2>Checks</h2>",
              report->ok ? "Runs can start here." : "Something needs mending.");
    RFSM_EACH (check, report->checks) {
        const char *trouble = g_str_equal(check->status, "failed") ? "bad" : "open";
        rfsm_html(out,
                  "<div class=\"check\"><span><span class=\"badge %s\">%s</span> <b>%s</b></span>"
                  "<div>%s<p class=\"soft\">%s</p></div></div>",
                  g_str_equal(check->status, "ok") ? "good" : trouble, check->status, check->name,
                  rfsm_or(check->detail, ""), rfsm_or(check->hint, ""));
    }
    g_string_append(out, "</section>");
}

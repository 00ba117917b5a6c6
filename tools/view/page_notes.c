/* The parts of tools/view/page.h that show a run's evidence. */

#include "engine/base/text.h"
#include "tools/view/html.h"
#include "tools/view/page.h"

void rfsm_page_judgement(GString *out, const RfsmJudgement *judged, const char *lead)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    rfsm_html_badge(g_string_append(out, "<p class=\"soft prose\">"),
                    rfsm_decision_names[judged->decision]);
    rfsm_html(out, lead ? " <b>%s</b> " : " ", rfsm_or(lead, ""));
    rfsm_html_prose(out, judged->evidence);
    const char *backing = rfsm_words_of_backing(pool, judged);
    if (backing)
        rfsm_html(out, "<br>Backed by %s", backing);
    g_string_append(out, "</p>");
}

void rfsm_page_criteria(GString *out, const RfsmPage *page)
{
    const RfsmRecord *record = page->work->record;
    const RfsmVerdictNote *const *verdicts = record->current.verdicts;
    g_string_append(out, "<section id=\"criteria\"><h2>Criteria</h2><table>");
    RFSM_EACH (criterion, record->criteria) {
        rfsm_html(out, "<tr><td class=\"tight soft\">%s</td><td><div class=\"prose\">",
                  criterion->id);
        rfsm_html_prose(out, criterion->text);
        g_string_append(out, "</div>");
        RFSM_EACH (verdict, verdicts)
            RFSM_EACH (judged, verdict->criteria)
                if (g_str_equal(judged->id, criterion->id))
                    rfsm_page_judgement(out, judged, verdicts[1] ? verdict->note.name : NULL);
        g_string_append(out, "</td></tr>\n");
    }
    g_string_append(out, "</table>");
    if (!verdicts && !record->plan->delivery)
        g_string_append(out, "<p class=\"soft\">No reviewer has judged the latest change.</p>");
    g_string_append(out, record->current.findings ? "<h3>Findings</h3>" : "");
    RFSM_EACH (finding, record->current.findings)
        rfsm_change_finding(out, finding, true, page->change);
    g_string_append(out, "</section>\n");
}

void rfsm_page_hosts(GString *out, const RfsmContacts *hosts)
{
    g_autofree char *refused = rfsm_texts_join(hosts ? hosts->refused : NULL, ", ");
    if (*refused)
        rfsm_html(out, "<p class=\"warning\"><b>Refused hosts:</b> %s</p>", refused);
}

void rfsm_page_command(GString *out, const RfsmRecord *record, const RfsmCommandNote *command,
                       bool open)
{
    g_autofree char *took = rfsm_duration_format(command->ms);
    static const char *const purposes[] = {
        [RFSM_PURPOSE_BASELINE] = "on the base",
        [RFSM_PURPOSE_HELD] = "the base's tests on this code",
        [RFSM_PURPOSE_CITED] = "the new tests on the base's code",
    };
    RfsmPurpose purpose =
        rfsm_record_ran_on_base(record, command) ? RFSM_PURPOSE_CITED : command->purpose;
    bool expected = purpose == RFSM_PURPOSE_CITED;
    rfsm_html_badge(g_string_append(out, "<div class=\"command\">"), command->ok ? "passed"
                                                                     : expected  ? "red before"
                                                                                 : "failed");
    rfsm_html(out, " <code>%s</code> <span class=\"soft\">· %s · %s · %s", command->run,
              rfsm_or(purposes[purpose], rfsm_purpose_names[purpose]), command->note.step, took);
    if (command->timed_out)
        g_string_append(out, " · timed out");
    else if (!command->ok)
        rfsm_html(out, " · exit %lld", (long long)command->exit);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (command->tests)
        rfsm_html(out, " · %s", rfsm_words_of_tally(pool, command->tests));
    g_string_append(out, command->required ? "</span>" : " · not required</span>");
    rfsm_page_hosts(out, command->hosts);
    if (*command->output)
        rfsm_html(out, "<details%s><summary class=\"soft\">Output</summary><pre>%s</pre></details>",
                  open && !expected ? " open" : "", command->output);
    g_string_append(out, "</div>\n");
}

void rfsm_page_fates(GString *out, const RfsmTestedNote *tested)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts lines = rfsm_words_of_tests(pool, tested, false);
    if (!RFSM_COUNT(lines))
        return;
    g_string_append(out, "<ul class=\"warning fates\">");
    RFSM_EACH (line, lines)
        rfsm_html(out, "<li>%s</li>", line);
    g_string_append(out, "</ul>");
}

void rfsm_page_tests(GString *out, const RfsmPage *page)
{
    const RfsmRecord *record = page->work->record;
    const RfsmCiJob *const *jobs = record->ci ? record->ci->jobs : NULL;
    if (!RFSM_COUNT(record->commands) && !RFSM_COUNT(jobs))
        return;
    g_string_append(out, "<section id=\"tests\"><h2>Tests and commands</h2>");
    rfsm_page_fates(out, record->current.tested);
    RFSM_EACH (command, record->current.commands)
        rfsm_page_command(out, record, command,
                          !command->ok && !rfsm_record_is_detour(record, command));
    rfsm_page_jobs(out, jobs);
    size_t earlier = RFSM_COUNT(record->commands) - RFSM_COUNT(record->current.commands);
    if (earlier)
        rfsm_html(out, "<details><summary class=\"soft\">%zu before the latest change</summary>",
                  earlier);
    for (size_t i = 0; i < earlier; i++)
        rfsm_page_command(out, record, record->commands[i], false);
    g_string_append(out, earlier ? "</details></section>\n" : "</section>\n");
}

void rfsm_page_jobs(GString *out, const RfsmCiJob *const *jobs)
{
    RFSM_EACH (job, jobs) {
        rfsm_html_badge(g_string_append(out, "<div class=\"command\">"),
                        rfsm_ci_statuses[job->status]);
        rfsm_html_link(g_string_append_c(out, ' '), rfsm_or(job->url, ""), rfsm_or(job->name, ""));
        rfsm_html(out, " <span class=\"soft\">· CI%s</span>",
                  job->optional ? ", does not block" : "");
        if (*rfsm_or(job->log, ""))
            rfsm_html(out, "<details><summary class=\"soft\">Log</summary><pre>%s</pre></details>",
                      job->log);
        g_string_append(out, "</div>\n");
    }
}

static void count_cell(GString *out, bool known, int64_t count)
{
    g_autofree char *digits = rfsm_html_count(count);
    rfsm_html(out, "<td class=\"number\">%s</td>", known ? digits : "–");
}

static void call_row(GString *out, const RfsmCallNote *call)
{
    rfsm_html(out, "<tr><td>%lld</td><td>%s</td><td>%s <span class=\"soft\">%s %s</span></td>",
              (long long)call->round, rfsm_agent_role_names[call->role], call->agent,
              rfsm_or(call->model, ""), rfsm_or(call->effort, ""));
    RfsmUsage usage = call->usage ? *call->usage : (RfsmUsage){0};
    count_cell(out, call->usage, usage.input);
    count_cell(out, call->usage, usage.output);
    count_cell(out, call->usage, usage.cache_read);
    count_cell(out, call->usage, usage.cache_write);
    count_cell(out, call->spent.tokens.known, call->spent.tokens.value);
    if (call->spent.cost.known)
        rfsm_html(out, "<td class=\"number\">$%.2f</td></tr>\n", call->spent.cost.value);
    else
        g_string_append(out, "<td class=\"number\">–</td></tr>\n");
}

void rfsm_page_spending(GString *out, const RfsmPage *page)
{
    const RfsmRecord *record = page->work->record;
    if (!record->calls)
        return;
    g_string_append(out, "<section id=\"spending\"><h2>Spending</h2><div class=\"scroll\"><table>"
                         "<tr><th>Round</th><th>Role</th><th>Agent</th>");
    RFSM_EACH (title,
               RFSM_STRINGS("Input", "Output", "Cache read", "Cache write", "Counted", "Cost"))
        rfsm_html(out, "<th class=\"number\">%s</th>", title);
    g_string_append(out, "</tr>\n");
    RFSM_EACH (call, record->calls)
        call_row(out, call);
    g_string_append(out, "</table></div><p class=\"soft\">A dash is a figure that the agent did "
                         "not report.</p></section>\n");
}

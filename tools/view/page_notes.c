/* The parts of tools/view/page.h that show a run's evidence. */

#include "engine/base/text.h"
#include "tools/view/html.h"
#include "tools/view/page.h"

static void judgements(GString *out, const char *id, const RfsmVerdictNote *const *verdicts)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (verdict, verdicts)
        RFSM_EACH (judged, verdict->criteria) {
            if (!g_str_equal(judged->id, id))
                continue;
            g_string_append(out, "<p class=\"soft prose\">");
            rfsm_html_badge(out, rfsm_decision_names[judged->decision]);
            if (verdicts[1])
                rfsm_html(out, " <b>%s</b>", verdict->note.name);
            rfsm_html_prose(g_string_append_c(out, ' '), judged->evidence);
            const char *backing = rfsm_words_of_backing(pool, judged);
            if (backing)
                rfsm_html(out, "<br>Backed by %s", backing);
            g_string_append(out, "</p>");
        }
}

static void finding_row(GString *out, const RfsmFinding *finding)
{
    g_string_append(out, "<tr><td class=\"tight\">");
    rfsm_html_badge(out, rfsm_or(finding->severity, "note"));
    rfsm_html(out, "</td><td><code>%s", rfsm_or(finding->path, ""));
    if (RFSM_OR(finding->line, 0))
        rfsm_html(out, ":%lld", (long long)finding->line.value);
    rfsm_html(out, "</code> %s<p class=\"soft prose\">%s</p></td></tr>\n", finding->claim,
              rfsm_or(finding->fix, ""));
}

void rfsm_page_criteria(GString *out, const RfsmRecord *record)
{
    g_string_append(out, "<section id=\"criteria\"><h2>Criteria</h2><table>");
    RFSM_EACH (criterion, record->criteria) {
        rfsm_html(out, "<tr><td class=\"tight soft\">%s</td><td><div class=\"prose\">",
                  criterion->id);
        rfsm_html_prose(out, criterion->text);
        judgements(g_string_append(out, "</div>"), criterion->id, record->current.verdicts);
        g_string_append(out, "</td></tr>\n");
    }
    g_string_append(out, "</table>");
    if (!record->current.verdicts)
        g_string_append(out, "<p class=\"soft\">No reviewer has judged the latest change.</p>");
    g_string_append(out, record->current.findings ? "<h3>Findings</h3><table>" : "");
    RFSM_EACH (finding, record->current.findings)
        finding_row(out, finding);
    g_string_append(out, record->current.findings ? "</table></section>\n" : "</section>\n");
}

static void warn(GString *out, const char *label, RfsmTexts items)
{
    g_autofree char *text = rfsm_texts_join(items, ", ");
    if (RFSM_COUNT(items))
        rfsm_html(out, "<p class=\"warning\"><b>%s:</b> %s</p>", label, text);
}

static void gate_findings(GString *out, const RfsmCandidateNote *candidate)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts secrets = NULL, tests = NULL;
    RFSM_EACH (secret, candidate->secrets)
        RFSM_APPEND(pool, secrets, rfsm_or(secret->path, ""));
    RFSM_EACH (file, candidate->tests_touched)
        RFSM_APPEND(pool, tests, file->path);
    warn(out, "A secret", secrets);
    warn(out, "Protected", candidate->protected);
    warn(out, "Out of scope", candidate->out_of_scope);
    warn(out, "Existing tests changed", tests);
    warn(out, "Not reviewable", candidate->incomplete);
}

void rfsm_page_changes(GString *out, const RfsmRound *const *rounds)
{
    if (!RFSM_COUNT(rounds))
        return;
    g_string_append(out, "<section id=\"changes\"><h2>Changes, round by round</h2>");
    RFSM_EACH (round, rounds) {
        RfsmLines lines = rfsm_record_lines(round->candidate);
        rfsm_html(out,
                  "<h3>Round %lld <span class=\"soft\">· tree <code>%.12s</code> · now "
                  "<span class=\"plus\">+%llu</span> <span class=\"minus\">−%llu</span> "
                  "from the base</span></h3>",
                  (long long)round->candidate->round, round->candidate->tree, lines.added,
                  lines.removed);
        gate_findings(out, round->candidate);
        if (round->diff && *round->diff)
            rfsm_html_patch(out, round->diff);
        else
            rfsm_html(out, "<p class=\"soft\">%s</p>",
                      rfsm_or(round->missing, "Nothing changed in this round."));
    }
    g_string_append(out, "</section>\n");
}

static void command_row(GString *out, const RfsmCommandNote *command)
{
    g_autofree char *took = rfsm_duration_format(command->ms);
    g_string_append(out, "<tr><td class=\"tight\">");
    rfsm_html_badge(out, command->ok ? "passed" : "failed");
    rfsm_html(out, "</td><td><code>%s</code> <span class=\"soft\">· %s in %s", command->run,
              rfsm_purpose_names[command->purpose], command->note.step);
    if (command->timed_out)
        g_string_append(out, " · timed out");
    else if (!command->ok)
        rfsm_html(out, " · exit %lld", (long long)command->exit);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (command->tests)
        rfsm_html(out, " · %s", rfsm_words_of_tally(pool, command->tests));
    g_string_append(out, command->required ? "</span>" : " · not required</span>");
    if (*command->output)
        rfsm_html(out, "<details%s><summary class=\"soft\">Output</summary><pre>%s</pre></details>",
                  command->ok ? "" : " open", command->output);
    rfsm_html(out, "</td><td class=\"number soft\">%s</td></tr>\n", took);
}

void rfsm_page_tests(GString *out, const RfsmRecord *record)
{
    const RfsmCiJob *const *jobs = record->ci ? record->ci->jobs : NULL;
    if (!record->commands && !RFSM_COUNT(jobs))
        return;
    g_string_append(out, "<section id=\"tests\"><h2>Tests and commands</h2>");
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (line, rfsm_words_of_tests(pool, record->current.tested, false))
        rfsm_html(out, "<p class=\"warning\">%s</p>", line);
    g_string_append(out, "<table>");
    RFSM_EACH (command, record->commands)
        command_row(out, command);
    RFSM_EACH (job, jobs) {
        g_string_append(out, "<tr><td class=\"tight\">");
        rfsm_html_badge(out, rfsm_ci_statuses[job->status]);
        rfsm_html(out, "</td><td colspan=\"2\">%s <span class=\"soft\">· CI</span></td></tr>\n",
                  rfsm_or(job->name, ""));
    }
    g_string_append(out, "</table></section>\n");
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

void rfsm_page_spending(GString *out, const RfsmRecord *record)
{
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

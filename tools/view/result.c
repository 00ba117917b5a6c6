/* rfsm_result_markdown() of tools/view/summary.h. */

#include "engine/base/markdown.h"
#include "engine/base/text.h"
#include "states/record/shifts.h"
#include "tools/view/summary.h"

#define say g_string_append_printf

static void append_line(GString *out, const char *lead, const char *text, const char *end)
{
    g_string_append(out, lead);
    rfsm_markdown_text(out, text);
    g_string_append(out, end);
}

static void append_fact(GString *out, const char *label, const char *value)
{
    if (!value)
        return;
    say(out, "- %s: ", label);
    rfsm_markdown_code(out, value);
    say(out, "\n");
}

static void append_agents(GString *out, const char *label, const RfsmRecord *record,
                          RfsmAgentRole role, const RfsmAgent *usual)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts lines = rfsm_shifts_words(pool, record, role);
    RFSM_EACH (line, lines)
        append_fact(out, label, line);
    if (!RFSM_COUNT(lines) && usual)
        append_fact(out, label, usual->name);
}

static void append_head(GString *out, const RfsmRun *run)
{
    const RfsmPlan *plan = run->record->plan;
    g_autofree char *headline = rfsm_summary_headline(run);
    append_line(out, "# ", run->title, "\n\n");
    append_line(out, "**", headline, "**\n\n");
    append_fact(out, "Run", run->run);
    append_fact(out, "Source", run->source_id);
    append_fact(out, "Workflow", run->workflow);
    append_fact(out, "Plan", run->plan);
    append_fact(out, "Base", run->base);
    append_fact(out, "Tree", run->tree);
    append_fact(out, "Commit", run->commit);
    append_fact(out, "Branch", run->branch);
    append_fact(out, "Merge request", run->publication ? run->publication->url : NULL);
    RFSM_EACH (note, run->record->forged)
        append_fact(out, note->merged ? "Merged" : "Comment on", note->url);
    append_agents(out, "Writer", run->record, RFSM_AGENT_WRITER,
                  rfsm_plan_is_recheck(plan) ? NULL : plan->writer);
    append_agents(out, "Reviewer", run->record, RFSM_AGENT_REVIEWER, plan->reviewer);
    say(out, "- Rounds: %d\n- Sandbox: %s\n\n", (int)run->rounds,
        !run->sandbox       ? "off"
        : run->open_network ? "on, with the network open"
                            : "on");
    RFSM_EACH (notice, run->notices)
        append_line(out, "> Note: ", notice, "\n\n");
}

static void append_verbatim(GString *out, const char *title, char *text)
{
    if (*text) {
        say(out, "## %s\n\n", title);
        rfsm_markdown_block(out, text);
    }
    g_free(text);
}

static void append_criteria(RfsmPool *pool, GString *out, const RfsmRun *run)
{
    say(out, "## Acceptance\n\n");
    RFSM_EACH (criterion, run->criteria) {
        say(out, "- **%s, %s.** ", criterion->id, rfsm_or(criterion->decision, "not reviewed"));
        append_line(out, "", criterion->text, "\n");
        if (criterion->evidence)
            append_line(out, "  - Evidence: ", criterion->evidence, "\n");
        if (criterion->backing)
            append_line(out, "  - Backed by ", rfsm_words_of_backing(pool, criterion->judged),
                        "\n");
    }
    say(out, "\n");
}

static void append_findings(GString *out, const RfsmRun *run)
{
    if (!RFSM_COUNT(run->findings))
        return;
    say(out, "## Findings\n\n");
    RFSM_EACH (finding, run->findings) {
        append_line(out, "- **", rfsm_or(finding->severity, "finding"), "** ");
        if (*rfsm_or(finding->path, "")) {
            rfsm_markdown_code(out, finding->path);
            if (RFSM_OR(finding->line, 0))
                say(out, " line %lld", (long long)RFSM_OR(finding->line, 0));
            say(out, ": ");
        }
        append_line(out, "", finding->claim, "\n");
        if (*rfsm_or(finding->fix, ""))
            append_line(out, "  - Fix: ", finding->fix, "\n");
    }
    say(out, "\n");
}

static void append_command(RfsmPool *pool, GString *out, const RfsmCommandNote *command)
{
    g_autofree char *took = rfsm_duration_format(command->ms);
    rfsm_markdown_code(out, command->run);
    say(out, " (%s%s) %s in %s", rfsm_purpose_names[command->purpose],
        command->required ? "" : ", optional",
        command->ok          ? "passed"
        : command->timed_out ? "timed out"
                             : "failed",
        took);
    append_line(out, command->tests ? ": " : "",
                command->tests ? rfsm_words_of_tally(pool, command->tests) : "", ".\n\n");
    if (!command->ok && *command->output)
        rfsm_markdown_block(out, command->output);
}

static void append_tests(RfsmPool *pool, GString *out, const RfsmRecord *record)
{
    say(out, "## Tests\n\n");
    RFSM_EACH (line, rfsm_words_of_tests(pool, record->current.tested, false))
        append_line(out, "- ", line, RFSM_MORE(line) ? "\n" : "\n\n");
    bool tested = false;
    RFSM_EACH (command, record->current.commands) {
        tested |= command->purpose == RFSM_PURPOSE_TEST;
        append_command(pool, out, command);
    }
    if (!tested)
        say(out, "On this change, no tests ran.\n\n");
}

static void append_paths(GString *out, const char *title, RfsmTexts paths)
{
    if (RFSM_COUNT(paths))
        say(out, "## %s\n\n", title);
    RFSM_EACH (path, paths) {
        rfsm_markdown_code(g_string_append(out, "- "), path);
        say(out, RFSM_MORE(path) ? "\n" : "\n\n");
    }
}

static void append_files(GString *out, const char *title, const RfsmChangedFile *const *files)
{
    if (RFSM_COUNT(files))
        say(out, "## %s\n\n", title);
    RFSM_EACH (file, files) {
        rfsm_markdown_code(g_string_append(out, "- "), file->path);
        const char *other = rfsm_or(file->moved_from, file->moved_to);
        say(out, " %s", !other ? file->status : file->moved_to ? "moved to " : "moved from ");
        if (other)
            rfsm_markdown_code(out, other);
        if (file->added.known)
            say(out, " (+%lld -%lld)", (long long)file->added.value,
                (long long)file->removed.value);
        say(out, RFSM_MORE(file) ? "\n" : "\n\n");
    }
}

static void append_spending(GString *out, const RfsmRun *run)
{
    if (!RFSM_COUNT(run->spending))
        return;
    say(out, "## Tokens\n\n| Role | Calls | Tokens | Cost |\n|---|---|---|---|\n");
    RFSM_EACH (role, run->spending) {
        say(out, "| %s | %d | ", role->key, (int)role->calls);
        if (role->tokens.known)
            say(out, "%lld | ", (long long)role->tokens.value);
        else
            say(out, "unmetered | ");
        if (role->cost.known)
            say(out, "$%.4f |\n", role->cost.value);
        else
            say(out, "unknown |\n");
    }
    say(out, "\n");
}

char *rfsm_result_markdown(const RfsmRun *run)
{
    GString *out = g_string_new(NULL);
    const RfsmRecord *record = run->record;
    const char *claim = record->writer_call ? record->writer_call->reply : NULL;
    append_head(out, run);
    append_verbatim(out, "Answer", g_strdup(rfsm_or(run->answer, "")));
    append_verbatim(out, "Why", rfsm_summary_causes(run));
    append_verbatim(out, "Waiting for", rfsm_summary_request(record->pending));
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts children = NULL;
    RFSM_EACH (child, run->children)
        RFSM_APPEND(pool, children, rfsm_run_child_words(pool, run, child));
    append_paths(out, "Child runs", children);
    append_criteria(pool, out, run);
    append_findings(out, run);
    append_tests(pool, out, record);
    if (record->candidate) {
        append_files(out, "Files changed, as git sees them", record->candidate->files);
        append_files(out, "Existing tests that were changed", record->candidate->tests_touched);
        append_paths(out, "Protected paths that were changed", record->candidate->protected);
    }
    append_paths(out, "Put back to run the base's tests (`held`)",
                 record->current.tested ? record->current.tested->restored : NULL);
    append_paths(out, "Uncommitted before the run", record->plan->base.uncommitted);
    append_verbatim(out, "What the writer claims", g_strstrip(g_strdup(rfsm_or(claim, ""))));
    append_spending(out, run);
    append_verbatim(out, "Next", rfsm_summary_next(run));
    return g_string_free(out, false);
}

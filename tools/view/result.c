#include "tools/view/result.h"

#include "engine/base/markdown.h"
#include "engine/base/text.h"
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

static void append_head(GString *out, const RfsmHistory *history, const cJSON *run)
{
    static const char *const facts[][2] = {
        {"Run", "run"},       {"Source", "source_id"}, {"Workflow", "workflow"},
        {"Plan", "plan"},     {"Base", "base"},        {"Tree", "tree"},
        {"Commit", "commit"}, {"Branch", "branch"},    {"Merge request", "publication.url"},
    };
    g_autofree char *headline = rfsm_summary_headline(run);
    append_line(out, "# ", rfsm_json_text(run, "title"), "\n\n");
    append_line(out, "**", headline, "**\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        append_fact(out, facts[i][0], rfsm_json_text(run, facts[i][1]));
    append_fact(out, "Writer", rfsm_json_text(history->plan, "writer.name"));
    append_fact(out, "Reviewer", rfsm_json_text(history->plan, "reviewer.name"));
    say(out, "- Rounds: %d\n", (int)rfsm_json_int(run, "rounds", 0));
    say(out, "- Sandbox: %s\n\n", rfsm_json_true(run, "sandbox") ? "on" : "off");
    RFSM_JSON_EACH (notice, rfsm_json_get(run, "notices"))
        append_line(out, "> Note: ", notice->valuestring, "\n\n");
}

static void append_verbatim(GString *out, const char *title, char *text)
{
    if (*text) {
        say(out, "## %s\n\n", title);
        rfsm_markdown_block(out, text);
    }
    g_free(text);
}

static void append_criteria(GString *out, const cJSON *run)
{
    say(out, "## Acceptance\n\n");
    RFSM_JSON_EACH (criterion, rfsm_json_get(run, "criteria")) {
        say(out, "- **%s, %s.** ", rfsm_json_text(criterion, "id"),
            rfsm_json_text_or(criterion, "decision", "not reviewed"));
        append_line(out, "", rfsm_json_text(criterion, "text"), "\n");
        if (rfsm_json_get(criterion, "evidence"))
            append_line(out, "  - Evidence: ", rfsm_json_text(criterion, "evidence"), "\n");
    }
    say(out, "\n");
}

static void append_findings(GString *out, const cJSON *run)
{
    if (!rfsm_json_count(run, "findings"))
        return;
    say(out, "## Findings\n\n");
    RFSM_JSON_EACH (finding, rfsm_json_get(run, "findings")) {
        append_line(out, "- **", rfsm_json_text_or(finding, "severity", "finding"), "** ");
        if (*rfsm_json_text_or(finding, "path", "")) {
            rfsm_markdown_code(out, rfsm_json_text(finding, "path"));
            if (rfsm_json_int(finding, "line", 0))
                say(out, " line %lld", (long long)rfsm_json_int(finding, "line", 0));
            say(out, ": ");
        }
        append_line(out, "", rfsm_json_text(finding, "claim"), "\n");
        if (*rfsm_json_text_or(finding, "fix", ""))
            append_line(out, "  - Fix: ", rfsm_json_text(finding, "fix"), "\n");
    }
    say(out, "\n");
}

static void append_tests(GString *out, const RfsmHistory *history)
{
    g_autoptr(GPtrArray) commands = rfsm_history_notes_since(history, "command", "candidate");
    say(out, "## Tests\n\n");
    bool tested = false;
    for (guint i = 0; i < commands->len; i++) {
        const cJSON *command = commands->pdata[i];
        bool ok = rfsm_json_true(command, "ok");
        g_autofree char *took = rfsm_duration_format(rfsm_json_int(command, "ms", 0));
        tested |= rfsm_json_is(command, "purpose", "test");
        rfsm_markdown_code(out, rfsm_json_text(command, "run"));
        say(out, " (%s%s) %s in %s.\n\n", rfsm_json_text(command, "purpose"),
            rfsm_json_true(command, "required") ? "" : ", optional",
            ok                                     ? "passed"
            : rfsm_json_true(command, "timed_out") ? "timed out"
                                                   : "failed",
            took);
        if (!ok)
            rfsm_markdown_block(out, rfsm_json_text(command, "output"));
    }
    if (!tested)
        say(out, "On this change, no tests ran.\n\n");
}

static void append_paths(GString *out, const char *title, const cJSON *paths)
{
    if (!rfsm_json_first(paths))
        return;
    say(out, "## %s\n\n", title);
    RFSM_JSON_EACH (item, paths) {
        say(out, "- ");
        rfsm_markdown_code(out,
                           cJSON_IsString(item) ? item->valuestring : rfsm_json_text(item, "path"));
        if (rfsm_json_get(item, "status"))
            say(out, " %s", rfsm_json_text(item, "status"));
        if (rfsm_json_get(item, "added"))
            say(out, " (+%lld -%lld)", (long long)rfsm_json_int(item, "added", 0),
                (long long)rfsm_json_int(item, "removed", 0));
        say(out, "\n");
    }
    say(out, "\n");
}

static char *writers_claim(const RfsmHistory *history)
{
    g_autoptr(GPtrArray) calls = rfsm_history_notes(history, "call", NULL);
    for (guint i = calls->len; i-- > 0;)
        if (rfsm_json_is(calls->pdata[i], "role", "writer"))
            return g_strstrip(g_strdup(rfsm_json_text_or(calls->pdata[i], "reply", "")));
    return g_strdup("");
}

static void append_spending(GString *out, const cJSON *run)
{
    if (!rfsm_json_count(run, "spending"))
        return;
    say(out, "## Tokens\n\n| Role | Calls | Tokens | Cost |\n|---|---|---|---|\n");
    RFSM_JSON_EACH (role, rfsm_json_get(run, "spending")) {
        say(out, "| %s | %d | ", role->string, (int)rfsm_json_int(role, "calls", 0));
        if (rfsm_json_get(role, "tokens"))
            say(out, "%lld | ", (long long)rfsm_json_int(role, "tokens", 0));
        else
            say(out, "unmetered | ");
        if (rfsm_json_get(role, "cost"))
            say(out, "$%.4f |\n", rfsm_json_number(role, "cost", 0));
        else
            say(out, "unknown |\n");
    }
    say(out, "\n");
}

char *rfsm_result_markdown(const RfsmHistory *history, const cJSON *run)
{
    GString *out = g_string_new(NULL);
    const cJSON *candidate = rfsm_history_latest(history, "candidate");
    append_head(out, history, run);
    append_verbatim(out, "Why", rfsm_summary_causes(history, run));
    append_verbatim(out, "Waiting for", rfsm_summary_request(history->pending));
    append_criteria(out, run);
    append_findings(out, run);
    append_tests(out, history);
    append_paths(out, "Files changed, as git sees them", rfsm_json_get(candidate, "files"));
    append_paths(out, "Existing tests that were changed",
                 rfsm_json_get(candidate, "tests_touched"));
    append_paths(out, "Protected paths that were changed", rfsm_json_get(candidate, "protected"));
    append_paths(out, "Uncommitted before the run",
                 rfsm_json_get(history->plan, "base.uncommitted"));
    append_verbatim(out, "What the writer claims", writers_claim(history));
    append_spending(out, run);
    append_verbatim(out, "Next", rfsm_summary_next(run));
    return g_string_free(out, false);
}

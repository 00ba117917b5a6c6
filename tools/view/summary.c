#include "tools/view/summary.h"

#include <string.h>

#include "engine/base/text.h"
#include "states/commands/series.h"
#include "tools/view/story.h"

enum { TAIL_LINES = 12, MOST_ITEMS = 10 };

#define say g_string_append_printf

static void append_indented(GString *out, const char *first, const char *rest, const char *text)
{
    g_autofree char *clean = g_strchomp(rfsm_text_clean(text, -1));
    g_auto(GStrv) lines = g_strsplit(clean, "\n", -1);
    for (char **line = lines; *line; line++)
        say(out, "%s%s\n", line == lines ? first : rest, *line);
}

static void append_tail(GString *out, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text ? text : ""));
    const char *start = trimmed + strlen(trimmed);
    for (int lines = 0; start > trimmed && (start[-1] != '\n' || ++lines < TAIL_LINES);)
        start--;
    g_autofree char *tail = rfsm_text_excerpt(start, -1, 2000);
    append_indented(out, "  | ", "  | ", tail);
}

char *rfsm_summary_headline(const cJSON *run)
{
    if (rfsm_json_is(run, "status", "running"))
        return g_strdup_printf("Running, in '%s'.", rfsm_json_text_or(run, "state", "?"));
    if (rfsm_json_is(run, "status", "interrupted"))
        return g_strdup_printf("Interrupted in '%s'. Its work is kept.",
                               rfsm_json_text_or(run, "state", "?"));
    if (rfsm_json_is(run, "status", "waiting"))
        return g_strdup_printf("Waiting in '%s' (%s).", rfsm_json_text_or(run, "state", "?"),
                               rfsm_json_text_or(run, "pending.kind", "?"));
    const char *reason = rfsm_json_text(run, "reason");
    const char *meaning = rfsm_json_text(run, "reason_means");
    GString *out = g_string_new(rfsm_json_text_or(run, "state", "?"));
    out->str[0] = g_ascii_toupper(out->str[0]);
    if (meaning)
        say(out, ": %s", meaning);
    if (reason)
        say(out, " (%s)", reason);
    return g_string_free(g_string_append_c(out, '.'), false);
}

static void append_gates(GString *out, const cJSON *candidate)
{
    static const char *const gates[][2] = {
        {"incomplete", "Unreviewable"}, {"secrets", "Secret"}, {"out_of_scope", "Out of scope"}};
    for (size_t i = 0; i < G_N_ELEMENTS(gates); i++) {
        int shown = 0, count = rfsm_json_count(candidate, gates[i][0]);
        RFSM_JSON_EACH (item, rfsm_json_get(candidate, gates[i][0])) {
            if (shown++ == MOST_ITEMS) {
                say(out, "... and %d more\n", count - MOST_ITEMS);
                break;
            }
            if (cJSON_IsString(item))
                say(out, "%s: %s\n", gates[i][1], item->valuestring);
            else
                say(out, "%s: %s:%d (%s, fingerprint %s)\n", gates[i][1],
                    rfsm_json_text(item, "path"), (int)rfsm_json_int(item, "line", 0),
                    rfsm_json_text(item, "rule"), rfsm_json_text(item, "fingerprint"));
        }
    }
}

static void append_failed_commands(GString *out, const RfsmHistory *history)
{
    g_autoptr(GPtrArray) commands = rfsm_history_notes_since(history, "command", "candidate");
    for (guint i = 0; i < commands->len; i++) {
        const cJSON *command = commands->pdata[i];
        if (rfsm_json_true(command, "ok") || rfsm_series_is_detour(commands, i))
            continue;
        g_autofree char *run = rfsm_text_line(rfsm_json_text(command, "run"), 200);
        const char *output = rfsm_json_text_or(command, "output", "");
        say(out, "`%s` %s%s%s\n", run,
            rfsm_json_true(command, "timed_out") ? "timed out" : "failed",
            rfsm_json_is(command, "purpose", "baseline") ? " on the base" : "",
            *output ? ":" : ", and printed nothing.");
        append_tail(out, output);
    }
}

/* What the last agent said, where that is all that explains the ending. */
static void append_last_words(GString *out, const RfsmHistory *history, const cJSON *run)
{
    const cJSON *call = rfsm_history_latest(history, "call");
    bool idle = rfsm_json_get(run, "changed") && !rfsm_json_count(run, "changed");
    bool invalid = rfsm_json_is(rfsm_history_latest(history, "verdict"), "status", "invalid");
    if (!call || (rfsm_json_true(call, "ok") && !idle && !invalid))
        return;
    static const char *const parts[][2] = {
        {"problem", "problem"}, {"reply", "reply"}, {"stderr", "error output"}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!*rfsm_json_text_or(call, parts[i][0], ""))
            continue;
        say(out, "The %s's %s:\n", rfsm_json_text(call, "role"), parts[i][1]);
        append_tail(out, rfsm_json_text(call, parts[i][0]));
    }
}

static void append_budget(GString *out, const RfsmHistory *history)
{
    const cJSON *budget = rfsm_json_get(history->plan, "budget");
    g_autofree char *time = rfsm_duration_format(rfsm_json_int(budget, "run_timeout", 0));
    if (history->tokens >= rfsm_json_int(budget, "tokens", INT64_MAX))
        say(out, "The budget of %lld `tokens` is spent.",
            (long long)rfsm_json_int(budget, "tokens", 0));
    else if (history->cost >= rfsm_json_number(budget, "cost", G_MAXDOUBLE))
        say(out, "The `cost` budget of $%.2f is spent.", rfsm_json_number(budget, "cost", 0));
    else
        say(out, "The `run_timeout` of %s has passed.", time);
    say(out, " An order sets it under `budget:`.\n");
}

char *rfsm_summary_causes(const RfsmHistory *history, const cJSON *run)
{
    GString *out = g_string_new(NULL);
    if (!history->outcome || g_str_equal(history->outcome, "success") ||
        g_str_equal(history->outcome, "cancelled"))
        return g_string_free(out, false);
    if (history->error) {
        append_indented(out, "", "  ", rfsm_json_text(history->error, "message"));
        append_indented(out, "  ", "  ", rfsm_json_text(history->error, "hint"));
    }
    const cJSON *move = rfsm_history_last(history, "entered");
    if (!rfsm_json_get(move, "data.row") && rfsm_json_get(move, "data.guard")) {
        g_autofree char *line = rfsm_story_line(move, RFSM_TELL_FULLY);
        say(out, "%s\n", line);
    }
    if (history->exhausted_at)
        append_budget(out, history);
    append_gates(out, rfsm_history_latest(history, "candidate"));
    append_failed_commands(out, history);
    append_last_words(out, history, run);
    return g_string_free(out, false);
}

char *rfsm_summary_request(const cJSON *pending)
{
    GString *out = g_string_new(NULL);
    append_indented(out, "", "", rfsm_json_text(pending, "request.message"));
    RFSM_JSON_EACH (item, rfsm_json_get(pending, "request.items"))
        append_indented(out, "  - ", "    ", cJSON_GetStringValue(item));
    append_indented(out, "  ", "  ", rfsm_json_text(pending, "request.hint"));
    return g_string_free(out, false);
}

static void suggest(GString *out, const cJSON *run, const char *verb, const char *rest,
                    const char *effect)
{
    g_autofree char *command =
        g_strdup_printf("rfsm %s %s %s", verb, rfsm_json_text(run, "run"), rest);
    say(out, "  %-29s # %s\n", g_strchomp(command), effect);
}

static void suggest_answer(GString *out, const cJSON *run)
{
    if (rfsm_json_get(run, "pending.digest")) {
        say(out, "  rfsm approve %s --digest %s\n", rfsm_json_text(run, "run"),
            rfsm_json_text(run, "pending.digest"));
        say(out, "  rfsm decline %s\n", rfsm_json_text(run, "run"));
        return;
    }
    if (rfsm_json_is(run, "pending.kind", "question"))
        suggest(out, run, "steer", "\"...\"", "answer, and go on");
    else
        suggest(out, run, "resume", "", "go on");
    suggest(out, run, "stop", "", "end it");
}

char *rfsm_summary_next(const cJSON *run)
{
    GString *out = g_string_new(NULL);
    bool changed = rfsm_json_count(run, "changed") > 0;
    if (rfsm_json_is(run, "status", "running")) {
        suggest(out, run, "log", "--follow", "follow it");
        suggest(out, run, "stop", "", "end it");
        return g_string_free(out, false);
    }
    if (rfsm_json_text(run, "reason_next"))
        say(out, "  # %s\n", rfsm_json_text(run, "reason_next"));
    if (changed)
        suggest(out, run, "diff", "", "read the change");
    if (!rfsm_json_is(run, "status", "ended")) {
        suggest_answer(out, run);
    } else if (rfsm_json_get(run, "publication")) {
        if (rfsm_json_get(run, "publication.url"))
            suggest(out, run, "ci", "--wait", "see what CI says");
    } else if (!rfsm_json_is(run, "outcome", "success")) {
        suggest(out, run, "log", "", "see each step");
        if (changed)
            suggest(out, run, "revise", "\"...\"", "try again from this change");
    } else if (rfsm_json_get(run, "branch")) {
        suggest(out, run, "apply", "", "put it in your working folder");
        suggest(out, run, "publish", "", "push it and open a merge request");
    }
    return g_string_free(out, false);
}

static void append_row(GString *out, const char *label, const char *value)
{
    g_autofree char *line = rfsm_text_line(value, 400);
    if (value)
        say(out, "  %-9s %s\n", label, line);
}

static void append_paths(GString *out, const char *label, const char *lead, const cJSON *paths)
{
    g_autoptr(GString) line = g_string_new(lead);
    int shown = 0;
    RFSM_JSON_EACH (path, paths)
        if (shown++ < 5)
            say(line, "%s%s", shown > 1 ? ", " : "",
                cJSON_IsString(path) ? path->valuestring : rfsm_json_text(path, "path"));
    if (shown > 5)
        say(line, " and %d more", shown - 5);
    append_row(out, label, shown ? line->str : NULL);
}

static void append_criteria(GString *out, const cJSON *run)
{
    const char *label = "Criteria";
    RFSM_JSON_EACH (criterion, rfsm_json_get(run, "criteria")) {
        if (!rfsm_json_get(criterion, "decision"))
            continue;
        g_autofree char *text = rfsm_text_line(rfsm_json_text(criterion, "text"), 70);
        say(out, "  %-9s %s %-7s %s\n", label, rfsm_json_text(criterion, "id"),
            rfsm_json_text(criterion, "decision"), text);
        if (rfsm_json_is(criterion, "decision", "failed"))
            append_row(out, "", rfsm_json_text(criterion, "evidence"));
        label = "";
    }
    if (*label && rfsm_json_is(run, "outcome", "success") && rfsm_json_get(run, "tree"))
        append_row(out, label, "not reviewed");
}

static void append_spending(GString *out, const cJSON *run)
{
    int rounds = (int)rfsm_json_int(run, "rounds", 0);
    g_autofree char *worked = rfsm_duration_format(rfsm_json_int(run, "worked_ms", 0));
    if (!rounds && !rfsm_json_get(run, "tree"))
        return;
    say(out, "  %-9s %d round%s, %s", "Spent", rounds, rounds == 1 ? "" : "s", worked);
    if (rfsm_json_get(run, "tokens"))
        say(out, ", %lld tokens", (long long)rfsm_json_int(run, "tokens", 0));
    if (rfsm_json_get(run, "cost"))
        say(out, ", $%.2f", rfsm_json_number(run, "cost", 0));
    say(out, "\n");
}

static void append_section(GString *out, const char *title, char *text)
{
    if (*text)
        say(out, "\n%s%s", title, text);
    g_free(text);
}

char *rfsm_summary_text(const RfsmHistory *history, const cJSON *run)
{
    GString *out = g_string_new(NULL);
    g_autofree char *headline = rfsm_summary_headline(run);
    g_autofree char *name =
        g_strdup_printf("%s  %s", history->run, rfsm_json_text_or(run, "title", ""));
    const cJSON *candidate = rfsm_history_latest(history, "candidate");
    say(out, "%s\n", headline);
    append_row(out, "Run", name);
    append_row(out, "Now", rfsm_json_text(run, "activity"));
    append_row(out, "Branch", rfsm_json_text(run, "branch"));
    append_row(out, "Request", rfsm_json_text(run, "publication.url"));
    append_paths(out, "Changed", "", rfsm_json_get(run, "changed"));
    append_row(out, "Tests",
               rfsm_json_is(run, "tests", "none") ? "no tests ran: none are configured"
                                                  : rfsm_json_text(run, "tests"));
    append_paths(out, "",
                 "existing tests or drivers changed: ", rfsm_json_get(candidate, "tests_touched"));
    append_criteria(out, run);
    append_row(out, "Sandbox", rfsm_json_true(run, "sandbox") ? NULL : "off");
    append_spending(out, run);
    append_row(out, "Result", rfsm_json_text(run, "result"));

    g_autoptr(GString) notices = g_string_new(NULL);
    RFSM_JSON_EACH (notice, rfsm_json_get(run, "notices"))
        append_indented(notices, "Note: ", "  ", notice->valuestring);
    append_section(out, "", g_strdup(notices->str));
    append_section(out, "", rfsm_summary_causes(history, run));
    if (rfsm_json_get(run, "pending"))
        append_section(out, "", rfsm_summary_request(history->pending));
    append_section(out, "Next:\n", rfsm_summary_next(run));
    return g_string_free(out, false);
}

static void append_table_row(GString *out, const cJSON *run)
{
    int64_t age_s = MAX(g_get_real_time() / 1000 - rfsm_json_int(run, "started", 0), 0) / 1000;
    int64_t unit_s = age_s >= 86400 ? 86400 : age_s >= 3600 ? 3600 : age_s >= 60 ? 60 : 1;
    g_autofree char *age = rfsm_duration_format(1000 * MAX(age_s - age_s % unit_s, 1));
    const char *detail = rfsm_json_text_or(run, "pending.kind", rfsm_json_text(run, "reason"));
    g_autofree char *state = g_strjoin(": ", rfsm_json_text_or(run, "state", ""), detail, NULL);
    g_autofree char *title = rfsm_text_line(rfsm_json_text(run, "title"), 44);
    say(out, "%-9s %-12s %-28s %4s  %s\n", rfsm_json_text(run, "run"),
        rfsm_json_text(run, "status"), state, age, title);
    if (rfsm_json_get(run, "activity"))
        say(out, "%-9s %s\n", "", rfsm_json_text(run, "activity"));
}

char *rfsm_summary_table(const cJSON *runs)
{
    static const char *const order[] = {"waiting", "interrupted", "running", "ended"};
    GString *out = g_string_new(NULL);
    say(out, "%-9s %-12s %-28s %4s  %s\n", "RUN", "STATUS", "STATE", "AGE", "TITLE");
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        RFSM_JSON_EACH (run, runs)
            if (rfsm_json_is(run, "status", order[i]))
                append_table_row(out, run);
    return g_string_free(out, false);
}

#include "tools/view/summary.h"

#include <string.h>

#include "engine/base/text.h"
#include "tools/view/publication.h"
#include "tools/view/story.h"

enum { TAIL_LINES = 12, MOST_ITEMS = 10 };

#define say g_string_append_printf

static void append_indented(GString *out, const char *first, const char *rest, const char *text)
{
    g_autofree char *clean = g_strchomp(rfsm_text_clean(text, -1));
    rfsm_text_indent(out, first, rest, clean);
}

static void append_tail(GString *out, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    const char *start = trimmed + strlen(trimmed);
    for (int lines = 0; start > trimmed && (start[-1] != '\n' || ++lines < TAIL_LINES);)
        start--;
    g_autofree char *tail = rfsm_text_excerpt(start, -1, 2000);
    append_indented(out, "  | ", "  | ", tail);
}

char *rfsm_summary_headline(const RfsmRun *run)
{
    const char *state = rfsm_or(run->state, "?");
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (rfsm_run_is_asleep(run))
        return g_strdup_printf("Sleeping in '%s' until %s (%s).", state,
                               rfsm_words_of_time(pool, run->pending->wakes_at),
                               run->pending->kind);
    if (run->status == RFSM_RUNNING)
        return g_strdup_printf("Running, in '%s'.", state);
    if (run->status == RFSM_INTERRUPTED)
        return g_strdup_printf("Interrupted in '%s'. Its work is kept.", state);
    if (run->status == RFSM_WAITING)
        return g_strdup_printf("Waiting in '%s' (%s).", state, run->pending->kind);
    GString *out = g_string_new(state);
    out->str[0] = g_ascii_toupper(out->str[0]);
    if (run->reason_means)
        say(out, ": %s", run->reason_means);
    if (run->reason)
        say(out, " (%s)", run->reason);
    return g_string_free(g_string_append_c(out, '.'), false);
}

static void append_gate(GString *out, const char *label, RfsmTexts items)
{
    size_t count = RFSM_COUNT(items);
    for (size_t i = 0; i < MIN(count, MOST_ITEMS); i++)
        say(out, "%s: %s\n", label, items[i]);
    if (count > MOST_ITEMS)
        say(out, "... and %zu more\n", count - MOST_ITEMS);
}

static void append_gates(GString *out, const RfsmCandidateNote *candidate)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts secrets = NULL;
    RFSM_EACH (secret, candidate->secrets)
        RFSM_APPEND(pool, secrets,
                    rfsm_pool_printf(pool, "%s:%d (%s, fingerprint %s)", rfsm_or(secret->path, ""),
                                     (int)secret->line, secret->rule, secret->fingerprint));
    append_gate(out, "Unreviewable", candidate->incomplete);
    append_gate(out, "Secret", secrets);
    append_gate(out, "Out of scope", candidate->out_of_scope);
}

static void append_failed_commands(GString *out, const RfsmRecord *record)
{
    RFSM_EACH (command, record->current.commands) {
        if (command->purpose == RFSM_PURPOSE_HOLDOUT && !command->ok &&
            !rfsm_record_is_detour(record, command))
            say(out, "What the held-out tests printed is in %s\n", command->log);
        if (command->ok || command->purpose == RFSM_PURPOSE_HOLDOUT ||
            rfsm_record_is_detour(record, command))
            continue;
        g_autofree char *run = rfsm_text_line(command->run, 200);
        say(out, "`%s` %s%s%s\n", run, command->timed_out ? "timed out" : "failed",
            command->purpose == RFSM_PURPOSE_BASELINE ? " on the base" : "",
            *command->output ? ":" : ", and printed nothing.");
        append_tail(out, command->output);
    }
}

/* What the last agent said, where that is all that explains the ending. */
static void append_last_words(GString *out, const RfsmRecord *record)
{
    const RfsmCallNote *call = RFSM_LAST(record->calls);
    const RfsmVerdictNote *verdict = RFSM_LAST(record->verdicts);
    bool idle = record->candidate && !*record->candidate->files;
    if (!call || (call->ok && !idle && !(verdict && verdict->status == RFSM_DECIDED_INVALID)))
        return;
    if (call->already_met) {
        say(out, "The writer's explanation:\n");
        append_indented(out, "  | ", "  | ", call->already_met);
        return;
    }
    const char *const parts[][2] = {
        {call->problem, "problem"}, {call->reply, "reply"}, {call->errors, "error output"}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!*rfsm_or(parts[i][0], ""))
            continue;
        say(out, "The %s's %s:\n", rfsm_agent_role_names[call->role], parts[i][1]);
        append_tail(out, parts[i][0]);
    }
}

static void append_budget(GString *out, const RfsmHistory *history)
{
    const RfsmBudget *budget = &history->plan->budget;
    g_autofree char *time = rfsm_duration_format(RFSM_OR(budget->run_timeout, 0));
    if (budget->tokens.known && history->tokens >= budget->tokens.value)
        say(out, "The budget of %lld `tokens` is spent.", (long long)budget->tokens.value);
    else if (budget->cost.known && history->cost >= budget->cost.value)
        say(out, "The `cost` budget of $%.2f is spent.", budget->cost.value);
    else
        say(out, "The `run_timeout` of %s has passed.", time);
    say(out, " An order sets it under `budget:`.\n");
}

char *rfsm_summary_causes(const RfsmRun *run)
{
    const RfsmHistory *history = run->record->history;
    GString *out = g_string_new(NULL);
    if (!history->outcome || g_str_equal(history->outcome, "success") ||
        g_str_equal(history->outcome, "cancelled"))
        return g_string_free(out, false);
    if (history->error) {
        append_indented(out, "", "  ", history->error->message);
        append_indented(out, "  ", "  ", history->error->hint);
    }
    const RfsmEvent *move = rfsm_history_last(history, RFSM_EVENT_ENTERED);
    if (!move->entered->row && move->entered->guard) {
        g_autofree char *line = rfsm_story_line(move, RFSM_TELL_FULLY);
        say(out, "%s\n", line);
    }
    if (rfsm_same(history->reason, "rounds_exhausted") && history->plan->round_limit.known)
        say(out, "Your limit is %d round%s, and the workflow asked for one more.\n",
            (int)history->plan->round_limit.value,
            history->plan->round_limit.value == 1 ? "" : "s");
    if (history->exhausted_at)
        append_budget(out, history);
    if (run->record->candidate)
        append_gates(out, run->record->candidate);
    append_failed_commands(out, run->record);
    append_last_words(out, run->record);
    return g_string_free(out, false);
}

char *rfsm_summary_request(const RfsmPaused *pending)
{
    GString *out = g_string_new(NULL);
    const RfsmQuestion *request = pending ? &pending->request : &(RfsmQuestion){0};
    append_indented(out, "", "", request->message);
    RFSM_EACH (item, request->items)
        append_indented(out, "  - ", "    ", item);
    append_indented(out, "  ", "  ", request->hint.value);
    return g_string_free(out, false);
}

bool rfsm_summary_can_send_back(const RfsmHistory *history)
{
    const RfsmEvent *pause = rfsm_history_last(history, RFSM_EVENT_PAUSED);
    const RfsmStep *step = rfsm_history_is_undecided(history) ? pause->step : NULL;
    if (!step)
        return false;
    g_autofree char *fact = g_strconcat(rfsm_json_text_or(step->params, "as", step->action->prefix),
                                        ".sent_back", NULL);
    return step->child || rfsm_workflow_reads(history->workflow, fact);
}

static void suggest_answer(GString *out, const RfsmRun *run)
{
    if (run->pending && run->pending->digest) {
        say(out, "  rfsm approve %s --digest %s\n", run->run, run->pending->digest);
        say(out, "  rfsm decline %s\n", run->run);
        if (rfsm_summary_can_send_back(run->record->history))
            rfsm_view_suggest(out, "send it back, and say what should change",
                              "rfsm decline %s \"...\"", run->run);
        return;
    }
    if (run->pending && g_str_equal(run->pending->kind, "question"))
        rfsm_view_suggest(out, "answer, and go on", "rfsm steer %s \"...\"", run->run);
    else
        rfsm_view_suggest(out, "go on", "rfsm resume %s", run->run);
    if (run->pending && run->record->pending->passing) {
        int64_t hours = (run->pending->resets_at - g_get_real_time() / 1000) / 3600000 + 1;
        rfsm_view_suggest(out, "sleep until it can go on", "rfsm resume %s --wait-for-limits %dh",
                          run->run, (int)MAX(hours, 8));
    }
    rfsm_view_suggest(out, "end it", "rfsm stop %s", run->run);
}

char *rfsm_summary_next(const RfsmRun *run)
{
    GString *out = g_string_new(NULL);
    bool changed = RFSM_COUNT(run->changed) > 0;
    if (run->status == RFSM_RUNNING) {
        rfsm_view_suggest(out, "follow it", "rfsm log %s --follow", run->run);
        if (rfsm_run_is_asleep(run))
            rfsm_view_suggest(out, "try again now", "rfsm resume %s", run->run);
        rfsm_view_suggest(out, "end it", "rfsm stop %s", run->run);
        return g_string_free(out, false);
    }
    if (run->reason_next)
        say(out, "  # %s\n", run->reason_next);
    if (changed)
        rfsm_view_suggest(out, "read the change", "rfsm diff %s", run->run);
    if (run->child) {
        rfsm_view_suggest(out, "the run that it is a child of", "rfsm status %s", run->parent);
    } else if (run->status != RFSM_ENDED) {
        suggest_answer(out, run);
    } else if (!rfsm_view_onward(out, run) && !rfsm_same(run->outcome, "success")) {
        rfsm_view_suggest(out, "see each step", "rfsm log %s", run->run);
        if (changed)
            rfsm_view_suggest(out, "have the writer mend what is open", "rfsm revise %s", run->run);
    }
    return g_string_free(out, false);
}

static void append_row(GString *out, const char *label, const char *value)
{
    g_autofree char *line = rfsm_text_line(value, 400);
    if (value)
        say(out, "  %-9s %s\n", label, line);
}

static void append_paths(GString *out, const char *label, const char *lead,
                         const RfsmChangedFile *const *files)
{
    g_autoptr(GString) line = g_string_new(lead);
    int shown = 0;
    RFSM_EACH (file, files)
        if (shown++ < 5)
            say(line, "%s%s", shown > 1 ? ", " : "", file->path);
    if (shown > 5)
        say(line, " and %d more", shown - 5);
    append_row(out, label, shown ? line->str : NULL);
}

static void append_rows(GString *out, const char *label, RfsmTexts lines)
{
    size_t count = RFSM_COUNT(lines);
    for (size_t i = 0; i < MIN(count, MOST_ITEMS); i++)
        append_row(out, i ? "" : label, lines[i]);
    if (count > MOST_ITEMS)
        say(out, "  %-9s and more, in the result\n", "");
}

static void append_tests(RfsmPool *pool, GString *out, const RfsmRun *run)
{
    const RfsmRecord *record = run->record;
    const char *none =
        RFSM_COUNT(record->plan->tests) ? "no tests ran" : "no tests ran: none are configured";
    append_row(out, "Tests", rfsm_same(run->tests, "none") ? none : run->tests);
    append_rows(out, "", rfsm_words_of_tests(pool, record->current.tested, false));
    append_paths(out, "", "existing tests or drivers changed: ",
                 record->candidate ? record->candidate->tests_touched : NULL);
}

static void append_criteria(RfsmPool *pool, GString *out, const RfsmRun *run)
{
    const char *label = "Criteria";
    RFSM_EACH (criterion, run->criteria) {
        if (!criterion->decision)
            continue;
        g_autofree char *text = rfsm_text_line(criterion->text, 70);
        say(out, "  %-9s %s %-7s %s\n", label, criterion->id, criterion->decision, text);
        if (criterion->judged->decision == RFSM_DECIDED_FAILED)
            append_row(out, "", criterion->evidence);
        else if (criterion->tests)
            append_row(out, "",
                       rfsm_pool_printf(pool, "    by %s",
                                        rfsm_words_of_backing(pool, criterion->judged)));
        label = "";
    }
    if (*label && rfsm_same(run->outcome, "success") && run->tree)
        append_row(out, label, "not reviewed");
}

static void append_spending(GString *out, const RfsmRun *run)
{
    int rounds = (int)run->rounds;
    g_autofree char *worked = rfsm_duration_format(run->worked_ms);
    if (!rounds && !run->tree)
        return;
    say(out, "  %-9s %d round%s, %s", "Spent", rounds, rounds == 1 ? "" : "s", worked);
    if (run->tokens.known)
        say(out, ", %lld tokens", (long long)run->tokens.value);
    if (run->cost.known)
        say(out, ", $%.2f", run->cost.value);
    say(out, "\n");
}

static void append_section(GString *out, const char *title, char *text)
{
    if (*text)
        say(out, "\n%s%s", title, text);
    g_free(text);
}

char *rfsm_summary_text(const RfsmRun *run)
{
    GString *out = g_string_new(NULL);
    g_autofree char *headline = rfsm_summary_headline(run);
    g_autofree char *name = g_strdup_printf("%s  %s", run->run, run->title);
    const RfsmCandidateNote *candidate = run->record->candidate;
    say(out, "%s\n", headline);
    append_row(out, "Run", name);
    append_row(out, "Now", rfsm_run_is_asleep(run) ? NULL : run->activity);
    append_row(out, "Branch", run->branch);
    append_row(out, "Request", run->publication ? run->publication->url : NULL);
    RFSM_EACH (note, run->record->forged)
        append_row(out, note->merged ? "Merged" : "Comment", note->url);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    append_rows(out, "Since", rfsm_view_since(pool, run));
    RFSM_EACH (child, run->children)
        append_row(out, child == *run->children ? "Children" : "",
                   rfsm_run_child_words(pool, run, child));
    append_paths(out, "Changed", "", candidate ? candidate->files : NULL);
    append_tests(pool, out, run);
    append_criteria(pool, out, run);
    append_rows(out, "Serious", rfsm_words_of_findings(pool, run->record->current.serious));
    append_row(out, "Sandbox",
               !run->sandbox       ? "off"
               : run->open_network ? "on, with the network open"
                                   : NULL);
    append_spending(out, run);
    append_row(out, "Result", run->result);

    if (*rfsm_or(run->answer, ""))
        append_indented(g_string_append(out, "\nAnswer:\n"), "  ", "  ", run->answer);
    g_autoptr(GString) notices = g_string_new(NULL);
    RFSM_EACH (notice, run->notices)
        append_indented(notices, "Note: ", "  ", notice);
    append_section(out, "", g_strdup(notices->str));
    append_section(out, "", rfsm_summary_causes(run));
    if (run->pending)
        append_section(out, "", rfsm_summary_request(run->record->pending));
    append_section(out, "Next:\n", rfsm_summary_next(run));
    return g_string_free(out, false);
}

static void append_table_row(GString *out, const RfsmRun *run)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(run->started / 1000);
    g_autofree char *started = time ? g_date_time_format(time, "%Y-%m-%d %H:%M") : g_strdup("?");
    const char *detail = run->pending ? run->pending->kind : run->reason;
    g_autofree char *state = g_strjoin(": ", rfsm_or(run->state, ""), detail, NULL);
    g_autofree char *whole =
        run->child ? g_strdup_printf("(child of %s) %s", run->parent, run->title) : NULL;
    g_autofree char *title = rfsm_text_line(rfsm_or(whole, run->title), 44);
    say(out, "%-9s %-12s %-28s %-16s  %s\n", run->run, rfsm_status_names[run->status], state,
        started, title);
    if (run->activity)
        say(out, "%-9s %s\n", "", run->activity);
}

char *rfsm_summary_table(const RfsmRun *const *runs)
{
    GString *out = g_string_new(NULL);
    say(out, "%-9s %-12s %-28s %-16s  %s\n", "RUN", "STATUS", "STATE", "STARTED", "TITLE");
    for (RfsmStatus status = 0; status <= RFSM_ENDED; status++)
        RFSM_EACH (run, runs)
            if (run->status == status)
                append_table_row(out, run);
    return g_string_free(out, false);
}

#include "states/agents/feedback.h"

#include <inttypes.h>

#include "engine/base/text.h"
#include "states/agents/brief.h"
#include "states/commands/series.h"

enum { MAX_LISTED = 50, PASSING_OUTPUT_BYTES = 2000 };

static bool is_writer_call(const cJSON *note)
{
    return rfsm_json_is(note, "kind", "call") && rfsm_json_is(note, "role", "writer");
}

/* The notes from the writer's last call in an earlier step, that call included. */
static GPtrArray *since_last_round(const RfsmCall *call)
{
    GPtrArray *notes = rfsm_call_notes(call, NULL, RFSM_SPAN_RUN);
    for (unsigned i = notes->len; i-- > 0;) {
        const cJSON *note = notes->pdata[i];
        if (is_writer_call(note) && !rfsm_json_is(note, "step", rfsm_call_key(call)))
            return g_ptr_array_remove_range(notes, 0, i);
    }
    return notes;
}

static void add_list(GString *out, const char *heading, const cJSON *items)
{
    if (!rfsm_json_first(items))
        return;
    g_string_append_printf(out, "\n%s\n\n", heading);
    int count = 0;
    RFSM_JSON_EACH (item, items) {
        if (++count > MAX_LISTED)
            continue;
        const char *text = cJSON_IsString(item) ? item->valuestring : rfsm_json_text(item, "path");
        const char *detail = rfsm_json_text_or(item, "rule", rfsm_json_text(item, "status"));
        g_autofree char *line = rfsm_text_line(text, 500);
        g_string_append_printf(out, "- %s", line);
        if (rfsm_json_int(item, "line", 0))
            g_string_append_printf(out, ":%" PRId64, rfsm_json_int(item, "line", 0));
        g_string_append_printf(out, "%s%s%s\n", detail ? " (" : "", detail ? detail : "",
                               detail ? ")" : "");
    }
    if (count > MAX_LISTED)
        g_string_append_printf(out, "- and %d more\n", count - MAX_LISTED);
}

static void add_left_out(GString *out, const cJSON *candidate)
{
    if (rfsm_json_text(candidate, "left_out"))
        g_string_append_printf(out,
                               "\nThese new files are not in the change, and no test sees them, as "
                               "git ignores them or set-up made their folder: %s\n",
                               rfsm_json_text(candidate, "left_out"));
}

static void add_gates(GString *out, const cJSON *candidate)
{
    if (rfsm_json_int(candidate, "round", 0) > 0 && !rfsm_json_count(candidate, "files") &&
        !rfsm_json_count(candidate, "incomplete"))
        g_string_append(out,
                        "\nNo file was changed. Edit the files: a reply alone does nothing.\n");
    add_list(out, "The change could not be taken whole:", rfsm_json_get(candidate, "incomplete"));
    add_list(out, "These look like secrets, and must go:", rfsm_json_get(candidate, "secrets"));
    add_list(out, "These files are out of scope. Put them back as they were:",
             rfsm_json_get(candidate, "out_of_scope"));
}

static bool was_red_at_base(const RfsmCall *call, const cJSON *command)
{
    g_autoptr(GPtrArray) commands = rfsm_call_notes(call, "command", RFSM_SPAN_RUN);
    for (unsigned i = 0; i < commands->len && rfsm_json_is(command, "purpose", "test"); i++) {
        const cJSON *other = commands->pdata[i];
        if (rfsm_json_is(other, "purpose", "baseline") &&
            rfsm_json_is(other, "run", rfsm_json_text_or(command, "run", "")))
            return !rfsm_json_true(other, "ok");
    }
    return false;
}

/* A test step with `on: base` runs on a tree that is not the candidate. */
static bool ran_on_base(const RfsmCall *call, const cJSON *command)
{
    const char *tree = rfsm_json_text(rfsm_call_latest(call, "candidate", RFSM_SPAN_RUN), "tree");
    return tree && rfsm_json_is(command, "purpose", "test") && !rfsm_json_is(command, "tree", tree);
}

static void add_command(const RfsmCall *call, GString *out, const cJSON *command)
{
    bool ok = rfsm_json_true(command, "ok"), on_base = ran_on_base(call, command);
    g_string_append_printf(out, "\n`%s` ", rfsm_json_text_or(command, "run", ""));
    if (rfsm_json_true(command, "timed_out"))
        g_string_append(out, "ran out of time");
    else if (ok)
        g_string_append(out, "passed");
    else
        g_string_append_printf(out, "failed with status %" PRId64,
                               rfsm_json_int(command, "exit", 0));
    if (on_base)
        g_string_append(out, " on the old code with only the test files changed");
    g_string_append_c(out, '.');
    if (on_base && ok)
        g_string_append(out, " So no test shows that the change is needed.");
    else if (!ok && !on_base && was_red_at_base(call, command))
        g_string_append(out, " It already failed on the base, before any change.");
    if (!ok && cJSON_IsFalse(rfsm_json_get(command, "required")))
        g_string_append(out, " It is not required to pass.");
    const char *output = rfsm_json_text_or(command, "output", "");
    g_autofree char *shortened = ok ? rfsm_text_excerpt(output, -1, PASSING_OUTPUT_BYTES) : NULL;
    g_string_append(out, *output ? " Its output:\n\n" : "\n");
    if (*output)
        rfsm_brief_quote(out, shortened ? shortened : output);
}

static void add_verdict(GString *out, const cJSON *verdict)
{
    g_autoptr(GString) points = g_string_new(NULL);
    RFSM_JSON_EACH (criterion, rfsm_json_get(verdict, "criteria"))
        if (!rfsm_json_is(criterion, "decision", "proven"))
            g_string_append_printf(points, "%s %s: %s\n", rfsm_json_text(criterion, "id"),
                                   rfsm_json_is(criterion, "decision", "failed")
                                       ? "is not met"
                                       : "could not be verified",
                                   rfsm_json_text_or(criterion, "evidence", ""));
    RFSM_JSON_EACH (finding, rfsm_json_get(verdict, "findings")) {
        g_string_append_printf(points, "Finding (%s)",
                               rfsm_json_text_or(finding, "severity", "unrated"));
        if (rfsm_json_text(finding, "path"))
            g_string_append_printf(points, " in %s", rfsm_json_text(finding, "path"));
        if (rfsm_json_int(finding, "line", 0))
            g_string_append_printf(points, ":%" PRId64, rfsm_json_int(finding, "line", 0));
        g_string_append_printf(points, ": %s\n", rfsm_json_text_or(finding, "claim", ""));
        if (rfsm_json_text(finding, "fix"))
            g_string_append_printf(points, "  Suggested: %s\n", rfsm_json_text(finding, "fix"));
    }
    if (!points->len)
        return;
    g_string_append(out, "\nA reviewer found:\n\n");
    rfsm_brief_quote(out, points->str);
}

static void add_ci(GString *out, const cJSON *ci)
{
    RFSM_JSON_EACH (job, rfsm_json_get(ci, "jobs")) {
        if (!rfsm_json_is(job, "status", "failed"))
            continue;
        g_autofree char *name = rfsm_text_line(rfsm_json_text(job, "name"), 200);
        g_string_append_printf(out, "\nThe CI job `%s` failed. The end of its log:\n\n", name);
        rfsm_brief_quote(out, rfsm_json_text_or(job, "log", "(none)"));
    }
}

void rfsm_feedback_for_writer(RfsmCall *call, GString *out)
{
    g_autoptr(GPtrArray) notes = since_last_round(call);
    g_autoptr(GString) faults = g_string_new(NULL);
    bool inspected = false; /* what ran before any candidate was no fault of a change */
    for (unsigned i = 0; i < notes->len; i++) {
        const cJSON *note = notes->pdata[i];
        const char *kind = rfsm_json_text(note, "kind");
        if (rfsm_json_is(note, "step", rfsm_call_key(call)))
            continue;
        if (is_writer_call(note) && !rfsm_json_true(note, "ok")) {
            g_autofree char *problem = rfsm_text_line(rfsm_json_text(note, "problem"), 500);
            g_string_append_printf(faults, "\nYour last call did not finish: %s\n", problem);
        } else if (g_str_equal(kind, "candidate")) {
            inspected = true;
            add_gates(faults, note);
        } else if (g_str_equal(kind, "command") &&
                   rfsm_json_true(note, "ok") == ran_on_base(call, note) &&
                   !rfsm_json_is(note, "purpose", "baseline") && !rfsm_series_is_detour(notes, i) &&
                   (inspected || rfsm_json_is(note, "purpose", "command"))) {
            add_command(call, faults, note);
        } else if (g_str_equal(kind, "verdict")) {
            add_verdict(faults, note);
        } else if (g_str_equal(kind, "ci") && note == rfsm_call_latest(call, "ci", RFSM_SPAN_RUN)) {
            add_ci(faults, note);
        }
    }
    if (inspected)
        add_left_out(faults, rfsm_call_latest(call, "candidate", RFSM_SPAN_RUN));
    if (faults->len)
        g_string_append_printf(out,
                               "The work so far is still in the checkout. It was not accepted, for "
                               "these reasons. Mend their causes.\n%s",
                               faults->str);
    rfsm_feedback_guidance(call, out);
}

static void add_saying(GString *out, const char *lead, const char *text)
{
    if (!text)
        return;
    g_string_append_printf(out, "\n%s\n\n", lead);
    rfsm_brief_quote(out, text);
}

void rfsm_feedback_guidance(RfsmCall *call, GString *out)
{
    const cJSON *revision = rfsm_json_get(rfsm_call_plan(call), "revision");
    RFSM_JSON_EACH (text, rfsm_json_get(revision, "earlier"))
        add_saying(
            out, "The person said this of an earlier run, and it still holds:", text->valuestring);
    add_saying(out, "The checkout starts from an earlier run's work. The person wants it revised:",
               rfsm_json_text(revision, "text"));
    g_autoptr(GPtrArray) notes = rfsm_call_notes(call, NULL, RFSM_SPAN_RUN);
    for (unsigned i = 0; i < notes->len; i++) {
        const cJSON *note = notes->pdata[i];
        if (is_writer_call(note))
            add_saying(out, "The writer asked:", rfsm_json_text(note, "question"));
        else if (rfsm_json_is(note, "kind", "steer"))
            add_saying(out,
                       rfsm_json_true(note, "unasked") ? "The person who gave the order says:"
                                                       : "The person who gave the order answers:",
                       rfsm_json_text(note, "text"));
    }
}

void rfsm_feedback_tests(RfsmCall *call, GString *out)
{
    g_autoptr(GPtrArray) notes = since_last_round(call);
    const cJSON *candidate = rfsm_call_latest(call, "candidate", RFSM_SPAN_RUN);
    bool reached = false, tested = false;
    for (unsigned i = 0; i < notes->len; i++) {
        const cJSON *note = notes->pdata[i];
        reached |= note == candidate;
        if (reached && rfsm_json_is(note, "kind", "command") &&
            !rfsm_json_is(note, "purpose", "setup") && !rfsm_json_is(note, "purpose", "baseline")) {
            tested |= rfsm_json_is(note, "purpose", "test") && !ran_on_base(call, note);
            add_command(call, out, note);
        }
    }
    if (!tested)
        g_string_append(out, "\nNo tests have run on this change.\n");
    add_left_out(out, candidate);
    add_list(out,
             "The change touches these tests, or how tests are run. Check that none was weakened:",
             rfsm_json_get(candidate, "tests_touched"));
}

void rfsm_feedback_answers(RfsmCall *call, GString *out)
{
    g_autoptr(GPtrArray) notes = rfsm_call_notes(call, "answer", RFSM_SPAN_RUN);
    g_autoptr(cJSON) latest = cJSON_CreateObject();
    for (unsigned i = 0; i < notes->len; i++)
        rfsm_json_put_copy(latest, rfsm_json_text(notes->pdata[i], "name"),
                           rfsm_json_get(notes->pdata[i], "answers"));
    RFSM_JSON_EACH (step, latest) {
        if (!cJSON_GetObjectItemCaseSensitive(rfsm_call_facts(call), step->string))
            continue;
        RFSM_JSON_EACH (answer, step) {
            g_autofree char *lead = g_strdup_printf("%s.%s:", step->string, answer->string);
            g_autofree char *printed = rfsm_json_canonical(answer);
            add_saying(out, lead, cJSON_IsString(answer) ? answer->valuestring : printed);
        }
    }
}

void rfsm_feedback_claims(RfsmCall *call, GString *out)
{
    g_autoptr(GPtrArray) notes = since_last_round(call);
    if (notes->len && is_writer_call(notes->pdata[0]) &&
        *rfsm_json_text_or(notes->pdata[0], "reply", ""))
        rfsm_brief_quote(out, rfsm_json_text(notes->pdata[0], "reply"));
}

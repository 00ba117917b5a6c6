#include "states/agents/feedback.h"

#include <inttypes.h>

#include "engine/base/text.h"
#include "engine/workflow/fact.h"
#include "states/agents/prompt.h"
#include "states/record/record.h"
#include "states/testing/backing.h"

enum { MAX_LISTED = 50, MAX_CITABLE = 200, PASSING_OUTPUT_BYTES = 2000 };

#define LEAVE_IT                                                                                   \
    " What you did not break is not yours to mend, unless the order is about it: if it is not, "   \
    "leave it alone."

static const RfsmCallNote *as_writer_call(const RfsmNote *note)
{
    const RfsmCallNote *call = RFSM_NOTE_AS(RfsmCallNote, note);
    return call && call->role == RFSM_AGENT_WRITER ? call : NULL;
}

/* The notes from the end of the last round before this step: the writer's last call, or the last
 * note of a child. */
static const RfsmNote *const *since_last_round(RfsmCall *call)
{
    const RfsmNote *const *notes = rfsm_call_record(call)->notes;
    for (size_t i = RFSM_COUNT(notes); i-- > 0;)
        if ((as_writer_call(notes[i]) || RFSM_NOTE_AS(RfsmChildNote, notes[i])) &&
            !g_str_equal(notes[i]->step, rfsm_call_key(call)))
            return notes + i;
    return notes;
}

/* A list in the making. Its heading comes with its first item. */
typedef struct List {
    GString *out;
    const char *heading;
    size_t count, listed;
} List;

/* `line` may be 0, and `detail` NULL. */
static void add_item(List *list, const char *text, int64_t line, const char *detail)
{
    if (!list->listed)
        g_string_append_printf(list->out, "\n%s\n\n", list->heading);
    if (list->listed == MAX_LISTED)
        g_string_append_printf(list->out, "- and %zu more\n", list->count - MAX_LISTED);
    if (list->listed++ >= MAX_LISTED)
        return;
    g_autofree char *shown = rfsm_text_line(text, 500);
    g_string_append_printf(list->out, "- %s", shown);
    if (line)
        g_string_append_printf(list->out, ":%" PRId64, line);
    if (detail)
        g_string_append_printf(list->out, " (%s)", detail);
    g_string_append_c(list->out, '\n');
}

static void add_list(GString *out, const char *heading, RfsmTexts items)
{
    List list = {out, heading, RFSM_COUNT(items)};
    RFSM_EACH (item, items)
        add_item(&list, item, 0, NULL);
}

static void add_left_out(GString *out, const RfsmCandidateNote *candidate)
{
    if (candidate->left_out)
        g_string_append_printf(out,
                               "\nThese new files are not in the change, and no test sees them, as "
                               "git ignores them or set-up made their folder: %s\n",
                               candidate->left_out);
}

static void add_gates(GString *out, const RfsmCandidateNote *candidate)
{
    if (candidate->round > 0 && !RFSM_COUNT(candidate->files) && !RFSM_COUNT(candidate->incomplete))
        g_string_append(out,
                        "\nNo file was changed. Edit the files: a reply alone does nothing.\n");
    add_list(out, "The change could not be taken whole:", candidate->incomplete);
    List secrets = {out, "These look like secrets, and must go:", RFSM_COUNT(candidate->secrets)};
    RFSM_EACH (secret, candidate->secrets)
        add_item(&secrets, secret->path, secret->line, secret->rule);
    add_list(out,
             "These files are out of scope. Put them back as they were:", candidate->out_of_scope);
}

static bool was_red_at_base(const RfsmRecord *record, const RfsmCommandNote *command)
{
    RFSM_EACH (other, command->purpose == RFSM_PURPOSE_TEST ? record->commands : NULL)
        if (other->purpose == RFSM_PURPOSE_BASELINE && g_str_equal(other->run, command->run))
            return !other->ok;
    return false;
}

/* Whether the failing tests have told their own story, so that the command's output adds nothing.
 */
static bool is_explained(const RfsmRecord *record, const RfsmCommandNote *command)
{
    const RfsmTally *tally = command->tests;
    bool named = tally && tally->failed && !tally->problem && command->required &&
                 !command->timed_out && !rfsm_record_ran_on_base(record, command);
    RFSM_EACH (test, named && record->current.tested ? record->current.tested->tests : NULL)
        if (*rfsm_or(test->output, ""))
            return true;
    return false;
}

static void add_command(const RfsmRecord *record, GString *out, const RfsmCommandNote *command)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    bool ok = command->ok, on_base = rfsm_record_ran_on_base(record, command);
    g_string_append_printf(out, "\n`%s` ", command->run);
    if (command->timed_out)
        g_string_append(out, "ran out of time");
    else if (ok || !command->exit)
        g_string_append(out, ok ? "passed" : "failed");
    else
        g_string_append_printf(out, "failed with status %" PRId64, command->exit);
    if (on_base)
        g_string_append(out, " on the old code with only the test files changed");
    if (command->tests)
        g_string_append_printf(out, " (%s)", rfsm_words_of_tally(pool, command->tests));
    g_string_append_c(out, '.');
    bool explained = is_explained(record, command);
    if (on_base && ok)
        g_string_append(out, " So no test shows that the change is needed.");
    else if (!ok && !on_base && !explained && was_red_at_base(record, command))
        g_string_append(out, " It already failed on the base, before any change." LEAVE_IT);
    if (!ok && !command->required)
        g_string_append(out, " It is not required to pass.");
    const char *output = explained ? "" : command->output;
    g_autofree char *shortened = ok ? rfsm_text_excerpt(output, -1, PASSING_OUTPUT_BYTES) : NULL;
    g_string_append(out, *output ? " Its output:\n\n" : "\n");
    if (*output)
        rfsm_prompt_quote(out, shortened ? shortened : output);
}

/* A test's name is the change's own text, so it is quoted with its output. */
static void add_fate(GString *out, const RfsmTestedNote *tested, RfsmFate fate, const char *advice)
{
    g_autoptr(GString) tests = g_string_new(NULL);
    size_t count = 0;
    RFSM_EACH (test, tested->tests) {
        if (test->fate != fate || ++count > MAX_LISTED)
            continue;
        g_string_append_printf(tests, "%s\n", test->name);
        rfsm_text_indent(tests, "    ", "    ", rfsm_or(test->output, ""));
    }
    if (!count)
        return;
    g_string_append_printf(out, "\nEach of these %s.%s\n\n", rfsm_fate_words(fate), advice);
    rfsm_prompt_quote(out, tests->str);
    if (count > MAX_LISTED)
        g_string_append(out, "There are more.\n");
}

static void add_tested(GString *out, const RfsmTestedNote *tested, bool for_writer)
{
    static const char *const advice[RFSM_FATES] = {
        [RFSM_FATE_HELD_OUT] = " You cannot see those. Meet the order in general, and not only in "
                               "the cases that you can see.",
        [RFSM_FATE_RED_ALREADY] = LEAVE_IT,
    };
    for (RfsmFate fate = 0; fate < (for_writer ? RFSM_FATE_FLAKY : RFSM_FATES); fate++)
        add_fate(out, tested, fate, for_writer ? rfsm_or(advice[fate], "") : "");
    if (tested->refused_before)
        g_string_append(out, "\nThese very files failed the tests in an earlier round.\n");
}

/* Gives whether it found anything. */
static bool add_verdict(GString *out, const char *lead, const RfsmVerdictNote *verdict)
{
    g_autoptr(GString) points = g_string_new(NULL);
    RFSM_EACH (criterion, verdict->criteria)
        if (criterion->decision != RFSM_DECIDED_PROVEN)
            g_string_append_printf(
                points, "%s %s: %s\n", criterion->id,
                criterion->decision == RFSM_DECIDED_FAILED ? "is not met" : "could not be verified",
                criterion->evidence);
    RFSM_EACH (finding, verdict->findings) {
        g_string_append_printf(points, "Finding (%s)", rfsm_or(finding->severity, "unrated"));
        if (finding->path)
            g_string_append_printf(points, " in %s", finding->path);
        if (RFSM_OR(finding->line, 0))
            g_string_append_printf(points, ":%" PRId64, finding->line.value);
        g_string_append_printf(points, ": %s\n", finding->claim);
        if (finding->fix)
            g_string_append_printf(points, "  Suggested: %s\n", finding->fix);
    }
    if (!points->len)
        return false;
    g_string_append_printf(out, "\n%s\n\n", lead);
    rfsm_prompt_quote(out, points->str);
    return true;
}

static void add_ci(GString *out, const RfsmCiNote *ci)
{
    RFSM_EACH (job, ci->jobs) {
        if (job->status != RFSM_CI_FAILED)
            continue;
        g_autofree char *name = rfsm_text_line(job->name, 200);
        g_string_append_printf(out, "\nThe CI job `%s` failed. The end of its log:\n\n", name);
        rfsm_prompt_quote(out, rfsm_or(job->log, "(none)"));
    }
}

/* What ran before any candidate was `inspected` was no fault of a change. */
static bool is_fault(const RfsmRecord *record, const RfsmCommandNote *command, bool inspected)
{
    return command->ok == rfsm_record_ran_on_base(record, command) &&
           command->purpose != RFSM_PURPOSE_BASELINE && command->purpose != RFSM_PURPOSE_HOLDOUT &&
           !rfsm_record_is_detour(record, command) &&
           (inspected || command->purpose == RFSM_PURPOSE_COMMAND);
}

/* What the `notes` hold against the work, but for those of the step `own`. */
static void add_faults(GString *out, const RfsmRecord *record, const RfsmNote *const *notes,
                       const char *own)
{
    bool inspected = false;
    RFSM_EACH (note, notes) {
        const RfsmCallNote *last = as_writer_call(note);
        const RfsmCommandNote *command = RFSM_NOTE_AS(RfsmCommandNote, note);
        const RfsmChildNote *child = RFSM_NOTE_AS(RfsmChildNote, note);
        if (rfsm_same(note->step, own))
            continue;
        if (last && !last->ok) {
            g_autofree char *problem = rfsm_text_line(last->problem, 500);
            g_string_append_printf(out, "\nYour last call did not finish: %s\n", problem);
        } else if (RFSM_NOTE_AS(RfsmCandidateNote, note)) {
            inspected = true;
            add_gates(out, RFSM_NOTE_AS(RfsmCandidateNote, note));
        } else if (command && is_fault(record, command, inspected)) {
            add_command(record, out, command);
        } else if (RFSM_NOTE_AS(RfsmTestedNote, note)) {
            add_tested(out, RFSM_NOTE_AS(RfsmTestedNote, note), true);
        } else if (RFSM_NOTE_AS(RfsmVerdictNote, note)) {
            add_verdict(out, "A reviewer found:", RFSM_NOTE_AS(RfsmVerdictNote, note));
        } else if (child && child->outcome && !g_str_equal(child->outcome, "success")) {
            g_autofree char *title = rfsm_text_line(child->title, 200);
            g_string_append_printf(out,
                                   "\nA part of the work ended as %s (%s), and is not here: %s\n",
                                   child->outcome, rfsm_or(child->reason, "no reason"), title);
        } else if (record->ci && note == &record->ci->note) {
            add_ci(out, record->ci);
        }
    }
    if (inspected)
        add_left_out(out, record->candidate);
}

void rfsm_feedback_left_open(const RfsmRecord *record, GString *out)
{
    const RfsmNote *const *notes = record->candidate ? record->notes : NULL;
    while (notes && *notes != &record->candidate->note)
        notes++;
    add_faults(out, record, notes, NULL);
    if (!notes && record->plan->revision)
        g_string_append(out, rfsm_or(record->plan->revision->faults, ""));
}

void rfsm_feedback_for_writer(RfsmCall *call, GString *out)
{
    const RfsmRecord *record = rfsm_call_record(call);
    const RfsmRevision *revision = record->plan->revision;
    g_autoptr(GString) faults = g_string_new(NULL);
    add_faults(faults, record, since_last_round(call), rfsm_call_key(call));
    if (faults->len)
        g_string_append_printf(out,
                               "The work so far is still in the checkout. It was not accepted, for "
                               "these reasons.\n%s",
                               faults->str);
    if (revision && revision->faults && !record->current.tested)
        g_string_append_printf(out,
                               "\nThe checkout starts from an earlier run's work, which left this "
                               "open. Mend it.\n\n%s\n",
                               revision->faults);
    rfsm_feedback_guidance(call, out);
}

/* The reviewer is told too, since a conflict is easily resolved by dropping one side. */
static void add_history(GString *out, const RfsmRevision *revision)
{
    if (revision->own)
        g_string_append(out, "\nThe change includes edits that the person committed by hand. "
                             "They are to stay, unless the order or the person says otherwise.\n");
    if (revision->moved_from)
        g_string_append(out,
                        "\nThe change was moved onto another base, the one in the "
                        "checkout's history. It must work there, and undo nothing of that base.\n");
    List conflicts = {out,
                      "The writer is to resolve these conflicts, keeping what both sides meant, "
                      "and to leave no marker:",
                      RFSM_COUNT(revision->conflicts)};
    RFSM_EACH (conflict, revision->conflicts)
        add_item(&conflicts, conflict->path, 0, conflict->what);
}

static void add_saying(GString *out, const char *lead, const char *text)
{
    if (!text)
        return;
    g_string_append_printf(out, "\n%s\n\n", lead);
    rfsm_prompt_quote(out, text);
}

static void add_decision(GString *out, const RfsmSteer *words)
{
    g_autofree char *question = rfsm_text_line(words->question, 200);
    g_autofree char *lead = g_strdup_printf(
        "Asked \"%s\", the person said %s, and added:", question, words->granted ? "yes" : "no");
    add_saying(out, lead, words->text);
}

/* `asked` says that the writer's own question stands above it. */
static void add_steering(GString *out, const RfsmSteer *steer, bool asked)
{
    bool unasked = RFSM_OR(steer->unasked, false);
    if (unasked || !asked)
        add_saying(out, "Another agent asked:", steer->answers);
    add_saying(out,
               unasked && !steer->answers ? "The person who gave the order says:"
                                          : "The person who gave the order answers:",
               steer->text);
}

void rfsm_feedback_guidance(RfsmCall *call, GString *out)
{
    const RfsmRevision *revision = rfsm_call_plan(call)->revision;
    if (revision)
        add_history(out, revision);
    RFSM_EACH (text, revision ? revision->earlier : NULL)
        add_saying(out, "The person said this of an earlier run, and it still holds:", text);
    add_saying(out, "The checkout starts from an earlier run's work. The person wants it revised:",
               revision ? revision->text : NULL);
    const char *asked = NULL;
    RFSM_EACH (note, rfsm_call_record(call)->notes) {
        const RfsmSteer *steer = RFSM_NOTE_AS(RfsmSteer, note);
        if (as_writer_call(note))
            add_saying(out, "The writer asked:", asked = as_writer_call(note)->question.value);
        else if (steer && steer->question)
            add_decision(out, steer);
        else if (steer)
            add_steering(out, steer, asked != NULL);
    }
}

static bool add_citable(RfsmCall *call, GString *out, RfsmError **err)
{
    RfsmTexts names = NULL;
    if (!rfsm_backing_list(call, &names, err))
        return false;
    g_autoptr(GString) lines = g_string_new(NULL);
    size_t count = RFSM_COUNT(names);
    for (size_t i = 0; i < MIN(count, MAX_CITABLE); i++)
        g_string_append_printf(lines, "%s\n", names[i]);
    if (count) {
        g_string_append_printf(out, "\n%s that ran and passed, the new and the mended first:\n\n",
                               count > MAX_CITABLE ? "Some of the tests" : "The tests");
        rfsm_prompt_quote(out, lines->str);
    }
    return true;
}

bool rfsm_feedback_tests(RfsmCall *call, GString *out, RfsmError **err)
{
    const RfsmRecord *record = rfsm_call_record(call);
    const RfsmCandidateNote *candidate = record->candidate;
    bool current = candidate && candidate->note.seq >= since_last_round(call)[0]->seq;
    bool tested = false;
    RFSM_EACH (command, current ? record->current.commands : NULL) {
        if ((command->purpose != RFSM_PURPOSE_TEST && command->purpose != RFSM_PURPOSE_COMMAND) ||
            rfsm_record_is_detour(record, command))
            continue;
        tested |=
            command->purpose == RFSM_PURPOSE_TEST && !rfsm_record_ran_on_base(record, command);
        add_command(record, out, command);
    }
    if (!tested)
        g_string_append(out, "\nNo tests have run on this change.\n");
    if (!candidate)
        return true;
    if (current && record->current.tested)
        add_tested(out, record->current.tested, false);
    add_left_out(out, candidate);
    List tests = {
        out, "The change touches these tests, or how tests are run. Check that none was weakened:",
        RFSM_COUNT(candidate->tests_touched)};
    RFSM_EACH (file, candidate->tests_touched)
        add_item(&tests, file->path, 0, file->status);
    return !current || add_citable(call, out, err);
}

void rfsm_feedback_verdicts(RfsmCall *call, GString *out)
{
    int number = 0;
    RFSM_EACH (verdict, rfsm_call_record(call)->verdicts) {
        if (!rfsm_call_is_author(call, &verdict->note) || verdict->recalled ||
            verdict->status == RFSM_DECIDED_INVALID)
            continue;
        if (!number)
            g_string_append(out, "The writer has been given these. See first whether each point is "
                                 "mended. Stand by what you passed, unless the change has made it "
                                 "worse or you missed a serious fault.\n");
        g_autofree char *lead =
            g_strdup_printf("In review %d you found this, and passed the rest:", ++number);
        if (!add_verdict(out, lead, verdict))
            g_string_append_printf(out, "\nIn review %d you passed every criterion.\n", number);
    }
}

void rfsm_feedback_findings(RfsmCall *call, GString *out)
{
    RFSM_EACH (verdict, rfsm_call_record(call)->current.verdicts) {
        g_autofree char *lead = g_strdup_printf("`%s` found:", verdict->note.name);
        if (!add_verdict(out, lead, verdict))
            g_string_append_printf(out, "\n`%s` %s.\n", verdict->note.name,
                                   verdict->status == RFSM_DECIDED_INVALID
                                       ? "gave no valid verdict"
                                       : "passed every criterion");
    }
}

static void add_answers(GString *out, const char *step, const cJSON *answers)
{
    RFSM_JSON_EACH (answer, answers) {
        g_autofree char *lead = g_strdup_printf("%s.%s:", step, answer->string);
        g_autofree char *text = rfsm_fact_text(answer);
        add_saying(out, lead, text);
    }
}

void rfsm_feedback_answers(RfsmCall *call, GString *out)
{
    g_autoptr(cJSON) latest = cJSON_CreateObject();
    RFSM_EACH (note, rfsm_call_record(call)->answers)
        if (!rfsm_call_is_beside(call, &note->note)) /* so that opinions stay independent */
            rfsm_json_put_copy(latest, note->note.name, note->answers);
    RFSM_JSON_EACH (step, latest)
        if (cJSON_GetObjectItemCaseSensitive(rfsm_call_facts(call), step->string) &&
            !g_str_equal(step->string, rfsm_call_name(call)))
            add_answers(out, step->string, step);
}

void rfsm_feedback_earlier(RfsmCall *call, GString *out)
{
    int number = 0;
    RFSM_EACH (note, rfsm_call_record(call)->answers) {
        if (!g_str_equal(note->note.name, rfsm_call_name(call)) || note->fallback)
            continue;
        g_string_append_printf(out, "\n## Answer %d\n", ++number);
        add_answers(out, note->note.name, note->answers);
    }
}

void rfsm_feedback_claims(RfsmCall *call, GString *out)
{
    const RfsmNote *const *notes = since_last_round(call);
    const RfsmCallNote *last = notes ? as_writer_call(*notes) : NULL;
    if (last && last->reply && *last->reply)
        rfsm_prompt_quote(out, last->reply);
}

#include "tools/view/story.h"

#include "engine/base/text.h"
#include "states/record/shifts.h"
#include "states/sandbox/reach.h"

#define say g_string_append_printf

/* "a = 1, b = passed" */
static void tell_values(GString *out, const cJSON *values)
{
    RFSM_JSON_EACH (value, values) {
        g_autofree char *json = cJSON_IsArray(value)
                                    ? g_strdup_printf("[%d]", cJSON_GetArraySize(value))
                                    : rfsm_json_canonical(value);
        g_autofree char *shown =
            rfsm_text_line(cJSON_IsString(value) ? value->valuestring : json, 60);
        say(out, "%s = %s%s", value->string, cJSON_IsNull(value) ? "absent" : shown,
            value->next ? ", " : "");
    }
}

static void tell_entered(GString *out, const RfsmEntered *move, bool fully)
{
    say(out, "%s", move->state);
    if (move->reason)
        say(out, " (%s)", move->reason);
    if (fully && move->row)
        say(out, ", by row %s", move->row);
    if (fully && move->guard)
        say(out, ": %s", move->guard);
    if (fully && move->because->child) {
        tell_values(g_string_append(out, " ["), move->because);
        say(out, "]");
    }
}

static void tell_reported(GString *out, const RfsmEvent *event, bool fully)
{
    if (event->step->action->traits & RFSM_TRAIT_RUNS_TESTS &&
        rfsm_json_is(event->reported->facts, "status", "none"))
        say(out, "no tests ran%s", fully ? ": " : "");
    if (fully) {
        say(out, "%s reports ", event->reported->name);
        tell_values(out, event->reported->facts);
    }
}

static void tell_count(GString *out, size_t count, const char *what)
{
    if (count)
        say(out, ", %zu %s", count, what);
}

static void tell_candidate(GString *out, const RfsmCandidateNote *candidate)
{
    RfsmLines lines = rfsm_record_lines(candidate);
    say(out, "tree %.12s: %zu file%s changed, +%llu -%llu", candidate->tree, lines.files,
        lines.files == 1 ? "" : "s", lines.added, lines.removed);
    tell_count(out, RFSM_COUNT(candidate->secrets), "with a secret");
    tell_count(out, RFSM_COUNT(candidate->protected), "protected");
    tell_count(out, RFSM_COUNT(candidate->out_of_scope), "out of scope");
    tell_count(out, RFSM_COUNT(candidate->tests_touched), "of them existing tests");
    tell_count(out, RFSM_COUNT(candidate->incomplete), "unreviewable");
}

/* Briefly, only the first that were refused. `advice`, unless it is NULL, names those. */
static void tell_hosts(GString *out, const RfsmContacts *contacts, const char *advice, bool fully)
{
    enum { FEW = 3 };
    if (advice)
        say(out, "; %s", advice);
    if (!contacts || (advice && !fully))
        return;
    size_t count = RFSM_COUNT(contacts->refused), shown = fully ? count : MIN(count, FEW);
    for (size_t i = 0; i < shown; i++)
        say(out, "%s%s", i ? ", " : "; was refused ", contacts->refused[i]);
    if (shown < count)
        say(out, " and %zu more", count - shown);
    g_autofree char *reached = rfsm_texts_join(contacts->reached, ", ");
    if (fully && *reached)
        say(out, "; reached %s", reached);
}

static void tell_command(GString *out, const RfsmCommandNote *command, bool fully)
{
    g_autofree char *run = rfsm_text_line(command->run, 70);
    g_autofree char *took = rfsm_duration_format(command->ms);
    say(out, "%s `%s` ", rfsm_purpose_names[command->purpose], run);
    if (command->purpose == RFSM_PURPOSE_SETUP && !command->tree)
        say(out, "for the writer ");
    if (command->on_base)
        say(out, "on the base ");
    if (command->ok)
        say(out, "passed in %s", took);
    else if (command->timed_out)
        say(out, "timed out after %s", took);
    else
        say(out, "failed with exit status %d in %s", (int)command->exit, took);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (command->tests)
        say(out, " (%s)", rfsm_words_of_tally(pool, command->tests));
    bool test = command->purpose != RFSM_PURPOSE_SETUP;
    tell_hosts(out, command->hosts,
               command->ok ? NULL : rfsm_reach_advise(pool, command->hosts, NULL, test), fully);
}

static void tell_tested(GString *out, const RfsmTestedNote *tested)
{
    say(out, "tests: %s", rfsm_test_status_names[tested->status]);
    tell_count(out, (size_t)tested->weakened, "weakened");
    tell_count(out, (size_t)tested->flaky, "flaky");
}

static void tell_probe(GString *out, const RfsmProbeNote *probe)
{
    say(out, "%s %s %s keep to its policy", rfsm_agent_role_names[probe->role], probe->agent,
        probe->policy_met ? "can" : "cannot");
    if (probe->role == RFSM_AGENT_REVIEWER)
        say(out, ", and is %sread-only", probe->read_only ? "" : "not ");
    tell_hosts(out, probe->hosts, NULL, true);
}

static void tell_call(GString *out, const RfsmCallNote *call, bool fully)
{
    say(out, "%s %s", rfsm_agent_role_names[call->role], call->agent);
    if (call->in_place_of)
        say(out, ", in place of %s,", call->in_place_of);
    say(out, " %s", call->ok ? "answered" : "did not finish");
    if (rfsm_shifts_is_refusal(call))
        say(out, " (%s)", rfsm_end_names[call->end]);
    if (call->spent.tokens.known)
        say(out, ", %lld tokens", (long long)call->spent.tokens.value);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    /* A call that pauses the run has the same in its hint. */
    bool failed = call->end == RFSM_END_FAILED || call->end == RFSM_END_TIMED_OUT;
    tell_hosts(out, call->hosts,
               failed ? rfsm_reach_advise(pool, call->hosts, call->agent, false) : NULL, fully);
}

static void tell_verdict(GString *out, const RfsmVerdictNote *verdict)
{
    say(out, "%s: %s", verdict->note.name, rfsm_decision_names[verdict->status]);
    size_t proven = 0, findings = RFSM_COUNT(verdict->findings);
    RFSM_EACH (criterion, verdict->criteria)
        proven += criterion->decision == RFSM_DECIDED_PROVEN;
    if (*verdict->criteria)
        say(out, ", %zu of %zu criteria proven", proven, RFSM_COUNT(verdict->criteria));
    tell_count(out, findings, findings == 1 ? "finding" : "findings");
    tell_count(out, (size_t)verdict->serious, "serious");
    if (verdict->recalled)
        say(out, ", as it was for this tree before");
}

static void tell_answer(GString *out, const RfsmAnswerNote *answer)
{
    say(out, "%s: ", answer->note.name);
    tell_values(out, answer->answers);
}

static void tell_delivery(GString *out, const RfsmDeliveryNote *delivery)
{
    if (delivery->branch)
        say(out, "commit %.12s on %s", rfsm_or(delivery->commit, "?"), delivery->branch);
    else
        say(out, "tree %.12s %s", delivery->tree,
            delivery->to_parent ? "handed to the parent" : "applied in place");
}

static void tell_child(GString *out, const RfsmChildNote *child, bool fully)
{
    if (!child->hash)
        say(out, "child %s starts: %s", child->run, child->title);
    else if (child->outcome || fully)
        say(out, "child %s %s %s", child->run, child->outcome ? "ended in" : "is in",
            rfsm_or(child->state, "no state"));
    if (child->outcome && child->reason)
        say(out, " (%s)", child->reason);
    if (child->hash && fully)
        say(out, ", at event %d, hash %.12s", (int)child->events, child->hash);
}

static void tell_note(GString *out, const RfsmNote *note, bool fully)
{
#define AS(T) RFSM_NOTE_AS(T, note)
    const RfsmPublicationNote *pushed = AS(RfsmPublicationNote);
    if (AS(RfsmCandidateNote))
        tell_candidate(out, AS(RfsmCandidateNote));
    else if (AS(RfsmCommandNote))
        tell_command(out, AS(RfsmCommandNote), fully);
    else if (AS(RfsmTestedNote) &&
             (fully || AS(RfsmTestedNote)->weakened || AS(RfsmTestedNote)->flaky))
        tell_tested(out, AS(RfsmTestedNote));
    else if (AS(RfsmProbeNote) && fully)
        tell_probe(out, AS(RfsmProbeNote));
    else if (AS(RfsmCallNote))
        tell_call(out, AS(RfsmCallNote), fully);
    else if (AS(RfsmVerdictNote))
        tell_verdict(out, AS(RfsmVerdictNote));
    else if (AS(RfsmAnswerNote))
        tell_answer(out, AS(RfsmAnswerNote));
    else if (AS(RfsmDeliveryNote))
        tell_delivery(out, AS(RfsmDeliveryNote));
    else if (AS(RfsmChildNote))
        tell_child(out, AS(RfsmChildNote), fully);
    else if (AS(RfsmChoiceNote))
        say(out, "keeps the tree of %s: %s", AS(RfsmChoiceNote)->run, AS(RfsmChoiceNote)->why);
    else if (AS(RfsmForgeNote))
        say(out, "%s %s", AS(RfsmForgeNote)->merged ? "merged" : "commented on",
            AS(RfsmForgeNote)->url);
    else if (pushed)
        say(out, "pushed %.12s to %s %s", pushed->commit, pushed->branch, rfsm_or(pushed->url, ""));
    else if (AS(RfsmCiNote))
        say(out, "CI of %.12s: %s", AS(RfsmCiNote)->commit,
            rfsm_ci_statuses[AS(RfsmCiNote)->status]);
    else if (AS(RfsmNotice) || AS(RfsmSteer))
        say(out, "%s: %s", note->kind, AS(RfsmSteer) ? AS(RfsmSteer)->text : AS(RfsmNotice)->text);
    else if (fully)
        say(out, "notes %s", note->kind);
}

static void tell_sleep(GString *out, const RfsmPaused *pause)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    say(out, "sleeps until %s (%s): %s", rfsm_words_of_time(pool, pause->wakes_at), pause->kind,
        pause->request.message);
}

/* What a brief telling leaves out. */
static void tell_routine(GString *out, const RfsmEvent *event)
{
    if (event->sealed)
        say(out, "plan %.12s under the workflow %s: %s", event->sealed->digest,
            rfsm_json_text_or(event->sealed->plan, "workflow.name", "?"),
            rfsm_json_text(event->sealed->plan, "order.title"));
    else if (event->started)
        say(out, "%s begins", event->started->name);
    else if (event->paused)
        say(out, "waits (%s): %s", event->paused->kind, event->paused->request.message);
    else if (event->ended)
        say(out, "ended: %s", event->ended->outcome);
    else
        say(out, "%s", rfsm_event_types[event->type].name);
}

char *rfsm_story_line(const RfsmEvent *event, RfsmTelling telling)
{
    g_autoptr(GString) out = g_string_new(NULL);
    bool fully = telling == RFSM_TELL_FULLY;
    const RfsmAnswered *answer = event->answered;
    if (event->entered)
        tell_entered(out, event->entered, fully);
    else if (event->note)
        tell_note(out, event->note, fully);
    else if (event->reported)
        tell_reported(out, event, fully);
    else if (event->failed)
        say(out, "%s failed: %s", event->failed->name, event->failed->error.message);
    else if (answer && (fully || rfsm_same(answer->who.channel, "timeout")))
        say(out, "%s %.12s by %s (%s)", answer->granted ? "granted" : "declined", answer->digest,
            rfsm_or(answer->who.by, "nobody"), rfsm_or(answer->who.channel, "?"));
    else if (event->paused && event->paused->wakes_at)
        tell_sleep(out, event->paused);
    else if (event->stopped)
        say(out, "stopped by %s (%s)", rfsm_or(event->stopped->by, "?"),
            rfsm_or(event->stopped->channel, "?"));
    else if (fully)
        tell_routine(out, event);
    g_autofree char *line = rfsm_text_line(out->str, 600);
    return out->len ? g_strconcat(event->entered || event->sealed ? "" : "  ", line, NULL) : NULL;
}

#include "states/agents/agent_call.h"

#include "adapters/agents/reply.h"
#include "engine/base/file.h"
#include "engine/workflow/defaults.h"
#include "states/agents/agent_sandbox.h"
#include "states/agents/lineup.h"
#include "states/agents/probe.h"
#include "states/agents/remarks.h"
#include "states/agents/validation.h"
#include "states/commands/hidden.h"
#include "states/record/cast.h"
#include "states/record/shifts.h"
#include "states/workspace/workspace.h"

enum { REPLY_BYTES = 8000, ERROR_BYTES = 2000, MAX_REPLY_BYTES = 64 << 20, MOST_IDLE_CALLS = 3 };

static const RfsmField question_field = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS({"question", RFSM_TYPE_TEXT, .required = true}),
};

static const RfsmField already_met_field = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS({"already_met", RFSM_TYPE_TEXT, .required = true}),
};

static const char tool_section[] =
    "\n# Trying it\n\n"
    "Before you reply, you can run the change in a throw-away copy with the tool `validate` of the "
    "MCP\nserver `validation`. Use it where a run would settle what reading leaves in doubt.\n";

static const char relief_section[] =
    "\n# Taking over\n\n"
    "Another agent has had this order before you, and may have been cut off in the middle of it. "
    "Whatever\nit did is in the current folder. Look at that first, and keep what is right.\n";

/* An agent's turn: one call of it, in the making. */
typedef struct Turn {
    RfsmCall *call;
    bool writes;
    const char *prompt;
    const RfsmField *form;
    RfsmMaybeInt heard; /* how many `steer` notes the agent has been handed */
    RfsmAnswer *answer;

    /* Of one agent's attempt at it. */
    const RfsmAgent *agent;
    const char *in_place_of;
    const char *stem; /* of its files, from the run's folder */
    int64_t began_us;
    const RfsmContacts *hosts;
    const char *hidden; /* what it has missed of the user's files, and the cure */
} Turn;

bool rfsm_agent_call_is_finished(const RfsmCallNote *note)
{
    return note->end < RFSM_END_RATE_LIMITED;
}

static RfsmAgentRole role_of(const Turn *turn)
{
    return turn->writes ? RFSM_AGENT_WRITER : RFSM_AGENT_REVIEWER;
}

static void on_progress(const char *text, void *user)
{
    const Turn *turn = user;
    rfsm_remarks_add(rfsm_call_folder(turn->call), rfsm_call_name(turn->call), text);
    rfsm_call_progress(turn->call, "%s: %s", turn->agent->name, text);
}

static bool on_approve(const char *message, RfsmTexts items, int64_t timeout_ms, bool *granted,
                       void *user, RfsmError **err)
{
    const Turn *turn = user;
    RfsmAnswered answer = {0};
    bool asked = rfsm_call_await(turn->call, "permission", &(RfsmQuestion){message, .items = items},
                                 timeout_ms, &answer, err);
    *granted = answer.granted;
    return asked;
}

static bool on_hear(char **text, void *user, RfsmError **err)
{
    Turn *turn = user;
    if (!rfsm_call_collect(turn->call, err))
        return false;
    const RfsmSteer *const *steers = rfsm_call_record(turn->call)->steers;
    if (turn->heard.value < (int64_t)RFSM_COUNT(steers))
        *text = g_strdup(steers[turn->heard.value++]->text);
    return true;
}

static char *path_of(const RfsmCall *call, const char *stem, const char *suffix)
{
    return g_strconcat(rfsm_call_folder(call), "/", stem, suffix, NULL);
}

static bool keep(const Turn *turn, const char *suffix, const char *text, RfsmError **err)
{
    g_autofree char *path = path_of(turn->call, turn->stem, suffix);
    g_autofree char *masked = rfsm_secrets_mask(text ? text : "", -1);
    return rfsm_file_write(path, masked, -1, 0600, err);
}

static int64_t round_of(RfsmCall *call)
{
    return MAX(rfsm_call_record(call)->rounds, 1);
}

static cJSON *describe_request(RfsmCall *call)
{
    cJSON *request = cJSON_CreateObject();
    rfsm_json_put_text(request, "run", rfsm_call_run(call));
    rfsm_json_put_text(request, "step", rfsm_call_name(call));
    rfsm_json_put_int(request, "round", round_of(call));
    rfsm_json_put(request, "criteria",
                  RFSM_WRITE_LIST(RfsmCriterion, rfsm_call_plan(call)->order.criteria));
    return request;
}

static void set_limits(RfsmTask *task, const RfsmCall *call)
{
    const RfsmBudget *budget = &rfsm_call_plan(call)->budget;
    RfsmAllowance left = rfsm_call_allowance(call);
    int64_t allowed = MIN(RFSM_OR(budget->call_timeout, INT32_MAX), left.time_ms);
    int64_t asked = rfsm_json_int(rfsm_call_params(call), "timeout", allowed);
    task->timeout_ms = MAX(MIN(asked, allowed), 1);
    task->max_tokens = MIN(RFSM_OR(budget->tokens_per_call, INT64_MAX), left.tokens);
    task->max_cost = left.cost;
}

/* A reviewer always starts afresh, and a `fresh` writer does in each round. So does one that has
 * been refused again and again, for each try has left a copy of the prompt in its conversation. */
static void continue_conversation(RfsmTask *task, const Turn *turn)
{
    const RfsmCallNote *const *earlier = rfsm_json_true(rfsm_call_params(turn->call), "fresh")
                                             ? RFSM_CALL_NOTES(turn->call, RfsmCallNote)
                                             : rfsm_call_record(turn->call)->calls;
    const RfsmCallNote *last = NULL;
    int idle = 0;
    RFSM_EACH (note, turn->writes ? earlier : NULL) {
        if (note->role == RFSM_AGENT_WRITER && note->session &&
            g_str_equal(note->agent, turn->agent->name)) {
            last = note;
            idle = rfsm_shifts_is_idle(note) ? idle + 1 : 0;
        }
    }
    if (last && idle < MOST_IDLE_CALLS) {
        task->session = last->session;
        task->totals = last->totals;
    }
}

/* Whether the files may hold work of an agent that this writer relieves, or is relieved by. */
static bool takes_over(const Turn *turn)
{
    bool other = false;
    RFSM_EACH (note, turn->writes ? rfsm_call_record(turn->call)->calls : NULL) {
        bool own = g_str_equal(note->agent, turn->agent->name);
        if (note->role == RFSM_AGENT_WRITER && !(own && rfsm_shifts_is_refusal(note)))
            other = !own && (note->in_place_of || turn->in_place_of);
    }
    return other;
}

/* What stands in for its program's settings folder. A writer's holds its conversations. */
static const char *home_of(RfsmPool *pool, const Turn *turn, const char *folder)
{
    if (!turn->writes)
        return rfsm_pool_printf(pool, "%s/homes/agents/%s", folder, turn->stem);
    g_autofree char *name = g_uri_escape_string(turn->agent->name, NULL, false);
    return rfsm_pool_printf(pool, "%s/homes/agents/%s%s", folder,
                            g_str_equal(name, turn->agent->provider) ? "" : "named-", name);
}

static bool put_task(Turn *turn, RfsmTalk *talk, RfsmError **err)
{
    RfsmCall *call = turn->call;
    g_autoptr(cJSON) request = describe_request(call);
    g_autofree char *transcript = path_of(call, turn->stem, ".log");
    RfsmTask task = {
        .prompt = turn->prompt,
        .form = turn->form,
        .request = request,
        .transcript = transcript,
        .progress = on_progress,
        .approve = on_approve,
        .hear = turn->writes ? on_hear : NULL,
        .user = turn,
    };
    set_limits(&task, call);
    continue_conversation(&task, turn);
    RfsmAnswer *answer = turn->answer;
    if (!rfsm_talk_call(talk, &task, answer, err))
        return false;
    bool lost = !answer->session && answer->end == RFSM_END_FAILED;
    if (!task.session || !(lost || rfsm_answer_is_overfull(answer)))
        return true;
    /* Every prompt is whole, so little is lost with a conversation. */
    task.session = NULL;
    task.totals = NULL;
    return rfsm_call_notice(
               call, err,
               "The writer could not continue its conversation, and starts a new one.") &&
           rfsm_talk_call_again(talk, &task, answer, err);
}

static bool work(Turn *turn, RfsmError **err)
{
    RfsmCall *call = turn->call;
    g_autoptr(RfsmWorkspace) workspace = turn->writes
                                             ? rfsm_workspace_writer(call, err)
                                             : rfsm_workspace_clean(call, NULL, RFSM_USE_READ, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (!workspace || !rfsm_validation_start(pool, call, err))
        return false;
    const char *validation = rfsm_validation_place(call);
    if (validation && !turn->writes)
        turn->prompt = rfsm_pool_printf(rfsm_call_pool(call), "%s%s", turn->prompt, tool_section);
    if (takes_over(turn))
        turn->prompt = rfsm_pool_printf(rfsm_call_pool(call), "%s%s", turn->prompt, relief_section);
    if (!keep(turn, ".prompt.md", turn->prompt, err))
        return false;
    RfsmSandboxSpec spec =
        rfsm_workspace_spec(call, workspace, turn->writes ? RFSM_ROLE_WRITER : RFSM_ROLE_REVIEWER);
    const char *folder = home_of(pool, turn, spec.folder);
    RfsmTalk *talk = rfsm_agent_sandbox_open(pool, &spec, turn->agent, folder, validation, err);
    if (!talk)
        return false;
    bool called = put_task(turn, talk, err);
    turn->hosts = rfsm_passage_contacts(rfsm_call_pool(call), talk->place.sandbox->passage);
    if (called && turn->answer->end == RFSM_END_FAILED && !turn->agent->metered &&
        !RFSM_COUNT(RFSM_CALL_NOTES(call, RfsmCallNote)) && round_of(call) <= 1)
        turn->hidden = rfsm_hidden_find_for_agent(rfsm_call_pool(call), &spec, talk->place.sandbox,
                                                  turn->answer->errors);
    if (!called || !rfsm_role_collect(talk->place.sandbox, err))
        return false;
    /* On a full disk, even an agent that says that it is done may have lost what it wrote. */
    const RfsmAnswer *answer = turn->answer;
    return rfsm_file_check_room(spec.folder, answer->end == RFSM_END_DONE ? NULL : answer->errors,
                                err);
}

static const char *excerpt(RfsmPool *pool, const char *text, size_t limit)
{
    return text ? g_strstrip(rfsm_pool_text(pool, rfsm_secrets_excerpt(text, -1, limit))) : NULL;
}

static bool record(const Turn *turn, RfsmError **err)
{
    const RfsmAnswer *answer = turn->answer;
    /* What was sent during the call is noted before it, and so before any question that it asks. */
    if (!keep(turn, ".reply.md", answer->reply, err) ||
        (turn->writes && !rfsm_call_collect(turn->call, err)))
        return false;
    RfsmPool *pool = rfsm_call_pool(turn->call);
    const RfsmAgent *agent = turn->agent;
    RfsmCallNote note = {
        .role = role_of(turn),
        .agent = agent->name,
        .in_place_of = turn->in_place_of,
        .provider = agent->provider,
        .model = agent->model,
        .effort = agent->effort,
        .metered = agent->metered,
        .round = round_of(turn->call),
        .ok = answer->end == RFSM_END_DONE,
        .end = answer->end,
        .problem = excerpt(pool, answer->problem, ERROR_BYTES),
        .reply = excerpt(pool, answer->reply, REPLY_BYTES),
        .errors = excerpt(pool, answer->errors, ERROR_BYTES),
        .session = answer->session,
        .files = turn->stem,
        .heard = {turn->heard.known, turn->heard.value - answer->unheard},
        .policy = answer->policy,
        .totals = answer->totals,
        /* What is not known is null, never zero. */
        .usage = answer->counted ? &answer->usage : NULL,
        .spent = {{answer->counted, rfsm_usage_tokens(&answer->usage)},
                  {answer->priced, answer->cost}},
        .hosts = turn->hosts,
        .resets_at = answer->resets_at,
    };
    note.resets_at = rfsm_setback_reset(rfsm_call_plan(turn->call), &note);
    if (rfsm_shifts_is_idle(&note))
        note.spent.idle_ms = (g_get_monotonic_time() - turn->began_us) / 1000;
    if (turn->writes && note.ok && answer->reply) {
        g_autoptr(cJSON) asked = rfsm_reply_read(answer->reply, &question_field, NULL);
        note.question =
            (RfsmMaybeText){true, excerpt(pool, rfsm_json_text(asked, "question"), ERROR_BYTES)};
        g_autoptr(cJSON) met = rfsm_reply_read(answer->reply, &already_met_field, NULL);
        note.already_met = excerpt(pool, rfsm_json_text(met, "already_met"), ERROR_BYTES);
    }
    return RFSM_CALL_NOTE(turn->call, RfsmCallNote, &note, err);
}

/* A program that rfsm cannot read does not say that it has missed its model. Its failure after a
 * refusal is taken for that, unless the step has waited for the same hosts before. */
static bool was_cut_off(const Turn *turn)
{
    RfsmEnd end = turn->answer->end;
    if (turn->agent->metered || !turn->hosts ||
        (end != RFSM_END_FAILED && end != RFSM_END_TIMED_OUT))
        return false;
    RFSM_EACH (host, turn->hosts->refused) {
        bool known = false;
        RFSM_EACH (note, RFSM_CALL_NOTES(turn->call, RfsmCallNote))
            known |= note->hosts && rfsm_texts_have(note->hosts->refused, host);
        if (!known)
            return true;
    }
    return false;
}

/* An RfsmAttempt at the Turn `user`, of which it changes only the answer. */
static RfsmEnding take_turn(const RfsmAgent *agent, const char *in_place_of, RfsmSetback *setback,
                            void *user, RfsmError **err)
{
    RfsmCall *call = ((const Turn *)user)->call;
    RfsmPool *pool = rfsm_call_pool(call);
    Turn *turn = RFSM_COPY(pool, Turn, (const Turn *)user);
    RfsmAnswer *answer = turn->answer;
    rfsm_answer_clear(answer);
    turn->agent = agent;
    turn->in_place_of = in_place_of;
    turn->began_us = g_get_monotonic_time();
    turn->stem = rfsm_pool_printf(pool, "calls/%s.%zu", rfsm_call_key(call),
                                  RFSM_COUNT(RFSM_CALL_NOTES(call, RfsmCallNote)) + 1);
    RfsmProbe probe = {0};
    if (!rfsm_probe_agent(call, agent, turn->writes, &probe, err)) {
        if (!probe.unreachable)
            return RFSM_FAILED;
        const RfsmError *cause = RFSM_KEEP(pool, g_steal_pointer(err), rfsm_error_free);
        *setback = (RfsmSetback){"unavailable", cause->message, cause->hint, cause->passing};
        return RFSM_PAUSED;
    }
    bool worked = true;
    if (probe.read_only && probe.policy_met)
        worked = work(turn, err);
    else
        *answer =
            (RfsmAnswer){.end = RFSM_END_MISMATCH, .problem = g_strdup("its probe fails now")};
    /* A call that was interrupted, or whose files did not come back, has spent too. */
    if (!worked)
        answer->end = RFSM_END_INTERRUPTED;
    bool fenced = worked && (turn->hidden || was_cut_off(turn));
    if (fenced)
        answer->end = RFSM_END_OUTAGE;
    if (((worked || answer->policy) && !record(turn, err)) || !worked)
        return RFSM_FAILED;
    if (answer->end < RFSM_END_RATE_LIMITED)
        return RFSM_REPORTED;
    *setback =
        rfsm_setback_of(pool, agent, RFSM_LAST(RFSM_CALL_NOTES(call, RfsmCallNote)), turn->hidden);
    setback->passing &= !fenced; /* what the sandbox withholds does not come by itself */
    return RFSM_PAUSED;
}

RfsmEnding rfsm_agent_call_writer(RfsmCall *call, const char *prompt, RfsmError **err)
{
    g_auto(RfsmAnswer) answer = {0};
    Turn turn = {call, .writes = true, .prompt = prompt, .answer = &answer,
                 .heard = {true, (int64_t)RFSM_COUNT(rfsm_call_record(call)->steers)}};
    return rfsm_lineup_call(call, true, take_turn, &turn, err);
}

/* The note of this step's finished call number `attempt` (from 0) since its last answer, or NULL.
 */
static const RfsmCallNote *finished_call(const RfsmCall *call, int attempt)
{
    const RfsmAnswerNote *answer = RFSM_LAST(RFSM_CALL_NOTES(call, RfsmAnswerNote));
    RFSM_EACH (note, RFSM_CALL_NOTES(call, RfsmCallNote))
        if (rfsm_agent_call_is_finished(note) && (!answer || note->note.seq > answer->note.seq) &&
            attempt-- == 0)
            return note;
    return NULL;
}

/* `reply` is NULL if the call was made before a resume. */
static const void *read_reply(const RfsmCall *call, const RfsmInquiry *question,
                              const RfsmCallNote *note, const char *reply, RfsmError **err)
{
    if (!note->ok)
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_AGENT, NULL, "%s", rfsm_or(note->problem, "it failed")));
    g_autofree char *path = path_of(call, note->files, ".reply.md");
    g_autofree char *kept = reply ? NULL : rfsm_file_read(path, MAX_REPLY_BYTES, NULL, err);
    reply = rfsm_or(reply, kept);
    if (!reply || (question->own_words && !rfsm_reply_is_own(reply, question->prompt, err)))
        return NULL;
    return question->read(call, reply, question->form, err);
}

bool rfsm_agent_call_can_afford(const RfsmCall *call)
{
    RfsmAllowance left = rfsm_call_allowance(call);
    return left.tokens > 0 && left.cost > 0 && left.time_ms > 0;
}

bool rfsm_agent_call_is_behind(RfsmCall *call, const RfsmCallNote *note)
{
    return RFSM_OR(note->heard, 0) < (int64_t)RFSM_COUNT(rfsm_call_record(call)->steers) &&
           rfsm_agent_call_can_afford(call) && note->end != RFSM_END_MISMATCH;
}

const void *rfsm_agent_call_read_json(const RfsmCall *call, const char *reply,
                                      const RfsmField *form, RfsmError **err)
{
    return rfsm_pool_json(rfsm_call_pool(call), rfsm_reply_read(reply, form, err));
}

RfsmEnding rfsm_agent_call_reader(RfsmCall *call, const RfsmInquiry *question, const void **value,
                                  const char **problem, RfsmError **err)
{
    g_autoptr(GString) prompt = g_string_new(question->prompt);
    for (int attempt = 0;
         attempt < RFSM_CAST_READER_TRIES && (!attempt || rfsm_agent_call_can_afford(call));
         attempt++) {
        g_auto(RfsmAnswer) answer = {0};
        Turn turn = {call, .prompt = prompt->str, .form = question->form, .heard = question->heard,
                     .answer = &answer};
        RfsmEnding ending = finished_call(call, attempt)
                                ? RFSM_REPORTED
                                : rfsm_lineup_call(call, false, take_turn, &turn, err);
        if (ending != RFSM_REPORTED)
            return ending;
        const RfsmCallNote *note = finished_call(call, attempt);
        if (note->end == RFSM_END_MISMATCH) {
            rfsm_fail(err, RFSM_ERROR_REFUSED,
                      "check the agent's model and settings in your own config",
                      "the reviewer, %s, did not keep to its policy: %s", note->agent,
                      rfsm_or(note->problem, ""));
            return rfsm_call_fail(call, RFSM_FAILURE_BREACH);
        }
        g_autoptr(RfsmError) fault = NULL;
        *problem = NULL;
        *value = read_reply(call, question, note, answer.reply, &fault);
        if (*value)
            break;
        g_autofree char *whole = g_strjoin("; ", fault->message, fault->hint, NULL);
        *problem =
            rfsm_pool_text(rfsm_call_pool(call), rfsm_secrets_excerpt(whole, -1, ERROR_BYTES));
        g_string_append_printf(
            prompt,
            "\nThis is the second and last request. The first reply could not be "
            "used: %s\n",
            *problem);
    }
    return RFSM_REPORTED;
}

#include "states/agents/consult.h"

#include <string.h>

#include "adapters/agents/reply.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/workflow/defaults.h"
#include "states/agents/agent_sandbox.h"
#include "states/agents/proof.h"
#include "states/agents/step_agents.h"
#include "states/record/traits.h"
#include "states/workspace/workspace.h"

enum { REPLY_BYTES = 8000, ERROR_BYTES = 2000, MAX_REPLY_BYTES = 64 << 20, READER_ATTEMPTS = 2 };

static const RfsmField question_field = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS({"question", RFSM_TYPE_TEXT, .required = true}),
};

/* One call in the making. */
typedef struct Consultation {
    RfsmCall *call;
    const cJSON *agent;
    bool writes;
    const char *prompt;
    const RfsmField *form;
    char *stem;     /* of its files, from the run's folder */
    unsigned heard; /* how many `steer` notes the agent has been handed */
    RfsmAnswer answer;
} Consultation;

static void consultation_clear(Consultation *consultation)
{
    g_free(consultation->stem);
    rfsm_answer_clear(&consultation->answer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Consultation, consultation_clear)

RfsmEnd rfsm_consult_end(const cJSON *note)
{
    for (RfsmEnd end = 0; rfsm_end_names[end]; end++)
        if (rfsm_json_is(note, "end", rfsm_end_names[end]))
            return end;
    return RFSM_END_INTERRUPTED;
}

bool rfsm_consult_is_finished(const cJSON *note)
{
    return rfsm_consult_end(note) < RFSM_END_RATE_LIMITED;
}

static const char *role_of(const Consultation *consultation)
{
    return consultation->writes ? "writer" : "reviewer";
}

static void on_progress(const char *line, void *user)
{
    const Consultation *consultation = user;
    rfsm_call_progress(consultation->call, "%s: %s", rfsm_json_text(consultation->agent, "name"),
                       line);
}

static bool on_approve(const cJSON *request, int64_t timeout_ms, bool *granted, void *user,
                       RfsmError **err)
{
    const Consultation *consultation = user;
    return rfsm_call_await(consultation->call, "permission", request, timeout_ms, granted, err);
}

static bool on_hear(char **text, void *user, RfsmError **err)
{
    Consultation *consultation = user;
    if (!rfsm_call_collect(consultation->call, err))
        return false;
    g_autoptr(GPtrArray) steers = rfsm_call_notes(consultation->call, "steer", RFSM_SPAN_RUN);
    if (consultation->heard < steers->len)
        *text = g_strdup(rfsm_json_text(steers->pdata[consultation->heard++], "text"));
    return true;
}

static char *path_of(const RfsmCall *call, const char *stem, const char *suffix)
{
    return g_strconcat(rfsm_call_folder(call), "/", stem, suffix, NULL);
}

static bool keep(const Consultation *consultation, const char *suffix, const char *text,
                 RfsmError **err)
{
    g_autofree char *path = path_of(consultation->call, consultation->stem, suffix);
    g_autofree char *masked = rfsm_secrets_mask(text ? text : "", -1);
    return rfsm_file_write(path, masked, -1, 0600, err);
}

static int round_of(const RfsmCall *call)
{
    return MAX(rfsm_call_count(call, RFSM_TRAIT_CALLS_WRITER), 1);
}

static cJSON *describe_request(const RfsmCall *call)
{
    cJSON *request = cJSON_CreateObject();
    rfsm_json_put_text(request, "run", rfsm_call_run(call));
    rfsm_json_put_text(request, "step", rfsm_call_name(call));
    rfsm_json_put_int(request, "round", round_of(call));
    rfsm_json_put_copy(request, "criteria", rfsm_json_get(rfsm_call_plan(call), "order.criteria"));
    return request;
}

static void set_limits(RfsmTask *task, const RfsmCall *call)
{
    const cJSON *budget = rfsm_json_get(rfsm_call_plan(call), "budget");
    RfsmAllowance left = rfsm_call_allowance(call);
    int64_t allowed = MIN(rfsm_json_int(budget, "call_timeout", INT32_MAX), left.time_ms);
    int64_t asked = rfsm_json_int(rfsm_call_params(call), "timeout", allowed);
    task->timeout_ms = MAX(MIN(asked, allowed), 1);
    task->max_tokens = MIN(rfsm_json_int(budget, "tokens_per_call", INT64_MAX), left.tokens);
    task->max_cost = left.cost;
}

/* A reviewer always starts afresh. */
static void continue_conversation(RfsmTask *task, const Consultation *consultation)
{
    g_autoptr(GPtrArray) calls = rfsm_call_notes(consultation->call, "call", RFSM_SPAN_RUN);
    for (unsigned i = 0; consultation->writes && i < calls->len; i++) {
        const cJSON *note = calls->pdata[i];
        if (rfsm_json_is(note, "role", "writer") && rfsm_json_text(note, "session") &&
            rfsm_json_is(note, "agent", rfsm_json_text(consultation->agent, "name"))) {
            task->session = rfsm_json_text(note, "session");
            task->totals = rfsm_json_get(note, "totals");
        }
    }
}

static bool put_task(Consultation *consultation, RfsmTalk *talk, RfsmError **err)
{
    RfsmCall *call = consultation->call;
    g_autoptr(cJSON) request = describe_request(call);
    g_autofree char *transcript = path_of(call, consultation->stem, ".log");
    RfsmTask task = {
        .prompt = consultation->prompt,
        .form = consultation->form,
        .request = request,
        .transcript = transcript,
        .progress = on_progress,
        .approve = on_approve,
        .hear = consultation->writes ? on_hear : NULL,
        .user = consultation,
    };
    set_limits(&task, call);
    continue_conversation(&task, consultation);
    RfsmAnswer *answer = &consultation->answer;
    if (!rfsm_talk_call(talk, &task, answer, err))
        return false;
    if (!task.session || answer->session || answer->end != RFSM_END_FAILED)
        return true;
    /* Every prompt is whole, so little is lost with a conversation. */
    task.session = NULL;
    task.totals = NULL;
    return rfsm_call_notice(
               call, err,
               "The writer could not continue its conversation, and starts a new one.") &&
           rfsm_talk_call(talk, &task, answer, err);
}

static bool work(Consultation *consultation, RfsmError **err)
{
    RfsmCall *call = consultation->call;
    g_autoptr(RfsmWorkspace) workspace = consultation->writes
                                             ? rfsm_workspace_writer(call, err)
                                             : rfsm_workspace_clean(call, NULL, RFSM_USE_READ, err);
    if (!workspace || !keep(consultation, ".prompt.md", consultation->prompt, err))
        return false;
    RfsmSandboxSpec spec = {
        .plan = rfsm_call_plan(call),
        .role = consultation->writes ? RFSM_ROLE_WRITER : RFSM_ROLE_REVIEWER,
        .checkout = workspace->path,
        .mounts = workspace->mounts,
        .folder = rfsm_call_folder(call),
    };
    g_autofree char *folder =
        g_strdup_printf("%s/homes/agents/%s", spec.folder,
                        consultation->writes ? rfsm_json_text(consultation->agent, "provider")
                                             : consultation->stem);
    g_auto(RfsmAgentSandbox) sandboxed = {0};
    if (!rfsm_agent_sandbox_init(&sandboxed, &spec, consultation->agent, folder, err) ||
        !put_task(consultation, sandboxed.talk, err) || !rfsm_role_collect(sandboxed.sandbox, err))
        return false;
    /* On a full disk, even an agent that says that it is done may have lost what it wrote. */
    const RfsmAnswer *answer = &consultation->answer;
    return rfsm_file_check_room(spec.folder, answer->end == RFSM_END_DONE ? NULL : answer->errors,
                                err);
}

static void put_excerpt(cJSON *note, const char *key, const char *text, size_t limit)
{
    g_autofree char *excerpt = text ? rfsm_secrets_excerpt(text, -1, limit) : NULL;
    rfsm_json_put_text(note, key, excerpt ? g_strstrip(excerpt) : NULL);
}

/* What is not known is null, never zero. */
static void put_spending(cJSON *note, const RfsmAnswer *answer)
{
    rfsm_json_put(note, "usage", answer->counted ? rfsm_usage_json(&answer->usage) : NULL);
    cJSON *spent = rfsm_json_put(note, "spent", cJSON_CreateObject());
    rfsm_json_put(spent, "tokens",
                  answer->counted ? cJSON_CreateNumber(rfsm_usage_tokens(&answer->usage)) : NULL);
    rfsm_json_put(spent, "cost", answer->priced ? cJSON_CreateNumber(answer->cost) : NULL);
    rfsm_json_put_copy(note, "totals", answer->totals);
}

static bool record(const Consultation *consultation, RfsmError **err)
{
    const RfsmAnswer *answer = &consultation->answer;
    /* What was sent during the call is noted before it, and so before any question that it asks. */
    if (!keep(consultation, ".reply.md", answer->reply, err) ||
        (consultation->writes && !rfsm_call_collect(consultation->call, err)))
        return false;
    cJSON *note = cJSON_CreateObject();
    rfsm_json_put_text(note, "role", role_of(consultation));
    rfsm_json_put_text(note, "agent", rfsm_json_text(consultation->agent, "name"));
    for (const char *const *key = RFSM_STRINGS("provider", "model", "effort", "metered"); *key;
         key++)
        rfsm_json_put_copy(note, *key, rfsm_json_get(consultation->agent, *key));
    rfsm_json_put_int(note, "round", round_of(consultation->call));
    rfsm_json_put_bool(note, "ok", answer->end == RFSM_END_DONE);
    rfsm_json_put_text(note, "end", rfsm_end_names[answer->end]);
    put_excerpt(note, "problem", answer->problem, ERROR_BYTES);
    put_excerpt(note, "reply", answer->reply, REPLY_BYTES);
    put_excerpt(note, "stderr", answer->errors, ERROR_BYTES);
    rfsm_json_put_text(note, "session", answer->session);
    rfsm_json_put_text(note, "files", consultation->stem);
    rfsm_json_put_copy(note, "policy", answer->policy);
    put_spending(note, answer);
    if (consultation->writes)
        rfsm_json_put_int(note, "heard", consultation->heard - answer->unheard);
    if (consultation->writes && answer->end == RFSM_END_DONE && answer->reply) {
        g_autoptr(cJSON) asked = rfsm_reply_read(answer->reply, &question_field, NULL);
        put_excerpt(note, "question", rfsm_json_text(asked, "question"), ERROR_BYTES);
    }
    return rfsm_call_note(consultation->call, "call", note, err);
}

static RfsmEnding pause_for(const Consultation *consultation)
{
    const char *kind = "outage", *what = "cannot reach its model";
    g_autofree char *hint = NULL;
    if (consultation->answer.end == RFSM_END_LOGGED_OUT) {
        kind = "login";
        what = "is not logged in";
        hint = g_strdup_printf("%s; then resume", rfsm_talk_sign_in(consultation->agent));
    } else if (consultation->answer.end == RFSM_END_RATE_LIMITED) {
        kind = "rate_limit";
        what = "has met a rate or usage limit";
        hint = g_strdup("resume when the limit has passed; no round is spent");
    } else {
        hint = g_strdup("check the network, the proxy and the vendor's status; then resume");
    }
    g_autofree char *problem = rfsm_secrets_excerpt(consultation->answer.problem, -1, 400);
    g_autofree char *message =
        g_strdup_printf("The %s, %s, %s: %s", role_of(consultation),
                        rfsm_json_text(consultation->agent, "name"), what, problem);
    return rfsm_call_pause(consultation->call, kind, message, hint);
}

static unsigned count_notes(const RfsmCall *call, const char *kind, RfsmSpan span)
{
    g_autoptr(GPtrArray) notes = rfsm_call_notes(call, kind, span);
    return notes->len;
}

static RfsmEnding consult(Consultation *consultation, RfsmError **err)
{
    RfsmCall *call = consultation->call;
    RfsmAnswer *answer = &consultation->answer;
    consultation->heard = count_notes(call, "steer", RFSM_SPAN_RUN);
    consultation->stem = g_strdup_printf("calls/%s.%u", rfsm_call_key(call),
                                         count_notes(call, "call", RFSM_SPAN_STEP) + 1);
    RfsmProof proof = {0};
    if (!rfsm_proof_make(call, consultation->agent, consultation->writes, &proof, err))
        return RFSM_FAILED;
    bool worked = true;
    if (proof.read_only && proof.policy_met)
        worked = work(consultation, err);
    else
        *answer =
            (RfsmAnswer){.end = RFSM_END_MISMATCH, .problem = g_strdup("its probe fails now")};
    /* A call that was interrupted, or whose files did not come back, has spent too. */
    if (!worked)
        answer->end = RFSM_END_INTERRUPTED;
    if (((worked || answer->policy) && !record(consultation, err)) || !worked)
        return RFSM_FAILED;
    return answer->end < RFSM_END_RATE_LIMITED ? RFSM_REPORTED : pause_for(consultation);
}

RfsmEnding rfsm_consult_writer(RfsmCall *call, const char *prompt, RfsmError **err)
{
    g_autoptr(cJSON) agent =
        rfsm_step_agent(rfsm_call_plan(call), rfsm_call_params(call), true, err);
    g_auto(Consultation) consultation = {call, agent, .writes = true, .prompt = prompt};
    return agent ? consult(&consultation, err) : RFSM_FAILED;
}

/* The note of this step's finished call number `attempt` (from 0), or NULL. */
static const cJSON *finished_call(const RfsmCall *call, int attempt)
{
    g_autoptr(GPtrArray) calls = rfsm_call_notes(call, "call", RFSM_SPAN_STEP);
    for (unsigned i = 0; i < calls->len; i++)
        if (rfsm_consult_is_finished(calls->pdata[i]) && attempt-- == 0)
            return calls->pdata[i];
    return NULL;
}

/* `reply` is NULL if the call was made before a resume. */
static cJSON *read_reply(const RfsmCall *call, const RfsmQuestion *question, const cJSON *note,
                         const char *reply, RfsmError **err)
{
    if (!rfsm_json_true(note, "ok")) {
        rfsm_fail(err, RFSM_ERROR_AGENT, NULL, "%s",
                  rfsm_json_text_or(note, "problem", "it failed"));
        return NULL;
    }
    g_autofree char *path = path_of(call, rfsm_json_text(note, "files"), ".reply.md");
    g_autofree char *kept = reply ? NULL : rfsm_file_read(path, MAX_REPLY_BYTES, NULL, err);
    return reply || kept ? question->read(call, reply ? reply : kept, question->form, err) : NULL;
}

bool rfsm_consult_can_afford(const RfsmCall *call)
{
    RfsmAllowance left = rfsm_call_allowance(call);
    return left.tokens > 0 && left.cost > 0 && left.time_ms > 0;
}

RfsmEnding rfsm_consult_reader(RfsmCall *call, const RfsmQuestion *question, cJSON **value,
                               char **problem, RfsmError **err)
{
    g_autoptr(cJSON) agent =
        rfsm_step_agent(rfsm_call_plan(call), rfsm_call_params(call), false, err);
    if (!agent)
        return RFSM_FAILED;
    g_autoptr(GString) prompt = g_string_new(question->prompt);
    for (int attempt = 0; attempt < READER_ATTEMPTS && (!attempt || rfsm_consult_can_afford(call));
         attempt++) {
        g_auto(Consultation)
            consultation = {call, agent, .prompt = prompt->str, .form = question->form};
        RfsmEnding ending =
            finished_call(call, attempt) ? RFSM_REPORTED : consult(&consultation, err);
        if (ending != RFSM_REPORTED)
            return ending;
        const cJSON *note = finished_call(call, attempt);
        if (rfsm_consult_end(note) == RFSM_END_MISMATCH) {
            rfsm_fail(err, RFSM_ERROR_REFUSED,
                      "check the agent's model and settings in your own config",
                      "the reviewer, %s, did not keep to its policy: %s",
                      rfsm_json_text(agent, "name"), rfsm_json_text_or(note, "problem", ""));
            return rfsm_call_fail(call, RFSM_FAILURE_BREACH);
        }
        g_autoptr(RfsmError) fault = NULL;
        g_clear_pointer(problem, g_free);
        *value = read_reply(call, question, note, consultation.answer.reply, &fault);
        if (*value)
            break;
        g_autofree char *whole = g_strjoin("; ", fault->message, fault->hint, NULL);
        *problem = rfsm_secrets_excerpt(whole, -1, ERROR_BYTES);
        g_string_append_printf(
            prompt,
            "\nThis is the second and last request. The first reply could not be "
            "used: %s\n",
            *problem);
    }
    return RFSM_REPORTED;
}

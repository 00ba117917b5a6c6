#include "adapters/agents/stream.h"

#include <inttypes.h>
#include <string.h>

#include "adapters/secrets/secrets.h"
#include "engine/base/text.h"

enum {
    LINGER_US = 5 * G_USEC_PER_SEC,
    GRACE_US = 2 * G_USEC_PER_SEC,
    NOISE_BYTES = 64,
    SYNC_US = G_USEC_PER_SEC / 4,
    MAX_REFUSALS = 3, /* enough for a program to renew its login; Claude would try for minutes */
    ERROR_BYTES = 64 << 10,
    EVENT_BYTES = 64 << 10,
    TRANSCRIPT_BYTES = 256 << 20,
};

/* Takes `id` and `body`; either may be NULL. */
static void send_message(RfsmStream *stream, cJSON *id, const char *method, const char *key,
                         cJSON *body)
{
    g_autoptr(cJSON) message = cJSON_CreateObject();
    rfsm_json_put_text(message, "jsonrpc", "2.0");
    if (id)
        rfsm_json_put(message, "id", id);
    if (method)
        rfsm_json_put_text(message, "method", method);
    if (body)
        rfsm_json_put(message, key, body);
    g_autofree char *text = rfsm_json_canonical(message);
    rfsm_child_send(stream->child, text, strlen(text));
    rfsm_child_send(stream->child, "\n", 1);
}

void rfsm_stream_request(RfsmStream *stream, const char *method, cJSON *params)
{
    send_message(stream, cJSON_CreateNumber((double)++stream->id), method, "params", params);
}

void rfsm_stream_notify(RfsmStream *stream, const char *method, cJSON *params)
{
    send_message(stream, NULL, method, "params", params);
}

void rfsm_stream_respond(RfsmStream *stream, const cJSON *request, cJSON *result)
{
    send_message(
        stream, rfsm_json_copy(rfsm_json_get(request, "id")), NULL, result ? "result" : "error",
        result ? result : cJSON_Parse("{\"code\": -32601, \"message\": \"Method not found\"}"));
}

bool rfsm_stream_approve(RfsmStream *stream, const char *message, GStrvBuilder *items)
{
    const RfsmTask *task = stream->talk->task;
    g_auto(GStrv) lines = g_strv_builder_end(items);
    bool granted = false;
    int64_t asked_us = g_get_monotonic_time();
    bool asked = stream->stall_ms && task->approve &&
                 task->approve(message, (RfsmTexts)lines, stream->stall_ms, &granted, task->user,
                               &stream->failure);
    stream->deadline_us += g_get_monotonic_time() - asked_us;
    return asked && granted;
}

void rfsm_stream_finish(RfsmStream *stream)
{
    stream->finished = true;
    stream->finished_us = g_get_monotonic_time();
    rfsm_child_close_input(stream->child);
}

void rfsm_stream_progress(RfsmStream *stream, const char *verb, const char *object)
{
    stream->trouble = RFSM_END_FAILED;
    stream->refusals = 0;
    g_autofree char *text =
        verb ? g_strjoin(" ", verb, object, NULL) : g_strdup(rfsm_or(object, ""));
    rfsm_talk_tell(stream->talk, text, -1);
}

void rfsm_stream_retry(RfsmStream *stream, int64_t status)
{
    stream->trouble = rfsm_end_of_error(status, NULL);
    if (stream->trouble == RFSM_END_LOGGED_OUT && ++stream->refusals > MAX_REFUSALS)
        rfsm_talk_end(stream->talk, RFSM_END_LOGGED_OUT, "HTTP status %" PRId64, status);
    g_autofree char *text = status ? g_strdup_printf("retrying after HTTP %" PRId64, status)
                                   : g_strdup("retrying after a failed connection");
    rfsm_talk_tell(stream->talk, text, -1);
}

static void transcribe(const RfsmStream *stream, const char *line, size_t length)
{
    if (!stream->transcript || ftell(stream->transcript) > TRANSCRIPT_BYTES)
        return;
    RFSM_EACH (noise, stream->noise)
        if (g_strstr_len(line, (gssize)MAX(stream->noise_bytes, NOISE_BYTES), noise))
            return;
    g_autofree char *masked = rfsm_secrets_excerpt(line, length, EVENT_BYTES);
    fprintf(stream->transcript, "%s\n", masked);
    fflush(stream->transcript);
}

/* After its final event a program may still have usage to write, so it is left to exit. */
static bool may_go_on(RfsmStream *stream)
{
    RfsmTalk *talk = stream->talk;
    int64_t tokens = rfsm_usage_tokens(&talk->answer->usage);
    if (!stream->finished && tokens > talk->task->max_tokens)
        rfsm_talk_end(talk, RFSM_END_OVERSPENT,
                      "it had used %" PRId64 " tokens, and was allowed %" PRId64, tokens,
                      talk->task->max_tokens);
    if (stream->failure || stream->finished || !talk->answer->problem)
        return !stream->failure;
    if (!stream->cancelled_us && stream->cancel && stream->cancel(stream))
        stream->cancelled_us = g_get_monotonic_time();
    return stream->cancelled_us && g_get_monotonic_time() - stream->cancelled_us < GRACE_US;
}

static bool on_line(RfsmChild *child, const char *line, size_t length, void *user)
{
    RfsmStream *stream = user;
    stream->child = child;
    stream->heard_us = g_get_monotonic_time();
    transcribe(stream, line, length);
    g_autoptr(cJSON) event = rfsm_json_parse(line, length, NULL);
    if (cJSON_IsObject(event))
        stream->on_event(stream, event);
    return may_go_on(stream);
}

static void end_late(RfsmStream *stream)
{
    g_autofree char *limit = rfsm_duration_format(stream->talk->task->timeout_ms);
    /* Time that went on retries is the provider's fault, and must not cost a round. */
    if (stream->trouble != RFSM_END_FAILED)
        rfsm_talk_end(stream->talk, stream->trouble, "it was still retrying after %s", limit);
    else
        rfsm_talk_end(stream->talk, RFSM_END_TIMED_OUT, "it was stopped after %s", limit);
}

static bool on_tick(RfsmChild *child, void *user)
{
    RfsmStream *stream = user;
    stream->child = child;
    int64_t now = g_get_monotonic_time();
    if (now - stream->synced_us > SYNC_US) {
        stream->synced_us = now;
        rfsm_login_sync(stream->talk->login, &stream->failure);
    }
    if (stream->finished && stream->cancel)
        return now - stream->finished_us < GRACE_US;
    if (stream->finished) {
        /* An empty result can come before the real work, and usage can come only at exit. */
        const RfsmAnswer *answer = stream->talk->answer;
        bool owing = !answer->problem && !(answer->reply && *answer->reply && answer->counted);
        return now < stream->deadline_us && (owing || now - stream->heard_us < LINGER_US);
    }
    if (now >= stream->deadline_us)
        end_late(stream);
    else if (stream->on_tick)
        stream->on_tick(stream);
    return may_go_on(stream);
}

static void conclude(RfsmStream *stream, const RfsmResult *result)
{
    RfsmAnswer *answer = stream->talk->answer;
    g_free(answer->errors);
    answer->errors = g_utf8_make_valid(result->err->str, result->err->len);
    if (answer->problem)
        return;
    if (stream->finished && (result->status == 0 || result->ended || stream->cancel)) {
        answer->end = RFSM_END_DONE;
        return;
    }
    g_autofree char *tail = rfsm_secrets_excerpt(answer->errors, -1, 400);
    rfsm_talk_end(stream->talk, RFSM_END_FAILED, "it exited with status %d%s%s%s", result->status,
                  stream->finished ? "" : " before its result", *tail ? ": " : "",
                  g_strstrip(tail));
}

bool rfsm_stream_run(RfsmStream *stream, GStrvBuilder *builder, RfsmError **err)
{
    const RfsmTalk *talk = stream->talk;
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_strv_builder_unref(builder);
    if (talk->task->transcript && !(stream->transcript = fopen(talk->task->transcript, "ae")))
        return rfsm_fail_errno(err, "cannot write %s", talk->task->transcript);
    /* The deadline is kept here, not by the spawner: waiting for a person moves it. */
    stream->deadline_us = g_get_monotonic_time() + talk->task->timeout_ms * 1000;
    RfsmExec exec = {
        .argv = (const char *const *)argv,
        .folder = talk->place.sandbox->root,
        .input = stream->input,
        .input_length = strlen(stream->input),
        .converse = stream->converse,
        .stall_ms = stream->stall_ms,
        .keep = ERROR_BYTES,
        .on_line = on_line,
        .on_tick = on_tick,
        .user = stream,
    };
    g_auto(RfsmResult) result = {0};
    g_autoptr(RfsmError) cause = NULL;
    if (rfsm_sandbox_run(talk->place.sandbox, &exec, &result, &cause))
        conclude(stream, &result);
    g_clear_pointer(&stream->transcript, fclose);
    rfsm_login_sync(talk->login, &stream->failure);
    if (stream->failure)
        return rfsm_error_pass(err, &stream->failure);
    return !cause || rfsm_error_pass(err, &cause);
}

/* Any program as an agent: the prompt on standard input, the reply on standard output. */

#include <inttypes.h>
#include <sysexits.h>

#include "adapters/agents/provider.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/text.h"

/* The first quarter of what is kept never moves, so it can be read while the program runs. */
enum { OUTPUT_BYTES = 8 << 20, TOLD_BYTES = OUTPUT_BYTES / 8 };

static bool describe(const RfsmTalk *talk, RfsmError **err)
{
    g_autoptr(cJSON) request = rfsm_json_copy(talk->task->request);
    rfsm_json_put(request, "schema", rfsm_reply_schema(talk->task->form, false));
    const char *path = rfsm_talk_put_json(talk, "request.json", request, err);
    g_autofree char *round = g_strdup_printf("%" PRId64, rfsm_json_int(request, "round", 1));
    RfsmSandbox *sandbox = talk->place.sandbox;
    rfsm_sandbox_setenv(sandbox, "RFSM_ROLE", talk->place.writes ? "writer" : "reviewer");
    rfsm_sandbox_setenv(sandbox, "RFSM_RUN", rfsm_json_text(request, "run"));
    rfsm_sandbox_setenv(sandbox, "RFSM_STEP", rfsm_json_text(request, "step"));
    rfsm_sandbox_setenv(sandbox, "RFSM_ROUND", round);
    rfsm_sandbox_setenv(sandbox, "RFSM_REQUEST", path);
    rfsm_sandbox_setenv(sandbox, "RFSM_MODEL", talk->place.agent->model);
    rfsm_sandbox_setenv(sandbox, "RFSM_EFFORT", talk->place.agent->effort);
    return path != NULL;
}

typedef struct Listener {
    const RfsmTalk *talk;
    const RfsmResult *result;
    size_t out, err; /* how much of each has been told */
} Listener;

static void tell_news(const RfsmTalk *talk, const GString *stream, size_t *told, bool over)
{
    size_t end = MIN(stream->len, TOLD_BYTES);
    if (end <= *told)
        return;
    const char *news = stream->str + *told;
    size_t length =
        over && end == stream->len ? end - *told : rfsm_secrets_settled(news, end - *told);
    rfsm_talk_tell(talk, news, (gssize)length);
    *told += length;
}

/* With no `child`, the program has ended. */
static bool listen_in(RfsmChild *child, void *user)
{
    Listener *listener = user;
    tell_news(listener->talk, listener->result->err, &listener->err, !child);
    tell_news(listener->talk, listener->result->out, &listener->out, !child);
    return true;
}

static bool call(RfsmTalk *talk, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    Listener listener = {talk, &result};
    g_autoptr(GStrvBuilder) argv = rfsm_talk_argv(talk);
    RfsmExec exec = {
        .argv = rfsm_pool_texts(talk->pool, g_strv_builder_end(argv)),
        .folder = talk->place.sandbox->root,
        .input = talk->task->prompt,
        .input_length = strlen(talk->task->prompt),
        .timeout_ms = talk->task->timeout_ms,
        .keep = OUTPUT_BYTES,
        .on_tick = listen_in,
        .user = &listener,
    };
    if (!describe(talk, err) || !rfsm_sandbox_run(talk->place.sandbox, &exec, &result, err))
        return false;
    listen_in(NULL, &listener);
    talk->answer->reply = g_utf8_make_valid(result.out->str, result.out->len);
    talk->answer->errors = g_utf8_make_valid(result.err->str, result.err->len);
    g_autofree char *limit = rfsm_duration_format(exec.timeout_ms);
    if (result.timed_out)
        rfsm_talk_end(talk, RFSM_END_TIMED_OUT, "it was stopped after %s", limit);
    else if (result.status != 0)
        rfsm_talk_end(talk, result.status == EX_TEMPFAIL ? RFSM_END_RATE_LIMITED : RFSM_END_FAILED,
                      "it exited with status %d", result.status);
    else
        talk->answer->end = RFSM_END_DONE;
    return true;
}

const RfsmProvider rfsm_provider_command = {
    .name = "command",
    .install = RFSM_ARGV_REMEDY,
    .settings = RFSM_STRINGS("argv"),
    .travels = true,
    .folder = ".rfsm-agent",
    .check = rfsm_agent_check_argv,
    .call = call,
};

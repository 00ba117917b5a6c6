/* Any program as an agent: the prompt on standard input, the reply on standard output. */

#include <inttypes.h>
#include <sysexits.h>

#include "adapters/agents/provider.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/text.h"

/* The first quarter of what is kept never moves, so it can be read while the program runs. */
enum { OUTPUT_BYTES = 8 << 20, TOLD_BYTES = OUTPUT_BYTES / 8 };

static bool check(const RfsmAgent *agent, RfsmError **err)
{
    return RFSM_COUNT(agent->argv) > 0 ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "add `argv: [/path/to/program]`",
                     "the command provider needs a program");
}

/* Makes the file or folder that a word names visible, and gives the word to use inside. */
static const char *lend_word(const RfsmTalk *talk, const char *word, int place)
{
    RfsmSandbox *sandbox = talk->place.sandbox;
    if (!sandbox->kind->mounts || !g_path_is_absolute(word))
        return word;
    g_autofree char *path = g_canonicalize_filename(word, NULL);
    bool file = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (rfsm_sandbox_in_project(sandbox, path)) {
        if (place > 1 || !file)
            return word;
        /* The checkout covers the repository. The program or its script must still be the user's:
         * a writer could otherwise rewrite its own reviewer. */
        g_autofree char *name = g_path_get_basename(path);
        const char *moved = rfsm_pool_printf(talk->pool, "/run/rfsm-agent/%d/%s", place, name);
        rfsm_sandbox_bind(sandbox, path, moved, RFSM_READ_ONLY);
        return moved;
    }
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, path);
    if (file)
        rfsm_sandbox_lend_program(sandbox, path);
    else if (!rfsm_sandbox_shows(sandbox, path) && !g_str_equal(mount->target, path))
        rfsm_sandbox_bind(sandbox, path, NULL, RFSM_READ_ONLY);
    return word;
}

static RfsmTexts build_argv(const RfsmTalk *talk)
{
    RfsmTexts argv = NULL, typed = talk->place.agent->argv;
    for (int i = 0; typed[i]; i++) {
        const char *word = talk->place.sandbox->target
                               ? typed[i]
                               : rfsm_pool_text(talk->pool, rfsm_agent_expand(typed[i]));
        RFSM_APPEND(talk->pool, argv, lend_word(talk, i ? word : talk->program, i));
    }
    return argv;
}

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
    RfsmExec exec = {
        .argv = build_argv(talk),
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
    .install = "the first word of its `argv` must be an executable file, on PATH or by its "
               "absolute path",
    .settings = RFSM_STRINGS("argv"),
    .travels = true,
    .folder = ".rfsm-agent",
    .check = check,
    .call = call,
};

/* Codex, one `codex exec` to a call. */

#include <string.h>

#include "adapters/agents/codex.h"
#include "engine/base/file.h"

enum { MAX_RECORD_BYTES = 256 << 20 };

static bool check(const RfsmAgent *agent, RfsmError **err)
{
    return !rfsm_same(agent->approval_policy, "on-request") ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "use the provider codex-desktop",
                     "`codex exec` cannot ask for approval");
}

static RfsmUsage read_usage(const cJSON *usage)
{
    return rfsm_usage_split(rfsm_json_int(usage, "input_tokens", 0),
                            rfsm_json_int(usage, "output_tokens", 0),
                            rfsm_json_int(usage, "cached_input_tokens", 0),
                            rfsm_json_int(usage, "cache_write_input_tokens", 0));
}

static void on_item(RfsmStream *stream, const cJSON *item, bool started)
{
    RfsmTalk *talk = stream->talk;
    const char *message = rfsm_json_text_or(item, "message", "");
    if (rfsm_json_is(item, "type", "error")) {
        if (g_str_has_prefix(message, "model rerouted"))
            rfsm_talk_end(talk, RFSM_END_MISMATCH, "%s", message);
    } else if (rfsm_json_is(item, "type", "agent_message")) {
        rfsm_talk_reply(talk, rfsm_json_text(item, "text"));
        rfsm_stream_progress(stream, NULL, rfsm_json_text(item, "text"));
    } else if (started || rfsm_json_is(item, "type", "reasoning")) {
        rfsm_codex_progress(stream, item);
    } else { /* it was told when it started */
        rfsm_stream_progress(stream, NULL, NULL);
    }
}

static void on_event(RfsmStream *stream, const cJSON *event)
{
    RfsmTalk *talk = stream->talk;
    const char *type = rfsm_json_text_or(event, "type", "");
    if (g_str_equal(type, "thread.started")) {
        rfsm_talk_session(talk, rfsm_json_text(event, "thread_id"));
    } else if (g_str_has_prefix(type, "item.")) {
        on_item(stream, rfsm_json_get(event, "item"), g_str_equal(type, "item.started"));
    } else if (g_str_equal(type, "error")) {
        stream->trouble = RFSM_END_OUTAGE;
    } else if (g_str_equal(type, "turn.completed")) {
        if (rfsm_json_get(event, "usage"))
            rfsm_talk_total(talk, read_usage(rfsm_json_get(event, "usage")));
        stream->finished = true;
    } else if (g_str_equal(type, "turn.failed")) {
        const char *message = rfsm_json_text_or(event, "error.message", "the turn failed");
        rfsm_talk_end(talk, rfsm_codex_end_of_message(message), "%s", message);
        stream->finished = true;
    }
}

/* The last running total in the conversation's record, which lies in a folder for its day. */
static void count_recorded(RfsmTalk *talk, const char *path, int depth)
{
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;
    g_autoptr(GDir) listing = depth < 4 ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *below = g_build_filename(path, name, NULL);
        count_recorded(talk, below, depth + 1);
    }
    if (!strstr(path, talk->answer->session) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    g_autofree char *record = rfsm_file_read(path, MAX_RECORD_BYTES, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(record ? record : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(cJSON) entry =
            strstr(*line, "\"token_count\"") ? rfsm_json_parse(*line, strlen(*line), NULL) : NULL;
        const cJSON *total = rfsm_json_get(entry, "payload.info.total_token_usage");
        if (total)
            rfsm_talk_total(talk, read_usage(total));
    }
}

static bool call(RfsmTalk *talk, RfsmError **err)
{
    const RfsmTask *task = talk->task;
    g_autoptr(cJSON) form = rfsm_reply_schema(task->form, true);
    const char *schema = form ? rfsm_talk_put_json(talk, "schema.json", form, err) : NULL;
    if (form && !schema)
        return false;
    GStrvBuilder *argv = rfsm_codex_argv(talk, "exec");
    g_strv_builder_add_many(argv, "--json", "--ignore-rules", "--skip-git-repo-check", "--sandbox",
                            rfsm_codex_policy(talk).sandbox, NULL);
    rfsm_argv_add(argv, "--output-schema=", schema);
    if (task->session)
        g_strv_builder_add_many(argv, "resume", task->session, NULL);
    g_strv_builder_add(argv, "-");
    RfsmStream stream = {.talk = talk, .input = task->prompt, .on_event = on_event};
    bool ran = rfsm_stream_run(&stream, argv, err);

    /* Only a completed turn reports usage, but one that failed or was stopped has spent too. */
    g_autofree char *records = g_build_filename(talk->place.folder, talk->provider->memory, NULL);
    if (!talk->answer->counted && talk->answer->session)
        count_recorded(talk, records, 0);
    return ran;
}

const RfsmProvider rfsm_provider_codex = {
    .name = "codex",
    .settings = RFSM_STRINGS("program", "args", "unlisted_model", "sandbox", "network_access",
                             "approval_policy", "mcp_allow", "graph"),
    .check = check,
    .call = call,
    RFSM_CODEX_PROVIDER,
};

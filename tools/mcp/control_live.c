/* The tools of `rfsm mcp control` that follow a run closely, try its files, and tidy up after it.
 */
#include "tools/mcp/control_tools.h"

#include "tools/ops/clean.h"
#include "tools/ops/log.h"
#include "tools/ops/shell.h"

enum {
    GLANCE_MS = 250,
    DEFAULT_SECONDS = 50,
    MAX_SECONDS = 600,
    DEFAULT_BYTES = 32000,
    MAX_BYTES = 200000
};

static bool read_cursor(const char *cursor, RfsmLogReader *reader, RfsmError **err)
{
    g_auto(GStrv) parts = g_strsplit(rfsm_or(cursor, "0.0"), ".", -1);
    return (g_strv_length(parts) == 2 &&
            g_ascii_string_to_signed(parts[0], 10, 0, INT32_MAX, &reader->events, NULL) &&
            g_ascii_string_to_signed(parts[1], 10, 0, INT32_MAX, &reader->offset, NULL)) ||
           rfsm_fail(err, RFSM_ERROR_USAGE, "pass next_cursor as it was given", "unknown cursor");
}

static cJSON *follow(const RfsmAsk *ask, RfsmError **err)
{
    RfsmLogReader reader = {(RfsmHistory *)ask->record->history, .remarks = true};
    if (!read_cursor(ask->args->cursor, &reader, err))
        return NULL;
    int64_t end = g_get_monotonic_time() + ask->args->wait * G_USEC_PER_SEC;
    const char *text = NULL;
    do
        text = rfsm_pool_text(ask->pool, rfsm_log_read(&reader, err));
    while (text && !*text && reader.running && g_get_monotonic_time() < end &&
           rfsm_mcp_sleep(ask->call, GLANCE_MS));
    if (!text)
        return NULL;
    cJSON *answer = rfsm_mcp_object("text", cJSON_CreateString(text));
    rfsm_json_put_text(answer, "next_cursor",
                       rfsm_pool_printf(ask->pool, "%lld.%lld", (long long)reader.events,
                                        (long long)reader.offset));
    rfsm_json_put_bool(answer, "more", reader.behind || reader.running);
    return answer;
}

static bool is_wanted(void *call)
{
    return rfsm_mcp_sleep(call, 1);
}

static cJSON *shell(const RfsmAsk *ask, RfsmError **err)
{
    const RfsmControlArgs *args = ask->args;
    const RfsmShell job = {args->argv, .timeout_ms = 1000 * RFSM_OR(args->timeout, DEFAULT_SECONDS),
                           .wanted = is_wanted, .user = ask->call};
    return RFSM_WRITE(RfsmShellResult,
                      rfsm_shell_capture(ask->pool, ask->record, &job,
                                         RFSM_OR(args->max_bytes, DEFAULT_BYTES), err));
}

static cJSON *clean_merged(const RfsmAsk *ask, RfsmError **err)
{
    const char *folder = rfsm_allowed_folder(ask->allowed, ask->args->repository, err);
    const RfsmClean clean = {.dry_run = ask->args->dry_run};
    return RFSM_WRITE(RfsmCleanedBranches,
                      folder ? rfsm_clean_branches(ask->pool, folder, &clean, err) : NULL);
}

const RfsmMcpTool rfsm_mcp_live_tools[] = {
    {"log",
     "Read a run's steps, and what its agents say and do, as text. Call again while `more` is "
     "true.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_TAKES(cursor, TEXT, "The `next_cursor` of the call before."),
                 RFSM_TAKES(wait, INT, "Wait up to this many seconds for news.", .max = 50)),
     RFSM_MCP_READS, RFSM_CONTROL(follow)},
    {"shell",
     "Run one command in a throw-away copy of a run's newest files, in the tests' sandbox, with no "
     "network. Each call gets a new copy, and nothing reaches the run.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_NEEDS(argv, TEXTS, "The program and its arguments."),
                 RFSM_TAKES(timeout, INT, "In seconds, set-up included; 50 by default.", .min = 1,
                            .max = MAX_SECONDS),
                 RFSM_TAKES(max_bytes, INT, "Of its output; 32,000 by default.", .min = 100,
                            .max = MAX_BYTES)),
     RFSM_MCP_ADDS, RFSM_CONTROL(shell)},
    {"clean_merged",
     "Delete the local branches that runs have delivered, and whose work has landed. Says why each "
     "other one stays.",
     RFSM_FIELDS(RFSM_REPOSITORY_PARAM,
                 RFSM_TAKES(dry_run, BOOL, "Only say what would be deleted.")),
     RFSM_MCP_DESTROYS, RFSM_CONTROL(clean_merged)},
    {0},
};

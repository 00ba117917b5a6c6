/* The tools of `rfsm mcp control` that look at runs and files. */
#include "tools/mcp/control_tools.h"

#include "engine/base/text.h"
#include "tools/ops/browse.h"
#include "tools/ops/ci.h"
#include "tools/ops/evidence.h"
#include "tools/ops/runs.h"
#include "tools/ops/since.h"

enum { GLANCE_MS = 250, DEFAULT_BYTES = 32000, MAX_BYTES = 200000, MAX_ENTRIES = 1000 };

/* Adds to `list` an object with these keys of `whole`, and gives that. */
static cJSON *add_part(cJSON *list, const cJSON *whole, RfsmTexts keys)
{
    cJSON *part = rfsm_json_add_object(list);
    RFSM_EACH (key, keys)
        rfsm_json_put_copy(part, key, rfsm_json_get(whole, key));
    return part;
}

static cJSON *list_runs(const RfsmAsk *ask, RfsmError **err)
{
    RfsmQuery query = {.limit = (int)RFSM_OR(ask->args->limit, 20)};
    if (ask->args->since && !rfsm_time_parse(ask->args->since, &query.since_ms, err))
        return NULL;
    const RfsmRun *const *runs = rfsm_allowed_runs(ask->allowed, query, err);
    cJSON *rows = runs ? cJSON_CreateArray() : NULL;
    RFSM_EACH (run, runs)
        add_part(rows, rfsm_pool_json(ask->pool, RFSM_WRITE(RfsmRun, run)),
                 RFSM_STRINGS("run", "title", "project", "status", "state", "outcome", "reason",
                              "branch", "parent", "started"));
    return rfsm_mcp_object("runs", rows);
}

static cJSON *pending(const RfsmAsk *ask, RfsmError **err)
{
    const RfsmRun *const *open = rfsm_allowed_runs(ask->allowed, (RfsmQuery){.open = true}, err);
    g_autoptr(cJSON) runs = open ? cJSON_CreateArray() : NULL;
    RFSM_EACH (run, open)
        if (run->status == RFSM_WAITING &&
            !cJSON_AddItemToArray(runs, rfsm_ask_with_question(run, err)))
            return NULL;
    return rfsm_mcp_object("runs", g_steal_pointer(&runs));
}

static cJSON *status(const RfsmAsk *ask, RfsmError **err)
{
    int64_t end = g_get_monotonic_time() + ask->args->wait * G_USEC_PER_SEC;
    for (;;) {
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        RfsmRun *run = rfsm_runs_status(pool, ask->record->run, err);
        if (!run)
            return NULL;
        if (run->status != RFSM_RUNNING || g_get_monotonic_time() >= end ||
            !rfsm_mcp_sleep(ask->call, GLANCE_MS)) {
            rfsm_since_find(pool, run);
            return rfsm_ask_with_question(run, err);
        }
    }
}

static cJSON *events(const RfsmAsk *ask, G_GNUC_UNUSED RfsmError **err)
{
    const RfsmHistory *history = ask->record->history;
    int64_t next = ask->args->after;
    int64_t end = MIN(next + RFSM_OR(ask->args->limit, 30), history->count);
    cJSON *list = cJSON_CreateArray(), *answer = rfsm_mcp_object("events", list);
    for (size_t bytes = 0; next < end && bytes < DEFAULT_BYTES; next++) {
        cJSON *event =
            add_part(list, history->events[next]->json, RFSM_STRINGS("seq", "at", "type", "data"));
        /* The plan, with its workflow and prompts, would fill a model's context. */
        cJSON_DeleteItemFromObjectCaseSensitive(rfsm_json_get(event, "data"), "plan");
        g_autofree char *text = rfsm_json_canonical(event);
        bytes += strlen(text);
    }
    rfsm_json_put_int(answer, "last", MIN(next, history->count));
    rfsm_json_put_int(answer, "total", history->count);
    return answer;
}

static RfsmBrowser *open_files(const RfsmAsk *ask, RfsmError **err)
{
    if (ask->record)
        return rfsm_browse_run(ask->pool, ask->record, ask->args->of_base, err);
    const char *folder = rfsm_allowed_folder(ask->allowed, ask->args->repository, err);
    return folder ? rfsm_browse_project(ask->pool, folder, err) : NULL;
}

static RfsmRange lines_of(const RfsmControlArgs *args)
{
    return (RfsmRange){RFSM_OR(args->start_line, 1), RFSM_OR(args->end_line, INT32_MAX),
                       RFSM_OR(args->max_bytes, DEFAULT_BYTES)};
}

static cJSON *list_files(const RfsmAsk *ask, RfsmError **err)
{
    RfsmBrowser *browser = open_files(ask, err);
    if (!browser)
        return NULL;
    return rfsm_browse_list(browser, rfsm_or(ask->args->path, ""), ask->args->recursive,
                            ask->args->offset, RFSM_OR(ask->args->limit, 300), err);
}

static cJSON *read_file(const RfsmAsk *ask, RfsmError **err)
{
    RfsmBrowser *browser = open_files(ask, err);
    return browser ? rfsm_browse_read(browser, ask->args->path, lines_of(ask->args), err) : NULL;
}

static cJSON *diff(const RfsmAsk *ask, RfsmError **err)
{
    RfsmBrowser *browser = open_files(ask, err);
    return browser ? rfsm_browse_diff(browser, ask->args->path, lines_of(ask->args), err) : NULL;
}

static cJSON *artifacts(const RfsmAsk *ask, RfsmError **err)
{
    RfsmBrowser *browser = open_files(ask, err);
    const char *path = ask->args->path;
    if (!browser)
        return NULL;
    if (!path)
        return rfsm_browse_artifacts(browser, MAX_ENTRIES, err);

    g_autoptr(GBytes) bytes = rfsm_browse_artifact(browser, path, err);
    if (!bytes)
        return NULL;
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat("rfsm://", ask->record->run, "/", escaped, NULL);
    rfsm_mcp_attach(ask->call, uri, rfsm_browse_media_type(path), g_bytes_get_data(bytes, NULL),
                    g_bytes_get_size(bytes));
    cJSON *answer = rfsm_mcp_object("path", cJSON_CreateString(path));
    rfsm_json_put_int(answer, "bytes", (int64_t)g_bytes_get_size(bytes));
    return answer;
}

static cJSON *evidence(const RfsmAsk *ask, RfsmError **err)
{
    return rfsm_evidence_pack(ask->record, RFSM_OR(ask->args->max_bytes, 64000), err);
}

static cJSON *ci(const RfsmAsk *ask, RfsmError **err)
{
    return RFSM_WRITE(RfsmCiNote, rfsm_ci_read(ask->pool, ask->record, 0, err));
}

/* clang-format off */
#define WHOSE_FILES \
    RFSM_TAKES(run, TEXT, "Read this run's newest files, and not the repository's HEAD."), \
    RFSM_ROW("base", RfsmControlArgs, of_base, BOOL, "With `run`: read the commit that it started from."), \
    RFSM_REPOSITORY_PARAM
#define WHICH_LINES \
    RFSM_TAKES(start_line, INT, "The first line, from 1.", .min = 1), \
    RFSM_TAKES(end_line, INT, "The last line.", .min = 1), \
    RFSM_TAKES(max_bytes, INT, "32,000 by default.", .min = 100, .max = MAX_BYTES)
/* clang-format on */

const RfsmMcpTool rfsm_mcp_look_tools[] = {
    {"list_runs", "List the latest runs, newest first.",
     RFSM_FIELDS(
         RFSM_TAKES(limit, INT, "20 by default.", .min = 1, .max = 200),
         RFSM_TAKES(since, TEXT, "Only those started since then, such as 2d or 2030-01-31.")),
     RFSM_MCP_READS, RFSM_CONTROL(list_runs)},
    {"pending_approvals", "List the runs that wait for the user, each with its question.", NULL,
     RFSM_MCP_READS, RFSM_CONTROL(pending)},
    {"status",
     "Give a run's status (running, waiting, interrupted or ended), state, outcome, branch, tests "
     "and criteria. Only the outcome `success` means delivered. `since` says what has become of "
     "its branch and merge request.",
     RFSM_FIELDS(
         RFSM_RUN_PARAM,
         RFSM_TAKES(wait, INT, "Wait up to this many seconds for it to wait or end.", .max = 50)),
     RFSM_MCP_READS, .open_world = true, RFSM_CONTROL(status)},
    {"events",
     "Read a run's journal: states, agents' replies, test output, verdicts and decisions.",
     RFSM_FIELDS(RFSM_RUN_PARAM,
                 RFSM_TAKES(after, INT, "The `last` of the call before.", .max = INT32_MAX),
                 RFSM_TAKES(limit, INT, "30 by default.", .min = 1, .max = 200)),
     RFSM_MCP_READS, RFSM_CONTROL(events)},
    {"list_files", "List a folder of a repository or of a run. Folders end in a slash.",
     RFSM_FIELDS(WHOSE_FILES, RFSM_TAKES(path, TEXT, "A folder; the root by default."),
                 RFSM_TAKES(recursive, BOOL, "List all the files below it."),
                 RFSM_TAKES(offset, INT, "How many entries to skip.", .max = INT32_MAX),
                 RFSM_TAKES(limit, INT, "300 by default.", .min = 1, .max = MAX_ENTRIES)),
     RFSM_MCP_READS, RFSM_CONTROL(list_files)},
    {"read_file", "Read lines of a text file of a repository or of a run. Secrets are masked.",
     RFSM_FIELDS(RFSM_NEEDS(path, TEXT, "From the project's root."), WHOSE_FILES, WHICH_LINES),
     RFSM_MCP_READS, RFSM_CONTROL(read_file)},
    {"diff",
     "Read the patch from a run's base to its newest files, even while the writer works. Secrets "
     "are masked.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_TAKES(path, TEXT, "Only this file or folder."), WHICH_LINES),
     RFSM_MCP_READS, RFSM_CONTROL(diff)},
    {"artifacts", "List the images, PDF and DOCX files that a run made or changed, or fetch one.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_TAKES(path, TEXT, "The one to fetch, of at most 3 MiB.")),
     RFSM_MCP_READS, RFSM_CONTROL(artifacts)},
    {"evidence",
     "Give all that is needed to review a run: its order, diff, gates, tests and verdicts. `cut` "
     "says what did not fit.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_TAKES(max_bytes, INT, "64,000 by default.",
                                            .min = RFSM_EVIDENCE_MIN_BYTES, .max = 1 << 20)),
     RFSM_MCP_READS, RFSM_CONTROL(evidence)},
    {"ci", "Read the forge's CI for a published run's commit, with the logs of failed jobs.",
     RFSM_FIELDS(RFSM_RUN_PARAM), RFSM_MCP_READS, .open_world = true, RFSM_CONTROL(ci)},
    {0},
};

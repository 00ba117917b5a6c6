/* The tools of `rfsm mcp control` that look at runs and files. */
#include "tools/mcp/control_tools.h"

#include "tools/ops/browse.h"
#include "tools/ops/ci.h"
#include "tools/ops/evidence.h"
#include "tools/ops/runs.h"

enum { GLANCE_MS = 250, DEFAULT_BYTES = 32000, MAX_BYTES = 200000, MAX_ENTRIES = 1000 };

static cJSON *list_runs(const RfsmAsk *ask, RfsmError **err)
{
    cJSON *runs =
        rfsm_reach_runs(ask->reach, false, (int)rfsm_json_int(ask->args, "limit", 20), err);
    if (!runs)
        return NULL;
    cJSON *answer = cJSON_CreateObject();
    cJSON *rows = cJSON_AddArrayToObject(answer, "runs");
    const char *const *keys = RFSM_STRINGS("run", "title", "project", "status", "state", "outcome",
                                           "reason", "branch", "parent", "started");
    RFSM_JSON_EACH (run, runs) {
        cJSON *row = rfsm_json_add_object(rows);
        for (const char *const *key = keys; *key; key++)
            rfsm_json_put_copy(row, *key, rfsm_json_get(run, *key));
    }
    cJSON_Delete(runs);
    return answer;
}

static cJSON *pending(const RfsmAsk *ask, RfsmError **err)
{
    g_autoptr(cJSON) open = rfsm_reach_runs(ask->reach, true, INT_MAX, err);
    g_autoptr(cJSON) answer = open ? cJSON_CreateObject() : NULL;
    cJSON *runs = cJSON_AddArrayToObject(answer, "runs");
    RFSM_JSON_EACH (run, open)
        if (rfsm_json_is(run, "status", "waiting") &&
            !cJSON_AddItemToArray(runs, rfsm_ask_with_question(rfsm_json_copy(run), err)))
            return NULL;
    return g_steal_pointer(&answer);
}

static cJSON *status(const RfsmAsk *ask, RfsmError **err)
{
    int64_t end = g_get_monotonic_time() + rfsm_json_int(ask->args, "wait", 0) * G_USEC_PER_SEC;
    cJSON *run = rfsm_runs_status(ask->history->run, err);
    while (rfsm_json_is(run, "status", "running") && g_get_monotonic_time() < end &&
           rfsm_mcp_sleep(ask->call, GLANCE_MS)) {
        cJSON_Delete(run);
        run = rfsm_runs_status(ask->history->run, err);
    }
    return rfsm_ask_with_question(run, err);
}

static cJSON *events(const RfsmAsk *ask, G_GNUC_UNUSED RfsmError **err)
{
    const GPtrArray *all = ask->history->events;
    int64_t next = rfsm_json_int(ask->args, "after", 0);
    int64_t end = MIN(next + rfsm_json_int(ask->args, "limit", 30), all->len);
    cJSON *answer = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(answer, "events");
    for (size_t bytes = 0; next < end && bytes < DEFAULT_BYTES; next++) {
        cJSON *event = rfsm_json_add_object(list);
        for (const char *const *key = RFSM_STRINGS("seq", "at", "type", "data"); *key; key++)
            rfsm_json_put_copy(event, *key, rfsm_json_get(all->pdata[next], *key));
        /* The plan, with its workflow and prompts, would fill a model's context. */
        cJSON_DeleteItemFromObjectCaseSensitive(rfsm_json_get(event, "data"), "plan");
        g_autofree char *text = rfsm_json_canonical(event);
        bytes += strlen(text);
    }
    rfsm_json_put_int(answer, "last", MIN(next, all->len));
    rfsm_json_put_int(answer, "total", all->len);
    return answer;
}

static RfsmBrowser *open_files(const RfsmAsk *ask, RfsmError **err)
{
    if (ask->history)
        return rfsm_browse_run(ask->history, rfsm_json_true(ask->args, "base"), err);
    g_autofree char *folder = rfsm_ask_folder(ask, err);
    return folder ? rfsm_browse_project(folder, err) : NULL;
}

static RfsmLines lines_of(const cJSON *args)
{
    return (RfsmLines){rfsm_json_int(args, "start_line", 1),
                       rfsm_json_int(args, "end_line", INT32_MAX),
                       rfsm_json_int(args, "max_bytes", DEFAULT_BYTES)};
}

static cJSON *list_files(const RfsmAsk *ask, RfsmError **err)
{
    g_autoptr(RfsmBrowser) browser = open_files(ask, err);
    if (!browser)
        return NULL;
    return rfsm_browse_list(
        browser, rfsm_json_text_or(ask->args, "path", ""), rfsm_json_true(ask->args, "recursive"),
        rfsm_json_int(ask->args, "offset", 0), rfsm_json_int(ask->args, "limit", 300), err);
}

static cJSON *read_file(const RfsmAsk *ask, RfsmError **err)
{
    g_autoptr(RfsmBrowser) browser = open_files(ask, err);
    const char *path = rfsm_json_text(ask->args, "path");
    return browser ? rfsm_browse_read(browser, path, lines_of(ask->args), err) : NULL;
}

static cJSON *diff(const RfsmAsk *ask, RfsmError **err)
{
    g_autoptr(RfsmBrowser) browser = open_files(ask, err);
    const char *path = rfsm_json_text(ask->args, "path");
    return browser ? rfsm_browse_diff(browser, path, lines_of(ask->args), err) : NULL;
}

static cJSON *artifacts(const RfsmAsk *ask, RfsmError **err)
{
    g_autoptr(RfsmBrowser) browser = open_files(ask, err);
    const char *path = rfsm_json_text(ask->args, "path");
    if (!browser)
        return NULL;
    if (!path)
        return rfsm_browse_artifacts(browser, MAX_ENTRIES, err);

    g_autoptr(GBytes) bytes = rfsm_browse_artifact(browser, path, err);
    if (!bytes)
        return NULL;
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat("rfsm://", ask->history->run, "/", escaped, NULL);
    rfsm_mcp_attach(ask->call, uri, rfsm_browse_media_type(path), g_bytes_get_data(bytes, NULL),
                    g_bytes_get_size(bytes));
    cJSON *answer = cJSON_CreateObject();
    rfsm_json_put_text(answer, "path", path);
    rfsm_json_put_int(answer, "bytes", (int64_t)g_bytes_get_size(bytes));
    return answer;
}

static cJSON *evidence(const RfsmAsk *ask, RfsmError **err)
{
    return rfsm_evidence_pack(ask->history, rfsm_json_int(ask->args, "max_bytes", 64000), err);
}

static cJSON *ci(const RfsmAsk *ask, RfsmError **err)
{
    return rfsm_ci_read(ask->history, 0, err);
}

/* clang-format off */
#define WHOSE_FILES \
    {"run", RFSM_TYPE_TEXT, "Read this run's latest candidate, and not the repository's HEAD."}, \
    {"base", RFSM_TYPE_BOOL, "With `run`: read the commit that it started from."}, \
    RFSM_REPOSITORY_PARAM
#define WHICH_LINES \
    {"start_line", RFSM_TYPE_INT, "The first line, from 1.", .min = 1}, \
    {"end_line", RFSM_TYPE_INT, "The last line.", .min = 1}, \
    {"max_bytes", RFSM_TYPE_INT, "32,000 by default.", .min = 100, .max = MAX_BYTES}
/* clang-format on */

const RfsmMcpTool rfsm_mcp_look_tools[] = {
    {"list_runs", "List the latest runs, newest first.",
     RFSM_FIELDS({"limit", RFSM_TYPE_INT, "20 by default.", .min = 1, .max = 200}), RFSM_MCP_READS,
     RFSM_CONTROL(list_runs)},
    {"pending_approvals", "List the runs that wait for the user, each with its question.", NULL,
     RFSM_MCP_READS, RFSM_CONTROL(pending)},
    {"status",
     "Give a run's status (running, waiting, interrupted or ended), state, outcome, branch, tests "
     "and criteria. Only the outcome `success` means delivered.",
     RFSM_FIELDS(
         RFSM_RUN_PARAM,
         {"wait", RFSM_TYPE_INT, "Wait up to this many seconds for it to wait or end.", .max = 50}),
     RFSM_MCP_READS, RFSM_CONTROL(status)},
    {"events",
     "Read a run's journal: states, agents' replies, test output, verdicts and decisions.",
     RFSM_FIELDS(RFSM_RUN_PARAM,
                 {"after", RFSM_TYPE_INT, "The `last` of the call before.", .max = INT32_MAX},
                 {"limit", RFSM_TYPE_INT, "30 by default.", .min = 1, .max = 200}),
     RFSM_MCP_READS, RFSM_CONTROL(events)},
    {"list_files", "List a folder of a repository or of a run. Folders end in a slash.",
     RFSM_FIELDS(WHOSE_FILES, {"path", RFSM_TYPE_TEXT, "A folder; the root by default."},
                 {"recursive", RFSM_TYPE_BOOL, "List all the files below it."},
                 {"offset", RFSM_TYPE_INT, "How many entries to skip.", .max = INT32_MAX},
                 {"limit", RFSM_TYPE_INT, "300 by default.", .min = 1, .max = MAX_ENTRIES}),
     RFSM_MCP_READS, RFSM_CONTROL(list_files)},
    {"read_file", "Read lines of a text file of a repository or of a run. Secrets are masked.",
     RFSM_FIELDS({"path", RFSM_TYPE_TEXT, "From the project's root.", .required = true},
                 WHOSE_FILES, WHICH_LINES),
     RFSM_MCP_READS, RFSM_CONTROL(read_file)},
    {"diff", "Read the patch from a run's base to its latest candidate. Secrets are masked.",
     RFSM_FIELDS(RFSM_RUN_PARAM, {"path", RFSM_TYPE_TEXT, "Only this file or folder."},
                 WHICH_LINES),
     RFSM_MCP_READS, RFSM_CONTROL(diff)},
    {"artifacts", "List the images, PDF and DOCX files that a run made or changed, or fetch one.",
     RFSM_FIELDS(RFSM_RUN_PARAM, {"path", RFSM_TYPE_TEXT, "The one to fetch, of at most 3 MiB."}),
     RFSM_MCP_READS, RFSM_CONTROL(artifacts)},
    {"evidence",
     "Give all that is needed to review a run: its order, diff, gates, tests and verdicts. `cut` "
     "says what did not fit.",
     RFSM_FIELDS(RFSM_RUN_PARAM, {"max_bytes", RFSM_TYPE_INT, "64,000 by default.",
                                  .min = RFSM_EVIDENCE_MIN_BYTES, .max = 1 << 20}),
     RFSM_MCP_READS, RFSM_CONTROL(evidence)},
    {"ci", "Read the forge's CI for a published run's commit, with the logs of failed jobs.",
     RFSM_FIELDS(RFSM_RUN_PARAM), RFSM_MCP_READS, .open_world = true, RFSM_CONTROL(ci)},
    {0},
};

#include "tools/cli/cli.h"
#include "tools/ops/audit.h"
#include "tools/ops/workflows.h"

static char *workflow_name;
static gboolean all, everywhere;

/* Takes both, and prints the text if there is one. */
static RfsmExit conclude(bool ok, cJSON *json, char *text)
{
    if (text)
        rfsm_cli_print("%s", text);
    else
        rfsm_cli_print_json(json);
    g_free(text);
    cJSON_Delete(json);
    return ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
}

static RfsmExit run(char **args, RfsmError **err)
{
    if (args[0] && (all || everywhere)) {
        rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "give a run or --all, not both");
        return RFSM_EXIT_BAD_INPUT;
    }
    g_autoptr(RfsmWorkflow) workflow = NULL;
    if (workflow_name && !(workflow = rfsm_workflows_open(workflow_name, err)))
        return RFSM_EXIT_BAD_INPUT;
    bool json = rfsm_cli_wants_json();
    /* Left to the process's end: freeing a long log takes a sixth as long as replaying it. */
    static RfsmPool *volatile pool;
    pool = rfsm_pool_new();
    if (all || everywhere) {
        const RfsmReplays *runs = rfsm_audit_replay_all(pool, workflow, everywhere, err);
        return runs ? conclude(runs->ok, RFSM_WRITE(RfsmReplays, runs),
                               json ? NULL : rfsm_view_replays(runs, workflow_name))
                    : RFSM_EXIT_BAD_INPUT;
    }
    const RfsmReplayed *one = rfsm_audit_replay(pool, args[0], workflow, err);
    return one ? conclude(one->ok, RFSM_WRITE(RfsmReplayed, one),
                          json ? NULL : rfsm_view_replay(one, workflow_name))
               : RFSM_EXIT_BAD_INPUT;
}

static const GOptionEntry options[] = {
    {"workflow", 0, 0, G_OPTION_ARG_FILENAME, &workflow_name,
     "Show where this workflow would have decided otherwise", "W"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Replay every run of this project"},
    {"everywhere", 0, 0, G_OPTION_ARG_NONE, &everywhere, "Replay every run of every project"},
    {0},
};

const RfsmCommand rfsm_command_replay = {
    .name = "replay",
    .group = RFSM_GROUP_AUDIT,
    .usage = "[RUN|FILE] [--workflow W]",
    .summary = "Work out every decision of a run again, from its log.",
    .details = "FILE is an export or an attestation; - is standard input. Exits 1, and names the\n"
               "first event that disagrees, if the log was changed or cut short. Where the run's\n"
               "trees are at hand, the gate facts are recomputed too.",
    .max_args = 1,
    .options = options,
    .run = run,
};

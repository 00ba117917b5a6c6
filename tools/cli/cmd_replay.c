#include "tools/cli/cli.h"
#include "tools/ops/audit.h"
#include "tools/ops/workflows.h"

static char *workflow_name;
static gboolean all, everywhere;

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    if (args[0] && (all || everywhere))
        return rfsm_cli_misuse(err, NULL, "give a run or --all, not both");
    g_autoptr(RfsmWorkflow) workflow = NULL;
    if (workflow_name && !(workflow = rfsm_workflows_open(workflow_name, err)))
        return RFSM_EXIT_BAD_INPUT;
    if (all || everywhere) {
        const RfsmReplays *runs = rfsm_audit_replay_all(pool, workflow, everywhere, err);
        if (!runs)
            return RFSM_EXIT_BAD_INPUT;
        if (!rfsm_cli_offer_json(RFSM_WRITE(RfsmReplays, runs)))
            rfsm_cli_print("%s", rfsm_pool_text(pool, rfsm_view_replays(runs, workflow_name)));
        return runs->ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
    }
    /* Left to the process's end: freeing a long log takes a sixth as long as replaying it. */
    static RfsmPool *volatile unfreed;
    unfreed = rfsm_pool_new();
    const RfsmReplayed *one = rfsm_audit_replay(unfreed, args[0], workflow, err);
    if (!one)
        return RFSM_EXIT_BAD_INPUT;
    if (!rfsm_cli_offer_json(RFSM_WRITE(RfsmReplayed, one)))
        rfsm_cli_print("%s", rfsm_pool_text(pool, rfsm_view_replay(one, workflow_name)));
    return one->ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
}

const RfsmCommand rfsm_command_replay = {
    .name = "replay",
    .group = RFSM_GROUP_AUDIT,
    .usage = "[RUN|FILE] [--workflow W]",
    .summary = "Work out every decision of a run again, from its log.",
    .details = "FILE is an export or an attestation; - is standard input. Exits 1, and names the\n"
               "first event that disagrees, if the log was changed or cut short. Where the run's\n"
               "trees are at hand, the gate facts are recomputed too.",
    .max_args = 1,
    .options =
        RFSM_OPTIONS(RFSM_OPTION("workflow", 0, FILENAME, &workflow_name, "W",
                                 "Show where this workflow would have decided otherwise"),
                     RFSM_FLAG("all", 0, &all, "Replay every run of this project"),
                     RFSM_FLAG("everywhere", 0, &everywhere, "Replay every run of every project")),
    .run = run,
};

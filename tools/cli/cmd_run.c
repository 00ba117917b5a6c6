#include "tools/cli/batch.h"
#include "tools/cli/follow.h"
#include "tools/cli/packed.h"
#include "tools/cli/request.h"

static gboolean yes, detach;
static int jobs = 1;
static RfsmPacked packed;

static RfsmExit run(char **args, RfsmError **err)
{
    if (jobs < 1) {
        rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "--jobs must be at least 1");
        return RFSM_EXIT_BAD_INPUT;
    }
    if (packed.file || packed.signers || packed.out) {
        if (!detach && !rfsm_cli_request_given())
            return rfsm_cli_launch_packed(&packed, args, jobs, err);
        rfsm_fail(err, RFSM_ERROR_USAGE, "give the other options to `rfsm pack`",
                  "a pack runs as it was approved, and to its end");
        return RFSM_EXIT_BAD_INPUT;
    }
    if (args[0] && (args[1] || g_file_test(args[0], G_FILE_TEST_IS_DIR)))
        return rfsm_cli_launch_batch(args, yes, detach, jobs, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPlan *plan = rfsm_cli_seal(pool, args[0], err);
    return plan ? rfsm_cli_launch(plan, yes, detach, err) : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_run = {
    .name = "run",
    .group = RFSM_GROUP_START,
    .usage = "ORDER... | FOLDER | -m TEXT | --packed FILE [RUN...]",
    .summary = "Take a work order to a tested, reviewed branch.",
    .details =
        "Shows a card to approve, then lets the writer, the tests and the reviewer work in\n"
        "checkouts of their own. Several orders, or a folder of them, share one card; those\n"
        "that were delivered before are skipped.\n\n"
        "Exit status: 0 delivered, 1 rejected or cancelled, 2 bad input, 3 waiting, 4 blocked.",
    .max_args = -1,
    .options =
        (const GOptionEntry[]){
            {"yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Approve the card, and nothing else"},
            {"detach", 'd', 0, G_OPTION_ARG_NONE, &detach,
             "Print the run's id and leave it running"},
            {"jobs", 'j', 0, G_OPTION_ARG_INT, &jobs, "Run this many orders at a time", "N"},
            {"packed", 0, 0, G_OPTION_ARG_FILENAME, &packed.file,
             "Run what `rfsm pack` signed, unattended", "FILE"},
            {"signers", 0, 0, G_OPTION_ARG_FILENAME, &packed.signers,
             "With --packed: the SSH allowed signers file", "FILE"},
            {"out", 0, 0, G_OPTION_ARG_FILENAME, &packed.out,
             "With --packed: where to leave logs and bundles", "DIR"},
            {0},
        },
    .shared = rfsm_cli_request_options,
    .run = run,
};

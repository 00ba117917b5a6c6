#include "engine/base/interrupt.h"
#include "tools/cli/batch.h"
#include "tools/cli/follow.h"
#include "tools/cli/patience.h"
#include "tools/cli/request.h"
#include "tools/ops/fleet.h"

static gboolean yes, detach;
static int jobs = 1;
static struct {
    char *file, *signers, *out;
} packed;

/* Carries out the runs of the pack that `names` select, or all, asking nobody anything. */
static RfsmExit run_pack(RfsmPool *pool, char *const *names, RfsmError **err)
{
    if (detach || rfsm_cli_request_given())
        return rfsm_cli_misuse(err, "give the other options to `rfsm pack`",
                               "a pack runs as it was approved, and to its end");
    if (!packed.file || !packed.signers || !packed.out || !*packed.signers || !*packed.out)
        return rfsm_cli_misuse(err, "in a pipeline, check that the variable RFSM_SIGNERS is set",
                               "--packed, --signers and --out go together, each with a path");
    const RfsmPack *pack = rfsm_pack_open(pool, packed.file, packed.signers, err);
    /* Before any work, so that none is done which could not be handed back. */
    bool ready = pack && (g_mkdir_with_parents(packed.out, 0777) == 0 ||
                          rfsm_fail_errno(err, "cannot make %s", packed.out));
    RfsmTexts runs = ready ? rfsm_fleet_start(pool, pack, (RfsmTexts)names, err) : NULL;
    if (!runs || !rfsm_cli_give_patience(runs, err))
        return RFSM_EXIT_BAD_INPUT;
    RfsmExit status = runs[1] || rfsm_cli_is_interactive()
                          ? rfsm_cli_drive_batch(pool, runs, false, jobs, err)
                          : rfsm_cli_follow(runs[0], err);

    /* A job that is cancelled or timed out still leaves what it has. */
    int signal_number = rfsm_interrupt_signal();
    rfsm_interrupt_clear();
    RFSM_EACH (run, runs) {
        g_autoptr(RfsmError) error = NULL;
        if (rfsm_fleet_leave(run, packed.out, &error))
            continue;
        rfsm_cli_say("rfsm: run %s is not in %s: %s", run, packed.out, error->message);
        status = RFSM_EXIT_BLOCKED;
    }
    if (signal_number)
        rfsm_interrupt_raise(signal_number);
    return status;
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    if (jobs < 1)
        return rfsm_cli_misuse(err, NULL, "--jobs must be at least 1");
    if (packed.file || packed.signers || packed.out)
        return run_pack(pool, args, err);
    if (rfsm_cli_names_queue(args)) {
        RfsmQueue *queue = rfsm_cli_seal_queue(pool, args, err);
        if (!queue)
            return RFSM_EXIT_BAD_INPUT;
        queue->jobs = jobs;
        queue->patience = rfsm_cli_patience;
        return rfsm_cli_launch_queue(pool, queue, yes, detach, err);
    }
    const RfsmPlan *plan = rfsm_cli_seal(pool, args[0], err);
    return plan ? rfsm_cli_launch(plan, yes, detach, err) : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_run = {
    .name = "run",
    .group = RFSM_GROUP_START,
    .usage = "ORDER... | FOLDER | - | -m TEXT | --packed FILE [RUN...]",
    .summary = "Take a work order to a tested, reviewed branch.",
    .details =
        "Shows a card to approve, then lets the writer, the tests and the reviewer work in\n"
        "checkouts of their own. Several orders, or a folder of them, share one card; those\n"
        "that were delivered before are skipped. With -, the order is read from standard input.\n\n"
        "Exit status: 0 delivered, 1 rejected or cancelled, 2 bad input, 3 waiting, 4 blocked.",
    .max_args = -1,
    .options =
        RFSM_OPTIONS(RFSM_FLAG("yes", 'y', &yes, "Approve the card, and nothing else"),
                     RFSM_FLAG("detach", 'd', &detach, "Print the run's id and leave it running"),
                     RFSM_PATIENCE_OPTION,
                     RFSM_OPTION("jobs", 'j', INT, &jobs, "N", "Run this many orders at a time"),
                     RFSM_OPTION("packed", 0, FILENAME, &packed.file, "FILE",
                                 "Run what `rfsm pack` signed, unattended"),
                     RFSM_OPTION("signers", 0, FILENAME, &packed.signers, "FILE",
                                 "With --packed: the SSH allowed signers file"),
                     RFSM_OPTION("out", 0, FILENAME, &packed.out, "DIR",
                                 "With --packed: where to leave logs and bundles")),
    .shared = rfsm_cli_request_options,
    .run = run,
};

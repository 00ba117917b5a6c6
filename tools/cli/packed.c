#include "tools/cli/packed.h"

#include "engine/base/interrupt.h"
#include "tools/cli/batch.h"
#include "tools/cli/follow.h"
#include "tools/ops/fleet.h"

RfsmExit rfsm_cli_launch_packed(const RfsmPacked *packed, char *const *names, int jobs,
                                RfsmError **err)
{
    if (!packed->file || !packed->signers || !packed->out || !*packed->signers || !*packed->out) {
        rfsm_fail(err, RFSM_ERROR_USAGE,
                  "in a pipeline, check that the variable RFSM_SIGNERS is set",
                  "--packed, --signers and --out go together, each with a path");
        return RFSM_EXIT_BAD_INPUT;
    }
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPack *pack = rfsm_pack_open(pool, packed->file, packed->signers, err);
    /* Before any work, so that none is done which could not be handed back. */
    bool ready = pack && (g_mkdir_with_parents(packed->out, 0777) == 0 ||
                          rfsm_fail_errno(err, "cannot make %s", packed->out));
    RfsmTexts runs = ready ? rfsm_fleet_start(pool, pack, (RfsmTexts)names, err) : NULL;
    if (!runs)
        return RFSM_EXIT_BAD_INPUT;
    RfsmExit status = runs[1] || rfsm_cli_is_interactive()
                          ? rfsm_cli_drive_batch(runs, runs, false, jobs, err)
                          : rfsm_cli_follow(runs[0], err);

    /* A job that is cancelled or timed out still leaves what it has. */
    int signal_number = rfsm_interrupt_signal();
    rfsm_interrupt_clear();
    RFSM_EACH (run, runs) {
        g_autoptr(RfsmError) error = NULL;
        if (rfsm_fleet_leave(run, packed->out, &error))
            continue;
        rfsm_cli_say("rfsm: run %s is not in %s: %s", run, packed->out, error->message);
        status = RFSM_EXIT_BLOCKED;
    }
    if (signal_number)
        rfsm_interrupt_raise(signal_number);
    return status;
}

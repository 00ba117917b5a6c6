#include "engine/base/text.h"
#include "tools/cli/cli.h"
#include "tools/ops/ci.h"
#include "tools/ops/runs.h"
#include "tools/view/publication.h"

static gboolean wait_for_it;
static char *timeout;

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    int64_t wait_ms = wait_for_it ? RFSM_CI_WAIT_MS : 0;
    if (timeout && !rfsm_duration_parse(timeout, &wait_ms))
        return rfsm_cli_misuse(err, "give it a unit, as in 20m", "'%s' is not a duration", timeout);
    const RfsmRecord *record = rfsm_runs_open(pool, args[0], err);
    if (record && wait_ms && rfsm_cli_is_interactive())
        rfsm_cli_say("Waiting for CI...");
    const RfsmCiNote *ci = record ? rfsm_ci_read(pool, record, wait_ms, err) : NULL;
    if (!ci)
        return (*err)->code == RFSM_ERROR_UNAVAILABLE ? RFSM_EXIT_PAUSED : RFSM_EXIT_BAD_INPUT;

    rfsm_cli_answer(RFSM_WRITE(RfsmCiNote, ci), "%s", rfsm_pool_text(pool, rfsm_view_ci(ci)));
    if (ci->status == RFSM_CI_PENDING)
        return RFSM_EXIT_PAUSED;
    return ci->status == RFSM_CI_PASSED ? RFSM_EXIT_OK : RFSM_EXIT_NO;
}

const RfsmCommand rfsm_command_ci = {
    .name = "ci",
    .group = RFSM_GROUP_TAKE,
    .usage = "[RUN] [--wait]",
    .summary = "Show what CI says about a published run's commit.",
    .details =
        "Exits with 0 only if CI has passed for that very commit, with 3 while it is running "
        "or the forge is out of reach, and with 1 if it has failed or never ran.",
    .max_args = 1,
    .options = RFSM_OPTIONS(
        RFSM_FLAG("wait", 0, &wait_for_it, "Wait up to an hour for its verdict"),
        RFSM_OPTION("timeout", 0, STRING, &timeout, "DURATION", "Wait this long instead")),
    .run = run,
};

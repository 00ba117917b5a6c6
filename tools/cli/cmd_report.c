#include "tools/cli/cli.h"
#include "tools/ops/evidence.h"
#include "tools/ops/runs.h"

enum { DIFF_BYTES_A_ROUND = 1 << 20 };

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(args[0], err);
    if (!history)
        return RFSM_EXIT_BAD_INPUT;
    const RfsmRun *status = rfsm_runs_describe(pool, history);
    g_autofree char *page =
        rfsm_page_report(status, rfsm_evidence_rounds(pool, status->record, DIFF_BYTES_A_ROUND));
    rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("run", status->run, "html", page)), "%s", page);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_report = {
    .name = "report",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN] > report.html",
    .summary = "Print a run as one self-contained HTML page.",
    .details =
        "It shows the path through the workflow, the criteria with their evidence, the diff\n"
        "of each round, tests, a timeline and spending. It holds no script.",
    .max_args = 1,
    .run = run,
};

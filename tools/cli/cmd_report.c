#include "tools/cli/cli.h"
#include "tools/ops/audit.h"
#include "tools/ops/evidence.h"

enum { DIFF_BYTES_A_ROUND = 1 << 20 };

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    const RfsmProject *project = NULL;
    const RfsmRun *status = rfsm_audit_open(pool, args[0], &project, err);
    if (!status)
        return rfsm_cli_failure(*err);
    g_autofree char *page = rfsm_page_report(
        status, rfsm_evidence_rounds(pool, status->record, project, DIFF_BYTES_A_ROUND));
    rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("run", status->run, "html", page)), "%s", page);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_report = {
    .name = "report",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN|FILE] > report.html",
    .summary = "Print a run as one self-contained HTML page.",
    .details =
        "It shows the path through the workflow, the criteria with their evidence, the diff\n"
        "of each round, tests, a timeline and spending. It holds no script. FILE is an export or\n"
        "an attestation, and must replay.",
    .max_args = 1,
    .run = run,
};

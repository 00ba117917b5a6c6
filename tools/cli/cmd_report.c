#include "tools/cli/cli.h"
#include "tools/ops/audit.h"
#include "tools/ops/pages.h"

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    const RfsmProject *project = NULL;
    const RfsmRun *status = rfsm_audit_open(pool, args[0], &project, err);
    if (!status)
        return rfsm_cli_failure(*err);
    g_autofree char *page = rfsm_pages_report(status, project);
    rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("run", status->run, "html", page)), "%s", page);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_report = {
    .name = "report",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN|FILE] > report.html",
    .summary = "Print a run as one self-contained HTML page.",
    .details =
        "It shows the criteria with their evidence, the change, each round, the path through\n"
        "the workflow, tests and spending. It holds no script. FILE is an export or an\n"
        "attestation, and must replay.",
    .max_args = 1,
    .run = run,
};

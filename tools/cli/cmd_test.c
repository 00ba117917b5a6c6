#include "tools/cli/cli.h"
#include "tools/ops/scenarios.h"
#include "tools/view/workflows.h"

static gboolean all_rows;

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    RfsmScenarioReports reports = rfsm_scenarios_test(pool, (RfsmTexts)args, err);
    if (!reports)
        return RFSM_EXIT_BAD_INPUT;
    bool ok = true;
    RFSM_EACH (report, reports)
        ok &= report->ok && !(all_rows && RFSM_COUNT(report->untaken));
    cJSON *result = cJSON_CreateObject();
    rfsm_json_put_bool(result, "ok", ok);
    rfsm_json_put(result, "files", RFSM_WRITE_LIST(RfsmScenarioReport, reports));
    rfsm_cli_answer(result, "%s", rfsm_pool_text(pool, rfsm_view_scenarios(reports)));
    return ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
}

const RfsmCommand rfsm_command_test = {
    .name = "test",
    .group = RFSM_GROUP_WORKFLOWS,
    .usage = "[FILE...]",
    .summary = "Run a workflow's scenarios, with no agent and no git.",
    .details =
        "FILE is a file of scenarios, or the name or path of a workflow that has\n"
        "NAME.test.yaml beside it. By default, all in .rfsm/workflows, or the built-in ones\n"
        "if that is empty. Lists the rows that no scenario took. Exits 1 if one fails.",
    .max_args = -1,
    .options = RFSM_OPTIONS(
        RFSM_FLAG("all-rows", 0, &all_rows, "Also exit 1 if no scenario takes some row")),
    .run = run,
};

#include "tools/cli/request.h"
#include "tools/ops/runs.h"
#include "tools/view/card.h"

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    static const char *const keys[][2] = {
        {"title", "order.title"},
        {"criteria", "order.criteria"},
        {"tests", "tests"},
        {"budget", "budget"},
        {"base", "base.commit"},
        {"setup", "setup"},
        {"scope", "scope"},
        {"writer", "writer.name"},
        {"reviewer", "reviewer.name"},
        {"workflow", "workflow.name"},
        {"notices", "notices"},
    };
    const RfsmPlan *plan = rfsm_cli_seal(pool, args[0], err);
    int version = plan ? rfsm_runs_version(plan, err) : 0;
    if (!version)
        return RFSM_EXIT_BAD_INPUT;
    g_autofree char *digest = rfsm_plan_digest(plan);
    if (!rfsm_cli_json) {
        g_autofree char *card = rfsm_card_text(&(RfsmCard){plan, digest, version}, 1);
        rfsm_cli_print("%s", card);
        return RFSM_EXIT_OK;
    }
    cJSON *json = rfsm_cli_object(RFSM_STRINGS("plan", digest));
    cJSON *sealed = RFSM_WRITE(RfsmPlan, plan);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        rfsm_json_put_copy(json, keys[i][0], rfsm_json_get(sealed, keys[i][1]));
    rfsm_json_put_int(json, "version", version);
    rfsm_json_put(json, "sealed", sealed);
    rfsm_cli_print_json(json);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_plan = {
    .name = "plan",
    .group = RFSM_GROUP_START,
    .usage = "ORDER | -m TEXT",
    .summary = "Show an order's card, and start nothing.",
    .details = "With --json, `sealed` is the whole plan of which `plan` is the digest.",
    .max_args = 1,
    .shared = rfsm_cli_request_options,
    .run = run,
};

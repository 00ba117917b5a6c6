#include "tools/cli/follow.h"
#include "tools/ops/fleet.h"
#include "tools/view/summary.h"

static RfsmExit run(char **args, RfsmError **err)
{
    g_autoptr(cJSON) list = rfsm_fleet_import((const char *const *)args, err);
    if (!list)
        return RFSM_EXIT_BAD_INPUT;
    g_autoptr(cJSON) imported = cJSON_CreateArray();
    int known = 0, refused = 0;
    RFSM_JSON_EACH (item, list) {
        known += rfsm_json_is(item, "import", "known");
        if (rfsm_json_is(item, "import", "imported"))
            cJSON_AddItemToArray(imported, rfsm_json_copy(item));
        if (!rfsm_json_is(item, "import", "refused"))
            continue;
        refused++;
        rfsm_cli_say("%s: %s", rfsm_json_text(item, "folder"),
                     rfsm_json_text(item, "error.message"));
        if (rfsm_json_text(item, "error.hint"))
            rfsm_cli_say("  hint: %s", rfsm_json_text(item, "error.hint"));
    }
    if (imported->child) {
        g_autofree char *table = rfsm_summary_table(imported);
        rfsm_cli_show(table, false);
    }
    rfsm_cli_say("%d imported, %d here already, %d refused.", cJSON_GetArraySize(imported), known,
                 refused);
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(list);
    return refused ? RFSM_EXIT_NO : RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_import = {
    .name = "import",
    .group = RFSM_GROUP_ELSEWHERE,
    .usage = "DIR...",
    .summary = "Replay the logs that runners left, and bring their runs and branches home.",
    .details = "Only runs that were packed here come in, once each. Exits 1 if any is refused.",
    .min_args = 1,
    .max_args = -1,
    .run = run,
};

#include "tools/cli/follow.h"
#include "tools/ops/fleet.h"
#include "tools/view/summary.h"

/* The keys of the run's status, unless it was refused. */
static cJSON *describe(const RfsmImport *item)
{
    cJSON *json = item->run ? RFSM_WRITE(RfsmRun, item->run) : cJSON_CreateObject();
    rfsm_json_put_text(json, "run", item->id);
    if (!item->run)
        rfsm_json_put(json, "error", RFSM_WRITE(RfsmStoredError, &item->refusal));
    rfsm_json_put_text(json, "import", !item->run ? "refused" : item->fresh ? "imported" : "known");
    rfsm_json_put_text(json, "folder", item->folder);
    return json;
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    RfsmImports list = rfsm_fleet_import(pool, (RfsmTexts)args, err);
    if (!list)
        return RFSM_EXIT_BAD_INPUT;
    cJSON *json = cJSON_CreateArray();
    const RfsmRun *const *imported = NULL;
    int known = 0, refused = 0;
    RFSM_EACH (item, list) {
        cJSON_AddItemToArray(json, describe(item));
        known += item->run && !item->fresh;
        refused += !item->run;
        if (!item->run)
            rfsm_cli_say("%s: %s", item->folder, item->refusal.message);
        else if (item->fresh)
            RFSM_APPEND(pool, imported, item->run);
        if (item->refusal.hint)
            rfsm_cli_say("  hint: %s", item->refusal.hint);
    }
    if (imported)
        rfsm_cli_show(rfsm_pool_text(pool, rfsm_summary_table(imported)), false);
    rfsm_cli_say("%zu imported, %d here already, %d refused.", RFSM_COUNT(imported), known,
                 refused);
    rfsm_cli_offer_json(json);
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

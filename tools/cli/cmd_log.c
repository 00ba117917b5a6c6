#include <stdio.h>

#include "engine/base/interrupt.h"
#include "tools/cli/cli.h"
#include "tools/ops/log.h"
#include "tools/ops/runs.h"

static gboolean follow;

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(args[0], err);
    if (!history)
        return RFSM_EXIT_BAD_INPUT;
    RfsmLogReader reader = {history, .remarks = follow && !rfsm_cli_json};
    do {
        g_autofree char *text = rfsm_log_read(&reader, err);
        if (!text)
            return RFSM_EXIT_BAD_INPUT;
        if (!rfsm_cli_json)
            rfsm_cli_print("%s", text);
        if (reader.behind)
            continue;
        if (!follow || !reader.running)
            break;
        rfsm_interrupt_sleep(200, NULL);
    } while (!ferror(stdout) && rfsm_interrupt_check(err));
    cJSON *events = cJSON_CreateArray();
    RFSM_EACH (event, history->events)
        cJSON_AddItemReferenceToArray(events, (cJSON *)event->json);
    rfsm_cli_offer_json(events);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_log = {
    .name = "log",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN | SOURCE_ID]",
    .summary = "Tell a run's events, one to a line.",
    .details = "A source_id means the latest run of an order that has it.",
    .max_args = 1,
    .options = RFSM_OPTIONS(
        RFSM_FLAG("follow", 'f', &follow,
                  "Add what the agents say and do, and keep on until the run ends or waits")),
    .run = run,
};

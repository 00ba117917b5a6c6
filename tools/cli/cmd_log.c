#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "tools/cli/cli.h"
#include "tools/ops/runs.h"
#include "tools/view/story.h"

static gboolean follow;

static void tell(const RfsmEvent *event)
{
    g_autofree char *time = rfsm_time_format(event->at);
    g_autofree char *line = rfsm_story_line(event, RFSM_TELL_FULLY);
    rfsm_cli_print("%s  %s\n", time, line);
}

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(args[0], err);
    if (!history)
        return RFSM_EXIT_BAD_INPUT;
    g_autoptr(cJSON) events = cJSON_CreateArray();
    int64_t told = 0;
    for (bool more = true; more;) {
        more = follow && rfsm_runs_is_live(history->run);
        if (!rfsm_runs_refresh(history, err))
            return RFSM_EXIT_BAD_INPUT;
        for (; told < history->count; told++) {
            if (rfsm_cli_json)
                cJSON_AddItemReferenceToArray(events, (cJSON *)history->events[told]->json);
            else
                tell(history->events[told]);
        }
        if (more && !rfsm_interrupt_sleep(200, err))
            return RFSM_EXIT_OK;
    }
    rfsm_cli_offer_json(g_steal_pointer(&events));
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_log = {
    .name = "log",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN | SOURCE_ID]",
    .summary = "Tell a run's events, one to a line.",
    .details = "A source_id means the latest run of an order that has it.",
    .max_args = 1,
    .options =
        RFSM_OPTIONS(RFSM_FLAG("follow", 'f', &follow, "Keep on until the run ends or waits")),
    .run = run,
};

#include "tools/cli/follow.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"

static gboolean detach;

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    const char *text = NULL, *name = rfsm_cli_run_and_text(args, &text);
    if (!text)
        return rfsm_cli_misuse(err, "give a run and some text",
                               "there is nothing to tell the writer");
    g_autofree char *id = rfsm_runs_resolve(name, err);
    bool answered = false;
    if (!id || !rfsm_drive_steer(id, text, NULL, "command", &answered, err))
        return RFSM_EXIT_BAD_INPUT;
    if (answered)
        return rfsm_cli_proceed(id, detach, err);
    rfsm_cli_say(
        "Sent. The agent gets it in mid-turn if it can, and otherwise before its step ends.");
    g_autoptr(RfsmHistory) history = rfsm_runs_load(id, NULL);
    if (history && !rfsm_machine_is_bound_for(history->machine,
                                              RFSM_TRAIT_CALLS_WRITER | RFSM_TRAIT_STARTS_CHILDREN))
        rfsm_cli_say("The run may finish without calling a writer again. To have files changed "
                     "then, use `rfsm revise`.");
    if (!rfsm_cli_json)
        return RFSM_EXIT_OK;
    const RfsmRun *status = rfsm_runs_status(pool, id, err);
    return rfsm_cli_print_json(RFSM_WRITE(RfsmRun, status)) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_steer = {
    .name = "steer",
    .group = RFSM_GROUP_STEER,
    .usage = "[RUN] TEXT",
    .summary = "Tell the writer something, or answer its question.",
    .min_args = 1,
    .max_args = 2,
    .options = RFSM_OPTIONS(
        RFSM_FLAG("detach", 'd', &detach, "After an answer, leave the run to go on by itself")),
    .run = run,
};

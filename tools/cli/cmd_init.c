#include "tools/cli/cli.h"
#include "tools/ops/scaffold.h"
#include "tools/ops/skill.h"

static gboolean force, agents, undo;

static RfsmExit teach_agents(RfsmError **err)
{
    g_autoptr(cJSON) files = undo ? rfsm_skill_remove(err) : rfsm_skill_install(err);
    if (!files)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(files);
    else
        RFSM_JSON_EACH (file, files)
            rfsm_cli_print("%-10s%s\n", rfsm_json_text(file, "status"),
                           rfsm_json_text(file, "path"));
    return RFSM_EXIT_OK;
}

static RfsmExit run(char **args, RfsmError **err)
{
    (void)args;
    if (agents)
        return teach_agents(err);
    if (undo) {
        rfsm_fail(err, RFSM_ERROR_USAGE, "run `rfsm init --agents --undo`",
                  "--undo goes with --agents");
        return RFSM_EXIT_BAD_INPUT;
    }
    g_autoptr(cJSON) made = rfsm_scaffold_config(force, err);
    if (!made)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json()) {
        rfsm_cli_print_json(made);
        return RFSM_EXIT_OK;
    }
    rfsm_cli_print("Wrote %s\n", rfsm_json_text(made, "path"));
    RFSM_JSON_EACH (line, rfsm_json_get(made, "setup"))
        rfsm_cli_print("  Set-up  %s\n", line->valuestring);
    RFSM_JSON_EACH (line, rfsm_json_get(made, "tests"))
        rfsm_cli_print("  Tests   %s\n", line->valuestring);
    if (!rfsm_json_count(made, "tests"))
        rfsm_cli_print("  No tests were found: name yours under `tests`.\n");
    rfsm_cli_print(
        "Next: `rfsm doctor` tries the tests in the sandbox; `rfsm new` starts an order.\n");
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_init = {
    .name = "init",
    .group = RFSM_GROUP_START,
    .usage = "",
    .summary = "Write a commented config from what is detected here.",
    .details = "A config is optional: without one, every run detects the set-up and test commands.",
    .options =
        (const GOptionEntry[]){
            {"force", 'f', 0, G_OPTION_ARG_NONE, &force, "Replace the config that is there"},
            {"agents", 0, 0, G_OPTION_ARG_NONE, &agents,
             "Instead, teach your Claude Code and Codex to use rfsm"},
            {"undo", 0, 0, G_OPTION_ARG_NONE, &undo, "With --agents: remove what that installed"},
            {0},
        },
    .run = run,
};

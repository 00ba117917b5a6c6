#include "tools/cli/cli.h"
#include "tools/ops/scaffold.h"
#include "tools/ops/skill.h"

static gboolean force, agents, undo;

static RfsmExit teach_agents(RfsmPool *pool, RfsmError **err)
{
    const RfsmSkillFile *const *files = rfsm_skill_set(pool, !undo, err);
    if (!files)
        return RFSM_EXIT_BAD_INPUT;
    if (!rfsm_cli_offer_json(RFSM_WRITE_LIST(RfsmSkillFile, files)))
        RFSM_EACH (file, files)
            rfsm_cli_print("%-10s%s\n", file->status, file->path);
    return RFSM_EXIT_OK;
}

static RfsmExit run(RfsmPool *pool, char **args G_GNUC_UNUSED, RfsmError **err)
{
    if (agents)
        return teach_agents(pool, err);
    if (undo)
        return rfsm_cli_misuse(err, "run `rfsm init --agents --undo`", "--undo goes with --agents");
    const RfsmNewConfig *config = rfsm_scaffold_config(pool, force, err);
    if (!config)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_offer_json(RFSM_WRITE(RfsmNewConfig, config)))
        return RFSM_EXIT_OK;
    rfsm_cli_print("Wrote %s\n", config->path);
    RFSM_EACH (line, config->setup)
        rfsm_cli_print("  Set-up  %s\n", line);
    RFSM_EACH (line, config->tests)
        rfsm_cli_print("  Tests   %s\n", line);
    if (!RFSM_COUNT(config->tests))
        rfsm_cli_print("  No tests were found: name yours under `tests`.\n");
    rfsm_cli_print(
        "Next: `rfsm doctor` tries the tests in the sandbox; `rfsm new` starts an order.\n");
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_init = {
    .name = "init",
    .group = RFSM_GROUP_START,
    .summary = "Write a commented config from what is detected here.",
    .details = "A config is optional: without one, every run detects the set-up and test commands.",
    .options = RFSM_OPTIONS(
        RFSM_FLAG("force", 'f', &force, "Replace the config that is there"),
        RFSM_FLAG("agents", 0, &agents, "Instead, teach your Claude Code and Codex to use rfsm"),
        RFSM_FLAG("undo", 0, &undo, "With --agents: remove what that installed")),
    .run = run,
};

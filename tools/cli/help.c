#include "tools/cli/help.h"

const char *const rfsm_group_titles[RFSM_GROUP_HIDDEN] = {
    [RFSM_GROUP_START] = "Start",         [RFSM_GROUP_STEER] = "Steer",
    [RFSM_GROUP_LOOK] = "Look",           [RFSM_GROUP_TAKE] = "Take the result",
    [RFSM_GROUP_WORKFLOWS] = "Workflows", [RFSM_GROUP_AUDIT] = "Audit",
    [RFSM_GROUP_ELSEWHERE] = "Elsewhere",
};

static const char *const first_five[] = {"demo", "new", "run", "diff", "apply", NULL};

static void print_row(const RfsmCommand *command)
{
    rfsm_cli_print("  %-12s %s\n", command->name, command->summary);
}

void rfsm_help_print_overview(void)
{
    rfsm_cli_print("rfsm hands a work order to coding agents, and gives back a tested, reviewed "
                   "branch\nwith a log that anyone can replay.\n\n"
                   "Usage: rfsm COMMAND [ARGUMENT...] [--json]\n\nBegin with\n");
    RFSM_EACH (name, first_five)
        RFSM_EACH (command, rfsm_commands)
            if (g_str_equal(command->name, name))
                print_row(command);
    for (RfsmGroup group = 0; group < RFSM_GROUP_HIDDEN; group++) {
        rfsm_cli_print("\n%s\n", rfsm_group_titles[group]);
        RFSM_EACH (command, rfsm_commands)
            if (command->group == group && !g_strv_contains(first_five, command->name))
                print_row(command);
    }
    rfsm_cli_print("\nRUN is a run's id or the start of one; without it, this project's latest "
                   "run.\nSee `rfsm COMMAND --help` for more, and `rfsm --version`.\n");
}

const GOptionEntry *const *rfsm_help_options(RfsmPool *pool, const RfsmCommand *command,
                                             const GOptionEntry *more)
{
    const GOptionEntry *tables[] = {command->options, command->shared, more};
    const GOptionEntry *const *options = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const GOptionEntry *option = tables[i]; option && option->long_name; option++)
            if (!(option->flags & G_OPTION_FLAG_HIDDEN))
                RFSM_APPEND(pool, options, option);
    return options;
}

void rfsm_help_print_command(const RfsmCommand *command)
{
    rfsm_cli_print("Usage: rfsm %s %s\n\n%s\n", command->name, rfsm_or(command->usage, ""),
                   command->summary);
    if (command->details)
        rfsm_cli_print("\n%s\n", command->details);
    rfsm_cli_print("\nOptions:\n");
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (option, rfsm_help_options(pool, command, NULL)) {
        char brief[] = {'-', option->short_name, ',', '\0'};
        const char *form =
            rfsm_pool_printf(pool, "%-3s --%s %s", option->short_name ? brief : "",
                             option->long_name, rfsm_or(option->arg_description, ""));
        rfsm_cli_print("  %-25s %s\n", form, option->description);
    }
    rfsm_cli_print("  %-25s %s\n", "    --json", "Print one JSON value");
}

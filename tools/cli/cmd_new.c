#include "tools/cli/cli.h"
#include "tools/ops/scaffold.h"

static char *output, *issue;

static RfsmExit run(char **args, RfsmError **err)
{
    bool is_path = !output && args[0] && !args[1] && g_str_has_suffix(args[0], ".md");
    g_autofree char *title = args[0] && !is_path ? g_strjoinv(" ", args) : NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *word = NULL;
    const char *path =
        rfsm_scaffold_order(pool, is_path ? args[0] : output, title, issue, &word, err);
    if (!path)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json()) {
        g_autoptr(cJSON) result = cJSON_CreateObject();
        rfsm_json_put_text(result, "path", path);
        rfsm_cli_print_json(result);
        return RFSM_EXIT_OK;
    }
    rfsm_cli_print("%s\n", path);
    rfsm_cli_say("%s, then: rfsm run %s", issue ? "Check its criteria" : "Fill it in", word);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_new = {
    .name = "new",
    .group = RFSM_GROUP_START,
    .usage = "[TITLE | FILE.md]",
    .summary = "Start a work order.",
    .details = "Writes an order to fill in, and prints its path. It never overwrites a file.",
    .max_args = -1,
    .options =
        (const GOptionEntry[]){
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
             "Where to write it; by default a name made from the title", "FILE"},
            {"issue", 0, 0, G_OPTION_ARG_STRING, &issue, "Draft it from this issue of a forge",
             "URL"},
            {0},
        },
    .run = run,
};

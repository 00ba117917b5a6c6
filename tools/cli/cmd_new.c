#include "tools/cli/cli.h"
#include "tools/ops/scaffold.h"

static char *output, *issue;

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    bool is_path = !output && args[0] && !args[1] && g_str_has_suffix(args[0], ".md");
    g_autofree char *title = args[0] && !is_path ? g_strjoinv(" ", args) : NULL;
    const char *word = NULL;
    const char *path =
        rfsm_scaffold_order(pool, is_path ? args[0] : output, title, issue, &word, err);
    if (!path)
        return RFSM_EXIT_BAD_INPUT;
    rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("path", path)), "%s\n", path);
    if (!rfsm_cli_json)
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
    .options = RFSM_OPTIONS(
        RFSM_OPTION("output", 'o', FILENAME, &output, "FILE",
                    "Where to write it; by default a name made from the title"),
        RFSM_OPTION("issue", 0, STRING, &issue, "URL", "Draft it from this issue of a forge")),
    .run = run,
};

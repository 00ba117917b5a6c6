#include "tools/cli/follow.h"
#include "tools/ops/draft.h"
#include "tools/ops/drive.h"
#include "tools/ops/orders.h"
#include "tools/ops/scaffold.h"

static char *output, *issue, *wish;

/* To give the command is to approve the run, which only reads. Sets *text if it has succeeded. */
static RfsmExit draft(RfsmPool *pool, const char **text, const char **title, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_draft_plan(pool, NULL, wish, err);
    const char *run = plan ? rfsm_pool_text(pool, rfsm_drive_start(plan, err)) : NULL;
    if (!run || !rfsm_drive_answer(run, NULL, true, NULL, "command", err))
        return RFSM_EXIT_BAD_INPUT;
    const RfsmHistory *history = RFSM_KEEP(pool, rfsm_cli_attend(run, err), rfsm_history_free);
    if (!history)
        return rfsm_cli_break_off(run, err);
    *text = rfsm_draft_of(pool, rfsm_record_fold(pool, history), title, NULL);
    return *text ? RFSM_EXIT_OK : rfsm_cli_conclude(run, err);
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    bool is_path = !output && args[0] && !args[1] && g_str_has_suffix(args[0], ".md");
    g_autofree char *title = args[0] && !is_path ? g_strjoinv(" ", args) : NULL;
    const char *path = is_path ? args[0] : output, *text = NULL, *own_title = NULL, *word = NULL;
    if (issue && wish)
        return rfsm_cli_misuse(err, "leave one out", "--draft cannot go with --issue");
    if (wish && path && g_file_test(path, G_FILE_TEST_EXISTS))
        return rfsm_cli_misuse(err, "name another file", "%s already exists", path);
    RfsmExit status = wish ? draft(pool, &text, &own_title, err) : RFSM_EXIT_BAD_INPUT;
    if (issue)
        text = rfsm_orders_from_issue(pool, issue, &own_title, err);
    if ((issue || wish) && !text)
        return status;
    if (!(path = rfsm_scaffold_order(pool, path, rfsm_or(title, own_title), text, &word, err))) {
        if (wish)
            rfsm_cli_say("The draft, which could not be saved:\n\n%s", text);
        return RFSM_EXIT_BAD_INPUT;
    }
    rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("path", path)), "%s\n", path);
    if (!rfsm_cli_json)
        rfsm_cli_say("%s, then: rfsm run %s", text ? "Check its criteria" : "Fill it in", word);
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
        RFSM_OPTION("issue", 0, STRING, &issue, "URL", "Draft it from this issue or merge request"),
        RFSM_OPTION("draft", 0, STRING, &wish, "TEXT",
                    "Have a read-only agent study the project, and draft an order for this")),
    .run = run,
};

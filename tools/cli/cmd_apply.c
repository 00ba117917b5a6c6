#include "engine/base/text.h"
#include "tools/cli/cli.h"
#include "tools/ops/changes.h"
#include "tools/ops/runs.h"

enum { MAX_PATH_WIDTH = 400 };

static gboolean undelivered, merge, dry_run;

static void print_result(const RfsmChanges *result)
{
    RFSM_EACH (file, result->files) {
        g_autofree char *path = rfsm_text_line(file->path, MAX_PATH_WIDTH);
        rfsm_cli_print("%-9s %s\n", file->status, path);
    }
    const char *name = result->run, *folder = result->folder;
    if (!RFSM_COUNT(result->files))
        rfsm_cli_say("%s has all that run %s changed already.", folder, name);
    else if (dry_run)
        rfsm_cli_say("Run %s would apply to %s. Nothing was written.", name, folder);
    else
        rfsm_cli_say("Applied run %s to %s. Nothing is staged or committed.", name, folder);
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(args[0], err);
    if (!history)
        return RFSM_EXIT_BAD_INPUT;
    const RfsmChanges *result =
        rfsm_changes_apply(pool, history, &(RfsmTake){undelivered, merge, dry_run}, err);
    if (!result)
        return rfsm_cli_failure(*err);
    if (!rfsm_cli_offer_json(RFSM_WRITE(RfsmChanges, result)))
        print_result(result);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_apply = {
    .name = "apply",
    .group = RFSM_GROUP_TAKE,
    .usage = "[RUN]",
    .summary = "Put a run's change into your working folder.",
    .details = "It writes all of the change or none, and leaves your index and HEAD alone. If you "
               "have edited one of its files since the base, it names them and exits 1.",
    .max_args = 1,
    .options = RFSM_OPTIONS(
        RFSM_FLAG("merge", 0, &merge, "Combine it with your edits to a file, if no lines clash"),
        RFSM_FLAG("undelivered", 0, &undelivered,
                  "Take the newest work of a run that delivered nothing"),
        RFSM_FLAG("dry-run", 0, &dry_run, "Only say what would be written")),
    .run = run,
};

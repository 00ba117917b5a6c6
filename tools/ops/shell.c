#include "tools/ops/shell.h"

#include <unistd.h>

#include "engine/base/text.h"
#include "states/sandbox/reach.h"
#include "tools/ops/changes.h"
#include "tools/ops/runs.h"

const RfsmField RFSM_TABLE(RfsmShellResult)[] = {
    RFSM_KEY(RfsmShellResult, tree, TEXT, "The files that it was given."),
    RFSM_KEY(RfsmShellResult, exit, INT, "Its status."),
    RFSM_KEY(RfsmShellResult, timed_out, BOOL, "It was ended for taking too long."),
    RFSM_KEY(RfsmShellResult, output, FREE_TEXT, "Both streams, masked."),
    RFSM_OPTIONAL(RfsmShellResult, hint, FREE_TEXT, "What it may have missed."),
    RFSM_OPTIONAL(RfsmShellResult, notice, TEXT, "Why there may be newer work."),
    {0},
};

/* The user's own shell, and its settings, may not be there. With no sandbox their history would be.
 */
static const char interactive[] =
    "export HISTFILE=; command -v bash >/dev/null && PS1=\"$0\"' \\W\\$ ' exec bash --norc; "
    "PS1=\"$0 \\$ \" exec sh";

const RfsmShellResult *rfsm_shell_capture(RfsmPool *pool, const RfsmRecord *record,
                                          const RfsmShell *shell, size_t max_bytes, RfsmError **err)
{
    const char *tree = rfsm_pool_text(pool, rfsm_changes_newest(record, err));
    const char *notice = rfsm_changes_caveat(pool, record);
    if (notice && shell->progress)
        shell->progress(notice, NULL);
    g_autofree char *folder = rfsm_runs_folder(record->run);
    const RfsmCommandNote *note =
        tree ? rfsm_shell_run(pool, record, folder, tree, shell, err) : NULL;
    if (!note)
        return NULL;
    const char *output = note->output, *hint = note->hint;
    /* A person has seen the output, and needs no guess from it. */
    if (shell->console) {
        output = note->service ? g_strrstr(output, "The service `") : NULL;
        hint = note->service ? hint : rfsm_reach_advise(pool, note->hosts, NULL, true);
    }
    return RFSM_NEW(pool, RfsmShellResult, tree, note->exit, note->timed_out,
                    rfsm_pool_text(pool, rfsm_text_excerpt(output, -1, max_bytes)), hint, notice);
}

const RfsmShellResult *rfsm_shell_attach(RfsmPool *pool, const RfsmRecord *record, RfsmShell shell,
                                         RfsmError **err)
{
    const RfsmTargetSettings *target = record->plan->target;
    bool terminal = rfsm_console_is_at_terminal() && !target;
    if (!RFSM_COUNT(shell.argv) && !terminal && isatty(STDIN_FILENO))
        return RFSM_NULL(rfsm_fail(
            err, RFSM_ERROR_USAGE, "give a command after --, or a script on standard input", "%s",
            target ? "this run's tests are on a target, where rfsm opens no terminal"
                   : "a shell needs the terminal for its output too"));
    if (!RFSM_COUNT(shell.argv)) {
        shell.argv = NULL;
        RFSM_EXTEND(pool, shell.argv,
                    terminal ? RFSM_STRINGS("/bin/sh", "-c", interactive,
                                            rfsm_pool_printf(pool, "(rfsm %s)", record->run))
                             : RFSM_STRINGS("/bin/sh"));
    }
    shell.console = rfsm_console_open(pool, terminal, err);
    return shell.console ? rfsm_shell_capture(pool, record, &shell, SIZE_MAX, err) : NULL;
}

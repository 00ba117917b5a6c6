#include "states/workspace/shell.h"

#include "engine/base/text.h"
#include "states/commands/executor.h"
#include "states/workspace/environment.h"
#include "states/workspace/scratch.h"

#define NO_LIMIT_MS ((int64_t)10 * 365 * 24 * 60 * 60 * 1000)

enum { FAILURE_BYTES = 2000 };

static bool admit(const RfsmRecord *record, const RfsmShell *shell, RfsmError **err)
{
    if (!RFSM_COUNT(shell->argv))
        return rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "the command names no program");
    /* Set-up has the user's credentials, and nobody may have approved it yet. */
    if (!record->rounds && !record->inspections && !record->commands)
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, "`rfsm status` says where it stands",
                         "run %s has no files yet", record->run);
    if (shell->typed)
        return true;
    if (!rfsm_role_is_confined(record->plan))
        return rfsm_fail(err, RFSM_ERROR_REFUSED, "the user can run it with `rfsm shell`",
                         "run %s has no sandbox, so a command would have all of the user's rights",
                         record->run);
    g_auto(GStrv) argv = rfsm_role_admit(record->plan, &(RfsmPlanCommand){.argv = shell->argv},
                                         record->plan->target != NULL, err);
    return argv != NULL;
}

static bool fail_setup(RfsmCall *call, RfsmError **err)
{
    const RfsmCommandNote *note = RFSM_LAST(RFSM_CALL_NOTES(call, RfsmCommandNote));
    g_autofree char *what = rfsm_executor_describe(note);
    g_autofree char *output = g_strchomp(rfsm_text_excerpt(note->output, -1, FAILURE_BYTES));
    return rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, rfsm_or(note->hint, "`rfsm doctor` tries it too"),
                     "set-up fails on the base: %s\n%s", what, output);
}

/* Files that the gates have not passed get what set-up made on the base, as in a run. */
static bool set_up(RfsmCall *call, const char *folder, const char *tree, RfsmError **err)
{
    const RfsmRecord *record = rfsm_call_record(call);
    bool ok = true;
    rfsm_environment_adopt(call, folder, "base");
    rfsm_environment_adopt(call, folder, tree);
    if (!rfsm_workspace_set_up(call, record->plan->base.commit, &ok, err))
        return false;
    if (!ok)
        return fail_setup(call, err);
    if (record->candidate && g_str_equal(record->candidate->tree, tree) &&
        !rfsm_workspace_set_up(call, tree, &ok, err))
        return false;
    if (!ok)
        rfsm_call_progress(call,
                           "set-up fails on these files, so they have what it made on the base");
    return true;
}

/* It may reach what any of the tests may. */
static RfsmPlanCommand command_of(RfsmPool *pool, const RfsmPlan *plan, const RfsmShell *shell)
{
    const char *line = rfsm_pool_text(pool, rfsm_texts_join(shell->argv, " "));
    RfsmPlanCommand command = {line, line, shell->argv, .timeout = {true, NO_LIMIT_MS},
                               .network = {true, false}};
    RFSM_EACH (test, shell->typed ? plan->tests : NULL) {
        command.network.value |= RFSM_OR(test->network, false);
        if (test->hosts)
            RFSM_EXTEND(pool, command.hosts, test->hosts);
    }
    return command;
}

static const RfsmCommandNote *run_in(RfsmPool *pool, RfsmCall *call, const RfsmWorkspace *copy,
                                     const RfsmShell *shell, RfsmError **err)
{
    g_autoptr(RfsmPool) own = rfsm_pool_new();
    RfsmPlan plan = *rfsm_call_plan(call);
    rfsm_role_seal_shared(own, &plan);
    if (!shell->typed)
        plan.copy = NULL;
    RfsmExecutorUse use = {rfsm_workspace_spec(call, copy, RFSM_ROLE_TESTS),
                           .tests = true,
                           .wanted = shell->wanted,
                           .user = shell->user,
                           .plain = true,
                           .typed = shell->typed,
                           .console = shell->console};
    use.spec.plan = &plan;
    RfsmExecutor *executor = rfsm_executor_open(own, &use, err);
    if (!executor)
        return NULL;
    if (shell->console && shell->console->terminal)
        rfsm_sandbox_pass(executor->sandbox, "TERM");
    const RfsmPlanCommand command = command_of(pool, &plan, shell);
    return rfsm_executor_run(pool, executor, &command, rfsm_call_allowance(call).time_ms, err);
}

const RfsmCommandNote *rfsm_shell_run(RfsmPool *pool, const RfsmRecord *record, const char *folder,
                                      const char *tree, const RfsmShell *shell, RfsmError **err)
{
    g_autoptr(RfsmPool) own = rfsm_pool_new();
    const RfsmAside aside = {record->history,
                             admit(record, shell, err) ? rfsm_scratch_folder(own, err) : NULL,
                             rfsm_secrets_mask_field,
                             shell->timeout_ms ? shell->timeout_ms : NO_LIMIT_MS, shell->progress};
    RfsmCall *call = aside.folder ? rfsm_call_aside(own, &aside) : NULL;
    if (!call || !set_up(call, folder, tree, err))
        return NULL;
    g_autoptr(RfsmWorkspace) copy = rfsm_workspace_clean(call, tree, RFSM_USE_WRITE, err);
    return copy ? run_in(pool, call, copy, shell, err) : NULL;
}

#include "states/commands/executor.h"

#include <unistd.h>

#include "adapters/testing/testing.h"
#include "engine/base/text.h"
#include "states/commands/hidden.h"
#include "states/commands/services.h"
#include "states/commands/symptoms.h"
#include "states/commands/tally.h"
#include "states/sandbox/reach.h"
#include "states/sandbox/transfer.h"

enum { DEFAULT_TIMEOUT_MS = 10 * 60 * 1000 };

RfsmExecutor *rfsm_executor_open(RfsmPool *pool, const RfsmExecutorUse *use, RfsmError **err)
{
    RfsmExecutor *executor = RFSM_NEW(pool, RfsmExecutor, *use);
    executor->use.spec.command = true;
    executor->copied = RFSM_KEEP(pool, rfsm_secret_values_new(), g_hash_table_unref);
    if (use->tests && !rfsm_copies_place(use->spec.plan, use->spec.checkout, executor->copied, err))
        return NULL;
    executor->sandbox = rfsm_role_sandbox(pool, &executor->use.spec, err);
    if (!executor->sandbox)
        return NULL;
    if (use->input)
        rfsm_sandbox_hand(executor->sandbox, use->input);
    const RfsmTarget *target = executor->sandbox->target;
    if (target && !target->set_up && !use->setup && RFSM_COUNT(use->spec.plan->setup))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_CONFLICT,
                                   "`rfsm revise` starts again from the last candidate",
                                   "what set-up made on the target has been removed"));
    return executor;
}

bool rfsm_executor_finish(RfsmExecutor *executor, char **changed, RfsmError **err)
{
    const RfsmTarget *target = executor->sandbox->target;
    if (target && executor->use.setup)
        return rfsm_transfer_settle(target, changed, err);
    return executor->use.spec.role != RFSM_ROLE_WRITER || rfsm_role_collect(executor->sandbox, err);
}

static bool goes_on(RfsmChild *child G_GNUC_UNUSED, void *user)
{
    const RfsmExecutorUse *use = &((const RfsmExecutor *)user)->use;
    return (!use->stop || !g_atomic_int_get(use->stop)) && (!use->wanted || use->wanted(use->user));
}

/* A program that is not there is the command's failure, as it would be in a shell. */
static bool execute(RfsmPool *pool, const RfsmExecutor *executor, const RfsmExec *exec,
                    const char *glob, RfsmResult *result, const RfsmTestReport **report,
                    RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    if (executor->use.tests && !executor->use.plain
            ? rfsm_testing_run(pool, executor->sandbox, exec, glob, result, report, &cause)
            : rfsm_sandbox_run(executor->sandbox, exec, result, &cause))
        return true;
    if (cause->code != RFSM_ERROR_NOT_FOUND)
        return rfsm_error_pass(err, &cause);
    result->status = 127;
    bool said = result->err->len > 0;
    g_string_printf(result->out, "%s\n", cause->message);
    if (exec->console && !said)
        rfsm_console_show(exec->console, STDERR_FILENO, result->out->str, result->out->len);
    return true;
}

static void find_hidden(RfsmPool *pool, const RfsmExecutor *executor, const RfsmExec *exec,
                        RfsmCommandNote *note)
{
    const RfsmSandbox *sandbox = executor->sandbox;
    const char *cure = rfsm_hidden_find(pool, &executor->use.spec, sandbox,
                                        rfsm_or(exec->folder, sandbox->folder), note->output);
    if (!cure)
        return;
    note->hint = cure;
    note->hidden = (RfsmMaybeBool){true, true};
}

RfsmCommandNote *rfsm_executor_run(RfsmPool *pool, RfsmExecutor *executor,
                                   const RfsmPlanCommand *command, int64_t limit_ms,
                                   RfsmError **err)
{
    const RfsmPlan *plan = executor->use.spec.plan;
    g_auto(GStrv) argv =
        executor->use.typed
            ? g_strdupv((GStrv)command->argv)
            : rfsm_role_admit(plan, command, executor->sandbox->target != NULL, err);
    if (!argv)
        return NULL;
    if (executor->use.setup)
        rfsm_reach_setup(executor->sandbox, &executor->use.spec, command);
    else
        rfsm_reach_test(executor->sandbox, command);
    int64_t timeout_ms =
        RFSM_OR(command->timeout, RFSM_OR(plan->budget.test_timeout, DEFAULT_TIMEOUT_MS));
    RfsmExec exec = {
        .argv = (const char *const *)argv,
        .folder = command->folder
                      ? rfsm_pool_printf(pool, "%s/%s", executor->sandbox->root, command->folder)
                      : NULL,
        .timeout_ms = MAX(1, MIN(timeout_ms, limit_ms)),
        .keep = RFSM_EXECUTOR_OUTPUT,
        .merge = !executor->use.console && !executor->use.printed,
        .converse = executor->use.console != NULL,
        .console = executor->use.console,
        .on_tick = goes_on,
        .user = executor,
    };
    g_auto(RfsmResult) result = {0};
    const RfsmTestReport *report = NULL;
    g_autoptr(RfsmPool) turn = rfsm_pool_new();
    RfsmServices *services = NULL;
    if (executor->use.tests && plan->services &&
        !(services = rfsm_services_of_plan(turn, plan, executor->sandbox, timeout_ms, err)))
        return NULL;
    executor->sandbox->services = services;
    bool ran = execute(pool, executor, &exec, command->report, &result, &report, err);
    executor->sandbox->services = NULL;
    if (!ran)
        return NULL;
    if (executor->use.printed) {
        g_string_assign(executor->use.printed, result.out->str);
        g_string_append_len(result.out, result.err->str, (gssize)result.err->len);
    }
    if (executor->use.setup)
        rfsm_reach_learn(executor->sandbox, &executor->use.spec);
    const RfsmServiceFailure *failure = services ? services->failure : NULL;

    RfsmCommandNote note = {
        .label = command->name,
        .run = command->run,
        .required = command->required,
        .ok = result.status == 0 && !result.timed_out && !result.ended,
        /* A program may answer SIGTERM by exiting with 0. */
        .exit = result.timed_out ? 124 : result.status,
        .timed_out = result.timed_out,
        .ms = result.elapsed_ms,
        .output = rfsm_pool_text(pool, rfsm_secrets_mask_copied(executor->copied, result.out->str,
                                                                (gssize)result.out->len)),
        .image = rfsm_pool_text(pool, g_strdup(executor->sandbox->image)),
        .target = executor->sandbox->target ? plan->target->name : NULL,
        .hosts = rfsm_passage_contacts(pool, executor->sandbox->passage),
    };
    if (report && (!failure || failure->fault == RFSM_SERVICE_DIED))
        rfsm_tally_add(pool, &note, plan, report, executor->copied);
    if (failure)
        rfsm_services_blame(pool, &note, plan, services, executor->copied);
    else if (!note.ok)
        rfsm_symptoms_read(pool, &note, executor->sandbox);
    if (!note.ok && executor->use.spec.on_base)
        find_hidden(pool, executor, &exec, &note);
    const char *advice =
        note.ok ? NULL : rfsm_reach_advise(pool, note.hosts, NULL, !executor->use.setup);
    if (advice)
        note.hint = note.hint ? rfsm_pool_printf(pool, "%s. Also, %s", note.hint, advice) : advice;
    return RFSM_COPY(pool, RfsmCommandNote, &note);
}

char *rfsm_executor_describe(const RfsmCommandNote *note)
{
    g_autofree char *run = rfsm_text_line(note->run, 100);
    g_autofree char *time = rfsm_duration_format(note->ms);
    if (note->ok)
        return g_strdup_printf("`%s` passed in %s", run, time);
    if (note->service)
        return g_strdup_printf("`%s` %s: %s", run,
                               RFSM_OR(note->unstarted, false) ? "did not run" : "failed",
                               note->service);
    if (note->timed_out)
        return g_strdup_printf("`%s` timed out after %s", run, time);
    if (note->tests && !note->exit)
        return g_strdup_printf("`%s` exited with 0, but %s", run,
                               note->tests->failed ? "a test failed"
                                                   : "its report is not complete");
    return g_strdup_printf("`%s` failed with status %d", run, (int)note->exit);
}

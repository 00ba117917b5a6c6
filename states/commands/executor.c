#include "states/commands/executor.h"

#include <string.h>

#include "adapters/secrets/secrets.h"
#include "engine/base/text.h"
#include "states/commands/copies.h"
#include "states/commands/symptoms.h"
#include "states/sandbox/toolchains.h"
#include "states/sandbox/transfer.h"

enum { DEFAULT_TIMEOUT_MS = 10 * 60 * 1000 };

struct RfsmExecutor {
    RfsmExecutorUse use;
    RfsmSecretValues *copied;
    RfsmSandbox *sandbox;
};

RfsmExecutor *rfsm_executor_open(const RfsmExecutorUse *use, RfsmError **err)
{
    g_autoptr(RfsmExecutor) executor = g_new0(RfsmExecutor, 1);
    executor->use = *use;
    executor->use.spec.command = true;
    executor->copied = rfsm_secret_values_new();
    if (use->copies &&
        !rfsm_copies_place(use->spec.plan, use->spec.checkout, executor->copied, err))
        return NULL;
    executor->sandbox = rfsm_role_sandbox(&executor->use.spec, err);
    if (!executor->sandbox)
        return NULL;
    const RfsmTarget *target = executor->sandbox->target;
    if (target && !target->set_up && !use->setup && rfsm_json_count(use->spec.plan, "setup")) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, "`rfsm revise` starts again from the last candidate",
                  "what set-up made on the target has been removed");
        return NULL;
    }
    return g_steal_pointer(&executor);
}

bool rfsm_executor_is_set_up(const RfsmExecutor *executor)
{
    return executor->sandbox->target && executor->sandbox->target->set_up;
}

const char *rfsm_executor_path(const RfsmExecutor *executor)
{
    return rfsm_sandbox_getenv(executor->sandbox, "PATH");
}

void rfsm_executor_set_path(RfsmExecutor *executor, const char *path)
{
    rfsm_sandbox_setenv(executor->sandbox, "PATH", path);
    rfsm_toolchains_lend(executor->sandbox, g_get_home_dir());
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
    const RfsmExecutor *executor = user;
    return !executor->use.stop || !g_atomic_int_get(executor->use.stop);
}

/* A program that is not there is the command's failure, as it would be in a shell. */
static bool execute(const RfsmSandbox *sandbox, const RfsmExec *exec, RfsmResult *result,
                    RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    if (rfsm_sandbox_run(sandbox, exec, result, &cause))
        return true;
    if (cause->code != RFSM_ERROR_NOT_FOUND)
        return rfsm_error_pass(err, &cause);
    result->status = 127;
    g_string_printf(result->out, "%s\n", cause->message);
    return true;
}

cJSON *rfsm_executor_run(RfsmExecutor *executor, const cJSON *command, int64_t limit_ms,
                         RfsmError **err)
{
    const cJSON *plan = executor->use.spec.plan;
    g_auto(GStrv) argv = rfsm_role_admit(plan, command, executor->sandbox->target != NULL, err);
    if (!argv)
        return NULL;
    rfsm_role_connect(executor->sandbox, executor->use.setup || rfsm_json_true(command, "network"));
    int64_t timeout_ms = rfsm_json_int(
        command, "timeout", rfsm_json_int(plan, "budget.test_timeout", DEFAULT_TIMEOUT_MS));
    RfsmExec exec = {
        .argv = (const char *const *)argv,
        .timeout_ms = MAX(1, MIN(timeout_ms, limit_ms)),
        .keep = RFSM_EXECUTOR_OUTPUT,
        .merge = true,
        .on_tick = goes_on,
        .user = executor,
    };
    g_auto(RfsmResult) result = {0};
    if (!execute(executor->sandbox, &exec, &result, err))
        return NULL;

    const char *run = rfsm_json_text_or(command, "run", argv[0]);
    bool ok = result.status == 0 && !result.timed_out && !result.ended;
    g_autofree char *output =
        rfsm_secrets_mask_copied(executor->copied, result.out->str, (gssize)result.out->len);
    cJSON *record = cJSON_CreateObject();
    rfsm_json_put_text(record, "label", rfsm_json_text_or(command, "name", run));
    rfsm_json_put_text(record, "run", run);
    rfsm_json_put_bool(record, "required", !cJSON_IsFalse(rfsm_json_get(command, "required")));
    rfsm_json_put_bool(record, "ok", ok);
    /* A program may answer SIGTERM by exiting with 0. */
    rfsm_json_put_int(record, "exit", result.timed_out ? 124 : result.status);
    rfsm_json_put_bool(record, "timed_out", result.timed_out);
    rfsm_json_put_int(record, "ms", result.elapsed_ms);
    rfsm_json_put_text(record, "output", output);
    if (executor->sandbox->image)
        rfsm_json_put_text(record, "image", executor->sandbox->image);
    if (executor->sandbox->target)
        rfsm_json_put_text(record, "target", rfsm_json_text(plan, "target.name"));
    if (!ok)
        rfsm_symptoms_read(record, output, executor->sandbox);
    return record;
}

char *rfsm_executor_describe(const cJSON *record)
{
    g_autofree char *run = rfsm_text_line(rfsm_json_text(record, "run"), 100);
    g_autofree char *time = rfsm_duration_format(rfsm_json_int(record, "ms", 0));
    if (rfsm_json_true(record, "ok"))
        return g_strdup_printf("`%s` passed in %s", run, time);
    if (rfsm_json_true(record, "timed_out"))
        return g_strdup_printf("`%s` timed out after %s", run, time);
    return g_strdup_printf("`%s` failed with status %d", run,
                           (int)rfsm_json_int(record, "exit", 0));
}

void rfsm_executor_free(RfsmExecutor *executor)
{
    if (!executor)
        return;
    g_hash_table_unref(executor->copied);
    rfsm_sandbox_free(executor->sandbox);
    g_free(executor);
}

/* What can be known about a plan's sandbox and commands before anything is started. */

#include "states/sandbox/role.h"

#include <sys/stat.h>
#include <time.h>

#include "adapters/agents/provider.h"
#include "engine/base/file.h"
#include "states/record/cast.h"
#include "states/sandbox/reach.h"

enum { PROOF_SECONDS = 60 * 60 };

GStrv rfsm_role_admit(const RfsmPlan *plan, const RfsmPlanCommand *command, bool on_target,
                      RfsmError **err)
{
    const RfsmContainer *container = rfsm_role_container(plan, on_target);
    g_auto(GStrv) argv = rfsm_policy_admit(
        (char *const *)command->argv, container ? container->allow : NULL, "container.allow", err);
    if (!argv)
        return NULL;
    return on_target ? rfsm_policy_admit(argv, plan->target->allow, "the target's allow", err)
                     : rfsm_policy_admit(argv, plan->sandbox.allow, "allow_executables", err);
}

GStrv rfsm_role_admit_script(const RfsmPlan *plan, const char *script, bool on_target,
                             RfsmError **err)
{
    g_auto(GStrv) argv = rfsm_policy_shell(script);
    return rfsm_role_admit(plan, &(RfsmPlanCommand){.argv = (RfsmTexts)argv}, on_target, err);
}

static bool check_services(const RfsmPlan *plan, bool on_target, RfsmError **err)
{
    /* Nothing there would end a server that has left its process group. */
    if (plan->services && on_target && rfsm_same(plan->target->sandbox, "off") &&
        !rfsm_role_container(plan, true))
        return rfsm_fail(err, RFSM_ERROR_REFUSED,
                         "install bubblewrap there and remove its `sandbox: off`, or give it a "
                         "`container`",
                         "`services` could outlive their step on the target %s, which has no "
                         "sandbox",
                         plan->target->name);
    RFSM_EACH (service, plan->services)
        RFSM_EACH (script, RFSM_STRINGS(service->run, service->ready)) {
            g_auto(GStrv) argv = rfsm_role_admit_script(plan, script, on_target, err);
            if (!argv)
                return rfsm_error_prefix(err, "the service `%s`: ", service->name);
        }
    return true;
}

static bool check_commands(const RfsmPlan *plan, const RfsmPlanCommand *const *commands,
                           bool on_target, RfsmError **err)
{
    RFSM_EACH (command, commands) {
        g_auto(GStrv) argv = rfsm_role_admit(plan, command, on_target, err);
        if (!argv)
            return false;
    }
    return true;
}

static bool check_hosts(const RfsmPlan *plan, bool on_target, RfsmError **err)
{
    RFSM_EACH (test, on_target || rfsm_role_container(plan, false) ? plan->tests : NULL)
        if (test->hosts && !RFSM_OR(test->network, false))
            return rfsm_fail(err, RFSM_ERROR_REFUSED,
                             "give it `network: true` instead, or pass --network",
                             "the test `%s` has `hosts`, and the network is not filtered %s",
                             test->name, on_target ? "on a target" : "in a container");
    return true;
}

static bool check_binds(RfsmTexts paths, const char *key, RfsmError **err)
{
    RFSM_EACH (path, paths)
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "mend your own rfsm config.yaml",
                             "%s names %s, which does not exist", key, path);
    return true;
}

static bool check_executable(const RfsmSandbox *sandbox, const char *name, const char *why,
                             RfsmError **err)
{
    RfsmExec exec = {
        .argv = RFSM_STRINGS("sh", "-c", "command -v -- \"$0\"", name),
        .timeout_ms = 60 * 1000,
        .keep = 4096,
    };
    g_auto(RfsmResult) result = {0};
    if (sandbox->target ? !rfsm_sandbox_run_outside(sandbox, exec.argv, &result, err)
                        : !rfsm_sandbox_run(sandbox, &exec, &result, err))
        return false;
    return result.status == 0 ||
           rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "install it, or add its folder to PATH",
                     "%s needs the program %s, which was not found%s", why, name,
                     sandbox->target ? " on the target" : "");
}

/* A sandbox that breaks within the hour fails the run's first step, with the same words. */
static bool check_sandbox(const RfsmPlan *plan, RfsmRole role, bool afresh, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    cJSON *key = rfsm_pool_json(pool, RFSM_WRITE(RfsmPlanSandbox, &plan->sandbox));
    rfsm_json_put_text(key, "program", rfsm_pool_text(pool, rfsm_process_find("bwrap", NULL)));
    const char *proof = rfsm_pool_printf(pool, "%s/probes/sandbox-%.16s", rfsm_state_folder(),
                                         rfsm_pool_text(pool, rfsm_json_digest(key)));
    struct stat status;
    if (!afresh && stat(proof, &status) == 0 && ABS(time(NULL) - status.st_mtime) < PROOF_SECONDS)
        return true;
    RfsmSandbox *sandbox = rfsm_role_sandbox(pool, &(RfsmSandboxSpec){plan, role}, err);
    if (!sandbox)
        return false;
    rfsm_reach_test(sandbox, &(RfsmPlanCommand){.hosts = plan->sandbox.open ? NULL : RFSM_EMPTY});
    if (!rfsm_sandbox_check(sandbox, err))
        return false;
    if (!afresh)
        rfsm_file_write(proof, "", 0, 0600, NULL);
    return true;
}

bool rfsm_preflight_check(const RfsmPlan *plan, bool afresh, RfsmError **err)
{
    bool on_target = rfsm_role_is_on_target(plan, RFSM_ROLE_TESTS);
    if (!check_binds(plan->sandbox.bind, "sandbox.bind", err) ||
        !check_binds(plan->sandbox.write, "sandbox.write", err) ||
        !check_commands(plan, plan->setup, on_target, err) ||
        !check_commands(plan, plan->tests, on_target, err) ||
        !check_services(plan, on_target, err) || !check_hosts(plan, on_target, err))
        return false;
    /* Reviewers run here and in no container, whatever the rest does. */
    bool elsewhere = on_target || rfsm_role_container(plan, false);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (!check_sandbox(plan, elsewhere ? RFSM_ROLE_REVIEWER : RFSM_ROLE_TESTS, afresh, err))
        return false;
    if (!elsewhere && !RFSM_COUNT(plan->executables))
        return true;
    const RfsmSandbox *there =
        rfsm_role_sandbox(pool, &(RfsmSandboxSpec){plan, RFSM_ROLE_TESTS, .command = true}, err);
    if (!there)
        return false;
    bool writes_there = plan->writer && !rfsm_plan_is_recheck(plan) &&
                        rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER);
    RFSM_EACH (writer, writes_there ? rfsm_cast_lineup(pool, plan, plan->writer) : NULL)
        if (!check_executable(there, rfsm_agent_program_name(writer), "the writer", err))
            return false;
    /* An image need not have a shell to ask. */
    if (there->inner->has_image)
        return true;
    RFSM_EACH (name, plan->executables)
        if (!check_executable(there, name, "this project (`executables`)", err))
            return false;
    return true;
}

/* What can be known about a plan's sandbox and commands before anything is started. */

#include "states/sandbox/role.h"

#include "adapters/agents/provider.h"
#include "adapters/sandbox/policy.h"

GStrv rfsm_role_admit(const cJSON *plan, const cJSON *command, bool on_target, RfsmError **err)
{
    const struct {
        const cJSON *allow;
        const char *key;
    } lists[] = {
        {rfsm_json_get(rfsm_role_container(plan, on_target), "allow"), "container.allow"},
        {rfsm_json_get(plan, on_target ? "target.allow" : "sandbox.allow"),
         on_target ? "the target's allow" : "allow_executables"},
    };
    GStrv argv = rfsm_json_to_strv(rfsm_json_get(command, "argv"));
    for (size_t i = 0; argv && i < G_N_ELEMENTS(lists); i++) {
        g_auto(GStrv) asked = argv;
        argv = rfsm_policy_admit(asked, lists[i].allow, lists[i].key, err);
    }
    return argv;
}

static bool check_commands(const cJSON *plan, bool on_target, RfsmError **err)
{
    for (const char *const *key = RFSM_STRINGS("setup", "tests"); *key; key++) {
        RFSM_JSON_EACH (command, rfsm_json_get(plan, *key)) {
            g_auto(GStrv) argv = rfsm_role_admit(plan, command, on_target, err);
            if (!argv)
                return false;
        }
    }
    return true;
}

static bool check_binds(const cJSON *plan, RfsmError **err)
{
    for (const char *const *key = RFSM_STRINGS("sandbox.bind", "sandbox.write"); *key; key++)
        RFSM_JSON_EACH (path, rfsm_json_get(plan, *key))
            if (!g_file_test(path->valuestring, G_FILE_TEST_EXISTS))
                return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "mend your own rfsm config.yaml",
                                 "%s names %s, which does not exist", *key, path->valuestring);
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

bool rfsm_preflight_check(const cJSON *plan, RfsmError **err)
{
    bool on_target = rfsm_role_is_on_target(plan, RFSM_ROLE_TESTS);
    if (!check_binds(plan, err) || !check_commands(plan, on_target, err))
        return false;
    /* Reviewers run here and in no container, whatever the rest does. */
    bool elsewhere = on_target || rfsm_role_container(plan, false);
    g_autoptr(RfsmSandbox) here = rfsm_role_sandbox(
        &(RfsmSandboxSpec){.plan = plan, .role = elsewhere ? RFSM_ROLE_REVIEWER : RFSM_ROLE_TESTS},
        err);
    if (!here || !rfsm_sandbox_check(here, err))
        return false;
    g_autoptr(RfsmSandbox) there =
        elsewhere
            ? rfsm_role_sandbox(&(RfsmSandboxSpec){plan, RFSM_ROLE_TESTS, .command = true}, err)
            : NULL;
    if (elsewhere && !there)
        return false;
    const cJSON *writer = rfsm_json_get(plan, "writer");
    if (writer && rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER) &&
        !check_executable(there, rfsm_agent_program_name(writer), "the writer", err))
        return false;
    /* An image need not have a shell to ask. */
    if (there && there->inner->has_image)
        return true;
    RFSM_JSON_EACH (name, rfsm_json_get(plan, "executables"))
        if (!check_executable(there ? there : here, name->valuestring,
                              "this project (`executables`)", err))
            return false;
    return true;
}

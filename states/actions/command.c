#include "adapters/sandbox/policy.h"
#include "states/record/traits.h"
#include "states/sandbox/role.h"
#include "states/workspace/commands.h"

static bool adapt(const cJSON *params, RfsmShape *shape, RfsmError **err)
{
    const char *script = rfsm_json_text(params, "run");
    if (script ? !*script : rfsm_json_count(params, "run") == 0)
        return rfsm_fail(err, RFSM_ERROR_INVALID, "give a shell command, or a list of arguments",
                         "`run` is empty");
    shape->writes = rfsm_json_true(params, "writes");
    return true;
}

/* The step's parameters, in the shape of a plan's command. */
static cJSON *command_of(const RfsmCall *call)
{
    const cJSON *params = rfsm_call_params(call);
    const char *script = rfsm_json_text(params, "run");
    g_auto(GStrv) argv =
        script ? rfsm_policy_shell(script) : rfsm_json_to_strv(rfsm_json_get(params, "run"));
    g_autofree char *words = g_strjoinv(" ", argv);
    cJSON *command = cJSON_CreateObject();
    rfsm_json_put_text(command, "name", rfsm_call_name(call));
    rfsm_json_put_text(command, "run", script ? script : words);
    rfsm_json_put(command, "argv", rfsm_json_from_strv((const char *const *)argv));
    rfsm_json_put_copy(command, "timeout", rfsm_json_get(params, "timeout"));
    return command;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    g_autoptr(cJSON) command = command_of(call);
    bool writes = rfsm_json_true(rfsm_call_params(call), "writes");
    int status = 0;
    if (!rfsm_commands_run(call, command, writes, &status, err))
        return RFSM_FAILED;
    rfsm_json_put_bool(facts, "ok", status == 0);
    rfsm_json_put_int(facts, "exit", status);
    return RFSM_REPORTED;
}

const RfsmAction rfsm_action_command = {
    .name = "command",
    .summary = "Run a program on the candidate, in the tests' sandbox.",
    .nameable = true,
    .params = RFSM_FIELDS(
        {"run", RFSM_TYPE_ONE_OF, "A shell command, or a list of arguments.", .required = true,
         .fields = RFSM_FIELDS({"shell", RFSM_TYPE_TEXT},
                               {"argv", RFSM_TYPE_LIST, .item = &rfsm_field_text})},
        {"writes", RFSM_TYPE_BOOL, "Run it in the workspace, and keep what it changes."},
        {"timeout", RFSM_TYPE_DURATION, "How long it may take; budget.test_timeout unless given."}),
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "It exited with 0."},
                         {"exit", RFSM_TYPE_INT, "Its exit status; 124 if it timed out."}),
    .shape = {.evidence = true},
    .adapt = adapt,
    .traits = RFSM_TRAIT_RUNS_COMMAND,
    .run = run,
};

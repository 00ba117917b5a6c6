#include "states/record/traits.h"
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
static RfsmPlanCommand command_of(const RfsmCall *call)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const cJSON *run = rfsm_json_get(rfsm_call_params(call), "run");
    const char *script = cJSON_GetStringValue(run);
    RfsmTexts argv =
        rfsm_pool_texts(pool, script ? rfsm_policy_shell(script) : rfsm_json_to_strv(run));
    int64_t timeout = rfsm_json_int(rfsm_call_params(call), "timeout", -1);
    return (RfsmPlanCommand){rfsm_call_name(call),
                             script ? script : rfsm_pool_text(pool, rfsm_texts_join(argv, " ")),
                             argv, .required = true, .timeout = {timeout >= 0, timeout}};
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const RfsmPlanCommand command = command_of(call);
    bool writes = rfsm_json_true(rfsm_call_params(call), "writes");
    int status = 0;
    if (!rfsm_commands_run(call, &command, writes, &status, err))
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

#include <string.h>

#include "states/commands/outputs.h"
#include "states/workspace/commands.h"

static bool adapt(const cJSON *params, RfsmShape *shape, RfsmError **err)
{
    const char *script = rfsm_json_text(params, "run");
    if (script ? !*script : rfsm_json_count(params, "run") == 0)
        return rfsm_fail(err, RFSM_ERROR_INVALID, "give a shell command, or a list of arguments",
                         "`run` is empty");
    shape->writes = rfsm_json_true(params, "writes");
    shape->evidence = !rfsm_json_is(params, "about", "order");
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

/* Package managers print a banner before what their script does, so the object may also start on
 * a later line. */
static bool note_answer(RfsmCall *call, const RfsmCommandNote *ran, const char *printed,
                        RfsmError **err)
{
    const char *line = g_strrstr(printed, "\n{");
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(cJSON) answer = rfsm_json_parse(printed, strlen(printed), NULL);
    if (!answer && line)
        answer = rfsm_json_parse(line, strlen(line), NULL);
    if (!cJSON_IsObject(answer))
        rfsm_fail(&cause, RFSM_ERROR_INVALID, NULL,
                  "its standard output does not end with a JSON object of at most 512 KiB");
    else
        rfsm_fields_check(rfsm_outputs_form(call, INT32_MIN), answer, NULL, &cause);
    const char *problem = cause
                              ? rfsm_pool_printf(rfsm_call_pool(call), "it exited with %d, and %s",
                                                 (int)ran->exit, cause->message)
                              : NULL;
    return rfsm_outputs_note(call, cause ? NULL : answer, problem,
                             "have it print its `outputs` even when it fails, or give a `fallback`",
                             err);
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const RfsmPlanCommand command = command_of(call);
    const cJSON *params = rfsm_call_params(call);
    bool unanswered = rfsm_json_count(params, "outputs") && !RFSM_CALL_NOTES(call, RfsmAnswerNote);
    g_autoptr(GString) printed = unanswered ? g_string_new(NULL) : NULL;
    const RfsmCommandNote *ran =
        rfsm_commands_run(call, &command, rfsm_json_true(params, "writes"), printed, err);
    if (!ran || (printed && !note_answer(call, ran, printed->str, err)))
        return RFSM_FAILED;
    g_autofree char *output = g_strchomp(g_strdup(ran->output));
    rfsm_json_put_text(facts, "output", output);
    return RFSM_REPORTED;
}

static void derive(const RfsmTrail *trail, cJSON *facts)
{
    int64_t exit = RFSM_EXIT_UNREADY;
    RFSM_EACH (any, trail->notes) {
        const RfsmCommandNote *note = RFSM_NOTE_AS(RfsmCommandNote, any);
        if (note && note->purpose == RFSM_PURPOSE_COMMAND)
            exit = note->exit;
    }
    rfsm_json_put_bool(facts, "ok", exit == 0);
    rfsm_json_put_int(facts, "exit", exit);
    rfsm_outputs_derive(trail, facts);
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
        {"timeout", RFSM_TYPE_DURATION, "How long it may take; budget.test_timeout unless given."},
        RFSM_OUTPUT_PARAMS(false)),
    .facts = RFSM_FIELDS(
        {"ok", RFSM_TYPE_BOOL, "It exited with 0."},
        {"exit", RFSM_TYPE_INT, "Its exit status; 124 if it timed out."},
        {"output", RFSM_TYPE_TEXT, "What it printed, masked; of more than 12 KiB, both ends."}),
    .shape = {.evidence = true, .outputs = "outputs"},
    .verbatim = "run",
    .adapt = adapt,
    .traits = RFSM_TRAIT_RUNS_COMMAND,
    .run = run,
    .derive = derive,
};

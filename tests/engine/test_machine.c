#include "engine/workflow/defaults.h"
#include "tests/engine/table.h"
#include "tests/engine/workbench.h"

#define HEAD "initial: a\non_error: halt\nstates:\n  halt: {end: blocked}\n  done: {end: success}\n"
#define EMIT "{action: emit, as: x, outputs: {ok: bool}}"
#define WRITE "{action: emit, as: w, writes: true}"
#define ROUTE(guard) "next: [{to: done, when: '" guard "'}, {to: halt, reason: refused}]}"

/* `events` is a YAML list: the facts of the step that is due, or fail, breach, stop or exhaust. */
static const struct Case {
    const char *name, *workflow, *events, *trace;
} cases[] = {
    {"the first row that holds", HEAD "  a: {do: [" EMIT "], " ROUTE("x.ok"), "[{ok: true}]",
     "a done = success"},
    {"the last row", HEAD "  a: {do: [" EMIT "], " ROUTE("x.ok"), "[{ok: false}]",
     "a halt/refused = blocked"},
    {"always comes first",
     HEAD "  a: {next: [{to: halt}]}\nalways: [{to: done, when: visits.a == 1}]", "[]",
     "a done = success"},
    {"visits count from one",
     HEAD "  a: {next: [{to: a, when: visits.a < budget.rounds}, {to: done}]}", "[]",
     "a a done = success"},

    {"on_error: action_failed", HEAD "  a: {do: [" EMIT "], " ROUTE("x.ok"), "[fail]",
     "a halt/action_failed = blocked"},
    {"on_error: action_failed in an end state", HEAD "  a: {do: [" EMIT "], end: success}",
     "[fail]", "a halt/action_failed = blocked"},
    {"on_error: absent_fact in a row", HEAD "  a: {" ROUTE("not approval.granted"), "[]",
     "a halt/absent_fact = blocked"},
    {"on_error: absent_fact in requires", HEAD "  a: {requires: approval.granted, end: success}",
     "[]", "a halt/absent_fact = blocked"},
    {"on_error: absent_fact in the floor", HEAD "  a: {do: [prepare], end: success}", "[]",
     "a halt/absent_fact = blocked"},
    {"on_error: requires_false", HEAD "  a: {requires: visits.a > 1, do: [approve], end: success}",
     "[]", "a halt/requires_false = blocked"},
    {"on_error: floor_violated", HEAD "  a: {do: [approve, prepare], end: success}",
     "[{granted: false}]", "a halt/floor_violated = blocked"},
    {"on_error: floor_violated beside another step",
     HEAD "  a: {do: [approve, {parallel: [judge, probe]}], end: success}", "[{granted: false}]",
     "a halt/floor_violated = blocked"},
    {"on_error: no_row", HEAD "  a: {next: [{to: done, when: visits.a > 1}]}", "[]",
     "a halt/no_row = blocked"},
    {"on_error: budget_exhausted", HEAD "  a: {do: [" EMIT "], " ROUTE("x.ok"),
     "[exhaust, {ok: true}]", "a halt/budget_exhausted = blocked"},

    {"a spent budget cannot buy more work",
     HEAD "  a: {do: [judge], next: [{to: done}]}\nalways: [{to: a, when: budget.exhausted}]",
     "[exhaust, {vote: good}]", "a halt/budget_exhausted = blocked"},
    {"a spent budget can choose its end", HEAD "  a: {do: [judge], " ROUTE("budget.exhausted"),
     "[exhaust, {vote: good}]", "a done = success"},
    {"stop with no cancelled state", HEAD "  a: {do: [judge], end: success}", "[stop]",
     "a halt/stopped = blocked"},
    {"stop goes by name",
     HEAD "  a: {do: [judge], end: success}\n  z: {end: cancelled}\n  y: {end: cancelled}\n  x: "
          "{do: [judge], end: cancelled}",
     "[stop]", "a y/stopped = cancelled"},
    {"on_stop",
     HEAD
     "  a: {do: [judge], end: success}\n  y: {end: cancelled}\n  z: {end: rejected}\non_stop: z",
     "[stop]", "a z/stopped = rejected"},
    {"a breach", HEAD "  a: {do: [judge], end: success}\nfailures: {error: broke}", "[breach]",
     "a halt/worker_policy_unsatisfied = blocked"},
    {"a breach with its own reason",
     HEAD "  a: {do: [judge], end: success}\nfailures: {policy_breach: strayed}", "[breach]",
     "a halt/strayed = blocked"},
    {"an error with its own reason",
     HEAD "  a: {do: [judge], end: success}\nfailures: {error: broke}", "[fail]",
     "a halt/broke = blocked"},

    {"writing erases evidence", HEAD "  a: {do: [" EMIT ", " WRITE "], " ROUTE("x.ok"),
     "[{ok: true}, {}]", "a halt/absent_fact = blocked"},
    {"a new candidate erases evidence", HEAD "  a: {do: [" EMIT ", scan], " ROUTE("x.ok"),
     "[{ok: true}, {paths: []}]", "a halt/absent_fact = blocked"},
    {"other facts last", HEAD "  a: {do: [approve, " WRITE "], " ROUTE("approval.granted"),
     "[{granted: true}, {}]", "a done = success"},
    {"the worst verdict counts",
     HEAD "  a: {do: [{parallel: [{action: judge, as: j}, {action: judge, as: k}]}], " ROUTE(
         "jury.vote == bad and k.vote == good"),
     "[{vote: bad}, {vote: good}]", "a done = success"},
    {"asking again does not improve it",
     HEAD "  a: {do: [judge, judge], " ROUTE("jury.vote == fair"), "[{vote: fair}, {vote: good}]",
     "a done = success"},
    {"a new candidate starts afresh",
     HEAD "  a: {do: [judge, " WRITE ", judge], " ROUTE("jury.vote == good"),
     "[{vote: bad}, {}, {vote: good}]", "a done = success"},
    {"touches", HEAD "  a: {do: [scan], " ROUTE("touches(\"db/**\") and not touches(\"*.c\")"),
     "[{paths: [a.h, db/x/y.sql]}]", "a done = success"},
    {"no review step", HEAD "  a: {" ROUTE("plan.reviewed"), "[]", "a halt/refused = blocked"},

    {"wrong reports change nothing", HEAD "  a: {do: [" EMIT "], " ROUTE("x.ok"),
     "[{}, {ok: 1}, {ok: false, more: 1}, [], {ok: true}]", "a ! ! ! ! done = success"},
    {"nor do wrong numbers and words",
     HEAD "  a: {do: [{action: emit, as: x, outputs: {n: int}}, judge], " ROUTE("x.n == -4"),
     "[{n: 1.5}, {n: 1e30}, {n: -4}, {vote: so}, {vote: bad}]", "a ! ! ! done = success"},
};

static void apply(RfsmMachine *machine, const cJSON *event, GString *trace)
{
    const char *word = cJSON_GetStringValue(event);
    assert_non_null(event);
    if (!g_strcmp0(word, "fail"))
        rfsm_machine_fail(machine, NULL);
    else if (!g_strcmp0(word, "breach"))
        rfsm_machine_fail(machine, rfsm_failure_name(RFSM_FAILURE_BREACH));
    else if (!g_strcmp0(word, "stop"))
        rfsm_machine_stop(machine);
    else if (word)
        rfsm_machine_exhaust(machine);
    else if (!rfsm_machine_report(machine, rfsm_machine_due(machine).steps[0], event, NULL))
        g_string_append(trace, "! ");
}

static void test_trace(void **state)
{
    const struct Case *row = *state;
    g_autoptr(RfsmWorkflow) workflow = workbench_load(row->workflow, NULL);
    assert_non_null(workflow);
    g_autoptr(RfsmDocument) events =
        rfsm_yaml_parse(row->events, strlen(row->events), "events", 1, NULL);
    g_autoptr(RfsmMachine) machine = rfsm_machine_new(workflow, 2);
    g_autoptr(GString) trace = g_string_new(NULL);
    const cJSON *event = events->root->child;
    RfsmDue due;
    while ((due = rfsm_machine_due(machine)).kind != RFSM_DUE_END) {
        if (due.kind == RFSM_DUE_STEPS) {
            apply(machine, event, trace);
            event = event->next;
            continue;
        }
        g_string_append_printf(trace, "%s%s%s ", due.move.to, due.move.reason ? "/" : "",
                               due.move.reason ? due.move.reason : "");
        rfsm_machine_move(machine);
    }
    g_string_append_printf(trace, "= %s", due.outcome);
    assert_string_equal(trace->str, row->trace);
    assert_null(event);
}

static void assert_json(cJSON *value, const char *json)
{
    g_autofree char *text = rfsm_json_canonical(value);
    cJSON_Delete(value);
    assert_string_equal(text, json);
}

static void test_facts_and_explanation(void **state)
{
    (void)state;
    g_autoptr(RfsmWorkflow) workflow =
        workbench_load(HEAD "  a: {do: [{action: emit, as: x, outputs: {t: text, n: int}}], " ROUTE(
                           "x.n > 1 and (approval.granted or probe.read_only)"),
                       NULL);
    g_autoptr(RfsmMachine) machine = rfsm_machine_new(workflow, 2);
    g_autoptr(cJSON) facts = cJSON_Parse("{\"t\": \"hi\", \"n\": 5}");
    rfsm_machine_move(machine);
    assert_true(rfsm_machine_report(machine, rfsm_machine_due(machine).steps[0], facts, NULL));
    assert_json(rfsm_machine_explain(machine), "{\"approval.granted\":null,\"x.n\":5}");
    assert_json(rfsm_machine_facts(machine),
                "{\"budget\":{\"exhausted\":false,\"rounds\":2},\"plan\":{\"reviewed\":false},"
                "\"visits\":{\"a\":1,\"done\":0,\"halt\":0},\"x\":{\"n\":5,\"t\":\"hi\"}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_facts_and_explanation)};
    return RUN_TABLE(cases, test_trace) + cmocka_run_group_tests(tests, NULL, NULL);
}

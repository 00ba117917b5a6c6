#include "engine/prover/check.h"
#include "tests/engine/table.h"
#include "tests/engine/workbench.h"

#define EXTEND "extends: standard\nstates:\n"
/* The first state is on line 5. */
#define HEAD "initial: a\non_error: halt\nstates:\n  halt: {end: blocked}\n"
#define COIN "do: [{action: emit, as: x, outputs: {ok: bool, n: int, m: int}}]"
#define TO_WRITING "sealed approved probed writing"

/* `faults` has "code:line path;" for each. */
static const struct Case {
    const char *name, *workflow, *faults, *floor;
} cases[] = {
    {"standard", "extends: standard", ""},
    {"no approval", "extends: standard\ninitial: approved", "absent_fact:2 approved;"},
    {"a declined plan goes on", EXTEND "  sealed: {next: [{to: approved}]}",
     "floor_violated:3 sealed approved;"},
    {"failed tests go on", EXTEND "  testing: {next: [{to: reviewing}]}",
     "floor_violated:3 " TO_WRITING " testing reviewing delivered;"},
    {"no tests", EXTEND "  testing: {do: null, next: [{to: reviewing}]}",
     "absent_fact:3 " TO_WRITING " testing reviewing;"},
    {"a formatter after the tests",
     EXTEND "  testing: {do: [test, {action: command, as: fmt, writes: true}]}",
     "stale_fact:3 " TO_WRITING " testing;"},
    {"the user's floor", "extends: standard",
     "floor_violated:1 " TO_WRITING " testing reviewing delivered;",
     "deliver: tests.status == passed"},
    {"the user's floor wants a step", "extends: standard", "absent_fact:1 " TO_WRITING " testing;",
     "test: lint.ok"},
    {"an inherited dead row is no fault",
     EXTEND "  testing:\n    next: [{to: rejected, when: change.protected > 0 or tests.status == "
            "failed}, {to: reviewing}]",
     ""},

    {"requires",
     HEAD "  a: {" COIN
          ", next: [{to: b, when: x.n >= 3}, {to: halt}]}\n  b: {requires: x.n > 3, end: success}",
     "requires_false:6 a b;"},
    {"two facts in order",
     HEAD
     "  a: {" COIN
     ", next: [{to: b, when: x.n < x.m}, {to: halt}]}\n  b: {requires: x.m >= x.n, end: success}",
     ""},
    {"an invariant over all rounds",
     HEAD "  a: {requires: visits.a <= budget.rounds, next: [{to: a, when: visits.a < "
          "budget.rounds}, {to: halt}]}",
     ""},
    {"a fault on the fourth visit",
     HEAD
     "  a: {requires: visits.a < 4, next: [{to: a, when: visits.a < budget.rounds}, {to: halt}]}",
     "requires_false:5 a a a a;"},

    {"a loop with no bound", HEAD "  a: {" COIN ", next: [{to: a, when: x.ok}, {to: halt}]}",
     "unbounded_loop:5 a a;"},
    {"a loop beside a bounded one",
     EXTEND "  testing: {next: [{to: reviewing, when: tests.status != failed}, {to: writing}]}",
     "unbounded_loop:3 " TO_WRITING " testing writing testing;"},
    {"a bound on another state",
     HEAD
     "  a: {next: [{to: b}]}\n  b: {next: [{to: b, when: visits.a < budget.rounds}, {to: halt}]}",
     "unbounded_loop:6 a b b;"},
    {"a bound with a way round",
     HEAD "  a: {" COIN ", next: [{to: a, when: visits.a < 2 or x.ok}, {to: halt}]}",
     "unbounded_loop:5 a a a;"},
    {"an agent's number is no bound",
     HEAD "  a: {" COIN ", next: [{to: a, when: visits.a < x.n}, {to: halt}]}",
     "unbounded_loop:5 a a;"},
    {"a bound in an earlier row",
     HEAD "  a: {" COIN ", next: [{to: halt, when: x.ok and visits.a >= budget.rounds}, {to: a, "
          "when: x.ok}, {to: halt}]}",
     ""},
    {"a bound in always",
     HEAD "  a: {next: [{to: a}]}\nalways: [{to: halt, when: visits.a > 1000000}]", ""},
    {"nested loops",
     HEAD "  a: {next: [{to: b}]}\n  b: {next: [{to: b, when: visits.b < 5}, {to: a, when: "
          "visits.a < budget.rounds}, {to: halt}]}",
     ""},

    {"no last row", HEAD "  a: {" COIN ", next: [{to: halt, when: x.ok}]}", "no_last_row:5 a;"},
    {"no rows", HEAD "  a: {next: [{to: b}]}\n  b: {do: [approve]}", "no_last_row:6 a b;"},
    {"no way out but the budget",
     HEAD "  a: {next: [{to: a}]}\nalways: [{to: halt, when: budget.exhausted}]",
     "no_end:5 a;unbounded_loop:5 a a;"},
    {"a row after the last", HEAD "  a:\n    next:\n    - {to: halt}\n    - {to: a}",
     "unreachable_row:8 a;"},
    {"a guard that cannot hold",
     HEAD "  a: {" COIN
          ", next: [{to: b, when: x.n > 2 and x.n < 3}, {to: halt}]}\n  b: {end: success}",
     "unreachable_row:5 a;unreachable_state:6;"},
    {"a state that nothing names", EXTEND "  linting: {next: [{to: testing}]}",
     "unreachable_state:3;"},
};

static char *summary(const char *text, const char *floor)
{
    g_autoptr(RfsmError) error = NULL;
    g_autoptr(RfsmWorkflow) workflow =
        workbench_load_files(RFSM_STRINGS("w.yaml", text), floor, &error);
    if (!workflow)
        return g_strdup(error->message);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    GString *all = g_string_new(NULL);
    RFSM_EACH (fault, rfsm_check(pool, workflow)) {
        assert_string_equal(fault->file, "w.yaml");
        g_string_append_printf(all, "%s:%d", fault->code, (int)fault->line.value);
        RFSM_EACH (name, fault->path)
            g_string_append_printf(all, " %s", name);
        g_string_append_c(all, ';');
    }
    return g_string_free(all, false);
}

static void test_case(void **state)
{
    const struct Case *row = *state;
    g_autofree char *faults = summary(row->workflow, row->floor);
    assert_string_equal(faults, row->faults);
}

/* Every state forks on a fact that the last one reads again: 2^40 combinations stay open. */
static void test_many_open_facts(void **state)
{
    (void)state;
    g_autoptr(GString) text = g_string_new(HEAD "  a: {next: [{to: s0}]}\n");
    g_autoptr(GString) all = g_string_new("true");
    for (int i = 0; i < 40; i++) {
        g_string_append_printf(text,
                               "  s%d: {do: [{action: emit, as: f%d, outputs: {ok: bool}}], "
                               "next: [{to: s%d, when: f%d.ok}, {to: s%d}]}\n",
                               i, i, i + 1, i, i + 1);
        g_string_append_printf(all, " and f%d.ok", i);
    }
    g_string_append_printf(text,
                           "  s40: {next: [{to: z, when: %s}, {to: halt}]}\n"
                           "  z: {requires: f7.ok, end: success}\n",
                           all->str);
    g_autofree char *safe = summary(text->str, NULL);
    assert_string_equal(safe, "");
}

static void test_what_is_too_large_to_prove_is_refused(void **state)
{
    (void)state;
    g_autoptr(GString) text =
        g_string_new(HEAD "  a: {next: [{to: s0}]}\n  s1000: {end: success}\n");
    for (int i = 0; i < 1000; i++)
        g_string_append_printf(text, "  s%d: {next: [{to: s%d}]}\n", i, i + 1);
    g_string_append(text, "always: [{to: halt, when: budget.exhausted");
    for (int i = 0; i < 1000; i++)
        g_string_append_printf(text, " or visits.s%d > 1", i);
    g_autofree char *faults = summary(g_string_append(text, "}]\n")->str, NULL);
    assert_string_equal(faults, "too_complex:1;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_many_open_facts),
        cmocka_unit_test(test_what_is_too_large_to_prove_is_refused),
    };
    return RUN_TABLE(cases, test_case) + cmocka_run_group_tests(tests, NULL, NULL);
}

#include "engine/base/file.h"
#include "engine/prover/check.h"
#include "engine/workflow/defaults.h"
#include "states/actions/catalog.h"
#include "tests/engine/table.h"
#include "tests/engine/workbench.h"

#define EXTEND "extends: standard\nstates:\n"
#define STEPS(list) EXTEND "  testing:\n    do: [" list "]\n"

static const struct Refusal {
    const char *name, *text, *message, *hint;
} refusals[] = {
    {"empty file", "", "w.yaml:1: the workflow has no states", "extends"},
    {"unknown key", "extends: standard\nintial: x", "w.yaml:2: unknown key", "'initial'"},
    {"newer version", "version: 2", "w.yaml:1: 'version' must be at most 1"},
    {"own floor", "extends: standard\nfloor: {}", "w.yaml:2: unknown key 'floor'"},
    {"unknown parent", "\nextends: standrad", "w.yaml:2: there is no workflow", "'standard'"},
    {"the floor as a parent", "extends: floor", "there is no workflow"},
    {"own parent", "extends: ./w.yaml", "w.yaml:1: './w.yaml' extends itself"},
    {"no initial", "extends: standard\ninitial: null", "`initial` is missing"},
    {"unknown initial", "extends: standard\ninitial: seeled", "w.yaml:2: unknown state",
     "'sealed'"},
    {"unknown target", EXTEND "  testing:\n    next: [{to: reviewng}]", "w.yaml:4: unknown state",
     "'reviewing'"},
    {"removed target", EXTEND "  reviewing: null", "standard.yaml:"},
    {"removing nothing", EXTEND "  reveiwing: null", "w.yaml:3: the state 'reveiwing' is empty",
     "'reviewing'"},
    {"odd state name", EXTEND "  a.b: {end: success}", "w.yaml:3: 'a.b' cannot name a state"},
    {"end with rows", EXTEND "  testing: {end: success}",
     "w.yaml:3: the end state 'testing' has rows"},
    {"empty guard",
     EXTEND "  testing:\n    next:\n    - to: blocked\n      when:", "w.yaml:6: `when` is empty"},
    {"bad guard", EXTEND "  testing:\n    requires: tests.staus == none", "w.yaml:4: unknown fact",
     "'tests.status'"},
    {"error state that acts", EXTEND "  blocked: {do: [test]}", "`on_error` must be an end state"},
    {"error state that succeeds", EXTEND "  blocked: {end: success}",
     "`on_error` must be an end state"},
    {"stop that delivers", "extends: standard\non_stop: delivered",
     "w.yaml:2: `on_stop` must be an end"},
    {"stop that succeeds", EXTEND "  done: {end: success}\non_stop: done",
     "`on_stop` must be an end"},
    {"stop that acts", EXTEND "  off: {do: [test], end: cancelled}\non_stop: 'off'",
     "`on_stop` must be an end"},
    {"stop that goes on", "extends: standard\non_stop: testing", "`on_stop` must be an end"},
    {"unknown stop", "extends: standard\non_stop: canceled", "w.yaml:2: unknown state",
     "'cancelled'"},
    {"longer approval", "extends: standard\napproval_lasts: 25h",
     "w.yaml:2: `approval_lasts` must be at most 24 hours"},
    {"approval of no unit", "extends: standard\napproval_lasts: 2", "must be a duration"},
    {"unknown failure", "extends: standard\nfailures: {policy_breech: x}", "w.yaml:2: unknown key",
     "'policy_breach'"},
    {"unknown reason", "extends: standard\nreasons:\n  test_failed: {means: x}",
     "w.yaml:3: no row gives", "'tests_failed'"},
    {"the defaults as a parent", "extends: defaults", "there is no workflow"},
    {"unknown action", STEPS("tset"), "w.yaml:4: unknown action", "'test'"},
    {"step of no action", STEPS("{run: make}"), "w.yaml:4: a step is"},
    {"unknown parameter", STEPS("{action: command, as: a, rnu: x}"), "w.yaml:4: unknown key",
     "'run'"},
    {"no name", STEPS("command"), "needs the key 'as'"},
    {"name not taken", STEPS("{action: inspect, as: a}"), "unknown key 'as'"},
    {"forged prefix", STEPS("{action: command, as: deliver}"), "w.yaml:4: 'deliver' is the prefix"},
    {"forged counter", STEPS("{action: command, as: visits}"), "'visits' is the prefix"},
    {"one name, two types",
     STEPS("{action: command, as: a}, {action: emit, as: a, outputs: {ok: int}}"),
     "another step reports a.ok"},
    {"unknown output type", STEPS("{action: emit, as: a, outputs: {n: float}}"), "no known type"},
    {"value twice", STEPS("{action: emit, as: a, outputs: {n: [x, x]}}"), "twice"},
    {"writing in parallel", STEPS("{parallel: [test, write]}"), "`write` changes the candidate"},
    {"inspecting in parallel", STEPS("{parallel: [test, inspect]}"),
     "`inspect` changes the candidate"},
    {"a lone step in parallel", STEPS("{parallel: [test, deliver]}"), "nothing can run beside it"},
    {"one fact twice in parallel", STEPS("{parallel: [test, test]}"), "report tests.status"},
    {"empty parallel", STEPS("{parallel: []}"), "`parallel` takes a list"},
    {"missing prompt", STEPS("{action: write, prompt_file: p.md}"), "w.yaml:4: there is no p.md"},
    {"prompt from above", STEPS("{action: write, prompt_file: a/../../p.md}"), "lies outside"},
    {"prompt from anywhere", STEPS("{action: write, prompt_file: /p.md}"), "lies outside"},
    {"unknown placeholder", STEPS("{action: write, prompt: '{{oder}}'}"), "w.yaml:4: the prompt of",
     "'order'"},
};

static void test_refusal(void **state)
{
    const struct Refusal *row = *state;
    g_autoptr(RfsmError) error = NULL;
    assert_null(workbench_load(row->text, &error));
    assert_int_equal(error->code, RFSM_ERROR_INVALID);
    assert_contains(error->message, row->message);
    if (row->hint)
        assert_contains(error->hint, row->hint);
}

static RfsmWorkflow *load(const char *const *files, const char *floor)
{
    g_autoptr(RfsmError) error = NULL;
    RfsmWorkflow *workflow = workbench_load_files(files, floor, &error);
    if (!workflow)
        fail_msg("%s", error->message);
    return workflow;
}

static void assert_sealed(const RfsmWorkflow *workflow, const char *path, const char *json)
{
    g_autofree char *text =
        rfsm_json_canonical(rfsm_json_get(rfsm_workflow_sealed(workflow), path));
    assert_string_equal(text, json);
}

static void test_extends_replaces_removes_and_drops(void **state)
{
    (void)state;
    g_autoptr(RfsmWorkflow) workflow =
        load(RFSM_STRINGS("w.yaml", EXTEND "  testing: {next: [{to: delivered}]}\n"
                                           "  delivered: {requires: null}\n"
                                           "always: null\n"),
             NULL);
    assert_sealed(workflow, "name", "\"w\"");
    assert_sealed(workflow, "states.testing",
                  "{\"do\":[{\"action\":\"test\"}],\"next\":[{\"to\":\"delivered\"}]}");
    assert_sealed(workflow, "states.delivered",
                  "{\"do\":[{\"action\":\"deliver\"}],\"end\":\"success\"}");
    assert_null(rfsm_json_get(rfsm_workflow_sealed(workflow), "always"));
    assert_false(rfsm_workflow_has_state(workflow, "reviewing"));
    assert_false(rfsm_workflow_has_state(workflow, "confirming"));
}

static void test_tables_are_inherited_by_entry(void **state)
{
    (void)state;
    g_autoptr(RfsmWorkflow) workflow =
        load(RFSM_STRINGS("w.yaml",
                          "extends: base\nfailures: {error: null}\n"
                          "reasons: {no_change: null, tests_failed: {next: Ask.}}",
                          "repo/base.yaml",
                          EXTEND
                          "  left: {end: rejected}\non_stop: left\n"
                          "approval_lasts: 90m\nfailures: {error: broke, policy_breach: strayed}\n"
                          "reasons: {broke: {means: it broke}, no_change: {means: idle}}"),
             NULL);
    const cJSON *sealed = rfsm_workflow_sealed(workflow);
    assert_true(rfsm_workflow_has_state(workflow, "left"));
    assert_sealed(workflow, "failures", "{\"policy_breach\":\"strayed\"}");
    assert_string_equal(rfsm_reason_text(sealed, "broke", "means"), "it broke");
    assert_string_equal(rfsm_reason_text(sealed, "no_change", "means"), "nothing was changed");
    assert_string_equal(rfsm_reason_text(sealed, "tests_failed", "next"), "Ask.");
    assert_non_null(rfsm_reason_text(sealed, "tests_failed", "means"));
    assert_int_equal(rfsm_approval_ms(sealed), 90 * 60000);
    g_autoptr(cJSON) longer = cJSON_Parse("{\"approval_lasts\": 1e12}");
    assert_int_equal(rfsm_approval_ms(longer), rfsm_approval_ms(NULL));
}

static void test_names_are_looked_up_in_order(void **state)
{
    (void)state;
    g_autoptr(RfsmWorkflow) workflow =
        load(RFSM_STRINGS("standard", "", "repo/standard.yaml",
                          EXTEND "  probed: {requires: approval.granted}", "user/standard.yml",
                          EXTEND "  probed: {requires: 'false'}\n"
                                 "  writing: {do: [{action: write, prompt_file: p.md}]}",
                          "user/p.md", "Do {{order}} after {{approval.granted}}."),
             NULL);
    assert_string_equal(rfsm_workflow_file(workflow), "repo/standard.yaml");
    assert_sealed(workflow, "states.probed.requires", "\"approval.granted\"");
    assert_sealed(
        workflow, "states.writing.do",
        "[{\"action\":\"write\",\"prompt\":\"Do {{order}} after {{approval.granted}}.\"}]");
}

static void test_the_user_adds_to_the_floor(void **state)
{
    (void)state;
    g_autoptr(RfsmWorkflow) workflow =
        load(RFSM_STRINGS("w.yaml", "extends: standard"), "test: lint.ok");
    assert_sealed(workflow, "floor.test", "[\"change.complete\",\"lint.ok\"]");
    const char *const slips[][2] = {{"delivr: 'true'", "'deliver'"},
                                    {"deliver: review.staus == proven", "'review.status'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        g_autoptr(RfsmError) error = NULL;
        assert_null(
            workbench_load_files(RFSM_STRINGS("w.yaml", "extends: standard"), slips[i][0], &error));
        assert_contains(error->message, "your policy");
        assert_contains(error->hint, slips[i][1]);
    }
}

static void test_a_sealed_workflow_brings_its_floor_and_adoption_replaces_it(void **state)
{
    (void)state;
    g_autoptr(RfsmWorkflow) loaded =
        load(RFSM_STRINGS("w.yaml", "extends: standard\ninitial: probed"), NULL);
    g_autoptr(cJSON) sealed = rfsm_json_copy(rfsm_workflow_sealed(loaded));
    rfsm_json_put(sealed, "floor", cJSON_CreateObject());
    g_autoptr(RfsmWorkflow) unsealed = rfsm_workflow_unseal(sealed, workbench_catalog, NULL);
    g_autoptr(RfsmWorkflow) adopted = rfsm_workflow_adopt(sealed, NULL, workbench_catalog, NULL);
    assert_true(rfsm_check_require(unsealed, NULL));
    assert_false(rfsm_check_require(adopted, NULL));
    g_autofree char *before = rfsm_workflow_digest(loaded);
    g_autofree char *after = rfsm_workflow_digest(unsealed);
    assert_string_equal(before, after);
}

static void test_actions_may_grow_after_sealing(void **state)
{
    (void)state;
    const RfsmAction old = {"act", .prefix = "act", .nameable = true,
                            .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL})};
    const RfsmAction grown = {"act", .prefix = "act", .nameable = true,
                              .facts =
                                  RFSM_FIELDS({"ok", RFSM_TYPE_BOOL}, {"more", RFSM_TYPE_INT})};
    const RfsmAction added = {"lint", .prefix = "lint",
                              .facts = RFSM_FIELDS({"ok", RFSM_TYPE_INT})};
    const char *text = "{initial: a, on_error: b, reports: {act: [ok]}, states: "
                       "{a: {do: [{action: act, as: lint}], end: success}, b: {end: blocked}}}";
    g_autoptr(RfsmDocument) sealed = rfsm_yaml_parse(text, strlen(text), "sealed", 1, NULL);
    const RfsmAction *const catalogs[][3] = {{&old}, {&grown, &added}};
    for (size_t i = 0; i < G_N_ELEMENTS(catalogs); i++) {
        g_autoptr(RfsmWorkflow) workflow = rfsm_workflow_unseal(sealed->root, catalogs[i], NULL);
        assert_non_null(workflow);
        g_autoptr(RfsmMachine) machine = rfsm_machine_new(workflow, 1);
        g_autoptr(cJSON) facts = cJSON_Parse("{\"ok\": true}");
        rfsm_machine_move(machine);
        assert_true(rfsm_machine_report(machine, rfsm_machine_due(machine).steps[0], facts, NULL));
    }
    assert_null(rfsm_workflow_adopt(sealed->root, NULL, catalogs[1], NULL));
}

/* Never regenerate that file: logs that hold its like must replay in every later build. */
static void test_the_first_sealed_format_still_loads(void **state)
{
    (void)state;
    g_autofree char *text = rfsm_file_read_text("tests/engine/sealed.json", 1 << 20, NULL);
    g_autoptr(cJSON) sealed = rfsm_json_parse(text, strlen(text), NULL);
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflow_unseal(sealed, rfsm_catalog, NULL);
    assert_non_null(workflow);
    assert_true(rfsm_check_require(workflow, NULL));
}

static void test_too_many_states(void **state)
{
    (void)state;
    g_autoptr(GString) text = g_string_new(EXTEND);
    for (int i = 0; i < RFSM_WORKFLOW_MAX_STATES; i++)
        g_string_append_printf(text, "  s%d: {end: success}\n", i);
    g_autoptr(RfsmError) error = NULL;
    assert_null(workbench_load(text->str, &error));
    assert_int_equal(error->code, RFSM_ERROR_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_extends_replaces_removes_and_drops),
        cmocka_unit_test(test_tables_are_inherited_by_entry),
        cmocka_unit_test(test_names_are_looked_up_in_order),
        cmocka_unit_test(test_the_user_adds_to_the_floor),
        cmocka_unit_test(test_a_sealed_workflow_brings_its_floor_and_adoption_replaces_it),
        cmocka_unit_test(test_actions_may_grow_after_sealing),
        cmocka_unit_test(test_the_first_sealed_format_still_loads),
        cmocka_unit_test(test_too_many_states),
    };
    return RUN_TABLE(refusals, test_refusal) + cmocka_run_group_tests(tests, NULL, NULL);
}

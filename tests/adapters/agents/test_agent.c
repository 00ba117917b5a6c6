#include "tests/unit.h"

#include <unistd.h>

#include "adapters/agents/agent.h"
#include "adapters/agents/codex.h"
#include "engine/base/file.h"

#define ENTRY(...)                                                                                 \
    &(const RfsmAgentSettings)                                                                     \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

static void test_overrides_beat_the_entry_which_beats_the_priority(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmAgentSettings *agents[] = {ENTRY("codex-cli", .model = "a", .effort = "low"), NULL};
    const RfsmAgent *codex =
        rfsm_agent_resolve(pool, "codex", agents, ENTRY(.model = "b"), "high", NULL);
    assert_string_equal(codex->model, "b");
    assert_string_equal(codex->effort, "low");
    const RfsmAgent *copilot =
        rfsm_agent_resolve(pool, "copilot-cli", agents, NULL, "urgent", NULL);
    assert_string_equal(copilot->name, "copilot");
    assert_string_equal(copilot->effort, "high");
}

static void test_a_setting_that_cannot_hold_is_refused(void **state)
{
    (void)state;
    const struct {
        const char *name;
        RfsmAgentSettings entry;
        const char *fault;
    } cases[] = {
        {"claud", {0}, "no agent named"},
        {"mine", {"mine"}, "no known `provider`"},
        {"mine", {"mine", .provider = "command"}, "needs a program"},
        {"claude", {"claude", .network_access = {true, false}}, "cannot honour `network_access`"},
        {"claude", {"claude", .effort = "hgih"}, "no effort"},
        {"claude", {"claude", .model = "--restricted"}, "not the name of a model"},
        {"codex", {"codex", .approval_policy = "on-request"}, "cannot ask"},
    };
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const RfsmAgentSettings *agents[] = {cases[i].entry.key ? &cases[i].entry : NULL, NULL};
        g_autoptr(RfsmError) error = NULL;
        assert_null(rfsm_agent_resolve(pool, cases[i].name, agents, NULL, NULL, &error));
        assert_contains(error->message, cases[i].fault);
        assert_non_null(error->hint);
    }
}

static void test_a_stored_agent_is_checked_before_a_step_uses_it(void **state)
{
    (void)state;
    const RfsmAgent stored[] = {{.name = "mine"},
                                {.name = "mine", .provider = "newer", .effort = "low"},
                                {.name = "mine", .provider = "command"}};
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    for (size_t i = 0; i < G_N_ELEMENTS(stored); i++) {
        g_autoptr(RfsmError) error = NULL;
        assert_null(rfsm_agent_vary(pool, &stored[i], NULL, NULL, &error));
        assert_int_equal(error->code, RFSM_ERROR_INVALID);
    }
}

static void test_the_default_reviewer_is_from_another_vendor(void **state)
{
    (void)state;
    g_setenv("PATH", "/nowhere", true);
    assert_null(rfsm_agent_default(NULL, NULL, NULL));
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmAgentSettings *agents[4] = {ENTRY("codex", .program = "/bin/sh"),
                                          ENTRY("codex-desktop", .program = "/bin/sh")};
    assert_string_equal(rfsm_agent_default(agents, NULL, NULL), "codex");
    const RfsmAgent *writer = rfsm_agent_resolve(pool, "codex", agents, NULL, NULL, NULL);
    assert_string_equal(rfsm_agent_default(agents, writer, NULL), "codex");
    agents[2] = ENTRY("copilot", .program = "/bin/sh");
    assert_string_equal(rfsm_agent_default(agents, writer, NULL), "copilot");
}

static void test_running_totals_count_once(void **state)
{
    (void)state;
    g_autoptr(cJSON) earlier = cJSON_Parse("{\"usage\": {\"input\": 900, \"output\": 100}}");
    g_auto(RfsmAnswer) answer = {.totals = cJSON_CreateObject()};
    RfsmTalk talk = {.task = &(RfsmTask){.totals = earlier}, .answer = &answer};
    rfsm_talk_total(&talk, rfsm_usage_split(900, 100, 0, 0));
    rfsm_talk_total(&talk, rfsm_usage_split(6600, 200, 5000, 0));
    assert_int_equal(rfsm_usage_tokens(&answer.usage), 800);
    assert_int_equal(answer.usage.cache_read, 5000);
    rfsm_talk_total(&talk, rfsm_usage_split(50, 5, 0, 0));
    assert_int_equal(rfsm_usage_tokens(&answer.usage), 55);
}

static void test_only_codexs_own_words_classify_a_failure(void **state)
{
    (void)state;
    assert_int_equal(rfsm_codex_end_of_message("unexpected status 400: rate limit, status 429"),
                     RFSM_END_FAILED);
    assert_int_equal(rfsm_codex_end_of_message("{\"error\": \"bad field: rate limit\"}"),
                     RFSM_END_FAILED);
    assert_int_equal(rfsm_codex_end_of_message("exceeded retry limit, last status: 429 Too Many"),
                     RFSM_END_RATE_LIMITED);
    assert_int_equal(rfsm_codex_end_of_message("stream disconnected before completion"),
                     RFSM_END_OUTAGE);
}

static void test_a_refused_effort_is_known_in_each_wording(void **state)
{
    (void)state;
    RFSM_EACH (text, RFSM_STRINGS("Model \"auto\" does not support reasoning effort configuration",
                                  "Model call failed: reasoning_effort \"low\" is not supported",
                                  "Unsupported parameter: 'reasoning.effort'",
                                  "This model does not support the effort parameter.")) {
        RfsmAnswer answer = {.end = rfsm_end_of_error(400, text), .problem = (char *)text};
        assert_true(rfsm_answer_refuses_effort(&answer));
    }
    assert_false(rfsm_answer_refuses_effort(&(RfsmAnswer){.problem = "Images are not supported."}));
}

static void assert_holds(const char *path, const char *json)
{
    g_autoptr(cJSON) found = rfsm_settings_read(path, NULL);
    g_autofree char *text = rfsm_json_canonical(found);
    assert_string_equal(text, json);
}

static void test_only_the_login_travels_and_it_travels_both_ways(void **state)
{
    (void)state;
    g_autofree char *folder = g_dir_make_tmp("rfsm-login-XXXXXX", NULL);
    g_autofree char *own = g_build_filename(folder, "own", NULL);
    g_autofree char *lent = g_build_filename(folder, "lent", NULL);
    g_autofree char *other = g_build_filename(folder, "other", NULL);
    rfsm_file_write(own, "// managed\n{\"t\": 1, \"trusted\": []}", -1, 0600, NULL);
    RfsmLogin *login = rfsm_login_lend(own, lent, RFSM_STRINGS("t"), NULL);
    assert_holds(lent, "{\"t\":1}");

    rfsm_file_write(lent, "{\"t\": 2, \"trusted\": [\"/\"]}", -1, 0600, NULL);
    assert_true(rfsm_login_sync(login, NULL));
    assert_holds(own, "{\"t\":2,\"trusted\":[]}");

    rfsm_file_write(own, "{\"t\": 3}", -1, 0600, NULL);
    assert_true(rfsm_login_sync(login, NULL));
    assert_holds(lent, "{\"t\":3}");

    rfsm_file_write(lent, "{\"t\": ", -1, 0600, NULL);
    assert_true(rfsm_login_sync(login, NULL));
    rfsm_file_remove(lent, NULL);
    assert_true(rfsm_login_sync(login, NULL));
    rfsm_file_write(other, "{\"t\": 4}", -1, 0600, NULL);
    assert_int_equal(symlink(other, lent), 0);
    assert_true(rfsm_login_sync(login, NULL));
    assert_holds(own, "{\"t\":3}");

    rfsm_login_free(login);
    assert_false(g_file_test(lent, G_FILE_TEST_EXISTS));
    rfsm_file_remove(folder, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_overrides_beat_the_entry_which_beats_the_priority),
        cmocka_unit_test(test_a_setting_that_cannot_hold_is_refused),
        cmocka_unit_test(test_a_stored_agent_is_checked_before_a_step_uses_it),
        cmocka_unit_test(test_the_default_reviewer_is_from_another_vendor),
        cmocka_unit_test(test_running_totals_count_once),
        cmocka_unit_test(test_only_codexs_own_words_classify_a_failure),
        cmocka_unit_test(test_a_refused_effort_is_known_in_each_wording),
        cmocka_unit_test(test_only_the_login_travels_and_it_travels_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

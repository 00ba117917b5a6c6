/* Which forge and project an address means, and the text of push options. No request is made. */

#include "adapters/forge/closing.h"
#include "adapters/forge/kind.h"
#include "tests/unit.h"

static const RfsmForgeSettings *const policy[] = {
    &(const RfsmForgeSettings){"work", "gitlab", "https://git.invalid/lab/", .ssh_host = "work",
                               .projects = RFSM_STRINGS("team/*")},
    &(const RfsmForgeSettings){"mine", "gitlab", "https://git.invalid/lab",
                               .token_env = "TEST_FORGE_TOKEN", .projects = RFSM_STRINGS("me/app")},
    &(const RfsmForgeSettings){"hub", "github", "https://hub.invalid"},
    NULL,
};

static void remotes_are_located(G_GNUC_UNUSED void **state)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    static const char *const cases[][2] = {
        {"https://git.invalid/lab/team/sub/app.git", "work team/sub/app"},
        {"https://dev@GIT.invalid:443/lab/me/app/", "mine me/app"},
        {"http://git.invalid/lab/team/app", "work team/app"},
        {"git@git.invalid:team/app.git", "work team/app"},
        {"ssh://git@git.invalid:2222/team/app.git", "work team/app"},
        {"work:team/app", "work team/app"},
        {"git@hub.invalid:owner/app.js.git", "hub owner/app.js"},
        {"https://git.invalid/lab/other/app.git", "refused"},
        {"https://git.invalid/lab/team/../other/app.git", "refused"},
        {"https://hub.invalid/owner/app/more", "usage"},
        {"https://git.invalid/label/team/app.git", "none"},
        {"https://git.invalid:8443/lab/team/app.git", "none"},
        {"https://git.invalid.example.invalid/lab/team/app.git", "none"},
        {"https://git.invalid@example.invalid/lab/team/app.git", "none"},
        {"/srv/git.invalid:team/app.git", "none"},
        {"file:///srv/app.git", "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        RfsmForge *forge = NULL;
        g_autoptr(RfsmError) error = NULL;
        rfsm_forge_locate(pool, policy, cases[i][0], &forge, &error);
        g_autofree char *found = forge ? g_strjoin(" ", forge->settings->key, forge->project, NULL)
                                       : g_strdup(error ? rfsm_error_name(error->code) : "none");
        if (!g_str_equal(found, cases[i][1]))
            fail_msg("%s gave '%s'", cases[i][0], found);
    }
}

static void a_project_chooses_the_forge_that_lists_it(G_GNUC_UNUSED void **state)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmForge *listed = rfsm_forge_open(pool, policy, NULL, "me/app", NULL);
    RfsmForge *other = rfsm_forge_open(pool, policy, NULL, "any/app", NULL);
    assert_string_equal(listed->settings->key, "mine");
    assert_string_equal(other->settings->key, "hub");
    assert_null(rfsm_forge_open(pool, policy, NULL, NULL, NULL));
}

static void git_gets_the_token_only_at_the_forges_own_address(G_GNUC_UNUSED void **state)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmForge *forge = rfsm_forge_open(pool, policy, "mine", "me/app", NULL);
    g_autoptr(cJSON) config = cJSON_CreateObject();
    assert_true(
        rfsm_forge_git_config(forge, "http://git.invalid/lab/me/app.git", false, config, NULL));
    assert_true(rfsm_forge_git_config(forge, "git@git.invalid:me/app.git", false, config, NULL));
    assert_true(
        rfsm_forge_git_config(forge, "https://hub.invalid/lab/me/app.git", false, config, NULL));
    assert_null(config->child);
    assert_true(
        rfsm_forge_git_config(forge, "https://git.invalid/lab/me/app.git", false, config, NULL));
    g_autofree char *text = rfsm_json_canonical(config);
    assert_contains(text, "app.git.extraHeader\":\"Authorization: Basic ");
    assert_contains(text, "app.git.followRedirects\":\"false\"");
}

static void quoted_text_cannot_start_a_line_in_a_push_option(G_GNUC_UNUSED void **state)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmForge *forge = rfsm_forge_open(pool, policy, "mine", "me/app", NULL);
    RfsmProposal proposal = {"branch", "trunk", "Title", "one\ntwo \\n/merge"};
    g_auto(GStrv) options = rfsm_forge_push_options(forge, &proposal);
    assert_contains(options[3], "one\\ntwo ");
    assert_null(strstr(options[3], "\\n/merge"));
}

static void only_an_issue_of_the_same_forge_is_closed(G_GNUC_UNUSED void **state)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmForge *forge = rfsm_forge_open(pool, policy, "mine", "me/app", NULL);
    static const char *const cases[][2] = {
        {"https://git.invalid/lab/me/app/-/issues/7", "me/app#7"},
        {"https://git.invalid/lab/team/sub/lib/-/work_items/7#note_1", "team/sub/lib#7"},
        {"https://git.invalid/lab/unlisted/app/-/issues/7"},
        {"https://git.invalid/lab/me/app/-/merge_requests/7"},
        {"https://hub.invalid/me/app/issues/7"},
        {"https://elsewhere.invalid/lab/me/app/-/issues/7"},
        {"#7"},
        {"7"},
        {NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(rfsm_or(rfsm_closing_reference(forge, policy, cases[i][0]), "none"),
                            rfsm_or(cases[i][1], "none"));
}

static void no_other_words_close_an_issue(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"Fix #12: a crash", "Fix (#12): a crash"},
        {"`it CLOSES: a/b.c#3, #4`", "`it CLOSES: (a/b.c#3), #4`"},
        {"implementing issues  #1 and resolved !2", "implementing issues  (#1) and resolved (!2)"},
        {"fixes #1,fixes #2", "fixes (#1,fixes) #2"},
        {"**Fixes** [it all](https://h/a/b/issues/3).",
         "**Fixes** ([it all](https://h/a/b/issues/3))."},
        {"hot-fix <https://h/a/b/-/issues/3>", "hot-fix (<https://h/a/b/-/issues/3>)"},
        {"Closes:#1 closed GH-2 fixed [issue:3]", "Closes:(#1) closed (GH-2) fixed ([issue:3])"},
        {"Fix UTF-8 in the prefix #3, see #4"},
        {"Fix issue: fix https://example.invalid, fix #fff, fix (#5)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = rfsm_closing_disarm(cases[i][0], false);
        assert_string_equal(text, rfsm_or(cases[i][1], cases[i][0]));
    }
    g_autofree char *text = rfsm_closing_disarm("fixes SHOP-42, and fixes step-1", true);
    assert_string_equal(text, "fixes (SHOP-42), and fixes step-1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(remotes_are_located),
        cmocka_unit_test(a_project_chooses_the_forge_that_lists_it),
        cmocka_unit_test(git_gets_the_token_only_at_the_forges_own_address),
        cmocka_unit_test(quoted_text_cannot_start_a_line_in_a_push_option),
        cmocka_unit_test(only_an_issue_of_the_same_forge_is_closed),
        cmocka_unit_test(no_other_words_close_an_issue),
    };
    g_setenv("TEST_FORGE_TOKEN", "0123456789", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Every field that a person decides on is bound by the digest. */

#include "states/publishing/outgoing.h"
#include "tests/unit.h"

static const char preview_text[] =
    "{\"project\": \"team/app\", \"base\": \"a\", \"commit\": \"b\", \"tree\": \"c\","
    " \"branch\": \"rfsm/x\", \"push_url\": \"/srv/app.git\", \"target\": \"trunk\","
    " \"gates\": {\"tests.status\": \"passed\"}, \"secrets\": [], \"incomplete\": [],"
    " \"request\": {\"title\": \"X\"}, \"attest\": false, \"via\": null,"
    " \"commits\": []}";

static bool binds(const char *key)
{
    g_autoptr(cJSON) preview = rfsm_json_parse(preview_text, strlen(preview_text), NULL);
    g_autofree char *before = rfsm_outgoing_digest(preview);
    rfsm_json_put_text(preview, key, "other");
    g_autofree char *after = rfsm_outgoing_digest(preview);
    return !g_str_equal(before, after);
}

static void each_field_changes_the_digest(G_GNUC_UNUSED void **state)
{
    g_autoptr(cJSON) preview = rfsm_json_parse(preview_text, strlen(preview_text), NULL);
    assert_non_null(preview);
    RFSM_JSON_EACH (field, preview)
        if (!g_str_equal(field->string, "commits") && !binds(field->string))
            fail_msg("%s is not bound", field->string);
}

static void a_retry_after_the_push_has_the_same_digest(G_GNUC_UNUSED void **state)
{
    assert_false(binds("commits"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_field_changes_the_digest),
        cmocka_unit_test(a_retry_after_the_push_has_the_same_digest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

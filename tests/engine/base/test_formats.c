/* JSON, YAML and field tables: each case is a text, and what comes of it. */

#include "engine/base/fields.h"
#include "engine/base/file.h"
#include "tests/unit.h"

typedef struct Case {
    const char *text;
    const char *wanted; /* canonical JSON, or part of "message (hint)" */
} Case;

static void assert_outcome(const Case *c, const cJSON *value, const RfsmError *error)
{
    g_autofree char *got =
        value ? rfsm_json_canonical(value)
              : g_strdup_printf("%s (%s)", error->message, error->hint ? error->hint : "");
    if (value)
        assert_string_equal(got, c->wanted);
    else
        assert_contains(got, c->wanted);
}

static void test_json(void **state G_GNUC_UNUSED)
{
    static const Case cases[] = {
        {" {\"b\": [1, 2.5, 1798556400000], \"a\": null}\n",
         "{\"a\":null,\"b\":[1,2.5,1798556400000]}"},
        {"\"a\\u0000b \\\\u0000\"", "\"a\ufffdb \\\\u0000\""},
        {"\"\\u001b\\n\\\"\"", "\"\\u001b\\n\\\"\""},
        {"{\"x\": {\"verdict\": 1, \"verdict\": 2}}", "'verdict' appears twice"},
        {"{} {}", "unreadable at byte 3"},
        {"\"\xff\"", "not UTF-8"},
        {"", "not JSON"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(RfsmError) error = NULL;
        g_autoptr(cJSON) value = rfsm_json_parse(cases[i].text, strlen(cases[i].text), &error);
        assert_outcome(&cases[i], value, error);
    }
}

static const RfsmField settings = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS({"name", RFSM_TYPE_TEXT}, {"rounds", RFSM_TYPE_INT, .min = 1},
                          {"sandbox", RFSM_TYPE_BOOL}, {"timeout", RFSM_TYPE_DURATION},
                          {"effort", RFSM_TYPE_ENUM, .values = RFSM_STRINGS("low", "high")},
                          {"scope", RFSM_TYPE_LIST, .item = &rfsm_field_text},
                          {"step", RFSM_TYPE_OBJECT,
                           .fields = RFSM_FIELDS({"run", RFSM_TYPE_TEXT, .required = true})},
                          {"any", RFSM_TYPE_ANY}),
};

static void test_yaml(void **state G_GNUC_UNUSED)
{
    static const Case cases[] = {
        {"# nothing\n", "{}"},
        {"---\nname: 007\nsandbox: off\n---\n", "{\"name\":\"007\",\"sandbox\":false}"},
        {"timeout: 2m\nscope: src/**\nrounds:\n", "{\"scope\":[\"src/**\"],\"timeout\":120000}"},
        {"any: &a {run: true}\nstep: *a\n", "{\"any\":{\"run\":true},\"step\":{\"run\":\"true\"}}"},
        {"name: a\nronuds: 2\n", "f:2: unknown key 'ronuds' (did you mean 'rounds'?)"},
        {"name: a\n\nname: b\n", "f:3: duplicate key 'name', first given on line 1"},
        {"effort: hihg", "cannot be 'hihg' (did you mean 'high'?)"},
        {"rounds: \"3\"", "no quotes"},
        {"name:\u00a0a\nrounds: 1", "no-break space"},
        {"rounds: 0", "'rounds' must be at least 1"},
        {"rounds: 1.5", "'rounds' must be a whole number"},
        {"timeout: 20", "a duration with a unit"},
        {"step: {}", "'step' needs the key 'run'"},
        {"name: !x", "tags are not allowed"},
        {"scope: [*.c]", "not valid YAML"},
        {"name: \"a\\0b\"", "NUL"},
        {"name: a\n---\nname: b\n", "f:3: a second YAML document"},
        {"- a", "the file must be a map"},
        {"any: &a [*a]", "names no earlier anchor"},
        {"any: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "levels deep"},
        {"any: [&a [x,x,x,x,x,x,x,x,x], &b [*a,*a,*a,*a,*a,*a,*a,*a,*a], &c "
         "[*b,*b,*b,*b,*b,*b,*b,*b],"
         " &d [*c,*c,*c,*c,*c,*c,*c,*c], &e [*d,*d,*d,*d,*d,*d,*d,*d], &f "
         "[*e,*e,*e,*e,*e,*e,*e,*e],"
         " [*f,*f,*f,*f]]",
         "too large once its aliases are expanded"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(RfsmError) error = NULL;
        g_autoptr(RfsmDocument) document =
            rfsm_fields_parse(&settings, cases[i].text, strlen(cases[i].text), "f", &error);
        assert_outcome(&cases[i], document ? document->root : NULL, error);
    }
}

static void test_printed_yaml_reads_back(void **state G_GNUC_UNUSED)
{
    g_autoptr(cJSON) value = cJSON_Parse(
        "{\"on\": [\"true\", true, \"1\", 1, \"\", null, \"a: b\\n c\\n\", \"*x\", {}, []]}");
    g_autofree char *text = rfsm_yaml_print(value);
    g_autoptr(RfsmDocument) document = rfsm_yaml_parse(text, strlen(text), "f", 1, NULL);
    assert_true(cJSON_Compare(value, document->root, true));
}

static void test_text_as_editors_save_it(void **state G_GNUC_UNUSED)
{
    static const char marked[] = "\xef\xbb\xbf\xc3\xa9\r\nb", wide[] = "\xff\xfe\xe9\0\r\0\n\0b\0";
    g_autofree char *first = rfsm_file_decode(marked, sizeof marked - 1, "f", NULL);
    g_autofree char *second = rfsm_file_decode(wide, sizeof wide - 1, "f", NULL);
    assert_string_equal(first, "\u00e9\nb");
    assert_string_equal(second, "\u00e9\nb");

    g_autoptr(RfsmError) error = NULL;
    assert_null(rfsm_file_decode("a\n\xe9", 3, "f", &error));
    assert_string_equal(error->message, "f:2: not UTF-8 text");
}

static void test_endless_file_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(RfsmError) error = NULL;
    assert_null(rfsm_file_read("/dev/zero", 1 << 20, NULL, &error));
    assert_int_equal(error->code, RFSM_ERROR_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_json),
        cmocka_unit_test(test_yaml),
        cmocka_unit_test(test_printed_yaml_reads_back),
        cmocka_unit_test(test_text_as_editors_save_it),
        cmocka_unit_test(test_endless_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "engine/workflow/guard.h"
#include "tests/engine/table.h"

/* `result` is true, false, absent, or a part of the error with its hint. */
static const struct Case {
    const char *guard, *result;
} cases[] = {
    {"t.yes", "true"},
    {"not t.yes", "false"},
    {"not not t.yes", "true"},
    {"true", "true"},
    {"not false", "true"},
    {"t.no == false", "true"},
    {"t.no != t.yes", "true"},
    {"t.yes or t.no and t.no", "true"},
    {"(t.yes or t.no) and t.no", "false"},
    {"not t.no and t.no", "false"},
    {"not (t.no and t.no)", "true"},
    {"not t.two == 3", "true"},
    {"t.two < 3 and t.two <= 2 and t.two >= 2 and t.two > -1 and t.two != 1", "true"},
    {"t.two < 2 or t.two > 2 or t.two != 2", "false"},
    {"1 < t.two", "true"},
    {"3 <= t.two", "false"},
    {"t.two<3", "true"},
    {"t.mood == so-so", "true"},
    {"bad == t.mood", "false"},
    {"t.yes\n  and t.yes\n", "true"},
    {"t.yes or t.gone", "true"},
    {"t.no and t.gone", "false"},
    {"t.gone or t.yes", "absent"},
    {"not t.gone", "absent"},
    {"t.yes == t.gone", "absent"},
    {"touches(\"db/**\")", "absent"},

    {"", "the guard ends where a fact or a value is due"},
    {"t.yes and", "the guard ends where"},
    {"(t.yes", "where ')' is due"},
    {"t.yes)", "expected `and`, `or` or the end at ')'"},
    {"t.yess", "unknown fact 't.yess'; did you mean 't.yes'?"},
    {"yes", "a fact has a dot"},
    {"t.mood == bsd", "did you mean 'bad'?"},
    {"t.mood == 1", "never a number"},
    {"t.mood == \"bad\"", "without quotes"},
    {"t.mood < bad", "has no order"},
    {"t.mood", "compare it, as in `t.mood == good`"},
    {"t.mood = bad", "write `==`"},
    {"t.two == bad", "is an integer"},
    {"t.two == t.yes", "different types"},
    {"t.two < 1.5", "an integer"},
    {"t.two < 99999999999999999999", "an integer"},
    {"1 < t.two < 3", "expected `and`"},
    {"1 < 2", "no fact"},
    {"t.yes && t.yes", "write `and`"},
    {"!t.yes", "write `not`"},
    {"t.words == a", "free text"},
    {"t.paths", "use touches"},
    {"touches(db)", "in quotes"},
    {"touches('!db')", "leading '!'"},
};

static RfsmFactTable facts;

static char *outcome(const char *text)
{
    g_autoptr(RfsmError) error = NULL;
    facts.paths = rfsm_facts_find(&facts, "t.paths");
    const RfsmGuard *guard = rfsm_guard_parse(text, &facts, false, &error);
    if (!guard)
        return g_strdup_printf("%s; %s", error->message, error->hint ? error->hint : "");
    const RfsmValue values[16] = {{true, 1}, {true, 0}, {true, 2}, {true, 1}};
    int result = rfsm_guard_evaluate(guard, values, NULL);
    return g_strdup(result == RFSM_GUARD_TRUE    ? "true"
                    : result == RFSM_GUARD_FALSE ? "false"
                                                 : "absent");
}

static void test_case(void **state)
{
    const struct Case *row = *state;
    g_autofree char *result = outcome(row->guard);
    if (strchr(row->result, ' '))
        assert_contains(result, row->result);
    else
        assert_string_equal(result, row->result);
}

static void test_limits(void **state)
{
    (void)state;
    g_autofree char *deep = g_strnfill(RFSM_GUARD_MAX_BYTES, '(');
    g_autofree char *vast = g_strnfill(RFSM_GUARD_MAX_BYTES + 1, ' ');
    g_autofree char *too_deep = outcome(deep);
    g_autofree char *too_long = outcome(vast);
    assert_contains(too_deep, "nested more than 64 deep");
    assert_contains(too_long, "longer than 65536 bytes");
}

int main(void)
{
    const RfsmField *field =
        RFSM_FIELDS({"yes", RFSM_TYPE_BOOL}, {"no", RFSM_TYPE_BOOL}, {"two", RFSM_TYPE_INT},
                    {"mood", RFSM_TYPE_ENUM, .values = RFSM_STRINGS("good", "so-so", "bad")},
                    {"gone", RFSM_TYPE_BOOL}, {"words", RFSM_TYPE_TEXT}, {"paths", RFSM_TYPE_LIST});
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    facts = rfsm_facts_new(pool);
    for (; field->name; field++)
        rfsm_facts_declare(&facts, "t", field, false, NULL);
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_limits)};
    return RUN_TABLE(cases, test_case) + cmocka_run_group_tests(tests, NULL, NULL);
}

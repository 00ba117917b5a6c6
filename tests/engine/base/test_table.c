#include "engine/base/table.h"
#include "tests/engine/table.h"

typedef enum Size { SMALL, LARGE } Size;

typedef struct Part {
    const char *key, *name;
} Part;

typedef struct Thing {
    Size size;
    int64_t count;
    bool flag;
    RfsmMaybeNumber cost;
    RfsmMaybeText hint;
    const char *words;
    RfsmTexts tags;
    const Part *main, *const *parts, *const *named;
    const cJSON *facts;
} Thing;

static const RfsmField RFSM_TABLE(Part)[] = {RFSM_KEY(Part, name, TEXT, NULL), {0}};

static const RfsmField RFSM_TABLE(Thing)[] = {
    RFSM_KEY(Thing, size, ENUM(RFSM_STRINGS("small", "large")), NULL),
    RFSM_OPTIONAL(Thing, count, INT, NULL, .max = 10 /* does not bind what is stored */),
    RFSM_OPTIONAL(Thing, flag, BOOL, NULL),
    RFSM_NULLABLE(Thing, cost, NUMBER, NULL),
    RFSM_OPTIONAL(Thing, hint, TEXT, NULL),
    RFSM_OPTIONAL(Thing, words, FREE_TEXT, NULL),
    RFSM_OPTIONAL(Thing, tags, TEXTS, NULL),
    RFSM_OPTIONAL(Thing, main, OBJECT(Part), NULL),
    RFSM_OPTIONAL(Thing, parts, LIST(Part), NULL),
    RFSM_OPTIONAL(Thing, named, MAP(Part), NULL),
    RFSM_OPTIONAL(Thing, facts, JSON(MAP), NULL, .verbatim = true),
    {0},
};

/* Quotes are written as ' here. */
static cJSON *parse(RfsmPool *pool, const char *text)
{
    char *json = g_strdelimit(rfsm_pool_printf(pool, "%s", text), "'", '"');
    return rfsm_pool_json(pool, rfsm_json_parse(json, strlen(json), NULL));
}

static void assert_json(RfsmPool *pool, const cJSON *json, const char *wanted)
{
    assert_string_equal(g_strdelimit(rfsm_pool_text(pool, rfsm_json_canonical(json)), "\"", '\''),
                        wanted);
}

static struct Case {
    const char *name, *read;
    const char *written; /* NULL for what was read */
    const char *error;
} cases[] = {
    {"unknown is null, and not zero", "{'cost':null,'size':'small'}"},
    {"zero is known", "{'cost':0,'size':'large'}"},
    {"null and absent differ", "{'cost':null,'hint':null,'size':'small'}"},
    {"empty and absent differ", "{'cost':null,'named':{},'parts':[],'size':'small','tags':[]}"},
    {"every kind", "{'cost':0.5,'count':9007199254740992,'facts':{'a':[1]},'flag':true,'hint':'h',"
                   "'main':{'name':'m'},'named':{'k':{'name':'n'}},'parts':[{'name':'p'}],"
                   "'size':'large','tags':['a','b'],'words':'w'}"},
    {"a later release's key is passed over", "{'size':'small','new':1}",
     "{'cost':null,'size':'small'}"},
    {"a missing key", "{}", .error = "needs the key 'size'"},
    {"null for a needed key", "{'size':null}", .error = "'size' must be a word"},
    {"another word", "{'size':'huge'}", .error = "'size' cannot be 'huge'"},
    {"text for a truth", "{'size':'small','flag':'true'}", .error = "'flag' must be true or false"},
    {"a fraction", "{'size':'small','count':1.5}", .error = "'count' must be a whole number"},
    {"past what JSON holds", "{'size':'small','count':1e300}", .error = "'count' must be at most"},
    {"text for a list", "{'size':'small','tags':'a'}", .error = "'tags' must be a list"},
    {"null in a list", "{'size':'small','parts':[null]}", .error = "each item of 'parts' must be"},
    {"a fault further in", "{'size':'small','main':{}}", .error = "'main' needs the key 'name'"},
};

static void test_case(void **state)
{
    const struct Case *c = *state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmError) error = NULL;
    const cJSON *json = parse(pool, c->read);
    const Thing *thing = RFSM_READ(pool, Thing, json, &error);
    assert_true(cJSON_Compare(json, parse(pool, c->read), true)); /* it may have been hashed */
    if (c->error) {
        assert_null(thing);
        assert_contains(error->message, c->error);
        return;
    }
    const Thing *clone = RFSM_CLONE(pool, Thing, thing);
    assert_json(pool, rfsm_pool_json(pool, RFSM_WRITE(Thing, clone)), rfsm_or(c->written, c->read));
}

static char *label(const char *text, bool free_text)
{
    return g_strconcat(free_text ? "free " : "name ", text, NULL);
}

static void test_masking_goes_by_the_table(void **state G_GNUC_UNUSED)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    cJSON *json = parse(pool, "{'facts':{'a':'f'},'new':['n'],'parts':[{'name':'p'}],'words':'w'}");
    rfsm_table_mask(RFSM_FORM(Thing), json, label);
    assert_json(
        pool, json,
        "{'facts':{'a':'f'},'new':['free n'],'parts':[{'name':'name p'}],'words':'free w'}");
}

static void test_overlay_takes_only_what_is_given(void **state G_GNUC_UNUSED)
{
    Thing thing = {.count = 3, .cost = {true, 2}, .words = "old", .tags = RFSM_STRINGS("a")};
    const Thing layer = {.cost = {true, 0}, .tags = RFSM_EMPTY};
    RFSM_OVERLAY(Thing, &thing, &layer);
    assert_true(thing.count == 3 && thing.cost.known && thing.cost.value == 0 && !*thing.tags);
    assert_string_equal(thing.words, "old");
}

static void test_a_list_grows_without_changing_its_origin(void **state G_GNUC_UNUSED)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts origin = RFSM_STRINGS("0"), list = origin;
    for (int i = 1; i < 100; i++) {
        RFSM_APPEND(pool, list, rfsm_pool_printf(pool, "%d", i));
        assert_int_equal(RFSM_COUNT(list), i + 1);
    }
    assert_int_equal(RFSM_COUNT(origin), 1);
    int expected = 0;
    RFSM_EACH (item, list)
        assert_int_equal(g_ascii_strtoll(item, NULL, 10), expected++);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_masking_goes_by_the_table),
        cmocka_unit_test(test_overlay_takes_only_what_is_given),
        cmocka_unit_test(test_a_list_grows_without_changing_its_origin),
    };
    return RUN_TABLE(cases, test_case) + cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/unit.h"

#include "states/plan/order.h"

#define BRIDGE "# T\n<!-- bridge:requested_work -->\nWork.\n"

/* `expected` is the title and each criterion, joined by |; or, after a !, part of the refusal. */
static struct Case {
    const char *name, *text, *expected;
} cases[] = {
    {"plain", "# T\n\nBody.\n\n## Acceptance\n- a\n- `b` **c**\n", "T|a|`b` **c**"},
    {"any level and case", "### T ###\n###### ACCEPTANCE CRITERIA:\n* a\n", "T|a"},
    {"underlined", "T\n===\n\nAcceptance\n---\n+ a\n\nNotes\n---\n+ b\n", "T|a"},
    {"bold", "**T**\nBody\n**Acceptance criteria:**\n1. a\n2) b\n**Later**\n- c\n", "T|a|b"},
    {"label", "T\nBody\nAcceptance criteria:\n- a\nNotes:\n- b\n", "T|a"},
    {"no space after hashes", "#T\n##Acceptance\n-a\n-b\n", "T|a|b"},
    {"decorated", "# T\n## 3. ✅ Acceptance (all must hold)\n- a\n", "T|a"},
    {"checkboxes", "# T\n## AC\n- [ ] a\n- [x] b\n[ ] c\n- [link](x) d\n", "T|a|b|c|[link](x) d"},
    {"nested", "# T\n## Acceptance\n- a\n  - x\n    - y\n- b\nlazy\n", "T|a\n- x\n  - y|b\nlazy"},
    {"loose", "# T\n## Acceptance\n\n1. a\n\n   more\n\n10. b\n\n\n", "T|a\n\nmore|b"},
    {"pasted bullets", "# T\n## Acceptance\n• a\n–\u00a0b\n-\u00a0c\nAC4: d\n", "T|a|b|c|d"},
    {"no-break spaces", "#\u00a0T\n##\u00a0Done\u00a0when\n1.\u00a0a\u00a0b\n", "T|a\u00a0b"},
    {"indented list", "# T\n## Acceptance\n\n    - a\n    - b\n", "T|a|b"},
    {"indented whole", "    # T\n    ## Acceptance\n    - a\n", "T|a"},
    {"sub-headings", "# T\n## Acceptance\n### API\n- a\n### UI\n- b\n## Later\n- c\n", "T|a|b"},
    {"two sections", "# T\n## Acceptance\n- a\n## X\n- x\n## Done when\n- b\n", "T|a|b"},
    {"longer headings",
     "# Acceptance criteria are lost\n- x\n## AC\n- a\n### Out of scope for now\n- x\n## 2. "
     "Questions page\n- x\n## Acceptance criteria for v2\n- b\n",
     "Acceptance criteria are lost|a|b"},
    {"colour codes", "\033[1m# T\033[0m\nBody\n\033[1m## AC\033[0m\n- a\n\033[32m- b\033[0m\n",
     "T|a|b"},
    {"known heading ends it", "# T\n# Acceptance\n- a\n## Out of scope\n- b\n", "T|a"},
    {"CRLF and a mark", "\xef\xbb\xbf---\r\ntitle: U\r\n---\r\n## Acceptance\r\n- a\r\n", "U|a"},
    {"CR", "# T\r## Acceptance\r- a\r- b", "T|a|b"},
    {"Chinese", "# 拒絕空標籤\n## 驗收條件：\n1、甲\n2、乙\n## 待確認問題\n無\n",
     "拒絕空標籤|甲|乙"},
    {"French without accents", "# T\n## Criteres d’acceptation\n- à\n", "T|à"},
    {"Russian", "# Т\n## КРИТЕРИИ ПРИЕМКИ\n- да\n", "Т|да"},
    {"fences are text",
     "```\n# no\n## Acceptance\n- no\n<!-- bridge:x -->\n```\n# T\n## Acceptance\n- a\n  ~~~\n  ## "
     "Open "
     "questions\n  - b\n  ~~~\n- c\n",
     "T|a\n~~~\n## Open questions\n- b\n~~~|c"},
    {"comments are passed over",
     "# T\n## Acceptance\n<!--\n- no\n## Notes\n-->\n- a\n- <!-- x --> b\n", "T|a|<!-- x --> b"},
    {"wrapped word", "# T\n## Acceptance\n- the release\nnotes\n- b\n", "T|the release\nnotes|b"},
    {"shell and format text", "# $(touch x) %s%n {{title}}\n## Acceptance\n- {{a}} b\n",
     "$(touch x) %s%n {{title}}|{{a}} b"},
    {"comment-only front matter", "---\n# nothing\n---\n# T\n## Acceptance\n- a\n", "T|a"},
    {"no question", "# T\n## Acceptance\n- a\n## Open questions\n- None.\n- [x] Why? So.\n", "T|a"},
    {"TODO as a subject", "# T\nTODO: all\n## Acceptance\n- TODO comments are gone\n",
     "T|TODO comments are gone"},

    {"empty", "", "!o.md has no acceptance criteria"},
    {"no criteria", "# T\n- a\n", "!o.md has no acceptance criteria"},
    {"prose only", "# T\n## Acceptance\nIt works.\n",
     "!o.md:2: no acceptance criteria: there is no"},
    {"open fence", "# T\n```\nx\n## Acceptance\n- a\n",
     "!o.md:4: no acceptance criteria: this head"},
    {"question", "---\n---\n# T\n## Acceptance\n- a\n## Open Questions\n- Why?\n",
     "!o.md:7: the order has an open"},
    {"question for someone", "# T\n## AC\n- a\n## Open questions for QA\n- Why?\n",
     "!o.md:5: the order has an open"},
    {"bold question", "# T\n## Acceptance\n- a\n**Open questions**\nWhy\n",
     "!o.md:5: the order has an open"},
    {"question in a line", "# T\n**Open question:** why?\n## Acceptance\n- a\n",
     "!o.md:2: the order has an open"},
    {"question as a heading", "# T\n## Acceptance\n- a\n## Open questions\n### Why?\n", "!o.md:5"},
    {"blank", "# T\n## Acceptance\n- a\n- [Result]\n", "!o.md:4: this is an unfilled blank"},
    {"empty item", "# T\n## Acceptance\n- [ ]\n", "!o.md:3: this is an unfilled blank"},
    {"blank title", "# <title>\n## Acceptance\n- a\n", "!o.md:1: this is an unfilled blank"},
    {"open front matter", "---\nscope: [a]\n# T\n", "!o.md:1: the front matter is never closed"},
    {"unknown key", "---\n\nscpe: [a]\n---\n# T\n## AC\n- a\n", "!o.md:3: unknown key 'scpe'"},
    {"bare duration", "---\nbudget: {call_timeout: 60000}\n---\n## AC\n- a\n", "!with a unit"},
    {"two efforts", "---\neffort: low\nwriter: {effort: low}\n---\n## AC\n- a\n", "!same setting"},
    {"braces", "---\nscope: ['*.{c,h}']\n---\n## AC\n- a\n", "!o.md:2: '*.{c,h}' in 'scope'"},
    {"commas", "---\nscope: src/, tests/\n---\n## AC\n- a\n", "!would match no file"},

    {"markers",
     BRIDGE "<!--bridge:acceptance-->\n## 完成\n1. a\n   - b\n2. c\n"
            "<!-- bridge:open_questions -->\nNONE\n",
     "T|a\n- b|c"},
    {"markers in a fence",
     BRIDGE "```\n<!-- bridge:acceptance -->\n```\n<!-- bridge:acceptance -->\n- a\n", "T|a"},
    {"run plan",
     "<!-- bridge:run_plan -->\n### one\nDo.\n- effort: low\n- acceptance:\n  - b\n  - c\n### two\n"
     "Do.\n- acceptance:\n    1. d\n- depends_on: one\n<!-- bridge:acceptance -->\n- a\n",
     "untitled|a|b|c|d"},
    {"unknown marker", BRIDGE "<!-- bridge:acceptence -->\n- a\n", "!o.md:4: unknown marker"},
    {"malformed marker", BRIDGE "<!-- bridge: acceptance -->\n- a\n", "!o.md:4: malformed marker"},
    {"repeated marker", BRIDGE "<!-- bridge:requested_work -->\n", "!o.md:4: the marker"},
    {"prose among markers", BRIDGE "<!-- bridge:acceptance -->\nProse\n- a\n",
     "!o.md:5: this line"},
    {"no work", "<!-- bridge:requested_work -->\n[Work]\n<!-- bridge:acceptance -->\n- a\n",
     "!what work"},
    {"marked question",
     BRIDGE "<!-- bridge:acceptance -->\n- a\n<!-- bridge:open_questions -->\nWhy?\n",
     "!o.md:7: the order has an open"},
};

static char *summarise(const RfsmParsedOrder *parsed)
{
    GString *text = g_string_new(parsed->order.title);
    RFSM_EACH (criterion, parsed->order.criteria)
        g_string_append_printf(text, "|%s", criterion->text);
    return g_string_free(text, false);
}

static void test_case(void **state)
{
    const struct Case *c = *state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmError) error = NULL;
    const RfsmParsedOrder *parsed = rfsm_order_parse(pool, c->text, "o.md", &error);
    g_autofree char *got = parsed ? summarise(parsed) : g_strdup(error->message);
    if (*c->expected == '!')
        assert_contains(got, c->expected + 1);
    else
        assert_string_equal(got, c->expected);
}

static void test_bare_milliseconds_go_with_markers(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmParsedOrder *parsed = rfsm_order_parse(
        pool,
        "---\nsource_id: 007\neffort: low\nreviewer: {model: null}\nscope: ./src\n"
        "budget: { call_timeout: 60000 }\n---\n" BRIDGE "<!-- bridge:acceptance -->\n- a\n",
        "o.md", NULL);
    assert_int_equal(parsed->front.budget.call_timeout.value, 60000);
    assert_string_equal(parsed->order.source_id, "007");
    assert_string_equal(parsed->front.writer.settings->effort, "low");
    assert_string_equal(parsed->front.scope[0], "/src");
}

static void test_prose_beside_the_list_is_mentioned(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmParsedOrder *parsed =
        rfsm_order_parse(pool, "## AC\nAll of:\n- a\n\nAlso fast.\n", "o.md", NULL);
    assert_int_equal(RFSM_COUNT(parsed->order.criteria), 1);
    assert_contains(parsed->notices[0], "Line 5");
}

static void test_template_is_refused_until_every_blank_is_filled(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autofree char *template = rfsm_order_template(NULL);
    g_autoptr(GString) text = g_string_new(template);
    for (int blank = 0; blank < 3; blank++) {
        g_autoptr(RfsmError) error = NULL;
        assert_null(rfsm_order_parse(pool, text->str, "o.md", &error));
        assert_contains(error->message, "unfilled");
        assert_int_equal(g_string_replace(text, "TODO: ", "Now ", 1), 1);
    }
    const RfsmParsedOrder *parsed = rfsm_order_parse(pool, text->str, "o.md", NULL);
    assert_int_equal(RFSM_COUNT(parsed->order.criteria), 1);
}

static void test_message(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmParsedOrder *alone = rfsm_order_from_message(pool, " Fix it\nwell ", NULL, NULL);
    g_autofree char *first = summarise(alone);
    assert_string_equal(first, "Fix it|Fix it\nwell");
    const RfsmParsedOrder *judged =
        rfsm_order_from_message(pool, "Fix it", RFSM_STRINGS("a", "b"), NULL);
    g_autofree char *second = summarise(judged);
    assert_string_equal(second, "Fix it|a|b");
    assert_null(rfsm_order_from_message(pool, " \n", NULL, NULL));
    assert_null(rfsm_order_from_message(pool, "Fix it", RFSM_STRINGS(" "), NULL));
}

static void test_limit_of_criteria(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(GString) text = g_string_new("## Acceptance\n");
    for (int i = 0; i < RFSM_ORDER_MAX_CRITERIA; i++)
        g_string_append(text, "- a\n");
    const RfsmParsedOrder *parsed = rfsm_order_parse(pool, text->str, "o.md", NULL);
    assert_int_equal(RFSM_COUNT(parsed->order.criteria), RFSM_ORDER_MAX_CRITERIA);
    g_autoptr(RfsmError) error = NULL;
    assert_null(rfsm_order_parse(pool, g_string_append(text, "- a\n")->str, "o.md", &error));
    assert_int_equal(error->code, RFSM_ERROR_LIMIT);
}

/* Any mixture of what orders are made of gives criteria that say something, or a refusal. */
static void test_mixtures(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    static const char *const pieces[] = {"\n",     "\n",
                                         "\n",     "- ",
                                         "1. ",    "  ",
                                         "\t",     "a",
                                         "é",      "## Acceptance\n",
                                         "**",     "```",
                                         "<!--",   "-->",
                                         "---",    "===",
                                         "> ",     "[ ] ",
                                         "#",      "•",
                                         "[a]: b", "<!-- bridge:acceptance -->\n",
                                         ":",      "<div>"};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int round = 0; round < 1500; round++) {
        g_autoptr(GString) text = g_string_new(round % 2 ? "## Acceptance\n- " : "");
        for (int i = g_rand_int_range(dice, 0, 24); i > 0; i--)
            g_string_append(text, pieces[g_rand_int_range(dice, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(RfsmError) error = NULL;
        const RfsmParsedOrder *parsed = rfsm_order_parse(pool, text->str, "o.md", &error);
        assert_true(parsed ? !error && RFSM_COUNT(parsed->order.criteria) : error != NULL);
        RFSM_EACH (criterion, parsed ? parsed->order.criteria : NULL) {
            const char *words = criterion->text;
            assert_true(*words && g_utf8_validate(words, -1, NULL));
        }
    }
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    struct CMUnitTest table[G_N_ELEMENTS(cases)];
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        table[i] = (struct CMUnitTest){
            .name = cases[i].name, .test_func = test_case, .initial_state = &cases[i]};
    const struct CMUnitTest others[] = {
        cmocka_unit_test(test_bare_milliseconds_go_with_markers),
        cmocka_unit_test(test_prose_beside_the_list_is_mentioned),
        cmocka_unit_test(test_template_is_refused_until_every_blank_is_filled),
        cmocka_unit_test(test_message),
        cmocka_unit_test(test_limit_of_criteria),
        cmocka_unit_test(test_mixtures),
    };
    return cmocka_run_group_tests(table, NULL, NULL) + cmocka_run_group_tests(others, NULL, NULL);
}

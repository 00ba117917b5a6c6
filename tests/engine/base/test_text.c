#include "engine/base/glob.h"
#include "engine/base/markdown.h"
#include "engine/base/text.h"
#include "tests/unit.h"

#include <cmark.h>

static void test_clean(void **state G_GNUC_UNUSED)
{
    static const char dirty[] = "\033[31mred\033[0m\0\xff\r\n\033]0;title\a\xc2\x9b"
                                "a\rb\t\xe2\x80\xae"
                                "\xc3\xa9\033";
    g_autofree char *clean = rfsm_text_clean(dirty, sizeof dirty - 1);
    assert_string_equal(clean, "red\ufffd\na\nb\t\ufffd\u00e9");
}

static void test_excerpt_keeps_both_ends_and_whole_characters(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new("first");
    for (int i = 0; i < 1000; i++)
        g_string_append(text, "\u20ac");
    g_string_append(text, "last");
    for (size_t limit = 40; limit < 48; limit++) {
        g_autofree char *excerpt = rfsm_text_excerpt(text->str, -1, limit);
        assert_true(g_utf8_validate(excerpt, -1, NULL));
        assert_true(g_str_has_prefix(excerpt, "first") && g_str_has_suffix(excerpt, "last"));
        assert_contains(excerpt, "bytes cut");
    }
}

static void test_line(void **state G_GNUC_UNUSED)
{
    g_autofree char *line = rfsm_text_line(" caf\u00e9\n\n au\tlait ", 9);
    assert_string_equal(line, "caf\u00e9 au \u2026");
}

static void test_fill_makes_one_pass(void **state G_GNUC_UNUSED)
{
    g_autoptr(cJSON) values = cJSON_Parse("{\"title\": \"{{diff}} %s%n\", \"diff\": \"D\"}");
    g_autofree char *filled =
        rfsm_text_fill("{{title}} {{ diff }} {{\"a\": {{{diff}}}", values, NULL);
    assert_string_equal(filled, "{{diff}} %s%n D {{\"a\": {D}");

    g_autoptr(RfsmError) error = NULL;
    assert_null(rfsm_text_fill("{{titel}}", values, &error));
    assert_string_equal(error->hint, "did you mean 'title'?");
}

static void test_durations(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text;
        int64_t ms; /* -1 is refused */
    } cases[] = {
        {"250ms", 250},
        {"90s", 90000},
        {"1h30m", 5400000},
        {"1.5h", 5400000},
        {"20 m", 1200000},
        {"20", -1},
        {"", -1},
        {"-1s", -1},
        {"1e3s", -1},
        {"5 parsecs", -1},
        {"99999999999999d", -1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t ms = -1;
        assert_int_equal(rfsm_duration_parse(cases[i].text, &ms), cases[i].ms >= 0);
        assert_int_equal(ms, cases[i].ms);
    }
    g_autofree char *text = rfsm_duration_format(3723500);
    assert_string_equal(text, "1h2m3s");
}

static void test_globs(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *pattern, *path;
        bool matches;
    } cases[] = {
        {"*.c", "src/deep/a.c", true},    {"/*.c", "src/a.c", false},
        {"src", "lib/src/a.c", true},     {"src/", "src", false},
        {"src/", "src/a", true},          {"src/**", "src/a/b", true},
        {"src/**", "src", false},         {"src/*.c", "lib/src/a.c", false},
        {"src/*.c", "src/a/b.c", false},  {"a/**/b", "a/b", true},
        {"a/**/b", "a/x/y/b/file", true}, {"**/id_rsa*", "id_rsa.pub", true},
        {"**", "any/thing", true},        {"./src/**", "src/a", true},
        {"*", ".hidden", true},           {"\\*", "a", false},
        {"a/**/b/c", "a/b/x/b/c", true},  {"", "a", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (rfsm_glob_match(cases[i].pattern, cases[i].path) != cases[i].matches)
            fail_msg("%s against %s", cases[i].pattern, cases[i].path);

    RfsmTexts list = (const char *[]){"src/**", "!src/gen/**", "src/gen/keep.c", NULL};
    assert_true(rfsm_glob_match_list(list, "src/a.c"));
    assert_false(rfsm_glob_match_list(list, "src/gen/b.c"));
    assert_true(rfsm_glob_match_list(list, "src/gen/keep.c"));
}

/* What a Markdown reader makes of `markdown`: one block, of one node, that holds `text`. */
static void assert_reads_as(const GString *markdown, cmark_node_type type, const char *text)
{
    cmark_node *document = cmark_parse_document(markdown->str, markdown->len, 0);
    cmark_consolidate_text_nodes(document);
    cmark_node *node = document;
    while (cmark_node_first_child(node)) {
        node = cmark_node_first_child(node);
        assert_null(cmark_node_next(node));
    }
    assert_int_equal(cmark_node_get_type(node), type);
    g_autofree char *literal = g_strchomp(g_strdup(cmark_node_get_literal(node)));
    assert_string_equal(literal, text);
    cmark_node_free(document);
}

static void test_text_stays_text_in_markdown(void **state G_GNUC_UNUSED)
{
    static const char *const texts[] = {
        "# title", "- item",  "1. item", "> quote",    "<script>x</script>",
        "![a](b)", "*a* _b_", "```",     "`a`` ``b``", "&amp;",
        "a | b",   "---",     "~~~",     "a_b_c _d_",  "`a|b`",
        "\\*",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        rfsm_markdown_text(out, texts[i]);
        assert_reads_as(out, CMARK_NODE_TEXT, texts[i]);
        rfsm_markdown_code(g_string_truncate(out, 0), texts[i]);
        assert_reads_as(out, CMARK_NODE_CODE, texts[i]);
        rfsm_markdown_block(g_string_truncate(out, 0), texts[i]);
        assert_reads_as(out, CMARK_NODE_CODE_BLOCK, texts[i]);
    }
    const char *spans = "`a` ``b``";
    g_autoptr(GString) out = g_string_new(NULL);
    rfsm_markdown_code(out, spans);
    assert_reads_as(out, CMARK_NODE_CODE, spans);
    rfsm_markdown_block(g_string_truncate(out, 0), spans);
    assert_reads_as(out, CMARK_NODE_CODE_BLOCK, spans);
    rfsm_markdown_text(g_string_truncate(out, 0), spans);
    assert_string_equal(out->str, "`a` \\`\\`b\\`\\`");
}

static void test_code_stays_code_in_markdown(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) out = g_string_new(NULL);
    rfsm_markdown_text(out, "`<b>\\` add_item \\`*`, ` <i>");
    assert_string_equal(out->str, "`<b>\\` add_item \\\\`*`, \\` \\<i\\>");
    char *html = cmark_markdown_to_html(out->str, out->len, CMARK_OPT_UNSAFE);
    assert_string_equal(html,
                        "<p><code>&lt;b&gt;\\</code> add_item \\<code>*</code>, ` &lt;i&gt;</p>\n");
    free(html);
}

static void test_no_text_becomes_markup(void **state G_GNUC_UNUSED)
{
    static const char letters[] = "``__*aa \\<>|[]!";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        char text[12] = "x";
        for (size_t at = 1; at + 1 < sizeof text; at++)
            text[at] = letters[g_rand_int_range(random, 0, (int)strlen(letters))];
        g_autoptr(GString) out = g_string_new(NULL);
        rfsm_markdown_text(out, text);
        cmark_node *document = cmark_parse_document(out->str, out->len, 0);
        cmark_node *node = cmark_node_first_child(cmark_node_first_child(document));
        for (; node; node = cmark_node_next(node))
            if (cmark_node_get_type(node) != CMARK_NODE_CODE)
                assert_int_equal(cmark_node_get_type(node), CMARK_NODE_TEXT);
        cmark_node_free(document);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_clean),
        cmocka_unit_test(test_excerpt_keeps_both_ends_and_whole_characters),
        cmocka_unit_test(test_line),
        cmocka_unit_test(test_fill_makes_one_pass),
        cmocka_unit_test(test_durations),
        cmocka_unit_test(test_globs),
        cmocka_unit_test(test_text_stays_text_in_markdown),
        cmocka_unit_test(test_code_stays_code_in_markdown),
        cmocka_unit_test(test_no_text_becomes_markup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/engine/table.h"

#include "states/agents/verdict.h"

#define ROW(id, verdict, evidence)                                                                 \
    "{\"id\": \"" id "\", \"verdict\": \"" verdict "\", \"evidence\": \"" evidence "\"}"
#define VERDICT(rows) "{\"criteria\": [" rows "], \"findings\": []}"
#define GOOD VERDICT(ROW("AC1", "pass", "a.c:1") "," ROW("AC2", "fail", "b.c:2"))

#define BOTH(first, second) ROW("AC1", first, "x") "," ROW("AC2", second, "y")
#define FOUND(findings) "{\"criteria\": [" BOTH("pass", "pass") "], \"findings\": [" findings "]}"

/* `due` is the note, as summarise() puts it, or else a part of the error. */
static struct Case {
    const char *name, *reply, *due;
} cases[] = {
    {"bare", "\n" GOOD "\n", "failed: proven failed"},
    {"fenced", "I looked.\n\n```json\n" GOOD "\n```\nThat is all.", "failed: proven failed"},
    {"fenced, with CRLF", "```json\r\n" GOOD "\r\n```\r\n", "failed: proven failed"},
    {"last of two blocks", "```c\nint x;\n```\n~~~\n" GOOD "\n~~~", "failed: proven failed"},
    {"a fence in the evidence",
     "```\n" VERDICT(ROW("AC1", "pass", "```c\\nx\\n```") "," ROW("AC2", "pass", "y")) "\n```",
     "proven: proven proven"},
    {"no findings key", "{\"criteria\": [" ROW("AC2", "pass", "x") "," ROW("AC1", "pass", "x") "]}",
     "proven: proven proven"},
    {"unverified is worse than met", VERDICT(BOTH("cannot_verify", "pass")),
     "unknown: unknown proven"},
    {"failed is worse than unverified", VERDICT(BOTH("fail", "cannot_verify")),
     "failed: failed unknown"},
    {"a whole finding",
     FOUND("{\"severity\": \"low\", \"path\": \"a.c\", \"line\": 7, \"claim\": \"c\", \"fix\": "
           "\"f\"}"),
     "proven: proven proven; low a.c:7 c f"},
    {"a finding as a string", FOUND("\"it leaks\""), "proven: proven proven; - -:-1 it leaks -"},
    {"a finding with no claim", FOUND("{\"what\": \"it leaks\"}"),
     "proven: proven proven; - -:-1 {\"what\":\"it leaks\"} -"},
    {"a finding with nulls", FOUND("{\"claim\": \"c\", \"path\": null, \"line\": null}"),
     "proven: proven proven; - -:-1 c -"},
    {"serious findings come first",
     FOUND("\"a nit\", {\"severity\": \"Critical\", \"claim\": \"c\"}"),
     "proven: proven proven; Critical -:-1 c -; - -:-1 a nit -"},
    {"two verdicts that agree", "```\n" GOOD "\n```\n```\n" GOOD "\n```", "failed: proven failed"},
    {"two that disagree", "```\n" GOOD "\n```\n```\n" FOUND("") "\n```", "disagree"},
    {"one in prose", "I say " GOOD ", but the file says:\n```\n" FOUND("") "\n```", "disagree"},
    {"a part of one", VERDICT(ROW("AC2", "fail", "x")) "\n```\n" FOUND("") "\n```", "disagree"},
    {"one with a serious finding", FOUND("{\"severity\": \"high\"}") "\n```\n" FOUND("") "\n```",
     "disagree"},
    {"a broken one that fails",
     "{\"criteria\": [" ROW("AC1", "fail", "a \"b") ",]}\n```\n" FOUND("") "\n```", "disagree"},
    {"a wrapped one that fails", "{\"review\": " GOOD "}\n```\n" FOUND("") "\n```", "disagree"},
    {"a failure of the whole", "{\"verdict\": \"FAIL\", \"criteria\": [" BOTH("pass", "pass") "]}",
     "disagree"},
    {"a serious finding apart",
     "{\"findings\": [{\"severity\": \"high\"}]}\n```\n" FOUND("") "\n```", "disagree"},
    {"one under another key",
     "{\"issues\": [{\"severity\": \"high\"}], \"criteria\": [" BOTH("pass", "pass") "]}",
     "disagree"},
    {"such words in the evidence",
     VERDICT(ROW("AC1", "pass", "\\\"verdict\\\": \\\"fail\\\"") "," ROW("AC2", "pass", "y")),
     "proven: proven proven"},
    {"the form's dots as evidence", VERDICT(ROW("AC1", "pass", "...") "," ROW("AC2", "pass", "y")),
     "AC1 has no evidence"},
    {"the form, quoted", VERDICT(ROW("...", "...", "...")) "\n```\n" GOOD "\n```",
     "failed: proven failed"},
    {"empty", "", "not a JSON object"},
    {"in prose", "My verdict is " GOOD, "not a JSON object"},
    {"not the last block", "```\n" GOOD "\n```\n```\nmake\n```", "not a JSON object"},
    {"a draft before a block that is cut off", "```\n" GOOD "\n```\n```\n{\"criteria\": [", "JSON"},
    {"a criterion left out", VERDICT(ROW("AC1", "pass", "x")), "AC2 is not judged"},
    {"a criterion twice", VERDICT(ROW("AC1", "fail", "x") "," ROW("AC1", "pass", "x")), "twice"},
    {"an unknown criterion", VERDICT(ROW("AC3", "pass", "x")), "AC3"},
    {"blank evidence", VERDICT(ROW("AC1", "pass", " \\n")), "AC1 has no evidence"},
    {"an unknown verdict", VERDICT(ROW("AC1", "PASS", "x")), "PASS"},
    {"two verdict keys", VERDICT(ROW("AC1", "fail\", \"verdict\": \"pass", "x")), "verdict"},
};

static RfsmVerdictNote *read_verdict(RfsmPool *pool, const char *reply, RfsmError **err)
{
    const RfsmCriterion first = {"AC1"}, second = {"AC2"}, *criteria[] = {&first, &second, NULL};
    return rfsm_verdict_read(pool, reply, criteria, err);
}

static char *summarise(const RfsmVerdictNote *note)
{
    GString *text = g_string_new(rfsm_decision_names[note->status]);
    g_string_append_c(text, ':');
    RFSM_EACH (judged, note->criteria)
        g_string_append_printf(text, " %s", rfsm_decision_names[judged->decision]);
    RFSM_EACH (found, note->findings)
        g_string_append_printf(text, "; %s %s:%d %s %s", rfsm_or(found->severity, "-"),
                               rfsm_or(found->path, "-"), (int)RFSM_OR(found->line, -1),
                               found->claim, rfsm_or(found->fix, "-"));
    return g_string_free(text, false);
}

static void test_verdict(void **state)
{
    const struct Case *c = *state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmError) error = NULL;
    const RfsmVerdictNote *note = read_verdict(pool, c->reply, &error);
    if (note)
        assert_string_equal(rfsm_pool_text(pool, summarise(note)), c->due);
    else
        assert_contains(error->message, c->due);
}

static void test_a_note_is_bounded(G_GNUC_UNUSED void **state)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autofree char *words = g_strnfill(5000, 'x');
    g_autoptr(GString) findings = g_string_new(NULL);
    g_string_printf(findings, "{\"claim\": \"%s\", \"path\": \"%s\"}", words, words);
    for (int i = 0; i < 102; i++)
        g_string_append(findings, ", \"more\"");
    const RfsmVerdictNote *note =
        read_verdict(pool, rfsm_pool_printf(pool, FOUND("%s"), findings->str), NULL);
    assert_non_null(note);
    assert_int_equal(RFSM_COUNT(note->findings), 100);
    assert_int_equal(note->more_findings, 3);
    assert_in_range(strlen(note->findings[0]->claim), 1000, 2100);
    assert_null(note->findings[0]->path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_note_is_bounded)};
    return RUN_TABLE(cases, test_verdict) + cmocka_run_group_tests(tests, NULL, NULL);
}

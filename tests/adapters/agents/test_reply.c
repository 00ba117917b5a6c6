#include "tests/unit.h"

#include "adapters/agents/reply.h"

#define ROW(id, verdict, evidence)                                                                 \
    "{\"id\": \"" id "\", \"verdict\": \"" verdict "\", \"evidence\": \"" evidence "\"}"
#define VERDICT(rows) "{\"criteria\": [" rows "], \"findings\": []}"
#define GOOD VERDICT(ROW("AC1", "pass", "a.c:1") "," ROW("AC2", "fail", "b.c:2"))

static struct Case {
    const char *name, *reply, *fault;
} cases[] = {
    {"bare", "\n" GOOD "\n"},
    {"fenced", "I looked.\n\n```json\n" GOOD "\n```\nThat is all."},
    {"fenced, with CRLF", "```json\r\n" GOOD "\r\n```\r\n"},
    {"last of two blocks", "```c\nint x;\n```\n~~~\n" GOOD "\n~~~"},
    {"a fence in the evidence",
     "```\n" VERDICT(ROW("AC1", "pass", "```c\\nx\\n```") "," ROW("AC2", "pass", "y")) "\n```"},
    {"no findings key",
     "{\"criteria\": [" ROW("AC2", "pass", "x") "," ROW("AC1", "pass", "x") "]}"},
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

static void test_verdict(void **state)
{
    const struct Case *c = *state;
    g_autoptr(cJSON) criteria = cJSON_Parse("[{\"id\": \"AC1\"}, {\"id\": \"AC2\"}]");
    g_autoptr(RfsmError) error = NULL;
    g_autoptr(cJSON) verdict = rfsm_reply_verdict(c->reply, criteria, &error);
    if (c->fault) {
        assert_null(verdict);
        assert_contains(error->message, c->fault);
    } else {
        assert_int_equal(rfsm_json_count(verdict, "criteria"), 2);
    }
}

int main(void)
{
    struct CMUnitTest tests[G_N_ELEMENTS(cases)];
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        tests[i] = (struct CMUnitTest){
            .name = cases[i].name, .test_func = test_verdict, .initial_state = &cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

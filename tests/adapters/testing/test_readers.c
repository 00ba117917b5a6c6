#include "adapters/testing/sheet.h"
#include "tests/unit.h"

#define CARGO(count)                                                                               \
    "  Running tests/a.rs (target/debug/deps/a-0123456789abcdef)\n\nrunning " #count " tests\n"
#define CARGO_OK "test result: ok. 1 passed; 0 failed\n"
#define SUITE(cases) "<testsuite name='s' failures='7'>" cases "</testsuite>"
#define TEN(text) text text text text text text text text text text

/* `told` has each case as its result (- ~ +, or ! for a whole), its name and its {family}. */
static struct Case {
    const char *name, *reader, *text, *told, *problem;
} cases[] = {
    {"junit", "report",
     SUITE("<testcase classname='a.B' name='c(int)[1]'/><testcase "
           "name='d'><error/><skipped/></testcase><testcase name='e' status='notrun'/>"),
     "+a.B.c(int)[1]{a.B.c} -d ~e"},
    {"junit flaky", "Maven", SUITE("<testcase name='a'><flakyFailure/></testcase>"), "+a"},
    {"junit class repeated", "report", SUITE("<testcase classname='a b' name='a b'/>"), "+a b"},
    {"junit suite fails", "report", SUITE("<error message='m'/>"), "!s"},
    {"junit empty", "report", "<testsuites/>", ""},
    {"junit cut", "report", "<testsuite><testcase name='a'/><testc", "+a", "not a complete"},
    {"other xml", "report", "<project/>", "", "neither"},
    {"entities", "report", "<!DOCTYPE testsuite [<!ENTITY a 'b'>]>" SUITE(""), "", "entities"},
    {"deep xml", "report", "<testsuite>" TEN(TEN("<a><a>")), "", "too deeply"},
    {"trx", "dotnet",
     "<TestRun><UnitTestResult testName='N.M(n: 1)' outcome='Passed'/><UnitTestResult testName='b' "
     "outcome='NotExecuted'/><UnitTestResult testName='c' outcome='Odd'/></TestRun>",
     "+N.M(n: 1){N.M} ~b -c"},
    {"trx aborted", "dotnet", "<TestRun><ResultSummary outcome='Aborted'/></TestRun>", "",
     "aborted"},
    {"names", "report", SUITE("<testcase name='/repo/a&#10;b 0x7f0123456789 0xff'/><testcase/>"),
     "+a b 0x 0xff +unnamed"},
    {"duplicates", "TAP", "1..4\nok - a\nok - a #2\nok - a\nok - a\n", "+a +a #2 +a #3 +a #4"},

    {"tap", "TAP",
     "1..5\nok 1 a in 3ms\nnot ok 2 - b # TODO x\nok 3 c # skip\nnot ok 4 d # SKIP\nok 5\n",
     "+a ~b ~c -d +test 5"},
    {"tap plan last", "TAP", "ok 1 - a\n1..1\nok 1 - b\n1..1\n", "+a +b"},
    {"tap both kinds", "TAP", "1..1\nok 1 - a\nok 1 - b\n1..1\n", "+a +b"},
    {"tap two plans", "TAP", "1..1\nok 1 - a\n1..2\nok 1 - b\n", "+a +b", "plans 2"},
    {"tap nothing", "TAP", "1..0 # SKIP\n", ""},
    {"tap stray", "TAP", "not ok\nnot ok 1\n", NULL},
    {"tap stray within", "TAP", "1..1\nnot ok\nok 1 - a\n", "+a"},
    {"tap forged", "TAP", "1..1\nok 1 - a\nnot ok 1 - a\n", "+a -a #2", "plans 1"},
    {"tap no plan", "TAP", "TAP version 13\nok 1 - a\n", "+a", "no plan"},
    {"tap only a plan", "TAP", "1..2\n", "", "plans 2"},
    {"tap file with no plan", "file", "ok - a\n", "+a", "no plan"},
    {"tap bails", "TAP", "1..1\nok 1 - a\nBail out! db\n", "+a", "Bail out"},
    {"tap huge plan", "TAP", "1..99999999999999999999\nok 1 - a\n", "+a", "plans"},
    {"tap subtests", "TAP",
     "TAP version 14\n    ok 1 - a\n    1..1\nok 1 - s\n    ok 1 - b\n    1..1\nnot ok 2 - t\n  "
     "---\n  log: |\n    not ok 1 - c\n  ...\n1..2\n",
     "+s > a +t > b !t"},

    {"go panics", "Go", "=== RUN   TestA\n--- FAIL: TestA (0.00s)\npanic: x\nFAIL\tp\t0.1s\n",
     "-p.TestA", "ended before"},
    {"go forged", "Go",
     "=== RUN   TestA\n--- FAIL: TestA (0.00s)\n--- PASS: TestA (0.00s)\nPASS\nok  \tp\t(cached)\n",
     "-p.TestA"},
    {"go logs a run", "Go",
     "=== RUN   TestA\n    === RUN   TestA\n    --- FAIL: TestA (0.00s)\n--- PASS: TestA "
     "(0.00s)\nPASS\nok  \tp\t0.1s\n",
     "+p.TestA"},
    {"go main fails", "Go", "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nFAIL\tp\t0.1s\n",
     "+p.TestA !p"},
    {"go terse", "Go", "?   \tq\t[no test files]\nok  \tp\t0.1s\n", NULL},
    {"cargo short", "Cargo", CARGO(2) "test a ... ok\n" CARGO_OK, "+a tests/a.rs > a",
     "ended before"},
    {"cargo nested", "Cargo",
     CARGO(1) CARGO(1) "test b ... FAILED\n" CARGO_OK "test a ... ok\n" CARGO_OK,
     "+a tests/a.rs > a"},
    {"cargo goes on", "Cargo", CARGO(1) CARGO(1) "test b ... ok\n" CARGO_OK, "+a tests/a.rs > b",
     "ended before"},
    {"cargo doctests", "Cargo",
     "  Doc-tests c\nrunning 2 tests\ntest l - f (line 10) ... FAILED\ntest l - f (line 9) ... "
     "ok\n" CARGO_OK "\nrunning 1 test\ntest l - g (line 1) ... ok\n" CARGO_OK,
     "+c doc > l - f -c doc > l - f #2 +c doc > l - g"},
    {"cargo stray", "Cargo", "running 1 test\ntest a ... FAILED\n", NULL},
    {"bun", "Bun",
     "bun test v1.3\na.test.ts:\n(pass) s > a [0.2ms]\n(fail) b\nc.test.ts:\n(skip) b\n1 tests "
     "failed:\n(fail) b\nRan 3 tests across 2 files. [9.00ms]\n",
     "+a.test.ts > s > a -a.test.ts > b ~c.test.ts > b"},
    {"bun exits", "Bun", "bun test v1.3\na.test.ts:\n(pass) a\n", "+a.test.ts > a", "ended before"},
    {"ctest aborts", "CTest",
     "Test project /b\n    Start 1: a\n1/1 Test #1: a ....Subprocess aborted***Exception:   0.02 "
     "sec\n0% tests passed, 1 tests failed out of 1\n",
     "-a"},
    {"ctest killed", "CTest", "Test project /b\n    Start 1: a\n", "-a", "no result for a"},
    {"automake stray", "Automake", "FAIL: a\n", NULL},
    {"maven crash", "Maven", "[ERROR] The forked VM terminated without properly saying goodbye.\n",
     "", "ended before"},
    {"maven nothing", "Maven", "[INFO] No tests to run.\n", ""},

    {"hook", "pytest", "{\"name\": \"a\", \"result\": \"passed\"}\nend\n", "+a"},
    {"hook stops", "pytest", "end stopped\n", "", "pytest stopped"},
    {"hook nonsense", "pytest", "{\"name\": 1}\nend\n", "", "ended before"},
};

static void read_case(RfsmSheet *sheet, const struct Case *c)
{
    char *text = rfsm_pool_text(sheet->pool, g_strdup(c->text));
    const RfsmTestRunner *runner = RFSM_LOOKUP(rfsm_test_runners(), c->reader);
    if (*text == '<')
        rfsm_read_xml(sheet, runner, "file", text, strlen(text));
    else if (!runner || g_str_equal(c->reader, "TAP"))
        rfsm_read_tap(sheet, runner ? NULL : c->reader, text);
    else if (runner->lines)
        rfsm_read_lines(sheet, runner, text);
    else
        rfsm_read_hook(sheet, runner, text);
}

static void test_case(void **state)
{
    const struct Case *c = *state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmSheet sheet = {pool, "/repo", "/repo"};
    read_case(&sheet, c);
    const RfsmTestReport *report = rfsm_sheet_finish(&sheet);
    assert_int_equal(report != NULL, c->told != NULL);
    if (!report)
        return;
    GString *told = rfsm_sheet_text(&sheet);
    RFSM_EACH (test, report->cases) {
        g_string_append_printf(told, "%c%s", test->whole ? '!' : "-~+"[test->result], test -> name);
        if (test->family)
            g_string_append_printf(told, "{%s}", test->family);
        g_string_append(told, RFSM_MORE(test) ? " " : "");
    }
    assert_string_equal(told->str, c->told);
    if (c->problem)
        assert_contains(report->problem, c->problem);
    else
        assert_string_equal(rfsm_or(report->problem, ""), "");
}

static void test_output_before_its_result(void **state G_GNUC_UNUSED)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmSheet sheet = {pool, "/repo", "/repo/web"};
    read_case(&sheet, &(struct Case){.reader = "Bun",
                                     .text = "bun test v1.3\na.test.ts:\nnoise\n(pass) a\nwhy\n"
                                             "(fail) b\nlater\n(pass) c\n"});
    assert_string_equal(sheet.cases[1]->output, "why\n");
    assert_string_equal(sheet.cases[1]->file, "web/a.test.ts");
}

static void test_limits(void **state G_GNUC_UNUSED)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmSheet sheet = {pool, "/repo", "/repo/sub", .drafts = RFSM_SHEET_CASES - 1};
    const char *large = rfsm_pool_text(pool, g_strnfill(1 << 20, '\xff'));
    RfsmTestCase *test = rfsm_sheet_draft(&sheet, large);
    *test = (RfsmTestCase){large, .file = "../a.c", .output = large};
    rfsm_sheet_add(&sheet, test);
    assert_true(g_utf8_validate(test->name, -1, NULL) && g_utf8_strlen(test->name, -1) <= 300);
    assert_in_range(strlen(test->output), 1, RFSM_SHEET_OUTPUT + 100);
    assert_string_equal(test->file, "a.c");
    assert_null(rfsm_sheet_draft(&sheet, "one more"));
    assert_contains(sheet.problem, "more than");
}

/* Any mix of the lines above, for any reader. */
static void test_shuffled(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        RfsmSheet sheet = {pool, "/repo", "/repo"};
        struct Case mixed = cases[round % G_N_ELEMENTS(cases)];
        RfsmTexts lines = NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
            if (g_str_equal(cases[i].reader, mixed.reader) &&
                (*cases[i].text == '<') == (*mixed.text == '<'))
                RFSM_EXTEND(pool, lines,
                            rfsm_pool_texts(pool, g_strsplit(cases[i].text, "\n", -1)));
        GString *text = rfsm_sheet_text(&sheet);
        for (int i = 0, count = (int)RFSM_COUNT(lines); lines && i < 30; i++)
            g_string_append_printf(text, "%s\n", lines[g_rand_int_range(random, 0, count)]);
        mixed.text = text->str;
        read_case(&sheet, &mixed);
        rfsm_sheet_finish(&sheet);
        GHashTable *names = rfsm_pool_index(pool);
        RFSM_EACH (test, sheet.cases)
            assert_true(g_hash_table_add(names, (char *)test->name));
    }
}

int main(void)
{
    struct CMUnitTest tests[G_N_ELEMENTS(cases) + 3] = {
        cmocka_unit_test(test_limits), cmocka_unit_test(test_output_before_its_result),
        cmocka_unit_test(test_shuffled)};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        tests[i + 3] = (struct CMUnitTest){
            .name = cases[i].name, .test_func = test_case, .initial_state = &cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* JUnit XML and TRX. Totals are never read. */

#include <expat.h>
#include <string.h>

#include "adapters/testing/sheet.h"
#include "engine/base/text.h"

enum { MAX_DEPTH = 100 };

typedef struct Reader {
    RfsmSheet *sheet;
    const RfsmTestRunner *runner;
    XML_Parser parser;
    const char *refusal, *suite;
    RfsmTestCase *test;
    GString *output;
    int depth, test_depth;
} Reader;

static bool is(const char *word, RfsmTexts words)
{
    return word && rfsm_texts_have(words, word);
}

static const char *attribute(Reader *reader, const char **pairs, const char *name)
{
    for (; *pairs; pairs += 2)
        if (g_str_equal(pairs[0], name) && *pairs[1])
            return rfsm_pool_text(reader->sheet->pool, g_strdup(pairs[1]));
    return NULL;
}

static void refuse(Reader *reader, const char *why)
{
    reader->refusal = why;
    XML_StopParser(reader->parser, false);
}

static void open_test(Reader *reader, const char *scope, const char *name, RfsmTestResult result)
{
    reader->test = rfsm_sheet_draft(reader->sheet, name);
    if (!reader->test)
        return;
    bool repeats = scope && g_str_has_prefix(name, scope) && strchr(" .:", name[strlen(scope)]);
    rfsm_sheet_qualify(reader->sheet, reader->runner, repeats ? NULL : scope, reader->test);
    reader->test->result = result;
    reader->test_depth = reader->depth;
    g_string_truncate(reader->output, 0);
}

static RfsmTestResult result_of(const char *word, RfsmTestResult otherwise)
{
    if (is(word, RFSM_STRINGS("NotExecuted", "Inconclusive", "notrun", "disabled", "skipped")))
        return RFSM_TEST_SKIPPED;
    if (is(word, RFSM_STRINGS("fail", "failed", "failure", "error")))
        return RFSM_TEST_FAILED;
    return rfsm_same(word, "Passed") ? RFSM_TEST_PASSED : otherwise;
}

static void on_start(void *user, const char *tag, const char **pairs)
{
    Reader *reader = user;
    if (++reader->depth == 1 && !is(tag, RFSM_STRINGS("testsuites", "testsuite", "TestRun")))
        refuse(reader, "it is neither JUnit XML nor TRX");
    if (reader->depth > MAX_DEPTH)
        refuse(reader, "it is nested too deeply");
    if (reader->test && g_str_equal(tag, "testcase"))
        rfsm_sheet_add(reader->sheet, g_steal_pointer(&reader->test));
    RfsmTestResult result = result_of(tag, RFSM_TEST_PASSED);
    if (g_str_equal(tag, "testsuite")) {
        reader->suite =
            rfsm_pool_text(reader->sheet->pool,
                           rfsm_text_line(attribute(reader, pairs, "name"), RFSM_SHEET_SCOPE));
    } else if (g_str_equal(tag, "testcase")) {
        const char *class =
            rfsm_or(attribute(reader, pairs, "class"), attribute(reader, pairs, "classname"));
        open_test(reader, class, rfsm_or(attribute(reader, pairs, "name"), ""),
                  result_of(attribute(reader, pairs, "status"), RFSM_TEST_PASSED));
        if (reader->test)
            reader->test->file = attribute(reader, pairs, "file");
    } else if (g_str_equal(tag, "UnitTestResult") && !reader->test) {
        open_test(reader, NULL, rfsm_or(attribute(reader, pairs, "testName"), ""),
                  result_of(attribute(reader, pairs, "outcome"), RFSM_TEST_FAILED));
    } else if (g_str_equal(tag, "ResultSummary")) {
        if (is(attribute(reader, pairs, "outcome"), RFSM_STRINGS("Aborted", "Error", "Timeout")))
            refuse(reader, "its run was aborted");
    } else if (result == RFSM_TEST_FAILED && !reader->test) {
        open_test(reader, NULL, rfsm_or(reader->suite, ""), result);
        if (reader->test)
            reader->test->whole = true;
    }
    if (!reader->test || result == RFSM_TEST_PASSED)
        return;
    reader->test->result = MIN(reader->test->result, result);
    g_string_append_printf(reader->output, "%s\n",
                           rfsm_or(attribute(reader, pairs, "message"), ""));
}

static void on_text(void *user, const char *text, int length)
{
    Reader *reader = user;
    if (reader->test)
        g_string_append_len(reader->output, text, length);
}

static void on_end(void *user, const char *tag G_GNUC_UNUSED)
{
    Reader *reader = user;
    on_text(reader, "\n", 1);
    if (reader->depth-- != reader->test_depth || !reader->test)
        return;
    reader->test->output = g_strstrip(reader->output->str);
    rfsm_sheet_add(reader->sheet, g_steal_pointer(&reader->test));
}

static void on_doctype(void *user, const char *name G_GNUC_UNUSED, const char *system G_GNUC_UNUSED,
                       const char *public G_GNUC_UNUSED, int has_declarations)
{
    if (has_declarations)
        refuse(user, "it declares entities or elements of its own");
}

void rfsm_read_xml(RfsmSheet *sheet, const RfsmTestRunner *runner, const char *source,
                   const char *text, size_t length)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    Reader reader = {sheet, runner, parser, .output = rfsm_sheet_text(sheet)};
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    sheet->shown = true;
    if (XML_Parse(parser, text, (int)length, true) != XML_STATUS_OK)
        rfsm_sheet_problem(sheet, "%s is not a complete report: %s", source,
                           rfsm_or(reader.refusal, XML_ErrorString(XML_GetErrorCode(parser))));
    XML_ParserFree(parser);
}

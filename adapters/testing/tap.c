/* TAP, with subtests. One text may hold several streams. */

#include <stdlib.h>
#include <string.h>

#include "adapters/testing/sheet.h"

enum { INDENT = 4, MAX_DEPTH = 16, LONGEST_LINE = 4096 };

static const char point_pattern[] =
    "^(?<not>not )?ok(?: +(?<number>\\d{1,9}))?(?: +-)?(?: +(?<name>.*?))??"
    "(?: in \\d+ ?ms| # time=\\S+)?(?: # *(?<directive>(?i)skip|todo).*)?$";

typedef struct Point {
    RfsmTestCase *test;
    GString *output;
    const struct Point *const *children;
    long number; /* or 0 */
} Point;

typedef struct Stream {
    const Point *const *points[MAX_DEPTH + 1]; /* of each depth, those that have no parent yet */
    Point *last;
    const char *heading; /* tape names a test in a comment, and its assertions in the points */
    long plan, count;
    size_t yaml; /* the indentation of the open YAML block, or 0 */
    bool versioned, planned, headed, numbered, by_node, bailed;
} Stream;

/* Gives the worst result. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_DEPTH */
static RfsmTestResult add_points(RfsmSheet *sheet, const Point *const *points, const char *prefix)
{
    RfsmTestResult worst = RFSM_TEST_PASSED;
    RFSM_EACH (point, points) {
        RfsmTestCase *test = point->test;
        if (prefix)
            test->name =
                rfsm_pool_printf(sheet->pool, "%.*s > %s", RFSM_SHEET_SCOPE, prefix, test->name);
        test->output = point->output ? point->output->str : NULL;
        RfsmTestResult below = add_points(sheet, point->children, test->name);
        test->whole = point->children != NULL;
        if (!test->whole || (test->result == RFSM_TEST_FAILED && below != RFSM_TEST_FAILED))
            rfsm_sheet_add(sheet, test);
        worst = MIN(worst, MIN(below, test->result));
    }
    return worst;
}

static void close_stream(RfsmSheet *sheet, const char *source, Stream *stream)
{
    Stream closed = *stream;
    *stream = (Stream){0};
    bool sure = closed.versioned || closed.planned || (source && (closed.count || closed.bailed));
    /* Another runner's test that imports node:test starts a stream, which ends with its worker. */
    bool stray = sheet->node_told || (sheet->hook_told && !closed.planned);
    if (!sure || (!source && closed.by_node && stray))
        return;
    /* Among numbered points, one too many that has no number is what a test printed. */
    const Point *const *points = NULL;
    RFSM_EACH (point, closed.points[0])
        if (point->number || !closed.numbered || closed.count == closed.plan)
            RFSM_APPEND(sheet->pool, points, point);
    add_points(sheet, points, NULL);
    sheet->shown = true;
    source = rfsm_or(source, "the TAP output");
    if (closed.bailed)
        rfsm_sheet_problem(sheet, "%s says `Bail out!`", source);
    else if (!closed.planned)
        rfsm_sheet_problem(sheet, "%s ends with no plan", source);
    else if ((long)RFSM_COUNT(points) != closed.plan)
        rfsm_sheet_problem(sheet, "%s plans %ld tests, and has %zu", source, closed.plan,
                           RFSM_COUNT(points));
}

static void read_point(RfsmSheet *sheet, const char *source, Stream *stream, size_t depth,
                       const GMatchInfo *match)
{
    long number = strtol(rfsm_or(rfsm_sheet_group(sheet, match, "number"), "0"), NULL, 10);
    bool unsure = !source && !stream->versioned && !stream->planned;
    if (unsure && !depth && number == 1 && stream->count)
        close_stream(sheet, source, stream);
    if (unsure && !number)
        return;
    const char *name = rfsm_sheet_group(sheet, match, "name");
    if (!name)
        name = rfsm_pool_printf(sheet->pool, "%s %ld", rfsm_or(source, "test"),
                                number ? number : stream->count + 1);
    if (stream->heading)
        name = rfsm_pool_printf(sheet->pool, "%s > %s", stream->heading, name);
    RfsmTestCase *test = rfsm_sheet_draft(sheet, name);
    if (!test)
        return;
    const char *directive = rfsm_sheet_group(sheet, match, "directive");
    if (!rfsm_sheet_group(sheet, match, "not"))
        test->result = directive ? RFSM_TEST_SKIPPED : RFSM_TEST_PASSED;
    else if (directive && g_ascii_strcasecmp(directive, "todo") == 0)
        test->result = RFSM_TEST_SKIPPED;
    stream->last = RFSM_NEW(sheet->pool, Point, test, test->result ? NULL : rfsm_sheet_text(sheet),
                            g_steal_pointer(&stream->points[depth + 1]), number);
    RFSM_APPEND(sheet->pool, stream->points[depth], stream->last);
    stream->count += !depth;
    stream->numbered |= !depth && number;
}

static void read_plan(RfsmSheet *sheet, const char *source, Stream *stream, long plan)
{
    /* A stream with its plan at the end has followed one with its plan at the start. */
    if (stream->planned && plan && stream->count - stream->plan == plan) {
        stream->plan = stream->count;
        close_stream(sheet, source, stream);
        return;
    }
    /* Points that nothing vouches for, and that this plan does not count, were not TAP. */
    if (stream->planned || (!source && !stream->versioned && stream->count > plan))
        close_stream(sheet, source, stream);
    stream->planned = true;
    stream->plan = plan;
    if (stream->count && stream->count >= plan)
        close_stream(sheet, source, stream);
}

void rfsm_read_tap(RfsmSheet *sheet, const char *source, char *text)
{
    Stream stream = {0};
    bool after_version = false;
    for (char *line; (line = strsep(&text, "\n")) && sheet->drafts <= RFSM_SHEET_CASES;) {
        size_t indent = strspn(line, " ");
        char *rest = g_strchomp(line + indent), *end = NULL;
        bool comment = !indent && g_str_has_prefix(line, "# ");
        stream.headed |= after_version && comment && !g_str_has_prefix(line, "# Subtest");
        after_version = g_str_equal(line, "TAP version 13") || g_str_equal(line, "TAP version 14");
        if (stream.yaml && ((*rest && indent < stream.yaml) ||
                            (indent == stream.yaml && g_str_equal(rest, "..."))))
            stream.yaml = 0;
        else if (!stream.yaml && stream.last && g_str_equal(rest, "---"))
            stream.yaml = indent;
        stream.by_node |= stream.yaml && g_str_has_prefix(rest, "duration_ms: ");
        long plan = g_str_has_prefix(line, "1..") && g_ascii_isdigit(line[3])
                        ? strtol(line + 3, &end, 10)
                        : -1;
        g_autoptr(GMatchInfo) match = NULL;
        if (after_version) {
            close_stream(sheet, source, &stream);
            stream.versioned = true;
        } else if (end && (!*end || g_str_has_prefix(end, " #"))) {
            read_plan(sheet, source, &stream, plan);
        } else if (g_str_has_prefix(line, "Bail out!")) {
            stream.bailed = true;
        } else if (!stream.yaml && indent % INDENT == 0 && indent / INDENT < MAX_DEPTH &&
                   (*rest == 'o' || *rest == 'n') &&
                   g_regex_match_full(rfsm_sheet_regex(sheet, point_pattern), rest,
                                      (gssize)strnlen(rest, LONGEST_LINE), 0, 0, &match, NULL)) {
            read_point(sheet, source, &stream, indent / INDENT, match);
        } else if (comment && stream.headed) {
            stream.heading = rfsm_pool_printf(sheet->pool, "%.*s", RFSM_SHEET_SCOPE, line + 2);
        } else if (stream.last && stream.last->output && (stream.yaml || *rest == '#') &&
                   !g_str_has_prefix(rest, "# Subtest")) {
            g_string_append_printf(stream.last->output, "%s\n", line);
        }
    }
    close_stream(sheet, source, &stream);
}

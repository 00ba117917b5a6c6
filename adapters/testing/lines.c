/* A runner's own lines on the console, by the rules in data/runners.yaml. */

#include <stdlib.h>
#include <string.h>

#include "adapters/testing/sheet.h"

enum { LONGEST_LINE = 4096 };

typedef struct Run Run;

typedef struct Told {
    RfsmTestCase *test;
    GString *output;
    Run *run;
    unsigned peers; /* how many tests its run had when it last took the console */
    bool settled;
} Told;

struct Run {
    const char *scope;
    GPtrArray *tests; /* of Told */
    GHashTable *names;
    GString *output;  /* that is no test's */
    Run *outer;       /* was open when this began */
    char *from, *to;  /* `to` is set once it has ended */
    const char *file; /* of the tests that follow */
    unsigned count, place;
    bool past_last, failed;
};

typedef struct Reader {
    RfsmSheet *sheet;
    const RfsmTestRunner *runner;
    GPtrArray *runs;
    Run *run;
    Told *current;
    GHashTable *waiting; /* tests with no result yet, of any run */
    GHashTable *asides;  /* what was said of a scope outside any run */
    GString *output;     /* takes the lines that match no rule */
    const char *scope;   /* for the next run */
    const char *ended;   /* the scope of a run whose end was the last line */
    bool empty, terse;
} Reader;

static void open_run(Reader *reader, char *line)
{
    RfsmPool *pool = reader->sheet->pool;
    if (!rfsm_sheet_draft(reader->sheet, NULL))
        return;
    reader->run =
        RFSM_NEW(pool, Run, g_steal_pointer(&reader->scope),
                 RFSM_KEEP(pool, g_ptr_array_new(), g_ptr_array_unref), rfsm_pool_index(pool),
                 rfsm_sheet_text(reader->sheet), reader->run, line, .place = reader->runs->len);
    g_ptr_array_add(reader->runs, reader->run);
    reader->output = reader->run->output;
    reader->ended = NULL;
}

/* A result after the end of its run: that end was of a runner which the test itself had started. */
static void reopen(Reader *reader, const Told *told)
{
    Run *run = reader->run = told->run;
    run->to = NULL;
    g_ptr_array_set_size(reader->runs, (int)run->place + 1);
    unsigned kept = MIN(told->peers, run->tests->len);
    for (unsigned i = kept; i < run->tests->len; i++) {
        Told *later = run->tests->pdata[i];
        if (later->settled)
            g_hash_table_remove(run->names, later->test->name);
        else
            run->tests->pdata[kept++] = later;
    }
    g_ptr_array_set_size(run->tests, (int)kept);
}

static void read_test(Reader *reader, RfsmLineKind kind, const char *name)
{
    bool result = kind <= RFSM_LINE_PASSED, announces = reader->runner->announces;
    const Told *waiting = name && result && announces && !reader->run
                              ? g_hash_table_lookup(reader->waiting, name)
                              : NULL;
    if (waiting && waiting->run->place < reader->runs->len &&
        reader->runs->pdata[waiting->run->place] == waiting->run)
        reopen(reader, waiting);
    Run *run = reader->run;
    if (!run)
        return;
    if (name && run->file)
        name = rfsm_pool_printf(reader->sheet->pool, "%s > %s", run->file, name);
    run->past_last &= !(announces && kind == RFSM_LINE_START);
    Told *told = name ? g_hash_table_lookup(run->names, name) : reader->current;
    bool fresh =
        !told && name && !run->past_last && (kind == RFSM_LINE_START || (result && !announces));
    RfsmTestCase *test = fresh ? rfsm_sheet_draft(reader->sheet, name) : NULL;
    if (test) {
        test->file = run->file;
        told = RFSM_NEW(reader->sheet->pool, Told, test, rfsm_sheet_text(reader->sheet), run);
        g_ptr_array_add(run->tests, told);
        g_hash_table_insert(run->names, (char *)name, told);
        g_hash_table_insert(reader->waiting, (char *)name, told);
    }
    if (!told || (!name && told->settled))
        return;
    reader->current = told;
    if (reader->runner->concludes) {
        g_string_append(told->output, run->output->str);
        g_string_truncate(run->output, 0);
    } else {
        reader->output = told->output;
    }
    told->peers = run->tests->len;
    if (!result || (told->settled && run->past_last && !announces))
        return;
    told->test->result =
        MIN(told->settled ? told->test->result : RFSM_TEST_PASSED, (RfsmTestResult)kind);
    told->settled = true;
    g_hash_table_remove(reader->waiting, told->test->name);
}

static void read_rule(Reader *reader, const RfsmLineRule *rule, const GMatchInfo *match, char *line,
                      char *end)
{
    RfsmSheet *sheet = reader->sheet;
    const char *name = rfsm_sheet_group(sheet, match, "name");
    const char *scope =
        rule->scope
            ? rfsm_pool_text(sheet->pool, g_match_info_expand_references(match, rule->scope, NULL))
            : NULL;
    if (rule->is == RFSM_LINE_SCOPE || rule->is == RFSM_LINE_BEGIN)
        reader->scope = rfsm_or(scope, rfsm_or(reader->scope, reader->ended));
    bool begins = rule->is == RFSM_LINE_BEGIN && reader->scope;
    if (begins || (rule->opens && !reader->run))
        open_run(reader, line);
    Run *run = reader->run;
    bool ends =
        rule->is == RFSM_LINE_END || rule->is == RFSM_LINE_BAD_END || rule->is == RFSM_LINE_TERSE;
    reader->empty |= rule->is == RFSM_LINE_EMPTY;
    reader->terse |= rule->is == RFSM_LINE_TERSE && !run;
    if (rule->is == RFSM_LINE_CRASH) {
        rfsm_sheet_problem(sheet, "%s ended before it had finished its tests", reader->runner->key);
    } else if (run && begins) {
        run->count = strtoul(rfsm_or(rfsm_sheet_group(sheet, match, "count"), "0"), NULL, 10);
    } else if (run && rule->is == RFSM_LINE_FILE) {
        run->file = name;
    } else if (run && rule->is == RFSM_LINE_LAST) {
        run->past_last = true;
        reader->output = run->output;
    } else if (run && ends && run->tests->len >= run->count) {
        reader->ended = run->scope = rfsm_or(scope, run->scope);
        run->failed = rule->is == RFSM_LINE_BAD_END;
        run->to = end;
        reader->run = run->outer;
        reader->output = NULL;
    } else if (!run && name && rule->is == RFSM_LINE_ABOUT) {
        reader->output = rfsm_sheet_draft(sheet, NULL) ? rfsm_sheet_text(sheet) : NULL;
        g_hash_table_insert(reader->asides, (char *)name, reader->output);
    } else if (rule->is <= RFSM_LINE_PASSED || rule->is == RFSM_LINE_START ||
               rule->is == RFSM_LINE_ABOUT) {
        read_test(reader, rule->is, name);
    }
}

static int by_name(const void *one, const void *other)
{
    return strverscmp((*(Told *const *)one)->test->name, (*(Told *const *)other)->test->name);
}

static void add_run(Reader *reader, const Run *run)
{
    RfsmSheet *sheet = reader->sheet;
    const RfsmTestRunner *runner = reader->runner;
    const char *scope = rfsm_or(run->scope, "");
    bool failed = false,
         finished = run->to && (run->past_last || !runner->announces || !run->tests->len);
    if (runner->interleaves)
        g_ptr_array_sort(run->tests, by_name);
    for (unsigned i = 0; i < run->tests->len; i++) {
        const Told *told = run->tests->pdata[i];
        RfsmTestCase *test = told->test;
        rfsm_sheet_qualify(sheet, runner, scope, test);
        test->output = told->output->str;
        if (!told->settled && runner->interleaves && run->to)
            test->result = run->failed ? RFSM_TEST_FAILED : RFSM_TEST_PASSED;
        else if (!told->settled)
            rfsm_sheet_problem(sheet, "%s gave no result for %s", runner->key, test->name);
        failed |= test->result == RFSM_TEST_FAILED;
        rfsm_sheet_add(sheet, test);
    }
    const GString *aside = g_hash_table_lookup(reader->asides, scope);
    if (run->failed && !failed)
        rfsm_sheet_add(sheet,
                       RFSM_NEW(sheet->pool, RfsmTestCase, *scope ? scope : runner->key,
                                .whole = true, .output = (aside ? aside : run->output)->str));
    if (!finished)
        rfsm_sheet_problem(sheet, "%s ended before it had finished its tests%s%s", runner->key,
                           *scope ? " in " : "", scope);
    sheet->shown = true;
}

/* False if no rule fits. `any` is all of them in one, which most lines fail. */
static bool read_line(Reader *reader, const GRegex *any, char *line, char *end)
{
    /* A runner's words may follow any amount that a test left with no newline. */
    const char *tail = end - MIN(end - line, LONGEST_LINE);
    if (!g_regex_match_full(any, tail, end - tail, 0, 0, NULL, NULL))
        return false;
    RFSM_EACH (rule, reader->runner->lines) {
        g_autoptr(GMatchInfo) match = NULL;
        const GRegex *regex = rfsm_sheet_regex(reader->sheet, rule->match);
        if (g_regex_match_full(regex, tail, end - tail, 0, 0, &match, NULL)) {
            read_rule(reader, rule, match, line, end);
            return true;
        }
    }
    return false;
}

void rfsm_read_lines(RfsmSheet *sheet, const RfsmTestRunner *runner, char *text)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    Reader reader = {sheet, runner, runs, .waiting = rfsm_pool_index(sheet->pool),
                     .asides = rfsm_pool_index(sheet->pool)};
    GString *rules = rfsm_sheet_text(sheet);
    RFSM_EACH (rule, runner->lines)
        g_string_append_printf(rules, "%s%s", rules->len ? "|" : "(?J)", rule->match);
    const GRegex *any = rfsm_sheet_regex(sheet, rules->str);
    for (char *line = text, *end = NULL; *line && sheet->drafts <= RFSM_SHEET_CASES;
         line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        if (read_line(&reader, any, line, end))
            continue;
        if (end > line)
            reader.ended = NULL;
        if (reader.output)
            g_string_append_c(g_string_append_len(reader.output, line, end - line), '\n');
    }
    for (unsigned i = 0; i < runs->len; i++) {
        Run *run = runs->pdata[i];
        if ((run->outer && run->outer->to) || (runner->weak && !run->to))
            continue;
        /* Terse output names no test that passed, so it would make a false report. */
        if (run->tests->len || !reader.terse)
            add_run(&reader, run);
        if (run->to)
            memset(run->from, ' ', run->to - run->from);
    }
    sheet->shown |= reader.empty && !reader.terse;
}

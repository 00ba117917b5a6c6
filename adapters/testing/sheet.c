#include "adapters/testing/sheet.h"

#include <string.h>

#include "engine/base/text.h"

enum { NAME_WIDTH = 300, HASH_WIDTH = 8 };

/* Addresses, and the lines of Rust's doctests. */
static const char unstable[] = "(?<=0x)[0-9a-f]{9,16}\\b|(?<= at 0x)[0-9a-f]+| \\(line \\d+\\)";

/* As in `name[1]`, `name(int)[1]` and `name(n: 1)`. */
static const char parameters[] = "^(?<family>[^[(]*[^[( ])(\\[.*\\]|\\(.+[])])$";

static void free_text(GString *text)
{
    g_string_free(text, true);
}

GString *rfsm_sheet_text(RfsmSheet *sheet)
{
    return RFSM_KEEP(sheet->pool, g_string_new(NULL), free_text);
}

GRegex *rfsm_sheet_regex(RfsmSheet *sheet, const char *pattern)
{
    if (!sheet->patterns)
        sheet->patterns = rfsm_pool_index(sheet->pool);
    GRegex *regex = g_hash_table_lookup(sheet->patterns, pattern);
    if (!regex) {
        regex = RFSM_KEEP(sheet->pool, g_regex_new(pattern, G_REGEX_RAW, 0, NULL), g_regex_unref);
        g_hash_table_insert(sheet->patterns, (char *)pattern, regex);
    }
    return regex;
}

const char *rfsm_sheet_group(RfsmSheet *sheet, const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text ? rfsm_pool_text(sheet->pool, g_steal_pointer(&text)) : NULL;
}

void rfsm_sheet_qualify(RfsmSheet *sheet, const RfsmTestRunner *runner, const char *scope,
                        RfsmTestCase *draft)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(rfsm_sheet_regex(sheet, rfsm_or(runner->family, parameters)), draft->name, 0,
                      &match))
        draft->family = rfsm_sheet_group(sheet, match, "family");
    const char *joint = rfsm_or(runner->joint, ".");
    if (!scope || !*scope || !*joint)
        return;
    g_autofree char *before = g_strdup_printf("%.*s%s", RFSM_SHEET_SCOPE, scope, joint);
    draft->name = rfsm_pool_printf(sheet->pool, "%s%s", before, draft->name);
    if (draft->family)
        draft->family = rfsm_pool_printf(sheet->pool, "%s%s", before, draft->family);
}

void rfsm_sheet_problem(RfsmSheet *sheet, const char *format, ...)
{
    g_autofree char *text = RFSM_VFORMAT(format);
    sheet->shown = true;
    if (!sheet->problem)
        sheet->problem = rfsm_pool_text(sheet->pool, rfsm_text_line(text, 2 * NAME_WIDTH));
}

RfsmTestCase *rfsm_sheet_draft(RfsmSheet *sheet, const char *name)
{
    if (++sheet->drafts <= RFSM_SHEET_CASES)
        return RFSM_NEW(sheet->pool, RfsmTestCase, name);
    rfsm_sheet_problem(sheet, "there are more than %d tests", RFSM_SHEET_CASES);
    return NULL;
}

static const char *tidy_name(RfsmSheet *sheet, const char *name)
{
    g_autofree char *line = rfsm_text_line(name, SIZE_MAX);
    g_autofree char *root = g_strconcat(rfsm_or(sheet->root, "\n"), "/", NULL);
    g_auto(GStrv) parts = g_strsplit(line, root, -1);
    g_autofree char *relative = g_strjoinv("", parts);
    const char *stable =
        rfsm_pool_text(sheet->pool, g_regex_replace_literal(rfsm_sheet_regex(sheet, unstable),
                                                            relative, -1, 0, "", 0, NULL));
    if (!stable || g_utf8_strlen(stable, -1) <= NAME_WIDTH)
        return stable && *stable ? stable : "unnamed";
    g_autofree char *start = rfsm_text_line(stable, NAME_WIDTH - HASH_WIDTH);
    g_autofree char *hash = rfsm_text_sha256(stable, strlen(stable));
    return rfsm_pool_printf(sheet->pool, "%s%.*s", start, HASH_WIDTH, hash);
}

static const char *tidy_file(RfsmSheet *sheet, const char *file)
{
    g_autofree char *path = g_canonicalize_filename(file, sheet->folder);
    size_t length = strlen(sheet->root);
    bool within = strncmp(path, sheet->root, length) == 0 && path[length] == '/';
    return within ? rfsm_pool_text(sheet->pool, rfsm_text_clean(path + length + 1, -1)) : NULL;
}

void rfsm_sheet_add(RfsmSheet *sheet, RfsmTestCase *draft)
{
    bool explained = draft->result == RFSM_TEST_FAILED && draft->output && *draft->output;
    char *output = explained ? rfsm_text_excerpt(draft->output, -1, RFSM_SHEET_OUTPUT) : NULL;
    draft->output = rfsm_pool_text(sheet->pool, output);
    draft->name = tidy_name(sheet, draft->name);
    draft->family = draft->family ? tidy_name(sheet, draft->family) : NULL;
    draft->file = draft->file && sheet->root ? tidy_file(sheet, draft->file) : NULL;
    RFSM_APPEND(sheet->pool, sheet->cases, draft);
    sheet->shown = true;
}

void rfsm_sheet_drop_copies(RfsmSheet *sheet, size_t first)
{
    /* Formats join the parts of a name in their own ways, but agree on its last word. */
    GHashTable *counts = rfsm_pool_index(sheet->pool);
    RfsmTestCase *const *earlier = NULL;
    size_t at = 0;
    RFSM_EACH (test, sheet->cases) {
        const char *word = rfsm_test_last_word(test->name);
        const char *key = rfsm_pool_printf(sheet->pool, "%d%s", test->result, word);
        if (at++ < first)
            RFSM_APPEND(sheet->pool, earlier, test);
        if (rfsm_index_count(counts, key, at <= first ? 1 : -1) < 0)
            return;
    }
    sheet->cases = earlier;
}

const RfsmTestReport *rfsm_sheet_finish(RfsmSheet *sheet)
{
    GHashTable *uses = rfsm_pool_index(sheet->pool);
    RFSM_EACH (test, sheet->cases)
        for (const char *name = test->name; rfsm_index_count(uses, test->name, 1) > 1;) {
            int use = rfsm_index_count(uses, name, name != test->name);
            test->name = rfsm_pool_printf(sheet->pool, "%s #%d", name, use);
        }
    RFSM_EACH (test, sheet->place ? sheet->cases : NULL) {
        test->name = rfsm_pool_printf(sheet->pool, "%s > %s", sheet->place, test->name);
        if (test->family)
            test->family = rfsm_pool_printf(sheet->pool, "%s > %s", sheet->place, test->family);
    }
    RfsmTestReport report = {(RfsmTestCases)sheet->cases, sheet->problem};
    return sheet->shown ? RFSM_COPY(sheet->pool, RfsmTestReport, &report) : NULL;
}

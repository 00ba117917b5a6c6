/* Review Bridge's format: a block opens at <!-- bridge:KEY --> and ends at the next such line. */

#include "states/plan/sections.h"

#include <string.h>

#include "engine/base/text.h"
#include "states/plan/criteria.h"

static const char *const keys[] = {"context",
                                   "outcome",
                                   "requested_work",
                                   "run_plan",
                                   "scope_notes.include",
                                   "scope_notes.exclude",
                                   "scope_notes.must_keep",
                                   "scope_notes.expected_locations",
                                   "acceptance",
                                   "verification_hints",
                                   "reproduction.environment",
                                   "reproduction.steps",
                                   "reproduction.actual",
                                   "reproduction.expected",
                                   "reproduction.frequency",
                                   "references",
                                   "open_questions",
                                   NULL};

typedef struct Span {
    int from, to; /* lines; both 0 if the block is not there */
} Span;

static bool is_marker(const RfsmLine *line)
{
    const char *text = line->text + strspn(line->text, " \t");
    if (line->code || !g_str_has_prefix(text, "<!--"))
        return false;
    return g_str_has_prefix(text + 4 + strspn(text + 4, " \t"), "bridge:");
}

bool rfsm_sections_have_markers(const RfsmOutline *outline)
{
    for (const RfsmLine *line = outline->lines; line->text; line++)
        if (is_marker(line))
            return true;
    return false;
}

static bool find_spans(const RfsmOutline *outline, GHashTable *spans, RfsmError **err)
{
    g_autoptr(GRegex) marker = g_regex_new("^\\s*<!--\\s*bridge:(\\S*?)\\s*-->\\s*$", 0, 0, NULL);
    Span *open = NULL;
    for (int i = 0; i < outline->count; i++) {
        const RfsmLine *line = &outline->lines[i];
        if (!is_marker(line))
            continue;
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(marker, line->text, 0, &match))
            return rfsm_outline_fail(outline, line->number, err,
                                     "write it alone on its line, as <!-- bridge:acceptance -->",
                                     "malformed marker");
        g_autofree char *key = g_match_info_fetch(match, 1);
        if (!g_strv_contains(keys, key)) {
            g_autofree char *hint = rfsm_text_suggest(key, keys);
            return rfsm_outline_fail(outline, line->number, err, hint, "unknown marker '%s'", key);
        }
        if (g_hash_table_contains(spans, key))
            return rfsm_outline_fail(outline, line->number, err, "join the two blocks",
                                     "the marker '%s' is repeated", key);
        if (open)
            open->to = i;
        open = RFSM_NEW(outline->pool, Span, i + 1, outline->count);
        g_hash_table_insert(spans, g_steal_pointer(&key), open);
    }
    return true;
}

static Span span_of(GHashTable *spans, const char *key)
{
    const Span *span = g_hash_table_lookup(spans, key);
    return span ? *span : (Span){0, 0};
}

/* A run's criteria are the indented list under its own "- acceptance:". Gives the number of runs.
 */
static int collect_runs(const RfsmOutline *outline, Span span, RfsmBlocks *acceptance)
{
    int runs = 0;
    for (int i = span.from; i < span.to; i++) {
        const RfsmLine *line = &outline->lines[i];
        g_autofree char *text = g_strchomp(g_strdup(line->text));
        runs += line->level == 3;
        if (line->code || !g_str_equal(text, "- acceptance:"))
            continue;
        int end = i + 1;
        while (end < span.to && strchr(" \t", *outline->lines[end].text))
            end++;
        rfsm_outline_collect(outline, i + 1, end, acceptance);
    }
    return runs;
}

static bool check_work(const RfsmOutline *outline, Span span, RfsmError **err)
{
    RfsmBlocks blocks = NULL;
    rfsm_outline_collect(outline, span.from, span.to, &blocks);
    RFSM_EACH (block, blocks)
        if (!rfsm_criteria_is_blank(block->text))
            return true;
    return rfsm_fail(err, RFSM_ERROR_INVALID, "describe it under <!-- bridge:requested_work -->",
                     "%s does not say what work is wanted", outline->name);
}

/* In this format each line of a criterion is trimmed, and every line belongs to one. */
static bool trim_criteria(const RfsmOutline *outline, RfsmBlocks acceptance, RfsmError **err)
{
    if (!acceptance)
        return rfsm_fail(err, RFSM_ERROR_INVALID, "list them under <!-- bridge:acceptance -->",
                         "%s has no acceptance criteria", outline->name);
    RFSM_EACH (block, acceptance) {
        if (!block->item)
            return rfsm_outline_fail(outline, block->line, err,
                                     "start it with \"- \", or move it to another block",
                                     "this line among the acceptance criteria is in no list item");
        g_auto(GStrv) lines = g_strsplit_set(block->text, "\n", -1);
        for (char **line = lines; *line; line++)
            g_strstrip(*line);
        block->text = rfsm_pool_text(outline->pool, g_strjoinv("\n", lines));
    }
    return true;
}

bool rfsm_sections_by_marker(RfsmOutline *outline, RfsmParts *parts, RfsmError **err)
{
    g_autoptr(GHashTable) spans = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!find_spans(outline, spans, err))
        return false;
    for (const RfsmLine *line = outline->lines; line->text && !parts->title; line++)
        if (line->level == 1)
            parts->title = rfsm_pool_text(outline->pool, rfsm_outline_words(line->text));

    Span span = span_of(spans, "acceptance");
    rfsm_outline_collect(outline, span.from, span.to, &parts->acceptance);
    span = span_of(spans, "open_questions");
    rfsm_outline_collect(outline, span.from, span.to, &parts->questions);
    if (collect_runs(outline, span_of(spans, "run_plan"), &parts->acceptance))
        RFSM_APPEND(outline->pool, parts->notices,
                    "The order's run_plan runs as one run, with the criteria of all its "
                    "parts and the effort and budget of the front matter.");
    else if (!check_work(outline, span_of(spans, "requested_work"), err))
        return false;
    return trim_criteria(outline, parts->acceptance, err);
}

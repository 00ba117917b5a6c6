#include "states/plan/gherkin.h"

#include <string.h>

#include "states/plan/config.h"
#include "states/plan/headings.h"

typedef struct Patterns {
    GRegex *keyword; /* has one group for each keyword */
    GRegex *then;    /* finds that step anywhere in a text */
} Patterns;

/* Chinese and Japanese put no space around a word. */
#define WORD_START "(?:(?<![\\pL\\d])|(?=[\\p{Han}\\p{Hiragana}]))"
#define WORD_END "(?:(?=[\\s*_:,]|$)|(?<=['\\p{Han}\\p{Hiragana}]))"
#define HEAD_END "(?:[ #-]*\\d|[*_]*\\s*(?:[:：]|$))"

static void *load_patterns(void *unused G_GNUC_UNUSED)
{
    static Patterns patterns;
    static const char *const lists[] = {"feature", "rule",  "background", "scenario", "examples",
                                        "and",     "given", "when",       "then"};
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const cJSON *table = rfsm_config_table(pool, "gherkin");
    RfsmTexts groups = NULL;
    for (int keyword = RFSM_KEYWORD_FEATURE; keyword <= RFSM_KEYWORD_THEN; keyword++) {
        RfsmTexts words = NULL;
        RFSM_JSON_EACH (word, rfsm_json_get(table, lists[keyword - 1]))
            RFSM_APPEND(pool, words, word->valuestring);
        g_autoptr(GString) any = g_string_new(rfsm_pool_text(pool, rfsm_texts_join(words, "|")));
        g_string_replace(any, " ", "\\s", 0); /* also a no-break space */
        const char *end = keyword < RFSM_KEYWORD_AND ? HEAD_END : WORD_END;
        RFSM_APPEND(pool, groups, rfsm_pool_printf(pool, "(%s)%s", any->str, end));
    }
    g_autofree char *all = rfsm_texts_join(groups, "|");
    GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_OPTIMIZE;
    patterns.keyword = g_regex_new(rfsm_pool_printf(pool, "^(?:%s)", all), flags, 0, NULL);
    patterns.then =
        g_regex_new(rfsm_pool_printf(pool, WORD_START "%s", RFSM_LAST(groups)), flags, 0, NULL);
    return &patterns;
}

static const Patterns *patterns(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load_patterns, NULL);
}

RfsmKeyword rfsm_gherkin_keyword(const char *line, bool strict)
{
    line += strspn(line, strict ? " \t" : " \t#*_+-.)0123456789");
    g_autoptr(GMatchInfo) match = NULL;
    if (!*line || (strict && g_ascii_islower(*line)) ||
        !g_regex_match(patterns()->keyword, line, 0, &match))
        return RFSM_KEYWORD_NONE;
    RfsmKeyword keyword = g_match_info_get_match_count(match) - 1;
    bool lacks_colon = strict && keyword < RFSM_KEYWORD_AND && !strchr(line, ':');
    return lacks_colon ? RFSM_KEYWORD_NONE : keyword;
}

/* Related languages share some keywords, and so would be read in part. */
bool rfsm_gherkin_check_language(const RfsmOutline *outline, RfsmError **err)
{
    for (const RfsmLine *line = outline->lines; line->text && strchr("#", *line->text); line++) {
        if (!RFSM_MATCHES("^#\\s*language\\s*:\\s*[a-z]{2,3}(?:-\\w+)?\\s*$", line->text))
            continue;
        g_autofree char *code = g_strstrip(g_strdup(strchr(line->text, ':') + 1));
        RFSM_JSON_EACH (known,
                        rfsm_json_get(rfsm_config_table(outline->pool, "gherkin"), "languages"))
            if (g_str_equal(code, known->valuestring))
                return true;
        return rfsm_outline_fail(outline, line->number, err,
                                 "use the English keywords, and remove this line",
                                 "Gherkin's keywords in the language '%.20s' are not known", code);
    }
    return true;
}

static bool is_head(RfsmKeyword keyword)
{
    return keyword && keyword <= RFSM_KEYWORD_SCENARIO;
}

static bool says_then(const char *text)
{
    return g_regex_match(patterns()->then, text, 0, NULL);
}

/* Steps with no head end where they start again: at a Given after a When, say. */
static bool starts_again(RfsmKeyword first, RfsmKeyword reached, RfsmKeyword next)
{
    return next >= RFSM_KEYWORD_GIVEN && next <= first && next < reached;
}

static RfsmBlock *scenario_of(const RfsmOutline *outline, int from, int to, RfsmKeyword first)
{
    RfsmBlock *block = rfsm_outline_block(outline, from, to);
    block->scenario = true;
    block->named = first == RFSM_KEYWORD_SCENARIO;
    return block;
}

void rfsm_gherkin_collect(const RfsmOutline *outline, int from, int to, RfsmBlocks *scenarios)
{
    RfsmKeyword first = RFSM_KEYWORD_NONE, reached = RFSM_KEYWORD_NONE;
    const char *quotes = NULL; /* that opened the doc string */
    for (int i = from, start = from, end = from; i <= to; i++) {
        const char *text = i < to ? outline->lines[i].text : "";
        text += strspn(text, " \t");
        RfsmKeyword next = quotes ? RFSM_KEYWORD_NONE : rfsm_gherkin_keyword(text, true);
        bool opens = first < RFSM_KEYWORD_BACKGROUND && next >= RFSM_KEYWORD_GIVEN;
        if (i == to || is_head(next) || opens || starts_again(first, reached, next)) {
            if (first == RFSM_KEYWORD_SCENARIO ||
                (first != RFSM_KEYWORD_BACKGROUND && reached == RFSM_KEYWORD_THEN))
                RFSM_APPEND(outline->pool, *scenarios, scenario_of(outline, start, end, first));
            start = i;
            first = reached = next;
        }
        reached = MAX(reached, next);
        if (quotes ? !strncmp(text, quotes, 3) : RFSM_MATCHES("^(?:\"\"\"|```)", text))
            quotes = quotes ? NULL : text;
        /* Tags and comments at the end belong to the next scenario. */
        if (!strchr("@#", *text))
            end = i + 1;
    }
}

/* Whether the line is a head with what belongs under it. "Background:" may be any background. */
static bool heads_steps(const RfsmLine *head, const RfsmLine *before)
{
    RfsmKeyword own = rfsm_gherkin_keyword(head->text, false), next = RFSM_KEYWORD_NONE;
    if (own < RFSM_KEYWORD_BACKGROUND || own > RFSM_KEYWORD_EXAMPLES)
        return false;
    bool steps = false;
    for (const RfsmLine *line = head + 1; line->text; line++) {
        const char *text = line->text + strspn(line->text, " \t");
        if (own == RFSM_KEYWORD_EXAMPLES && *text)
            return *text == '|' && before;
        next = rfsm_gherkin_keyword(text, false);
        if (line->level || is_head(next))
            break;
        steps |= next >= RFSM_KEYWORD_GIVEN;
        if (own == RFSM_KEYWORD_SCENARIO && steps && says_then(text))
            return true;
    }
    return own == RFSM_KEYWORD_BACKGROUND && steps && next == RFSM_KEYWORD_SCENARIO;
}

void rfsm_gherkin_mark(RfsmOutline *outline)
{
    const RfsmLine *before = NULL; /* the last heading, if it was such a head */
    for (RfsmLine *line = outline->lines; line->text; line++) {
        if (line->level != 1 && !line->code && !line->comment && *line->text &&
            !RFSM_MATCHES("^(?:\\s|[-*+]\\s|\\d|AC-?\\d)", line->text) && heads_steps(line, before))
            line->level = RFSM_LEVEL_SCENARIO;
        if (line->level)
            before = line->level == RFSM_LEVEL_SCENARIO ? line : NULL;
    }
}

static bool then_follows(RfsmBlocks pieces)
{
    RfsmKeyword next = RFSM_KEYWORD_AND;
    while (next == RFSM_KEYWORD_AND && *++pieces)
        next = rfsm_gherkin_keyword((*pieces)->text, false);
    return next == RFSM_KEYWORD_THEN;
}

/* Of the first of `pieces`. */
static RfsmKeyword keyword_of(const RfsmOutline *outline, RfsmBlocks pieces)
{
    const RfsmBlock *block = *pieces;
    if (block->scenario || outline->lines[block->from].code)
        return RFSM_KEYWORD_NONE;
    RfsmKeyword keyword = rfsm_gherkin_keyword(block->text, false);
    /* A list item that has all its steps within it needs no other. */
    return block->item && keyword != RFSM_KEYWORD_THEN && keyword != RFSM_KEYWORD_AND &&
                   says_then(block->text) && !then_follows(pieces)
               ? RFSM_KEYWORD_NONE
               : keyword;
}

/* Reads a fence of Gherkin, and takes a paragraph with steps apart into its lines. */
static void add_pieces(const RfsmOutline *outline, RfsmBlock *block, RfsmBlocks *pieces)
{
    const RfsmLine *lines = outline->lines;
    RfsmBlocks parts = NULL;
    bool steps = false;
    for (int i = block->from; i < block->to && !block->item && !steps; i++)
        steps = rfsm_gherkin_keyword(lines[i].text, false) >= RFSM_KEYWORD_SCENARIO;
    if (steps && !lines[block->from].code) {
        for (int i = block->from; i < block->to; i++)
            if (lines[i].text[strspn(lines[i].text, " \t")])
                RFSM_APPEND(outline->pool, parts, rfsm_outline_line(outline, i));
    } else if (steps && RFSM_MATCHES("(?i)^[\\s`~]+(?:gherkin|cucumber|feature|te?xt)?\\s*$",
                                     lines[block->from].text)) {
        bool closed = RFSM_MATCHES("^[\\s`~]*$", lines[block->to - 1].text);
        rfsm_gherkin_collect(outline, block->from + 1, block->to - closed, &parts);
    }
    if (parts)
        RFSM_EXTEND(outline->pool, *pieces, parts);
    else
        RFSM_APPEND(outline->pool, *pieces, block);
}

/* Whether a piece that is no step goes on from the one before it. */
static bool belongs(const RfsmOutline *outline, const RfsmBlock *before, const RfsmBlock *piece)
{
    return !piece->item && (piece->from == before->to || outline->lines[piece->from].code ||
                            *piece->text == '|' || *piece->text == '"');
}

/* How many pieces go with the first, which starts with `first`, and the furthest step in them. */
static int measure(const RfsmOutline *outline, RfsmBlocks pieces, RfsmKeyword first,
                   RfsmKeyword *reached)
{
    bool heading = outline->lines[pieces[0]->from].level;
    *reached = first;
    for (int count = 1;; count++) {
        const RfsmBlock *last = pieces[count - 1], *piece = pieces[count];
        if (!last->item && *reached >= RFSM_KEYWORD_GIVEN && first != RFSM_KEYWORD_WHEN &&
            says_then(last->text) && !g_str_has_suffix(last->text, ":"))
            *reached = RFSM_KEYWORD_THEN;
        if (!piece || piece->scenario)
            return count;
        RfsmKeyword next = keyword_of(outline, pieces + count);
        bool whole = *reached == RFSM_KEYWORD_THEN && next == RFSM_KEYWORD_GIVEN && !piece->item &&
                     says_then(piece->text);
        if (is_head(next) || whole || starts_again(first, *reached, next) ||
            (outline->lines[piece->from].level && next != RFSM_KEYWORD_EXAMPLES) ||
            (!next && !(heading && !piece->item) && !belongs(outline, last, piece)))
            return count;
        *reached = MAX(*reached, next);
    }
}

RfsmBlocks rfsm_gherkin_join(const RfsmOutline *outline, RfsmBlocks blocks)
{
    RfsmBlocks pieces = NULL, joined = NULL;
    RFSM_EACH (block, blocks)
        add_pieces(outline, block, &pieces);
    for (int count = 0; pieces && *pieces; pieces += count) {
        RfsmBlock *piece = *pieces;
        RfsmKeyword first = keyword_of(outline, pieces), reached = RFSM_KEYWORD_NONE;
        bool background = first == RFSM_KEYWORD_BACKGROUND && !piece->item;
        bool starts = background || first == RFSM_KEYWORD_SCENARIO || first == RFSM_KEYWORD_GIVEN ||
                      first == RFSM_KEYWORD_WHEN;
        count = starts ? measure(outline, pieces, first, &reached) : 1;
        if (background && reached >= RFSM_KEYWORD_GIVEN)
            continue;
        if (reached == RFSM_KEYWORD_THEN) {
            RFSM_APPEND(outline->pool, joined,
                        scenario_of(outline, piece->from, pieces[count - 1]->to, first));
            continue;
        }
        piece->scenario |=
            piece->item && !first && rfsm_gherkin_keyword(piece->text, false) == RFSM_KEYWORD_GIVEN;
        for (int i = 0; i < count; i++)
            RFSM_APPEND(outline->pool, joined, pieces[i]);
    }
    return joined;
}

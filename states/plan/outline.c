#include "states/plan/outline.h"

#include <cmark.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cmark_node, cmark_node_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cmark_iter, cmark_iter_free)

static size_t indent_of(const char *line)
{
    return strspn(line, " \t");
}

static bool is_blank(const char *line)
{
    return !line[indent_of(line)];
}

/* Pasted text is often indented as a whole, which Markdown would read as code. */
static void dedent(const char **lines, int count)
{
    size_t common = SIZE_MAX;
    for (int i = 0; i < count; i++)
        if (!is_blank(lines[i]))
            common = MIN(common, indent_of(lines[i]));
    for (int i = 0; i < count; i++)
        lines[i] += MIN(common, indent_of(lines[i]));
}

/* Word processors and web pages put no-break spaces after bullets and hashes, and in indents. */
static void plain_spaces(char *line)
{
    char *to = line;
    while (*line && (strchr(" \t#*+-.)0123456789", *line) || !strncmp(line, "\u00a0", 2))) {
        bool no_break = *line == *"\u00a0";
        *to++ = no_break ? ' ' : *line;
        line += no_break ? 2 : 1;
    }
    if (to != line)
        memmove(to, line, strlen(line) + 1);
}

static cmark_node *parse(const char *const *lines)
{
    g_autofree char *text = g_strjoinv("\n", (char **)lines);
    return cmark_parse_document(text, strlen(text), CMARK_OPT_DEFAULT);
}

static void mark_code(RfsmOutline *outline, cmark_node *node, int first)
{
    const char *line = outline->lines[first].text;
    if (!strstr(line, "```") && !strstr(line, "~~~"))
        return;
    int end = MIN(cmark_node_get_end_line(node), outline->count);
    /* A fence that its list item cuts short is said to end on the line that ends the item. */
    const char *last = outline->lines[end - 1].text;
    if (cmark_node_get_type(cmark_node_parent(node)) == CMARK_NODE_ITEM && !indent_of(last))
        end--;
    for (int i = first; i < end; i++)
        outline->lines[i].code = true;
}

static void mark_comment(RfsmOutline *outline, cmark_node *node, int first)
{
    g_autofree char *html = g_strstrip(g_strdup(cmark_node_get_literal(node)));
    const char *line = outline->lines[first].text;
    if (!g_str_has_prefix(line + indent_of(line), "<!--") || !g_str_has_suffix(html, "-->"))
        return;
    /* Counted here, as cmark puts the end of such a block one line too early. */
    outline->lines[first].comment = true;
    for (const char *c = html; *c; c++)
        if (*c == '\n' && ++first < outline->count)
            outline->lines[first].comment = true;
}

static void mark_heading(RfsmOutline *outline, cmark_node *node, int first)
{
    if (cmark_node_get_type(cmark_node_parent(node)) != CMARK_NODE_DOCUMENT)
        return;
    const char *line = outline->lines[first].text;
    int level = cmark_node_get_heading_level(node);
    if (line[indent_of(line)] == '#') {
        outline->lines[first].level = level;
        return;
    }
    /* Underlined: only the last line of words counts, and the rule under it says nothing. */
    for (int i = first + 1; i < outline->count; i++) {
        line = outline->lines[i].text;
        if (!line[strspn(line, "-= \t")]) {
            outline->lines[i - 1].level = level;
            outline->lines[i].comment = true;
            return;
        }
    }
}

RfsmOutline *rfsm_outline_new(RfsmPool *pool, const char *text, const char *name, int first_line)
{
    GStrv storage = g_strsplit_set(text, "\n\r", -1);
    RfsmOutline *outline =
        RFSM_NEW(pool, RfsmOutline, pool, name, .count = (int)g_strv_length(storage));
    for (char **line = storage; *line; line++)
        plain_spaces(*line);
    outline->lines = RFSM_ZEROS(pool, RfsmLine, outline->count + 1);
    g_autofree const char **lines =
        g_memdup2(rfsm_pool_texts(pool, storage), (outline->count + 1) * sizeof(char *));
    dedent(lines, outline->count);
    for (int i = 0; i < outline->count; i++)
        outline->lines[i] = (RfsmLine){.text = lines[i], .number = first_line + i};

    g_autoptr(cmark_node) root = parse(lines);
    g_autoptr(cmark_iter) walk = cmark_iter_new(root);
    for (cmark_event_type event; (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;) {
        cmark_node *node = cmark_iter_get_node(walk);
        int first = cmark_node_get_start_line(node) - 1;
        if (event != CMARK_EVENT_ENTER || first < 0 || first >= outline->count)
            continue;
        if (cmark_node_get_type(node) == CMARK_NODE_CODE_BLOCK)
            mark_code(outline, node, first);
        else if (cmark_node_get_type(node) == CMARK_NODE_HTML_BLOCK)
            mark_comment(outline, node, first);
        else if (cmark_node_get_type(node) == CMARK_NODE_HEADING)
            mark_heading(outline, node, first);
    }
    return outline;
}

/* Lines [first, end) as one text. The first loses `skip` bytes, the others as much of their indent.
 */
static char *source_of(char **lines, int first, int end, size_t skip)
{
    GString *text = g_string_new(lines[first] + skip);
    for (int i = first + 1; i < end; i++) {
        g_string_append_c(text, '\n');
        g_string_append(text, lines[i] + MIN(skip, indent_of(lines[i])));
    }
    return g_strstrip(g_string_free(text, false));
}

/* `lines` are those from `from` on, as cmark read them. */
static RfsmBlock *block_of(const RfsmOutline *outline, cmark_node *node, char **lines, int from)
{
    int first = cmark_node_get_start_line(node) - 1;
    bool item = cmark_node_get_type(node) == CMARK_NODE_ITEM;
    size_t skip = 0;
    if (item) {
        skip = indent_of(lines[first]);
        skip += strspn(lines[first] + skip, "0123456789") + 1;
        skip += indent_of(lines[first] + skip);
    }
    int end = first + 1;
    while (end < cmark_node_get_end_line(node) && lines[end])
        end++;
    while (end > first + 1 && !*lines[end - 1])
        end--;
    char *text = rfsm_pool_text(outline->pool, source_of(lines, first, end, skip));
    RfsmBlock *block = RFSM_NEW(outline->pool, RfsmBlock, text, outline->lines[from + first].number,
                                from + first, from + end, item);
    if (item && text[0] == '[' && text[1] && strchr(" xX", text[1]) && text[2] == ']' &&
        (!text[3] || g_ascii_isspace(text[3]))) {
        block->boxed = true;
        block->done = text[1] != ' ';
        block->text = g_strchug(text + 3);
    }
    return block;
}

void rfsm_outline_collect(const RfsmOutline *outline, int from, int to, RfsmBlocks *blocks)
{
    int count = to - from;
    if (count <= 0)
        return;
    g_autofree const char **kept = g_new0(const char *, count + 1);
    for (int i = 0; i < count; i++) {
        const RfsmLine *line = &outline->lines[from + i];
        kept[i] = line->level || line->comment ? "" : line->text;
    }
    dedent(kept, count);

    /* Bullets that people type or paste and Markdown does not know. Left alone, such a line would
     * silently become part of the item above it. */
    GRegex *bullet = RFSM_REGEX(
        "^(?:[•◦▪●‣・·–—☐☑✅][\\s\\x{a0}]*|(?:[-*+]|\\d+[.)])\\x{3000}+|"
        "\\d+[、．）]\\s*|(?:-|\\d+[.)])(?=[\\pL`])|-?(?=\\[[ xX]\\] )|AC-?\\d+[:.)]\\s+|"
        "\\*\\*AC-?\\d+(?:[:.)]\\*\\*|\\*\\*[:.)])\\s+|"
        "\\d+(?:\\.\\d+)++(?:[.)]\\s+|\\s+(?=[*`]|\\p{Lu}\\pL*+[\\s,]|\\p{Lo})))");
    g_auto(GStrv) lines = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++)
        lines[i] = g_strchomp(outline->lines[from + i].code
                                  ? g_strdup(kept[i])
                                  : g_regex_replace_literal(bullet, kept[i], -1, 0, "- ", 0, NULL));

    RfsmPool *pool = outline->pool;
    g_autoptr(cmark_node) root = parse((const char *const *)lines);
    for (cmark_node *node = cmark_node_first_child(root); node; node = cmark_node_next(node)) {
        if (cmark_node_get_type(node) == CMARK_NODE_LIST)
            for (cmark_node *item = cmark_node_first_child(node); item;
                 item = cmark_node_next(item))
                RFSM_APPEND(pool, *blocks, block_of(outline, item, lines, from));
        else if (cmark_node_get_type(node) != CMARK_NODE_THEMATIC_BREAK)
            RFSM_APPEND(pool, *blocks, block_of(outline, node, lines, from));
    }
}

RfsmBlock *rfsm_outline_block(const RfsmOutline *outline, int from, int to)
{
    g_autofree const char **kept = g_new0(const char *, to - from + 1);
    int count = 0;
    for (int i = from; i < to; i++)
        if (!outline->lines[i].comment)
            kept[count++] = outline->lines[i].text;
    dedent(kept, count);
    g_autofree char *head =
        count && outline->lines[from].level ? rfsm_outline_words(kept[0]) : NULL;
    kept[0] = rfsm_or(head, kept[0]);
    char *text = rfsm_pool_text(outline->pool, g_strstrip(g_strjoinv("\n", (char **)kept)));
    return RFSM_NEW(outline->pool, RfsmBlock, text, outline->lines[from].number, from, to, true);
}

RfsmBlock *rfsm_outline_line(const RfsmOutline *outline, int index)
{
    const RfsmLine *line = &outline->lines[index];
    return RFSM_NEW(outline->pool, RfsmBlock, line->text + indent_of(line->text), line->number,
                    index, index + 1);
}

char *rfsm_outline_words(const char *line)
{
    GRegex *marks = RFSM_REGEX("^\\s*#*\\s*|\\s#++\\s*+$");
    char *words = g_strstrip(g_regex_replace_literal(marks, line, -1, 0, "", 0, NULL));
    size_t length = strlen(words);
    if (length > 4 && g_str_has_prefix(words, "**") &&
        strstr(words + 2, "**") == words + length - 2) {
        memmove(words, words + 2, length - 4);
        words[length - 4] = '\0';
    }
    return words;
}

bool rfsm_outline_fail(const RfsmOutline *outline, int line, RfsmError **err, const char *hint,
                       const char *format, ...)
{
    g_autofree char *message = RFSM_VFORMAT(format);
    return rfsm_fail(err, RFSM_ERROR_INVALID, hint, "%s:%d: %s", outline->name, line, message);
}

#include "states/plan/order.h"

#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/plan/criteria.h"
#include "states/plan/front.h"
#include "states/plan/headings.h"
#include "states/plan/sections.h"

enum { TITLE_WIDTH = 120 };

/* An order's text, split. */
typedef struct Halves {
    const char *front; /* or NULL */
    const char *body;
    int front_line, body_line;
} Halves;

static int line_at(const char *text, const char *place)
{
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

/* The start of the next line if this one is `mark` alone; otherwise NULL. */
static const char *after_mark(const char *line, const char *mark)
{
    if (strncmp(line, mark, 3) != 0)
        return NULL;
    line += 3 + strspn(line + 3, " \t");
    return *line == '\n' ? line + 1 : *line ? NULL : line;
}

static bool split(RfsmPool *pool, const char *text, const char *name, Halves *halves,
                  RfsmError **err)
{
    *halves = (Halves){.body = text, .front_line = 1, .body_line = 1};
    const char *start = after_mark(text + strspn(text, " \t\n"), "---");
    if (!start)
        return true;
    for (const char *line = start; *line; line += *line == '\n') {
        const char *mark = line + strspn(line, " \t");
        const char *body = after_mark(mark, *mark == '.' ? "..." : "---");
        if (body) {
            *halves = (Halves){rfsm_pool_text(pool, g_strndup(start, line - start)), body,
                               line_at(text, start), line_at(text, body)};
            return true;
        }
        line += strcspn(line, "\n");
    }
    return rfsm_fail(err, RFSM_ERROR_INVALID, "end it with a line that holds only ---",
                     "%s:%d: the front matter is never closed", name, line_at(text, start) - 1);
}

static bool check_questions(const RfsmOutline *outline, RfsmBlocks questions, RfsmError **err)
{
    RFSM_EACH (block, questions)
        if (!block->done && !rfsm_headings_says_none(block->text))
            return rfsm_outline_fail(outline, block->line, err,
                                     "answer it in the order, then remove it or tick its box",
                                     "the order has an open question");
    return true;
}

static bool refuse_blank(const RfsmOutline *outline, int line, RfsmError **err)
{
    return rfsm_outline_fail(outline, line, err, "fill it in, or remove it",
                             "this is an unfilled blank of a template");
}

static bool check_template(const RfsmOutline *outline, const char *title, RfsmError **err)
{
    g_autofree char *template = rfsm_order_template(NULL);
    bool blank = title && rfsm_criteria_is_blank(title);
    for (const RfsmLine *line = outline->lines; line->text; line++) {
        if (line->code || line->comment)
            continue;
        if (line->level && blank && strstr(line->text, title))
            return refuse_blank(outline, line->number, err);
        if (!g_str_has_prefix(line->text, "TODO: "))
            continue;
        g_autofree char *whole = g_strconcat("\n", line->text, "\n", NULL);
        if (strstr(template, whole))
            return refuse_blank(outline, line->number, err);
    }
    return true;
}

static bool add_criterion(RfsmPool *pool, RfsmOrder *order, const char *text, RfsmError **err)
{
    size_t number = RFSM_COUNT(order->criteria) + 1;
    if (number > RFSM_ORDER_MAX_CRITERIA)
        return rfsm_fail(err, RFSM_ERROR_LIMIT, "split the order into several",
                         "an order can have at most %d criteria", RFSM_ORDER_MAX_CRITERIA);
    RFSM_APPEND(pool, order->criteria,
                RFSM_NEW(pool, RfsmCriterion, rfsm_pool_printf(pool, "AC%zu", number), text));
    return true;
}

static bool number_criteria(const RfsmOutline *outline, RfsmBlocks blocks, RfsmParsedOrder *parsed,
                            RfsmError **err)
{
    int stray = 0;
    RFSM_EACH (block, blocks) {
        if (!block->item)
            stray = stray || g_str_has_suffix(block->text, ":") ? stray : block->line;
        else if (rfsm_criteria_is_blank(block->text))
            return refuse_blank(outline, block->line, err);
        else if (!add_criterion(outline->pool, &parsed->order, block->text, err))
            return false;
    }
    if (stray)
        RFSM_NOTICE(outline->pool, parsed->notices,
                    "Line %d of the order is in no list item, so it is no criterion.", stray);
    return true;
}

static void set_words(RfsmPool *pool, RfsmOrder *order, const char *title, const char *text)
{
    const char *line = rfsm_pool_text(pool, rfsm_text_line(title, TITLE_WIDTH));
    order->title = *line ? line : "untitled";
    order->text = rfsm_pool_text(pool, g_strchomp(g_strdup(text + strspn(text, "\n"))));
}

/* Orders also arrive as strings, which no file reader has seen. What was copied from a terminal
 * loses its colour codes, which would hide a heading or an item. */
static char *decode(RfsmPool *pool, const char *text, const char *name, RfsmError **err)
{
    size_t length = strlen(text);
    if (length > RFSM_ORDER_MAX_BYTES)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT,
                                   "put long material in the repository, and name it in the order",
                                   "%s is larger than %d bytes", name, RFSM_ORDER_MAX_BYTES));
    char *plain = rfsm_pool_text(pool, rfsm_file_decode(text, length, name, err));
    return plain && strchr(plain, '\033') ? rfsm_pool_text(pool, rfsm_text_clean(plain, -1))
                                          : plain;
}

RfsmParsedOrder *rfsm_order_parse(RfsmPool *pool, const char *text, const char *name,
                                  RfsmError **err)
{
    const char *plain = decode(pool, text, name, err);
    Halves halves = {0};
    if (!plain || !split(pool, plain, name, &halves, err))
        return NULL;
    RfsmOutline *outline = rfsm_outline_new(pool, halves.body, name, halves.body_line);
    bool markers = rfsm_sections_have_markers(outline);
    RfsmParts parts = {0};
    const RfsmFront *front = rfsm_front_parse(pool, rfsm_or(halves.front, ""), name,
                                              halves.front_line, markers, &parts.notices, err);
    if (!front ||
        !(markers ? rfsm_sections_by_marker : rfsm_sections_by_heading)(outline, &parts, err) ||
        !check_template(outline, parts.title, err) ||
        !check_questions(outline, parts.questions, err))
        return NULL;
    RfsmOrder order = {.source_id = front->source_id, .priority = front->priority};
    set_words(pool, &order, rfsm_or(front->title, parts.title), halves.body);
    RfsmParsedOrder *parsed = RFSM_NEW(pool, RfsmParsedOrder, order, *front, parts.notices);
    return number_criteria(outline, parts.acceptance, parsed, err) ? parsed : NULL;
}

RfsmTexts rfsm_order_find_criteria(RfsmPool *pool, const char *text)
{
    const char *plain = decode(pool, text, "", NULL);
    RfsmOutline *outline = rfsm_outline_new(pool, rfsm_or(plain, ""), "", 1);
    RfsmParts parts = {0};
    bool found =
        (rfsm_sections_have_markers(outline) ? rfsm_sections_by_marker
                                             : rfsm_sections_by_heading)(outline, &parts, NULL);
    if (!found) {
        parts.acceptance = NULL;
        rfsm_outline_collect(outline, 0, outline->count, &parts.acceptance);
    }
    RfsmTexts criteria = NULL;
    RFSM_EACH (block, parts.acceptance)
        if (block->item && *block->text &&
            (found || block->boxed || RFSM_MATCHES("\\n *[-*+] \\[[ xX]\\] ", block->text)))
            RFSM_APPEND(pool, criteria, block->text);
    return criteria;
}

bool rfsm_order_accept(RfsmPool *pool, RfsmOrder *order, RfsmTexts accept, RfsmError **err)
{
    g_autoptr(GString) text = g_string_new(order->text);
    const char *heading = order->criteria ? "\n\n## Further acceptance\n" : "\n\n## Acceptance\n";
    RFSM_EACH (given, accept) {
        char *criterion = decode(pool, given, "--accept", err);
        if (criterion && !*g_strstrip(criterion))
            rfsm_fail(err, RFSM_ERROR_USAGE, "say what must hold", "--accept is empty");
        if (!criterion || !*criterion || !add_criterion(pool, order, criterion, err))
            return false;
        g_string_append_printf(text, "%s\n- %s", heading, criterion);
        heading = "";
    }
    order->text = rfsm_pool_text(pool, g_strdup(text->str));
    return true;
}

RfsmParsedOrder *rfsm_order_from_message(RfsmPool *pool, const char *message, RfsmTexts accept,
                                         RfsmError **err)
{
    char *words = decode(pool, message, "the message", err);
    if (!words)
        return NULL;
    if (!*g_strstrip(words))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_USAGE, "say what should be done", "the message is empty"));
    RfsmOrder order = {0};
    g_autofree char *title = g_strndup(words, strcspn(words, "\n"));
    set_words(pool, &order, title, words);
    if (!rfsm_order_accept(pool, &order, accept, err))
        return NULL;
    if (!order.criteria)
        add_criterion(pool, &order, words, NULL);
    return RFSM_NEW(pool, RfsmParsedOrder, order);
}

char *rfsm_order_template(const char *title)
{
    g_autofree char *line =
        rfsm_text_line(rfsm_or(title, "TODO: the job in one line"), TITLE_WIDTH);
    g_autoptr(cJSON) values = cJSON_CreateObject();
    rfsm_json_put_text(values, "title", line);
    return rfsm_text_fill(rfsm_asset_text("states/plan/data/order.md"), values, NULL);
}

#include "states/plan/order.h"

#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/plan/config.h"
#include "states/plan/sections.h"

enum { TITLE_WIDTH = 120 };

static const RfsmField role_forms[] = {
    {"name", RFSM_TYPE_TEXT},
    {"map", RFSM_TYPE_OBJECT,
     .fields = RFSM_FIELDS({"agent", RFSM_TYPE_TEXT, "One of the user's agents."},
                           {"model", RFSM_TYPE_TEXT, "Its model.", .nullable = true},
                           {"effort", RFSM_TYPE_TEXT, "Its reasoning effort."})},
    {0},
};

static const RfsmField order_fields[] = {
    {"title", RFSM_TYPE_TEXT, "Default: the first heading."},
    {"source_id", RFSM_TYPE_TEXT, "The ticket that the order comes from; it also finds the run."},
    {"priority", RFSM_TYPE_ENUM, "Gives the agents' effort where nothing else does.",
     .values = RFSM_STRINGS("low", "medium", "high", "urgent")},
    {"scope", RFSM_TYPE_LIST, "The paths that may change. Default: all.", .item = &rfsm_field_text},
    {"budget", RFSM_TYPE_OBJECT, "Limits, below the user's ceilings.",
     .fields = rfsm_budget_fields},
    {"writer", RFSM_TYPE_ONE_OF, "An agent's name, or its settings.", .fields = role_forms},
    {"reviewer", RFSM_TYPE_ONE_OF, "An agent's name, or its settings.", .fields = role_forms},
    {"effort", RFSM_TYPE_TEXT, "Short for the writer's effort."},
    {"workflow", RFSM_TYPE_TEXT, "A workflow's name, or its path from the root."},
    {"base", RFSM_TYPE_TEXT, "The revision to start from."},
    {"id", RFSM_TYPE_TEXT, "Written by Review Bridge; not used."},
    {0},
};

const RfsmField rfsm_order_field = {"order", RFSM_TYPE_OBJECT, "The front matter of a work order.",
                                    .fields = order_fields};

/* An order's text, split. */
typedef struct Halves {
    char *front; /* or NULL */
    const char *body;
    int front_line, body_line;
} Halves;

static void halves_clear(Halves *halves)
{
    g_free(halves->front);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Halves, halves_clear)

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

static bool split(const char *text, const char *name, Halves *halves, RfsmError **err)
{
    *halves = (Halves){.body = text, .body_line = 1};
    const char *start = after_mark(text + strspn(text, " \t\n"), "---");
    if (!start)
        return true;
    for (const char *line = start; *line; line += *line == '\n') {
        const char *mark = line + strspn(line, " \t");
        const char *body = after_mark(mark, *mark == '.' ? "..." : "---");
        if (body) {
            *halves = (Halves){g_strndup(start, line - start), body, line_at(text, start),
                               line_at(text, body)};
            return true;
        }
        line += strcspn(line, "\n");
    }
    return rfsm_fail(err, RFSM_ERROR_INVALID, "end it with a line that holds only ---",
                     "%s:%d: the front matter is never closed", name, line_at(text, start) - 1);
}

/* Review Bridge writes durations as bare milliseconds. */
static void add_units(cJSON *budget)
{
    for (cJSON *item = cJSON_IsObject(budget) ? budget->child : NULL; item; item = item->next) {
        if (!cJSON_IsNumber(item) || !g_str_has_suffix(item->string, "_timeout"))
            continue;
        /* Changed in place, as the document knows its nodes' lines by their addresses. */
        g_autofree char *text = g_strdup_printf("%.0fms", item->valuedouble);
        g_autoptr(cJSON) donor = cJSON_CreateString(text);
        item->valuestring = g_steal_pointer(&donor->valuestring);
        item->type = cJSON_String;
    }
}

static bool fold_effort(const RfsmDocument *document, RfsmError **err)
{
    cJSON *front = document->root;
    const cJSON *effort = rfsm_json_get(front, "effort");
    if (!effort)
        return true;
    if (rfsm_json_get(front, "writer.effort"))
        return rfsm_document_fail(document, effort, err, "keep one of them",
                                  "'effort' and 'writer.effort' are the same setting");
    cJSON *writer = rfsm_json_get(front, "writer");
    if (!cJSON_IsObject(writer)) {
        cJSON *map = cJSON_CreateObject();
        if (writer)
            rfsm_json_put_copy(map, "agent", writer);
        writer = rfsm_json_put(front, "writer", map);
    }
    rfsm_json_put_copy(writer, "effort", effort);
    return true;
}

static cJSON *parse_front(const Halves *halves, const char *name, bool markers, RfsmError **err)
{
    if (!halves->front)
        return cJSON_CreateObject();
    g_autoptr(RfsmDocument) document =
        rfsm_yaml_parse(halves->front, strlen(halves->front), name, halves->front_line, err);
    if (!document)
        return NULL;
    if (markers)
        add_units(rfsm_json_get(document->root, "budget"));
    if (!rfsm_fields_check(&rfsm_order_field, document->root, document, err) ||
        !rfsm_config_check_globs(document, "scope", err) || !fold_effort(document, err))
        return NULL;
    return rfsm_json_copy(document->root);
}

static void parts_clear(RfsmParts *parts)
{
    g_free(parts->title);
    cJSON_Delete(parts->acceptance);
    cJSON_Delete(parts->questions);
    cJSON_Delete(parts->notices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmParts, parts_clear)

static bool check_questions(const RfsmOutline *outline, const cJSON *questions, RfsmError **err)
{
    RFSM_JSON_EACH (block, questions) {
        const char *text = rfsm_json_text(block, "text");
        if (rfsm_json_true(block, "done") || rfsm_sections_says_none(text))
            continue;
        return rfsm_outline_fail(outline, (int)rfsm_json_int(block, "line", 0), err,
                                 "answer it in the order, then remove it or tick its box",
                                 "the order has an open question");
    }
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
    for (const RfsmLine *line = outline->lines; line->text; line++) {
        if (line->code || line->comment)
            continue;
        if (line->level && title && rfsm_sections_is_blank(title) && strstr(line->text, title))
            return refuse_blank(outline, line->number, err);
        if (!g_str_has_prefix(line->text, "TODO: "))
            continue;
        g_autofree char *whole = g_strconcat("\n", line->text, "\n", NULL);
        if (strstr(template, whole))
            return refuse_blank(outline, line->number, err);
    }
    return true;
}

static bool add_criterion(cJSON *criteria, int number, const char *text, RfsmError **err)
{
    if (number > RFSM_ORDER_MAX_CRITERIA)
        return rfsm_fail(err, RFSM_ERROR_LIMIT, "split the order into several",
                         "an order can have at most %d criteria", RFSM_ORDER_MAX_CRITERIA);
    g_autofree char *id = g_strdup_printf("AC%d", number);
    cJSON *criterion = rfsm_json_add_object(criteria);
    rfsm_json_put_text(criterion, "id", id);
    rfsm_json_put_text(criterion, "text", text);
    return true;
}

static bool number_criteria(const RfsmOutline *outline, const cJSON *blocks, cJSON *order,
                            RfsmError **err)
{
    cJSON *criteria = rfsm_config_list(order, "criteria");
    int count = 0, stray = 0;
    RFSM_JSON_EACH (block, blocks) {
        const char *text = rfsm_json_text(block, "text");
        int line = (int)rfsm_json_int(block, "line", 0);
        if (!rfsm_json_true(block, "item"))
            stray = stray || g_str_has_suffix(text, ":") ? stray : line;
        else if (rfsm_sections_is_blank(text))
            return refuse_blank(outline, line, err);
        else if (!add_criterion(criteria, ++count, text, err))
            return false;
    }
    if (stray)
        rfsm_config_notice(order, "Line %d of the order is in no list item, so it is no criterion.",
                           stray);
    return true;
}

static cJSON *order_new(const char *title, const char *text, cJSON *front)
{
    g_autofree char *line = rfsm_text_line(rfsm_json_text_or(front, "title", title), TITLE_WIDTH);
    g_autofree char *trimmed = g_strchomp(g_strdup(text + strspn(text, "\n")));
    cJSON *order = cJSON_CreateObject();
    rfsm_json_put_text(order, "title", *line ? line : "untitled");
    rfsm_json_put_text(order, "text", trimmed);
    rfsm_json_put(order, "front", front);
    return order;
}

/* Orders also arrive as strings, which no file reader has seen. What was copied from a terminal
 * loses its colour codes, which would hide a heading or an item. */
static char *decode(const char *text, const char *name, RfsmError **err)
{
    size_t length = strlen(text);
    if (length <= RFSM_ORDER_MAX_BYTES) {
        g_autofree char *plain = rfsm_file_decode(text, length, name, err);
        return plain && strchr(plain, '\033') ? rfsm_text_clean(plain, -1)
                                              : g_steal_pointer(&plain);
    }
    rfsm_fail(err, RFSM_ERROR_LIMIT,
              "put long material in the repository, and name it in the order",
              "%s is larger than %d bytes", name, RFSM_ORDER_MAX_BYTES);
    return NULL;
}

cJSON *rfsm_order_parse(const char *text, const char *name, RfsmError **err)
{
    g_autofree char *plain = decode(text, name, err);
    g_auto(Halves) halves = {0};
    if (!plain || !split(plain, name, &halves, err))
        return NULL;
    g_autoptr(RfsmOutline) outline = rfsm_outline_new(halves.body, name, halves.body_line);
    bool markers = rfsm_sections_have_markers(outline);
    g_autoptr(cJSON) front = parse_front(&halves, name, markers, err);
    g_auto(RfsmParts) parts = {NULL, cJSON_CreateArray(), cJSON_CreateArray(), cJSON_CreateArray()};
    if (!front ||
        !(markers ? rfsm_sections_by_marker : rfsm_sections_by_heading)(outline, &parts, err) ||
        !check_template(outline, parts.title, err) ||
        !check_questions(outline, parts.questions, err))
        return NULL;
    g_autoptr(cJSON) order = order_new(parts.title, halves.body, g_steal_pointer(&front));
    rfsm_config_extend(order, "notices", parts.notices);
    return number_criteria(outline, parts.acceptance, order, err) ? g_steal_pointer(&order) : NULL;
}

cJSON *rfsm_order_from_message(const char *message, const char *const *accept, RfsmError **err)
{
    g_autofree char *words = decode(message, "the message", err);
    if (!words)
        return NULL;
    if (!*g_strstrip(words)) {
        rfsm_fail(err, RFSM_ERROR_USAGE, "say what should be done", "the message is empty");
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(words);
    g_autoptr(cJSON) criteria = cJSON_CreateArray();
    for (int i = 0; accept && accept[i]; i++) {
        g_autofree char *criterion = decode(accept[i], "--accept", err);
        if (criterion && !*g_strstrip(criterion))
            rfsm_fail(err, RFSM_ERROR_USAGE, "say what must hold", "--accept is empty");
        if (!criterion || !*criterion || !add_criterion(criteria, i + 1, criterion, err))
            return NULL;
        g_string_append_printf(text, "%s\n- %s", i ? "" : "\n\n## Acceptance\n", criterion);
    }
    if (!criteria->child)
        add_criterion(criteria, 1, words, NULL);
    words[strcspn(words, "\n")] = '\0';
    cJSON *order = order_new(words, text->str, cJSON_CreateObject());
    rfsm_json_put(order, "criteria", g_steal_pointer(&criteria));
    rfsm_config_list(order, "notices");
    return order;
}

char *rfsm_order_template(const char *title)
{
    g_autofree char *line =
        rfsm_text_line(title ? title : "TODO: the job in one line", TITLE_WIDTH);
    g_autoptr(cJSON) values = cJSON_CreateObject();
    rfsm_json_put_text(values, "title", line);
    return rfsm_text_fill(rfsm_asset_text("states/plan/data/order.md"), values, NULL);
}

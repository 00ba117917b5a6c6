#include "tools/view/reference.h"

#include "engine/run/event.h"
#include "tools/view/workflows.h"

static const char preface[] =
    "# Reference\n\n"
    "`rfsm schema --reference` prints this page from the tables that read and write the formats.\n"
    "Times are in milliseconds. In a key, `[]` is each item of a list and `*` any key of a map.\n"
    "Free text is anyone's words; other text is a name, such as a path or an id. A key that may\n"
    "be null may also be absent from an older log.\n";

typedef struct Page {
    RfsmPool *pool;
    GString *text;
    GHashTable *links;       /* from a table of fields to where it is described */
    const char *anchor;      /* of this section */
    const RfsmField *common; /* the keys that this section leaves out, or NULL */
} Page;

static const char *type_of(const Page *page, const RfsmField *field)
{
    if (field->free_text && (field->item == &rfsm_field_text || field->type == RFSM_TYPE_TEXT))
        return field->item ? "list of free text" : "free text";
    const char *link = g_hash_table_lookup(page->links, field->fields);
    if (field->item)
        return rfsm_pool_printf(page->pool, "%s of %s",
                                field->type == RFSM_TYPE_MAP ? "map" : "list",
                                type_of(page, field->item));
    if (field->type == RFSM_TYPE_ENUM)
        return rfsm_pool_printf(page->pool, "one of `%s`",
                                rfsm_pool_text(page->pool, rfsm_texts_join(field->values, "`, `")));
    if (field->type == RFSM_TYPE_OBJECT)
        return link ? rfsm_pool_printf(page->pool, "object like %s", link) : "object";
    return field->type == RFSM_TYPE_DURATION ? "milliseconds"
                                             : rfsm_pool_text(page->pool, rfsm_view_type(field));
}

static void add_rows(const Page *page, const char *prefix, const RfsmField *fields)
{
    for (const RfsmField *field = fields; field->name; field++) {
        if (!*prefix && rfsm_fields_find(page->common, field->name))
            continue;
        const char *key = rfsm_pool_printf(page->pool, "%s%s", prefix, field->name);
        bool optional = !field->required && !field->nullable;
        g_string_append_printf(page->text, "| `%s` | %s%s%s | %s |\n", key, type_of(page, field),
                               rfsm_fields_stores_null(field) ? "; may be null" : "",
                               optional ? "; may be absent" : "", rfsm_or(field->doc, ""));
        const RfsmField *inner = field->item ? field->item : field;
        if (inner->type != RFSM_TYPE_OBJECT || g_hash_table_contains(page->links, inner->fields))
            continue;
        key = rfsm_pool_printf(page->pool, "%s%s", key,
                               !field->item                   ? ""
                               : field->type == RFSM_TYPE_MAP ? ".*"
                                                              : "[]");
        g_hash_table_insert(page->links, (void *)inner->fields,
                            rfsm_pool_printf(page->pool, "[`%s`](#%s)", key, page->anchor));
        add_rows(page, rfsm_pool_printf(page->pool, "%s.", key), inner->fields);
    }
}

/* `group` is "Event" or "Note", or NULL for a whole format. */
static void add_section(Page *page, const char *group, const RfsmField *form)
{
    const char *anchor = rfsm_pool_printf(page->pool, "%s-%s", rfsm_or(group, "The"), form->name);
    page->anchor = rfsm_pool_text(page->pool, g_ascii_strdown(anchor, -1));
    g_string_append_printf(page->text, "\n%s %s `%s`\n\n%s\n", group ? "###" : "##",
                           rfsm_or(group, "The"), form->name, form->doc);
    if (form->fields->name)
        g_string_append(page->text, "\n| Key | Type | Meaning |\n|---|---|---|\n");
    add_rows(page, "", form->fields);
}

char *rfsm_view_reference(const RfsmField *plan, const RfsmField *event,
                          const RfsmField *const *notes, const RfsmField *run)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(GHashTable) links = g_hash_table_new(NULL, NULL);
    Page page = {pool, g_string_new(preface), links};
    RFSM_EACH (note, notes)
        g_hash_table_insert(
            links, (void *)note->fields,
            rfsm_pool_printf(pool, "[the note `%s`](#note-%s)", note->name, note->name));
    add_section(&page, NULL, plan);
    add_section(&page, NULL, event);
    for (const RfsmField *type = rfsm_event_types; type->name; type++)
        add_section(&page, "Event", type);
    g_string_append(page.text,
                    "\n## Notes\n\nA note is the data of the event [`noted`](#event-noted): "
                    "its keys, and those of its `kind`.\nA note of an unknown kind is kept, and "
                    "passed over.\n");
    page.common = rfsm_event_types[RFSM_EVENT_NOTED].fields;
    RFSM_EACH (note, notes)
        add_section(&page, "Note", note);
    page.common = NULL;
    add_section(&page, NULL, run);
    return g_string_free(page.text, false);
}

#include "states/plan/front.h"

#include <string.h>

#include "engine/base/text.h"
#include "states/plan/outline.h"

enum { LONG_KEY = 6, NOTICE_WIDTH = 160 };

static const RfsmField role_forms[] = {
    {"name", RFSM_TYPE_TEXT},
    {"map", RFSM_TYPE_OBJECT,
     .fields = RFSM_FIELDS({"agent", RFSM_TYPE_TEXT, "One of the user's agents."},
                           {"model", RFSM_TYPE_TEXT, "Its model.", .nullable = true},
                           {"effort", RFSM_TYPE_TEXT, "Its reasoning effort."})},
    {0},
};

static const RfsmField RFSM_TABLE(RfsmFront)[] = {
    RFSM_OPTIONAL(RfsmFront, title, TEXT, "Default: the first heading."),
    RFSM_OPTIONAL(RfsmFront, source_id, TEXT,
                  "The ticket that the order comes from; it also finds the run."),
    RFSM_OPTIONAL(RfsmFront, priority, ENUM(RFSM_STRINGS("low", "medium", "high", "urgent")),
                  "Gives the agents' effort where nothing else does."),
    RFSM_OPTIONAL(RfsmFront, scope, TEXTS, "The paths that may change. Default: all."),
    RFSM_OPTIONAL(RfsmFront, changes_tests, TEXTS,
                  "The paths of the tests that may change unasked."),
    RFSM_OPTIONAL(RfsmFront, known_failures, TEXTS, "Tests that are red already, and may stay so."),
    RFSM_OPTIONAL(RfsmFront, holdout, TEXT,
                  "A folder of tests that no agent sees, from the order's."),
    RFSM_OPTIONAL(RfsmFront, budget, OBJECT(RfsmBudget), "Limits, below the user's ceilings."),
    {"writer", RFSM_TYPE_ONE_OF, "An agent's name, or its settings.", .fields = role_forms},
    {"reviewer", RFSM_TYPE_ONE_OF, "An agent's name, or its settings.", .fields = role_forms},
    {"effort", RFSM_TYPE_TEXT, "Short for the writer's effort."},
    RFSM_OPTIONAL(RfsmFront, workflow, TEXT, "A workflow's name, or its path from the root."),
    RFSM_OPTIONAL(RfsmFront, base, TEXT, "The revision or the run to start from."),
    RFSM_OPTIONAL(RfsmFront, after, TEXTS, "The orders to start from, from this one's folder."),
    RFSM_OPTIONAL(RfsmFront, branch, TEXT, "The name of the branch to deliver."),
    {"id", RFSM_TYPE_TEXT, "Beside another tool's keys, the default of `source_id`."},
    {0},
};

const RfsmField rfsm_order_field = {"order", RFSM_TYPE_OBJECT, "The front matter of a work order.",
                                    .fields = RFSM_TABLE(RfsmFront), .open = true};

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

static bool fold_effort(RfsmPool *pool, const RfsmDocument *document, RfsmRoleChoice *writer,
                        RfsmError **err)
{
    const cJSON *effort = rfsm_json_get(document->root, "effort");
    if (!effort)
        return true;
    if (writer->settings && writer->settings->effort)
        return rfsm_document_fail(document, effort, err, "keep one of them",
                                  "'effort' and 'writer.effort' are the same setting");
    RfsmAgentSettings *settings = RFSM_NEW(pool, RfsmAgentSettings, .effort = effort->valuestring);
    RFSM_OVERLAY(RfsmAgentSettings, settings, writer->settings);
    writer->settings = settings;
    return true;
}

/* Whether two keys differ by one slip, or by two letters side by side if `own` is long. */
static bool is_near(const char *key, const char *own)
{
    size_t a = strlen(key), b = strlen(own), allowed = b < LONG_KEY ? 1 : 2;
    for (; a && b && g_ascii_tolower(*key) == *own; key++, own++, b--)
        a--;
    for (; a && b && g_ascii_tolower(key[a - 1]) == own[b - 1]; b--)
        a--;
    return MAX(a, b) <= allowed || (a == 2 && b == 2 && key[0] == own[1] && key[1] == own[0]);
}

/* The remedy for an unknown key that was probably meant for rfsm, or NULL. */
static const char *remedy_for(RfsmPool *pool, const char *key)
{
    for (const RfsmField *own = rfsm_order_field.fields; own->name; own++)
        if (!g_str_equal(own->name, "id") && is_near(key, own->name))
            return rfsm_pool_printf(pool, "did you mean '%s'?", own->name);
    return rfsm_fields_find(RFSM_TABLE(RfsmBudget), key) ? "put it under 'budget'" : NULL;
}

/* Trackers use these keys too, for a person or for the size of a job. */
static bool has_other_meaning(const cJSON *item)
{
    const char *key = item->string, *value = cJSON_GetStringValue(item);
    if (g_str_equal(key, "priority"))
        return !rfsm_texts_have(rfsm_fields_find(rfsm_order_field.fields, key)->values,
                                rfsm_or(value, ""));
    if (g_str_equal(key, "writer") || g_str_equal(key, "reviewer"))
        return !cJSON_IsObject(item);
    return g_str_equal(key, "effort");
}

/* Takes out what is another tool's, and sets `foreign` if there was any. */
static bool drop_foreign(RfsmPool *pool, const RfsmDocument *document, bool *foreign,
                         RfsmTexts *notices, RfsmError **err)
{
    /* Near one of rfsm's only by chance, if a key that is near none stands beside them. */
    RfsmTexts chance = RFSM_STRINGS("branches", "case", "cost", "review", "reviewed", "reviewers",
                                    "reviews", "score", "source", "sources", "writers", "written");
    cJSON *first = cJSON_IsObject(document->root) ? document->root->child : NULL;
    for (const cJSON *item = first; item && !*foreign; item = item->next)
        *foreign = !rfsm_fields_find(rfsm_order_field.fields, item->string) &&
                   !remedy_for(pool, item->string);
    RfsmTexts unknown = NULL;
    for (cJSON *item = first, *next = NULL; item; item = next) {
        next = item->next;
        const char *key = item->string;
        bool own = rfsm_fields_find(rfsm_order_field.fields, key);
        const char *remedy = own ? NULL : remedy_for(pool, key);
        if (remedy && !(*foreign && rfsm_texts_have(chance, key)))
            return rfsm_document_fail(document, item, err, remedy, "unknown key '%.80s'", key);
        if (own && !(*foreign && has_other_meaning(item)))
            continue;
        if (own)
            RFSM_NOTICE(pool, *notices,
                        "The order's '%s' stands among another tool's keys, and is left to it. %s",
                        key,
                        g_str_equal(key, "priority")
                            ? "rfsm's is low, medium, high or urgent."
                            : "For rfsm, give 'writer' or 'reviewer' as { agent, model, effort }.");
        else
            RFSM_APPEND(pool, unknown, key);
        rfsm_pool_json(pool, cJSON_DetachItemViaPointer(document->root, item));
    }
    if (unknown) {
        g_autofree char *all = rfsm_texts_join(unknown, ", ");
        g_autofree char *some = rfsm_text_line(all, NOTICE_WIDTH);
        RFSM_NOTICE(pool, *notices, "These keys of the order mean nothing to rfsm: %s.", some);
    }
    return true;
}

/* Backlog.md has written "assignee: @name", which YAML forbids. */
static RfsmDocument *parse(const char *text, const char *name, int first_line, RfsmError **err)
{
    RfsmDocument *document = rfsm_yaml_parse(text, strlen(text), name, first_line, NULL);
    if (document)
        return document;
    g_autofree char *quoted = g_regex_replace(RFSM_REGEX("(?:[:,-] |\\[)\\K@[\\w.-]++(?=[],\\n])"),
                                              text, -1, 0, "'\\0'", 0, NULL);
    return rfsm_yaml_parse(quoted, strlen(quoted), name, first_line, err);
}

RfsmFront *rfsm_front_parse(RfsmPool *pool, const char *text, const char *name, int first_line,
                            bool markers, RfsmTexts *notices, RfsmError **err)
{
    const RfsmDocument *document =
        RFSM_KEEP(pool, parse(text, name, first_line, err), rfsm_document_free);
    bool foreign = false;
    if (!document || !drop_foreign(pool, document, &foreign, notices, err))
        return NULL;
    if (markers)
        add_units(rfsm_json_get(document->root, "budget"));
    RfsmFront *front = NULL;
    if (!rfsm_fields_check(&rfsm_order_field, document->root, document, err) ||
        !rfsm_config_check_globs(document, "scope", err) ||
        !rfsm_config_check_globs(document, "changes_tests", err) ||
        !(front = RFSM_READ(pool, RfsmFront, document->root, err)))
        return NULL;
    if (foreign && !markers && !front->source_id)
        front->source_id = cJSON_GetStringValue(rfsm_json_get(document->root, "id"));
    front->writer = rfsm_config_role(pool, rfsm_json_get(document->root, "writer"));
    front->reviewer = rfsm_config_role(pool, rfsm_json_get(document->root, "reviewer"));
    return fold_effort(pool, document, &front->writer, err) ? front : NULL;
}

#include "tools/ops/schemas.h"

#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/prover/scenario.h"
#include "engine/workflow/syntax.h"
#include "states/actions/catalog.h"
#include "states/agents/verdict.h"
#include "states/plan/config.h"
#include "states/plan/order.h"
#include "states/plan/policy.h"
#include "tools/view/reference.h"
#include "tools/view/run.h"

static const RfsmField plan = {"plan", RFSM_TYPE_OBJECT, "What a run is sealed to do.",
                               .fields = RFSM_TABLE(RfsmPlan)};
static const RfsmField event = {"event", RFSM_TYPE_OBJECT, "One event of a run's log.",
                                .fields = RFSM_TABLE(RfsmEvent)};
static const RfsmField run = {"run", RFSM_TYPE_OBJECT,
                              "A run, as `--json` prints it. What is not known yet is null.",
                              .fields = RFSM_TABLE(RfsmRun)};

static const struct Format {
    const char *name, *title;
    const RfsmField *field;
} formats[] = {
    {"workflow", "rfsm workflow", &rfsm_workflow_field},
    {"scenarios", "rfsm scenarios of a workflow", &rfsm_scenarios_field},
    {"config", "rfsm config of a repository", &rfsm_config_field},
    {"policy", "rfsm policy of a user", &rfsm_policy_field},
    {"order", "rfsm work order, front matter", &rfsm_order_field},
    {"verdict", "rfsm verdict of a reviewer", &rfsm_verdict_field},
    {"plan", "rfsm plan of a run", &plan},
    {"event", "rfsm journal event", &event},
    {"run", "rfsm run, as --json prints it", &run},
};

GStrv rfsm_schemas_names(void)
{
    GStrv names = g_new0(char *, G_N_ELEMENTS(formats) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        names[i] = g_strdup(formats[i].name);
    return names;
}

static const RfsmField *const *note_kinds(RfsmPool *pool)
{
    const RfsmField *const *kinds = rfsm_note_kinds;
    RFSM_EACH (action, rfsm_catalog)
        if (action->note)
            RFSM_APPEND(pool, kinds, action->note);
    return kinds;
}

/* The schema of an object whose `key` fits `schema`, which it takes. */
static cJSON *having(const char *key, cJSON *schema)
{
    cJSON *object = cJSON_CreateObject();
    rfsm_json_put(cJSON_AddObjectToObject(object, "properties"), key, schema);
    return object;
}

/* Adds to `cases`: if `key` is `word`, then `schema`, which it takes. */
static void add_case(cJSON *cases, const char *key, const char *word, cJSON *schema)
{
    cJSON *rule = rfsm_json_add_object(cases), *value = cJSON_CreateObject();
    rfsm_json_put_text(value, "const", word);
    rfsm_json_put(rule, "if", having(key, value));
    rfsm_json_put(rule, "then", schema);
}

static cJSON *event_schema(void)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    cJSON *schema = rfsm_fields_schema(&event), *types = cJSON_AddArrayToObject(schema, "allOf");
    for (const RfsmField *type = rfsm_event_types; type->name; type++) {
        cJSON *data = rfsm_fields_stored_schema(type);
        add_case(types, "type", type->name, having("data", data));
        if (type != &rfsm_event_types[RFSM_EVENT_NOTED])
            continue;
        cJSON *kinds = cJSON_AddArrayToObject(data, "allOf");
        RFSM_EACH (kind, note_kinds(pool))
            add_case(kinds, "kind", kind->name, rfsm_fields_stored_schema(kind));
    }
    return schema;
}

static cJSON *build(const struct Format *format)
{
    const RfsmField *field = format->field;
    g_autoptr(cJSON) body = field == &rfsm_workflow_field     ? rfsm_syntax_schema(rfsm_catalog)
                            : field == &event                 ? event_schema()
                            : field == &plan || field == &run ? rfsm_fields_stored_schema(field)
                                                              : rfsm_fields_schema(field);
    cJSON *schema = cJSON_CreateObject();
    rfsm_json_put_text(schema, "$schema", "https://json-schema.org/draft/2020-12/schema");
    rfsm_json_put_text(schema, "title", format->title);
    while (body->child)
        cJSON_AddItemToArray(schema, cJSON_DetachItemViaPointer(body, body->child));
    return schema;
}

cJSON *rfsm_schemas_get(const char *name, RfsmError **err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(formats[i].name, name))
            return build(&formats[i]);
    g_auto(GStrv) names = rfsm_schemas_names();
    g_autofree char *hint = rfsm_text_suggest(name, (const char *const *)names);
    return RFSM_NULL(
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, hint, "there is no schema named '%s'", name));
}

bool rfsm_schemas_write(const char *folder, RfsmError **err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(cJSON) schema = build(&formats[i]);
        g_autofree char *json = rfsm_json_pretty(schema);
        g_autofree char *text = g_strconcat(g_strchomp(json), "\n", NULL);
        g_autofree char *path = g_strdup_printf("%s/%s.schema.json", folder, formats[i].name);
        if (!rfsm_file_write(path, text, -1, 0644, err))
            return false;
    }
    return true;
}

char *rfsm_schemas_reference(void)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    return rfsm_view_reference(&plan, &event, note_kinds(pool), &run);
}

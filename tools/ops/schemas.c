#include "tools/ops/schemas.h"

#include "adapters/agents/reply.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/prover/scenario.h"
#include "engine/run/event.h"
#include "engine/workflow/syntax.h"
#include "states/actions/catalog.h"
#include "states/plan/config.h"
#include "states/plan/order.h"
#include "states/plan/policy.h"
#include "tools/ops/runs.h"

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
    {"event", "rfsm journal event", &rfsm_event_field},
    {"run", "rfsm run, as --json prints it", &rfsm_run_field},
};

GStrv rfsm_schemas_names(void)
{
    GStrv names = g_new0(char *, G_N_ELEMENTS(formats) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        names[i] = g_strdup(formats[i].name);
    return names;
}

static cJSON *build(const struct Format *format)
{
    g_autoptr(cJSON) body = format->field == &rfsm_workflow_field
                                ? rfsm_syntax_schema(rfsm_catalog)
                                : rfsm_fields_schema(format->field);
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
    rfsm_fail(err, RFSM_ERROR_NOT_FOUND, hint, "there is no schema named '%s'", name);
    return NULL;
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

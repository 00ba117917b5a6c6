#include "tools/ops/workflows.h"

#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/prover/check.h"
#include "engine/workflow/source.h"
#include "engine/workflow/syntax.h"
#include "states/actions/catalog.h"
#include "states/plan/lookup.h"
#include "states/plan/policy.h"

static cJSON *load_fault(const char *name, const RfsmError *error)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\A(.+?):(\\d+): ", error->message, 0, 0);
    bool placed = g_strv_length(parts) == 4;
    cJSON *fault = rfsm_error_json(error);
    rfsm_json_put_text(fault, "message", placed ? parts[3] : error->message);
    rfsm_json_put_text(fault, "file", placed ? parts[1] : name);
    rfsm_json_put_int(fault, "line", placed ? g_ascii_strtoll(parts[2], NULL, 10) : 1);
    cJSON_AddArrayToObject(fault, "path");
    return fault;
}

cJSON *rfsm_workflows_check(const char *name, RfsmError **err)
{
    /* A broken policy is no fault of the workflow. */
    g_autoptr(cJSON) policy = rfsm_policy_load(err);
    if (!policy)
        return NULL;
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmWorkflow) workflow = rfsm_lookup_workflow(name, rfsm_catalog, &cause);
    if (workflow)
        return rfsm_check(workflow);
    if (cause->code != RFSM_ERROR_INVALID && cause->code != RFSM_ERROR_LIMIT) {
        rfsm_error_pass(err, &cause);
        return NULL;
    }
    cJSON *faults = cJSON_CreateArray();
    cJSON_AddItemToArray(faults, load_fault(name, cause));
    return faults;
}

static void add_listed(cJSON *list, const char *name, const char *origin, const char *path)
{
    bool hidden = false;
    RFSM_JSON_EACH (earlier, list)
        hidden |= rfsm_json_is(earlier, "name", name);
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmWorkflow) workflow = rfsm_lookup_workflow(path, rfsm_catalog, &cause);
    cJSON *item = rfsm_json_add_object(list);
    rfsm_json_put_text(item, "name", name);
    rfsm_json_put_text(item, "origin", origin);
    rfsm_json_put_text(item, "file", path);
    rfsm_json_put_text(item, "description",
                       workflow ? rfsm_json_text(rfsm_workflow_sealed(workflow), "description")
                                : NULL);
    rfsm_json_put_bool(item, "hidden", hidden);
    rfsm_json_put_text(item, "error", cause ? cause->message : NULL);
}

cJSON *rfsm_workflows_list(void)
{
    cJSON *list = cJSON_CreateArray();
    g_auto(GStrv) folders = rfsm_lookup_folders();
    for (int i = 0; folders[i]; i++) {
        g_autoptr(GPtrArray) files = rfsm_file_list(folders[i]);
        for (guint j = 0; j < files->len; j++) {
            g_autofree char *name = rfsm_source_name_of(files->pdata[j]);
            g_autofree char *path = g_build_filename(folders[i], files->pdata[j], NULL);
            if (name)
                add_listed(list, name, i ? "user" : "repository", path);
        }
    }
    g_auto(GStrv) names = rfsm_source_built_ins();
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat(RFSM_BUILT_IN, *name, ".yaml", NULL);
        add_listed(list, *name, "built-in", path);
    }
    return list;
}

static void put_duration(cJSON *object, const cJSON *value)
{
    g_autofree char *text = g_strdup_printf("%.0fms", value->valuedouble);
    g_autofree char *round = rfsm_duration_format((int64_t)value->valuedouble);
    int64_t ms = 0;
    bool exact = rfsm_duration_parse(round, &ms) && ms == (int64_t)value->valuedouble;
    rfsm_json_put_text(object, value->string, exact ? round : text);
}

/* Undoes what loading did to a step: its default prompt, its milliseconds and its long form. */
static cJSON *flatten_step(const cJSON *step)
{
    const cJSON *group = rfsm_json_get(step, "parallel");
    g_autoptr(cJSON) plain = cJSON_CreateObject();
    if (group) {
        cJSON *steps = cJSON_AddArrayToObject(plain, "parallel");
        RFSM_JSON_EACH (item, group)
            cJSON_AddItemToArray(steps, flatten_step(item));
        return g_steal_pointer(&plain);
    }
    const RfsmAction *action =
        rfsm_catalog_find(rfsm_catalog, rfsm_json_text(step, "action"), NULL);
    RFSM_JSON_EACH (value, step) {
        const RfsmField *field = rfsm_fields_find(action->params, value->string);
        if (field && field->type == RFSM_TYPE_DURATION) {
            put_duration(plain, value);
        } else if (!g_str_equal(value->string, "prompt") || !action->prompt ||
                   !rfsm_json_is(step, "prompt", rfsm_asset_text(action->prompt))) {
            rfsm_json_put_copy(plain, value->string, value);
        }
    }
    return plain->child->next ? g_steal_pointer(&plain) : cJSON_CreateString(action->name);
}

cJSON *rfsm_workflows_flatten(const RfsmWorkflow *workflow)
{
    cJSON *root = rfsm_json_copy(rfsm_workflow_sealed(workflow));
    cJSON_DeleteItemFromObjectCaseSensitive(root, "floor");
    cJSON_DeleteItemFromObjectCaseSensitive(root, "reports");
    const cJSON *lasts = rfsm_json_get(rfsm_workflow_sealed(workflow), "approval_lasts");
    if (lasts)
        put_duration(root, lasts);
    RFSM_JSON_EACH (state, rfsm_json_get(root, "states")) {
        cJSON *steps = rfsm_json_get(state, "do");
        for (int left = cJSON_GetArraySize(steps); left > 0; left--) {
            g_autoptr(cJSON) step = cJSON_DetachItemFromArray(steps, 0);
            cJSON_AddItemToArray(steps, flatten_step(step));
        }
    }
    return root;
}

static char *type_of(const RfsmField *field)
{
    static const char *const names[] = {
        [RFSM_TYPE_ANY] = "any",       [RFSM_TYPE_BOOL] = "bool", [RFSM_TYPE_INT] = "int",
        [RFSM_TYPE_NUMBER] = "number", [RFSM_TYPE_TEXT] = "text", [RFSM_TYPE_DURATION] = "duration",
        [RFSM_TYPE_LIST] = "list",     [RFSM_TYPE_MAP] = "map",   [RFSM_TYPE_OBJECT] = "map",
    };
    if (field->type == RFSM_TYPE_ENUM)
        return g_strjoinv("|", (char **)field->values);
    if (field->type != RFSM_TYPE_ONE_OF)
        return g_strdup(names[field->type]);
    GString *all = g_string_new(NULL);
    for (const RfsmField *choice = field->fields; choice->name; choice++) {
        g_autofree char *type = type_of(choice);
        g_string_append_printf(all, "%s%s", all->len ? " or " : "", type);
    }
    return g_string_free(all, false);
}

static void describe_fields(cJSON *list, const char *prefix, const RfsmField *fields)
{
    for (; fields && fields->name; fields++) {
        g_autofree char *name = g_strconcat(prefix, *prefix ? "." : "", fields->name, NULL);
        g_autofree char *type = type_of(fields);
        cJSON *item = rfsm_json_add_object(list);
        rfsm_json_put_text(item, "name", name);
        rfsm_json_put_text(item, "type", type);
        rfsm_json_put_bool(item, "required", fields->required);
        rfsm_json_put_text(item, "doc", fields->doc);
    }
}

cJSON *rfsm_workflows_actions(RfsmError **err)
{
    g_autoptr(RfsmDocument) floor = rfsm_source_floor(err);
    if (!floor)
        return NULL;
    cJSON *list = cJSON_CreateArray();
    for (RfsmCatalog entry = rfsm_catalog; *entry; entry++) {
        const RfsmAction *action = *entry;
        g_autofree RfsmField *params = rfsm_syntax_step_fields(action);
        cJSON *item = rfsm_json_add_object(list);
        rfsm_json_put_text(item, "name", action->name);
        rfsm_json_put_text(item, "summary", action->summary);
        rfsm_json_put_bool(item, "writes", action->shape.writes);
        rfsm_json_put_bool(item, "evidence", action->shape.evidence);
        rfsm_json_put_text(item, "floor", rfsm_json_text(floor->root, action->name));
        describe_fields(cJSON_AddArrayToObject(item, "parameters"), "", params + 1);
        describe_fields(cJSON_AddArrayToObject(item, "facts"),
                        action->prefix ? action->prefix : "<as>", action->facts);
    }
    return list;
}

#include "tools/ops/workflows.h"

#include "engine/base/asset.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/workflow/source.h"
#include "engine/workflow/syntax.h"
#include "states/actions/catalog.h"
#include "states/plan/lookup.h"
#include "states/plan/policy.h"

RfsmCatalog rfsm_workflows_actions(void)
{
    return rfsm_catalog;
}

RfsmWorkflow *rfsm_workflows_open(const char *name, RfsmError **err)
{
    return rfsm_lookup_workflow(name, rfsm_catalog, err);
}

static const RfsmFault *load_fault(RfsmPool *pool, const char *name, const RfsmError *error)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\A(.+?):(\\d+): ", error->message, 0, 0);
    bool placed = g_strv_length(parts) == 4;
    RfsmFault fault = {rfsm_error_name(error->code), placed ? parts[3] : error->message,
                       error->hint, placed ? parts[1] : name,
                       .line = {true, placed ? g_ascii_strtoll(parts[2], NULL, 10) : 1}};
    return RFSM_CLONE(pool, RfsmFault, &fault);
}

RfsmFaults rfsm_workflows_check(RfsmPool *pool, const char *name, RfsmError **err)
{
    /* A broken policy is no fault of the workflow. */
    if (!rfsm_policy_load(pool, err))
        return NULL;
    g_autoptr(RfsmError) cause = NULL;
    RfsmWorkflow *workflow = rfsm_workflows_open(name, &cause);
    if (workflow)
        return rfsm_check(pool, RFSM_KEEP(pool, workflow, rfsm_workflow_free));
    RfsmFaults faults = NULL;
    if (cause->code == RFSM_ERROR_INVALID || cause->code == RFSM_ERROR_LIMIT)
        RFSM_APPEND(pool, faults, load_fault(pool, name, cause));
    else
        rfsm_error_pass(err, &cause);
    return faults;
}

static void add_listed(RfsmPool *pool, RfsmListedWorkflows *list, RfsmListedWorkflow item)
{
    RFSM_EACH (earlier, *list)
        item.hidden |= g_str_equal(earlier->name, item.name);
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflows_open(item.file, &cause);
    if (workflow)
        item.description = rfsm_json_text(rfsm_workflow_sealed(workflow), "description");
    else
        item.error = cause->message;
    RFSM_APPEND(pool, *list, RFSM_CLONE(pool, RfsmListedWorkflow, &item));
}

static void add_folder(RfsmPool *pool, RfsmListedWorkflows *list, const char *whose,
                       const char *folder, RfsmTexts files)
{
    RFSM_EACH (file, files) {
        g_autofree char *name = rfsm_source_name_of(file);
        g_autofree char *path = g_build_filename(folder, file, NULL);
        if (name)
            add_listed(pool, list, (RfsmListedWorkflow){name, whose, path});
    }
}

RfsmListedWorkflows rfsm_workflows_list(RfsmPool *pool)
{
    RfsmListedWorkflows list = NULL;
    RfsmFolders folders = rfsm_lookup_folders(pool);
    add_folder(pool, &list, "repository", folders.repository,
               rfsm_file_list(pool, folders.repository));
    if (folders.shared)
        add_folder(pool, &list, "shared", folders.shared,
                   rfsm_shared_list(pool, folders.included, folders.shared));
    add_folder(pool, &list, "user", folders.user, rfsm_file_list(pool, folders.user));
    RfsmTexts names = rfsm_pool_texts(pool, rfsm_source_built_ins());
    RFSM_EACH (name, names) {
        g_autofree char *path = g_strconcat(RFSM_BUILT_IN, name, ".yaml", NULL);
        add_listed(pool, &list, (RfsmListedWorkflow){name, "built-in", path});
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
    cJSON_DeleteItemFromObjectCaseSensitive(root, "children");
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

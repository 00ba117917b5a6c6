#include "engine/workflow/syntax.h"

#include "engine/base/text.h"
#include "engine/workflow/defaults.h"

const char *const rfsm_outcomes[] = {"success", "rejected", "blocked", "cancelled", NULL};

static const RfsmField row = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS(
        {"to", RFSM_TYPE_TEXT, "The state to enter.", .required = true},
        /* Nullable, so that an empty `when:` is refused and does not quietly mean "always". */
        {"when", RFSM_TYPE_TEXT, "A guard. The last row of a state has none.", .nullable = true},
        {"reason", RFSM_TYPE_TEXT, "One word that the log and the result give for this move."}),
};

static const RfsmField step = {.type = RFSM_TYPE_ANY};

/* A null takes an inherited key away, so every key that is inherited is nullable. */
static const RfsmField state = {
    .type = RFSM_TYPE_OBJECT,
    .nullable = true,
    .fields = RFSM_FIELDS(
        {"requires", RFSM_TYPE_TEXT, "A guard that must hold on entering.", .nullable = true},
        {"do", RFSM_TYPE_LIST, "The steps to run, in order.", .nullable = true, .item = &step},
        {"next", RFSM_TYPE_LIST, "Rows, tried from the top.", .nullable = true, .item = &row},
        {"end", RFSM_TYPE_ENUM, "Makes this an end state, with this outcome.", .nullable = true,
         .values = rfsm_outcomes},
        {"result", RFSM_TYPE_TEXT, "An end state's answer, with {{facts}}.", .nullable = true}),
};

static const RfsmField reason = {
    .type = RFSM_TYPE_OBJECT,
    .nullable = true,
    .fields = RFSM_FIELDS({"means", RFSM_TYPE_TEXT, "What happened, as the end of a sentence."},
                          {"next", RFSM_TYPE_TEXT, "What a person can do about it."}),
};

static const RfsmField failures[] = {
    {RFSM_FAILURE_ERROR, RFSM_TYPE_TEXT, "A step could not do its work.", .nullable = true},
    {RFSM_FAILURE_BREACH, RFSM_TYPE_TEXT, "A read-only agent broke its policy.", .nullable = true},
    {0},
};

const RfsmField rfsm_workflow_field = {
    .name = "workflow",
    .type = RFSM_TYPE_OBJECT,
    .doc = "An rfsm workflow.",
    .fields = RFSM_FIELDS(
        {"version", RFSM_TYPE_INT, "The version of this format.", .min = 1, .max = 1},
        {"name", RFSM_TYPE_TEXT, "What cards and logs call it. By default, the file's name."},
        {"description", RFSM_TYPE_TEXT, "One line for `rfsm workflows`."},
        {"extends", RFSM_TYPE_TEXT, "The name or path of a workflow to inherit."},
        {"initial", RFSM_TYPE_TEXT, "The first state.", .nullable = true},
        {"on_error", RFSM_TYPE_TEXT, "The end state for a failed action or a broken rule.",
         .nullable = true},
        {"on_stop", RFSM_TYPE_TEXT, "The end state for `rfsm stop`.", .nullable = true},
        {"approval_lasts", RFSM_TYPE_DURATION, "How long an approval holds, if not the default.",
         .nullable = true},
        {"failures", RFSM_TYPE_OBJECT, "The reason for each kind of failed step.", .nullable = true,
         .fields = failures},
        {"reasons", RFSM_TYPE_MAP, "What to tell a person, by reason.", .nullable = true,
         .item = &reason},
        {"always", RFSM_TYPE_LIST, "Rows that are tried before each state's own.", .nullable = true,
         .item = &row},
        {"states", RFSM_TYPE_MAP, "The states, by name.", .item = &state}),
};

RfsmField *rfsm_syntax_step_fields(const RfsmAction *action)
{
    GArray *fields = g_array_new(true, true, sizeof(RfsmField));
    RfsmField name = {"action", RFSM_TYPE_TEXT, action->summary, .required = true};
    RfsmField as = {"as", RFSM_TYPE_TEXT, "The name of this step, and the prefix of its facts.",
                    .required = !action->prefix};
    RfsmField when = {"when", RFSM_TYPE_TEXT, "A guard. If it is false, the step is skipped.",
                      .nullable = true};
    g_array_append_val(fields, name);
    g_array_append_val(fields, when);
    if (action->nameable || !action->prefix)
        g_array_append_val(fields, as);
    for (const RfsmField *param = action->params; param && param->name; param++)
        g_array_append_vals(fields, param, 1);
    return (RfsmField *)(void *)g_array_free(fields, false);
}

static cJSON *reference(const char *target)
{
    cJSON *schema = cJSON_CreateObject();
    rfsm_json_put_text(schema, "$ref", target);
    return schema;
}

/* A bare name, or a map with the parameters of its action. */
static cJSON *step_schema(RfsmCatalog catalog)
{
    cJSON *schema = cJSON_CreateObject();
    cJSON *forms = cJSON_AddArrayToObject(schema, "anyOf");
    cJSON *names = cJSON_AddArrayToObject(rfsm_json_add_object(forms), "enum");
    for (; *catalog; catalog++) {
        g_autofree RfsmField *fields = rfsm_syntax_step_fields(*catalog);
        fields[0].type = RFSM_TYPE_ENUM;
        fields[0].values = RFSM_STRINGS((*catalog)->name);
        cJSON *form = rfsm_fields_schema(&(RfsmField){.type = RFSM_TYPE_OBJECT, .fields = fields});
        cJSON_AddItemToArray(forms, form);
        if (rfsm_json_count(form, "required") == 1)
            rfsm_json_add_text(names, (*catalog)->name);
    }
    return schema;
}

cJSON *rfsm_syntax_schema(RfsmCatalog catalog)
{
    RfsmField group = {
        .type = RFSM_TYPE_OBJECT,
        .fields = RFSM_FIELDS({"parallel", RFSM_TYPE_LIST, "Steps that run side by side.",
                               .required = true, .item = &step}),
    };
    cJSON *parallel = rfsm_fields_schema(&group);
    rfsm_json_put(rfsm_json_get(parallel, "properties.parallel"), "items",
                  reference("#/$defs/step"));

    cJSON *schema = rfsm_fields_schema(&rfsm_workflow_field);
    cJSON *steps = rfsm_json_get(schema, "properties.states.additionalProperties.properties.do");
    cJSON *forms =
        cJSON_AddArrayToObject(rfsm_json_put(steps, "items", cJSON_CreateObject()), "anyOf");
    cJSON_AddItemToArray(forms, reference("#/$defs/step"));
    cJSON_AddItemToArray(forms, parallel);
    rfsm_json_put(cJSON_AddObjectToObject(schema, "$defs"), "step", step_schema(catalog));
    return schema;
}

const RfsmAction *rfsm_catalog_find(RfsmCatalog catalog, const char *name, RfsmError **err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; *catalog; catalog++) {
        if (g_str_equal((*catalog)->name, name))
            return *catalog;
        g_ptr_array_add(names, (char *)(*catalog)->name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = rfsm_text_suggest(name, (const char *const *)names->pdata);
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, hint, "unknown action '%.100s'", name));
}

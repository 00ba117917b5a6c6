#include "tools/view/workflows.h"

#include <string.h>

#include "engine/base/text.h"
#include "engine/workflow/source.h"
#include "engine/workflow/syntax.h"

enum { LINE = 400 };

const RfsmField RFSM_TABLE(RfsmListedWorkflow)[] = {
    RFSM_KEY(RfsmListedWorkflow, name, TEXT, "What it is looked up by."),
    RFSM_KEY(RfsmListedWorkflow, origin, TEXT, "`repository`, `shared`, `user` or `built-in`."),
    RFSM_KEY(RfsmListedWorkflow, file, TEXT, "Its path."),
    RFSM_NULLABLE(RfsmListedWorkflow, description, TEXT, "What it says of itself."),
    RFSM_KEY(RfsmListedWorkflow, hidden, BOOL, "An earlier one has the same name."),
    RFSM_NULLABLE(RfsmListedWorkflow, error, TEXT, "Why it does not load."),
    {0},
};

static void end_line(GString *text)
{
    while (text->len && text->str[text->len - 1] == ' ')
        g_string_truncate(text, text->len - 1);
    g_string_append_c(text, '\n');
}

static void add_place(GString *text, const char *file, int64_t line)
{
    if (file)
        g_string_append_printf(text, "%s:%d: ", file, (int)line);
}

static void add_detail(GString *text, const char *label, const char *value)
{
    g_autofree char *line = rfsm_text_line(value, LINE);
    if (*line)
        g_string_append_printf(text, "  %s: %s\n", label, line);
}

static void add_path(GString *text, RfsmTexts path)
{
    g_autofree char *line = rfsm_texts_join(path, " -> ");
    add_detail(text, "path", line);
}

/* Facts as a guard would ask for them. */
static void add_trace(GString *text, const RfsmFault *fault)
{
    int width = 0;
    RFSM_EACH (visit, fault->trace)
        width = MAX(width, (int)strlen(visit->state));
    g_string_append_printf(text, "  path, with budget.rounds == %d:\n", (int)fault->rounds);
    RFSM_EACH (visit, fault->trace) {
        g_string_append_printf(text, "    %-*s  ", width, visit->state);
        RFSM_EACH (entry, visit->facts) {
            const cJSON *value = entry->value;
            g_string_append_printf(text, "%s%s", cJSON_IsFalse(value) ? "not " : "", entry->fact);
            if (cJSON_IsString(value))
                g_string_append_printf(text, " == %s", value->valuestring);
            else if (cJSON_IsNumber(value))
                g_string_append_printf(text, " == %.0f", value->valuedouble);
            g_string_append(text, RFSM_MORE(entry) ? ", " : "");
        }
        end_line(text);
    }
}

char *rfsm_view_faults(RfsmFaults faults)
{
    GString *text = g_string_new(NULL);
    RFSM_EACH (fault, faults) {
        add_place(text, fault->file, fault->line.value);
        g_string_append_printf(text, "%s [%s]\n", fault->message, fault->code);
        add_detail(text, "rule", fault->rule);
        if (fault->trace)
            add_trace(text, fault);
        else
            add_path(text, fault->path);
        add_detail(text, "hint", fault->hint);
        g_string_append(text, RFSM_MORE(fault) ? "\n" : "");
    }
    return g_string_free(text, false);
}

static void add_report(GString *text, const RfsmScenarioReport *report)
{
    int passed = 0, rows = (int)report->rows;
    RFSM_EACH (scenario, report->scenarios) {
        passed += scenario->ok;
        if (scenario->ok)
            continue;
        add_place(text, scenario->file, scenario->line);
        g_string_append_printf(text, "'%s' fails: %s\n", scenario->name, scenario->message);
        add_path(text, scenario->path);
        add_detail(text, "reason", scenario->reason);
    }
    RFSM_EACH (row, report->untaken) {
        add_place(text, row->file, row->line);
        g_string_append_printf(text, "no scenario takes row %s, to '%s'\n", row->row, row->to);
    }
    g_string_append_printf(text, "%s: %d of %zu scenarios pass, and take %zu of %d rows.\n",
                           report->workflow, passed, RFSM_COUNT(report->scenarios),
                           rows - RFSM_COUNT(report->untaken), rows);
}

char *rfsm_view_scenarios(RfsmScenarioReports reports)
{
    GString *text = g_string_new(NULL);
    RFSM_EACH (report, reports)
        add_report(text, report);
    return g_string_free(text, false);
}

char *rfsm_view_workflows(RfsmListedWorkflows list)
{
    GString *text = g_string_new(NULL);
    int names = 0, origins = 0;
    RFSM_EACH (item, list) {
        names = MAX(names, (int)strlen(item->name));
        origins = MAX(origins, (int)strlen(item->origin));
    }
    RFSM_EACH (item, list) {
        g_autofree char *about = rfsm_text_line(rfsm_or(item->error, item->description), LINE);
        g_string_append_printf(text, "%-*s  %-*s  %s%s%s", names, item->name, origins, item->origin,
                               item->hidden ? "(hidden by the one above) " : "",
                               item->error ? "does not load: " : "", *about ? about : item->file);
        end_line(text);
    }
    return g_string_free(text, false);
}

char *rfsm_view_type(const RfsmField *field)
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
        g_autofree char *type = rfsm_view_type(choice);
        g_string_append_printf(all, "%s%s", all->len ? " or " : "", type);
    }
    return g_string_free(all, false);
}

/* What comes before the names of an action's facts. g_free it. */
static char *prefix_of(const RfsmAction *action)
{
    return g_strconcat(rfsm_or(action->prefix, "<as>"), ".", NULL);
}

static void add_fields(GString *text, const char *label, const char *prefix,
                       const RfsmField *fields)
{
    int width = 0;
    for (const RfsmField *field = fields; field && field->name; field++)
        width = MAX(width, (int)strlen(field->name));
    for (const RfsmField *field = fields; field && field->name; field++) {
        g_autofree char *type = rfsm_view_type(field);
        g_string_append_printf(text, "  %-8s%s%-*s  %s%s. %s", field == fields ? label : "", prefix,
                               width, field->name, type, field->required ? ", required" : "",
                               rfsm_or(field->doc, ""));
        end_line(text);
    }
}

char *rfsm_view_actions(RfsmCatalog actions)
{
    g_autoptr(RfsmDocument) floor = rfsm_source_floor(NULL);
    GString *text = g_string_new(NULL);
    RFSM_EACH (action, actions) {
        g_autofree RfsmField *params = rfsm_syntax_step_fields(action);
        g_autofree char *prefix = prefix_of(action);
        const char *rule = rfsm_json_text(floor->root, action->name);
        g_string_append_printf(text, "%s: %s\n", action->name, action->summary);
        if (rule)
            g_string_append_printf(text, "  %-8s%s\n", "needs", rule);
        add_fields(text, "takes", "", params + RFSM_COMMON_STEP_FIELDS);
        add_fields(text, "gives", prefix, action->facts);
        if (action->shape.writes)
            g_string_append(text, "  It writes, which erases all evidence.\n");
        if (action->shape.evidence)
            g_string_append(text, "  Its facts are evidence about one candidate.\n");
        g_string_append(text, RFSM_MORE(action) ? "\n" : "");
    }
    return g_string_free(text, false);
}

static void describe_fields(cJSON *list, const char *prefix, const RfsmField *fields)
{
    for (; fields && fields->name; fields++) {
        g_autofree char *name = g_strconcat(prefix, fields->name, NULL);
        g_autofree char *type = rfsm_view_type(fields);
        cJSON *item = rfsm_json_add_object(list);
        rfsm_json_put_text(item, "name", name);
        rfsm_json_put_text(item, "type", type);
        rfsm_json_put_bool(item, "required", fields->required);
        rfsm_json_put_text(item, "doc", fields->doc);
    }
}

cJSON *rfsm_view_actions_json(RfsmCatalog actions)
{
    g_autoptr(RfsmDocument) floor = rfsm_source_floor(NULL);
    cJSON *list = cJSON_CreateArray();
    RFSM_EACH (action, actions) {
        g_autofree RfsmField *params = rfsm_syntax_step_fields(action);
        g_autofree char *prefix = prefix_of(action);
        cJSON *item = rfsm_json_add_object(list);
        rfsm_json_put_text(item, "name", action->name);
        rfsm_json_put_text(item, "summary", action->summary);
        rfsm_json_put_bool(item, "writes", action->shape.writes);
        rfsm_json_put_bool(item, "evidence", action->shape.evidence);
        rfsm_json_put_text(item, "floor", rfsm_json_text(floor->root, action->name));
        describe_fields(cJSON_AddArrayToObject(item, "parameters"), "",
                        params + RFSM_COMMON_STEP_FIELDS);
        describe_fields(cJSON_AddArrayToObject(item, "facts"), prefix, action->facts);
    }
    return list;
}

char *rfsm_view_workflow(const RfsmWorkflow *workflow, const cJSON *flat)
{
    const cJSON *floor = rfsm_json_get(rfsm_workflow_sealed(workflow), "floor");
    g_autofree char *yaml = rfsm_yaml_print(flat);
    GString *text = g_string_new(yaml);
    if (rfsm_json_first(floor))
        g_string_append(text, "\n# The floor, which must hold before these actions:\n");
    RFSM_JSON_EACH (rules, floor) {
        RFSM_JSON_EACH (rule, rules) {
            g_autofree char *line = rfsm_text_line(rule->valuestring, G_MAXINT);
            g_string_append_printf(text, "#   %s: %s\n", rules->string, line);
        }
    }
    return g_string_free(text, false);
}

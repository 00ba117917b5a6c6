#include "tools/view/workflows.h"

#include <string.h>

#include "engine/base/text.h"
#include "engine/base/yaml.h"

enum { LINE = 400 };

static int widest(const cJSON *list, const char *key)
{
    size_t width = 0;
    RFSM_JSON_EACH (item, list)
        width = MAX(width, strlen(rfsm_json_text_or(item, key, "")));
    return (int)width;
}

static void end_line(GString *text)
{
    while (text->len && text->str[text->len - 1] == ' ')
        g_string_truncate(text, text->len - 1);
    g_string_append_c(text, '\n');
}

static void add_place(GString *text, const cJSON *item)
{
    if (rfsm_json_text(item, "file"))
        g_string_append_printf(text, "%s:%d: ", rfsm_json_text(item, "file"),
                               (int)rfsm_json_int(item, "line", 1));
}

static void add_detail(GString *text, const char *label, const char *value)
{
    g_autofree char *line = rfsm_text_line(value, LINE);
    if (*line)
        g_string_append_printf(text, "  %s: %s\n", label, line);
}

static void add_path(GString *text, const cJSON *path)
{
    g_auto(GStrv) states = rfsm_json_to_strv(path);
    g_autofree char *line = g_strjoinv(" -> ", states);
    add_detail(text, "path", line);
}

/* Facts as a guard would ask for them. */
static void add_trace(GString *text, const cJSON *fault)
{
    const cJSON *trace = rfsm_json_get(fault, "trace");
    int width = widest(trace, "state");
    g_string_append_printf(text, "  path, with budget.rounds == %d:\n",
                           (int)rfsm_json_int(fault, "rounds", 1));
    RFSM_JSON_EACH (visit, trace) {
        g_string_append_printf(text, "    %-*s  ", width, rfsm_json_text(visit, "state"));
        RFSM_JSON_EACH (entry, rfsm_json_get(visit, "facts")) {
            const cJSON *value = rfsm_json_get(entry, "value");
            g_string_append_printf(text, "%s%s", cJSON_IsFalse(value) ? "not " : "",
                                   rfsm_json_text(entry, "fact"));
            if (cJSON_IsString(value))
                g_string_append_printf(text, " == %s", value->valuestring);
            else if (cJSON_IsNumber(value))
                g_string_append_printf(text, " == %.0f", value->valuedouble);
            g_string_append(text, entry->next ? ", " : "");
        }
        end_line(text);
    }
}

char *rfsm_view_faults(const cJSON *faults)
{
    GString *text = g_string_new(NULL);
    RFSM_JSON_EACH (fault, faults) {
        add_place(text, fault);
        g_string_append_printf(text, "%s [%s]\n", rfsm_json_text(fault, "message"),
                               rfsm_json_text(fault, "code"));
        add_detail(text, "rule", rfsm_json_text(fault, "rule"));
        if (rfsm_json_get(fault, "trace"))
            add_trace(text, fault);
        else
            add_path(text, rfsm_json_get(fault, "path"));
        add_detail(text, "hint", rfsm_json_text(fault, "hint"));
        g_string_append(text, fault->next ? "\n" : "");
    }
    return g_string_free(text, false);
}

static void add_report(GString *text, const cJSON *report)
{
    int passed = 0, rows = (int)rfsm_json_int(report, "rows", 0);
    RFSM_JSON_EACH (scenario, rfsm_json_get(report, "scenarios")) {
        passed += rfsm_json_true(scenario, "ok");
        if (rfsm_json_true(scenario, "ok"))
            continue;
        add_place(text, scenario);
        g_string_append_printf(text, "'%s' fails: %s\n", rfsm_json_text(scenario, "name"),
                               rfsm_json_text(scenario, "message"));
        add_path(text, rfsm_json_get(scenario, "path"));
        add_detail(text, "reason", rfsm_json_text(scenario, "reason"));
    }
    RFSM_JSON_EACH (row, rfsm_json_get(report, "untaken")) {
        add_place(text, row);
        g_string_append_printf(text, "no scenario takes row %s, to '%s'\n",
                               rfsm_json_text(row, "row"), rfsm_json_text(row, "to"));
    }
    g_string_append_printf(text, "%s: %d of %d scenarios pass, and take %d of %d rows.\n",
                           rfsm_json_text(report, "workflow"), passed,
                           rfsm_json_count(report, "scenarios"),
                           rows - rfsm_json_count(report, "untaken"), rows);
}

char *rfsm_view_scenarios(const cJSON *reports)
{
    GString *text = g_string_new(NULL);
    RFSM_JSON_EACH (report, reports)
        add_report(text, report);
    return g_string_free(text, false);
}

char *rfsm_view_workflows(const cJSON *list)
{
    GString *text = g_string_new(NULL);
    int names = widest(list, "name"), origins = widest(list, "origin");
    RFSM_JSON_EACH (item, list) {
        const char *error = rfsm_json_text(item, "error");
        g_autofree char *about =
            rfsm_text_line(error ? error : rfsm_json_text(item, "description"), LINE);
        g_string_append_printf(text, "%-*s  %-*s  %s%s%s", names, rfsm_json_text(item, "name"),
                               origins, rfsm_json_text(item, "origin"),
                               rfsm_json_true(item, "hidden") ? "(hidden by the one above) " : "",
                               error ? "does not load: " : "",
                               *about ? about : rfsm_json_text(item, "file"));
        end_line(text);
    }
    return g_string_free(text, false);
}

static void add_fields(GString *text, const char *label, const cJSON *fields)
{
    int width = widest(fields, "name");
    RFSM_JSON_EACH (field, fields) {
        g_string_append_printf(text, "  %-8s%-*s  %s%s. %s", field == fields->child ? label : "",
                               width, rfsm_json_text(field, "name"), rfsm_json_text(field, "type"),
                               rfsm_json_true(field, "required") ? ", required" : "",
                               rfsm_json_text_or(field, "doc", ""));
        end_line(text);
    }
}

char *rfsm_view_actions(const cJSON *actions)
{
    GString *text = g_string_new(NULL);
    RFSM_JSON_EACH (action, actions) {
        g_string_append_printf(text, "%s: %s\n", rfsm_json_text(action, "name"),
                               rfsm_json_text(action, "summary"));
        if (rfsm_json_text(action, "floor"))
            g_string_append_printf(text, "  %-8s%s\n", "needs", rfsm_json_text(action, "floor"));
        add_fields(text, "takes", rfsm_json_get(action, "parameters"));
        add_fields(text, "gives", rfsm_json_get(action, "facts"));
        if (rfsm_json_true(action, "writes"))
            g_string_append(text, "  It writes, which erases all evidence.\n");
        if (rfsm_json_true(action, "evidence"))
            g_string_append(text, "  Its facts are evidence about one candidate.\n");
        g_string_append(text, action->next ? "\n" : "");
    }
    return g_string_free(text, false);
}

char *rfsm_view_workflow(const cJSON *flat, const cJSON *floor)
{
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

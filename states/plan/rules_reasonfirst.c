/* ReasonFirst's .actualcoder.yaml, as rules. */

#include "states/plan/rules.h"

#include <string.h>

#include "states/plan/config.h"

#define GROUP(name, ...)                                                                           \
    {                                                                                              \
        name, RFSM_TYPE_OBJECT, .fields = RFSM_FIELDS(__VA_ARGS__)                                 \
    }

static const RfsmField command_field = GROUP(
    "command", {"name", RFSM_TYPE_TEXT},
    {"argv", RFSM_TYPE_LIST, "The program and its arguments.", .required = true,
     .item = &rfsm_field_text},
    {"required", RFSM_TYPE_BOOL}, {"timeout_seconds", RFSM_TYPE_INT, .min = 1, .max = 1 << 30});

static const RfsmField contract_fields[] = {
    {"version", RFSM_TYPE_INT, "Write `version: 1`.", .required = true, .min = 1, .max = 1},
    GROUP("project", {"base_branch", RFSM_TYPE_TEXT}),
    GROUP("mr", {"target_branch", RFSM_TYPE_TEXT}, {"title_prefix", RFSM_TYPE_TEXT}),
    GROUP("agents", {"preferred", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
    GROUP("validation", {"commands", RFSM_TYPE_LIST, .item = &command_field}),
    {"protected_paths", RFSM_TYPE_LIST, .item = &rfsm_field_text},
    {"instructions", RFSM_TYPE_LIST, .item = &rfsm_field_text},
    GROUP("executables", {"required", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
    {0},
};

static const RfsmField contract_field = {"contract", RFSM_TYPE_OBJECT, .fields = contract_fields};

static cJSON *find_twin(const cJSON *tests, const cJSON *command)
{
    for (cJSON *other = tests->child; other; other = other->next)
        if (rfsm_json_is(other, "run", rfsm_json_text(command, "run")))
            return other;
    return NULL;
}

static bool add_commands(cJSON *rules, const RfsmDocument *document, RfsmError **err)
{
    RFSM_JSON_EACH (given, rfsm_json_get(document->root, "validation.commands")) {
        g_autoptr(cJSON) map = cJSON_CreateObject();
        rfsm_json_put_copy(map, "run", rfsm_json_get(given, "argv"));
        rfsm_rules_default(map, "name", rfsm_json_get(given, "name"));
        rfsm_rules_default(map, "required", rfsm_json_get(given, "required"));
        if (rfsm_json_get(given, "timeout_seconds"))
            rfsm_json_put_int(map, "timeout", 1000 * rfsm_json_int(given, "timeout_seconds", 0));
        g_autoptr(cJSON) command = rfsm_config_command(map);
        if (!command)
            return rfsm_document_fail(document, given, err, "name a program", "'argv' is empty");
        cJSON *tests = rfsm_config_list(rules, "tests");
        cJSON *twin = find_twin(tests, command);
        if (!twin)
            cJSON_AddItemToArray(tests, g_steal_pointer(&command));
        else if (rfsm_json_true(command, "required"))
            rfsm_json_put_bool(twin, "required", true);
    }
    return true;
}

/* There a path is a literal prefix from the root; here it is a pattern. */
static bool add_protected(cJSON *rules, const RfsmDocument *document, RfsmError **err)
{
    const cJSON *paths = rfsm_json_get(document->root, "protected_paths");
    RFSM_JSON_EACH (path, paths) {
        g_autofree char *slashed = g_strdelimit(g_strdup(path->valuestring), "\\", '/');
        g_autofree char *whole = g_canonicalize_filename(g_strstrip(slashed), "/");
        if (!whole[1] || g_regex_match_simple("(^|/)\\.\\.(/|$)|\\*", slashed, 0, 0))
            return rfsm_document_fail(
                document, paths, err,
                "name a file or folder; patterns go under `protected` in " RFSM_CONFIG_PATH,
                "'%s' in 'protected_paths' is not a path in the repository", path->valuestring);
        g_autoptr(GString) pattern = g_string_new(NULL);
        for (const char *c = whole; *c; c++)
            g_string_append_printf(pattern, "%s%c", strchr("?[", *c) ? "\\" : "", *c);
        rfsm_json_add_text(rfsm_config_list(rules, "protected"), pattern->str);
    }
    return true;
}

bool rfsm_rules_add_reasonfirst(cJSON *rules, RfsmBasis *basis, RfsmError **err)
{
    g_autoptr(RfsmDocument) document = NULL;
    if (!rfsm_rules_load(basis, ".actualcoder.yaml", &contract_field, &document, err))
        return false;
    if (!document)
        return true;
    const cJSON *contract = document->root;
    rfsm_rules_default(rules, "base", rfsm_json_get(contract, "project.base_branch"));
    rfsm_rules_default(rules, "writer", rfsm_json_get(contract, "agents.preferred"));
    rfsm_config_extend(rules, "instructions", rfsm_json_get(contract, "instructions"));
    rfsm_config_extend(rules, "executables", rfsm_json_get(contract, "executables.required"));
    rfsm_rules_default(rules, "merge_request", rfsm_json_get(contract, "mr"));
    RFSM_JSON_EACH (setting, rfsm_json_get(contract, "mr"))
        rfsm_rules_default(rfsm_json_get(rules, "merge_request"), setting->string, setting);
    return add_commands(rules, document, err) && add_protected(rules, document, err);
}

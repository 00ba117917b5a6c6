/* Review Bridge's bridge.json, policy.override.json and rules.md, as rules. A key that is not in
 * these tables is refused by name, so no rule can be dropped in silence. */

#include "states/plan/rules.h"

#include "states/plan/config.h"
#include "states/plan/detect.h"

#define FOLDER ".review-bridge/"
#define GROUP(name, ...)                                                                           \
    {                                                                                              \
        name, RFSM_TYPE_OBJECT, .fields = RFSM_FIELDS(__VA_ARGS__)                                 \
    }
#define LIMIT(name)                                                                                \
    {                                                                                              \
        name, RFSM_TYPE_INT, .min = 1                                                              \
    }

static const RfsmField test_rule_fields[] = {
    {"command", RFSM_TYPE_TEXT, "The shell command that runs the tests.", .required = true},
    {"files_any", RFSM_TYPE_LIST, .item = &rfsm_field_text},
    {"files_none", RFSM_TYPE_LIST, .item = &rfsm_field_text},
    {"root_globs_any", RFSM_TYPE_LIST, .item = &rfsm_field_text},
    {"platform", RFSM_TYPE_LIST, .item = &rfsm_field_text},
    {"platforms", RFSM_TYPE_LIST, .item = &rfsm_field_text},
    {"package_script", RFSM_TYPE_TEXT},
    {"id"},
    {"name"},
    {"description"},
    {"reason"},
    {0},
};

static const RfsmField settings_fields[] = {
    {"schema_version", RFSM_TYPE_INT, .min = 4, .max = 4},
    GROUP("roles", GROUP("writer", {"provider_id", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
          GROUP("reviewer", {"provider_id", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
          {"reviewer_readonly_required"}, {"separate_sessions"}),
    GROUP("test", {"profile_id"},
          {"rules", RFSM_TYPE_LIST,
           .item = &(const RfsmField){.type = RFSM_TYPE_OBJECT, .fields = test_rule_fields}}),
    /* Preferences, and what rfsm always does or has no need of. */
    {"locale"},
    {"watch"},
    {"retention"},
    {"project_id"},
    {"profile_id"},
    {"state_contract"},
    {"requires_human_authorization"},
    {"readiness"},
    {"default_policy_ref"},
    {"project_override_ref"},
    {"active_runs"},
    {0},
};

static const RfsmField level_fields[] = {
    {"model", RFSM_TYPE_TEXT}, {"effort", RFSM_TYPE_TEXT}, {0}};

static const RfsmField priority_fields[] = {
    {"low", RFSM_TYPE_OBJECT, .fields = level_fields},
    {"medium", RFSM_TYPE_OBJECT, .fields = level_fields},
    {"high", RFSM_TYPE_OBJECT, .fields = level_fields},
    {"urgent", RFSM_TYPE_OBJECT, .fields = level_fields},
    {0},
};

static const RfsmField override_fields[] = {
    {"schema_version", RFSM_TYPE_INT, .min = 5, .max = 5},
    {"profile_id"},
    GROUP("limits", LIMIT("rounds"), LIMIT("tokens"), LIMIT("tokens_per_call"),
          LIMIT("call_timeout"), LIMIT("test_timeout"), LIMIT("run_timeout"), LIMIT("max_turns"),
          LIMIT("authorization_ttl"), LIMIT("recovery_window"), LIMIT("heartbeat_interval"),
          LIMIT("lock_stale"), LIMIT("reconcile_grace"), LIMIT("reconcile_guard_ttl")),
    GROUP("writer", {"disallowed_tools", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
    GROUP("reviewer", {"mcp_allow", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
    GROUP("priority",
          {"default", RFSM_TYPE_ENUM, .values = RFSM_STRINGS("low", "medium", "high", "urgent")},
          {"writer", RFSM_TYPE_OBJECT, .fields = priority_fields},
          {"reviewer", RFSM_TYPE_OBJECT, .fields = priority_fields}),
    {"release_actions_require_human"},
    {0},
};

/* Limits that rfsm does not have. One that is stricter than Review Bridge's own is a rule. */
static const struct {
    const char *name;
    int64_t usual;
    const char *instead;
} foreign_limits[] = {
    {"max_turns", 20, "limit a call with tokens_per_call or call_timeout"},
    {"authorization_ttl", 86400000, "set `approval_lasts` in a workflow"},
    {"recovery_window", 86400000, "a run can be resumed until its approval lapses"},
};

static bool holds(RfsmBasis *basis, const cJSON *files, const char *has, bool *yes, RfsmError **err)
{
    g_autoptr(cJSON) condition = cJSON_CreateObject();
    cJSON *names = rfsm_config_list(condition, "files");
    RFSM_JSON_EACH (file, files) {
        g_autofree char *folder = g_strconcat(file->valuestring, "/", NULL);
        rfsm_json_add_text(names, file->valuestring);
        rfsm_json_add_text(names, folder);
    }
    rfsm_json_put_text(condition, "has", has);
    return rfsm_detect_holds(basis, "", condition, yes, err);
}

static bool rule_applies(RfsmBasis *basis, const cJSON *rule, bool *yes, RfsmError **err)
{
    *yes = true;
    RFSM_JSON_EACH (condition, rule) {
        const char *key = condition->string;
        bool found = true;
        if (g_str_has_prefix(key, "platform")) {
            g_auto(GStrv) names = rfsm_json_to_strv(condition);
            found = g_strv_contains((const char *const *)names, "linux");
        } else if (g_str_equal(key, "package_script")) {
            g_autofree char *name = g_regex_escape_string(condition->valuestring, -1);
            g_autofree char *has = g_strdup_printf(
                "(?s)\"scripts\"\\s*:.*?\"%s\"\\s*:\\s*\"(?!echo \\\\\"Error: no test|\")", name);
            g_autoptr(cJSON) files = rfsm_json_from_strv(RFSM_STRINGS("package.json"));
            if (!holds(basis, files, has, &found, err))
                return false;
        } else if (condition->child && rfsm_fields_find(test_rule_fields, key)->item) {
            if (!holds(basis, condition, NULL, &found, err))
                return false;
            found = found != g_str_equal(key, "files_none");
        }
        *yes = *yes && found;
    }
    return true;
}

static bool add_test(cJSON *rules, RfsmBasis *basis, const cJSON *choices, RfsmError **err)
{
    RFSM_JSON_EACH (rule, choices) {
        bool yes = false;
        if (!rule_applies(basis, rule, &yes, err))
            return false;
        g_autoptr(cJSON) command = yes ? rfsm_config_command(rfsm_json_get(rule, "command")) : NULL;
        if (!command)
            continue;
        if (rfsm_json_get(rules, "tests"))
            rfsm_config_notice(rules,
                               "Review Bridge's test rules give way to the configured tests.");
        else
            cJSON_AddItemToArray(rfsm_config_list(rules, "tests"), g_steal_pointer(&command));
        break;
    }
    return true;
}

static bool add_settings(cJSON *rules, RfsmBasis *basis, const cJSON *settings, GPtrArray *unused,
                         RfsmError **err)
{
    rfsm_rules_default(rules, "writer", rfsm_json_get(settings, "roles.writer.provider_id"));
    rfsm_rules_default(rules, "reviewer", rfsm_json_get(settings, "roles.reviewer.provider_id"));
    for (const char *const *key = RFSM_STRINGS("locale", "watch", "retention"); *key; key++)
        if (rfsm_json_get(settings, *key))
            g_ptr_array_add(unused, (void *)*key);
    g_autoptr(cJSON) defaults = rfsm_config_table("defaults");
    rfsm_config_extend(rules, "protected", rfsm_json_get(defaults, "review_bridge"));
    return add_test(rules, basis, rfsm_json_get(settings, "test.rules"), err);
}

static bool add_limit(cJSON *ceiling, const RfsmDocument *document, const cJSON *limit,
                      GPtrArray *unused, RfsmError **err)
{
    if (rfsm_fields_find(rfsm_budget_fields, limit->string)) {
        rfsm_json_put_copy(ceiling, limit->string, limit);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_limits); i++) {
        if (!g_str_equal(limit->string, foreign_limits[i].name) ||
            limit->valuedouble >= (double)foreign_limits[i].usual)
            continue;
        rfsm_document_fail(document, limit, err, NULL, "rfsm cannot honour 'limits.%s'",
                           limit->string);
        return rfsm_error_hint(err, "remove it: %s", foreign_limits[i].instead);
    }
    g_ptr_array_add(unused, limit->string);
    return true;
}

static bool add_override(cJSON *rules, const RfsmDocument *document, const cJSON *settings,
                         GPtrArray *unused, RfsmError **err)
{
    const cJSON *policy = document->root;
    cJSON *ceiling = rfsm_json_put(rules, "ceiling", cJSON_CreateObject());
    RFSM_JSON_EACH (limit, rfsm_json_get(policy, "limits"))
        if (!add_limit(ceiling, document, limit, unused, err))
            return false;
    rfsm_rules_default(rules, "priority", rfsm_json_get(policy, "priority.default"));
    cJSON *roles = rfsm_json_put(rules, "roles", cJSON_CreateObject());
    for (const char *const *name = RFSM_STRINGS("writer", "reviewer"); *name; name++) {
        cJSON *role = rfsm_json_put(roles, *name, cJSON_CreateObject());
        const cJSON *own = rfsm_json_get(policy, *name);
        const cJSON *chosen = rfsm_json_get(rfsm_json_get(settings, "roles"), *name);
        rfsm_rules_default(role, "provider", rfsm_json_first(rfsm_json_get(chosen, "provider_id")));
        rfsm_rules_default(role, "priority",
                           rfsm_json_get(rfsm_json_get(policy, "priority"), *name));
        rfsm_rules_default(role, "deny_tools", rfsm_json_get(own, "disallowed_tools"));
        rfsm_rules_default(role, "mcp_allow", rfsm_json_get(own, "mcp_allow"));
    }
    return true;
}

bool rfsm_rules_add_bridge(cJSON *rules, RfsmBasis *basis, RfsmError **err)
{
    static const RfsmField settings_field = {.type = RFSM_TYPE_OBJECT, .fields = settings_fields};
    static const RfsmField override_field = {.type = RFSM_TYPE_OBJECT, .fields = override_fields};
    g_autoptr(RfsmDocument) settings = NULL;
    g_autoptr(RfsmDocument) override = NULL;
    g_autofree char *words = NULL;
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    if (!rfsm_rules_load(basis, FOLDER "bridge.json", &settings_field, &settings, err) ||
        !rfsm_rules_load(basis, FOLDER "policy.override.json", &override_field, &override, err) ||
        !rfsm_basis_rule(basis, FOLDER "rules.md", &words, err) ||
        (settings && !add_settings(rules, basis, settings->root, unused, err)) ||
        (override && !add_override(rules, override, settings ? settings->root : NULL, unused, err)))
        return false;
    if (words && *g_strstrip(words))
        rfsm_json_add_text(rfsm_config_list(rules, "instructions"), words);
    if (unused->len) {
        g_ptr_array_add(unused, NULL);
        g_autofree char *names = g_strjoinv(", ", (char **)unused->pdata);
        rfsm_config_notice(rules, "Review Bridge settings with no effect here: %s.", names);
    }
    return true;
}

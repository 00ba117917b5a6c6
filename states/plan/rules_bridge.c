/* Review Bridge's bridge.json, policy.override.json and rules.md, as rules. A key that is not in
 * these tables is refused by name, so no rule can be dropped in silence. */

#include "states/plan/rules.h"

#include "states/plan/budget.h"
#include "states/plan/conditions.h"

#define FOLDER ".review-bridge/"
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
    RFSM_GROUP("roles",
               RFSM_GROUP("writer", {"provider_id", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
               RFSM_GROUP("reviewer", {"provider_id", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
               {"reviewer_readonly_required"}, {"separate_sessions"}),
    RFSM_GROUP("test", {"profile_id"},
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
    RFSM_GROUP("limits", LIMIT("rounds"), LIMIT("tokens"), LIMIT("tokens_per_call"),
               LIMIT("call_timeout"), LIMIT("test_timeout"), LIMIT("run_timeout"),
               LIMIT("max_turns"), LIMIT("authorization_ttl"), LIMIT("recovery_window"),
               LIMIT("heartbeat_interval"), LIMIT("lock_stale"), LIMIT("reconcile_grace"),
               LIMIT("reconcile_guard_ttl")),
    RFSM_GROUP("writer", {"disallowed_tools", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
    RFSM_GROUP("reviewer", {"mcp_allow", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
    RFSM_GROUP(
        "priority",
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

/* The reading of one repository's files. */
typedef struct Bridge {
    RfsmPool *pool;
    RfsmRules *rules;
    RfsmBasis *basis;
    RfsmTexts unused; /* keys with no effect here */
} Bridge;

static bool has_any(const Bridge *bridge, RfsmTexts files, const char *has, RfsmError **failure)
{
    RfsmCondition condition = {.has = has};
    RFSM_EACH (file, files) {
        RFSM_APPEND(bridge->pool, condition.files, file);
        RFSM_APPEND(bridge->pool, condition.files, rfsm_pool_printf(bridge->pool, "%s/", file));
    }
    return rfsm_condition_holds(bridge->basis, "", &condition, failure);
}

/* Whether one key of a test rule lets it apply. */
static bool allows(const Bridge *bridge, const cJSON *condition, RfsmError **failure)
{
    const char *key = condition->string;
    if (g_str_equal(key, "package_script")) {
        g_autofree char *name = g_regex_escape_string(condition->valuestring, -1);
        g_autofree char *has = g_strdup_printf(
            "(?s)\"scripts\"\\s*:.*?\"%s\"\\s*:\\s*\"(?!echo \\\\\"Error: no test|\")", name);
        return has_any(bridge, RFSM_STRINGS("package.json"), has, failure);
    }
    if (!rfsm_fields_find(test_rule_fields, key)->item)
        return true;
    RfsmTexts names = rfsm_pool_texts(bridge->pool, rfsm_json_to_strv(condition));
    if (g_str_has_prefix(key, "platform"))
        return rfsm_texts_have(names, "linux");
    return !*names || has_any(bridge, names, NULL, failure) != g_str_equal(key, "files_none");
}

static bool add_test(const Bridge *bridge, const cJSON *choices, RfsmError **err)
{
    RfsmPool *pool = bridge->pool;
    RfsmError *failure = NULL;
    RFSM_JSON_EACH (rule, choices) {
        bool applies = true;
        RFSM_JSON_EACH (condition, rule)
            applies &= allows(bridge, condition, &failure);
        const RfsmPlanCommand *command = rfsm_config_command(pool, rfsm_json_get(rule, "command"));
        if (!applies || !command)
            continue;
        if (bridge->rules->tests)
            RFSM_APPEND(pool, bridge->rules->notices,
                        "Review Bridge's test rules give way to the configured tests.");
        else
            RFSM_APPEND(pool, bridge->rules->tests, command);
        break;
    }
    return !failure || rfsm_error_pass(err, &failure);
}

static bool add_settings(Bridge *bridge, const cJSON *settings, RfsmError **err)
{
    RfsmPool *pool = bridge->pool;
    RfsmRules *rules = bridge->rules;
    RfsmTexts writer = rfsm_rules_texts(pool, settings, "roles.writer.provider_id");
    RfsmTexts reviewer = rfsm_rules_texts(pool, settings, "roles.reviewer.provider_id");
    rules->writer = rules->writer ? rules->writer : writer;
    rules->reviewer = rules->reviewer ? rules->reviewer : reviewer;
    rules->bridge_writer.provider = writer ? *writer : NULL;
    rules->bridge_reviewer.provider = reviewer ? *reviewer : NULL;
    RFSM_EACH (key, RFSM_STRINGS("locale", "watch", "retention"))
        if (rfsm_json_get(settings, key))
            RFSM_APPEND(pool, bridge->unused, key);
    rules->protected =
        rfsm_config_merge(pool, rules->protected, rfsm_config_defaults()->review_bridge);
    return add_test(bridge, rfsm_json_get(settings, "test.rules"), err);
}

static bool add_limit(Bridge *bridge, const RfsmDocument *document, const cJSON *limit,
                      RfsmError **err)
{
    const RfsmField *ours = rfsm_fields_find(RFSM_TABLE(RfsmBudget), limit->string);
    if (ours) {
        rfsm_budget_set(&bridge->rules->ceiling, ours, limit->valuedouble);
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
    RFSM_APPEND(bridge->pool, bridge->unused, limit->string);
    return true;
}

static void add_levels(RfsmPool *pool, RfsmBridgeRole *role, const cJSON *levels)
{
    RFSM_JSON_EACH (level, levels) {
        RfsmAgentSettings *settings = RFSM_READ(pool, RfsmAgentSettings, level, NULL);
        settings->key = level->string;
        RFSM_APPEND(pool, role->levels, settings);
    }
}

static bool add_override(Bridge *bridge, const RfsmDocument *document, RfsmError **err)
{
    RfsmPool *pool = bridge->pool;
    RfsmRules *rules = bridge->rules;
    const cJSON *policy = document->root;
    RFSM_JSON_EACH (limit, rfsm_json_get(policy, "limits"))
        if (!add_limit(bridge, document, limit, err))
            return false;
    rules->priority = rfsm_json_text(policy, "priority.default");
    add_levels(pool, &rules->bridge_writer, rfsm_json_get(policy, "priority.writer"));
    add_levels(pool, &rules->bridge_reviewer, rfsm_json_get(policy, "priority.reviewer"));
    rules->bridge_writer.deny_tools = rfsm_rules_texts(pool, policy, "writer.disallowed_tools");
    rules->bridge_reviewer.mcp_allow = rfsm_rules_texts(pool, policy, "reviewer.mcp_allow");
    return true;
}

bool rfsm_rules_add_bridge(RfsmPool *pool, RfsmRules *rules, RfsmBasis *basis, RfsmError **err)
{
    Bridge bridge = {pool, rules, basis};
    const RfsmDocument *settings = NULL, *override = NULL;
    g_autofree char *words = NULL;
    if (!rfsm_rules_load(pool, basis, FOLDER "bridge.json", settings_fields, &settings, err) ||
        !rfsm_rules_load(pool, basis, FOLDER "policy.override.json", override_fields, &override,
                         err) ||
        !rfsm_basis_rule(basis, FOLDER "rules.md", &words, err) ||
        (settings && !add_settings(&bridge, settings->root, err)) ||
        (override && !add_override(&bridge, override, err)))
        return false;
    if (words && *g_strstrip(words))
        RFSM_APPEND(pool, rules->instructions, rfsm_pool_text(pool, g_steal_pointer(&words)));
    g_autofree char *names = rfsm_texts_join(bridge.unused, ", ");
    if (bridge.unused)
        RFSM_NOTICE(pool, rules->notices, "Review Bridge settings with no effect here: %s.", names);
    return true;
}

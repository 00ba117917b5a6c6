#include "states/plan/policy.h"

#include "engine/base/file.h"

static const RfsmField agent_field = {"agent", RFSM_TYPE_OBJECT, "One agent's settings.",
                                      .fields = RFSM_TABLE(RfsmAgentSettings),
                                      .size = sizeof(RfsmAgentSettings)};

/* The keys of the map are an agent's own, and `agent`; check_role() checks them. */
static const RfsmField role_forms[] = {
    {"name", RFSM_TYPE_TEXT},
    {"map", RFSM_TYPE_OBJECT, "`agent`, and any of an agent's settings for this role alone.",
     .open = true, .fields = RFSM_FIELDS({"agent", RFSM_TYPE_TEXT, "The agent's name."})},
    {0},
};

static const RfsmField RFSM_TABLE(RfsmPolicySandbox)[] = {
    RFSM_OPTIONAL(RfsmPolicySandbox, enabled, BOOL, "Default true."),
    RFSM_OPTIONAL(RfsmPolicySandbox, bind, TEXTS,
                  "More files, folders and sockets to show inside, read-only."),
    RFSM_OPTIONAL(RfsmPolicySandbox, write, TEXTS, "The same, writable."),
    RFSM_OPTIONAL(RfsmPolicySandbox, hosts, TEXTS, "More hosts that agents and set-up may reach."),
    RFSM_OPTIONAL(RfsmPolicySandbox, network, ENUM(RFSM_STRINGS("filtered", "open")),
                  "`open` gives agents and set-up your whole network. Default `filtered`."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmPolicyMcp)[] = {
    RFSM_OPTIONAL(
        RfsmPolicyMcp, repositories, TEXTS,
        "Folders in which `rfsm mcp control` may work, beside the one it was started in."),
    RFSM_OPTIONAL(
        RfsmPolicyMcp, relay_approvals, TEXTS,
        "MCP clients, by the name they give, that may pass on a person's approval without a form."),
    {0},
};

/* The keys that have several forms are read by read_policy(). */
static const RfsmField RFSM_TABLE(RfsmPolicy)[] = {
    {"version", RFSM_TYPE_INT, "The version of this format.", .min = 1, .max = 1},
    RFSM_OPTIONAL(RfsmPolicy, workflow, TEXT,
                  "A workflow's name, or its path from this file's folder."),
    {"writer", RFSM_TYPE_ONE_OF, "The agent that writes.", .fields = role_forms},
    {"reviewer", RFSM_TYPE_ONE_OF, "The agent that reviews.", .fields = role_forms},
    {"agents", RFSM_TYPE_MAP, "Agents by name.", .item = &agent_field, .storage = RFSM_IN_PLACE,
     .offset = offsetof(RfsmPolicy, agents), .width = G_SIZEOF_MEMBER(RfsmPolicy, agents)},
    RFSM_OPTIONAL(RfsmPolicy, budget, OBJECT(RfsmBudget), "Ceilings, which are also the defaults."),
    RFSM_OPTIONAL(RfsmPolicy, wait_for_limits, DURATION,
                  "How long a run may sleep through limits and outages. By default it pauses."),
    RFSM_OPTIONAL(RfsmPolicy, protected, TEXTS, "Paths that are protected in every repository."),
    RFSM_OPTIONAL(RfsmPolicy, instructions, TEXTS,
                  "Rules that the agents are told in every repository."),
    RFSM_OPTIONAL(RfsmPolicy, floor, JSON(MAP),
                  "By action, a guard that must hold before it in any workflow.",
                  .item = &rfsm_field_text),
    RFSM_OPTIONAL(RfsmPolicy, pass_env, TEXTS, "Environment variables to pass into the sandbox."),
    {"sandbox", RFSM_TYPE_ONE_OF, "`off`, or settings.",
     .fields = RFSM_FIELDS({"switch", RFSM_TYPE_BOOL},
                           {"word", RFSM_TYPE_ENUM, .values = RFSM_STRINGS("on", "off")},
                           {"map", RFSM_TYPE_OBJECT, .fields = RFSM_TABLE(RfsmPolicySandbox)})},
    RFSM_OPTIONAL(RfsmPolicy, allow_executables, TEXTS,
                  "The only programs that set-up and tests may start."),
    RFSM_OPTIONAL(RfsmPolicy, keep, NUMBER,
                  "Gigabytes of environments and checkouts to keep between runs. Default 20."),
    RFSM_OPTIONAL(RfsmPolicy, container, OBJECT(RfsmContainer),
                  "Run set-up and tests in this container."),
    RFSM_OPTIONAL(RfsmPolicy, targets, MAP(RfsmTargetEntry),
                  "Other machines by name, for --target."),
    {"notify", RFSM_TYPE_ONE_OF, "A command to run when a run ends or waits for you.",
     .fields = RFSM_FIELDS({"shell", RFSM_TYPE_TEXT},
                           {"argv", RFSM_TYPE_LIST, .item = &rfsm_field_text})},
    RFSM_OPTIONAL(RfsmPolicy, forges, MAP(RfsmForgeSettings), "Forges by name."),
    RFSM_OPTIONAL(RfsmPolicy, commit, OBJECT(RfsmCommitStyle),
                  "Overrides the repository's, key by key."),
    RFSM_OPTIONAL(RfsmPolicy, merge_request, OBJECT(RfsmMergeRequest),
                  "Overrides the repository's, key by key."),
    RFSM_OPTIONAL(RfsmPolicy, mcp, OBJECT(RfsmPolicyMcp), "What assistants may do through MCP."),
    {0},
};

const RfsmField rfsm_policy_field = {"policy", RFSM_TYPE_OBJECT, "A user's policy for rfsm.",
                                     .fields = RFSM_TABLE(RfsmPolicy)};

char *rfsm_policy_path(void)
{
    return g_build_filename(rfsm_config_folder(), "config.yaml", NULL);
}

static bool check_role(const RfsmDocument *document, const char *key, RfsmError **err)
{
    cJSON *role = rfsm_json_get(document->root, key);
    if (!cJSON_IsObject(role))
        return true;
    cJSON *name = cJSON_DetachItemFromObjectCaseSensitive(role, "agent");
    bool ok = rfsm_fields_check(&agent_field, role, document, err);
    if (name)
        rfsm_json_put(role, "agent", name);
    return ok;
}

static bool expand_paths(const RfsmDocument *document, const char *key, RfsmError **err)
{
    const cJSON *paths = rfsm_json_get(document->root, key);
    for (cJSON *path = paths ? paths->child : NULL; path; path = path->next) {
        if (g_str_has_prefix(path->valuestring, "~/")) {
            g_autofree char *full = g_build_filename(g_get_home_dir(), path->valuestring + 2, NULL);
            cJSON_SetValuestring(path, full);
        }
        if (!g_path_is_absolute(path->valuestring))
            return rfsm_document_fail(document, paths, err, "start it with / or ~/",
                                      "'%s' in '%s' is not an absolute path", path->valuestring,
                                      key);
    }
    return true;
}

static bool check_names(const RfsmDocument *document, RfsmError **err)
{
    const cJSON *names = rfsm_json_get(document->root, "pass_env");
    RFSM_JSON_EACH (name, names)
        if (!g_regex_match_simple("^[A-Za-z_]\\w*$", name->valuestring, 0, 0))
            return rfsm_document_fail(document, names, err,
                                      "list names only, such as [HTTPS_PROXY, NO_PROXY]; their "
                                      "values come from your environment",
                                      "an item of 'pass_env' is not the name of a variable");
    return true;
}

static bool check_hosts(const RfsmDocument *document, RfsmError **err)
{
    RFSM_EACH (key, RFSM_STRINGS("sandbox", "writer", "reviewer"))
        if (!rfsm_config_check_hosts(document, rfsm_json_get(document->root, key), err))
            return false;
    RFSM_JSON_EACH (agent, rfsm_json_get(document->root, "agents"))
        if (!rfsm_config_check_hosts(document, agent, err))
            return false;
    return true;
}

static RfsmPolicy *read_policy(RfsmPool *pool, const cJSON *root, RfsmError **err)
{
    RfsmPolicy *policy = RFSM_READ(pool, RfsmPolicy, root, err);
    if (!policy)
        return NULL;
    policy->writer = rfsm_config_role(pool, rfsm_json_get(root, "writer"));
    policy->reviewer = rfsm_config_role(pool, rfsm_json_get(root, "reviewer"));
    const cJSON *sandbox = rfsm_json_get(root, "sandbox");
    if (cJSON_IsObject(sandbox))
        policy->sandbox = *RFSM_READ(pool, RfsmPolicySandbox, sandbox, NULL);
    else if (cJSON_IsBool(sandbox))
        policy->sandbox.enabled = (RfsmMaybeBool){true, cJSON_IsTrue(sandbox)};
    const RfsmPlanCommand *notify = rfsm_config_command(pool, rfsm_json_get(root, "notify"));
    policy->notify = notify ? notify->argv : NULL;
    RFSM_EACH (target, policy->targets)
        ((RfsmTargetSettings *)target)->name = target->key;
    return policy;
}

RfsmPolicy *rfsm_policy_load(RfsmPool *pool, RfsmError **err)
{
    g_autofree char *path = rfsm_policy_path();
    g_autoptr(RfsmError) cause = NULL;
    g_autofree char *text = rfsm_file_read_text(path, RFSM_CONFIG_MAX_BYTES, &cause);
    if (!text) {
        g_autofree char *twin = g_build_filename(rfsm_config_folder(), "config.yml", NULL);
        if (cause->code != RFSM_ERROR_NOT_FOUND || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            rfsm_error_pass(err, &cause);
        else if (g_file_test(twin, G_FILE_TEST_EXISTS))
            rfsm_fail(err, RFSM_ERROR_INVALID, "rename it to config.yaml", "%s is not read", twin);
        else
            return RFSM_NEW(pool, RfsmPolicy, 0);
        return NULL;
    }
    const RfsmDocument *document =
        rfsm_config_parse_versioned(pool, &rfsm_policy_field, text, path, err);
    if (!document || !check_role(document, "writer", err) ||
        !check_role(document, "reviewer", err) || !expand_paths(document, "sandbox.bind", err) ||
        !expand_paths(document, "sandbox.write", err) || !check_names(document, err) ||
        !check_hosts(document, err) || !rfsm_config_check_globs(document, "protected", err))
        return NULL;
    return read_policy(pool, document->root, err);
}

void rfsm_policy_apply(RfsmPool *pool, const RfsmPolicy *policy, RfsmPlan *plan)
{
    plan->sandbox = (RfsmPlanSandbox){
        .enabled = RFSM_OR(policy->sandbox.enabled, true),
        .bind = rfsm_config_merge(pool, NULL, policy->sandbox.bind),
        .write = rfsm_config_merge(pool, NULL, policy->sandbox.write),
        .pass_env = rfsm_config_merge(pool, NULL, policy->pass_env),
        .allow = policy->allow_executables,
        .hosts = RFSM_COUNT(policy->sandbox.hosts) ? policy->sandbox.hosts : NULL,
        .open = rfsm_same(policy->sandbox.network, "open"),
    };
    plan->container = policy->container;
    /* A plan travels in logs and packs. Of a forge it needs only the variable to withhold. */
    plan->forges = NULL;
    RFSM_EACH (forge, policy->forges)
        RFSM_APPEND(pool, plan->forges,
                    RFSM_NEW(pool, RfsmPlanForge, forge->key, forge->token_env));
}

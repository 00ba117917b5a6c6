#include "states/plan/policy.h"

#include "adapters/agents/agent.h"
#include "adapters/forge/settings.h"
#include "adapters/sandbox/policy.h"
#include "engine/base/file.h"
#include "states/plan/config.h"

/* The keys of the map are an agent's own, and `agent`; check_role() checks them. */
static const RfsmField role_forms[] = {
    {"name", RFSM_TYPE_TEXT},
    {"map", RFSM_TYPE_OBJECT, "`agent`, and any of an agent's settings for this role alone.",
     .open = true, .fields = RFSM_FIELDS({"agent", RFSM_TYPE_TEXT, "The agent's name."})},
    {0},
};

static const RfsmField sandbox_fields[] = {
    {"enabled", RFSM_TYPE_BOOL, "Default true."},
    {"bind", RFSM_TYPE_LIST, "More files, folders and sockets to show inside, read-only.",
     .item = &rfsm_field_text},
    {"write", RFSM_TYPE_LIST, "The same, writable.", .item = &rfsm_field_text},
    {0},
};

static const RfsmField mcp_fields[] = {
    {"repositories", RFSM_TYPE_LIST,
     "Folders in which `rfsm mcp control` may work, beside the one it was started in.",
     .item = &rfsm_field_text},
    {"relay_approvals", RFSM_TYPE_LIST,
     "MCP clients, by the name they give, that may pass on a person's approval without a form.",
     .item = &rfsm_field_text},
    {0},
};

static const RfsmField policy_fields[] = {
    {"version", RFSM_TYPE_INT, "The version of this format.", .min = 1, .max = 1},
    {"workflow", RFSM_TYPE_TEXT, "A workflow's name, or its path from this file's folder."},
    {"writer", RFSM_TYPE_ONE_OF, "The agent that writes.", .fields = role_forms},
    {"reviewer", RFSM_TYPE_ONE_OF, "The agent that reviews.", .fields = role_forms},
    {"agents", RFSM_TYPE_MAP, "Agents by name.", .item = &rfsm_agent_field},
    {"budget", RFSM_TYPE_OBJECT, "Ceilings, which are also the defaults.",
     .fields = rfsm_budget_fields},
    {"protected", RFSM_TYPE_LIST, "Paths that are protected in every repository.",
     .item = &rfsm_field_text},
    {"instructions", RFSM_TYPE_LIST, "Rules that the agents are told in every repository.",
     .item = &rfsm_field_text},
    {"floor", RFSM_TYPE_MAP, "By action, a guard that must hold before it in any workflow.",
     .item = &rfsm_field_text},
    {"pass_env", RFSM_TYPE_LIST, "Environment variables to pass into the sandbox.",
     .item = &rfsm_field_text},
    {"sandbox", RFSM_TYPE_ONE_OF, "`off`, or settings.",
     .fields = RFSM_FIELDS({"switch", RFSM_TYPE_BOOL},
                           {"word", RFSM_TYPE_ENUM, .values = RFSM_STRINGS("on", "off")},
                           {"map", RFSM_TYPE_OBJECT, .fields = sandbox_fields})},
    {"allow_executables", RFSM_TYPE_LIST, "The only programs that set-up and tests may start.",
     .item = &rfsm_field_text},
    {"container", RFSM_TYPE_OBJECT, "Run set-up and tests in this container.",
     .fields = rfsm_container_fields},
    {"targets", RFSM_TYPE_MAP, "Other machines by name, for --target.", .item = &rfsm_target_field},
    {"notify", RFSM_TYPE_ONE_OF, "A command to run when a run ends or waits for you.",
     .fields = RFSM_FIELDS({"shell", RFSM_TYPE_TEXT},
                           {"argv", RFSM_TYPE_LIST, .item = &rfsm_field_text})},
    {"forges", RFSM_TYPE_MAP, "Forges by name.",
     .item = &(const RfsmField){.type = RFSM_TYPE_OBJECT, .fields = rfsm_forge_fields}},
    {"merge_request", RFSM_TYPE_OBJECT, "Overrides the repository's, key by key.",
     .fields = rfsm_merge_request_fields},
    {"mcp", RFSM_TYPE_OBJECT, "What assistants may do through MCP.", .fields = mcp_fields},
    {0},
};

const RfsmField rfsm_policy_field = {"policy", RFSM_TYPE_OBJECT, "A user's policy for rfsm.",
                                     .fields = policy_fields};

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
    bool ok = rfsm_fields_check(&rfsm_agent_field, role, document, err);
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

static bool normalise_sandbox(const RfsmDocument *document, RfsmError **err)
{
    cJSON *sandbox = rfsm_json_get(document->root, "sandbox");
    if (cJSON_IsBool(sandbox)) {
        bool enabled = cJSON_IsTrue(sandbox);
        sandbox = rfsm_json_put(document->root, "sandbox", cJSON_CreateObject());
        rfsm_json_put_bool(sandbox, "enabled", enabled);
    }
    return expand_paths(document, "sandbox.bind", err) &&
           expand_paths(document, "sandbox.write", err);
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

cJSON *rfsm_policy_load(RfsmError **err)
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
            return cJSON_CreateObject();
        return NULL;
    }
    g_autoptr(RfsmDocument) document =
        rfsm_config_parse_versioned(&rfsm_policy_field, text, path, err);
    if (!document || !check_role(document, "writer", err) ||
        !check_role(document, "reviewer", err) || !normalise_sandbox(document, err) ||
        !check_names(document, err) || !rfsm_config_check_globs(document, "protected", err))
        return NULL;
    cJSON *policy = rfsm_json_copy(document->root);
    g_autoptr(cJSON) notify = cJSON_DetachItemFromObjectCaseSensitive(policy, "notify");
    g_autoptr(cJSON) command = notify ? rfsm_config_command(notify) : NULL;
    if (command)
        rfsm_json_put_copy(policy, "notify", rfsm_json_get(command, "argv"));
    return policy;
}

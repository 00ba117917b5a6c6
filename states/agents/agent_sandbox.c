#include "states/agents/agent_sandbox.h"

#include "adapters/graph/graph.h"
#include "adapters/network/hosts.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/agents/validation.h"
#include "states/sandbox/managers.h"
#include "states/sandbox/reach.h"

enum { MAX_CONFIG_BYTES = 1 << 20 };

static const RfsmField server_field = {
    .type = RFSM_TYPE_OBJECT,
    .open = true,
    .fields = RFSM_FIELDS({"command", RFSM_TYPE_TEXT}, {"url", RFSM_TYPE_TEXT},
                          {"args", RFSM_TYPE_LIST, .item = &rfsm_field_text},
                          {"env", RFSM_TYPE_MAP, .item = &rfsm_field_text},
                          {"headers", RFSM_TYPE_MAP, .item = &rfsm_field_text}),
};

static const RfsmField config_field = {
    .type = RFSM_TYPE_OBJECT,
    .open = true,
    .fields = RFSM_FIELDS({"mcpServers", RFSM_TYPE_MAP, .item = &server_field}),
};

char *rfsm_base_file(const RfsmPlan *plan, RfsmStore *store, const char *path, size_t limit,
                     RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    size_t length = 0;
    g_autofree char *bytes =
        rfsm_store_read(store, plan->base.commit, path, limit, &length, &cause);
    if (bytes)
        return rfsm_file_decode(bytes, length, path, err);
    if (cause->code == RFSM_ERROR_NOT_FOUND)
        return g_strdup("");
    return RFSM_NULL(rfsm_error_pass(err, &cause));
}

static cJSON *read_project_config(const RfsmPlan *plan, RfsmError **err)
{
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    g_autofree char *text =
        store ? rfsm_base_file(plan, store, ".mcp.json", MAX_CONFIG_BYTES, err) : NULL;
    if (!text)
        return NULL;
    g_autoptr(cJSON) config =
        *g_strstrip(text) ? rfsm_json_parse(text, strlen(text), err) : cJSON_CreateObject();
    if (config && rfsm_fields_check(&config_field, config, NULL, err))
        return g_steal_pointer(&config);
    rfsm_error_prefix(err, ".mcp.json: ");
    return RFSM_NULL(rfsm_error_hint(err, "mend that file and commit it"));
}

/* A name becomes part of a list of tools in an argument, and of each tool's name at the vendor. */
static char *plain_name(const char *name)
{
    return g_strcanon(g_strconcat(g_ascii_isalnum(*name) ? "" : "mcp", name, NULL),
                      G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", '_');
}

static void add_server(cJSON *servers, const cJSON *list, const cJSON *server)
{
    g_autofree char *name = plain_name(server->string);
    bool shared = false;
    RFSM_JSON_EACH (other, g_str_equal(name, server->string) ? NULL : list) {
        g_autofree char *others = plain_name(other->string);
        shared |= other != server && g_str_equal(name, others);
    }
    g_autofree char *digest = rfsm_text_sha256(server->string, strlen(server->string));
    g_autofree char *marked = g_strdup_printf("%s-%.6s", name, digest);
    rfsm_json_put_copy(servers, shared ? marked : name, server);
}

/* Only the user's own servers have files lent to them: a repository could name any file. */
static void lend_server(RfsmSandbox *sandbox, const cJSON *server)
{
    const char *words[] = {rfsm_json_text(server, "command"),
                           cJSON_GetStringValue(rfsm_json_first(rfsm_json_get(server, "args")))};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i] && g_path_is_absolute(words[i]))
            rfsm_sandbox_lend_program(sandbox, words[i]);
}

/* As with files, only the user's own servers are taken at their word: one that the repository
 * describes must be at a public address. */
static void reach_server(RfsmSandbox *sandbox, const cJSON *server, bool own)
{
    RfsmPassage *passage = sandbox->passage;
    g_autofree char *text = rfsm_json_canonical(server);
    RfsmTexts *hosts = !passage ? NULL : own ? &passage->named : &passage->public;
    if (hosts)
        RFSM_EXTEND(sandbox->pool, *hosts, rfsm_hosts_in(sandbox->pool, text));
}

static bool add_allowed(cJSON *servers, const RfsmAgent *agent, const cJSON *project,
                        RfsmSandbox *sandbox, RfsmError **err)
{
    g_autoptr(cJSON) personal = rfsm_provider_of(agent)->servers(agent, err);
    if (!personal)
        return false;
    RFSM_EACH (name, agent->mcp_allow) {
        const cJSON *own = cJSON_GetObjectItemCaseSensitive(personal, name);
        const cJSON *server = own ? own : cJSON_GetObjectItemCaseSensitive(project, name);
        if (!cJSON_IsObject(server))
            return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "define it there, or remove the name",
                             "`mcp_allow` names the MCP server '%s', which is neither in your own "
                             "%s config nor in the base's .mcp.json",
                             name, agent->provider);
        add_server(servers, own ? personal : project, server);
        if (own && sandbox) {
            lend_server(sandbox, own);
            reach_server(sandbox, own, true);
        }
    }
    return true;
}

static void add_graph(cJSON *servers, RfsmSandbox *sandbox)
{
    g_autofree char *ctags = rfsm_graph_find_ctags();
    g_autofree char *self = rfsm_process_installed();
    /* Within the project, the checkout would supply the program. */
    if (!ctags || !self || rfsm_path_is_within(self, sandbox->root))
        return;
    g_autofree char *folder = g_path_get_dirname(self);
    rfsm_sandbox_lend_folder(sandbox, folder);
    rfsm_sandbox_lend_program(sandbox, self);
    cJSON *graph = rfsm_json_put(servers, "graph", cJSON_CreateObject());
    rfsm_json_put_text(graph, "command", self);
    rfsm_json_put(graph, "args",
                  rfsm_json_from_strv(RFSM_STRINGS("mcp", "graph", "--root", sandbox->root)));
}

cJSON *rfsm_agent_mcp_servers(const RfsmPlan *plan, const RfsmAgent *agent, bool writes,
                              RfsmSandbox *sandbox, RfsmError **err)
{
    g_autoptr(cJSON) servers = cJSON_CreateObject();
    if (!rfsm_provider_of(agent)->servers)
        return g_steal_pointer(&servers);
    bool chosen = RFSM_COUNT(agent->mcp_allow) > 0;
    g_autoptr(cJSON) config =
        writes || chosen ? read_project_config(plan, err) : cJSON_CreateObject();
    if (!config)
        return NULL;
    if (sandbox && RFSM_OR(agent->graph, true))
        add_graph(servers, sandbox);
    const cJSON *project = rfsm_json_get(config, "mcpServers");
    RFSM_JSON_EACH (server, writes ? project : NULL)
        add_server(servers, project, server);
    if (chosen && !add_allowed(servers, agent, project, sandbox, err))
        return NULL;
    return g_steal_pointer(&servers);
}

RfsmTalk *rfsm_agent_sandbox_open(RfsmPool *pool, const RfsmSandboxSpec *spec,
                                  const RfsmAgent *agent, const char *folder,
                                  const char *validation, RfsmError **err)
{
    bool writes = spec->role == RFSM_ROLE_WRITER;
    RfsmSandbox *sandbox = rfsm_role_sandbox(pool, spec, err);
    if (!sandbox)
        return NULL;
    rfsm_reach_agent(sandbox, spec, agent);
    cJSON *servers = spec->checkout && !sandbox->target
                         ? rfsm_agent_mcp_servers(spec->plan, agent, writes, sandbox, err)
                         : cJSON_CreateObject();
    if (!rfsm_pool_json(pool, servers))
        return NULL;
    RFSM_JSON_EACH (server, servers)
        reach_server(sandbox, server, false);
    if (validation)
        rfsm_validation_offer(validation, sandbox,
                              rfsm_provider_of(agent)->servers ? servers : NULL);
    RfsmTalk *talk =
        rfsm_talk_new(pool, &(RfsmTalkPlace){agent, writes, sandbox, folder, servers}, err);
    if (!talk || !sandbox->passage)
        return talk;
    RFSM_EXTEND(pool, sandbox->passage->named, rfsm_talk_hosts(talk));
    rfsm_managers_offer(sandbox->passage, spec->plan,
                        rfsm_pool_text(pool, rfsm_json_canonical(servers)));
    return talk;
}

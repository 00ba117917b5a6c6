/* Revision 2026-07-28, which has no handshake: each request says who asks, and in what revision. */
#include "tools/mcp/session.h"

#define RESERVED(name) "io.modelcontextprotocol/" name

static const char revision[] = "2026-07-28";

/* These keys have dots, so they cannot be part of a path. */
static const cJSON *meta(const cJSON *request, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(rfsm_json_get(request, "params._meta"), key);
}

const char *rfsm_mcp_stateless_version(const cJSON *request)
{
    return cJSON_GetStringValue(meta(request, RESERVED("protocolVersion")));
}

bool rfsm_mcp_is_stateless(RfsmMcpSession *session, const cJSON *request)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    const char *version = rfsm_mcp_stateless_version(request);
    /* After a handshake, nothing that a request carries can give its client another name. */
    if (session->greeted || (version && rfsm_mcp_has_sessions(version)))
        return false;
    return meta(request, RESERVED("protocolVersion")) ||
           meta(request, RESERVED("clientCapabilities")) ||
           rfsm_json_is(request, "method", "server/discover");
}

RfsmMcpClient rfsm_mcp_stateless_client(const cJSON *request)
{
    return rfsm_mcp_client_of(meta(request, RESERVED("clientInfo")),
                              meta(request, RESERVED("clientCapabilities")));
}

cJSON *rfsm_mcp_stateless_versions(void)
{
    cJSON *list = rfsm_json_from_strv(rfsm_mcp_session_versions);
    cJSON_InsertItemInArray(list, 0, cJSON_CreateString(revision));
    return list;
}

cJSON *rfsm_mcp_stateless_refusal(const cJSON *request)
{
    const char *version = rfsm_mcp_stateless_version(request);
    if (version && !g_str_equal(version, revision)) {
        cJSON *refusal =
            rfsm_mcp_refusal(request, RFSM_RPC_UNSUPPORTED_VERSION, "Unsupported protocol version");
        cJSON *data = rfsm_mcp_object("supported", rfsm_mcp_stateless_versions());
        rfsm_json_put_text(data, "requested", version);
        rfsm_json_put(rfsm_json_get(refusal, "error"), "data", data);
        return refusal;
    }
    if (version && cJSON_IsObject(meta(request, RESERVED("clientCapabilities"))))
        return NULL;
    return rfsm_mcp_refusal(
        request, RFSM_RPC_INVALID_PARAMS,
        "_meta needs " RESERVED("protocolVersion") " and " RESERVED("clientCapabilities"));
}

cJSON *rfsm_mcp_stateless_stamp(const RfsmMcpServer *server, cJSON *result, const char *type)
{
    rfsm_json_put_text(result, "resultType", type);
    rfsm_json_put(result, "_meta",
                  rfsm_mcp_object(RESERVED("serverInfo"), rfsm_mcp_server_info(server)));
    return result;
}

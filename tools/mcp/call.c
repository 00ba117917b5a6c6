/* A tool call in progress: its turn, its waits and its result. */
#include "tools/mcp/call.h"

#include <errno.h>
#include <unistd.h>

#include "engine/base/interrupt.h"
#include "tools/ops/failure.h"

enum { GLANCE_MS = 100, BEAT_MS = 500, PROGRESS_MS = 10 * 1000 };

typedef RfsmMcpRunning Call;

/* Held by the one tool that is running, so that tools need no locks of their own. */
static GMutex turn;

static void pass_turn(const Call *call, void (*pass)(GMutex *mutex))
{
    if (!call->session->server->concurrent)
        pass(&turn);
}

const void *rfsm_mcp_read_args(const RfsmMcpCall *call, size_t size)
{
    RfsmField form = rfsm_mcp_arguments(call->tool);
    form.size = size;
    return rfsm_table_read(call->pool, &form, call->args, NULL);
}

const char *rfsm_mcp_client(const RfsmMcpCall *call)
{
    return ((const Call *)call)->client.name;
}

void rfsm_mcp_calls_cancel(RfsmMcpSession *session, const cJSON *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    for (GList *link = session->calls; link; link = link->next) {
        Call *call = link->data;
        call->cancelled |= cJSON_Compare(id, rfsm_json_get(call->request, "id"), true);
    }
    g_cond_broadcast(&session->changed);
}

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

bool rfsm_mcp_tell(Call *call, const char *method, int64_t id, cJSON *params)
{
    g_autoptr(cJSON) message = rfsm_mcp_object("params", params);
    rfsm_json_put_text(message, "jsonrpc", "2.0");
    rfsm_json_put_text(message, "method", method);
    if (id)
        rfsm_json_put_int(message, "id", id);
    return rfsm_mcp_send(call->outlet, message);
}

/* Progress is what keeps a client from timing a long wait out. */
static void report_progress(Call *call)
{
    const cJSON *token = rfsm_json_get(call->request, "params._meta.progressToken");
    if (!token || (now_ms() - call->began_ms) / PROGRESS_MS <= call->reports)
        return;
    cJSON *params = rfsm_mcp_object("progressToken", rfsm_json_copy(token));
    rfsm_json_put_int(params, "progress", ++call->reports);
    rfsm_mcp_tell(call, "notifications/progress", 0, params);
}

/* A stateless client cancels by closing its stream, which shows only when it is written to. */
static bool has_hung_up(Call *call)
{
    if (!call->stateless || !call->outlet.events || now_ms() - call->beat_ms < BEAT_MS)
        return false;
    call->beat_ms = now_ms();
    return write(call->outlet.fd, ":\n\n", 3) < 0 && errno == EPIPE;
}

bool rfsm_mcp_sleep(RfsmMcpCall *shown, int64_t ms)
{
    Call *call = (Call *)shown;
    RfsmMcpSession *session = call->session;
    bool wanted = true, settled = false;
    pass_turn(call, g_mutex_unlock);
    for (int64_t end = now_ms() + ms; wanted && !settled && now_ms() < end;) {
        if (!call->parked)
            report_progress(call);
        bool gone = !call->parked && has_hung_up(call);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
        call->cancelled |= gone;
        /* A signal handler cannot wake a condition, so look at the interrupt flag often. */
        if (!call->answer)
            g_cond_wait_until(&session->changed, &session->lock,
                              MIN(end, now_ms() + GLANCE_MS) * 1000);
        wanted = !call->cancelled && !rfsm_interrupt_signal();
        settled = call->question && (call->answer || session->closed);
    }
    pass_turn(call, g_mutex_lock);
    return wanted;
}

void rfsm_mcp_attach(RfsmMcpCall *call, const char *uri, const char *mime, const void *bytes,
                     size_t length)
{
    g_autofree char *encoded = g_base64_encode(bytes, length);
    bool image = g_str_has_prefix(mime, "image/");
    cJSON *item = rfsm_json_add_object(((Call *)call)->attachments);
    rfsm_json_put_text(item, "type", image ? "image" : "resource");
    if (!image) {
        item = cJSON_AddObjectToObject(item, "resource");
        rfsm_json_put_text(item, "uri", uri);
    }
    rfsm_json_put_text(item, "mimeType", mime);
    rfsm_json_put_text(item, image ? "data" : "blob", encoded);
}

static cJSON *run_tool(Call *call, RfsmError **err)
{
    const cJSON *given = rfsm_json_get(call->request, "params.arguments");
    g_autoptr(cJSON) args = given ? rfsm_json_copy(given) : cJSON_CreateObject();
    call->shown.args = args;
    RfsmField field = rfsm_mcp_arguments(call->shown.tool);
    if (!rfsm_fields_check(&field, args, NULL, err))
        return NULL;
    pass_turn(call, g_mutex_lock);
    cJSON *result = call->shown.tool->run(&call->shown, err);
    pass_turn(call, g_mutex_unlock);
    return result;
}

/* A failure is a result too, so that the model reads it and can put it right. */
static cJSON *result_of(Call *call)
{
    g_autoptr(RfsmError) error = NULL;
    cJSON *value = run_tool(call, &error);
    cJSON *result = rfsm_mcp_object("isError", cJSON_CreateBool(!value));
    if (!value)
        value = rfsm_failure_json(error, true);
    rfsm_json_put(result, "structuredContent", value);

    g_autofree char *text = rfsm_json_canonical(value);
    cJSON *content = cJSON_AddArrayToObject(result, "content");
    cJSON *item = rfsm_json_add_object(content);
    rfsm_json_put_text(item, "type", "text");
    rfsm_json_put_text(item, "text", text);
    while (call->attachments->child)
        cJSON_AddItemToArray(content, cJSON_DetachItemFromArray(call->attachments, 0));
    return call->stateless ? rfsm_mcp_stateless_stamp(call->session->server, result, "complete")
                           : result;
}

static const RfsmMcpTool *find_tool(const RfsmMcpServer *server, const char *name)
{
    for (const RfsmMcpTool *tool = server->tools; tool->name; tool++)
        if (g_str_equal(tool->name, name) && rfsm_mcp_offers(server, tool))
            return tool;
    return NULL;
}

/* Takes `request` and `outlet`. */
static void run_call(RfsmMcpSession *session, const RfsmMcpTool *tool, bool stateless,
                     cJSON *request, RfsmMcpOutlet outlet)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Call call = {{tool, session->server->user, pool},
                 session,
                 .stateless = stateless,
                 .attachments = rfsm_pool_json(pool, cJSON_CreateArray()),
                 .began_ms = now_ms(),
                 .beat_ms = now_ms(),
                 .request = request,
                 .outlet = outlet};
    g_mutex_lock(&session->lock);
    call.client = stateless ? rfsm_mcp_stateless_client(request) : session->client;
    session->calls = g_list_prepend(session->calls, &call);
    g_mutex_unlock(&session->lock);

    g_autoptr(cJSON) result = result_of(&call);

    g_mutex_lock(&session->lock);
    session->calls = g_list_remove(session->calls, &call);
    g_mutex_unlock(&session->lock);
    if (!call.parked)
        rfsm_mcp_send_last(call.outlet,
                           call.cancelled ? NULL
                                          : rfsm_mcp_reply(call.request, g_steal_pointer(&result)));
    cJSON_Delete(call.request);
}

void rfsm_mcp_session_call(RfsmMcpSession *session, cJSON *message, RfsmMcpOutlet outlet)
{
    const char *name = rfsm_json_text_or(message, "params.name", "");
    const RfsmMcpTool *tool = find_tool(session->server, name);
    bool stateless = rfsm_mcp_is_stateless(session, message);
    cJSON *refusal = stateless ? rfsm_mcp_stateless_refusal(message) : NULL;
    if (!refusal && !tool) {
        g_autofree char *why = g_strdup_printf("Unknown tool: %.100s", name);
        refusal = rfsm_mcp_refusal(message, RFSM_RPC_INVALID_PARAMS, why);
    }
    if (!refusal && stateless && rfsm_json_get(message, "params.requestState")) {
        if (rfsm_mcp_form_return(session, message, outlet))
            return;
        refusal = rfsm_mcp_refusal(
            message, RFSM_RPC_INVALID_PARAMS,
            "That form is not open for this call, so its answer decided nothing. Call again.");
    }
    if (!refusal) {
        run_call(session, tool, stateless, message, outlet);
        return;
    }
    rfsm_mcp_send_last(outlet, refusal);
    cJSON_Delete(message);
}

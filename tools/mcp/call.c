/* A tool call in progress: its turn, its waits, its question to the person, and its result. */
#include "tools/mcp/session.h"

#include "engine/base/interrupt.h"
#include "tools/ops/failure.h"

enum { GLANCE_MS = 100, PROGRESS_MS = 10 * 1000, QUESTION_MS = 15 * 60 * 1000 };

typedef struct Call {
    RfsmMcpCall shown; /* first, so that a tool's pointer to it is one to the whole */
    RfsmMcpSession *session;
    RfsmMcpOutlet outlet;
    const cJSON *request;
    cJSON *attachments;
    int64_t began_ms, reports;

    /* Under the session's lock. */
    bool cancelled;
    int64_t question; /* the id of the one that is open, or 0 */
    cJSON *answer;
} Call;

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
    RfsmMcpSession *session = ((const Call *)call)->session;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    return rfsm_or(session->client, "");
}

void rfsm_mcp_calls_answer(RfsmMcpSession *session, const cJSON *response)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    for (GList *link = session->calls; link; link = link->next) {
        Call *call = link->data;
        if (call->question && !call->answer && call->question == rfsm_json_int(response, "id", 0))
            call->answer = rfsm_json_copy(response);
    }
    g_cond_broadcast(&session->changed);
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

/* Sends a request, or with an `id` of 0 a notification. Takes `params`. */
static bool tell(Call *call, const char *method, int64_t id, cJSON *params)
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
    tell(call, "notifications/progress", 0, params);
}

bool rfsm_mcp_sleep(RfsmMcpCall *shown, int64_t ms)
{
    Call *call = (Call *)shown;
    RfsmMcpSession *session = call->session;
    bool wanted = true, settled = false;
    pass_turn(call, g_mutex_unlock);
    for (int64_t end = now_ms() + ms; wanted && !settled && now_ms() < end;) {
        report_progress(call);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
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

static cJSON *question_form(const char *message)
{
    /* A choice with no default: a form that is sent untouched decides nothing. */
    static const char schema[] =
        "{\"type\": \"object\", \"required\": [\"decision\"], \"properties\": {\"decision\":"
        " {\"type\": \"string\", \"title\": \"Your decision\", \"enum\": [\"approve\", "
        "\"decline\"]}}}";
    cJSON *params = rfsm_mcp_object("requestedSchema", cJSON_Parse(schema));
    rfsm_json_put_text(params, "message", message);
    return params;
}

RfsmMcpAnswer rfsm_mcp_elicit(RfsmMcpCall *shown, const char *message)
{
    Call *call = (Call *)shown;
    RfsmMcpSession *session = call->session;
    g_mutex_lock(&session->lock);
    int64_t id = call->question = session->can_elicit ? ++session->questions : 0;
    g_mutex_unlock(&session->lock);
    if (!id)
        return RFSM_MCP_UNANSWERED;

    bool wanted = tell(call, "elicitation/create", id, question_form(message)) &&
                  rfsm_mcp_sleep(shown, QUESTION_MS);

    g_mutex_lock(&session->lock);
    g_autoptr(cJSON) answer = g_steal_pointer(&call->answer);
    call->question = 0;
    g_mutex_unlock(&session->lock);

    if (!answer)
        tell(call, "notifications/cancelled", 0,
             rfsm_mcp_object("requestId", cJSON_CreateNumber((double)id)));
    /* Clients that run unattended refuse every form, and that is not a person's "no". */
    if (!wanted || !rfsm_json_is(answer, "result.action", "accept"))
        return RFSM_MCP_UNANSWERED;
    if (rfsm_json_is(answer, "result.content.decision", "approve"))
        return RFSM_MCP_YES;
    return rfsm_json_is(answer, "result.content.decision", "decline") ? RFSM_MCP_NO
                                                                      : RFSM_MCP_UNANSWERED;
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
    return result;
}

static const RfsmMcpTool *find_tool(const RfsmMcpServer *server, const char *name)
{
    for (const RfsmMcpTool *tool = server->tools; tool->name; tool++)
        if (g_str_equal(tool->name, name) && rfsm_mcp_offers(server, tool))
            return tool;
    return NULL;
}

void rfsm_mcp_session_call(RfsmMcpSession *session, const cJSON *message, RfsmMcpOutlet outlet)
{
    const char *name = rfsm_json_text_or(message, "params.name", "");
    const RfsmMcpTool *tool = find_tool(session->server, name);
    if (!tool) {
        g_autofree char *why = g_strdup_printf("Unknown tool: %.100s", name);
        g_autoptr(cJSON) refusal = rfsm_mcp_refusal(message, RFSM_RPC_INVALID_PARAMS, why);
        rfsm_mcp_send(outlet, refusal);
        return;
    }
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(cJSON) attachments = cJSON_CreateArray();
    Call call = {
        {tool, session->server->user, pool}, session, outlet, message, attachments, now_ms()};
    g_mutex_lock(&session->lock);
    session->calls = g_list_prepend(session->calls, &call);
    g_mutex_unlock(&session->lock);

    g_autoptr(cJSON) reply = rfsm_mcp_reply(message, result_of(&call));

    g_mutex_lock(&session->lock);
    session->calls = g_list_remove(session->calls, &call);
    g_mutex_unlock(&session->lock);
    if (!call.cancelled)
        rfsm_mcp_send(outlet, reply);
}

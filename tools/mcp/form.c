/* A question to the person. A client with a session is sent it as a request. A stateless one gets
 * it as an interim result, and repeats its call with the answer; meanwhile the call stays parked.
 * Either way, an answer reaches only the call that asked, once, and no tool runs twice. */
#include "tools/mcp/call.h"

/* A stateless client need not say that it has given up, and each parked call holds a thread. */
enum { QUESTION_MS = 15 * 60 * 1000, MAX_PARKED = RFSM_MCP_THREADS / 2 };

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

/* Under the session's lock. Whatever it is given, the form is then closed. */
static void hand_answer(RfsmMcpRunning *call, const cJSON *answer)
{
    call->answer = answer ? rfsm_json_copy(answer) : cJSON_CreateObject();
    call->ticket = NULL;
    g_cond_broadcast(&call->session->changed);
}

void rfsm_mcp_calls_answer(RfsmMcpSession *session, const cJSON *response)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    for (GList *link = session->calls; link; link = link->next) {
        RfsmMcpRunning *call = link->data;
        if (!call->stateless && call->question && !call->answer &&
            call->question == rfsm_json_int(response, "id", 0))
            hand_answer(call, rfsm_json_get(response, "result"));
    }
}

/* Who asks for what, as one text. */
static char *errand_of(const cJSON *request)
{
    RfsmMcpClient client = rfsm_mcp_stateless_client(request);
    g_autoptr(cJSON) errand = rfsm_mcp_object("client", cJSON_CreateString(client.name));
    rfsm_json_put_bool(errand, "forms", client.can_elicit);
    rfsm_json_put_copy(errand, "tool", rfsm_json_get(request, "params.name"));
    rfsm_json_put_copy(errand, "arguments", rfsm_json_get(request, "params.arguments"));
    return rfsm_json_canonical(errand);
}

bool rfsm_mcp_form_return(RfsmMcpSession *session, cJSON *request, RfsmMcpOutlet outlet)
{
    g_autofree char *errand = errand_of(request);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    for (GList *link = session->calls; link; link = link->next) {
        RfsmMcpRunning *call = link->data;
        if (!call->ticket || !rfsm_json_is(request, "params.requestState", call->ticket) ||
            !g_str_equal(errand, call->errand))
            continue;
        call->request = request;
        call->outlet = outlet;
        hand_answer(call, rfsm_json_get(request, "params.inputResponses.form"));
        return true;
    }
    return false;
}

/* Under the session's lock. Leaves the oldest forms unanswered. */
static void make_room(RfsmMcpSession *session)
{
    int parked = 0;
    for (GList *link = session->calls; link; link = link->next) {
        RfsmMcpRunning *call = link->data;
        if (call->ticket && ++parked >= MAX_PARKED)
            hand_answer(call, NULL);
    }
}

static bool park(RfsmMcpRunning *call, cJSON *form)
{
    RfsmPool *pool = call->shown.pool;
    const char *ticket = rfsm_pool_text(pool, rfsm_http_secret());
    call->errand = rfsm_pool_text(pool, errand_of(call->request));
    cJSON *asked = rfsm_mcp_object("params", form);
    rfsm_json_put_text(asked, "method", "elicitation/create");
    cJSON *result = rfsm_mcp_object("inputRequests", rfsm_mcp_object("form", asked));
    rfsm_json_put_text(result, "requestState", ticket);
    rfsm_mcp_stateless_stamp(call->session->server, result, "input_required");

    g_mutex_lock(&call->session->lock);
    make_room(call->session);
    g_autoptr(cJSON) request = g_steal_pointer(&call->request);
    RfsmMcpOutlet outlet = call->outlet;
    call->parked = true;
    call->ticket = ticket;
    g_mutex_unlock(&call->session->lock);

    return rfsm_mcp_send_last(outlet, rfsm_mcp_reply(request, result));
}

RfsmMcpAnswer rfsm_mcp_elicit(RfsmMcpCall *shown, const char *message)
{
    RfsmMcpRunning *call = (RfsmMcpRunning *)shown;
    RfsmMcpSession *session = call->session;
    g_mutex_lock(&session->lock);
    bool can = call->client.can_elicit && call->request && !call->cancelled;
    int64_t id = call->question = can ? ++session->questions : 0;
    g_mutex_unlock(&session->lock);
    if (!id)
        return RFSM_MCP_UNANSWERED;

    cJSON *form = question_form(message);
    bool put =
        call->stateless ? park(call, form) : rfsm_mcp_tell(call, "elicitation/create", id, form);
    bool wanted = put && rfsm_mcp_sleep(shown, QUESTION_MS);

    g_mutex_lock(&session->lock);
    g_autoptr(cJSON) answer = g_steal_pointer(&call->answer);
    call->ticket = NULL;
    call->question = 0;
    call->parked = call->request == NULL;
    g_mutex_unlock(&session->lock);

    if (!answer && !call->stateless)
        rfsm_mcp_tell(call, "notifications/cancelled", 0,
                      rfsm_mcp_object("requestId", cJSON_CreateNumber((double)id)));
    /* Clients that run unattended refuse every form, and that is not a person's "no". */
    if (!wanted || !rfsm_json_is(answer, "action", "accept"))
        return RFSM_MCP_UNANSWERED;
    if (rfsm_json_is(answer, "content.decision", "approve"))
        return RFSM_MCP_YES;
    return rfsm_json_is(answer, "content.decision", "decline") ? RFSM_MCP_NO : RFSM_MCP_UNANSWERED;
}

#pragma once
/* A tool call in progress. For call.c and form.c alone. */

#include "tools/mcp/session.h"

typedef struct RfsmMcpRunning {
    RfsmMcpCall shown; /* first, so that a tool's pointer to it is one to the whole */
    RfsmMcpSession *session;
    RfsmMcpClient client;
    bool stateless;
    cJSON *attachments;
    int64_t began_ms, reports, beat_ms;

    /* The request that awaits the result. While the call is `parked` there is none, and only the
     * thread that has the session's lock may touch these. */
    cJSON *request;
    RfsmMcpOutlet outlet;
    bool parked;

    /* Under the session's lock. */
    bool cancelled;
    int64_t question;   /* the number of the form that is open, or 0 */
    const char *ticket; /* what a stateless client must bring with its answer, or NULL */
    const char *errand; /* and what it must ask for again */
    cJSON *answer;
} RfsmMcpRunning;

/* Sends a request, or with an `id` of 0 a notification. Takes `params`. */
bool rfsm_mcp_tell(RfsmMcpRunning *call, const char *method, int64_t id, cJSON *params);

/* Gives a repeated request, and its outlet, to the parked call whose ticket it brings. False, and
 * takes neither, if there is none. */
bool rfsm_mcp_form_return(RfsmMcpSession *session, cJSON *request, RfsmMcpOutlet outlet);

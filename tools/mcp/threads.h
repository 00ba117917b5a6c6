#pragma once
/* The threads on which tool calls run, so that a transport can go on reading. */

#include "tools/mcp/session.h"

typedef struct RfsmMcpThreads RfsmMcpThreads;

RfsmMcpThreads *rfsm_mcp_threads_new(void);

/* Takes `message`, and an outlet for events, which is closed after the result. Safe on any thread.
 */
void rfsm_mcp_threads_call(RfsmMcpThreads *threads, RfsmMcpSession *session, cJSON *message,
                           RfsmMcpOutlet outlet);

/* Waits until every call has had its answer. */
void rfsm_mcp_threads_free(RfsmMcpThreads *threads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmMcpThreads, rfsm_mcp_threads_free)

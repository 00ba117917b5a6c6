#pragma once
/* The threads on which tool calls run, so that a transport can go on reading. */

#include "tools/mcp/session.h"

typedef struct RfsmMcpCrew RfsmMcpCrew;

RfsmMcpCrew *rfsm_mcp_crew_new(void);

/* Takes `message`, and an outlet for events, which is closed after the result. Safe on any thread.
 */
void rfsm_mcp_crew_call(RfsmMcpCrew *crew, RfsmMcpSession *session, cJSON *message,
                        RfsmMcpOutlet outlet);

/* Waits until every call has had its answer. */
void rfsm_mcp_crew_free(RfsmMcpCrew *crew);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmMcpCrew, rfsm_mcp_crew_free)

#pragma once
/* One client's conversation, whatever carries it; over HTTP, all stateless clients share one. For
 * the transports alone. */

#include "tools/mcp/mcp.h"

enum { RFSM_MCP_MAX_MESSAGE = 4 << 20, RFSM_MCP_THREADS = 16 };

typedef enum RfsmRpcCode {
    RFSM_RPC_PARSE_ERROR = -32700,
    RFSM_RPC_INVALID_REQUEST = -32600,
    RFSM_RPC_METHOD_NOT_FOUND = -32601,
    RFSM_RPC_INVALID_PARAMS = -32602,
    RFSM_RPC_HEADER_MISMATCH = -32020,
    RFSM_RPC_UNSUPPORTED_VERSION = -32022,
} RfsmRpcCode;

typedef struct RfsmMcpSession RfsmMcpSession;

/* Where messages to the client go: one to a line, or as server-sent events. */
typedef struct RfsmMcpOutlet {
    int fd;
    bool events;
} RfsmMcpOutlet;

/* Counted references, safe on any thread. */
RfsmMcpSession *rfsm_mcp_session_new(const RfsmMcpServer *server);
RfsmMcpSession *rfsm_mcp_session_ref(RfsmMcpSession *session);
void rfsm_mcp_session_unref(RfsmMcpSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmMcpSession, rfsm_mcp_session_unref)

/* Nothing more will come from the client, so no question waits for its answer. */
void rfsm_mcp_session_close(RfsmMcpSession *session);

/* One message, or NULL and the reply that refuses it. */
cJSON *rfsm_mcp_parse(const char *text, size_t length, cJSON **refusal);

/* A JSON-RPC error in answer to `request`, which may be NULL. */
cJSON *rfsm_mcp_refusal(const cJSON *request, RfsmRpcCode code, const char *message);

/* Whether it is one of the revisions that begin with `initialize`. */
bool rfsm_mcp_has_sessions(const char *version);

/* Whether a request is in a revision that has no handshake, and which one it names, if any. */
bool rfsm_mcp_is_stateless(RfsmMcpSession *session, const cJSON *request);
const char *rfsm_mcp_stateless_version(const cJSON *request);

/* NULL if such a request can be served. */
cJSON *rfsm_mcp_stateless_refusal(const cJSON *request);

/* Whether the message is a tool call. Those can take long, and go to rfsm_mcp_session_call() on a
 * thread of their own; all else goes to rfsm_mcp_session_receive(). */
bool rfsm_mcp_is_call(const cJSON *message);

/* The reply, or NULL for a message that takes none. */
cJSON *rfsm_mcp_session_receive(RfsmMcpSession *session, const cJSON *message);

/* Runs a tool, and sends its questions and its result to `outlet`. Takes both. */
void rfsm_mcp_session_call(RfsmMcpSession *session, cJSON *message, RfsmMcpOutlet outlet);

bool rfsm_mcp_send(RfsmMcpOutlet outlet, const cJSON *message);

/* Takes `message`, which may be NULL, and closes an outlet for events. */
bool rfsm_mcp_send_last(RfsmMcpOutlet outlet, cJSON *message);

/* What a client says of itself. */
typedef struct RfsmMcpClient {
    char name[64 * 4 + 1]; /* 64 characters */
    bool can_elicit;
} RfsmMcpClient;

/* The rest is not for the transports. `lock` guards all that changes. */
struct RfsmMcpSession {
    const RfsmMcpServer *server;
    char *id; /* over HTTP */
    GMutex lock;
    GCond changed;
    RfsmMcpClient client; /* once it has `greeted` */
    bool greeted, closed;
    int64_t questions; /* how many have been put; it numbers them */
    GList *calls;      /* those in progress, newest first */
};

/* Hands the calls in progress a response to a question, or a cancellation. */
void rfsm_mcp_calls_answer(RfsmMcpSession *session, const cJSON *response);
void rfsm_mcp_calls_cancel(RfsmMcpSession *session, const cJSON *id);

/* {"jsonrpc", "id", "result"}. Takes `result`. */
cJSON *rfsm_mcp_reply(const cJSON *request, cJSON *result);

extern const char *const rfsm_mcp_session_versions[];
RfsmMcpClient rfsm_mcp_client_of(const cJSON *info, const cJSON *capabilities);
cJSON *rfsm_mcp_server_info(const RfsmMcpServer *server);

RfsmMcpClient rfsm_mcp_stateless_client(const cJSON *request);
cJSON *rfsm_mcp_stateless_versions(void); /* of both kinds */

/* Adds what every stateless result has, and gives `result`. */
cJSON *rfsm_mcp_stateless_stamp(const RfsmMcpServer *server, cJSON *result, const char *type);

bool rfsm_mcp_offers(const RfsmMcpServer *server, const RfsmMcpTool *tool);
RfsmField rfsm_mcp_arguments(const RfsmMcpTool *tool);

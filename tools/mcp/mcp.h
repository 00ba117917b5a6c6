#pragma once
/* The Model Context Protocol, for every server that rfsm has. A server is a table of tools. */

#include "engine/base/table.h"
#include "tools/web/http.h"

typedef struct RfsmMcpCall RfsmMcpCall;

/* What a tool does to the world. Clients are told, and some let a reviewer use only READS. */
typedef enum RfsmMcpEffect {
    RFSM_MCP_DESTROYS, /* cannot be taken back */
    RFSM_MCP_ADDS,
    RFSM_MCP_READS,
} RfsmMcpEffect;

/* A table of tools ends with {0}. */
typedef struct RfsmMcpTool {
    const char *name;
    const char *description;
    const RfsmField *params; /* or NULL; they give both the schema and the checks */
    RfsmMcpEffect effect;
    bool open_world; /* it reaches beyond this machine */

    /* Gives an object; an error goes to the model, with its hint. Unless the server is
     * `concurrent`, one runs at a time, though not always on the same thread. */
    cJSON *(*run)(RfsmMcpCall *call, RfsmError **err);
    const void *data; /* for a `run` that serves several tools */
} RfsmMcpTool;

typedef struct RfsmMcpServer {
    const char *name;
    const char *instructions; /* for the model, or NULL */
    const RfsmMcpTool *tools;
    bool read_only;  /* has only those that are RFSM_MCP_READS */
    bool concurrent; /* its tools share nothing, so a slow one need not hold up the others */
    void *user;
} RfsmMcpServer;

/* Serves one client until standard input ends or the interrupt flag goes up. */
bool rfsm_mcp_serve_stdio(const RfsmMcpServer *server, RfsmError **err);

/* Serves streamable HTTP at the path /mcp, as rfsm_http_serve() does. */
bool rfsm_mcp_serve_http(const RfsmMcpServer *server, int port, RfsmHttpReady ready,
                         RfsmError **err);

/* What a tool sees of its call. */
struct RfsmMcpCall {
    const RfsmMcpTool *tool;
    void *user;        /* the server's */
    RfsmPool *pool;    /* of this call alone */
    const cJSON *args; /* checked against the tool's `params` */
};

/* The arguments, as the struct that those rows name. */
#define RFSM_MCP_ARGS(call, T) ((const T *)rfsm_mcp_read_args(call, sizeof(T)))
const void *rfsm_mcp_read_args(const RfsmMcpCall *call, size_t size);

/* An object with one key. Takes `value`, and gives NULL for NULL. */
cJSON *rfsm_mcp_object(const char *key, cJSON *value);

const char *rfsm_mcp_client(const RfsmMcpCall *call); /* the name that the client gave itself */

typedef enum RfsmMcpAnswer { RFSM_MCP_UNANSWERED, RFSM_MCP_NO, RFSM_MCP_YES } RfsmMcpAnswer;

/* Has the client put a yes-or-no question to its person, past the model. It stays unanswered if
 * the client cannot ask, or the form is dismissed. Other calls may run meanwhile. */
RfsmMcpAnswer rfsm_mcp_elicit(RfsmMcpCall *call, const char *message);

/* Lets other calls run for a while. False once nobody waits for the result. */
bool rfsm_mcp_sleep(RfsmMcpCall *call, int64_t ms);

/* Sends a file along with the result: as an image if `mime` is one, else as a resource. */
void rfsm_mcp_attach(RfsmMcpCall *call, const char *uri, const char *mime, const void *bytes,
                     size_t length);

#include "tools/mcp/servers.h"

#include "tools/mcp/mcp.h"
#include "tools/ops/index.h"

enum { MAX_LIMIT = 200 };

static bool doze(void *call, int64_t ms)
{
    return rfsm_mcp_sleep(call, ms);
}

static cJSON *ask(RfsmMcpCall *call, RfsmError **err)
{
    const RfsmIndexTopic *topic = call->tool->data;
    const RfsmIndexQuery *query = RFSM_MCP_ARGS(call, RfsmIndexQuery);
    return rfsm_index_ask(call->user, *topic, query, doze, call, err);
}

/* clang-format off */
#define PAGING \
    RFSM_OPTIONAL(RfsmIndexQuery, limit, INT, "How many to give; 50 by default.", .min = 1, .max = MAX_LIMIT), \
    RFSM_OPTIONAL(RfsmIndexQuery, cursor, TEXT, "The next_cursor of the page before.")
#define ASKS(topic) RFSM_MCP_READS, .run = ask, .data = &(const RfsmIndexTopic){RFSM_INDEX_##topic}
#define PATH_DOC "A file, from the project's root."
/* clang-format on */

static const RfsmField by_symbol[] = {
    RFSM_KEY(RfsmIndexQuery, symbol, TEXT, "An exact name, without its class or module."),
    PAGING,
    {0},
};

static const RfsmField by_path[] = {RFSM_KEY(RfsmIndexQuery, path, TEXT, PATH_DOC), PAGING, {0}};

static const RfsmField change = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS(
        {"path", RFSM_TYPE_TEXT, PATH_DOC, .required = true},
        {"start_line", RFSM_TYPE_INT, "Leave out both lines for the whole file.", .min = 1},
        {"end_line", RFSM_TYPE_INT, "The last line that changes.", .min = 1}),
};

static const RfsmField by_changes[] = {
    RFSM_KEY(RfsmIndexQuery, changes, JSON(LIST), "At most 100 ranges of lines.", .item = &change),
    PAGING,
    {0},
};

static const RfsmMcpTool tools[] = {
    {"graph_state",
     "Count the files, languages, definitions and imports in the project graph, and name the "
     "files that are too large for it.",
     NULL, ASKS(STATE)},
    {"find_definitions", "Find where a function, type, macro or other name is defined.", by_symbol,
     ASKS(DEFINITIONS)},
    {"find_references",
     "Find the lines that mention a name, each with the definition that it is in. They are "
     "matched by name, not by type or scope.",
     by_symbol, ASKS(REFERENCES)},
    {"file_outline", "List a file's definitions with their lines, and its imports.", by_path,
     ASKS(OUTLINE)},
    {"importers", "Find the files that include or import a file.", by_path, ASKS(IMPORTERS)},
    {"impact",
     "For lines that change, give the definitions around them, the first references to each "
     "(matched by name), and the files that import theirs.",
     by_changes, ASKS(IMPACT)},
    {0},
};

bool rfsm_mcp_serve_graph(const char *root, RfsmError **err)
{
    g_autoptr(RfsmIndex) index = rfsm_index_start(root, err);
    RfsmMcpServer server = {
        .name = "rfsm-graph",
        .instructions = "Looks up definitions, references and imports in the project's files as "
                        "they are now. References are matched by name.",
        .tools = tools,
        .user = index,
    };
    return index && rfsm_mcp_serve_stdio(&server, err);
}

#include "tools/mcp/graph.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "adapters/graph/graph.h"
#include "engine/base/interrupt.h"
#include "tools/mcp/mcp.h"

enum {
    DEFAULT_LIMIT = 50,
    MAX_LIMIT = 200,
    MAX_CHANGES = 100,
    PATIENCE_MS = 30000,
    GLANCE_MS = 20
};

typedef struct Project {
    const char *root;
    atomic_bool ready; /* until then, the rest belongs to the thread that indexes */
    RfsmGraph *graph;
    RfsmError *error; /* why there is none */
} Project;

/* A question about one symbol or path. */
typedef struct Lookup {
    const char *argument;
    cJSON *(*ask)(RfsmGraph *graph, const char *text, RfsmPage page, RfsmError **err);
} Lookup;

static void *index_project(void *data)
{
    Project *project = data;
    /* On Linux this slows only the thread and its children: the agent's own work comes first. */
    setpriority(PRIO_PROCESS, gettid(), 10);
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "rfsm", "graph", NULL);
    project->graph = rfsm_graph_open(project->root, cache, &project->error);
    /* Each question refreshes again, and reports a failure then. */
    if (project->graph)
        rfsm_graph_refresh(project->graph, NULL);
    project->ready = true;
    return NULL;
}

static RfsmGraph *current_graph(RfsmMcpCall *call, RfsmError **err)
{
    Project *project = rfsm_mcp_user(call);
    for (int waited = 0; !project->ready; waited += GLANCE_MS) {
        if (waited >= PATIENCE_MS || !rfsm_mcp_sleep(call, GLANCE_MS)) {
            rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "search the files as text, or ask again later",
                      "the project is still being indexed");
            return NULL;
        }
    }
    if (!project->graph) {
        rfsm_fail(err, project->error->code, project->error->hint, "%s", project->error->message);
        return NULL;
    }
    return rfsm_graph_refresh(project->graph, err) ? project->graph : NULL;
}

static bool read_page(const cJSON *args, RfsmPage *page, RfsmError **err)
{
    const char *cursor = rfsm_json_text_or(args, "cursor", "");
    page->limit = rfsm_json_int(args, "limit", DEFAULT_LIMIT);
    return !*cursor || g_ascii_string_to_signed(cursor, 10, 0, INT32_MAX, &page->offset, NULL) ||
           rfsm_fail(err, RFSM_ERROR_USAGE, "pass next_cursor as it was given", "unknown cursor");
}

static cJSON *state(RfsmMcpCall *call, G_GNUC_UNUSED const cJSON *args, RfsmError **err)
{
    RfsmGraph *graph = current_graph(call, err);
    return graph ? rfsm_graph_state(graph, err) : NULL;
}

static cJSON *look_up(RfsmMcpCall *call, const cJSON *args, RfsmError **err)
{
    const Lookup *lookup = rfsm_mcp_tool(call)->data;
    RfsmPage page = {0};
    RfsmGraph *graph = read_page(args, &page, err) ? current_graph(call, err) : NULL;
    return graph ? lookup->ask(graph, rfsm_json_text(args, lookup->argument), page, err) : NULL;
}

static cJSON *impact(RfsmMcpCall *call, const cJSON *args, RfsmError **err)
{
    if (rfsm_json_count(args, "changes") > MAX_CHANGES) {
        rfsm_fail(err, RFSM_ERROR_LIMIT, "ask in several calls", "over %d changes", MAX_CHANGES);
        return NULL;
    }
    RfsmPage page = {0};
    RfsmGraph *graph = read_page(args, &page, err) ? current_graph(call, err) : NULL;
    return graph ? rfsm_graph_impact(graph, rfsm_json_get(args, "changes"), page, err) : NULL;
}

/* clang-format off */
#define PAGING \
    {"limit", RFSM_TYPE_INT, "How many to give; 50 by default.", .min = 1, .max = MAX_LIMIT}, \
    {"cursor", RFSM_TYPE_TEXT, "The next_cursor of the page before."}
#define PATH {"path", RFSM_TYPE_TEXT, "A file, from the project's root.", .required = true}
/* clang-format on */

static const RfsmField by_symbol[] = {
    {"symbol", RFSM_TYPE_TEXT, "An exact name, without its class or module.", .required = true},
    PAGING,
    {0},
};

static const RfsmField by_path[] = {PATH, PAGING, {0}};

static const RfsmField change = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS(
        PATH, {"start_line", RFSM_TYPE_INT, "Leave out both lines for the whole file.", .min = 1},
        {"end_line", RFSM_TYPE_INT, "The last line that changes.", .min = 1}),
};

static const RfsmField by_changes[] = {
    {"changes", RFSM_TYPE_LIST, "At most 100 ranges of lines.", .required = true, .item = &change},
    PAGING,
    {0},
};

static const RfsmMcpTool tools[] = {
    {"graph_state",
     "Count the files, languages, definitions and imports in the project graph, and name the "
     "files that are too large for it.",
     NULL, RFSM_MCP_READS, .run = state},
    {"find_definitions", "Find where a function, type, macro or other name is defined.", by_symbol,
     RFSM_MCP_READS, .run = look_up, .data = &(const Lookup){"symbol", rfsm_graph_definitions}},
    {"find_references",
     "Find the lines that mention a name, each with the definition that it is in. They are "
     "matched by name, not by type or scope.",
     by_symbol, RFSM_MCP_READS, .run = look_up,
     .data = &(const Lookup){"symbol", rfsm_graph_references}},
    {"file_outline", "List a file's definitions with their lines, and its imports.", by_path,
     RFSM_MCP_READS, .run = look_up, .data = &(const Lookup){"path", rfsm_graph_outline}},
    {"importers", "Find the files that include or import a file.", by_path, RFSM_MCP_READS,
     .run = look_up, .data = &(const Lookup){"path", rfsm_graph_importers}},
    {"impact",
     "For lines that change, give the definitions around them, the first references to each "
     "(matched by name), and the files that import theirs.",
     by_changes, RFSM_MCP_READS, .run = impact},
    {0},
};

bool rfsm_mcp_serve_graph(const char *root, RfsmError **err)
{
    if (!g_file_test(root, G_FILE_TEST_IS_DIR))
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "check --root", "%s is not a folder", root);
    Project project = {.root = root};
    RfsmMcpServer server = {
        .name = "rfsm-graph",
        .instructions = "Looks up definitions, references and imports in the project's files as "
                        "they are now. References are matched by name.",
        .tools = tools,
        .user = &project,
    };
    GThread *indexer = g_thread_new("index", index_project, &project);
    bool ok = rfsm_mcp_serve_stdio(&server, err);

    /* An index that is half made must not keep the agent's step from ending. */
    int signal_number = rfsm_interrupt_signal();
    if (!signal_number)
        rfsm_interrupt_raise(SIGTERM);
    g_thread_join(indexer);
    if (!signal_number)
        rfsm_interrupt_clear();
    rfsm_graph_free(project.graph);
    rfsm_error_free(project.error);
    return ok;
}

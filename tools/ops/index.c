#include "tools/ops/index.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "adapters/graph/graph.h"
#include "engine/base/interrupt.h"

enum { DEFAULT_LIMIT = 50, MAX_CHANGES = 100, PATIENCE_MS = 30000, GLANCE_MS = 20 };

struct RfsmIndex {
    const char *root;
    GThread *thread;
    atomic_bool ready; /* until then, the rest belongs to that thread */
    RfsmGraph *graph;
    RfsmError *error; /* why there is none */
};

static void *index_project(void *data)
{
    RfsmIndex *index = data;
    /* On Linux this slows only the thread and its children: the agent's own work comes first. */
    setpriority(PRIO_PROCESS, gettid(), 10);
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "rfsm", "graph", NULL);
    index->graph = rfsm_graph_open(index->root, cache, &index->error);
    /* Each question refreshes again, and reports a failure then. */
    if (index->graph)
        rfsm_graph_refresh(index->graph, NULL);
    index->ready = true;
    return NULL;
}

RfsmIndex *rfsm_index_start(const char *root, RfsmError **err)
{
    if (!g_file_test(root, G_FILE_TEST_IS_DIR))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "check --root", "%s is not a folder", root));
    RfsmIndex *index = g_new0(RfsmIndex, 1);
    index->root = root;
    index->thread = g_thread_new("index", index_project, index);
    return index;
}

static bool read_page(const RfsmIndexQuery *query, RfsmPage *page, RfsmError **err)
{
    if (cJSON_GetArraySize(query->changes) > MAX_CHANGES)
        return rfsm_fail(err, RFSM_ERROR_LIMIT, "ask in several calls", "over %d changes",
                         MAX_CHANGES);
    const char *cursor = rfsm_or(query->cursor, "");
    page->limit = RFSM_OR(query->limit, DEFAULT_LIMIT);
    return !*cursor || g_ascii_string_to_signed(cursor, 10, 0, INT32_MAX, &page->offset, NULL) ||
           rfsm_fail(err, RFSM_ERROR_USAGE, "pass next_cursor as it was given", "unknown cursor");
}

static bool refresh(RfsmIndex *index, bool (*doze)(void *user, int64_t ms), void *user,
                    RfsmError **err)
{
    for (int waited = 0; !index->ready; waited += GLANCE_MS)
        if (waited >= PATIENCE_MS || !doze(user, GLANCE_MS))
            return rfsm_fail(err, RFSM_ERROR_UNAVAILABLE,
                             "search the files as text, or ask again later",
                             "the project is still being indexed");
    if (!index->graph)
        return rfsm_fail(err, index->error->code, index->error->hint, "%s", index->error->message);
    return rfsm_graph_refresh(index->graph, err);
}

cJSON *rfsm_index_ask(RfsmIndex *index, RfsmIndexTopic topic, const RfsmIndexQuery *query,
                      bool (*doze)(void *user, int64_t ms), void *user, RfsmError **err)
{
    RfsmPage page = {0};
    if (!read_page(query, &page, err) || !refresh(index, doze, user, err))
        return NULL;
    switch (topic) {
    case RFSM_INDEX_DEFINITIONS:
        return rfsm_graph_definitions(index->graph, query->symbol, page, err);
    case RFSM_INDEX_REFERENCES:
        return rfsm_graph_references(index->graph, query->symbol, page, err);
    case RFSM_INDEX_OUTLINE:
        return rfsm_graph_outline(index->graph, query->path, page, err);
    case RFSM_INDEX_IMPORTERS:
        return rfsm_graph_importers(index->graph, query->path, page, err);
    case RFSM_INDEX_IMPACT:
        return rfsm_graph_impact(index->graph, query->changes, page, err);
    default:
        return rfsm_graph_state(index->graph, err);
    }
}

void rfsm_index_free(RfsmIndex *index)
{
    if (!index)
        return;
    /* An index that is half made must not keep the agent's step from ending. */
    int signal_number = rfsm_interrupt_signal();
    if (!signal_number)
        rfsm_interrupt_raise(SIGTERM);
    g_thread_join(index->thread);
    if (!signal_number)
        rfsm_interrupt_clear();
    rfsm_graph_free(index->graph);
    rfsm_error_free(index->error);
    g_free(index);
}

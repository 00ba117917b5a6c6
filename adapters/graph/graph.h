#pragma once
/* Definitions, references and imports of the files in a folder, by way of universal-ctags. What
 * ctags says of a file is stored under its blob id, so only new content is ever parsed. */

#include "engine/base/json.h"

typedef struct RfsmGraph RfsmGraph;

/* The path of universal-ctags on PATH, or NULL: then there is no graph. g_free it. */
char *rfsm_graph_find_ctags(void);

/* `cache` is a folder for the index, which any number of graphs may share. Nothing is written in
 * `root`. One thread at a time may use the graph. */
RfsmGraph *rfsm_graph_open(const char *root, const char *cache, RfsmError **err);

/* Brings the graph up to date with the files. Gives up when the interrupt flag is raised. */
bool rfsm_graph_refresh(RfsmGraph *graph, RfsmError **err);

/* Part of a long answer. Such answers have `next_cursor`: the next page's `offset`, or null. */
typedef struct RfsmPage {
    int64_t offset, limit;
} RfsmPage;

/* Questions, each answered by an object. Paths are from the root. */
cJSON *rfsm_graph_state(RfsmGraph *graph, RfsmError **err);
cJSON *rfsm_graph_definitions(RfsmGraph *graph, const char *symbol, RfsmPage page, RfsmError **err);
cJSON *rfsm_graph_references(RfsmGraph *graph, const char *symbol, RfsmPage page, RfsmError **err);
cJSON *rfsm_graph_outline(RfsmGraph *graph, const char *path, RfsmPage page, RfsmError **err);
cJSON *rfsm_graph_importers(RfsmGraph *graph, const char *path, RfsmPage page, RfsmError **err);

/* What `changes`, a list of {path, start_line?, end_line?}, touch and who depends on that. */
cJSON *rfsm_graph_impact(RfsmGraph *graph, const cJSON *changes, RfsmPage page, RfsmError **err);

void rfsm_graph_free(RfsmGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmGraph, rfsm_graph_free)

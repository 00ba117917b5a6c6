#pragma once
/* A project's graph, indexed in the background. One thread at a time may use it. */

#include "engine/base/table.h"

typedef struct RfsmIndex RfsmIndex;

typedef enum RfsmIndexTopic {
    RFSM_INDEX_STATE,
    RFSM_INDEX_DEFINITIONS, /* of a symbol */
    RFSM_INDEX_REFERENCES,
    RFSM_INDEX_OUTLINE, /* of a path */
    RFSM_INDEX_IMPORTERS,
    RFSM_INDEX_IMPACT, /* of changes */
} RfsmIndexTopic;

typedef struct RfsmIndexQuery {
    const char *symbol, *path, *cursor;
    const cJSON *changes; /* as for rfsm_graph_impact() */
    RfsmMaybeInt limit;
} RfsmIndexQuery;

/* Borrows `root`, and returns at once. */
RfsmIndex *rfsm_index_start(const char *root, RfsmError **err);

/* Answers for the files as they are now. Until the index is made, it calls `doze` for a while, or
 * until that gives false. */
cJSON *rfsm_index_ask(RfsmIndex *index, RfsmIndexTopic topic, const RfsmIndexQuery *query,
                      bool (*doze)(void *user, int64_t ms), void *user, RfsmError **err);

void rfsm_index_free(RfsmIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmIndex, rfsm_index_free)

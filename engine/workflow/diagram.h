#pragma once
/* A workflow as plain nodes and edges, for whatever draws it. */

#include "engine/base/pool.h"
#include "engine/workflow/workflow.h"

typedef struct RfsmNode {
    const char *name;
    char *steps;           /* "write, inspect"; "a | b" side by side; "" if there are none */
    const char *condition; /* its `requires`, or NULL */
    const char *outcome;   /* NULL unless it is an end state */
    int depth;             /* the fewest rows from the initial state */
} RfsmNode;

typedef struct RfsmEdge {
    int from, to;       /* places in `nodes`; `from` is -1 for an `always` row */
    const char *row;    /* as in a move: "writing.2" or "always.1" */
    const char *guard;  /* or NULL */
    const char *reason; /* or NULL */
} RfsmEdge;

/* Nodes are in order of depth, so the first is the initial state. Edges are in the order of their
 * nodes and rows, then the `always` rows. */
typedef struct RfsmDiagram {
    RfsmPool *pool; /* owns the diagram */
    RfsmNode *nodes;
    RfsmEdge *edges;
    int node_count, edge_count;
    int on_error;
} RfsmDiagram;

/* Borrows from `workflow`. */
RfsmDiagram *rfsm_diagram_new(const RfsmWorkflow *workflow);

void rfsm_diagram_free(RfsmDiagram *diagram);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmDiagram, rfsm_diagram_free)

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
    RfsmPool *pool;
    RfsmNode *nodes;
    RfsmEdge *edges;
    int node_count, edge_count;
    int on_error;
} RfsmDiagram;

RfsmDiagram *rfsm_diagram_new(RfsmPool *pool, const RfsmWorkflow *workflow);

/* The place of a state in `nodes`, or -1. */
int rfsm_diagram_find(const RfsmDiagram *diagram, const char *name);

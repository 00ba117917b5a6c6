#pragma once
/* The parts of the prover behind engine/prover/check.h.
 *
 * A workflow is flattened into a program whose every comparison is an instruction. The search runs
 * it on ranges of values: a range is split only when a comparison reads it, and a variable that
 * nothing later reads is forgotten, so paths that differ only in their past meet again. Ranges
 * cover all that can happen and sometimes more, so a path to a fault is then solved for real
 * values. If it has none, the search is repeated with more variables tracked. */

#include "engine/prover/check.h"
#include "engine/workflow/model.h"

/* A new GArray of T. */
#define RFSM_ARRAY(pool, T) RFSM_KEEP(pool, g_array_new(false, true, sizeof(T)), g_array_unref)

/* Empty for a fact that is absent. */
typedef struct RfsmRange {
    int64_t low, high;
} RfsmRange;

/* What the first search tracks: all, all but the visits, or only which facts are present. */
typedef enum RfsmPrecision {
    RFSM_TRACK_ALL,
    RFSM_TRACK_FACTS,
    RFSM_TRACK_PRESENCE,
    RFSM_PRECISIONS,
} RfsmPrecision;

/* rfsm_check() of one workflow, which starts with all and tracks less if that takes too long. */
RfsmFaults rfsm_prove(RfsmPool *pool, const RfsmWorkflow *workflow, RfsmPrecision first);

/* --- The program --- */

typedef enum RfsmOpKind {
    RFSM_OP_END,
    RFSM_OP_BROKEN,  /* `guard` was false, and had to hold */
    RFSM_OP_ENTER,   /* `state` */
    RFSM_OP_SPEND,   /* the budget may run out */
    RFSM_OP_SWITCH,  /* the `due` of `task` becomes `constant` */
    RFSM_OP_REPORT,  /* `task` reports any values */
    RFSM_OP_POOL,    /* `output` joins its pool */
    RFSM_OP_COMPARE, /* one link of `guard` */
    RFSM_OP_TAKE,    /* `row` */
} RfsmOpKind;

typedef struct RfsmOp {
    RfsmOpKind kind;
    int next[RFSM_ORDERS]; /* only a comparison has more than the first */
    const RfsmState *state;
    /* A guard is the `when` or the floor of `task`, or that of `row`, or else the state's
     * `requires`. */
    const RfsmTask *task;
    const RfsmRow *row;
    const RfsmGuard *guard;
    const RfsmOutput *output;
    const RfsmFact *left, *right;
    int64_t constant;
    int relation; /* the variable for how `left` stands to `right`, if both are facts */
} RfsmOp;

/* A variable that holds the possible orders of two facts, which their ranges cannot tell. */
typedef struct RfsmRelation {
    const RfsmFact *left, *right;
    int id;
} RfsmRelation;

/* Variables are the facts, by id, and then the relations. A set of them is `words` long. */
typedef struct RfsmProgram {
    const RfsmWorkflow *workflow;
    int64_t rounds; /* the one value of budget.rounds that is looked at; 0 for all */
    GArray *ops;    /* the first is the start */
    const RfsmRelation *const *relations;
    int fact_count, variable_count, words;
    const RfsmState **counted; /* by fact: the state whose visits it counts, or NULL */
    int64_t *ceilings;         /* by fact: a count from which on more visits make no difference */
    uint64_t *live;            /* by op: the set that is read from there on before it is set */
} RfsmProgram;

/* NULL if the workflow is too large. */
const RfsmProgram *rfsm_program_new(RfsmPool *pool, const RfsmWorkflow *workflow, int64_t rounds);

static inline const RfsmOp *rfsm_program_op(const RfsmProgram *program, int op)
{
    return &g_array_index(program->ops, RfsmOp, op);
}

static inline const uint64_t *rfsm_program_live(const RfsmProgram *program, int op)
{
    return &program->live[(size_t)op * program->words];
}

/* Whether `task` reports `fact` afresh. A pool is not reported, but added to. */
bool rfsm_task_reports(const RfsmWorkflow *workflow, const RfsmTask *task, const RfsmFact *fact);

/* --- The ranges at each point --- */

/* Numbers the distinct pairs of an instruction and ranges, and has one set of ranges to work on. */
typedef struct RfsmMemo RfsmMemo;

/* `kept` is the set of variables to remember. Takes from *fuel for what it does and stores. */
RfsmMemo *rfsm_memo_new(RfsmPool *pool, const RfsmProgram *program, const uint64_t *kept,
                        int64_t *fuel);

/* Right only for a variable that is kept, and live or set since the last load. */
RfsmRange rfsm_memo_get(const RfsmMemo *memo, int variable);
void rfsm_memo_set(RfsmMemo *memo, int variable, RfsmRange range);

/* The number of `op` with the present ranges of what is live there. New ones count up from 0. */
int rfsm_memo_save(RfsmMemo *memo, int op);
void rfsm_memo_load(RfsmMemo *memo, int number);

/* --- The search --- */

/* An instruction, with a range for each variable that is live there. */
typedef struct RfsmPoint {
    int op;
    int via; /* the last arc of a shortest path to it, or -1 */
    int first_arc, arc_count;
} RfsmPoint;

typedef struct RfsmArc {
    int from, to;
    int choice; /* the order that a comparison found, or the value that was pooled, or -1 */
} RfsmArc;

/* A rule that is false at `point`, or that reads the absent fact `absent` there. */
typedef struct RfsmBreach {
    int point;
    const RfsmFact *absent;
} RfsmBreach;

typedef struct RfsmSearch {
    const RfsmProgram *program;
    GArray *points, *arcs;
    GArray *breaches; /* nearest first */
} RfsmSearch;

/* Facts that are not `tracked` may have any value each time that they are read. Draws on *fuel,
 * and gives NULL if that runs out. */
const RfsmSearch *rfsm_search_run(RfsmPool *pool, const RfsmProgram *program, const bool *tracked,
                                  int64_t *fuel);

static inline const RfsmPoint *rfsm_search_point(const RfsmSearch *search, int point)
{
    return &g_array_index(search->points, RfsmPoint, point);
}

static inline const RfsmArc *rfsm_search_arc(const RfsmSearch *search, int arc)
{
    return &g_array_index(search->arcs, RfsmArc, arc);
}

static inline const RfsmOp *rfsm_search_op(const RfsmSearch *search, int point)
{
    return rfsm_program_op(search->program, rfsm_search_point(search, point)->op);
}

/* The arcs (of int) of a shortest path from the start to `point`. */
GArray *rfsm_search_path(const RfsmSearch *search, int point);

/* For loops that nothing bounds: a path from the start and once round each, as arrays of arcs.
 * NULL if *fuel runs out. */
GPtrArray *rfsm_search_loops(const RfsmSearch *search, int64_t *fuel);

/* --- Real values for a path --- */

typedef struct RfsmWitness {
    bool real;             /* a run can take the path */
    const RfsmOp *culprit; /* if not: the first comparison that cannot go that way, if one does */
    int64_t rounds;
    RfsmTexts path;
    const RfsmTracedVisit *const *trace;
} RfsmWitness;

RfsmWitness rfsm_witness_solve(RfsmPool *pool, const RfsmSearch *search, const GArray *arcs);

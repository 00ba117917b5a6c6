#pragma once
/* What many runs come to. */

#include "states/record/record.h"

/* The table in stats.c says what each member means. */
typedef struct RfsmFigures {
    const char *name, *role;
    int64_t runs, judged, delivered;
    RfsmMaybeNumber delivery_rate;
    int64_t rounds, worked_ms, calls;
    RfsmMaybeInt tokens;
    RfsmMaybeNumber cost;
    int64_t unpriced;
} RfsmFigures;
typedef const RfsmFigures *const *RfsmFigureList;

typedef struct RfsmStop {
    const char *workflow, *state, *row, *guard, *reason;
    int64_t runs;
} RfsmStop;

typedef struct RfsmStats {
    RfsmFigures all;
    int64_t open;
    RfsmFigureList workflows, agents, reasons;
    const RfsmStop *const *rows;
    RfsmTexts damaged;
} RfsmStats;
extern const RfsmField RFSM_TABLE(RfsmStats)[];

/* Counts a run. `calls` are its own and its children's. The stats keep nothing of either. */
void rfsm_stats_add(RfsmPool *pool, RfsmStats *stats, const RfsmRecord *record,
                    const RfsmCallNote *const *calls);

/* Puts each list in order, the most runs first. */
void rfsm_stats_sort(RfsmStats *stats);

/* Its tables, each as rows of cells with the headings first. */
typedef const RfsmTexts *RfsmGrid;
const RfsmGrid *rfsm_stats_grids(RfsmPool *pool, const RfsmStats *stats);

char *rfsm_stats_text(const RfsmStats *stats); /* g_free it */

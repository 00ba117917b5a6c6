#pragma once
/* How a run stands: the one form that every front end shows, and that `--json` prints. */

#include "states/record/record.h"

/* In the order in which they are listed: those that need a person come first. */
typedef enum RfsmStatus { RFSM_WAITING, RFSM_INTERRUPTED, RFSM_RUNNING, RFSM_ENDED } RfsmStatus;
extern const char *const rfsm_status_names[];

typedef struct RfsmPending {
    const char *kind, *digest, *message;
    RfsmTexts items;
    const char *hint;
    int64_t resets_at, wakes_at;
} RfsmPending;

typedef struct RfsmChildStanding {
    const char *run, *step, *title, *state, *outcome, *reason, *tree;
    bool chosen;
} RfsmChildStanding;

/* The tables in run.c say what each member of these two means. */
typedef struct RfsmSince {
    const char *request;
    int64_t read_at;
    const char *unread;
    bool left_out;
    const char *ci, *target, *tracked_as;
    RfsmMaybeBool moved;
    const char *landed_in, *upstream_in;
    bool applied, branch_gone;
    const char *continued_by;
} RfsmSince;
extern const RfsmField RFSM_TABLE(RfsmSince)[];

typedef struct RfsmRun {
    const RfsmRecord *record; /* NULL in a list of runs */
    const char *run;
    RfsmStatus status;
    const char *state, *outcome, *reason, *reason_means, *reason_next;
    RfsmTexts path;
    const char *plan;
    const RfsmPending *pending;
    const char *base, *tree, *branch, *commit;
    int64_t rounds;
    const char *tests;
    RfsmTestFates test_fates;
    RfsmTexts changed;
    const RfsmStanding *const *criteria;
    const RfsmFinding *const *findings;
    const char *result, *title, *source_id, *project, *workflow, *parent;
    bool child;
    const RfsmChildStanding *const *children;
    const char *answer;
    const RfsmPublicationNote *publication;
    const RfsmSince *since;
    bool sandbox, open_network;
    int64_t started, worked_ms;
    RfsmMaybeInt tokens;
    RfsmMaybeNumber cost;
    const RfsmSpending *const *spending;
    RfsmTexts notices;
    const RfsmStoredError *error;
    const char *activity;
} RfsmRun;
extern const RfsmField RFSM_TABLE(RfsmRun)[];

/* All but `result` and `activity`. `live` says that a process drives the run. */
RfsmRun *rfsm_run_of(RfsmPool *pool, const RfsmRecord *record, bool live);

/* Whether its process sleeps through a limit or an outage. It then counts as running. */
bool rfsm_run_is_asleep(const RfsmRun *run);

/* One line, which holds outside text. */
const char *rfsm_run_child_words(RfsmPool *pool, const RfsmRun *run,
                                 const RfsmChildStanding *child);

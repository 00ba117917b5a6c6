#pragma once
/* A step's child runs. Each is an ordinary run, driven by a process of its own. The step relays its
 * questions, hands it steering, and notes how far it has come and what it has spent. */

#include "engine/run/call.h"
#include "states/record/cast.h"
#include "states/record/record.h"

/* What only the layer that keeps runs can do. All are safe on any thread. */
struct RfsmNursery {
    /* Journals a run, and takes it as far as its first question. */
    bool (*seal)(const char *run, const RfsmPlan *plan, const RfsmLink *parent, RfsmError **err);
    RfsmHistory *(*load)(const char *run, RfsmError **err); /* or RFSM_ERROR_NOT_FOUND */
    bool (*refresh)(RfsmHistory *history, RfsmError **err);
    bool (*answer)(const RfsmHistory *history, RfsmAnswered answer, RfsmError **err);
    bool (*steer)(const char *run, const RfsmSteer *steer, RfsmError **err);
    /* Until it ends or waits. `tell` gets each line of its story. */
    bool (*drive)(const char *run, void (*tell)(const char *line, void *user), void *user,
                  RfsmError **err);
};

/* What the actions that start children have in common. */
#define RFSM_CHILDREN_PARAM                                                                        \
    {                                                                                              \
        "workflow", RFSM_TYPE_TEXT, "That of the children: a name, or a path from this file.",     \
            .required = true                                                                       \
    }
#define RFSM_CHILDREN_ACTION(ok_doc)                                                               \
    .nameable = true,                                                                              \
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, ok_doc},                                           \
                         {"delivered", RFSM_TYPE_INT, "How many children delivered a tree."},      \
                         {"results", RFSM_TYPE_TEXT, "How each ended, with its answer."}),         \
    .shape = {.writes = true, .round = true}, .starts = "workflow",                                \
    .derive = rfsm_children_derive,                                                                \
    .barred = RFSM_TRAIT_USES_REMOTE | RFSM_TRAIT_INHERITS_DELIVERY

/* What one child is to do. */
typedef struct RfsmChildTask {
    int64_t index;
    const char *title;
    const char *part;    /* its own order, as text; NULL for the parent's */
    const char *context; /* for a part: what else its agents should know */
    /* The child whose delivery is its base. With none, it has the parent's base and starts from the
     * parent's files. */
    const RfsmRecord *after;
    const RfsmAgent *writer; /* NULL for the usual one */
    int64_t share;           /* it gets this fraction of the tokens and the money that are left */
} RfsmChildTask;

/* For this folder. */
const RfsmPlan *rfsm_child_plan(RfsmCall *call, const RfsmChildTask *task, RfsmError **err);

typedef struct RfsmChildRun {
    RfsmHistory *history;
    const RfsmChildNote *note; /* the latest */
    const RfsmRecord *record;  /* as of that note */
} RfsmChildRun;

/* Whether the step has begun its child of that index, in this visit. */
bool rfsm_children_has(RfsmCall *call, int64_t index);

/* That child, sealed unless it has been. It lasts as long as the call. */
RfsmChildRun *rfsm_children_get(RfsmCall *call, const RfsmChildTask *task, RfsmError **err);

/* Drives them side by side. RFSM_REPORTED means that all have ended; where one waits, so does the
 * step. */
RfsmEnding rfsm_children_drive(RfsmCall *call, RfsmChildRun *const *children, RfsmError **err);

/* Notes how far a child has come, unless that is known. For this folder. */
bool rfsm_children_note(RfsmCall *call, RfsmChildRun *child, int64_t heard, RfsmError **err);

/* The tree that a run has delivered, if it has ended in success. */
const char *rfsm_child_tree(const RfsmRecord *record);

/* How each has ended, and its answer or else its writer's last reply. */
const char *rfsm_children_results(RfsmPool *pool, RfsmChildRun *const *children);

/* Whether an ended child has done its part. One that has found it done already counts. */
bool rfsm_child_is_done(const RfsmRecord *record);

/* Makes an ended child's notices the parent's, and its tree too, if it has delivered one. */
bool rfsm_children_keep(RfsmCall *call, const RfsmChildRun *child, RfsmError **err);

/* Takes one more child to its end, adds it to `children`, and keeps it. `task` is left ready for
 * the child after it, but for its index and its part. */
RfsmEnding rfsm_children_follow(RfsmCall *call, RfsmChildRun *const **children, RfsmChildTask *task,
                                RfsmError **err);

/* rfsm_children_report() for a step whose work goes on. Steering that came too late for `last`,
 * whose work is the newest that was kept, becomes the part of one more child, on the tree of
 * `after`. */
RfsmEnding rfsm_children_finish(RfsmCall *call, RfsmChildRun *const *children,
                                const RfsmChildRun *last, const RfsmRecord *after, bool ok,
                                cJSON *facts, RfsmError **err);

/* These two put the facts of RFSM_CHILDREN_ACTION. */
void rfsm_children_derive(const RfsmTrail *trail, cJSON *facts);
RfsmEnding rfsm_children_report(RfsmCall *call, RfsmChildRun *const *children, bool ok,
                                cJSON *facts);

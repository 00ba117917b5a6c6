#pragma once
/* The gates: what a change touches and holds, judged from two trees and a plan alone. */

#include "adapters/git/diff.h"
#include "states/record/plan.h"

/* The limits of a reviewable change. Past them it is incomplete, never cut short. */
enum {
    RFSM_GATES_MAX_FILES = 10000,
    RFSM_GATES_MAX_BYTES = 64 << 20, /* of the files added and modified */
};

/* The facts of `inspect`. They count all, though the lists of a note are cut. */
typedef struct RfsmChangeFacts {
    int64_t files, lines;
    bool complete;
    int64_t secrets, protected, out_of_scope, tests_touched;
    int64_t repeats; /* no tree shows it, so the caller sets it */
    RfsmTexts paths;
} RfsmChangeFacts;
extern const RfsmField RFSM_TABLE(RfsmChangeFacts)[];

/* Judges `tree` against the plan's base. Sets *facts, and gives the note without its `round` and
 * `left_out`. `problems` is what the snapshot could not take, which no tree shows. */
RfsmCandidateNote *rfsm_gates_judge(RfsmPool *pool, RfsmStore *store, const RfsmPlan *plan,
                                    const char *tree, RfsmTexts problems, RfsmChangeFacts *facts,
                                    RfsmError **err);

/* Whether the change touches a protected path, under its new name or its old one. */
bool rfsm_gates_protects(const RfsmPlan *plan, const RfsmChange *change);

/* The secret gate alone, between any two trees (`from` may be NULL, for the empty one). Appends to
 * *findings, and a line to *incomplete for whatever it could not read. */
bool rfsm_gates_secrets(RfsmPool *pool, RfsmStore *store, const RfsmPlan *plan, const char *from,
                        const char *to, RfsmSecrets *findings, RfsmTexts *incomplete,
                        RfsmError **err);

/* The secret gate between the user's own commit, if there is one, and a base that is a snapshot of
 * their folder. It reads all, however much that is. A secret gives RFSM_ERROR_REFUSED. */
bool rfsm_gates_admit_base(const RfsmPlan *plan, RfsmError **err);

/* The drivers of a plan's `tests`: the files that decide what those commands really run. */
RfsmTexts rfsm_drivers_of(RfsmPool *pool, const RfsmPlan *plan);
bool rfsm_drivers_match(RfsmTexts drivers, const char *path);

#pragma once
/* The gates: what a change touches and holds, judged from two trees and a plan alone. */

#include "adapters/git/store.h"

/* The limits of a reviewable change. Past them it is incomplete, never cut short. */
enum {
    RFSM_GATES_MAX_FILES = 10000,
    RFSM_GATES_MAX_BYTES = 64 << 20, /* of the files added and modified */
};

/* Judges `tree` against the plan's base. Gives the `candidate` note without its `round`, and puts
 * the facts of `inspect` into the object `facts`. `problems` lists what the snapshot could not
 * take, which no tree shows; the note repeats it as `problems`. It may be NULL. The note's `lfs`
 * says that lines were counted in files under Git LFS, which another machine may not have;
 * `rough`, that a file had too many to count exactly. */
cJSON *rfsm_gates_judge(RfsmStore *store, const cJSON *plan, const char *tree,
                        const cJSON *problems, cJSON *facts, RfsmError **err);

/* The secret gate alone, between any two trees (`from` may be NULL, for the empty one). Appends
 * {path, line, rule, fingerprint} to `findings`, and a line of text to `incomplete` for whatever
 * it could not read. */
bool rfsm_gates_secrets(RfsmStore *store, const cJSON *plan, const char *from, const char *to,
                        cJSON *findings, cJSON *incomplete, RfsmError **err);

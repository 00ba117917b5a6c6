#pragma once
/* What a snapshot takes of a folder's files, and what it leaves. */

#include "engine/base/pool.h"

typedef struct RfsmIntake {
    GPtrArray *problems; /* gets, as text, what no tree can hold; or NULL */
    RfsmTexts skip;      /* untracked files at or below these stay out; or NULL */
    GPtrArray *left_out; /* gets the paths of those, and of ignored files; or NULL */
    /* Limits on the files that are new or have changed, or 0. What is past them is a
     * problem, and is never read. */
    int64_t max_files, max_bytes;
} RfsmIntake;

/* Adds to `problems`, unless that is NULL. */
void rfsm_intake_report(GPtrArray *problems, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The paths of all files at or below `tops`, or NULL on failure. git would wait for ever on a pipe
 * that has the name of one of its own files: that is removed or, in the `users` own folder,
 * refused. */
RfsmTexts rfsm_intake_list(RfsmPool *pool, const char *folder, RfsmTexts tops, bool users,
                           RfsmError **err);

/* The set of those `paths` that are past the limits: the largest, and among equals the last. */
GHashTable *rfsm_intake_excess(const RfsmIntake *intake, const char *folder, RfsmTexts paths);

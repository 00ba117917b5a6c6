#pragma once
/* Looking at the files that a run changed, and taking them. */

#include "states/record/record.h"

/* The tree of a round's candidate. For round 0, the run's newest work: the writer's last files if
 * they were saved after the last candidate, else that, else where the run started. g_free it. */
char *rfsm_changes_tree(const RfsmRecord *record, int round, RfsmError **err);

/* The same for round 0; but until the run has ended, the writer's files as they lie, even while it
 * works. */
char *rfsm_changes_newest(const RfsmRecord *record, RfsmError **err);

/* A sentence for whoever is shown that tree, if the writer has newer files out of reach; or NULL.
 */
const char *rfsm_changes_caveat(RfsmPool *pool, const RfsmRecord *record);

/* Whether the gates have seen `tree` in this run, and found no secret. */
bool rfsm_changes_are_clean(const RfsmRecord *record, const char *tree);

/* The table in changes.c says what each member means. A file has only its path and status. */
typedef struct RfsmChanges {
    const char *run, *base, *tree, *folder, *patch, *notice;
    RfsmMaybeBool dry_run;
    const RfsmChangedFile *const *files;
    const char *exact; /* in place of `patch`: its bytes, neither masked nor cleaned */
    size_t length;     /* of the patch before any masking */
} RfsmChanges;
extern const RfsmField RFSM_TABLE(RfsmChanges)[];

typedef struct RfsmLook {
    int round;          /* 0 is the newest work */
    RfsmTexts paths;    /* narrows the patch, unless NULL */
    bool stat;          /* one line for each file */
    bool raw, if_clean; /* give `exact`: in any case; if the tree has passed the secret gate */
    bool files;         /* give `files` too */
} RfsmLook;

const RfsmChanges *rfsm_changes_diff(RfsmPool *pool, const RfsmRecord *record, const RfsmLook *look,
                                     RfsmError **err);

typedef struct RfsmTake {
    bool undelivered; /* take work that the run did not deliver */
    bool merge;       /* combine with the user's edits to a file, if no lines clash */
    bool dry_run;
} RfsmTake;

/* Applies the run's change to the working folder, all or nothing, and never over the user's edits.
 */
const RfsmChanges *rfsm_changes_apply(RfsmPool *pool, RfsmHistory *history, const RfsmTake *take,
                                      RfsmError **err);

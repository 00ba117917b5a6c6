#pragma once
/* Putting prepared files into the user's folder. All that takes room or can be refused comes first,
 * under temporary names; then only renames and deletions are left. So at any instant each file is
 * the old one or the new one. */

#include "adapters/git/diff.h"

typedef struct RfsmInstall {
    const char *folder; /* the user's */
    const char *source; /* holds the new side of each update, at its path */
    RfsmDiff updates;   /* their old side is what the folder holds */
    const char *record; /* a file of ours that lists the temporary names */
    /* The last chance to give up, once all is prepared. */
    bool (*confirm)(void *user, RfsmError **err);
    void *user;
} RfsmInstall;

bool rfsm_install(const RfsmInstall *install, RfsmError **err);

/* Removes the temporary files of an installation that was killed. */
bool rfsm_install_tidy(const char *folder, const char *record, RfsmError **err);

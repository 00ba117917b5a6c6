#pragma once
/* Whether a program that works on the base comes across anything that a change alters. */

#include "adapters/git/diff.h"

typedef struct RfsmWatch {
    int edited, deleted, folders; /* private */
    bool blind;                   /* it cannot be known, so every look says yes */
    bool withdrawn; /* an input is gone: a file that was opened, or a line of a manifest */
} RfsmWatch;

/* `folder` holds the base. `manifests` are the patterns of files that list dependencies. */
RfsmWatch rfsm_watch_start(RfsmStore *store, const char *folder, RfsmDiff changes,
                           RfsmTexts manifests, bool blind);

/* Whether, since the last look, a changed file was opened, or a folder listed that gains or loses
 * one. */
bool rfsm_watch_look(RfsmWatch *watch);

void rfsm_watch_clear(RfsmWatch *watch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmWatch, rfsm_watch_clear)

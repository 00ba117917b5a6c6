#pragma once
/* The writer's new files that no candidate holds, as git ignores them or set-up made their folder.
 */

#include "adapters/git/store.h"

/* Names the `paths` in a few words. Where many are alike, as build output is, they are counted.
 * g_free it. */
char *rfsm_left_out_describe(const GPtrArray *paths);

/* Appends to `problems` each file that `tree` deletes from `base`, and that seems to have moved to
 * one of the `paths` in `folder`: half of their lines are the same. */
bool rfsm_left_out_find_moves(RfsmStore *store, const char *base, const char *tree,
                              const char *folder, const GPtrArray *paths, GPtrArray *problems,
                              RfsmError **err);

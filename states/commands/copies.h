#pragma once
/* The `copy:` files: ignored files of the user's, such as .env, that only tests get to see. */

#include "engine/base/json.h"

typedef struct RfsmCopies RfsmCopies;

/* Copies the untracked files that the plan's `copy` matches from the user's folder into `checkout`,
 * and learns their values. It replaces no file there and follows no link. */
RfsmCopies *rfsm_copies_place(const cJSON *plan, const char *checkout, RfsmError **err);

/* `text` with each of those values replaced. They are often plain words, so they are hidden in
 * the output of tests alone, and not wherever secrets are. g_free it. */
char *rfsm_copies_hide(const RfsmCopies *copies, const char *text);

void rfsm_copies_free(RfsmCopies *copies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmCopies, rfsm_copies_free)

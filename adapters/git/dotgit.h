#pragma once
/* The .git that programs find in a checkout. It has the project's history, branches and tags, and
 * none of the user's remotes, hooks or credentials. rfsm writes it and never reads it. */

#include "adapters/git/checkout.h"

/* Replaces it. Appends to `mounts` what a sandbox needs: a host folder, then its place. */
bool rfsm_dotgit_write(const RfsmFiles *files, const RfsmCheckout *checkout, const RfsmReset *reset,
                       GString *mounts, RfsmError **err);

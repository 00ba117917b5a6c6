#pragma once
/* The .git that programs find in a checkout. It has the ancestry of its base and the objects of its
 * own files, and none of the user's remotes, hooks or credentials. rfsm never reads it. */

#include "adapters/git/checkout.h"

/* Replaces it. Appends to `mounts` what a sandbox needs: a host folder, then its place. */
bool rfsm_dotgit_write(const RfsmFiles *files, const RfsmCheckout *checkout, const RfsmReset *reset,
                       GString *mounts, RfsmError **err);

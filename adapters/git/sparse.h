#pragma once
/* What a sparse checkout leaves out of the user's folder, and a partial clone out of its objects.
 */

#include "adapters/git/diff.h"

/* The entries of the index that are outside the sparse checkout, each as a change's new side. */
RfsmDiff rfsm_sparse_left_out(RfsmPool *pool, const RfsmProject *project, RfsmError **err);

/* Has git look at these paths in the folder again, or it would miss that they have changed. */
bool rfsm_sparse_include(const RfsmProject *project, RfsmTexts paths, RfsmError **err);

/* How many objects a checkout of `commit` would have to fetch, at least. This fetches none. */
size_t rfsm_sparse_count_unfetched(RfsmStore *store, const char *commit);

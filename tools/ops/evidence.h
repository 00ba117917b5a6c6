#pragma once
/* What a run did, bounded and masked, for people and assistants. Nothing is run to make it. */

#include "tools/view/page.h"

enum { RFSM_EVIDENCE_DEFAULT_BYTES = 256 << 10, RFSM_EVIDENCE_MIN_BYTES = 16 << 10 };

/* The pack that docs/audit.md describes, of at most `limit` bytes as it is printed. Its `cut`
 * lists what was shortened or is missing, and `complete` says that nothing was. */
cJSON *rfsm_evidence_pack(const RfsmRecord *record, size_t limit, RfsmError **err);

/* One for each candidate, with a patch of about `limit` bytes at most. The trees are sought in
 * `project` or, for NULL, where the plan says. */
const RfsmRound *const *rfsm_evidence_rounds(RfsmPool *pool, const RfsmRecord *record,
                                             const RfsmProject *project, size_t limit);

#pragma once
/* What a run did, bounded and masked, for people and assistants. Nothing is run to make it. */

#include "states/record/record.h"

enum { RFSM_EVIDENCE_DEFAULT_BYTES = 256 << 10, RFSM_EVIDENCE_MIN_BYTES = 16 << 10 };

/* The pack that docs/audit.md describes, of at most `limit` bytes as it is printed. Its `cut`
 * lists what was shortened or is missing, and `complete` says that nothing was. */
cJSON *rfsm_evidence_pack(const RfsmRecord *record, size_t limit, RfsmError **err);

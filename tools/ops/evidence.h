#pragma once
/* What a run did, bounded and masked, for people and assistants. Nothing is run to make it. */

#include "engine/run/history.h"

enum { RFSM_EVIDENCE_DEFAULT_BYTES = 256 << 10, RFSM_EVIDENCE_MIN_BYTES = 16 << 10 };

/* The pack that docs/audit.md describes, of at most `limit` bytes as it is printed. Its `cut`
 * lists what was shortened or is missing, and `complete` says that nothing was. */
cJSON *rfsm_evidence_pack(const RfsmHistory *history, size_t limit, RfsmError **err);

/* Each candidate's note, with `diff`: the masked patch from the candidate before it, or from the
 * base, in about `limit` bytes. If that cannot be read, `missing` says why in its place. */
cJSON *rfsm_evidence_rounds(const RfsmHistory *history, size_t limit);

#pragma once
/* Reading a reviewer's reply. */

#include "states/record/plan.h"

/* The form that the reply must have. */
extern const RfsmField rfsm_verdict_field;

/* Its note, masked and bounded, without the `tree`, and with the tests that it cites unchecked. The
 * reply must judge each of `criteria` once, with evidence; the error says what is wrong in words
 * that can be put to the agent. */
RfsmVerdictNote *rfsm_verdict_read(RfsmPool *pool, const char *reply,
                                   const RfsmCriterion *const *criteria, RfsmError **err);

/* Whether a finding of this severity, which may be NULL, counts in `serious`. */
bool rfsm_verdict_is_serious(const char *severity);

#pragma once
/* Who has done a run's work, where fallbacks may have taken over. */

#include "states/record/record.h"

/* Whether the agent could not be used: a limit, a lapsed login or an outage. */
bool rfsm_shifts_is_refusal(const RfsmCallNote *call);

/* Whether that came before it had used a token. */
bool rfsm_shifts_is_idle(const RfsmCallNote *call);

/* Each agent that has worked in the run or in its children, once for each part that it had. NULL if
 * the plan has no fallbacks. */
const RfsmShift *const *rfsm_shifts_of(RfsmPool *pool, const RfsmRecord *record);

/* The same for one role, as lines such as "codex in place of claude (rounds 1, 2)". NULL unless a
 * fallback has worked, in either role. */
RfsmTexts rfsm_shifts_words(RfsmPool *pool, const RfsmRecord *record, RfsmAgentRole role);

/* The same for both roles, as a commit's trailers; or "". */
const char *rfsm_shifts_trailers(RfsmPool *pool, const RfsmRecord *record);

/* Whether it would come of a fallback that `reviewer` judged its own vendor's work. `stands_in`
 * says that it is one itself. */
bool rfsm_shifts_is_partial(RfsmPool *pool, const RfsmRecord *record, const RfsmAgent *reviewer,
                            bool stands_in);

#pragma once
/* What a run's notes have to tell an agent, as Markdown. Each appends to `out`, or adds nothing. */

#include "engine/run/call.h"

/* What went wrong since the writer's last round, then the guidance. */
void rfsm_feedback_for_writer(RfsmCall *call, GString *out);

/* What a run holds against its last candidate, for the writer of a revision. */
void rfsm_feedback_left_open(const RfsmRecord *record, GString *out);

/* All that a person has said: the reasons for revisions, steering, and answers to questions. */
void rfsm_feedback_guidance(RfsmCall *call, GString *out);

/* The commands that ran on the candidate, what became of its tests, and the test files that it
 * touches. */
bool rfsm_feedback_tests(RfsmCall *call, GString *out, RfsmError **err);

/* What this step's reviewer found in its earlier visits. */
void rfsm_feedback_verdicts(RfsmCall *call, GString *out);

/* What each reviewer has found in the present candidate. */
void rfsm_feedback_findings(RfsmCall *call, GString *out);

/* The answers of other steps that still hold. */
void rfsm_feedback_answers(RfsmCall *call, GString *out);

/* All that steps of this one's name have answered. */
void rfsm_feedback_earlier(RfsmCall *call, GString *out);

/* The writer's last reply. */
void rfsm_feedback_claims(RfsmCall *call, GString *out);

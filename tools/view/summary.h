#pragma once
/* How a run stands or ended, in words. Results are the caller's to g_free. */

#include "tools/view/run.h"

/* One sentence, such as "Rejected: the tests fail, and no round is left (tests_failed)." */
char *rfsm_summary_headline(const RfsmRun *run);

/* The evidence of what went wrong, as lines of text; empty if nothing did. */
char *rfsm_summary_causes(const RfsmRun *run);

/* The question that a pause puts, with its items; empty for NULL. */
char *rfsm_summary_request(const RfsmPaused *pending);

/* The commands that come next, one to a line, each with what it does. */
char *rfsm_summary_next(const RfsmRun *run);

/* All of these and the run's main figures, for a terminal. */
char *rfsm_summary_text(const RfsmRun *run);

/* The same as result.md, with all the evidence. */
char *rfsm_result_markdown(const RfsmRun *run);

/* A list of runs as a table; those that wait for a person come first. */
char *rfsm_summary_table(const RfsmRun *const *runs);

/* Whether the run waits for a decision, and its workflow reads whether that comes with words. */
bool rfsm_summary_can_send_back(const RfsmHistory *history);

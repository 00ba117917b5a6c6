#pragma once
/* How a run stands or ended, for a terminal. `run` is what rfsm_runs_describe() gives. Results are
 * the caller's to g_free. */

#include "engine/run/history.h"

/* One sentence, such as "Rejected: the tests fail, and no round is left (tests_failed)." */
char *rfsm_summary_headline(const cJSON *run);

/* The evidence of what went wrong, as lines of text; empty if nothing did. */
char *rfsm_summary_causes(const RfsmHistory *history, const cJSON *run);

/* The question that a `paused` event's data puts, with its items. */
char *rfsm_summary_request(const cJSON *pending);

/* The commands that come next, one to a line, each with what it does. */
char *rfsm_summary_next(const cJSON *run);

/* All of these, and the run's main figures. */
char *rfsm_summary_text(const RfsmHistory *history, const cJSON *run);

/* A list of runs as a table; those that wait for a person come first. */
char *rfsm_summary_table(const cJSON *runs);

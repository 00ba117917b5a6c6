#pragma once
/* Publishing, CI and what comes after, as plain text. g_free what is in no pool. */

#include "tools/view/run.h"

char *rfsm_view_preview(const RfsmOutgoingNote *preview);

/* What rfsm_ci_read() gives, with the next command to type. */
char *rfsm_view_ci(const RfsmCiNote *ci);

/* run->since, one fact to a line. */
RfsmTexts rfsm_view_since(RfsmPool *pool, const RfsmRun *run);

/* Whether the remote's target has the run's work, by git's word or the forge's. */
bool rfsm_view_is_merged(const RfsmSince *since);

/* Adds a line with a command to type, and what it does. */
G_GNUC_PRINTF(3, 4)
void rfsm_view_suggest(GString *out, const char *effect, const char *format, ...);

/* For a run that has ended: the commands that are left to take its work further, each with what it
 * does. False if it has no such work. */
bool rfsm_view_onward(GString *out, const RfsmRun *run);

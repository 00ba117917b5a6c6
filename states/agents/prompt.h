#pragma once
/* Prompts: a step's template, filled from the plan and from what the run has found so far. */

#include "engine/run/call.h"

/* The names that a template may use, besides facts. NULL-terminated. */
extern const char *const rfsm_prompt_placeholders[];

/* The step's `prompt`, filled in one pass. Each of `needed` that it does not use follows it, so a
 * short prompt of a team's own still comes with the order and the feedback. Then comes the asset
 * `closing`, unless that is NULL. g_free it. */
char *rfsm_prompt_write(RfsmCall *call, const char *const *needed, const char *closing,
                        RfsmError **err);

/* Appends outside text in a fence that nothing in it can close. */
void rfsm_prompt_quote(GString *out, const char *text);

/* Ends a prompt with the request for a JSON object of this form. */
void rfsm_prompt_ask_for(GString *out, const RfsmField *form);

#pragma once
/* What the output of a failed command says about the environment, as opposed to the code. */

#include "adapters/sandbox/sandbox.h"

/* Adds to the record of a failed command a `hint`, which is a guess and decides nothing; and
 * `unstarted`, if a program that the command line itself names could not be started. */
void rfsm_symptoms_read(cJSON *record, const char *output, const RfsmSandbox *sandbox);

/* The words of the lines in `output` that say, in any tool's way, that something was not found. */
GStrv rfsm_symptoms_suspects(const char *output);

/* The words of a command line, any of which may be a program. Some are empty. */
GStrv rfsm_symptoms_words(const char *run);

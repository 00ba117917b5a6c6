#pragma once
/* What the output of a failed command says about the environment, as opposed to the code. */

#include "adapters/process/sandbox.h"

/* Adds to the record of a failed command a `hint`, which is a guess and decides nothing; and
 * `unstarted`, if a program that the command line itself names could not be started. */
void rfsm_symptoms_read(cJSON *record, const char *output, const RfsmSandbox *sandbox);

/* The program that a shell, env, make or rfsm says in `output` that it cannot find, or NULL. g_free
 * it. */
char *rfsm_symptoms_missing(const char *output);

/* The words of a command line, any of which may be a program. Some are empty. */
GStrv rfsm_symptoms_words(const char *run);

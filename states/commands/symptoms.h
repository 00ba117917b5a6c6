#pragma once
/* What the output of a failed command says about the environment, as opposed to the code. */

#include "adapters/sandbox/sandbox.h"
#include "states/record/notes.h"

/* Adds to the note of a failed command a `hint`, which is a guess and decides nothing; and
 * `unstarted`, if a program that the command line itself names could not be started. */
void rfsm_symptoms_read(RfsmPool *pool, RfsmCommandNote *note, const RfsmSandbox *sandbox);

/* The words of the lines in `output` that say, in any tool's way, that something was not found. */
GStrv rfsm_symptoms_suspects(const char *output);

/* The words of a command line, any of which may be a program. Some are empty. */
GStrv rfsm_symptoms_words(const char *run);

#pragma once
/* Questions that a row of data asks about a folder of the base. */

#include "engine/base/table.h"
#include "states/plan/basis.h"

/* The head of data/ecosystems.yaml says what each member means. */
typedef struct RfsmCondition {
    RfsmTexts files;
    const char *has, *venv, *program;
    bool above, home;
    RfsmTexts outside;
} RfsmCondition;

extern const RfsmField RFSM_TABLE(RfsmCondition)[];

/* A file that cannot be read sets *failure, and after that nothing holds. */
bool rfsm_condition_holds(RfsmBasis *basis, const char *folder, const RfsmCondition *condition,
                          RfsmError **failure);

/* What the first group of `has` takes from each of its matches, in the first file that has one. */
RfsmTexts rfsm_condition_words(RfsmBasis *basis, const char *folder, const RfsmCondition *condition,
                               RfsmError **failure);

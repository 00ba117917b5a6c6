#pragma once
/* What the report of a test command adds to its note. */

#include "states/record/plan.h"

/* Whether `words`, as a person or a reviewer gives them, name this test: in whole, by its last
 * parts, or with all its parameters. */
bool rfsm_tally_names(const char *words, const RfsmTestCase *test);

/* Whether this test has failed, and the plan does not let it stay red. */
bool rfsm_tally_is_failure(const RfsmPlan *plan, const RfsmTestCase *test);

/* Sets the note's `report`, masked and bounded, and its `tests`; and decides `ok` anew. */
void rfsm_tally_add(RfsmPool *pool, RfsmCommandNote *note, const RfsmPlan *plan,
                    const RfsmTestReport *report, RfsmSecretValues *copied);

/* What the plan's tests come to, by a note for each. One that is NULL has not run, and fails. */
RfsmTestStatus rfsm_tally_status(const RfsmPlan *plan, const RfsmCommandNote *const *notes);

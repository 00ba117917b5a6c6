#pragma once
/* What runs of the tests say when they are laid side by side. Only required commands count. */

#include "states/testing/harness.h"
#include "states/testing/suite.h"

typedef struct RfsmSuites {
    RfsmPool *pool;
    const RfsmPlan *plan;
    RfsmSuite base, base_again; /* the same, unless the base has been tested twice */
    RfsmSuite now;              /* the candidate's own */
} RfsmSuites;

/* The tests that fail in `suite`, each as broken or as red already. */
RfsmTestFates rfsm_compare_failures(const RfsmSuites *with, RfsmSuite suite);

/* Whether the test or command of that name fails on the base. */
bool rfsm_compare_was_red(const RfsmSuites *with, const char *name);

/* Whether the command of that name has a complete report of tests, none of which has failed. */
bool rfsm_compare_is_vouched(const RfsmSuites *with, RfsmSuite suite, const char *name);

/* Those that failed in `first`, and pass in `second`. */
RfsmTestFates rfsm_compare_flaky(const RfsmSuites *with, RfsmSuite first, RfsmSuite second);

/* The commands that tell of their tests on the base, and not on the candidate. */
RfsmTestFates rfsm_compare_unreported(const RfsmSuites *with);

/* What became of the base's tests. `held` is their run on the tree of `harnessed`. */
RfsmTestFates rfsm_compare_held(const RfsmSuites *with, const RfsmHarnessed *harnessed,
                                RfsmSuite held);

/* Whether each of its failures is that of a test in a known file, so that others can be told from
 * them. */
bool rfsm_compare_is_legible(const RfsmSuites *with, RfsmSuite suite);

/* The held-out tests that do not pass, by their names alone. `without` is the same tree's run
 * without the files at `paths`. Sets *idle if those are known to have added no test. */
RfsmTestFates rfsm_compare_holdout(const RfsmSuites *with, RfsmSuite holdout, RfsmSuite without,
                                   GHashTable *paths, bool *idle);

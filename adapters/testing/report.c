#include "adapters/testing/report.h"

#include <string.h>

const char *const rfsm_test_result_names[] = {"failed", "skipped", "passed", NULL};

const RfsmField RFSM_TABLE(RfsmTestCase)[] = {
    RFSM_KEY(RfsmTestCase, name, TEXT, "One line, unique in its report and the same in every run."),
    RFSM_OPTIONAL(RfsmTestCase, family, TEXT, "What it shares with its other parameters."),
    RFSM_OPTIONAL(RfsmTestCase, file, TEXT, "From the root, where the runner says."),
    RFSM_KEY(RfsmTestCase, result, ENUM(rfsm_test_result_names), "What became of it."),
    RFSM_OPTIONAL(RfsmTestCase, whole, BOOL, "It is no test, but a file or package that failed."),
    RFSM_OPTIONAL(RfsmTestCase, output, FREE_TEXT, "Why it failed, and what it printed."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmTestReport)[] = {
    RFSM_KEY(RfsmTestReport, cases, LIST(RfsmTestCase), "In the order in which they were told."),
    RFSM_OPTIONAL(RfsmTestReport, problem, FREE_TEXT, "Why the report is not complete."),
    {0},
};

const char *rfsm_test_last_word(const char *name)
{
    const char *word = name + strlen(name);
    while (word > name && !strchr(" .:/", word[-1]))
        word--;
    return word;
}

#include "engine/base/interrupt.h"
#include "tools/cli/cli.h"
#include "tools/ops/doctor.h"

static gboolean no_tests;
static char *target;

static void print_indented(const char *lead, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    RFSM_EACH (line, lines)
        rfsm_cli_print("%8s%s%s\n", "", lead, line);
}

static void print_check(const RfsmDoctorCheck *check)
{
    rfsm_cli_print("%-8s%s: %s\n", check->status, check->name, check->detail);
    print_indented("| ", rfsm_or(check->output, ""));
    print_indented("hint: ", rfsm_or(check->hint, ""));
}

static void print_start(const char *purpose, const char *command)
{
    rfsm_cli_say("%-8s%s: %s", "...", purpose, command);
}

static RfsmExit run(RfsmPool *pool, char **args G_GNUC_UNUSED, RfsmError **err)
{
    RfsmDoctor doctor = {
        .target = target,
        .tests = !no_tests,
        .checked = rfsm_cli_json ? NULL : print_check,
        .started = rfsm_cli_is_interactive() ? print_start : NULL,
    };
    const RfsmDoctorReport *result = rfsm_doctor_examine(pool, &doctor, err);
    if (!result)
        return RFSM_EXIT_SIGNAL + rfsm_interrupt_signal();
    rfsm_cli_answer(RFSM_WRITE(RfsmDoctorReport, result),
                    result->ok ? "\nNothing stands in the way of `rfsm run`.\n"
                               : "\nMend what failed, then run `rfsm doctor` again.\n");
    return result->ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
}

const RfsmCommand rfsm_command_doctor = {
    .name = "doctor",
    .group = RFSM_GROUP_START,
    .summary = "Check git, the sandbox, agents and logins, and try the project's tests.",
    .details = "Set-up and tests run on the base commit, in the sandbox, as a run would do them. "
               "No model is called. Exits with 1 if a check fails.",
    .options = RFSM_OPTIONS(
        RFSM_FLAG("no-tests", 0, &no_tests, "Run none of the project's commands"),
        RFSM_OPTION("target", 0, STRING, &target, "NAME", "Try the tests on this SSH target")),
    .run = run,
};

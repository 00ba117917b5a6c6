#include "engine/base/interrupt.h"
#include "tools/cli/cli.h"
#include "tools/ops/doctor.h"

static gboolean no_tests;
static char *target;

static void print_indented(const char *lead, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    for (char **line = lines; *line; line++)
        rfsm_cli_print("%8s%s%s\n", "", lead, *line);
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

static RfsmExit run(char **args G_GNUC_UNUSED, RfsmError **err)
{
    bool json = rfsm_cli_wants_json();
    RfsmDoctor doctor = {
        .target = target,
        .tests = !no_tests,
        .checked = json ? NULL : print_check,
        .started = rfsm_cli_is_interactive() ? print_start : NULL,
    };
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmDoctorReport *result = rfsm_doctor_examine(pool, &doctor, err);
    if (!result)
        return RFSM_EXIT_SIGNAL + rfsm_interrupt_signal();
    if (json)
        rfsm_cli_print_json(rfsm_pool_json(pool, RFSM_WRITE(RfsmDoctorReport, result)));
    else
        rfsm_cli_print(result->ok ? "\nNothing stands in the way of `rfsm run`.\n"
                                  : "\nMend what failed, then run `rfsm doctor` again.\n");
    return result->ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
}

const RfsmCommand rfsm_command_doctor = {
    .name = "doctor",
    .group = RFSM_GROUP_START,
    .usage = "",
    .summary = "Check git, the sandbox, agents and logins, and try the project's tests.",
    .details = "Set-up and tests run on the base commit, in the sandbox, as a run would do them. "
               "No model is called. Exits with 1 if a check fails.",
    .options =
        (const GOptionEntry[]){
            {"no-tests", 0, 0, G_OPTION_ARG_NONE, &no_tests, "Run none of the project's commands"},
            {"target", 0, 0, G_OPTION_ARG_STRING, &target, "Try the tests on this SSH target",
             "NAME"},
            {0},
        },
    .run = run,
};

#include "tools/cli/cli.h"
#include "tools/ops/audit.h"

static char *key;

static RfsmExit run(char **args, RfsmError **err)
{
    g_autoptr(cJSON) envelope = rfsm_audit_attest(args[0], key, err);
    if (!envelope)
        return RFSM_EXIT_BAD_INPUT;
    rfsm_cli_print_json(envelope);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_attest = {
    .name = "attest",
    .group = RFSM_GROUP_AUDIT,
    .usage = "[RUN] [--key KEY]",
    .summary = "Print a signed statement that a run delivered its tree.",
    .details = "It is an in-toto statement in a DSSE envelope, and carries the log. `rfsm verify`\n"
               "checks it.",
    .max_args = 1,
    .options =
        (const GOptionEntry[]){{"key", 0, 0, G_OPTION_ARG_FILENAME, &key,
                                "The SSH key to sign with; by default git's signing key", "KEY"},
                               {0}},
    .run = run,
};

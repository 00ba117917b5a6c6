#include "tools/cli/cli.h"
#include "tools/ops/audit.h"

static char *key;

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args, RfsmError **err)
{
    cJSON *envelope = rfsm_audit_attest(args[0], key, err);
    return rfsm_cli_print_json(envelope) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_attest = {
    .name = "attest",
    .group = RFSM_GROUP_AUDIT,
    .usage = "[RUN] [--key KEY]",
    .summary = "Print a signed statement that a run delivered its tree.",
    .details = "It is an in-toto statement in a DSSE envelope, and carries the log. `rfsm verify`\n"
               "checks it.",
    .max_args = 1,
    .options = RFSM_OPTIONS(RFSM_OPTION("key", 0, FILENAME, &key, "KEY",
                                        "The SSH key to sign with; by default git's signing key")),
    .run = run,
};

#include "tools/cli/cli.h"
#include "tools/ops/scan.h"

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    RfsmSecrets found = NULL;
    RFSM_EACH (path, args)
        if (!rfsm_scan_file(pool, path, &found, err))
            return RFSM_EXIT_BAD_INPUT;
    if (!rfsm_cli_offer_json(RFSM_WRITE_LIST(RfsmSecret, found)))
        RFSM_EACH (secret, found)
            rfsm_cli_print("%s:%d: %s, fingerprint %s\n", secret->path, (int)secret->line,
                           secret->rule, secret->fingerprint);
    return RFSM_COUNT(found) ? RFSM_EXIT_NO : RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_scan = {
    .name = "scan",
    .group = RFSM_GROUP_AUDIT,
    .usage = "FILE...",
    .summary = "Look for secrets in files, with the rules of the secret gate.",
    .details = "A FILE of - is standard input. No allowance applies. Exits 1 if it finds any.",
    .min_args = 1,
    .max_args = -1,
    .run = run,
};

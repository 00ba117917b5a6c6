#include "tools/cli/demand.h"

static char *key, *countersign;
static gboolean push, accept_weakened;

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    RfsmDemand demand = rfsm_cli_demand();
    demand.file = countersign;
    demand.accept_weakened = accept_weakened;
    if (countersign && args[0])
        return rfsm_cli_misuse(err, NULL, "give a run or --countersign, not both");
    if (!countersign && (demand.target || demand.signers || demand.workflow))
        return rfsm_cli_misuse(err, NULL,
                               "--target, --signers and --workflow are for --countersign");
    if (!push && !countersign && (demand.commit || demand.remote))
        return rfsm_cli_misuse(err, NULL, "--commit and --remote are for --push");
    const RfsmAttested *done = countersign
                                   ? rfsm_verify_countersign(pool, key, push, &demand, err)
                                   : rfsm_verify_attest(pool, args[0], key, push, &demand, err);
    if (!done)
        return RFSM_EXIT_BAD_INPUT;
    if (!done->envelope) {
        const RfsmStoredError *fault = done->checked->fault;
        if (rfsm_cli_json)
            return rfsm_cli_print_verification(done->checked);
        /* Standard output is where the attestation would go. */
        rfsm_fail(err, RFSM_ERROR_REFUSED, fault->hint, "not countersigned: %s", fault->message);
        return RFSM_EXIT_NO;
    }
    if (push)
        rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("commit", done->commit, "url", done->url)),
                        "Pushed the %s of %.12s to %s.\n",
                        countersign ? "countersigned attestation" : "attestation", done->commit,
                        done->url);
    else
        rfsm_cli_print_json(rfsm_json_copy(done->envelope));
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_attest = {
    .name = "attest",
    .group = RFSM_GROUP_AUDIT,
    .usage = "[RUN | --countersign FILE] [--push]",
    .summary = "Sign a statement that a run delivered its tree, and print or push it.",
    .details = "It is an in-toto statement in a DSSE envelope, and carries the log. `rfsm verify`\n"
               "checks it. --countersign adds your signature to another's, if it verifies with\n"
               "--rerun against the target, which is HEAD unless you name one.",
    .max_args = 1,
    .options = RFSM_OPTIONS(
        RFSM_OPTION("key", 0, FILENAME, &key, "KEY",
                    "The SSH key to sign with; by default git's signing key"),
        RFSM_FLAG("push", 0, &push, "Send it to the remote, where `rfsm verify` looks"),
        RFSM_OPTION("countersign", 0, FILENAME, &countersign, "FILE",
                    "An attestation, or a revision whose attestation is pushed"),
        RFSM_FLAG("accept-weakened", 0, &accept_weakened,
                  "Countersign even if the change weakens tests")),
    .shared = rfsm_cli_demand_options,
    .run = run,
};

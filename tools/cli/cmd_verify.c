#include "tools/cli/cli.h"
#include "tools/ops/audit.h"

static RfsmDemand demand;

static void print_result(const RfsmVerification *result)
{
    if (!result->ok) {
        rfsm_cli_print("Not verified: %s\n", result->fault->message);
        if (result->fault->hint)
            rfsm_cli_print("  %s\n", result->fault->hint);
        return;
    }
    rfsm_cli_print("Verified: commit %.12s has the tree that run %s delivered.\n", result->commit,
                   result->run);
    rfsm_cli_print("  title     %s\n", result->title);
    rfsm_cli_print("  signer    %s\n", result->signer);
    rfsm_cli_print("  workflow  %s\n", result->workflow);
    rfsm_cli_print("  base      %s\n", result->base);
    RFSM_EACH (test, *result->tests ? result->tests : RFSM_STRINGS("none ran"))
        rfsm_cli_print("  test      %s\n", test);
}

static RfsmExit run(char **args, RfsmError **err)
{
    if (!demand.commit || !demand.signers) {
        rfsm_fail(err, RFSM_ERROR_USAGE, "rfsm verify FILE --commit REV --signers ALLOWED_SIGNERS",
                  "%s is missing", demand.commit ? "--signers" : "--commit");
        return RFSM_EXIT_BAD_INPUT;
    }
    demand.file = args[0];
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmVerification *result = rfsm_audit_verify(pool, &demand, err);
    if (!result)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(rfsm_pool_json(pool, RFSM_WRITE(RfsmVerification, result)));
    else
        print_result(result);
    return result->ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
}

static const GOptionEntry options[] = {
    {"commit", 0, 0, G_OPTION_ARG_FILENAME, &demand.commit, "The commit to vouch for", "REV"},
    {"signers", 0, 0, G_OPTION_ARG_FILENAME, &demand.signers,
     "Who may sign, in OpenSSH's allowed signers format", "FILE"},
    {"workflow", 0, 0, G_OPTION_ARG_FILENAME, &demand.workflow,
     "The workflow to demand; by default the repository's", "W"},
    {"target", 0, 0, G_OPTION_ARG_FILENAME, &demand.target,
     "The branch that the commit is to be merged into", "REV"},
    {0},
};

const RfsmCommand rfsm_command_verify = {
    .name = "verify",
    .group = RFSM_GROUP_AUDIT,
    .usage = "FILE --commit REV --signers FILE",
    .summary = "Check that a commit came through the workflow, by its attestation.",
    .details = "Exits 0 only if the signer is allowed, the log replays to delivery under your own\n"
               "floor and workflow, and the commit has exactly the delivered tree. With --target,\n"
               "the repository's workflow is read from there, and the run's base must be where\n"
               "the commit leaves it.",
    .min_args = 1,
    .max_args = 1,
    .options = options,
    .run = run,
};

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

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    if (!demand.commit || !demand.signers)
        return rfsm_cli_misuse(err, "rfsm verify FILE --commit REV --signers ALLOWED_SIGNERS",
                               "%s is missing", demand.commit ? "--signers" : "--commit");
    demand.file = args[0];
    const RfsmVerification *result = rfsm_audit_verify(pool, &demand, err);
    if (!result)
        return RFSM_EXIT_BAD_INPUT;
    if (!rfsm_cli_offer_json(RFSM_WRITE(RfsmVerification, result)))
        print_result(result);
    return result->ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
}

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
    .options = RFSM_OPTIONS(
        RFSM_OPTION("commit", 0, FILENAME, &demand.commit, "REV", "The commit to vouch for"),
        RFSM_OPTION("signers", 0, FILENAME, &demand.signers, "FILE",
                    "Who may sign, in OpenSSH's allowed signers format"),
        RFSM_OPTION("workflow", 0, FILENAME, &demand.workflow, "W",
                    "The workflow to demand; by default the repository's"),
        RFSM_OPTION("target", 0, FILENAME, &demand.target, "REV",
                    "The branch that the commit is to be merged into")),
    .run = run,
};

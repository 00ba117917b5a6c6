#include "engine/base/fields.h"
#include "tools/cli/cli.h"
#include "tools/ops/audit.h"

static RfsmDemand demand;

static void print_result(const cJSON *result)
{
    if (!rfsm_json_true(result, "ok")) {
        rfsm_cli_print("Not verified: %s\n", rfsm_json_text(result, "fault.message"));
        if (rfsm_json_text(result, "fault.hint"))
            rfsm_cli_print("  %s\n", rfsm_json_text(result, "fault.hint"));
        return;
    }
    rfsm_cli_print("Verified: commit %.12s has the tree that run %s delivered.\n",
                   rfsm_json_text(result, "commit"), rfsm_json_text(result, "run"));
    for (const char *const *key = RFSM_STRINGS("title", "signer", "workflow", "base"); *key; key++)
        rfsm_cli_print("  %-9s %s\n", *key, rfsm_json_text_or(result, *key, ""));
    RFSM_JSON_EACH (test, rfsm_json_get(result, "tests"))
        rfsm_cli_print("  %-9s %s\n", "test", test->valuestring);
    if (!rfsm_json_count(result, "tests"))
        rfsm_cli_print("  %-9s %s\n", "test", "none ran");
}

static RfsmExit run(char **args, RfsmError **err)
{
    if (!demand.commit || !demand.signers) {
        rfsm_fail(err, RFSM_ERROR_USAGE, "rfsm verify FILE --commit REV --signers ALLOWED_SIGNERS",
                  "%s is missing", demand.commit ? "--signers" : "--commit");
        return RFSM_EXIT_BAD_INPUT;
    }
    demand.file = args[0];
    g_autoptr(cJSON) result = rfsm_audit_verify(&demand, err);
    if (!result)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(result);
    else
        print_result(result);
    return rfsm_json_true(result, "ok") ? RFSM_EXIT_OK : RFSM_EXIT_NO;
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

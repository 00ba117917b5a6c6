#include "engine/base/text.h"
#include "tools/cli/demand.h"

static char *range;
static int signatures = 1;
static gboolean rerun, no_fetch;

static void print_range(RfsmPool *pool, const RfsmRangeVerification *result)
{
    RFSM_EACH (commit, result->commits)
        if (commit->standing == RFSM_COMMIT_SKIPPED)
            rfsm_cli_print("%.12s  %s (%s)\n  %s\n", commit->commit,
                           rfsm_pool_text(pool, rfsm_text_line(commit->subject, 72)),
                           rfsm_pool_text(pool, rfsm_text_line(commit->author, 40)),
                           rfsm_pool_text(pool, rfsm_text_line(commit->fault->message, 1000)));
    RFSM_EACH (commit, result->commits)
        RFSM_EACH (test, commit->standing == RFSM_COMMIT_VERIFIED ? commit->weakened : NULL)
            rfsm_cli_say("Note: in %.12s, which is verified, %s", commit->commit,
                         rfsm_pool_text(pool, rfsm_text_line(test, 300)));
    size_t count = RFSM_COUNT(result->commits);
    if (result->ok)
        rfsm_cli_print("Verified: no commit of %zu has skipped the lifecycle.\n", count);
    else
        rfsm_cli_print("\nNot verified: %zu of %zu commits skipped the lifecycle.\n",
                       RFSM_COUNT(result->skipped), count);
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    RfsmDemand demand = rfsm_cli_demand();
    demand.file = args[0];
    demand.signatures = signatures;
    demand.rerun = rerun;
    demand.no_fetch = no_fetch;
    if (signatures < 1)
        return rfsm_cli_misuse(err, NULL, "--signatures must be 1 or more");
    if (range ? demand.file || demand.commit : !demand.commit)
        return rfsm_cli_misuse(err, "rfsm verify --commit REV --target BRANCH",
                               range ? "give either a --range or one commit"
                                     : "--commit is missing");
    if (!range && !demand.target && (rerun || !demand.signers))
        return rfsm_cli_misuse(err, "give the branch that is to take the commit as --target",
                               rerun ? "--rerun has no tests to run" : "--signers is missing");
    if (!range) {
        const RfsmVerification *result = rfsm_verify(pool, &demand, err);
        return result ? rfsm_cli_print_verification(result) : RFSM_EXIT_BAD_INPUT;
    }
    const RfsmRangeVerification *result = rfsm_verify_range(pool, range, &demand, err);
    if (!result)
        return RFSM_EXIT_BAD_INPUT;
    if (!rfsm_cli_offer_json(RFSM_WRITE(RfsmRangeVerification, result)))
        print_range(pool, result);
    return result->ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
}

const RfsmCommand rfsm_command_verify = {
    .name = "verify",
    .group = RFSM_GROUP_AUDIT,
    .usage = "[FILE] --commit REV | --range A..B",
    .summary = "Check by their attestations that commits came through the workflow.",
    .details = "Exits 0 only if the signers are allowed, the log replays to delivery under your\n"
               "own floor and workflow, and the commit has exactly the delivered tree. With\n"
               "--target, all rules are read from there, the plan must be as strict as they are,\n"
               "and the run's base must be where the commit leaves it. With no FILE, attestations\n"
               "are fetched from the remote.",
    .max_args = 1,
    .options = RFSM_OPTIONS(
        RFSM_OPTION("range", 0, FILENAME, &range, "A..B",
                    "List those of these commits that skipped the lifecycle"),
        RFSM_FLAG("rerun", 0, &rerun, "Run the target's tests on the commit, and compare"),
        RFSM_OPTION("signatures", 0, INT, &signatures, "N", "How many people must have signed (1)"),
        RFSM_FLAG("no-fetch", 0, &no_fetch, "Use the attestations that this clone has")),
    .shared = rfsm_cli_demand_options,
    .run = run,
};

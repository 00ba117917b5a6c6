#include "tools/cli/cli.h"
#include "tools/ops/clean.h"

static gboolean force, dry_run, merged;

static void print_result(const RfsmCleaned *result)
{
    const char *freed = dry_run ? "would be freed" : "freed";
    RFSM_EACH (name, result->freed)
        rfsm_cli_print("%s  %s\n", name, freed);
    if (result->caches)
        rfsm_cli_print("caches    %s; the next run starts cold\n", freed);
    if (result->refs)
        rfsm_cli_print("refs      %s: %d under refs/rfsm/\n", freed, (int)result->refs);
    RFSM_EACH (name, result->live)
        rfsm_cli_print("%s  is running, and was left alone\n", name);
    RFSM_EACH (kept, result->kept)
        rfsm_cli_print("%s  kept: %s\n          %s\n", kept->run, kept->message,
                       rfsm_or(kept->hint, ""));
    if (result->freed && !dry_run)
        rfsm_cli_say("Their work and logs are kept: `rfsm diff` and `rfsm resume` still work.");
    else if (!result->caches && !result->refs && !result->freed && !result->kept)
        rfsm_cli_say("There is nothing to free.");
}

static RfsmExit delete_branches(RfsmPool *pool, const RfsmClean *clean, RfsmError **err)
{
    if (force)
        return rfsm_cli_misuse(
            err, "delete such a branch with `git branch -D`",
            "--merged takes no --force: it never deletes work that has not landed");
    const RfsmCleanedBranches *result = rfsm_clean_branches(pool, NULL, clean, err);
    if (!result)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_offer_json(RFSM_WRITE(RfsmCleanedBranches, result)))
        return RFSM_EXIT_OK;
    RFSM_EACH (fate, result->deleted)
        rfsm_cli_print("%s  %s %s (%.12s): its work is in %s\n", fate->run,
                       dry_run ? "would delete" : "deleted", fate->branch, fate->commit,
                       fate->landed_in);
    RFSM_EACH (fate, result->kept)
        rfsm_cli_print("%s  kept %s: %s\n", fate->run, fate->branch, fate->reason);
    if (!result->deleted)
        rfsm_cli_say("There is no branch to delete.");
    else if (!dry_run)
        rfsm_cli_say("`git branch NAME COMMIT` brings one back. The runs stay.");
    return RFSM_EXIT_OK;
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    const RfsmClean clean = {(RfsmTexts)args, force, dry_run};
    if (merged)
        return delete_branches(pool, &clean, err);
    const RfsmCleaned *result = rfsm_clean(pool, &clean, err);
    if (!result)
        return RFSM_EXIT_BAD_INPUT;
    if (!rfsm_cli_offer_json(RFSM_WRITE(RfsmCleaned, result)))
        print_result(result);
    return result->kept ? RFSM_EXIT_NO : RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_clean = {
    .name = "clean",
    .group = RFSM_GROUP_TAKE,
    .usage = "[RUN...]",
    .summary = "Free the checkouts of idle runs, and what is kept for later runs.",
    .details = "With no RUN, it goes through all runs. It then frees the environments, caches and "
               "checkouts that are kept for later runs, and the refs that keep the bases of ended "
               "runs. The writer's files are saved first, and a run that is resumed gets them "
               "back. Running runs are left alone. Candidates and logs always stay. With --merged "
               "it frees none of that, and deletes this repository's delivered branches whose work "
               "is in the branch that they started from, or in its upstream.",
    .max_args = -1,
    .options = RFSM_OPTIONS(
        RFSM_FLAG("force", 0, &force, "Free a checkout even if some of its files cannot be saved"),
        RFSM_FLAG("merged", 0, &merged,
                  "Delete the delivered branches that have landed, and nothing else"),
        RFSM_FLAG("dry-run", 0, &dry_run, "Only say what would be freed")),
    .run = run,
};

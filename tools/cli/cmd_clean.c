#include "tools/cli/cli.h"
#include "tools/ops/clean.h"

static gboolean force, dry_run;

static void print_result(const cJSON *result)
{
    const char *freed = dry_run ? "would be freed" : "freed";
    bool caches = rfsm_json_true(result, "caches");
    RFSM_JSON_EACH (name, rfsm_json_get(result, "freed"))
        rfsm_cli_print("%s  %s\n", name->valuestring, freed);
    if (caches)
        rfsm_cli_print("caches    %s; set-up fetches its packages again\n", freed);
    int refs = (int)rfsm_json_int(result, "refs", 0);
    if (refs)
        rfsm_cli_print("refs      %s: %d under refs/rfsm/\n", freed, refs);
    RFSM_JSON_EACH (name, rfsm_json_get(result, "live"))
        rfsm_cli_print("%s  is running, and was left alone\n", name->valuestring);
    RFSM_JSON_EACH (kept, rfsm_json_get(result, "kept"))
        rfsm_cli_print("%s  kept: %s\n          %s\n", rfsm_json_text(kept, "run"),
                       rfsm_json_text(kept, "message"), rfsm_json_text_or(kept, "hint", ""));
    if (rfsm_json_count(result, "freed") && !dry_run)
        rfsm_cli_say("Their work and logs are kept: `rfsm diff` and `rfsm resume` still work.");
    else if (!caches && !refs && !rfsm_json_count(result, "freed") &&
             !rfsm_json_count(result, "kept"))
        rfsm_cli_say("There is nothing to free.");
}

static RfsmExit run(char **args, RfsmError **err)
{
    g_autoptr(cJSON) result =
        rfsm_clean(&(RfsmClean){(const char *const *)args, force, dry_run}, err);
    if (!result)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(result);
    else
        print_result(result);
    return rfsm_json_count(result, "kept") ? RFSM_EXIT_NO : RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_clean = {
    .name = "clean",
    .group = RFSM_GROUP_TAKE,
    .usage = "[RUN...]",
    .summary = "Free the checkouts of idle runs, and the package caches.",
    .details = "With no RUN, it goes through all runs, and then frees the caches unless a checkout "
               "is left, and the refs that keep the bases of ended runs. The writer's files are "
               "saved first, and a run that is resumed gets them back. Running runs are left "
               "alone. Candidates, logs and branches always stay.",
    .max_args = -1,
    .options =
        (const GOptionEntry[]){
            {"force", 0, 0, G_OPTION_ARG_NONE, &force,
             "Free a checkout even if some of its files cannot be saved"},
            {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only say what would be freed"},
            {0},
        },
    .run = run,
};

#include <string.h>

#include "tools/cli/cli.h"
#include "tools/ops/pack.h"
#include "tools/ops/roster.h"

#define USUAL_PACK "rfsm-pack.json"

static RfsmPipeline pipeline;
static char *service;

static bool check_usage(RfsmError **err)
{
    if (g_strcmp0(service, "gitlab") != 0 && g_strcmp0(service, "github") != 0)
        return rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "say --for gitlab or --for github");
    if (pipeline.secrets && g_str_equal(service, "gitlab"))
        return rfsm_fail(err, RFSM_ERROR_USAGE, "GitLab gives jobs their variables by itself",
                         "--secret is for GitHub");
    RFSM_EACH (name, pipeline.secrets)
        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\z", name, 0, 0))
            return rfsm_fail(err, RFSM_ERROR_USAGE, NULL,
                             "--secret takes a secret's name, not its value");
    return true;
}

/* Jobs start at the repository's root. A pack outside it must be at that path on the runners. */
static char *path_for_jobs(const char *path)
{
    const RfsmProject *project = rfsm_roster_here();
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *root = g_strconcat(project ? project->root : "", "/", NULL);
    return g_strdup(project && g_str_has_prefix(whole, root) ? whole + strlen(root) : whole);
}

static RfsmExit run(char **args, RfsmError **err)
{
    if (!check_usage(err))
        return RFSM_EXIT_BAD_INPUT;
    const char *file = args[0] ? args[0] : USUAL_PACK;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    pipeline.pack = rfsm_pack_open(pool, file, NULL, err);
    if (!pipeline.pack) {
        rfsm_error_hint(err, "make one with `rfsm pack ORDER... > %s`", file);
        return RFSM_EXIT_BAD_INPUT;
    }
    pipeline.path = rfsm_pool_text(pool, path_for_jobs(file));
    g_autofree char *text =
        (g_str_equal(service, "gitlab") ? rfsm_pipeline_gitlab : rfsm_pipeline_github)(&pipeline);
    if (rfsm_cli_wants_json()) {
        g_autoptr(cJSON) result = cJSON_CreateObject();
        rfsm_json_put_text(result, "for", service);
        rfsm_json_put_text(result, "text", text);
        rfsm_cli_print_json(result);
    } else {
        rfsm_cli_print("%s", text);
    }
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_fleet = {
    .name = "fleet",
    .group = RFSM_GROUP_ELSEWHERE,
    .usage = "--for gitlab|github [PACK]",
    .summary = "Print the CI pipeline that runs a pack, one job for each plan.",
    .details =
        "PACK is " USUAL_PACK " unless given. Commit it with the pipeline, on a branch of its own.",
    .max_args = 1,
    .options =
        (const GOptionEntry[]){
            {"for", 0, 0, G_OPTION_ARG_STRING, &service, "gitlab or github", "CI"},
            {"runner", 0, 0, G_OPTION_ARG_STRING, &pipeline.runner,
             "The tag or label of the runners", "NAME"},
            {"setup", 0, 0, G_OPTION_ARG_STRING, &pipeline.setup,
             "Run this first in each job, say to install rfsm", "COMMAND"},
            {"signers", 0, 0, G_OPTION_ARG_STRING, &pipeline.signers,
             "The allowed signers file on the runners, in place of the CI variable RFSM_SIGNERS",
             "FILE"},
            {"out", 0, 0, G_OPTION_ARG_STRING, &pipeline.out,
             "Leave results in this shared folder, in place of artifacts", "DIR"},
            {"secret", 0, 0, G_OPTION_ARG_STRING_ARRAY, &pipeline.secrets,
             "GitHub: give the jobs this secret; may be repeated", "NAME"},
            {0},
        },
    .run = run,
};

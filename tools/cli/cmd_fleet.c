#include <string.h>

#include "tools/cli/cli.h"
#include "tools/ops/pack.h"
#include "tools/ops/project_runs.h"

#define USUAL_PACK "rfsm-pack.json"

static RfsmPipeline pipeline;
static char *service;

/* Jobs start at the repository's root. A pack outside it must be at that path on the runners. */
static char *path_for_jobs(const char *path)
{
    const RfsmProject *project = rfsm_project_runs_here();
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *root = g_strconcat(project ? project->root : "", "/", NULL);
    return g_strdup(project && g_str_has_prefix(whole, root) ? whole + strlen(root) : whole);
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    bool gitlab = rfsm_same(service, "gitlab");
    if (!gitlab && !rfsm_same(service, "github"))
        return rfsm_cli_misuse(err, NULL, "say --for gitlab or --for github");
    if (gitlab && pipeline.secrets)
        return rfsm_cli_misuse(err, "GitLab gives jobs their variables by itself",
                               "--secret is for GitHub");
    RFSM_EACH (name, pipeline.secrets)
        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\z", name, 0, 0))
            return rfsm_cli_misuse(err, NULL, "--secret takes a secret's name, not its value");

    const char *file = rfsm_or(args[0], USUAL_PACK);
    pipeline.pack = rfsm_pack_open(pool, file, NULL, err);
    if (!pipeline.pack) {
        rfsm_error_hint(err, "make one with `rfsm pack ORDER... > %s`", file);
        return RFSM_EXIT_BAD_INPUT;
    }
    pipeline.path = rfsm_pool_text(pool, path_for_jobs(file));
    g_autofree char *text = (gitlab ? rfsm_pipeline_gitlab : rfsm_pipeline_github)(&pipeline);
    rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("for", service, "text", text)), "%s", text);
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
    .options = RFSM_OPTIONS(
        RFSM_OPTION("for", 0, STRING, &service, "CI", "gitlab or github"),
        RFSM_OPTION("runner", 0, STRING, &pipeline.runner, "NAME",
                    "The tag or label of the runners"),
        RFSM_OPTION("setup", 0, STRING, &pipeline.setup, "COMMAND",
                    "Run this first in each job, say to install rfsm"),
        RFSM_OPTION(
            "signers", 0, STRING, &pipeline.signers, "FILE",
            "The allowed signers file on the runners, in place of the CI variable RFSM_SIGNERS"),
        RFSM_OPTION("out", 0, STRING, &pipeline.out, "DIR",
                    "Leave results in this shared folder, in place of artifacts"),
        RFSM_OPTION("secret", 0, STRING_ARRAY, &pipeline.secrets, "NAME",
                    "GitHub: give the jobs this secret; may be repeated")),
    .run = run,
};

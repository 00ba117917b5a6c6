/* Set-up, command by command. One that the change does not bear on is not run, so long as all
 * before it have made what they made for the parent. */

#include "engine/base/glob.h"
#include "states/sandbox/registries.h"
#include "states/sandbox/toolchains.h"
#include "states/warm/conditions.h"
#include "states/warm/outputs.h"
#include "states/warm/shelf.h"
#include "states/workspace/environment.h"

typedef struct Job {
    RfsmDerivation *how;
    RfsmPool *pool;
    const RfsmPlan *plan;
    RfsmDrift drift;
    bool on_base;
    bool laid; /* the workspace holds the last stage so far */
    RfsmTexts secrets;
    RfsmSetupResult outcome;
} Job;

static const char *part(const Job *job, const char *environment, int count, const char *name)
{
    return rfsm_environment_part(job->pool, rfsm_environment_stage(job->pool, environment, count),
                                 name);
}

bool rfsm_environment_is_wanted(const char *path, const struct stat *status G_GNUC_UNUSED,
                                void *unused G_GNUC_UNUSED)
{
    return *path != '.' || !rfsm_glob_match_list(rfsm_outputs()->litter, path);
}

/* A compiler's cache changes no result, nor does the empty, read-only file that a sandbox leaves
 * wherever it has mounted one. */
static bool tells(const char *path, const struct stat *status, void *unused)
{
    return (status->st_size || status->st_mode & S_IWUSR) && !rfsm_toolchains_is_compiled(path) &&
           rfsm_environment_is_wanted(path, status, unused);
}

static bool is_whole(const Job *job, int count)
{
    return job->how->follows &&
           !g_file_test(part(job, job->how->parent->path, count, "tainted"), G_FILE_TEST_EXISTS);
}

static bool can_skip(const Job *job, int index)
{
    if (!is_whole(job, index + 1))
        return false;
    RfsmReads *reads =
        rfsm_reads_load(job->pool, part(job, job->how->parent->path, index + 1, "reads"));
    return !rfsm_doubt_setup(&job->drift, job->plan->setup[index], reads, true);
}

static bool has_made_the_same(const Job *job, int count)
{
    const RfsmWorkspace *workspace = job->how->workspace;
    if (!is_whole(job, count) || job->outcome.spoiled || !job->plan->sandbox.enabled)
        return false;
    const char *parent = job->how->parent->path;
    RfsmLayer *files =
        rfsm_layer_open(job->pool, part(job, parent, count, "files"), workspace->path, NULL);
    RfsmLayer *home =
        rfsm_layer_open(job->pool, part(job, parent, count, "home"), workspace->home, NULL);
    const RfsmSelection telling = {.accept = tells};
    return files && home && rfsm_layer_matches(files, &(RfsmSelection){job->outcome.added}, true) &&
           rfsm_layer_matches(home, &telling, false) &&
           rfsm_layer_matches(workspace->held.caches, &telling, false);
}

static bool adopt(Job *job, int count, RfsmError **err)
{
    job->laid = false;
    return rfsm_folder_link(rfsm_environment_stage(job->pool, job->how->parent->path, count),
                            rfsm_environment_stage(job->pool, job->how->path, count), err);
}

/* Tools write credentials down: in their logs, in an index of addresses, in a ~/.netrc. */
static bool pack(Job *job, int count, RfsmError **err)
{
    RfsmWorkspace *workspace = job->how->workspace;
    const char *path = job->how->path;
    RfsmPacking files = {{job->outcome.added}, .secrets = job->secrets};
    RfsmPacking home = {{.accept = rfsm_environment_is_wanted}, .secrets = job->secrets};
    job->how->follows = false;
    if (!(workspace->held.files = rfsm_layer_pack(workspace->held.files,
                                                  part(job, path, count, "files"), &files, err)) ||
        !(workspace->held.home =
              rfsm_layer_pack(workspace->held.home, part(job, path, count, "home"), &home, err)) ||
        !rfsm_checkout_save_times(&workspace->checkout, part(job, path, count, "times"), err))
        return false;
    job->how->withheld |= files.withheld || home.withheld;
    return !(files.withheld || home.withheld || job->outcome.spoiled) ||
           rfsm_file_write(part(job, path, count, "tainted"), "", 0, 0600, err);
}

static bool run_stage(Job *job, int from, int to, RfsmError **err)
{
    const RfsmDerivation *how = job->how;
    RfsmWorkspace *workspace = how->workspace;
    const RfsmLayers layers = {rfsm_environment_stage(job->pool, how->path, from),
                               .caches = how->caches, .renew = true};
    if (!job->laid &&
        !rfsm_workspace_put_back(how->call, workspace, how->tree, &layers, RFSM_USE_WRITE, err))
        return false;
    job->laid = true;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    bool watched =
        job->on_base && rfsm_conditions_are_known(job->plan) && !job->plan->setup[from]->inputs;
    RfsmWatch *watch = watched ? rfsm_watch_start(pool, workspace->path, false) : NULL;
    const RfsmSetup setup = {from, to, .credentials = job->on_base && !how->anonymous,
                             .fresh = !job->on_base && !from, .detour = how->anonymous};
    job->outcome = (RfsmSetupResult){0};
    if (!rfsm_workspace_setup_commands(how->call, workspace, setup, &job->outcome.failure, err))
        return false;
    RfsmReads *reads = watch ? rfsm_watch_end(watch) : NULL;
    if (!rfsm_workspace_end_setup(how->call, workspace, workspace->tree, setup, &job->outcome, err))
        return false;
    if (job->outcome.failure)
        return true;

    bool same = !job->plan->target && has_made_the_same(job, to);
    job->how->follows = same;
    /* Only a base's stages are ever started from. */
    if (same ? !adopt(job, to, err)
             : (job->on_base || !job->plan->setup[to]) && !pack(job, to, err))
        return false;
    /* A hard link to a file is made without opening it. */
    RFSM_EACH (path, reads ? job->outcome.touched : NULL)
        rfsm_reads_at(pool, reads, path)->written = true;
    const char *path = part(job, how->path, to, "reads");
    return rfsm_file_remove(path, err) && (!reads || rfsm_reads_save(reads, path, err));
}

static bool keep_caches(const Job *job, RfsmError **err)
{
    const RfsmDerivation *how = job->how;
    const char *path = rfsm_pool_printf(job->pool, "%s/caches", how->path);
    if (job->laid)
        return rfsm_layer_pack(
            how->workspace->held.caches, path,
            &(RfsmPacking){{.accept = rfsm_environment_is_wanted}, .secrets = job->secrets}, err);
    return !how->caches || !g_file_test(how->caches, G_FILE_TEST_EXISTS) ||
           rfsm_folder_link(how->caches, path, err);
}

bool rfsm_environment_derive(RfsmDerivation *how, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPlan *plan = rfsm_call_plan(how->call);
    int count = (int)RFSM_COUNT(plan->setup), kept = 0;
    Job job = {how, pool, plan, .on_base = g_str_equal(how->tree, plan->base.commit)};
    /* git may have collected an earlier base. */
    how->follows =
        how->parent && (!count || rfsm_drift_find(&job.drift, pool, plan, how->parent->commit,
                                                  how->tree, job.on_base ? NULL : err));
    if (!how->follows && !job.on_base)
        return false;
    if (count && job.on_base && !how->anonymous)
        job.secrets = rfsm_registries_credentials(pool, plan->sandbox.pass_env);
    /* A target keeps what set-up makes there, and only as a whole. */
    for (int from = 0, to; from < count && !job.outcome.failure; from = to) {
        to = plan->target ? count : from + 1;
        bool skip = !plan->target && can_skip(&job, from);
        kept += skip && kept == from;
        if (!(skip ? adopt(&job, to, err) : run_stage(&job, from, to, err)))
            return false;
    }
    if (job.outcome.failure && !job.on_base &&
        (!rfsm_environment_borrow(how, &job.drift, kept, &job.outcome, err) ||
         (!job.outcome.failure && !pack(&job, count, err))))
        return false;
    how->ok = !job.outcome.failure;
    return !how->ok || keep_caches(&job, err);
}

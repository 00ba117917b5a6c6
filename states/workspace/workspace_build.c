/* Tests start from what the base's tests built, unless that leaves their result in doubt. */

#include <stdio.h>
#include <string.h>

#include "engine/base/glob.h"
#include "states/warm/conditions.h"
#include "states/warm/outputs.h"
#include "states/warm/shelf.h"
#include "states/workspace/environment.h"

enum { MAX_RECORD_BYTES = 1 << 20 };

/* The file `record` of a build that has files. Beside it, `sound` or `unsound` says whether tests
 * on the base end the same way when they start from it. */
typedef struct Build {
    const char *tree;
    const char *ending;
    int64_t passed; /* tests, as their runners count them */
    bool green;     /* every command passed */
    bool fragile;   /* some of its files can be stale */
} Build;

static const RfsmField RFSM_TABLE(Build)[] = {
    RFSM_KEY(Build, tree, TEXT, NULL),    RFSM_KEY(Build, ending, TEXT, NULL),
    RFSM_KEY(Build, passed, INT, NULL),   RFSM_KEY(Build, green, BOOL, NULL),
    RFSM_KEY(Build, fragile, BOOL, NULL), {0},
};

typedef struct Job {
    RfsmPool *pool;
    const RfsmPlan *plan;
    RfsmSeries series;
    const RfsmEnvironment *environment, *base;
    const char *path; /* of the build to start from, or NULL */
    const Build *build;
    RfsmReads *reads; /* the build's */
    RfsmDrift drift;
} Job;

/* One run of the tests. Its pool holds the checkout. */
typedef struct Attempt {
    RfsmPool *pool;
    RfsmWorkspace *workspace;
    RfsmCommandNotes notes;
    RfsmReads *reads;
} Attempt;

const char *rfsm_environment_build(const RfsmEnvironment *base)
{
    const char *path = rfsm_path_has(base->built, "") ? base->built : base->earlier;
    return rfsm_path_has(path, "record") && !rfsm_path_has(path, "unsound") ? path : NULL;
}

bool rfsm_workspace_is_built(RfsmCall *call)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmEnvironment *base = rfsm_environment_of(pool, call, "base", NULL);
    return base && (!base->conditions || rfsm_path_has(base->built, ""));
}

static bool is_wanted(const Job *job)
{
    return job->series.purpose == RFSM_PURPOSE_BASELINE && !job->plan->target &&
           !rfsm_path_has(job->base->built, "");
}

/* How tests have ended, as a Build has it. Without `named`, a command has failed and no runner has
 * said in which test. That may be anything, such as a step that cannot be done twice. */
static Build sum_up(RfsmPool *pool, RfsmCommandNotes notes, bool *named)
{
    Build sum = {.ending = "", .green = true};
    *named = true;
    RFSM_EACH (note, notes) {
        RfsmTally tests = note->tests ? *note->tests : (RfsmTally){0};
        sum.ending =
            rfsm_pool_printf(pool, "%s %d/%d", sum.ending, (int)note->exit, (int)tests.failed);
        sum.passed += tests.passed;
        sum.green &= note->ok;
        *named &= note->ok || (tests.failed && !note->timed_out);
    }
    return sum;
}

/* Whether the tree has the base's set-up, and so can have what the base's tests left. */
static bool fits(const Job *job)
{
    return job->environment->follows || g_str_equal(job->environment->path, job->base->path);
}

static bool attempt(const Job *job, const RfsmSeries *series, Attempt *run, RfsmError **err)
{
    const RfsmEnvironment *environment = job->environment;
    run->workspace =
        RFSM_KEEP(run->pool, rfsm_workspace_take(series->call, "clean", RFSM_USE_WRITE, err),
                  rfsm_workspace_free);
    const RfsmLayers layers = {environment->stage, series->warm ? job->path : NULL,
                               fits(job) && rfsm_path_has(job->base->built, "")
                                   ? rfsm_pool_printf(run->pool, "%s/caches", job->base->built)
                                   : environment->caches};
    if (!run->workspace || !rfsm_workspace_put_back(series->call, run->workspace, series->tree,
                                                    &layers, RFSM_USE_WRITE, err))
        return false;
    run->workspace->pack = environment->pack;
    bool watched = rfsm_conditions_are_known(job->plan) && !rfsm_doubt_is_declared(job->plan) &&
                   (is_wanted(job) || (series->warm && job->build->fragile));
    RfsmWatch *watch = watched ? rfsm_watch_start(run->pool, run->workspace->path, true) : NULL;
    run->notes = rfsm_workspace_run(run->workspace, series, err);
    run->reads = watch ? rfsm_watch_end(watch) : NULL;
    return run->notes != NULL;
}

typedef struct Sieve {
    const RfsmPlan *plan;
    const char *folder;
    bool some, fragile;
} Sieve;

static bool is_output(const char *path, const struct stat *status, void *user)
{
    Sieve *sieve = user;
    g_autofree char *name = g_strconcat(path, S_ISDIR(status->st_mode) ? "/-" : NULL, NULL);
    RfsmOutput kind = rfsm_doubt_is_declared(sieve->plan) ? RFSM_OUTPUT_RECORD
                                                          : rfsm_output_kind(sieve->folder, name);
    if (kind == RFSM_OUTPUT_OTHER || rfsm_glob_match_list(sieve->plan->copy, path))
        return false;
    sieve->some |= !S_ISDIR(status->st_mode);
    sieve->fragile |= !S_ISDIR(status->st_mode) && kind != RFSM_OUTPUT_CHECKED;
    return true;
}

/* Whether the tests have built something, and from no `copy:` file. */
static bool is_worth_keeping(const Job *job, const Attempt *run, bool warm)
{
    if (!run->reads)
        return rfsm_doubt_is_declared(job->plan);
    bool built = warm;
    RFSM_READS_EACH (path, read, run->reads) {
        if (read->early && rfsm_glob_match_list(job->plan->copy, path))
            return false;
        built = built || (read->written && rfsm_output_kind(run->workspace->path, path));
    }
    return built;
}

static bool keep_files(const Job *job, const Attempt *run, bool warm, const char *path)
{
    RfsmPool *pool = run->pool;
    const RfsmWorkspace *workspace = run->workspace;
    const char *stage = rfsm_environment_part(pool, job->base->stage, "files");
    RfsmSetupResult left = {0};
    bool named = false;
    Build build = sum_up(pool, run->notes, &named);
    if (!named || !is_worth_keeping(job, run, warm) ||
        !rfsm_workspace_survey(workspace, workspace->tree, &left, NULL) || left.spoiled)
        return false;
    Sieve sieve = {job->plan, workspace->path};
    RfsmPacking packing = {{left.added, is_output, &sieve},
                           rfsm_layer_open(pool, stage, workspace->path, NULL)};
    if (!packing.under ||
        !rfsm_layer_pack(workspace->held.files, rfsm_pool_printf(pool, "%s/files", path), &packing,
                         NULL))
        return false;
    if (warm && run->reads)
        rfsm_reads_merge(pool, run->reads, job->reads);
    build.tree = workspace->tree;
    build.fragile = sieve.fragile;
    return sieve.some &&
           rfsm_checkout_save_times(&workspace->checkout, rfsm_pool_printf(pool, "%s/times", path),
                                    NULL) &&
           (!run->reads ||
            rfsm_reads_save(run->reads, rfsm_pool_printf(pool, "%s/reads", path), NULL)) &&
           (!warm ||
            rfsm_file_write(rfsm_pool_printf(pool, "%s/sound", path), "", 0, 0600, NULL)) &&
           RFSM_SAVE(rfsm_pool_printf(pool, "%s/record", path), Build, &build, NULL);
}

/* What cannot be kept is only built again. */
static void keep(const Job *job, const Attempt *run, bool warm)
{
    RfsmPool *pool = run->pool;
    const char *path =
        rfsm_file_scratch(pool, g_strconcat(run->workspace->checkout.home, ".built", NULL));
    if (!is_wanted(job) || !rfsm_file_remove(path, NULL) ||
        !rfsm_layer_pack(run->workspace->held.caches, rfsm_pool_printf(pool, "%s/caches", path),
                         &(RfsmPacking){{.accept = rfsm_environment_is_wanted}}, NULL))
        return;
    if (!keep_files(job, run, warm, path))
        rfsm_file_remove(rfsm_pool_printf(pool, "%s/files", path), NULL);
    if (rename(path, job->base->built) == 0)
        rfsm_environment_keep(job->plan, job->base);
}

/* Notes whether tests on the base have ended as they did when they made the build. */
static bool judge_build(const Job *job, RfsmCommandNotes notes)
{
    bool named = false;
    Build now = sum_up(job->pool, notes, &named);
    bool sound = g_str_equal(now.ending, job->build->ending) && now.passed >= job->build->passed;
    const char *mark = rfsm_pool_printf(job->pool, "%s/%s", job->path, sound ? "sound" : "unsound");
    if (job->path == job->base->built && !rfsm_path_has(mark, "") &&
        rfsm_file_write(mark, "", 0, 0600, NULL))
        rfsm_environment_keep(job->plan, job->base);
    return sound;
}

/* A test can fail, or pass, for no other reason than that a build was there. The base shows both.
 */
static bool try_build(const Job *job, bool *sound, RfsmError **err)
{
    if ((*sound = rfsm_path_has(job->path, "sound")))
        return true;
    Job trial = *job;
    trial.environment = job->base;
    trial.series = (RfsmSeries){job->series.call,       RFSM_PURPOSE_BASELINE, job->plan->tests,
                                job->plan->base.commit, .warm = true,          .unnoted = true};
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Attempt run = {pool};
    if (!attempt(&trial, &trial.series, &run, err))
        return false;
    *sound = judge_build(job, run.notes);
    return true;
}

/* What leaves a warm run in doubt: a path, or "." for the run as a whole. Tests that are fewer than
 * on the base may be part of a step that was up to date. */
static const char *doubt(const Job *job, const Attempt *run, bool *green)
{
    bool named = false;
    Build now = sum_up(job->pool, run->notes, &named);
    *green = now.green;
    const char *path = job->reads && run->reads
                           ? rfsm_doubt_rebuild(&job->drift, job->reads, run->reads,
                                                run->workspace->path, now.green)
                           : NULL;
    bool unsure =
        !named || (job->reads && !run->reads) || (now.green && now.passed < job->build->passed);
    return path ? rfsm_pool_printf(job->pool, "%s", path) : unsure ? "." : NULL;
}

/* Sets *notes, unless the tests must run cold. */
static bool run_warm(Job *job, RfsmCommandNotes *notes, RfsmError **err)
{
    RfsmSeries series = job->series;
    series.warm = true;
    series.unnoted = job->build->fragile;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Attempt run = {pool};
    bool green = false;
    if (!attempt(job, &series, &run, err))
        return false;
    if (series.unnoted && (job->series.cold = doubt(job, &run, &green)))
        return true;
    bool sound = !series.unnoted || (green && job->build->green);
    if (!sound && run.workspace->on_base) {
        sound = judge_build(job, run.notes);
    } else if (!sound) {
        g_clear_pointer(&pool, rfsm_pool_free);
        if (!try_build(job, &sound, err))
            return false;
    }
    if (sound && is_wanted(job))
        keep(job, &run, true);
    return !sound ||
           (*notes = series.unnoted ? rfsm_series_note(&series, run.notes, err) : run.notes);
}

static void find_build(Job *job)
{
    RfsmPool *pool = job->pool;
    job->path = fits(job) ? rfsm_environment_build(job->base) : NULL;
    if (!job->path)
        return;
    job->build = RFSM_LOAD(pool, Build, rfsm_pool_printf(pool, "%s/record", job->path),
                           MAX_RECORD_BYTES, NULL);
    job->reads = rfsm_reads_load(pool, rfsm_pool_printf(pool, "%s/reads", job->path));
    if (!job->build || !(job->reads || rfsm_doubt_is_declared(job->plan)) ||
        !rfsm_drift_find(&job->drift, pool, job->plan, job->build->tree, job->series.tree, NULL) ||
        (job->series.cold = rfsm_doubt_build(&job->drift, job->reads)))
        job->path = NULL;
}

RfsmCommandNotes rfsm_workspace_test(const RfsmSeries *series, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmCall *call = series->call;
    Job job = {pool, rfsm_call_plan(call), *series,
               rfsm_environment_of(pool, call, series->tree, err)};
    if (!job.environment || !(job.base = rfsm_environment_of(pool, call, "base", err)))
        return NULL;
    find_build(&job);
    RfsmCommandNotes notes = NULL;
    if ((job.path && !run_warm(&job, &notes, err)) || notes)
        return notes;
    if (job.series.cold)
        rfsm_call_progress(call, "building anew, to be sure of %s",
                           g_str_equal(job.series.cold, ".") ? "the result" : job.series.cold);
    Attempt run = {pool};
    if (!attempt(&job, &job.series, &run, err))
        return NULL;
    keep(&job, &run, false);
    return run.notes;
}

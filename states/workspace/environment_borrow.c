/* Set-up runs as in a fresh clone, and finds private packages in the caches that the base has
 * filled. Some tools ask their registry all the same. If a command fails without credentials on
 * the base too, and passes there with them, the candidate borrows what it made. */

#include "engine/base/glob.h"
#include "states/commands/executor.h"
#include "states/workspace/environment.h"

typedef struct Job {
    RfsmCall *call;
    RfsmWorkspace *workspace;
    const RfsmDrift *drift;
    const RfsmEnvironment *base;
    int count;    /* of commands */
    int borrowed; /* how many of the base's stages it has */
    int from; /* the first that runs on the candidate; below `borrowed`, over the base's output */
    RfsmSetupResult *outcome;
} Job;

static bool lay_out(const Job *job, const char *tree, int stages, RfsmError **err)
{
    const RfsmLayers layers = {rfsm_environment_stage(job->drift->pool, job->base->path, stages),
                               .caches = job->base->caches, .renew = true};
    if (!rfsm_workspace_put_back(job->call, job->workspace, tree, &layers, RFSM_USE_WRITE, err))
        return false;
    /* On a target, its home, with the caches in it, is to be the candidate's. */
    job->workspace->on_base = false;
    return true;
}

static bool run_with_credentials(const Job *job, RfsmError **err)
{
    const RfsmCommandNote *failure = NULL;
    const RfsmSetup setup = {0, job->borrowed, .credentials = true, .fresh = true, .detour = true};
    if (!lay_out(job, job->drift->from, 0, err) ||
        (job->borrowed &&
         !rfsm_workspace_setup_commands(job->call, job->workspace, setup, &failure, err)))
        return false;
    g_autofree char *what = failure ? rfsm_executor_describe(failure) : NULL;
    return !failure ||
           rfsm_fail(err, RFSM_ERROR_UNAVAILABLE,
                     "check the network and the registry, then resume; no round is spent",
                     "set-up now fails on the base too: %s", what);
}

/* Gives the base what the candidate has just had, as far as the command that failed. *refusal is
 * the note of the one that fails there too, or NULL. */
static bool try_base(const Job *job, const RfsmCommandNote **refusal, RfsmError **err)
{
    const RfsmSetup rest = {job->from, (int)job->outcome->failure->index + 1,
                            .fresh = !job->borrowed, .detour = true};
    return (job->drift->plan->target ? run_with_credentials(job, err)
                                     : lay_out(job, job->drift->from, job->borrowed, err)) &&
           rfsm_workspace_setup_commands(job->call, job->workspace, rest, refusal, err);
}

/* Whether an input is gone: a file that a command opened, or a line of a manifest. */
static bool withdraws(const RfsmDrift *drift, RfsmReads *reads)
{
    RFSM_EACH (change, drift->changes) {
        RfsmLineCount lines;
        if (!change->new_mode && (!reads || !rfsm_mode_is_file(change->old_mode) ||
                                  rfsm_reads_of(reads, change->path).count))
            return true;
        if (rfsm_glob_match_list(drift->plan->manifests, change->path) &&
            (!rfsm_diff_count_blobs(drift->store, change->old_id, change->new_id, &lines, NULL) ||
             lines.removed))
            return true;
    }
    return false;
}

/* Sets `from` to the first borrowed command that the change bears on. False if some of their output
 * may belong to what the change has removed. */
static bool place_change(Job *job)
{
    const RfsmDrift *drift = job->drift;
    bool withdrawn = false;
    job->from = job->borrowed;
    for (int i = job->borrowed; i-- > 0;) {
        const char *stage = rfsm_environment_stage(drift->pool, job->base->path, i + 1);
        RfsmReads *reads =
            rfsm_reads_load(drift->pool, rfsm_pool_printf(drift->pool, "%s/reads", stage));
        if (rfsm_doubt_setup(drift, drift->plan->setup[i], reads, false)) {
            job->from = i;
            withdrawn |= withdraws(drift, reads);
        }
    }
    return !withdrawn;
}

static bool run_on_candidate(const Job *job, RfsmError **err)
{
    return lay_out(job, job->drift->to, job->borrowed, err) &&
           rfsm_workspace_run_setup(job->call, job->workspace, job->drift->to,
                                    (RfsmSetup){job->from, job->count}, job->outcome, err);
}

static bool tell_overlay(RfsmCall *call, RfsmError **err)
{
    static const char text[] =
        "A set-up command cannot start from nothing without your registry "
        "credentials, so on the change it ran again over what it had made on the base.";
    return rfsm_record_has_told(rfsm_call_record(call), text) ||
           rfsm_call_notice(call, err, "%s", text);
}

/* Borrows more for as long as the command that fails is one that needs credentials. *needy says
 * that it still is. */
static bool borrow(Job *job, bool *needy, RfsmError **err)
{
    while (job->outcome->failure && job->outcome->failure->index < job->count &&
           rfsm_call_allowance(job->call).time_ms > 0) {
        const RfsmCommandNote *refusal = NULL;
        if (!try_base(job, &refusal, err))
            return false;
        *needy = refusal != NULL;
        if (!refusal || refusal->index < job->borrowed)
            return true;
        job->borrowed = (int)refusal->index + 1;
        if (!run_with_credentials(job, err))
            return false;
        if (!place_change(job))
            return true;
        if (!run_on_candidate(job, err))
            return false;
    }
    return true;
}

bool rfsm_environment_borrow(const RfsmDerivation *how, const RfsmDrift *drift, int kept,
                             RfsmSetupResult *outcome, RfsmError **err)
{
    RfsmCall *call = how->call;
    Job job = {call, how->workspace, drift,  how->parent, (int)RFSM_COUNT(drift->plan->setup),
               kept, kept,           outcome};
    bool needy = false;
    if (!borrow(&job, &needy, err))
        return false;
    if (!outcome->failure)
        return job.from == job.borrowed || tell_overlay(call, err);
    /* A tree that rfsm has put together says nothing of the change. */
    const RfsmCandidateNote *candidate = rfsm_call_record(call)->candidate;
    if (candidate && !g_str_equal(candidate->tree, drift->to))
        return true;
    g_autofree char *lead = g_strdup_printf("Set-up failed on the change of round %d",
                                            (int)rfsm_call_record(call)->rounds);
    return rfsm_series_tell(
        call, lead, outcome->failure,
        needy
            ? "it needs your registry credentials, which a candidate never gets, and the change "
              "alters what it reads. Change private dependencies on the base first, and fetch them "
              "with a `setup` command that does nothing else"
            : "it passes on the base, so the cause is in the change. If that needs a new private "
              "package, add it to the base first",
        NULL, err);
}

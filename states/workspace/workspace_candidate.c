/* Set-up runs as in a fresh clone, and finds private packages in the caches that the base has
 * filled. Some tools ask their registry all the same. A command that fails without credentials on
 * the base too runs there with them, and the candidate borrows what it made. */

#include "states/commands/executor.h"
#include "states/workspace/watch.h"
#include "states/workspace/workspace_private.h"

typedef struct Job {
    RfsmCall *call;
    RfsmWorkspace *workspace;
    const RfsmPlan *plan;
    const char *base, *tree;
    int count;    /* of commands */
    int borrowed; /* how many run on the base first, with credentials */
    int from; /* the first that runs on the candidate; below `borrowed`, over the base's output */
    RfsmSetupResult *outcome;
} Job;

static bool lay_out_base(const Job *job, RfsmError **err)
{
    if (!rfsm_workspace_lay_out(job->call, job->workspace, job->base, false, err))
        return false;
    /* Its home, with the caches in it, is to be the candidate's. */
    job->workspace->on_base = false;
    return true;
}

static bool run_with_credentials(const Job *job, int from, int to, RfsmError **err)
{
    const RfsmCommandNote *failure = NULL;
    const RfsmSetup setup = {from, to, .credentials = true, .fresh = from == 0, .detour = true};
    if (from < to &&
        !rfsm_workspace_setup_commands(job->call, job->workspace, setup, &failure, err))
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
    return lay_out_base(job, err) && run_with_credentials(job, 0, job->borrowed, err) &&
           rfsm_workspace_setup_commands(job->call, job->workspace, rest, refusal, err);
}

/* Runs the borrowed commands, and sets `from` to the first that the change bears on. *stale says
 * that some of their output may belong to what the change has removed. */
static bool observe(Job *job, bool *stale, RfsmError **err)
{
    RfsmStore *store = job->workspace->checkout.store;
    RfsmDiff changes = rfsm_diff_changes(job->workspace->pool, store, job->base, job->tree, err);
    if (!changes || !lay_out_base(job, err))
        return false;
    g_auto(RfsmWatch) watch =
        rfsm_watch_start(store, job->workspace->path, changes, job->plan->manifests,
                         rfsm_role_is_on_target(job->plan, RFSM_ROLE_SETUP));
    job->from = 0;
    for (int next = 0, to; next < job->borrowed; next = to) {
        to = watch.blind ? job->borrowed : next + 1;
        if (!run_with_credentials(job, next, to, err))
            return false;
        if (!rfsm_watch_look(&watch) && job->from == next)
            job->from = to;
    }
    *stale = job->from < job->borrowed && watch.withdrawn;
    return true;
}

static bool run_on_candidate(const Job *job, RfsmError **err)
{
    return rfsm_home_scrub(job->plan, job->workspace->pack, job->workspace->path, err) &&
           rfsm_workspace_lay_out(job->call, job->workspace, job->tree, true, err) &&
           rfsm_workspace_run_setup(job->call, job->workspace, job->tree,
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
        bool stale = false;
        if (!try_base(job, &refusal, err))
            return false;
        *needy = refusal != NULL;
        if (!refusal || refusal->index < job->borrowed)
            return true;
        job->borrowed = (int)refusal->index + 1;
        if (!observe(job, &stale, err))
            return false;
        if (stale)
            return true;
        if (!run_on_candidate(job, err))
            return false;
    }
    return true;
}

bool rfsm_workspace_set_up_candidate(RfsmCall *call, RfsmWorkspace *workspace,
                                     RfsmSetupResult *outcome, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    int count = (int)RFSM_COUNT(plan->setup);
    Job job = {call,  workspace,         plan, plan->base.commit, workspace->tree,
               count, .outcome = outcome};
    bool needy = false;
    if (!rfsm_workspace_run_setup(call, workspace, job.tree, (RfsmSetup){0, count, .fresh = true},
                                  outcome, err) ||
        !borrow(&job, &needy, err))
        return false;
    if (!outcome->failure)
        return job.from == job.borrowed || tell_overlay(call, err);
    /* A tree that rfsm has put together says nothing of the change. */
    const RfsmCandidateNote *candidate = rfsm_call_record(call)->candidate;
    if (candidate && !g_str_equal(candidate->tree, job.tree))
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

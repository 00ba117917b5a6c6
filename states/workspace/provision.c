/* Set-up runs as in a fresh clone, and finds private packages in the caches that the base has
 * filled. Some tools ask their registry all the same. If the base too fails without credentials,
 * the commands that need them run on the base, and the candidate borrows what they made. */

#include "states/workspace/provision.h"

#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "engine/base/glob.h"
#include "states/commands/series.h"
#include "states/commands/site.h"
#include "states/workspace/gates.h"

typedef struct Job {
    RfsmCall *call;
    RfsmWorkspace *workspace;
    const char *base, *tree;
    int count; /* of commands */
    RfsmOutcome *outcome;
} Job;

/* How the change bears on what set-up does on the base. */
typedef struct Bearing {
    int unaffected; /* how many commands run before one opens a changed file */
    bool reshapes;  /* files come or go, and a command can notice that without opening any */
    bool withdraws; /* set-up has lost an input, so some of its output may be stale */
} Bearing;

static int index_of(const cJSON *note)
{
    return (int)rfsm_json_int(note, "index", 0);
}

static bool lay_out_base(const Job *job, RfsmError **err)
{
    if (!rfsm_hold_lay_out(job->call, job->workspace, job->base, false, err))
        return false;
    /* Its home, with the caches in it, is to be the candidate's. */
    job->workspace->on_base = false;
    return true;
}

static bool run_with_credentials(const Job *job, int from, int to, RfsmError **err)
{
    const cJSON *failure = NULL;
    if (!rfsm_commands_setup(job->call, job->workspace,
                             (RfsmSetup){from, to, true, from == 0, true}, &failure, err))
        return false;
    g_autofree char *what = failure ? rfsm_site_describe(failure) : NULL;
    return !failure ||
           rfsm_fail(err, RFSM_ERROR_UNAVAILABLE,
                     "check the network and the registry, then resume; no round is spent",
                     "set-up now fails on the base too: %s", what);
}

static bool run_on_candidate(const Job *job, int from, RfsmError **err)
{
    return rfsm_hold_lay_out(job->call, job->workspace, job->tree, true, err) &&
           rfsm_hold_set_up(job->call, job->workspace, job->tree, (RfsmSetup){from, job->count},
                            job->outcome, err);
}

/* The first `borrowed` commands run on the base, and then those from `from` on the candidate. */
static bool attempt(const Job *job, int borrowed, int from, RfsmError **err)
{
    return lay_out_base(job, err) && run_with_credentials(job, 0, borrowed, err) &&
           run_on_candidate(job, from, err);
}

static bool loses_lines(RfsmStore *store, const RfsmChange *change)
{
    RfsmBytes sides[2] = {0};
    g_autofree char *before =
        rfsm_store_blob(store, change->old_id, RFSM_GATES_MAX_BYTES, &sides[0].length, NULL);
    g_autofree char *after =
        rfsm_store_blob(store, change->new_id, RFSM_GATES_MAX_BYTES, &sides[1].length, NULL);
    sides[0].bytes = before;
    sides[1].bytes = after;
    RfsmLineCount count;
    return !before || !after || !rfsm_diff_count(sides[0], sides[1], &count, NULL) || count.removed;
}

/* Has `edited` and `deleted` report who opens such a file. False if that cannot be known. */
static bool watch(const Job *job, const GPtrArray *changes, int edited, int deleted,
                  Bearing *bearing)
{
    const cJSON *plan = rfsm_call_plan(job->call);
    bool known = !rfsm_jail_is_away(plan, RFSM_ROLE_SETUP);
    for (unsigned i = 0; i < changes->len; i++) {
        const RfsmChange *change = changes->pdata[i];
        g_autofree char *path = g_build_filename(job->workspace->path, change->path, NULL);
        bearing->reshapes |= change->old_mode != change->new_mode;
        if (!change->old_mode)
            continue;
        bool seen = known && rfsm_mode_is_file(change->old_mode) &&
                    inotify_add_watch(change->new_mode ? edited : deleted, path, IN_OPEN) >= 0;
        known &= seen;
        bearing->withdraws |=
            (!seen && !change->new_mode) ||
            (rfsm_glob_match_list(rfsm_json_get(plan, "manifests"), change->path) &&
             loses_lines(job->workspace->hold->checkout.store, change));
    }
    return known;
}

static bool has_events(int fd)
{
    char events[4096];
    return read(fd, events, sizeof events) > 0;
}

/* Runs all of set-up on the base, and sees which of the changed files it opens. */
static bool observe(const Job *job, Bearing *bearing, RfsmError **err)
{
    g_autoptr(GPtrArray) changes =
        rfsm_diff_changes(job->workspace->hold->checkout.store, job->base, job->tree, err);
    if (!changes || !lay_out_base(job, err))
        return false;
    RFSM_AUTO_FD edited = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    RFSM_AUTO_FD deleted = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (!watch(job, changes, edited, deleted, bearing))
        return run_with_credentials(job, 0, job->count, err);
    for (int i = 0; i < job->count; i++) {
        if (!run_with_credentials(job, i, i + 1, err))
            return false;
        bool lost = has_events(deleted);
        bearing->withdraws |= lost;
        if (bearing->unaffected == i && !lost && !has_events(edited))
            bearing->unaffected++;
    }
    return true;
}

static bool end_alike(const cJSON *one, const cJSON *other)
{
    const char *last[2];
    g_auto(GStrv) outputs =
        g_strdupv((char *[]){(char *)rfsm_json_text_or(one, "output", ""),
                             (char *)rfsm_json_text_or(other, "output", ""), NULL});
    for (int i = 0; i < 2; i++) {
        const char *newline = strrchr(g_strchomp(outputs[i]), '\n');
        last[i] = newline ? newline + 1 : outputs[i];
    }
    return index_of(one) == index_of(other) && g_str_equal(last[0], last[1]) &&
           rfsm_json_int(one, "exit", 0) == rfsm_json_int(other, "exit", 0);
}

static bool tell_overlay(RfsmCall *call, RfsmError **err)
{
    static const char text[] =
        "Set-up cannot start from nothing without your registry credentials, "
        "so on the change it ran again over what it had made on the base.";
    g_autoptr(GPtrArray) notices = rfsm_call_notes(call, "notice", RFSM_SPAN_RUN);
    for (unsigned i = 0; i < notices->len; i++)
        if (rfsm_json_is(notices->pdata[i], "text", text))
            return true;
    return rfsm_call_notice(call, err, "%s", text);
}

/* `refusal` is the note of the first command that fails on the base without credentials. */
static bool borrow(const Job *job, const cJSON *refusal, RfsmError **err)
{
    Bearing bearing = {0};
    if (!observe(job, &bearing, err))
        return false;
    int needy = index_of(refusal) + 1;
    int known = bearing.reshapes ? 0 : bearing.unaffected;
    /* What was made from unchanged files is what a fresh clone would get. */
    if (known >= needy) {
        if (!(known == job->count ? run_on_candidate(job, known, err)
                                  : attempt(job, known, known, err)))
            return false;
        if (!job->outcome->failure)
            return true;
    }
    /* The rest runs again over the base's output, where it finds its packages installed. */
    if (!bearing.withdraws && known < job->count) {
        if (!(known >= needy ? attempt(job, job->count, known, err)
                             : run_on_candidate(job, known, err)))
            return false;
        if (!job->outcome->failure)
            return tell_overlay(job->call, err);
        if (!end_alike(job->outcome->failure, refusal))
            return true;
    }
    /* A command that always fetches cannot be repeated. It counts as done if it opens no changed
     * file. */
    return known >= needy || bearing.unaffected < needy || attempt(job, needy, needy, err);
}

bool rfsm_provision(RfsmCall *call, RfsmWorkspace *workspace, RfsmOutcome *outcome, RfsmError **err)
{
    const cJSON *plan = rfsm_call_plan(call);
    g_autofree char *tree = g_strdup(workspace->tree);
    const Job job = {call,
                     workspace,
                     rfsm_json_text(plan, "base.commit"),
                     tree,
                     rfsm_json_count(plan, "setup"),
                     outcome};
    if (!rfsm_hold_set_up(call, workspace, tree, (RfsmSetup){0, job.count, .fresh = true}, outcome,
                          err))
        return false;
    if (!outcome->failure)
        return true;

    const cJSON *refusal = NULL;
    const RfsmSetup control = {0, index_of(outcome->failure) + 1, .fresh = true, .detour = true};
    if (control.to <= job.count && rfsm_call_allowance(call).time_ms > 0 &&
        !(lay_out_base(&job, err) && rfsm_commands_setup(call, workspace, control, &refusal, err) &&
          (!refusal || borrow(&job, refusal, err))))
        return false;
    return !outcome->failure ||
           rfsm_series_tell(
               call, "Set-up failed on the change", outcome->failure,
               refusal
                   ? "it needs your registry credentials, and a candidate gets none. Change "
                     "private "
                     "dependencies on the base first, and fetch them with a `setup` command that "
                     "does nothing else"
                   : "it passes on the base, so the cause is in the change. If that needs a new "
                     "private package, add it to the base first",
               err);
}

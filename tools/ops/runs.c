#include "tools/ops/runs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "adapters/git/project.h"
#include "adapters/git/store.h"
#include "engine/base/text.h"
#include "states/actions/catalog.h"
#include "tools/ops/project_runs.h"
#include "tools/ops/publish.h"
#include "tools/view/summary.h"

static RfsmJournal *journal;
static GMutex opening;

/* Locks and the write-ahead log hold only on a local disk that nothing else rewrites. */
static const char *unfit_storage(const char *folder)
{
    static const struct {
        unsigned magic;
        const char *name;
    } remote[] = {
        {0x6969, "NFS"},      {0x517b, "SMB"},     {0xfe534d42, "SMB"},
        {0xff534d42, "CIFS"}, {0x01021997, "9P"},  {0x00c36400, "Ceph"},
        {0x5346414f, "AFS"},  {0x6b414653, "AFS"}, {0x0bd00bd0, "Lustre"},
    };
    static const char *const synced[] = {"onedrive", "dropbox", "google drive", "nextcloud",
                                         "mobile documents"};
    g_autofree char *existing = g_strdup(folder);
    g_autofree char *real = NULL;
    while (!(real = realpath(existing, NULL)) && strrchr(existing, '/') > existing)
        *strrchr(existing, '/') = '\0';
    struct statfs disk = {0};
    statfs(real ? real : "/", &disk);
    for (size_t i = 0; i < G_N_ELEMENTS(remote); i++)
        if ((unsigned)disk.f_type == remote[i].magic)
            return remote[i].name;

    g_autofree char *whole = g_strconcat(real ? real : existing, folder + strlen(existing), NULL);
    g_autofree char *lower = g_ascii_strdown(whole, -1);
    g_auto(GStrv) parts = g_strsplit(lower, "/", -1);
    for (char **part = parts; *part; part++)
        for (size_t i = 0; i < G_N_ELEMENTS(synced); i++)
            if (g_str_has_prefix(*part, synced[i]) && strchr(" ", (*part)[strlen(synced[i])]))
                return synced[i]; /* also "OneDrive - Company" */
    return NULL;
}

static void close_journal(void)
{
    g_clear_pointer(&journal, rfsm_journal_free);
}

static char *journal_path(void)
{
    return g_build_filename(rfsm_state_folder(), "journal.db", NULL);
}

static bool make_state_folder(RfsmError **err)
{
    const char *unfit = unfit_storage(rfsm_state_folder());
    if (unfit)
        return rfsm_fail(err, RFSM_ERROR_REFUSED, "set XDG_STATE_HOME to a folder on a local disk",
                         "the state folder %s is on a network or synced filesystem (%s)",
                         rfsm_state_folder(), unfit);
    return rfsm_file_make_folder(rfsm_state_folder(), err);
}

RfsmJournal *rfsm_runs_journal(RfsmError **err)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&opening);
    if (journal)
        return journal;
    g_autofree char *path = journal_path();
    if (make_state_folder(err) && (journal = rfsm_journal_open(path, err)))
        atexit(close_journal);
    return journal;
}

RfsmTexts rfsm_runs_find(RfsmPool *pool, const RfsmQuery *query, RfsmError **err)
{
    return rfsm_runs_journal(err) ? rfsm_pool_texts(pool, rfsm_journal_find(journal, query, err))
                                  : NULL;
}

bool rfsm_runs_restore(const char *backup, const char *aside, RfsmError **err)
{
    g_autofree char *path = journal_path();
    return make_state_folder(err) && rfsm_journal_restore(path, backup, aside, err);
}

char *rfsm_runs_folder(const char *run)
{
    return rfsm_runs_file(run, NULL);
}

char *rfsm_runs_file(const char *run, const char *name)
{
    return g_build_filename(rfsm_state_folder(), "runs", run, name, NULL);
}

char *rfsm_runs_of_order(const RfsmPlan *plan, RfsmQuery *query)
{
    query->order = rfsm_or(plan->order.path, plan->order.title);
    g_autoptr(RfsmStore) store = plan->project.git ? rfsm_store_of_plan(plan, NULL) : NULL;
    if (store)
        return rfsm_project_runs_narrow(rfsm_store_project(store), query);
    query->project = plan->project.root;
    return NULL;
}

const RfsmLabels *rfsm_runs_labels(RfsmPool *pool, const RfsmPlan *plan)
{
    const RfsmOrder *order = &plan->order;
    return RFSM_NEW(pool, RfsmLabels, plan->project.root, rfsm_or(order->path, order->title),
                    rfsm_pool_text(pool, rfsm_text_sha256(order->text, strlen(order->text))),
                    order->source_id);
}

int rfsm_runs_version(const RfsmPlan *plan, RfsmError **err)
{
    g_autofree char *path = journal_path();
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return 1;
    if (!rfsm_runs_journal(err))
        return 0;
    g_autofree char *digest = rfsm_text_sha256(plan->order.text, strlen(plan->order.text));
    RfsmQuery query = {0};
    g_autofree char *among = rfsm_runs_of_order(plan, &query);
    g_auto(GStrv) texts = rfsm_journal_versions(journal, &query, err);
    int index = 0;
    while (texts && texts[index] && !g_str_equal(digest, texts[index]))
        index++;
    return texts ? index + 1 : 0;
}

static const char *resolve_latest(RfsmPool *pool, RfsmError **err)
{
    const RfsmProject *project = rfsm_project_find(pool, NULL, err);
    if (!project)
        return NULL;
    /* Work in another worktree must not change what a command here means. */
    RfsmQuery query = {.project = project->root, .no_child = true, .limit = 1};
    g_autofree char *among = rfsm_project_runs_narrow(project, &query);
    RfsmTexts found = rfsm_runs_find(pool, &query, err);
    if (found && !found[0] && among) {
        query.project = NULL;
        found = rfsm_runs_find(pool, &query, err);
    }
    if (found && !found[0])
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                  "start one with `rfsm run ORDER`, or name one from `rfsm list --all`",
                  "%s has no run yet", project->root);
    return RFSM_LAST(found);
}

char *rfsm_runs_resolve(const char *name, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (!name)
        return rfsm_runs_journal(err) ? g_strdup(resolve_latest(pool, err)) : NULL;
    RfsmTexts by_id = rfsm_runs_find(pool, &(RfsmQuery){.prefix = name, .limit = 5}, err);
    if (*name && RFSM_COUNT(by_id) == 1)
        return g_strdup(by_id[0]);
    RfsmQuery by_source = {.source_id = name, .no_child = true, .limit = 1};
    RfsmTexts sourced = by_id ? rfsm_runs_find(pool, &by_source, err) : NULL;
    if (!sourced || sourced[0])
        return g_strdup(RFSM_LAST(sourced));
    g_autofree char *some = rfsm_texts_join(by_id, ", ");
    if (*name && by_id[0])
        rfsm_fail(err, RFSM_ERROR_USAGE, "give more of the id", "'%s' could be %s", name, some);
    else
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "see `rfsm list --all`", "there is no run '%s'", name);
    return NULL;
}

static bool catch_up(RfsmHistory *history, const char *run, RfsmError **err)
{
    g_autoptr(cJSON) events = rfsm_journal_read(journal, run, history->count, err);
    bool ok = events != NULL;
    while (ok && events->child)
        ok = rfsm_history_add(history, cJSON_DetachItemViaPointer(events, events->child), err);
    return ok || rfsm_error_prefix(err, "the log of run %s does not replay: ", run);
}

RfsmHistory *rfsm_runs_replay(const char *name, RfsmError **err)
{
    g_autofree char *run = rfsm_runs_resolve(name, err);
    g_autoptr(RfsmHistory) history = rfsm_history_new(&rfsm_vocabulary);
    return run && catch_up(history, run, err) ? g_steal_pointer(&history) : NULL;
}

RfsmHistory *rfsm_runs_load(const char *name, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_replay(name, err);
    return history && rfsm_project_runs_locate(history, err) ? g_steal_pointer(&history) : NULL;
}

const RfsmRecord *rfsm_runs_open(RfsmPool *pool, const char *name, RfsmError **err)
{
    const RfsmHistory *history = RFSM_KEEP(pool, rfsm_runs_load(name, err), rfsm_history_free);
    return history ? rfsm_record_fold(pool, history) : NULL;
}

bool rfsm_runs_refresh(RfsmHistory *history, RfsmError **err)
{
    return catch_up(history, history->run, err);
}

RfsmLock *rfsm_runs_lock(const char *run, RfsmError **err)
{
    g_autofree char *path = rfsm_runs_file(run, "lock");
    g_autoptr(RfsmError) cause = NULL;
    RfsmLock *lock = rfsm_lock_take(path, false, &cause);
    if (cause && cause->code == RFSM_ERROR_CONFLICT)
        rfsm_fail(err, RFSM_ERROR_CONFLICT,
                  "follow it with `rfsm watch`, or end it with `rfsm stop`",
                  "run %s is running in another process", run);
    else if (cause)
        rfsm_error_pass(err, &cause);
    return lock;
}

bool rfsm_runs_is_live(const char *run)
{
    g_autofree char *path = rfsm_runs_file(run, "lock");
    return rfsm_lock_is_held(path);
}

bool rfsm_runs_is_queued(const char *run)
{
    g_autofree char *path = rfsm_runs_file(run, "queued");
    return rfsm_lock_is_held(path);
}

RfsmRun *rfsm_runs_describe(RfsmPool *pool, const RfsmHistory *history)
{
    g_autofree char *activity = rfsm_runs_file(history->run, "activity");
    const char *result = rfsm_pool_text(pool, rfsm_runs_file(history->run, "result.md"));
    RfsmRun *run = rfsm_run_of(pool, rfsm_record_fold(pool, history),
                               !history->outcome && rfsm_runs_is_live(history->run));
    if (rfsm_run_is_asleep(run)) {
        run->activity = rfsm_pool_printf(pool, "sleeping until %s",
                                         rfsm_words_of_time(pool, run->pending->wakes_at));
    } else if (run->status == RFSM_RUNNING) {
        run->activity = rfsm_pool_text(pool, rfsm_file_read_text(activity, 4096, NULL));
    } else if (run->status == RFSM_INTERRUPTED && rfsm_runs_is_queued(history->run)) {
        run->status = RFSM_RUNNING;
        run->activity = "waiting for its turn in the queue";
    }
    run->result = g_file_test(result, G_FILE_TEST_EXISTS) ? result : NULL;
    return run;
}

RfsmRun *rfsm_runs_report(RfsmPool *pool, RfsmHistory *history, RfsmError **err)
{
    /* A run whose process ended after it was loaded must not look interrupted. */
    if (!history->outcome && !rfsm_runs_is_live(history->run) && !rfsm_runs_refresh(history, err))
        return NULL;
    RfsmRun *run = rfsm_runs_describe(pool, history);
    /* `rfsm publish` is a run of its own, since the log of an ended one never grows. */
    if (run->outcome && run->branch)
        run->publication = rfsm_publish_latest(pool, run->record, NULL);
    return run;
}

RfsmRun *rfsm_runs_status(RfsmPool *pool, const char *name, RfsmError **err)
{
    RfsmHistory *history = RFSM_KEEP(pool, rfsm_runs_replay(name, err), rfsm_history_free);
    return history ? rfsm_runs_report(pool, history, err) : NULL;
}

RfsmRun *rfsm_runs_visit(RfsmPool *pool, const char *name, RfsmError **err)
{
    RfsmHistory *history = RFSM_KEEP(pool, rfsm_runs_load(name, err), rfsm_history_free);
    return history ? rfsm_runs_report(pool, history, err) : NULL;
}

bool rfsm_runs_write_result(const RfsmHistory *history, const char *folder, int mode,
                            RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autofree char *text = rfsm_result_markdown(rfsm_runs_describe(pool, history));
    g_autofree char *path = g_build_filename(folder, "result.md", NULL);
    return rfsm_file_write(path, text, -1, mode, err);
}

const RfsmRun *const *rfsm_runs_list(RfsmPool *pool, const RfsmQuery *query, RfsmTexts *damaged,
                                     RfsmError **err)
{
    const RfsmQuery open = {.project = query->project,
                            .among = query->among,
                            .open = true,
                            .since_ms = query->since_ms};
    RfsmTexts first = rfsm_runs_find(pool, query, err), ids = first;
    bool cut = query->limit > 0 && RFSM_COUNT(ids) == (size_t)query->limit;
    RfsmTexts more = cut ? rfsm_runs_find(pool, &open, err) : RFSM_EMPTY;
    if (!ids || !more)
        return NULL;
    RFSM_EACH (id, more)
        if (!rfsm_texts_have(first, id))
            RFSM_APPEND(pool, ids, id);

    const RfsmRun *const *runs = RFSM_EMPTY;
    RFSM_EACH (id, ids) {
        g_autoptr(RfsmPool) log = rfsm_pool_new(); /* only one at a time is in memory */
        g_autoptr(RfsmError) cause = NULL;
        const RfsmRun *run = rfsm_runs_status(log, id, &cause);
        if (run) {
            RFSM_APPEND(pool, runs, RFSM_CLONE(pool, RfsmRun, run));
        } else if (cause->code != RFSM_ERROR_INVALID && cause->code != RFSM_ERROR_CONFLICT) {
            return RFSM_NULL(rfsm_error_pass(err, &cause));
        } else if (damaged) {
            RFSM_APPEND(pool, *damaged, rfsm_pool_printf(pool, "%s", cause->message));
        }
    }
    return runs;
}

#include "tools/ops/runs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "adapters/git/project.h"
#include "adapters/git/store.h"
#include "engine/base/text.h"
#include "states/actions/catalog.h"
#include "tools/ops/publish.h"
#include "tools/ops/roster.h"
#include "tools/view/result.h"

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

static const char *order_name(const cJSON *plan)
{
    return rfsm_json_text_or(plan, "order.path", rfsm_json_text_or(plan, "order.title", ""));
}

char *rfsm_runs_of_order(const cJSON *plan, RfsmQuery *query)
{
    query->order = order_name(plan);
    g_autoptr(RfsmStore) store =
        rfsm_json_true(plan, "project.git") ? rfsm_store_of_plan(plan, NULL) : NULL;
    if (store)
        return rfsm_roster_narrow(rfsm_store_project(store), query);
    query->project = rfsm_json_text_or(plan, "project.root", "");
    return NULL;
}

cJSON *rfsm_runs_labels(const cJSON *plan)
{
    const char *text = rfsm_json_text_or(plan, "order.text", "");
    g_autofree char *digest = rfsm_text_sha256(text, strlen(text));
    cJSON *labels = cJSON_CreateObject();
    rfsm_json_put_text(labels, "project", rfsm_json_text_or(plan, "project.root", ""));
    rfsm_json_put_text(labels, "order", order_name(plan));
    rfsm_json_put_text(labels, "text", digest);
    rfsm_json_put_text(labels, "source_id", rfsm_json_text(plan, "order.source_id"));
    return labels;
}

int rfsm_runs_version(const cJSON *plan, RfsmError **err)
{
    g_autofree char *path = journal_path();
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return 1;
    if (!rfsm_runs_journal(err))
        return 0;
    g_autoptr(cJSON) labels = rfsm_runs_labels(plan);
    RfsmQuery query = {0};
    g_autofree char *among = rfsm_runs_of_order(plan, &query);
    g_auto(GStrv) texts = rfsm_journal_versions(journal, &query, err);
    int index = 0;
    while (texts && texts[index] && !rfsm_json_is(labels, "text", texts[index]))
        index++;
    return texts ? index + 1 : 0;
}

static char *resolve_latest(RfsmError **err)
{
    g_autoptr(RfsmProject) project = rfsm_project_find(NULL, err);
    if (!project)
        return NULL;
    /* Work in another worktree must not change what a command here means. */
    RfsmQuery query = {.project = project->root, .no_child = true, .limit = 1};
    g_autofree char *among = rfsm_roster_narrow(project, &query);
    g_auto(GStrv) found = rfsm_journal_find(journal, &query, err);
    if (found && !found[0] && among) {
        query.project = NULL;
        g_strfreev(found);
        found = rfsm_journal_find(journal, &query, err);
    }
    if (found && !found[0])
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                  "start one with `rfsm run ORDER`, or name one from `rfsm list --all`",
                  "%s has no run yet", project->root);
    return found ? g_strdup(found[0]) : NULL;
}

char *rfsm_runs_resolve(const char *name, RfsmError **err)
{
    if (!rfsm_runs_journal(err))
        return NULL;
    if (!name)
        return resolve_latest(err);
    g_auto(GStrv) by_id = rfsm_journal_find(journal, &(RfsmQuery){.prefix = name, .limit = 5}, err);
    if (!by_id)
        return NULL;
    if (*name && by_id[0] && !by_id[1])
        return g_strdup(by_id[0]);
    RfsmQuery by_source = {.source_id = name, .no_child = true, .limit = 1};
    g_auto(GStrv) sourced = rfsm_journal_find(journal, &by_source, err);
    if (!sourced || sourced[0])
        return sourced ? g_strdup(sourced[0]) : NULL;
    g_autofree char *some = g_strjoinv(", ", by_id);
    if (*name && by_id[0])
        rfsm_fail(err, RFSM_ERROR_USAGE, "give more of the id", "'%s' could be %s", name, some);
    else
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "see `rfsm list --all`", "there is no run '%s'", name);
    return NULL;
}

static bool catch_up(RfsmHistory *history, const char *run, RfsmError **err)
{
    g_autoptr(cJSON) events = rfsm_journal_read(journal, run, history->events->len, err);
    bool ok = events != NULL;
    while (ok && events->child)
        ok = rfsm_history_add(history, cJSON_DetachItemViaPointer(events, events->child), err);
    return ok || rfsm_error_prefix(err, "the log of run %s does not replay: ", run);
}

RfsmHistory *rfsm_runs_replay(const char *name, RfsmError **err)
{
    g_autofree char *run = rfsm_runs_resolve(name, err);
    g_autoptr(RfsmHistory) history = rfsm_history_new(rfsm_catalog);
    return run && catch_up(history, run, err) ? g_steal_pointer(&history) : NULL;
}

RfsmHistory *rfsm_runs_load(const char *name, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_replay(name, err);
    return history && rfsm_roster_locate(history, err) ? g_steal_pointer(&history) : NULL;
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

cJSON *rfsm_runs_report(RfsmHistory *history, RfsmError **err)
{
    /* A run whose process ended after it was loaded must not look interrupted. */
    if (!history->outcome && !rfsm_runs_is_live(history->run) && !rfsm_runs_refresh(history, err))
        return NULL;
    cJSON *run = rfsm_runs_describe(history);
    /* `rfsm publish` is a run of its own, since the log of an ended one never grows. */
    if (history->outcome && rfsm_json_get(run, "branch"))
        rfsm_json_put(run, "publication", rfsm_publish_latest(history, NULL));
    return run;
}

bool rfsm_runs_write_result(const RfsmHistory *history, const char *folder, int mode,
                            RfsmError **err)
{
    g_autoptr(cJSON) run = rfsm_runs_describe(history);
    g_autofree char *text = rfsm_result_markdown(history, run);
    g_autofree char *path = g_build_filename(folder, "result.md", NULL);
    return rfsm_file_write(path, text, -1, mode, err);
}

cJSON *rfsm_runs_status(const char *name, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_replay(name, err);
    return history ? rfsm_runs_report(history, err) : NULL;
}

static bool add_runs(cJSON *runs, const RfsmQuery *query, GHashTable *seen, cJSON *damaged,
                     RfsmError **err)
{
    g_auto(GStrv) ids = rfsm_runs_journal(err) ? rfsm_journal_find(journal, query, err) : NULL;
    for (char **id = ids; ids && *id; id++) {
        if (!g_hash_table_add(seen, g_strdup(*id)))
            continue;
        g_autoptr(RfsmError) cause = NULL;
        if (cJSON_AddItemToArray(runs, rfsm_runs_status(*id, &cause)))
            continue;
        if (cause->code != RFSM_ERROR_INVALID && cause->code != RFSM_ERROR_CONFLICT)
            return rfsm_error_pass(err, &cause);
        if (damaged)
            rfsm_json_add_text(damaged, cause->message);
    }
    return ids != NULL;
}

cJSON *rfsm_runs_list(const RfsmQuery *query, cJSON *damaged, RfsmError **err)
{
    g_autoptr(cJSON) runs = cJSON_CreateArray();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const RfsmQuery open = {.project = query->project, .among = query->among, .open = true};
    if (!add_runs(runs, query, seen, damaged, err))
        return NULL;
    bool cut = query->limit > 0 && g_hash_table_size(seen) == (guint)query->limit;
    return !cut || add_runs(runs, &open, seen, damaged, err) ? g_steal_pointer(&runs) : NULL;
}

#include "tools/ops/fleet.h"

#include "adapters/git/base.h"
#include "adapters/git/bundle.h"
#include "states/actions/catalog.h"
#include "states/plan/local.h"
#include "states/workspace/workspace.h"
#include "tools/ops/audit.h"
#include "tools/ops/changes.h"
#include "tools/ops/drive.h"
#include "tools/ops/project_runs.h"
#include "tools/ops/runs.h"

#define LOG "log.jsonl"

/* Downloaded artifacts lie a few folders deep. */
enum { SEARCH_DEPTH = 4 };

static bool check_base(RfsmStore *store, const RfsmPlan *plan, RfsmError **err)
{
    const char *needed[] = {plan->base.commit, plan->start};
    for (size_t i = 0; i < G_N_ELEMENTS(needed) && needed[i]; i++) {
        g_autofree char *tree = rfsm_store_tree(store, needed[i], NULL);
        if (!tree)
            return rfsm_fail(
                err, RFSM_ERROR_NOT_FOUND, "push it, and have the runner clone the whole history",
                "this repository lacks the plan's %s %s", i ? "starting tree" : "base", needed[i]);
    }
    return true;
}

/* The plan as this machine's steps see it. */
static const RfsmPlan *admit(RfsmPool *pool, RfsmStore *store, const RfsmPlan *plan,
                             RfsmError **err)
{
    if (!rfsm_pack_accepts(plan, err) || !check_base(store, plan, err))
        return NULL;
    const RfsmPlan *local =
        rfsm_plan_localise(pool, plan, rfsm_store_project(store), rfsm_catalog, err);
    return local && rfsm_drive_check(local, err) ? local : NULL;
}

static bool start_once(RfsmPool *pool, RfsmStore *store, const RfsmPackedRun *local,
                       const char *signer, RfsmError **err)
{
    RfsmTexts known = rfsm_runs_find(pool, &(RfsmQuery){.prefix = local->key}, err);
    if (!known || *known)
        return known != NULL;
    return rfsm_base_keep(store, local->plan->base.commit, err) &&
           rfsm_drive_seal_packed(local->key, local->sealed, local->plan, signer, err);
}

RfsmTexts rfsm_fleet_start(RfsmPool *pool, const RfsmPack *pack, RfsmTexts names, RfsmError **err)
{
    RFSM_EACH (name, names) {
        if (!RFSM_LOOKUP(pack->runs, name))
            return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                                       "write the pipeline again with `rfsm fleet`",
                                       "the pack has no run '%s'", name));
    }
    const RfsmProject *project = rfsm_project_find(pool, NULL, err);
    if (project && !project->git)
        rfsm_fail(err, RFSM_ERROR_USAGE, "go to a clone of the project",
                  "this folder is in no git repository");
    g_autoptr(RfsmStore) store = project && project->git ? rfsm_store_open(project, err) : NULL;
    if (!store)
        return NULL;
    const RfsmPackedRun *const *locals = NULL;
    RfsmTexts runs = NULL;
    RFSM_EACH (entry, pack->runs) {
        if ((*names && !rfsm_texts_have(names, entry->key)) || rfsm_texts_have(runs, entry->key))
            continue;
        const RfsmPlan *local = admit(pool, store, entry->plan, err);
        if (!local)
            return RFSM_NULL(rfsm_error_prefix(err, "run %s: ", entry->key));
        RFSM_APPEND(pool, locals, RFSM_NEW(pool, RfsmPackedRun, entry->key, entry->sealed, local));
        RFSM_APPEND(pool, runs, entry->key);
    }
    RFSM_EACH (local, locals)
        if (!start_once(pool, store, local, pack->signer, err))
            return NULL;
    return runs;
}

/* A candidate that may hold a secret stays where it was made. */
static RfsmCargo cargo_of(RfsmPool *pool, const RfsmRecord *record)
{
    const RfsmDeliveryNote *delivery = record->delivery;
    RfsmCargo cargo = {record->plan->base.commit, RFSM_EMPTY, delivery ? delivery->branch : NULL,
                       delivery && delivery->commit ? delivery->commit : ""};
    RFSM_EACH (candidate, record->candidates)
        if (rfsm_changes_are_clean(record, candidate->tree))
            RFSM_APPEND(pool, cargo.trees, candidate->tree);
    return cargo;
}

bool rfsm_fleet_leave(const char *run, const char *out, RfsmError **err)
{
    g_autoptr(RfsmLock) lock = rfsm_runs_lock(run, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmRecord *record = lock ? rfsm_runs_open(pool, run, err) : NULL;
    const RfsmProject *project = record ? rfsm_project_find(pool, NULL, err) : NULL;
    g_autoptr(RfsmStore) store = project ? rfsm_store_open(project, err) : NULL;
    if (!store)
        return false;
    g_autofree char *folder = g_build_filename(out, run, NULL);
    g_autofree char *log_path = g_build_filename(folder, LOG, NULL);
    g_autofree char *log = rfsm_replay_export(record->history);
    RfsmCargo cargo = cargo_of(pool, record);
    /* Another user may collect these files. The log goes last, since it marks a whole folder. */
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return rfsm_fail_errno(err, "cannot make %s", folder);
    return rfsm_bundle_write(store, &cargo, folder, err) &&
           rfsm_runs_write_result(record->history, folder, 0644, err) &&
           rfsm_file_write(log_path, log, -1, 0644, err);
}

/* A runner is believed about tests and reviews, but it cannot speak for a person or a forge. */
static bool check_unattended(RfsmPool *pool, const RfsmRecord *record, RfsmError **err)
{
    const RfsmEvent *first = record->history->events[0];
    g_autoptr(cJSON) labels = RFSM_WRITE(RfsmLabels, rfsm_runs_labels(pool, record->plan));
    if (first->sealed->parent || record->publication ||
        !cJSON_Compare(labels, rfsm_json_get(first->data, "labels"), true))
        return rfsm_fail(err, RFSM_ERROR_REFUSED, NULL, "this is not the log of a packed run");
    RFSM_EACH (event, record->history->events)
        if (event->answered && event->answered->granted &&
            !g_str_equal(event->answered->digest, record->history->digest))
            return rfsm_fail(err, RFSM_ERROR_REFUSED,
                             "leave questions open on a runner, and answer them here",
                             "event %d answers a question, which only you can do", (int)event->seq);
    return true;
}

static bool holds(const RfsmReplay *replay, RfsmError **err)
{
    return !replay->diverged ||
           rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "the log does not replay at event %d: %s",
                     (int)replay->diverged->event, replay->diverged->message);
}

/* Adds to `news` the events that the journal lacks. It may be ahead, since a run can go on here. */
static bool find_news(const RfsmHistory *history, cJSON *news, RfsmError **err)
{
    RfsmJournal *journal = rfsm_runs_journal(err);
    g_autoptr(cJSON) stored = journal ? rfsm_journal_read(journal, history->run, 0, err) : NULL;
    if (!stored)
        return false;
    const cJSON *known = stored->child;
    RFSM_EACH (event, history->events) {
        if (!known)
            cJSON_AddItemToArray(news, rfsm_json_copy(event->json));
        else if (!rfsm_json_is(known, "hash", event->hash))
            return rfsm_fail(err, RFSM_ERROR_CONFLICT,
                             "an approval is used once: pack the order again for another try",
                             "run %s is here already, with another history", history->run);
        known = known ? known->next : NULL;
    }
    return true;
}

/* Brings the files of the run, once the gates have judged them again. */
static bool bring_work(RfsmPool *pool, RfsmReplay *replay, const RfsmRecord *record,
                       const char *folder, RfsmError **err)
{
    RfsmCargo cargo = cargo_of(pool, record);
    g_autofree char *pattern = g_strdup_printf("^rfsm/[a-z0-9-]+-%s\\z", record->run);
    if (cargo.branch && !g_regex_match_simple(pattern, cargo.branch, 0, 0))
        return rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                         "the log names a branch that is not its run's");
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(record->plan, err);
    if (!store || !rfsm_bundle_read(store, &cargo, folder, err) ||
        !rfsm_audit_gates(replay, store, err) || !holds(replay, err))
        return false;
    const char *last = RFSM_LAST(cargo.trees);
    if (cargo.branch && !rfsm_same(record->delivery->tree, last))
        return rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                         "the log delivers a tree that the gates refused");
    g_autofree char *own = rfsm_runs_folder(record->run);
    return (!cargo.branch || rfsm_bundle_land(store, &cargo, err)) &&
           rfsm_project_runs_add(rfsm_store_project(store), record->run, err) &&
           rfsm_workspace_discard(own, err) && (!last || rfsm_workspace_set_saved(own, last, err));
}

static bool import_run(RfsmPool *pool, RfsmReplay *replay, RfsmImport *item, RfsmError **err)
{
    const RfsmHistory *history = replay->history;
    const RfsmRecord *record = rfsm_record_fold(pool, history);
    if (!rfsm_pack_recall(history->run, history->digest, err) ||
        !check_unattended(pool, record, err))
        return false;
    g_autoptr(RfsmLock) lock = rfsm_runs_lock(history->run, err);
    g_autoptr(cJSON) news = cJSON_CreateArray();
    if (!lock || !find_news(history, news, err))
        return false;
    /* A runner that shares this state folder has journaled the run, but in its own repository. */
    g_autofree char *local = rfsm_runs_file(history->run, RFSM_LOCAL_PLAN);
    g_autofree char *own = rfsm_runs_folder(history->run);
    item->fresh = news->child || g_file_test(local, G_FILE_TEST_EXISTS);
    /* The journal comes after the files, so that an import which is cut short can be repeated. */
    return !item->fresh ||
           (bring_work(pool, replay, record, item->folder, err) &&
            rfsm_journal_append_all(rfsm_runs_journal(NULL), news, err) &&
            rfsm_file_remove(local, err) && rfsm_runs_write_result(history, own, 0600, err));
}

static const RfsmImport *import_folder(RfsmPool *pool, const char *folder, const char *log)
{
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    RfsmError *error = NULL;
    size_t length = 0;
    g_autofree char *text = rfsm_audit_read(log, &length, &error);
    g_autoptr(RfsmReplay) replay =
        text ? rfsm_replay_text(text, length, &rfsm_vocabulary, &error) : NULL;
    RfsmImport *item = RFSM_NEW(pool, RfsmImport, rfsm_pool_text(pool, g_strdup(folder)));
    item->id = replay ? rfsm_pool_text(pool, g_strdup(replay->history->run)) : NULL;
    if (replay && holds(replay, &error) && import_run(scratch, replay, item, &error))
        item->run = RFSM_CLONE(pool, RfsmRun, rfsm_runs_status(scratch, item->id, &error));
    if (RFSM_KEEP(pool, error, rfsm_error_free))
        item->refusal = rfsm_stored_error(error);
    return item;
}

static void import_below(RfsmPool *pool, const char *folder, int depth, RfsmImports *list)
{
    g_autofree char *log = g_build_filename(folder, LOG, NULL);
    if (g_file_test(log, G_FILE_TEST_IS_REGULAR)) {
        RFSM_APPEND(pool, *list, import_folder(pool, folder, log));
        return;
    }
    RFSM_EACH (name, depth ? rfsm_file_list(pool, folder) : NULL) {
        g_autofree char *inner = g_build_filename(folder, name, NULL);
        if (!g_file_test(inner, G_FILE_TEST_IS_SYMLINK))
            import_below(pool, inner, depth - 1, list);
    }
}

RfsmImports rfsm_fleet_import(RfsmPool *pool, RfsmTexts folders, RfsmError **err)
{
    RfsmImports list = RFSM_EMPTY;
    RFSM_EACH (folder, folders) {
        size_t before = RFSM_COUNT(list);
        import_below(pool, folder, SEARCH_DEPTH, &list);
        if (!list[before])
            return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                                       "name the folder into which you unpacked the artifacts",
                                       "there is no " LOG " in or below %s", folder));
    }
    return list;
}

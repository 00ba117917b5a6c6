#include "tools/ops/fleet.h"

#include "adapters/git/base.h"
#include "adapters/git/bundle.h"
#include "states/actions/catalog.h"
#include "states/plan/local.h"
#include "states/workspace/workspace.h"
#include "tools/ops/audit.h"
#include "tools/ops/changes.h"
#include "tools/ops/drive.h"
#include "tools/ops/pack.h"
#include "tools/ops/roster.h"
#include "tools/ops/runs.h"

#define LOG "log.jsonl"

/* Downloaded artifacts lie a few folders deep. */
enum { SEARCH_DEPTH = 4 };

static bool check_base(RfsmStore *store, const cJSON *plan, RfsmError **err)
{
    const char *needed[] = {rfsm_json_text_or(plan, "base.commit", ""),
                            rfsm_json_text(plan, "start")};
    for (size_t i = 0; i < G_N_ELEMENTS(needed) && needed[i]; i++) {
        g_autofree char *tree = rfsm_store_tree(store, needed[i], NULL);
        if (!tree)
            return rfsm_fail(
                err, RFSM_ERROR_NOT_FOUND, "push it, and have the runner clone the whole history",
                "this repository lacks the plan's %s %s", i ? "starting tree" : "base", needed[i]);
    }
    return true;
}

static cJSON *admit(RfsmStore *store, const cJSON *plan, RfsmError **err)
{
    if (!rfsm_pack_accepts(plan, err) || !check_base(store, plan, err))
        return NULL;
    g_autoptr(cJSON) local = rfsm_plan_localise(plan, rfsm_store_project(store), rfsm_catalog, err);
    return local && rfsm_drive_check(local, err) ? g_steal_pointer(&local) : NULL;
}

static const cJSON *find_entry(const cJSON *pack, const char *run)
{
    RFSM_JSON_EACH (entry, rfsm_json_get(pack, "runs"))
        if (rfsm_json_is(entry, "run", run))
            return entry;
    return NULL;
}

static bool start_once(RfsmStore *store, const cJSON *pack, const cJSON *local, RfsmError **err)
{
    const char *run = local->string;
    RfsmJournal *journal = rfsm_runs_journal(err);
    g_auto(GStrv) known =
        journal ? rfsm_journal_find(journal, &(RfsmQuery){.prefix = run}, err) : NULL;
    if (!known || *known)
        return known != NULL;
    return rfsm_base_keep(store, rfsm_json_text(local, "base.commit"), err) &&
           rfsm_drive_seal_packed(run, rfsm_json_get(find_entry(pack, run), "plan"), local,
                                  rfsm_json_text(pack, "signer"), err);
}

GStrv rfsm_fleet_start(const cJSON *pack, const char *const *names, RfsmError **err)
{
    for (const char *const *name = names; *name; name++) {
        if (!find_entry(pack, *name)) {
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "write the pipeline again with `rfsm fleet`",
                      "the pack has no run '%s'", *name);
            return NULL;
        }
    }
    g_autoptr(RfsmProject) project = rfsm_project_find(NULL, err);
    if (project && !project->git)
        rfsm_fail(err, RFSM_ERROR_USAGE, "go to a clone of the project",
                  "this folder is in no git repository");
    g_autoptr(RfsmStore) store = project && project->git ? rfsm_store_open(project, err) : NULL;
    if (!store)
        return NULL;
    g_autoptr(cJSON) locals = cJSON_CreateObject();
    RFSM_JSON_EACH (entry, rfsm_json_get(pack, "runs")) {
        const char *run = rfsm_json_text(entry, "run");
        if (*names && !g_strv_contains(names, run))
            continue;
        cJSON *local = admit(store, rfsm_json_get(entry, "plan"), err);
        if (!local) {
            rfsm_error_prefix(err, "run %s: ", run);
            return NULL;
        }
        rfsm_json_put(locals, run, local);
    }
    g_autoptr(GStrvBuilder) runs = g_strv_builder_new();
    RFSM_JSON_EACH (local, locals) {
        if (!start_once(store, pack, local, err))
            return NULL;
        g_strv_builder_add(runs, local->string);
    }
    return g_strv_builder_end(runs);
}

/* A candidate that may hold a secret stays where it was made. `trees` gets the others. */
static RfsmCargo cargo_of(const RfsmHistory *history, GPtrArray *trees)
{
    g_autoptr(GPtrArray) candidates = rfsm_history_notes(history, "candidate", NULL);
    for (guint i = 0; i < candidates->len; i++) {
        const char *tree = rfsm_json_text(candidates->pdata[i], "tree");
        if (tree && rfsm_changes_are_clean(history, tree))
            g_ptr_array_add(trees, (char *)tree);
    }
    g_ptr_array_add(trees, NULL);
    const cJSON *delivery = rfsm_history_latest(history, "delivery");
    return (RfsmCargo){rfsm_json_text(history->plan, "base.commit"),
                       (const char *const *)trees->pdata, rfsm_json_text(delivery, "branch"),
                       rfsm_json_text_or(delivery, "commit", "")};
}

bool rfsm_fleet_leave(const char *run, const char *out, RfsmError **err)
{
    g_autoptr(RfsmLock) lock = rfsm_runs_lock(run, err);
    g_autoptr(RfsmHistory) history = lock ? rfsm_runs_load(run, err) : NULL;
    g_autoptr(RfsmProject) project = history ? rfsm_project_find(NULL, err) : NULL;
    g_autoptr(RfsmStore) store = project ? rfsm_store_open(project, err) : NULL;
    if (!store)
        return false;
    g_autofree char *folder = g_build_filename(out, run, NULL);
    g_autofree char *log_path = g_build_filename(folder, LOG, NULL);
    g_autofree char *log = rfsm_replay_export(history);
    g_autoptr(GPtrArray) trees = g_ptr_array_new();
    RfsmCargo cargo = cargo_of(history, trees);
    /* Another user may collect these files. The log goes last, since it marks a whole folder. */
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return rfsm_fail_errno(err, "cannot make %s", folder);
    return rfsm_bundle_write(store, &cargo, folder, err) &&
           rfsm_runs_write_result(history, folder, 0644, err) &&
           rfsm_file_write(log_path, log, -1, 0644, err);
}

/* A runner is believed about tests and reviews, but it cannot speak for a person or a forge. */
static bool check_unattended(const RfsmHistory *history, RfsmError **err)
{
    g_autoptr(cJSON) labels = rfsm_runs_labels(history->plan);
    const cJSON *sealed = rfsm_json_get(history->events->pdata[0], "data");
    if (rfsm_json_get(sealed, "parent") ||
        !cJSON_Compare(labels, rfsm_json_get(sealed, "labels"), true) ||
        rfsm_history_latest(history, "publication"))
        return rfsm_fail(err, RFSM_ERROR_REFUSED, NULL, "this is not the log of a packed run");
    for (guint i = 0; i < history->events->len; i++) {
        const cJSON *event = history->events->pdata[i];
        if (rfsm_json_is(event, "type", "answered") && rfsm_json_true(event, "data.granted") &&
            !rfsm_json_is(event, "data.digest", history->digest))
            return rfsm_fail(err, RFSM_ERROR_REFUSED,
                             "leave questions open on a runner, and answer them here",
                             "event %u answers a question, which only you can do", i + 1);
    }
    return true;
}

static bool holds(const RfsmReplay *replay, RfsmError **err)
{
    return !replay->diverged ||
           rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "the log does not replay at event %d: %s",
                     (int)rfsm_json_int(replay->diverged, "event", 0),
                     rfsm_json_text_or(replay->diverged, "message", ""));
}

/* The events that the journal lacks. It may be ahead, since a run can go on here. */
static cJSON *find_news(const RfsmHistory *history, RfsmError **err)
{
    RfsmJournal *journal = rfsm_runs_journal(err);
    g_autoptr(cJSON) stored = journal ? rfsm_journal_read(journal, history->run, 0, err) : NULL;
    if (!stored)
        return NULL;
    g_autoptr(cJSON) news = cJSON_CreateArray();
    const cJSON *known = stored->child;
    for (guint i = 0; i < history->events->len; i++, known = known ? known->next : NULL) {
        const cJSON *event = history->events->pdata[i];
        if (!known) {
            cJSON_AddItemToArray(news, rfsm_json_copy(event));
        } else if (!rfsm_json_is(known, "hash", rfsm_json_text(event, "hash"))) {
            rfsm_fail(err, RFSM_ERROR_CONFLICT,
                      "an approval is used once: pack the order again for another try",
                      "run %s is here already, with another history", history->run);
            return NULL;
        }
    }
    return g_steal_pointer(&news);
}

/* Brings the files of the run, once the gates have judged them again. */
static bool bring_work(RfsmReplay *replay, const char *folder, RfsmError **err)
{
    const RfsmHistory *history = replay->history;
    g_autoptr(GPtrArray) trees = g_ptr_array_new();
    RfsmCargo cargo = cargo_of(history, trees);
    g_autofree char *pattern = g_strdup_printf("^rfsm/[a-z0-9-]+-%s\\z", history->run);
    if (cargo.branch && !g_regex_match_simple(pattern, cargo.branch, 0, 0))
        return rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                         "the log names a branch that is not its run's");
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(history->plan, err);
    if (!store || !rfsm_bundle_read(store, &cargo, folder, err) ||
        !rfsm_audit_gates(replay, store, err) || !holds(replay, err))
        return false;
    const char *last = trees->len > 1 ? trees->pdata[trees->len - 2] : NULL;
    if (cargo.branch && !rfsm_json_is(rfsm_history_latest(history, "delivery"), "tree", last))
        return rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                         "the log delivers a tree that the gates refused");
    g_autofree char *own = rfsm_runs_folder(history->run);
    return (!cargo.branch || rfsm_bundle_land(store, &cargo, err)) &&
           rfsm_roster_add(rfsm_store_project(store), history->run, err) &&
           rfsm_workspace_discard(own, err) && (!last || rfsm_workspace_set_saved(own, last, err));
}

static bool import_run(RfsmReplay *replay, const char *folder, bool *fresh, RfsmError **err)
{
    const RfsmHistory *history = replay->history;
    if (!rfsm_pack_recall(history->run, history->digest, err) || !check_unattended(history, err))
        return false;
    g_autoptr(RfsmLock) lock = rfsm_runs_lock(history->run, err);
    g_autoptr(cJSON) news = lock ? find_news(history, err) : NULL;
    if (!news)
        return false;
    /* A runner that shares this state folder has journaled the run, but in its own repository. */
    g_autofree char *local = rfsm_runs_file(history->run, RFSM_LOCAL_PLAN);
    g_autofree char *own = rfsm_runs_folder(history->run);
    *fresh = news->child || g_file_test(local, G_FILE_TEST_EXISTS);
    /* The journal comes after the files, so that an import which is cut short can be repeated. */
    return !*fresh ||
           (bring_work(replay, folder, err) &&
            rfsm_journal_append_all(rfsm_runs_journal(NULL), news, err) &&
            rfsm_file_remove(local, err) && rfsm_runs_write_result(history, own, 0600, err));
}

static cJSON *import_folder(const char *folder, const char *log)
{
    g_autoptr(RfsmError) error = NULL;
    size_t length = 0;
    g_autofree char *text = rfsm_audit_read(log, &length, &error);
    g_autoptr(RfsmReplay) replay =
        text ? rfsm_replay_text(text, length, rfsm_catalog, &error) : NULL;
    bool fresh = false;
    cJSON *item = replay && holds(replay, &error) && import_run(replay, folder, &fresh, &error)
                      ? rfsm_runs_status(replay->history->run, &error)
                      : NULL;
    if (!item) {
        item = cJSON_CreateObject();
        rfsm_json_put_text(item, "run", replay ? replay->history->run : NULL);
        rfsm_json_put(item, "error", rfsm_error_json(error));
    }
    rfsm_json_put_text(item, "import", error ? "refused" : fresh ? "imported" : "known");
    rfsm_json_put_text(item, "folder", folder);
    return item;
}

static void import_below(const char *folder, int depth, cJSON *list)
{
    g_autofree char *log = g_build_filename(folder, LOG, NULL);
    if (g_file_test(log, G_FILE_TEST_IS_REGULAR)) {
        cJSON_AddItemToArray(list, import_folder(folder, log));
        return;
    }
    g_autoptr(GPtrArray) names = rfsm_file_list(folder);
    for (guint i = 0; depth && i < names->len; i++) {
        g_autofree char *inner = g_build_filename(folder, names->pdata[i], NULL);
        if (!g_file_test(inner, G_FILE_TEST_IS_SYMLINK))
            import_below(inner, depth - 1, list);
    }
}

cJSON *rfsm_fleet_import(const char *const *folders, RfsmError **err)
{
    g_autoptr(cJSON) list = cJSON_CreateArray();
    for (; *folders; folders++) {
        const cJSON *last = list->child ? list->child->prev : NULL;
        import_below(*folders, SEARCH_DEPTH, list);
        if (!list->child || list->child->prev == last) {
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                      "name the folder into which you unpacked the artifacts",
                      "there is no " LOG " in or below %s", *folders);
            return NULL;
        }
    }
    return g_steal_pointer(&list);
}

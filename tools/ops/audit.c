#include "tools/ops/audit.h"

#include <string.h>

#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "states/actions/catalog.h"
#include "tools/ops/attestations.h"
#include "tools/ops/project_runs.h"
#include "tools/ops/runs.h"

static bool export_family(GString *out, const RfsmHistory *history, RfsmError **err)
{
    g_autofree char *own = rfsm_replay_export(history);
    g_string_append(out, own);
    RFSM_EACH (note, rfsm_record_fold(history->pool, history)->children) {
        g_autoptr(RfsmHistory) child = rfsm_runs_replay(note->run, note->hash ? err : NULL);
        if (child ? !export_family(out, child, err) : note->hash != NULL)
            return false;
    }
    return true;
}

char *rfsm_audit_export(const char *name, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(name, err);
    g_autoptr(GString) out = g_string_new(NULL);
    return history && export_family(out, history, err) ? g_string_free(g_steal_pointer(&out), false)
                                                       : NULL;
}

char *rfsm_audit_read(const char *path, size_t *length, RfsmError **err)
{
    g_autofree char *bytes = rfsm_file_read(g_str_equal(path, "-") ? "/dev/stdin" : path,
                                            RFSM_EXPORT_MAX_BYTES, length, err);
    /* JSON takes CRLF as it is, so only a byte-order mark calls for a copy. */
    char *text = bytes && (*bytes & 0x80) ? rfsm_file_decode(bytes, *length, path, NULL) : NULL;
    if (!text)
        return g_steal_pointer(&bytes);
    *length = strlen(text);
    return text;
}

/* The log inside an attestation, or NULL if `text` is none. */
static char *attested_log(const char *text, size_t length)
{
    g_autoptr(cJSON) envelope =
        g_strstr_len(text, 32, "\"payload") ? rfsm_json_parse(text, length, NULL) : NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    return g_strdup(rfsm_json_text(rfsm_attestations_peek(pool, envelope), "predicate.log"));
}

/* The exports in one file: the first run's, and by their ids those that follow it. */
typedef struct Exports {
    char *text;
    size_t length;
    GHashTable *others; /* NULL for an attestation, which holds no child's log */
} Exports;

/* The start of the line after the next closing line, or NULL. Only that line has the key. */
static char *next_export(char *text, char **run)
{
    static const char mark[] = "\"type\":\"closed\"}";
    for (char *at = text; (at = strstr(at, mark)); at++) {
        char *end = at + strlen(mark), *start = memrchr(text, '\n', at - text);
        g_autoptr(cJSON) line = start ? rfsm_json_parse(start, end - start, NULL) : NULL;
        if (!line || !strchr("\r\n", *end))
            continue;
        *run = g_strdup(rfsm_json_text_or(line, "run", ""));
        return end;
    }
    return NULL;
}

static bool read_exports(RfsmPool *pool, const char *path, Exports *exports, RfsmError **err)
{
    char *text = rfsm_pool_text(pool, rfsm_audit_read(path, &exports->length, err));
    if (!text)
        return false;
    char *log = rfsm_pool_text(pool, attested_log(text, exports->length));
    exports->text = log ? log : text;
    exports->others = log ? NULL : rfsm_pool_index(pool);
    if (log)
        exports->length = strlen(log);
    char *limit = text + exports->length, *run = NULL;
    for (char *at = text, *end; !log && at < limit && (end = next_export(at, &run)); at = end + 1) {
        *end = '\0';
        if (at == text)
            exports->length = end - text;
        g_hash_table_insert(exports->others, rfsm_pool_text(pool, run), at);
    }
    return true;
}

static RfsmReplay *find_exported(const char *run, void *others, RfsmError **err)
{
    const char *text = g_hash_table_lookup(others, run);
    return text ? rfsm_replay_text(text, strlen(text), &rfsm_vocabulary, err) : NULL;
}

static RfsmReplay *find_stored(const char *run, void *user G_GNUC_UNUSED, RfsmError **err)
{
    g_autoptr(cJSON) events = rfsm_journal_read(rfsm_runs_journal(NULL), run, 0, err);
    return rfsm_json_first(events)
               ? rfsm_replay_events(g_steal_pointer(&events), &rfsm_vocabulary, err)
               : NULL;
}

/* An id has neither a dot nor a slash, but a source_id may. */
static bool means_file(const char *name)
{
    return name &&
           (g_str_equal(name, "-") || *name == '/' || *name == '.' ||
            g_str_has_suffix(name, ".jsonl") || g_str_has_suffix(name, ".json") ||
            (g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_DIR)));
}

/* Takes `replay`, which may be NULL. With no `find`, its children are not looked at. */
static RfsmReplayed *finish(RfsmPool *pool, RfsmReplay *replay, const RfsmWorkflow *workflow,
                            RfsmStore *store, RfsmChildFinder *find, void *user, RfsmError **err)
{
    int64_t children = 0;
    if (!RFSM_KEEP(pool, replay, rfsm_replay_free) || !rfsm_audit_gates(replay, store, err) ||
        (find && !rfsm_audit_children(replay, find, user, store, &children, err)))
        return NULL;
    if (workflow && !replay->diverged)
        rfsm_replay_what_if(replay, workflow);
    const RfsmHistory *history = replay->history;
    RfsmReplayed *result = RFSM_NEW(
        pool, RfsmReplayed, history, !replay->diverged, history->run,
        .state = RFSM_LAST(history->path), .outcome = history->outcome, .events = history->count,
        .transitions = MAX(RFSM_COUNT(history->path), 1) - 1, .recomputed = replay->recomputed,
        .diverged = replay->diverged, .children = children);
    if (history->last) {
        result->title = history->plan->order.title;
        result->hash = history->last->hash;
        result->first_at = (RfsmMaybeInt){true, history->events[0]->at};
        result->last_at = (RfsmMaybeInt){true, history->last->at};
        RFSM_EACH (event, history->events) {
            const char *version = rfsm_json_text(event->data, "rfsm");
            if (version && !rfsm_same(version, RFSM_LAST(result->versions)))
                RFSM_APPEND(pool, result->versions, version);
        }
        result->candidates = rfsm_record_fold(pool, history)->inspections;
    }
    return result;
}

RfsmReplayed *rfsm_audit_replay_run(RfsmPool *pool, const char *name, const RfsmWorkflow *workflow,
                                    RfsmError **err)
{
    g_autofree char *run = rfsm_runs_resolve(name, err);
    RfsmReplay *replay = run ? find_stored(run, NULL, err) : NULL;
    if (!replay)
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "the log of run %s is empty", run));
    g_autoptr(RfsmStore) store =
        !workflow && replay->history->plan && rfsm_project_runs_locate(replay->history, NULL)
            ? rfsm_store_of_plan(replay->history->plan, NULL)
            : NULL;
    return finish(pool, replay, workflow, store, find_stored, NULL, err);
}

RfsmReplayed *rfsm_audit_replay(RfsmPool *pool, const char *name, const RfsmWorkflow *workflow,
                                RfsmError **err)
{
    if (!means_file(name))
        return rfsm_audit_replay_run(pool, name, workflow, err);
    /* A log from elsewhere names a project too, but that path means nothing on this machine. */
    const RfsmProject *project = workflow ? NULL : rfsm_project_find(pool, NULL, NULL);
    g_autoptr(RfsmStore) store = project && project->git ? rfsm_store_open(project, NULL) : NULL;
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    Exports exports = {0};
    if (!read_exports(scratch, name, &exports, err))
        return NULL;
    RfsmReplay *replay = rfsm_replay_text(exports.text, exports.length, &rfsm_vocabulary, err);
    if (!replay)
        return RFSM_NULL(rfsm_error_prefix(err, "%s: ", name));
    return finish(pool, replay, workflow, store, exports.others ? find_exported : NULL,
                  exports.others, err);
}

const RfsmRun *rfsm_audit_open(RfsmPool *pool, const char *name, const RfsmProject **project,
                               RfsmError **err)
{
    if (!means_file(name))
        return rfsm_runs_visit(pool, name, err);
    const RfsmReplayed *replayed = rfsm_audit_replay(pool, name, NULL, err);
    if (!replayed)
        return NULL;
    if (!replayed->ok)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_CONFLICT, "`rfsm replay` shows it that far",
                                   "%s does not hold at event %d: %s", name,
                                   (int)replayed->diverged->event, replayed->diverged->message));
    *project = rfsm_project_find(pool, NULL, NULL);
    if (*project && !(*project)->git)
        *project = NULL;
    return rfsm_run_of(pool, rfsm_record_fold(pool, replayed->history), false);
}

/* A publication and a run of an order are no trial of each other's workflows. */
static bool are_alike(const RfsmWorkflow *one, const RfsmWorkflow *other)
{
    return rfsm_workflow_has_step(one, RFSM_TRAIT_INHERITS_DELIVERY) ==
           rfsm_workflow_has_step(other, RFSM_TRAIT_INHERITS_DELIVERY);
}

RfsmReplays *rfsm_audit_replay_all(RfsmPool *pool, const RfsmWorkflow *workflow, bool everywhere,
                                   RfsmError **err)
{
    const RfsmProject *project = everywhere ? NULL : rfsm_project_find(pool, NULL, err);
    RfsmQuery query = {0};
    g_autofree char *among = project ? rfsm_project_runs_narrow(project, &query) : NULL;
    RfsmTexts runs = everywhere || project ? rfsm_runs_find(pool, &query, err) : NULL;
    if (!runs)
        return NULL;
    RfsmReplays *all = RFSM_NEW(pool, RfsmReplays, .ok = true);
    for (size_t i = RFSM_COUNT(runs); i-- > 0;) {
        g_autoptr(RfsmPool) scratch = rfsm_pool_new();
        RfsmReplayed *result = rfsm_audit_replay_run(scratch, runs[i], workflow, err);
        if (!result || !rfsm_interrupt_check(err))
            return RFSM_NULL(rfsm_error_prefix(err, "run %s: ", runs[i]));
        const RfsmWorkflow *own = result->history->workflow;
        if (workflow && own && (!are_alike(workflow, own) || result->history->plan->parent))
            continue;
        result->run = runs[i];
        RFSM_APPEND(pool, all->runs, RFSM_CLONE(pool, RfsmReplayed, result));
        all->ok &= result->ok;
    }
    return all;
}

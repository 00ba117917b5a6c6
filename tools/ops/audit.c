#include "tools/ops/audit.h"

#include <string.h>

#include "adapters/signing/signing.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "states/actions/catalog.h"
#include "states/publishing/attestation.h"
#include "states/record/traits.h"
#include "tools/ops/roster.h"
#include "tools/ops/runs.h"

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
    g_autofree char *payload =
        envelope ? rfsm_signing_peek(envelope, RFSM_ATTESTATION_TYPE, &length, NULL) : NULL;
    g_autoptr(cJSON) statement = payload ? rfsm_json_parse(payload, length, NULL) : NULL;
    return g_strdup(rfsm_json_text(statement, "predicate.log"));
}

static RfsmReplay *replay_file(const char *path, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *text = rfsm_audit_read(path, &length, err);
    if (!text)
        return NULL;
    g_autofree char *log = attested_log(text, length);
    RfsmReplay *replay =
        rfsm_replay_text(log ? log : text, log ? strlen(log) : length, rfsm_catalog, err);
    if (!replay)
        rfsm_error_prefix(err, "%s: ", path);
    return replay;
}

/* An id has neither a dot nor a slash, but a source_id may. */
static bool means_file(const char *name)
{
    return name &&
           (g_str_equal(name, "-") || *name == '/' || *name == '.' ||
            g_str_has_suffix(name, ".jsonl") || g_str_has_suffix(name, ".json") ||
            (g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_DIR)));
}

/* Takes `begun`, which may be NULL. */
static RfsmReplay *finish(RfsmReplay *begun, const RfsmWorkflow *workflow, RfsmStore *store,
                          RfsmError **err)
{
    g_autoptr(RfsmReplay) replay = begun;
    if (!replay || !rfsm_audit_gates(replay, store, err))
        return NULL;
    if (workflow && !replay->diverged)
        rfsm_replay_what_if(replay, workflow);
    return g_steal_pointer(&replay);
}

static RfsmReplay *replay_stored(const char *run, const RfsmWorkflow *workflow, RfsmError **err)
{
    RfsmJournal *journal = rfsm_runs_journal(err);
    cJSON *events = journal ? rfsm_journal_read(journal, run, 0, err) : NULL;
    RfsmReplay *replay = events ? rfsm_replay_events(events, rfsm_catalog, err) : NULL;
    g_autoptr(RfsmStore) store =
        replay && !workflow && replay->history->plan && rfsm_roster_locate(replay->history, NULL)
            ? rfsm_store_of_plan(replay->history->plan, NULL)
            : NULL;
    return finish(replay, workflow, store, err);
}

RfsmReplay *rfsm_audit_replay(const char *name, const RfsmWorkflow *workflow, RfsmError **err)
{
    if (!means_file(name))
        return rfsm_audit_replay_run(name, workflow, err);
    /* A log from elsewhere names a project too, but that path means nothing on this machine. */
    g_autoptr(RfsmProject) project = workflow ? NULL : rfsm_project_find(NULL, NULL);
    g_autoptr(RfsmStore) store = project && project->git ? rfsm_store_open(project, NULL) : NULL;
    return finish(replay_file(name, err), workflow, store, err);
}

RfsmReplay *rfsm_audit_replay_run(const char *name, const RfsmWorkflow *workflow, RfsmError **err)
{
    g_autofree char *run = rfsm_runs_resolve(name, err);
    return run ? replay_stored(run, workflow, err) : NULL;
}

cJSON *rfsm_audit_describe(const RfsmReplay *replay)
{
    const RfsmHistory *history = replay->history;
    const GPtrArray *path = history->path;
    cJSON *json = cJSON_CreateObject();
    rfsm_json_put_bool(json, "ok", !replay->diverged);
    rfsm_json_put_text(json, "run", history->run);
    rfsm_json_put_text(json, "title", rfsm_json_text(history->plan, "order.title"));
    rfsm_json_put_int(json, "events", history->events->len);
    rfsm_json_put_int(json, "transitions", path->len ? path->len - 1 : 0);
    rfsm_json_put_text(json, "state", path->len ? path->pdata[path->len - 1] : NULL);
    rfsm_json_put_text(json, "outcome", history->outcome);
    rfsm_json_put_text(json, "hash", rfsm_json_text(rfsm_history_last(history, NULL), "hash"));
    rfsm_json_put_int(json, "candidates", rfsm_history_count(history, RFSM_TRAIT_RUNS_GATES));
    rfsm_json_put_int(json, "recomputed", replay->recomputed);
    rfsm_json_put_copy(json, "diverged", replay->diverged);
    return json;
}

/* A publication and a run of an order are no trial of each other's workflows. */
static bool are_alike(const RfsmWorkflow *one, const RfsmWorkflow *other)
{
    return rfsm_workflow_has_step(one, RFSM_TRAIT_INHERITS_DELIVERY) ==
           rfsm_workflow_has_step(other, RFSM_TRAIT_INHERITS_DELIVERY);
}

cJSON *rfsm_audit_replay_all(const RfsmWorkflow *workflow, bool everywhere, RfsmError **err)
{
    g_autoptr(RfsmProject) project = everywhere ? NULL : rfsm_project_find(NULL, err);
    RfsmJournal *journal = everywhere || project ? rfsm_runs_journal(err) : NULL;
    RfsmQuery query = {0};
    g_autofree char *among = project ? rfsm_roster_narrow(project, &query) : NULL;
    g_auto(GStrv) runs = journal ? rfsm_journal_find(journal, &query, err) : NULL;
    if (!runs)
        return NULL;
    g_autoptr(cJSON) all = cJSON_CreateObject();
    rfsm_json_put_bool(all, "ok", true);
    cJSON *results = cJSON_AddArrayToObject(all, "runs");
    for (guint i = g_strv_length(runs); i-- > 0;) {
        g_autoptr(RfsmReplay) replay = replay_stored(runs[i], workflow, err);
        if (!replay || !rfsm_interrupt_check(err)) {
            rfsm_error_prefix(err, "run %s: ", runs[i]);
            return NULL;
        }
        const RfsmWorkflow *own = replay->history->workflow;
        if (workflow && own && !are_alike(workflow, own))
            continue;
        cJSON *result = rfsm_audit_describe(replay);
        rfsm_json_put_text(result, "run", runs[i]);
        cJSON_AddItemToArray(results, result);
        if (replay->diverged)
            rfsm_json_put_bool(all, "ok", false);
    }
    return g_steal_pointer(&all);
}

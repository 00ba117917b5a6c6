#include "tools/ops/evidence.h"

#include <string.h>

#include "adapters/git/diff.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/text.h"
#include "tools/ops/ci.h"
#include "tools/ops/publish.h"
#include "tools/ops/runs.h"

enum { MIN_TEXT = 128 };

/* Each key is always there. docs/audit.md says what they hold. */
typedef struct Evidence {
    int64_t format;
    const RfsmRun *run;
    RfsmOrder task;
    struct Policy {
        const char *workflow;
        RfsmPlan plan;
    } policy;
    RfsmRecord record;
    const char *diff;
    const RfsmNotice *const *notices;
    const RfsmPublicationNote *publication;
    const RfsmCiNote *ci;
} Evidence;

typedef struct Policy Policy;
#define PLANNED(m, kind) RFSM_ROW(#m, Policy, plan.m, kind, NULL, .always = true)
static const RfsmField RFSM_TABLE(Policy)[] = {
    RFSM_KEY(Policy, workflow, TEXT, NULL),
    PLANNED(scope, TEXTS),
    PLANNED(protected, TEXTS),
    PLANNED(budget, OBJECT(RfsmBudget)),
    PLANNED(sandbox, OBJECT(RfsmPlanSandbox)),
    PLANNED(writer, OBJECT(RfsmAgent)),
    PLANNED(reviewer, OBJECT(RfsmAgent)),
    PLANNED(tests, LIST(RfsmPlanCommand)),
    PLANNED(revision, OBJECT(RfsmRevision)),
    {0},
};

#define NOTED(key, m, kind) RFSM_ROW(key, Evidence, record.m, kind, NULL, .always = true)
static const RfsmField RFSM_TABLE(Evidence)[] = {
    RFSM_KEY(Evidence, format, INT, NULL),
    RFSM_KEY(Evidence, run, OBJECT(RfsmRun), NULL),
    RFSM_KEY(Evidence, task, OBJECT(RfsmOrder), NULL),
    RFSM_KEY(Evidence, policy, OBJECT(Policy), NULL),
    NOTED("attempts", calls, LIST(RfsmCallNote)),
    NOTED("change", candidate, OBJECT(RfsmCandidateNote)),
    RFSM_NULLABLE(Evidence, diff, TEXT, NULL),
    NOTED("tests", commands, LIST(RfsmCommandNote)),
    NOTED("verdicts", verdicts, LIST(RfsmVerdictNote)),
    RFSM_KEY(Evidence, notices, LIST(RfsmNotice), NULL),
    RFSM_NULLABLE(Evidence, publication, OBJECT(RfsmPublicationNote), NULL),
    RFSM_NULLABLE(Evidence, ci, OBJECT(RfsmCiNote), NULL),
    {0},
};

/* The masked patch between two trees of the run's store. */
static char *read_patch(RfsmStore *store, const char *from, const char *to, RfsmError **err)
{
    g_autoptr(GString) patch =
        store ? rfsm_diff_patch(store, from, to, NULL, RFSM_PATCH_READABLE, err) : NULL;
    return patch ? rfsm_secrets_mask(patch->str, patch->len) : NULL;
}

static void add_cut(cJSON *cuts, const char *path, const char *why)
{
    RFSM_JSON_EACH (cut, cuts)
        if (rfsm_json_is(cut, "path", path))
            return;
    cJSON *cut = rfsm_json_add_object(cuts);
    rfsm_json_put_text(cut, "path", path);
    rfsm_json_put_text(cut, "why", why);
}

/* The whole pack, of any size. What cannot be had goes into `cuts`. */
static cJSON *gather(const RfsmRecord *record, cJSON *cuts)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPlan *plan = record->plan;
    Evidence all = {1,
                    rfsm_runs_describe(pool, record->history),
                    plan->order,
                    {rfsm_plan_workflow_name(plan), *plan},
                    *record};
    RFSM_EACH (note, record->notes)
        if (RFSM_NOTE_AS(RfsmNotice, note))
            RFSM_APPEND(pool, all.notices, RFSM_NOTE_AS(RfsmNotice, note));

    g_autoptr(RfsmError) unread = NULL;
    g_autoptr(RfsmStore) store = record->candidate ? rfsm_store_of_plan(plan, &unread) : NULL;
    all.diff = rfsm_pool_text(pool, read_patch(store, plan->base.commit, all.run->tree, &unread));
    if (unread)
        add_cut(cuts, "diff", unread->message);

    g_autoptr(RfsmError) unpublished = NULL;
    all.publication = rfsm_publish_latest(pool, record, &unpublished);
    if (all.publication)
        all.ci = rfsm_ci_recall(pool, record, all.publication->commit);
    else if (unpublished->code != RFSM_ERROR_NOT_FOUND)
        add_cut(cuts, "publication", unpublished->message);

    cJSON *json = RFSM_WRITE(Evidence, &all);
    cJSON_DeleteItemFromObjectCaseSensitive(rfsm_json_get(json, "run"), "changed");
    rfsm_table_mask(RFSM_FORM(Evidence), json, rfsm_secrets_mask_field);
    return json;
}

/* Cuts texts to about `room` bytes and lists to a number that shrinks with it. A list keeps
 * its end, which in a run is what counts. */
static void trim(cJSON *value, const char *path, size_t room, cJSON *cuts)
{
    if (cJSON_IsString(value)) {
        size_t most = MAX(MIN_TEXT, g_str_equal(path, "diff") ? room : room / 4);
        g_autofree char *text = rfsm_text_excerpt(value->valuestring, -1, most);
        if (strlen(value->valuestring) > most && !g_str_equal(text, value->valuestring))
            add_cut(cuts, path, "the middle of the text was left out");
        cJSON_SetValuestring(value, text);
    }
    if (cJSON_IsArray(value))
        for (size_t count = cJSON_GetArraySize(value); count > MAX(1, room / MIN_TEXT); count--) {
            cJSON_DeleteItemFromArray(value, 0);
            add_cut(cuts, path, "the first items were left out");
        }
    for (cJSON *item = value->child; item; item = item->next) {
        g_autofree char *below = item->string
                                     ? g_strconcat(path, *path ? "." : "", item->string, NULL)
                                     : g_strconcat(path, "[]", NULL);
        trim(item, below, room, cuts);
    }
}

cJSON *rfsm_evidence_pack(const RfsmRecord *record, size_t limit, RfsmError **err)
{
    g_autoptr(cJSON) missing = cJSON_CreateArray();
    g_autoptr(cJSON) whole = gather(record, missing);
    /* No text longer than the limit can stay, so do not copy a huge diff at each attempt. */
    trim(whole, "", limit * 4, missing);
    for (size_t room = limit * 4; room >= MIN_TEXT; room = room * 3 / 4) {
        g_autoptr(cJSON) pack = rfsm_json_copy(whole);
        cJSON *cuts = rfsm_json_copy(missing);
        trim(pack, "", room, cuts);
        rfsm_json_put(pack, "cut", cuts);
        rfsm_json_put_bool(pack, "complete", !cuts->child);
        g_autofree char *text = rfsm_json_pretty(pack);
        if (strlen(text) < limit)
            return g_steal_pointer(&pack);
    }
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, "allow more bytes",
                               "the evidence does not fit in %zu bytes", limit));
}

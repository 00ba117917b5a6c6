#include "tools/ops/evidence.h"

#include <string.h>

#include "adapters/git/diff.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/text.h"
#include "tools/ops/ci.h"
#include "tools/ops/publish.h"
#include "tools/ops/runs.h"

enum { MIN_TEXT = 128 };

/* The masked patch between two trees of the run's store. */
static char *read_patch(RfsmStore *store, const char *from, const char *to, RfsmError **err)
{
    g_autoptr(GString) patch =
        store ? rfsm_diff_patch(store, from, to, NULL, RFSM_PATCH_READABLE, err) : NULL;
    return patch ? rfsm_secrets_mask(patch->str, patch->len) : NULL;
}

cJSON *rfsm_evidence_rounds(const RfsmHistory *history, size_t limit)
{
    cJSON *rounds = cJSON_CreateArray();
    g_autoptr(GPtrArray) candidates = rfsm_history_notes(history, "candidate", NULL);
    g_autoptr(RfsmError) no_store = NULL;
    g_autoptr(RfsmStore) store =
        candidates->len ? rfsm_store_of_plan(history->plan, &no_store) : NULL;
    const char *from = rfsm_json_text(history->plan, "base.commit");
    for (guint i = 0; i < candidates->len; i++) {
        cJSON *round = rfsm_json_copy(candidates->pdata[i]);
        cJSON_AddItemToArray(rounds, round);
        const char *tree = rfsm_json_text_or(candidates->pdata[i], "tree", "");
        g_autoptr(RfsmError) unread = NULL;
        g_autofree char *patch = read_patch(store, from, tree, &unread);
        g_autofree char *diff = patch ? rfsm_text_excerpt(patch, -1, limit) : NULL;
        if (diff)
            rfsm_json_put_text(round, "diff", diff);
        else
            rfsm_json_put_text(round, "missing", (store ? unread : no_store)->message);
        from = tree;
    }
    return rounds;
}

static void put_notes(cJSON *pack, const char *key, const RfsmHistory *history, const char *kind)
{
    cJSON *list = cJSON_AddArrayToObject(pack, key);
    g_autoptr(GPtrArray) notes = rfsm_history_notes(history, kind, NULL);
    for (guint i = 0; i < notes->len; i++)
        cJSON_AddItemToArray(list, rfsm_json_copy(notes->pdata[i]));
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
static cJSON *gather(const RfsmHistory *history, cJSON *cuts)
{
    cJSON *pack = cJSON_CreateObject();
    rfsm_json_put_int(pack, "format", 1);
    cJSON *run = rfsm_json_put(pack, "run", rfsm_runs_describe(history));
    cJSON_DeleteItemFromObjectCaseSensitive(run, "changed");
    rfsm_json_put_copy(pack, "task", rfsm_json_get(history->plan, "order"));
    cJSON *policy = cJSON_AddObjectToObject(pack, "policy");
    rfsm_json_put_copy(policy, "workflow", rfsm_json_get(history->plan, "workflow.name"));
    for (const char *const *key = RFSM_STRINGS("scope", "protected", "budget", "sandbox", "writer",
                                               "reviewer", "tests", "revision");
         *key; key++)
        rfsm_json_put_copy(policy, *key, rfsm_json_get(history->plan, *key));
    put_notes(pack, "attempts", history, "call");

    const cJSON *candidate = rfsm_history_latest(history, "candidate");
    g_autoptr(RfsmError) unread = NULL;
    g_autoptr(RfsmStore) store = candidate ? rfsm_store_of_plan(history->plan, &unread) : NULL;
    g_autofree char *diff = read_patch(store, rfsm_json_text(history->plan, "base.commit"),
                                       rfsm_json_text(candidate, "tree"), &unread);
    rfsm_json_put_copy(pack, "change", candidate);
    rfsm_json_put_text(pack, "diff", diff);
    if (unread)
        add_cut(cuts, "diff", unread->message);

    put_notes(pack, "tests", history, "command");
    put_notes(pack, "verdicts", history, "verdict");
    put_notes(pack, "notices", history, "notice");
    g_autoptr(RfsmError) unpublished = NULL;
    cJSON *publication = rfsm_publish_latest(history, &unpublished);
    if (unpublished && unpublished->code != RFSM_ERROR_NOT_FOUND)
        add_cut(cuts, "publication", unpublished->message);
    rfsm_json_put(pack, "publication", publication);
    rfsm_json_put(pack, "ci", rfsm_ci_recall(history, rfsm_json_text(publication, "commit")));
    return pack;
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

cJSON *rfsm_evidence_pack(const RfsmHistory *history, size_t limit, RfsmError **err)
{
    g_autoptr(cJSON) missing = cJSON_CreateArray();
    g_autoptr(cJSON) whole = gather(history, missing);
    rfsm_secrets_mask_json(whole, false);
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
    rfsm_fail(err, RFSM_ERROR_LIMIT, "allow more bytes", "the evidence does not fit in %zu bytes",
              limit);
    return NULL;
}

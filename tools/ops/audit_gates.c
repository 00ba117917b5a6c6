/* rfsm_audit_gates() of tools/ops/audit.h: what the engine cannot check, knowing nothing of trees.
 */

#include "adapters/secrets/secrets.h"
#include "states/record/traits.h"
#include "states/workspace/gates.h"
#include "tools/ops/audit.h"

#define TEXTS(name)                                                                                \
    {                                                                                              \
        name, RFSM_TYPE_LIST, .item = &rfsm_field_text                                             \
    }
#define TEXT(name)                                                                                 \
    {                                                                                              \
        name, RFSM_TYPE_TEXT, .required = true                                                     \
    }
#define OBJECT(name, ...)                                                                          \
    {                                                                                              \
        name, RFSM_TYPE_OBJECT, .open = true, .fields = RFSM_FIELDS(__VA_ARGS__)                   \
    }

static const RfsmField criterion = OBJECT("criterion", TEXT("id"), TEXT("text"));
static const RfsmField command = OBJECT("command", TEXT("run"), TEXTS("argv"));

/* A log may come from anyone. These are the parts of its plan that the card and the gates read with
 * no test of their own. */
static const RfsmField plan_field =
    OBJECT("plan", OBJECT("order", TEXT("title"), {"criteria", RFSM_TYPE_LIST, .item = &criterion}),
           OBJECT("secrets", TEXTS("allow"), TEXTS("fingerprints")),
           OBJECT("sandbox", TEXTS("bind"), TEXTS("write"), TEXTS("pass_env")),
           {"setup", RFSM_TYPE_LIST, .item = &command}, {"tests", RFSM_TYPE_LIST, .item = &command},
           TEXTS("scope"), TEXTS("protected"), TEXTS("test_files"), TEXTS("manifests"),
           TEXTS("copy"), TEXTS("instructions"), TEXTS("notices"));

static const RfsmField candidate_field = OBJECT("candidate", TEXT("tree"), TEXTS("problems"));

static bool has_shape(RfsmReplay *replay, const RfsmField *field, const cJSON *value, guint event)
{
    g_autoptr(cJSON) copy = rfsm_json_copy(value);
    g_autoptr(RfsmError) cause = NULL;
    return rfsm_fields_check(field, copy, NULL, &cause) ||
           rfsm_replay_diverge(replay, "log", event, "no rfsm wrote this %s: %s", field->name,
                               cause->message);
}

static bool has_tree(RfsmStore *store, const char *tree)
{
    g_autofree char *id = store && tree ? rfsm_store_tree(store, tree, NULL) : NULL;
    return id != NULL;
}

/* A log may hold the changed paths with or without their control characters. */
static char *comparable(const cJSON *fact)
{
    g_autoptr(cJSON) copy = rfsm_json_copy(fact);
    if (copy)
        rfsm_secrets_mask_json(copy, false);
    return rfsm_json_canonical(copy);
}

/* `event` reports the facts of `candidate`. */
static bool recompute(RfsmReplay *replay, RfsmStore *store, const cJSON *candidate,
                      const cJSON *event, RfsmError **err)
{
    const char *tree = rfsm_json_text(candidate, "tree");
    g_autoptr(cJSON) facts = cJSON_CreateObject();
    g_autoptr(cJSON) note = rfsm_gates_judge(store, replay->history->plan, tree,
                                             rfsm_json_get(candidate, "problems"), facts, err);
    if (!note)
        return false;
    replay->recomputed++;
    RFSM_JSON_EACH (fact, rfsm_json_get(event, "data.facts")) {
        /* A tree holds only a pointer to a large file, so its lines depend on who has the file. */
        if (g_str_equal(fact->string, "lines") &&
            (rfsm_json_true(note, "lfs") || rfsm_json_true(note, "rough")))
            continue;
        g_autofree char *recorded = comparable(fact);
        g_autofree char *found = comparable(rfsm_json_get(facts, fact->string));
        if (!g_str_equal(recorded, found))
            rfsm_replay_diverge(replay, "gates", rfsm_json_int(event, "seq", 0),
                                "it records change.%s as %.200s, but the tree %.12s gives %.200s",
                                fact->string, recorded, tree, found);
    }
    return true;
}

bool rfsm_audit_gates(RfsmReplay *replay, RfsmStore *store, RfsmError **err)
{
    const RfsmHistory *history = replay->history;
    if (!history->plan || !has_shape(replay, &plan_field, history->plan, 1))
        return true;
    bool has_base = has_tree(store, rfsm_json_text(history->plan, "base.commit"));
    const cJSON *candidate = NULL;
    for (guint i = 0; i < history->events->len; i++) {
        const cJSON *event = history->events->pdata[i];
        bool noted = rfsm_json_is(event, "type", "noted");
        const char *reporter =
            rfsm_json_is(event, "type", "reported") ? rfsm_json_text(event, "data.action") : NULL;
        if (noted && rfsm_json_is(event, "data.kind", "candidate")) {
            candidate = rfsm_json_get(event, "data");
        } else if (noted && rfsm_json_is(event, "data.kind", "delivery")) {
            if (!rfsm_json_is(event, "data.tree", rfsm_json_text_or(candidate, "tree", "")))
                rfsm_replay_diverge(replay, "gates", i + 1,
                                    "it delivers a tree other than the one that was judged");
        } else if (rfsm_catalog_has(history->catalog, reporter, RFSM_TRAIT_APPROVES_PLAN)) {
            const cJSON *answer = rfsm_history_answer(history, rfsm_json_text(event, "data.step"));
            if (answer && !rfsm_json_is(answer, "digest", history->digest))
                rfsm_replay_diverge(replay, "log", i + 1, "the approval is of another plan");
        } else if (rfsm_catalog_has(history->catalog, reporter, RFSM_TRAIT_RUNS_GATES)) {
            if (!rfsm_json_is(candidate, "step", rfsm_json_text(event, "data.step")))
                rfsm_replay_diverge(replay, "gates", i + 1, "its facts are of no recorded tree");
            else if (has_base && has_tree(store, rfsm_json_text(candidate, "tree")) &&
                     has_shape(replay, &candidate_field, candidate, i + 1) &&
                     !recompute(replay, store, candidate, event, err))
                return false;
        }
    }
    return true;
}

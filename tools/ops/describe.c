/* A run as JSON: the one form that every front end shows. */

#include "engine/base/text.h"
#include "engine/workflow/defaults.h"
#include "states/record/traits.h"
#include "tools/ops/runs.h"

#define KNOWN(name, type, doc, ...)                                                                \
    {                                                                                              \
        name, RFSM_TYPE_##type, doc, .required = true, __VA_ARGS__                                 \
    }
#define LATER(name, type, doc, ...) KNOWN(name, type, doc, .nullable = true, __VA_ARGS__)

static const char *const decisions[] = {"proven", "unknown", "failed", NULL}; /* best first */

static const RfsmField criterion_field = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS(
        KNOWN("id", TEXT, "AC1, AC2, ...", ), KNOWN("text", TEXT, "As the order has it.", ),
        LATER("decision", ENUM, "The worst that a reviewer gave this tree.", .values = decisions),
        LATER("evidence", TEXT, "What that reviewer gave for it.", )),
};

const RfsmField rfsm_run_field = {
    .name = "run",
    .type = RFSM_TYPE_OBJECT,
    .doc = "A run. What is not known yet is null.",
    .open = true,
    .fields = RFSM_FIELDS(
        KNOWN("run", TEXT, "Its id.", ),
        KNOWN("status", ENUM, "`interrupted` also when its process is gone.",
              .values = RFSM_STRINGS("running", "waiting", "interrupted", "ended")),
        LATER("state", TEXT, "The workflow state that it is in.", ),
        LATER("outcome", ENUM, "How it ended.",
              .values = RFSM_STRINGS("success", "rejected", "blocked", "cancelled")),
        LATER("reason", TEXT, "That of the last row taken.", ),
        LATER("reason_means", TEXT, "That reason in words.", ),
        LATER("reason_next", TEXT, "What the workflow says to do about it.", ),
        KNOWN("path", LIST, "The states entered.", .item = &rfsm_field_text),
        KNOWN("plan", TEXT, "The digest of its plan.", ),
        LATER("pending", MAP, "What it waits for: kind, digest, message, items, hint.", ),
        LATER("base", TEXT, "The commit that it starts from.", ),
        LATER("tree", TEXT, "The last candidate.", ),
        LATER("branch", TEXT, "The delivered branch.", ),
        LATER("commit", TEXT, "The delivered commit.", ),
        KNOWN("rounds", INT, "The writer's rounds so far.", ),
        LATER("tests", ENUM, "The tests of this tree.",
              .values = RFSM_STRINGS("passed", "failed", "none")),
        LATER("changed", LIST, "The paths that differ from the base.", .item = &rfsm_field_text),
        KNOWN("criteria", LIST, "The order's criteria.", .item = &criterion_field),
        KNOWN("findings", LIST, "The reviewers' findings on this tree.", ),
        LATER("result", TEXT, "The path of result.md.", ),
        LATER("title", TEXT, "The order's title.", ),
        LATER("source_id", TEXT, "The order's source_id.", ),
        LATER("project", TEXT, "The root of the repository.", ),
        LATER("workflow", TEXT, "The workflow's name.", ),
        LATER("parent", TEXT, "The run that it publishes.", ),
        LATER("publication", MAP, "Where it was pushed: remote, branch, commit, url.", ),
        KNOWN("sandbox", BOOL, "Whether it runs in the sandbox.", ),
        KNOWN("started", INT, "Milliseconds since 1970.", ),
        KNOWN("worked_ms", INT, "Working time; waiting is not counted.", ),
        LATER("tokens", INT, "Over all metered calls.", ),
        LATER("cost", NUMBER, "In dollars, if every call gave one.", ),
        KNOWN("spending", MAP, "By role: calls, tokens, cost.", ),
        KNOWN("notices", LIST, "What the person should read.", .item = &rfsm_field_text),
        LATER("error", MAP, "Of the step that failed: code, message, hint.", ),
        LATER("activity", TEXT, "What it is doing now.", )),
};

static void put_status(cJSON *run, const RfsmHistory *history)
{
    g_autofree char *queue_lock = rfsm_runs_file(history->run, "queued");
    g_autofree char *activity_path = rfsm_runs_file(history->run, "activity");
    bool live = !history->outcome && rfsm_runs_is_live(history->run);
    bool queued = !history->outcome && !live && rfsm_lock_is_held(queue_lock);
    /* A question put in mid-action dies with the process that put it. */
    bool waiting = history->pending && (live || !rfsm_json_true(history->pending, "live"));
    const char *status = live || queued ? "running" : "interrupted";
    rfsm_json_put_text(run, "status", history->outcome ? "ended" : waiting ? "waiting" : status);

    if (waiting) {
        cJSON *pending = rfsm_json_put(run, "pending", cJSON_CreateObject());
        rfsm_json_put_copy(pending, "kind", rfsm_json_get(history->pending, "kind"));
        rfsm_json_put_copy(pending, "digest", rfsm_json_get(history->pending, "digest"));
        const cJSON *request = rfsm_json_get(history->pending, "request");
        rfsm_json_put_copy(pending, "message", rfsm_json_get(request, "message"));
        rfsm_json_put_copy(pending, "items", rfsm_json_get(request, "items"));
        rfsm_json_put_copy(pending, "hint", rfsm_json_get(request, "hint"));
    } else if (live || queued) {
        g_autofree char *activity = rfsm_file_read_text(activity_path, 4096, NULL);
        rfsm_json_put_text(run, "activity",
                           queued ? "waiting for its turn in the queue" : activity);
    }
}

static int badness(const cJSON *criterion)
{
    for (int i = 0; decisions[i]; i++)
        if (rfsm_json_is(criterion, "decision", decisions[i]))
            return i;
    return -1;
}

static void put_review(cJSON *run, const RfsmHistory *history)
{
    g_autoptr(GPtrArray) verdicts = rfsm_history_notes_since(history, "verdict", "candidate");
    g_autoptr(GHashTable) worst = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON *findings = rfsm_json_put(run, "findings", cJSON_CreateArray());
    for (guint i = 0; i < verdicts->len; i++) {
        RFSM_JSON_EACH (judged, rfsm_json_get(verdicts->pdata[i], "criteria")) {
            const char *id = rfsm_json_text_or(judged, "id", "");
            if (badness(judged) > badness(g_hash_table_lookup(worst, id)))
                g_hash_table_insert(worst, (void *)id, (void *)judged);
        }
        RFSM_JSON_EACH (finding, rfsm_json_get(verdicts->pdata[i], "findings"))
            cJSON_AddItemToArray(findings, rfsm_json_copy(finding));
    }
    cJSON *criteria = rfsm_json_put(run, "criteria", cJSON_CreateArray());
    RFSM_JSON_EACH (ordered, rfsm_json_get(history->plan, "order.criteria")) {
        const cJSON *judged = g_hash_table_lookup(worst, rfsm_json_text_or(ordered, "id", ""));
        cJSON *criterion = rfsm_json_add_object(criteria);
        rfsm_json_put_text(criterion, "id", rfsm_json_text(ordered, "id"));
        rfsm_json_put_text(criterion, "text", rfsm_json_text(ordered, "text"));
        rfsm_json_put_text(criterion, "decision", rfsm_json_text(judged, "decision"));
        rfsm_json_put_text(criterion, "evidence", rfsm_json_text(judged, "evidence"));
    }
}

static void put_change(cJSON *run, const RfsmHistory *history)
{
    const cJSON *candidate = rfsm_history_latest(history, "candidate");
    const cJSON *delivery = rfsm_history_latest(history, "delivery");
    g_autoptr(cJSON) facts = rfsm_machine_facts(history->machine);
    rfsm_json_put_text(run, "tree", rfsm_json_text(candidate, "tree"));
    rfsm_json_put_text(run, "branch", rfsm_json_text(delivery, "branch"));
    rfsm_json_put_text(run, "commit", rfsm_json_text(delivery, "commit"));
    rfsm_json_put_text(run, "tests", rfsm_json_text(facts, "tests.status"));
    rfsm_json_put_copy(run, "publication", rfsm_history_latest(history, "publication"));
    cJSON *changed = rfsm_json_put(run, "changed", candidate ? cJSON_CreateArray() : NULL);
    RFSM_JSON_EACH (file, rfsm_json_get(candidate, "files"))
        rfsm_json_add_text(changed, rfsm_json_text_or(file, "path", ""));
}

/* Tokens add up over the calls that were metered. A cost that one call lacks stays unknown. */
static void count_call(cJSON *sum, const cJSON *call, bool first)
{
    if (rfsm_json_get(call, "spent.tokens"))
        rfsm_json_put_int(sum, "tokens",
                          rfsm_json_int(sum, "tokens", 0) + rfsm_json_int(call, "spent.tokens", 0));
    else if (first)
        rfsm_json_put(sum, "tokens", NULL);
    bool priced = rfsm_json_get(call, "spent.cost") && (first || rfsm_json_get(sum, "cost"));
    double cost = rfsm_json_number(sum, "cost", 0) + rfsm_json_number(call, "spent.cost", 0);
    rfsm_json_put(sum, "cost", priced ? cJSON_CreateNumber(cost) : NULL);
}

static void put_spending(cJSON *run, const RfsmHistory *history)
{
    g_autoptr(GPtrArray) calls = rfsm_history_notes(history, "call", NULL);
    cJSON *roles = rfsm_json_put(run, "spending", cJSON_CreateObject());
    for (guint i = 0; i < calls->len; i++) {
        const char *name = rfsm_json_text_or(calls->pdata[i], "role", "");
        cJSON *role = cJSON_GetObjectItemCaseSensitive(roles, name);
        if (!role)
            role = cJSON_AddObjectToObject(roles, name);
        int64_t earlier = rfsm_json_int(role, "calls", 0);
        rfsm_json_put_int(role, "calls", earlier + 1);
        count_call(role, calls->pdata[i], earlier == 0);
        count_call(run, calls->pdata[i], i == 0);
    }
}

static void put_reason(cJSON *run, const char *name, const RfsmHistory *history, const char *key)
{
    const cJSON *sealed = rfsm_workflow_sealed(history->workflow);
    g_autofree char *line = rfsm_text_line(rfsm_reason_text(sealed, history->reason, key), 400);
    rfsm_json_put_text(run, name, *line ? line : NULL);
}

cJSON *rfsm_runs_describe(const RfsmHistory *history)
{
    static const char *const sealed_texts[][2] = {
        {"run", "run"},
        {"plan", "data.digest"},
        {"base", "data.plan.base.commit"},
        {"title", "data.plan.order.title"},
        {"source_id", "data.plan.order.source_id"},
        {"project", "data.plan.project.root"},
        {"workflow", "data.plan.workflow.name"},
        {"parent", "data.parent.run"},
    };
    const cJSON *sealed = history->events->pdata[0];
    cJSON *run = cJSON_CreateObject();
    for (const RfsmField *field = rfsm_run_field.fields; field->name; field++)
        cJSON_AddNullToObject(run, field->name);
    for (size_t i = 0; i < G_N_ELEMENTS(sealed_texts); i++)
        rfsm_json_put_text(run, sealed_texts[i][0], rfsm_json_text(sealed, sealed_texts[i][1]));

    rfsm_json_put_text(run, "state", rfsm_machine_state(history->machine));
    rfsm_json_put_text(run, "outcome", history->outcome);
    rfsm_json_put_text(run, "reason", history->reason);
    put_reason(run, "reason_means", history, "means");
    put_reason(run, "reason_next", history, "next");
    rfsm_json_put_copy(run, "error", history->error);
    rfsm_json_put_int(run, "rounds", rfsm_history_count(history, RFSM_TRAIT_CALLS_WRITER));
    rfsm_json_put_int(run, "started", rfsm_json_int(sealed, "at", 0));
    rfsm_json_put_int(run, "worked_ms", history->worked_ms);
    rfsm_json_put_bool(run, "sandbox",
                       !cJSON_IsFalse(rfsm_json_get(history->plan, "sandbox.enabled")));
    cJSON *path = rfsm_json_put(run, "path", cJSON_CreateArray());
    for (guint i = 0; i < history->path->len; i++)
        rfsm_json_add_text(path, history->path->pdata[i]);
    g_autoptr(GPtrArray) notes = rfsm_history_notes(history, "notice", NULL);
    cJSON *notices = rfsm_json_put(run, "notices", cJSON_CreateArray());
    for (guint i = 0; i < notes->len; i++)
        rfsm_json_add_text(notices, rfsm_json_text_or(notes->pdata[i], "text", ""));
    const char *names = rfsm_json_text(rfsm_history_latest(history, "candidate"), "left_out");
    g_autofree char *left_out =
        g_strconcat("New files that are not in the change, as git ignores them or set-up made "
                    "their folder: ",
                    names, NULL);
    if (names)
        rfsm_json_add_text(notices, left_out);
    g_autofree char *result = rfsm_runs_file(history->run, "result.md");
    rfsm_json_put_text(run, "result", g_file_test(result, G_FILE_TEST_EXISTS) ? result : NULL);

    put_status(run, history);
    put_change(run, history);
    put_review(run, history);
    put_spending(run, history);
    return run;
}

#include "engine/prover/scenario.h"

#include "engine/workflow/defaults.h"
#include "engine/workflow/model.h"

enum { DEFAULT_ROUNDS = 3, MAX_MOVES = 10000 };

static const RfsmField any = {.type = RFSM_TYPE_ANY};
static const RfsmField one_visit = {.type = RFSM_TYPE_MAP, .item = &any};

static const RfsmField visits = {
    .type = RFSM_TYPE_ONE_OF,
    .fields = RFSM_FIELDS(
        {"every", RFSM_TYPE_MAP, "The facts of every visit. `fail: STEP` makes that step fail.",
         .item = &any},
        {"each", RFSM_TYPE_LIST, "One map for each visit; the last repeats.", .item = &one_visit}),
};

static const RfsmField scenario_field = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS(
        {"name", RFSM_TYPE_TEXT, "What it shows.", .required = true},
        {"binding", RFSM_TYPE_BOOL, "With false, a workflow that includes it may end otherwise."},
        {"rounds", RFSM_TYPE_INT, "budget.rounds. By default 3.", .min = 1},
        {"facts", RFSM_TYPE_MAP, "What steps report throughout this scenario.", .item = &any},
        {"visits", RFSM_TYPE_MAP, "By state, what its steps report.", .item = &visits},
        {"path", RFSM_TYPE_LIST, "Every state that the run must enter.", .item = &rfsm_field_text},
        {"end", RFSM_TYPE_TEXT, "The state that the run must end in."},
        {"reason", RFSM_TYPE_TEXT, "The reason of the last move, or null.", .nullable = true}),
};

const RfsmField rfsm_scenarios_field = {
    .name = "scenarios",
    .type = RFSM_TYPE_OBJECT,
    .doc = "Scenarios for `rfsm test`.",
    .fields = RFSM_FIELDS(
        {"version", RFSM_TYPE_INT, "The version of this format.", .min = 1, .max = 1},
        {"workflow", RFSM_TYPE_TEXT, "A name or a path. For NAME.test.yaml, by default NAME.yaml."},
        {"include", RFSM_TYPE_TEXT, "A workflow whose scenarios must end the same way here."},
        {"facts", RFSM_TYPE_MAP, "What steps report unless a scenario says otherwise.",
         .item = &any},
        {"scenarios", RFSM_TYPE_LIST, "The scenarios.", .item = &scenario_field}),
};

static const RfsmField RFSM_TABLE(RfsmScenarioResult)[] = {
    RFSM_KEY(RfsmScenarioResult, name, TEXT, "The scenario."),
    RFSM_KEY(RfsmScenarioResult, file, TEXT, "Where it was written."),
    RFSM_KEY(RfsmScenarioResult, line, INT, "The line in that file."),
    RFSM_KEY(RfsmScenarioResult, path, TEXTS, "The states that the run entered."),
    RFSM_NULLABLE(RfsmScenarioResult, reason, TEXT, "That of its last move."),
    RFSM_KEY(RfsmScenarioResult, ok, BOOL, "It went as expected."),
    RFSM_NULLABLE(RfsmScenarioResult, message, TEXT, "How it did not."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmUntakenRow)[] = {
    RFSM_KEY(RfsmUntakenRow, row, TEXT, "Its state, and its place there."),
    RFSM_KEY(RfsmUntakenRow, to, TEXT, "Where it leads."),
    RFSM_NULLABLE(RfsmUntakenRow, when, TEXT, "Its guard."),
    RFSM_NULLABLE(RfsmUntakenRow, file, TEXT, "Where it was written."),
    RFSM_KEY(RfsmUntakenRow, line, INT, "The line in that file."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmScenarioReport)[] = {
    RFSM_KEY(RfsmScenarioReport, scenarios, LIST(RfsmScenarioResult), "Each that applies."),
    RFSM_KEY(RfsmScenarioReport, ok, BOOL, "All went as expected."),
    RFSM_KEY(RfsmScenarioReport, rows, INT, "How many rows the workflow has."),
    RFSM_KEY(RfsmScenarioReport, untaken, LIST(RfsmUntakenRow), "Those that no scenario took."),
    RFSM_KEY(RfsmScenarioReport, workflow, TEXT, "Its name."),
    RFSM_KEY(RfsmScenarioReport, file, TEXT, "The file of scenarios."),
    {0},
};

typedef struct Suite {
    RfsmPool *pool;
    const RfsmWorkflow *workflow;
    const RfsmDocument *const *documents;
    RfsmScenarioReport *report;
    GHashTable *taken; /* the ids of rows */
} Suite;

/* Whether a step of `state` (of any, for NULL) reports `fact`. */
static bool is_reported(const RfsmWorkflow *workflow, const RfsmState *state, const RfsmFact *fact)
{
    RFSM_EACH (task, state ? state->tasks : workflow->tasks)
        RFSM_EACH (output, task->outputs)
            if (output->fact == fact)
                return true;
    return false;
}

static bool check_failure(const RfsmDocument *document, const RfsmState *state, const cJSON *item,
                          RfsmError **err)
{
    RFSM_EACH (task, state->tasks)
        if (rfsm_same(task->step.name, cJSON_GetStringValue(item)))
            return true;
    return rfsm_document_fail(document, item, err, "give the step's action, or its `as`",
                              "`%s` names no step of '%s'", item->string, state->name);
}

/* A fact that nothing would read from here is a slip, and would let the scenario pass in vain. */
static bool check_fact(const RfsmWorkflow *workflow, const RfsmDocument *document,
                       const RfsmState *state, const cJSON *item, RfsmError **err)
{
    if (state && g_strv_contains(RFSM_STRINGS("fail", "breach", "stop"), item->string))
        return check_failure(document, state, item, err);
    const RfsmFact *fact = rfsm_facts_find(&workflow->facts, item->string);
    if (!fact) {
        g_autofree char *hint = rfsm_facts_suggest(&workflow->facts, item->string);
        return rfsm_document_fail(document, item, err, hint, "unknown fact '%.100s'", item->string);
    }
    if (fact != workflow->exhausted && !is_reported(workflow, state, fact))
        return rfsm_document_fail(
            document, item, err,
            "a step with `as` reports under that name; touches() reads a list of paths",
            "no step of %s reports %s", state ? state->name : "the workflow", fact->name);
    int64_t number = 0;
    g_autoptr(RfsmError) cause = NULL;
    return rfsm_fact_number(fact, item, &number, &cause) ||
           rfsm_document_fail(document, item, err, NULL, "%s", cause->message);
}

static bool check_facts(const RfsmWorkflow *workflow, const RfsmDocument *document,
                        const RfsmState *state, const cJSON *facts, RfsmError **err)
{
    RFSM_JSON_EACH (item, facts)
        if (!(cJSON_IsArray(facts) ? check_facts : check_fact)(workflow, document, state, item,
                                                               err))
            return false;
    return true;
}

static const RfsmState *find_state(const RfsmWorkflow *workflow, const RfsmDocument *document,
                                   const cJSON *node, const char *name, RfsmError **err)
{
    const RfsmState *state = g_hash_table_lookup(workflow->by_name, name);
    if (!state) {
        g_autofree char *hint = rfsm_source_suggest_state(workflow->source, name);
        rfsm_document_fail(document, node, err, hint, "unknown state '%.100s'", name);
    }
    return state;
}

static bool check_scenario(const RfsmWorkflow *workflow, const RfsmDocument *document,
                           const cJSON *scenario, RfsmError **err)
{
    if (!rfsm_json_count(scenario, "path") && !rfsm_json_get(scenario, "end"))
        return rfsm_document_fail(document, scenario, err, "add `path` or `end`",
                                  "the scenario expects nothing");
    const cJSON *end = rfsm_json_get(scenario, "end"), *path = rfsm_json_get(scenario, "path");
    if (!end)
        end = path->child->prev;
    const RfsmState *last = find_state(workflow, document, end, end->valuestring, err);
    if (!last || !last->outcome)
        return last && rfsm_document_fail(document, end, err, "give the whole path",
                                          "'%s' is not an end state", last->name);
    RFSM_JSON_EACH (item, rfsm_json_get(scenario, "visits")) {
        const RfsmState *state = find_state(workflow, document, item, item->string, err);
        if (!state || !check_facts(workflow, document, state, item, err))
            return false;
    }
    return check_facts(workflow, document, NULL, rfsm_json_get(scenario, "facts"), err);
}

/* What the scenario says about this very visit, or NULL. */
static const cJSON *this_visit(const cJSON *scenario, const RfsmMachine *machine)
{
    const cJSON *given =
        rfsm_json_get(rfsm_json_get(scenario, "visits"), rfsm_machine_state(machine));
    if (!cJSON_IsArray(given))
        return given;
    return cJSON_GetArrayItem(given,
                              MIN(rfsm_machine_visit(machine), cJSON_GetArraySize(given)) - 1);
}

static const cJSON *look_up(const Suite *suite, const cJSON *scenario, const cJSON *visit,
                            const RfsmFact *fact)
{
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(visit, fact->name);
    if (!value)
        value = cJSON_GetObjectItemCaseSensitive(rfsm_json_get(scenario, "facts"), fact->name);
    for (const RfsmDocument *const *at = suite->documents; !value && *at; at++)
        value = cJSON_GetObjectItemCaseSensitive(rfsm_json_get((*at)->root, "facts"), fact->name);
    return value;
}

static bool take_step(const Suite *suite, const cJSON *scenario, RfsmMachine *machine,
                      const RfsmStep *step, RfsmError **err)
{
    const cJSON *visit = this_visit(scenario, machine);
    bool breach = rfsm_json_is(visit, "breach", step->name);
    if (breach || rfsm_json_is(visit, "fail", step->name)) {
        rfsm_machine_fail(machine, breach ? rfsm_failure_name(RFSM_FAILURE_BREACH) : NULL);
        return true;
    }
    if (rfsm_json_is(visit, "stop", step->name)) {
        rfsm_machine_stop(machine);
        return true;
    }
    g_autoptr(cJSON) facts = cJSON_CreateObject();
    RFSM_EACH (output, machine->state->tasks[step->index]->outputs) {
        const RfsmFact *fact = output->fact;
        const cJSON *value = look_up(suite, scenario, visit, fact);
        int64_t usual = fact->type == RFSM_TYPE_BOOL ? 1 : CLAMP(0, fact->min, fact->max);
        rfsm_json_put(facts, output->key,
                      value ? rfsm_json_copy(value) : rfsm_fact_json(fact, usual));
    }
    return rfsm_machine_report(machine, step, facts, err);
}

/* Sets the `path` and `reason` of `result`. */
static bool play(const Suite *suite, const cJSON *scenario, RfsmScenarioResult *result,
                 RfsmError **err)
{
    const RfsmWorkflow *workflow = suite->workflow;
    g_autoptr(RfsmMachine) machine =
        rfsm_machine_new(workflow, rfsm_json_int(scenario, "rounds", DEFAULT_ROUNDS));
    int moves = 0;
    for (RfsmDue due; (due = rfsm_machine_due(machine)).kind != RFSM_DUE_END;) {
        if (due.kind == RFSM_DUE_STEPS) {
            if (!take_step(suite, scenario, machine, due.steps[0], err))
                return false;
            continue;
        }
        if (++moves > MAX_MOVES)
            return rfsm_fail(err, RFSM_ERROR_LIMIT, NULL, "no end after %d moves", MAX_MOVES);
        RFSM_APPEND(suite->pool, result->path, due.move.to);
        result->reason = due.move.reason;
        if (due.move.row)
            g_hash_table_add(suite->taken, (char *)due.move.row);
        rfsm_machine_move(machine);
        if (cJSON_IsTrue(
                look_up(suite, scenario, this_visit(scenario, machine), workflow->exhausted)))
            rfsm_machine_exhaust(machine);
    }
    return true;
}

/* How the run differs from what is expected, or NULL. g_free it. */
static char *compare(const cJSON *scenario, const RfsmScenarioResult *result, bool own)
{
    g_auto(GStrv) wanted = rfsm_json_to_strv(rfsm_json_get(scenario, "path"));
    for (int i = 0; own && *wanted && (result->path[i] || wanted[i]); i++)
        if (!rfsm_same(result->path[i], wanted[i]))
            return g_strdup_printf("state %d of the path is %s, and should be %s", i + 1,
                                   rfsm_or(result->path[i], "missing"),
                                   rfsm_or(wanted[i], "missing"));
    const char *end = rfsm_json_text_or(scenario, "end", RFSM_LAST(wanted));
    if (!g_str_equal(end, RFSM_LAST(result->path)))
        return g_strdup_printf("it ends in %s, and should end in %s", RFSM_LAST(result->path), end);
    const cJSON *reason = cJSON_GetObjectItemCaseSensitive(scenario, "reason");
    if (reason && !rfsm_same(reason->valuestring, result->reason))
        return g_strdup_printf("its reason is %s, and should be %s",
                               rfsm_or(result->reason, "null"),
                               rfsm_or(reason->valuestring, "null"));
    RFSM_JSON_EACH (state, own ? rfsm_json_get(scenario, "visits") : NULL)
        if (!rfsm_texts_have(result->path, state->string))
            return g_strdup_printf("it gives facts for %s, which it never enters", state->string);
    return NULL;
}

static void run_one(const Suite *suite, const RfsmDocument *document, const cJSON *scenario)
{
    g_autoptr(RfsmError) cause = NULL;
    RfsmScenarioResult result = {rfsm_json_text(scenario, "name"), document->file,
                                 .line = rfsm_document_line(document, scenario)};
    char *message = play(suite, scenario, &result, &cause)
                        ? compare(scenario, &result, document == suite->documents[0])
                        : g_strdup(cause->message);
    result.message = rfsm_pool_text(suite->pool, message);
    result.ok = !message;
    if (message && document != suite->documents[0] &&
        cJSON_IsFalse(rfsm_json_get(scenario, "binding")))
        return;
    suite->report->ok &= result.ok;
    RFSM_APPEND(suite->pool, suite->report->scenarios,
                RFSM_COPY(suite->pool, RfsmScenarioResult, &result));
}

static void list_untaken(const Suite *suite, const RfsmRow *const *rows)
{
    RFSM_EACH (row, rows) {
        const RfsmRule *when = &row->when;
        RfsmUntakenRow untaken = {row->id, row->to->name, when->guard ? when->guard->text : NULL,
                                  when->origin.file, when->origin.line};
        if (!g_hash_table_contains(suite->taken, row->id))
            RFSM_APPEND(suite->pool, suite->report->untaken,
                        RFSM_COPY(suite->pool, RfsmUntakenRow, &untaken));
    }
}

const RfsmScenarioReport *rfsm_scenarios_run(RfsmPool *pool, const RfsmWorkflow *workflow,
                                             const RfsmDocument *const *documents, RfsmError **err)
{
    const RfsmDocument *own = documents[0];
    if (!check_facts(workflow, own, NULL, rfsm_json_get(own->root, "facts"), err))
        return NULL;
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) replaced = g_hash_table_new(g_str_hash, g_str_equal);
    RfsmScenarioReport report = {rfsm_json_text(rfsm_workflow_sealed(workflow), "name"), own->file,
                                 .ok = true, .rows = workflow->row_count};
    const Suite suite = {pool, workflow, documents, &report, taken};
    RFSM_EACH (document, documents) {
        RFSM_JSON_EACH (scenario, rfsm_json_get(document->root, "scenarios")) {
            bool first = g_hash_table_add(replaced, (char *)rfsm_json_text(scenario, "name"));
            /* An included scenario about what this workflow lacks does not apply. */
            bool applies =
                check_scenario(workflow, document, scenario, document == own ? err : NULL);
            if (!applies && document == own)
                return NULL;
            if (applies && (first || document == own))
                run_one(&suite, document, scenario);
        }
    }
    if (!report.scenarios)
        return RFSM_NULL(rfsm_document_fail(own, own->root, err, "add a list under `scenarios`",
                                            "there is no scenario"));
    list_untaken(&suite, workflow->always);
    RFSM_EACH (state, workflow->states)
        list_untaken(&suite, state->rows);
    return RFSM_COPY(pool, RfsmScenarioReport, &report);
}

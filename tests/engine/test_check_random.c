/* The prover against brute force: small random workflows are run through the machine with every
 * combination of facts. RFSM_SEEDS sets how many. */

#include <stdio.h>

#include "engine/prover/most.h"
#include "engine/prover/prover.h"
#include "tests/engine/workbench.h"
#include "tests/unit.h"

enum { MAX_VISITS = 6, MAX_ROUNDS = 3 };

#define PICK(random, ...)                                                                          \
    RFSM_STRINGS(__VA_ARGS__)                                                                      \
    [g_rand_int_range(random, 0, G_N_ELEMENTS(RFSM_STRINGS(__VA_ARGS__)) - 1)]

/* Each with the facts that guards can read once it has been written. */
static const char *const steps[][2] = {
    {"action: emit, as: a, outputs: {ok: bool}", "a"},
    {"action: judge, as: j", "vj"},
    {"action: judge", "v"},
    {"action: emit, as: b, about: order, outputs: {ok: bool}", "b"},
    {"action: emit, as: c, about: order, outputs: {n: int}", "c"},
    {"action: emit, as: d, outputs: {n: int}", "d"},
    {"action: emit, as: l, outputs: {all: list}", "l"},
    {"action: emit, as: w, writes: true, round: true", ""},
    {"action: scan", "p"},
    {"action: approve", "g"},
    {"action: prepare", ""}, /* has a floor */
    {"action: walk, as: k, over: l.all, workflow: child.yaml", "k"},
};
enum { PARALLEL_STEPS = 6, STEPS = G_N_ELEMENTS(steps) }; /* the first few can run side by side */

static const char child[] =
    "{initial: a, on_error: b, states: {a: {end: success}, b: {end: blocked}}}";

typedef struct Writer {
    GRand *random;
    GString *text, *subjects;
    int states;
} Writer;

static int roll(Writer *writer, int sides)
{
    return g_rand_int_range(writer->random, 0, sides);
}

static void write_atom(Writer *writer)
{
    GRand *random = writer->random;
    GString *text = writer->text;
    const char *known = writer->subjects->str;
    const char *order = PICK(random, "<", "<", "<=", ">", ">=", "==", "!=");
    const char *same = PICK(random, "==", "!="), *vote = PICK(random, "good", "fair", "bad");
    char subject = known[roll(writer, writer->subjects->len)];
    bool pair = !roll(writer, 4);
    if (subject == 'a' || subject == 'b')
        g_string_append_printf(text, "%c.ok%s", subject,
                               pair && strchr(known, 'b') ? " == b.ok" : "");
    else if ((subject == 'c' || subject == 'd') && pair && strchr(known, 'c'))
        g_string_append_printf(text, "%c.n %s c.n", subject, order);
    else if (subject == 'c' || subject == 'd')
        g_string_append_printf(text, "%c.n %s %d", subject, order, roll(writer, 2));
    else if (subject == 'p')
        g_string_append_printf(text, "touches('%s')", PICK(random, "x", "y"));
    else if (subject == 'v')
        g_string_append_printf(text, "jury.vote %s %s", same, vote);
    else if (subject == 'j')
        g_string_append_printf(text, "j.vote %s %s", same, pair ? "jury.vote" : vote);
    else if (subject == 'k')
        g_string_append(text, "k.ok");
    else if (subject == 'g')
        g_string_append(text, "approval.granted");
    else if (!roll(writer, 8))
        g_string_append(text, PICK(random, "budget.exhausted", "budget.rounds > 1"));
    else
        g_string_append_printf(
            text, "visits.s%d %s %s", roll(writer, writer->states), order,
            PICK(random, "1", "2", "3", "budget.rounds", "budget.rounds", "visits.s0"));
}

static void write_guard(Writer *writer, int depth)
{
    int form = depth ? roll(writer, 6) : 5;
    g_string_append(writer->text, form == 0 ? "not (" : "(");
    if (form > 2)
        write_atom(writer);
    else
        write_guard(writer, depth - 1);
    if (form == 1 || form == 2) {
        g_string_append(writer->text, form == 1 ? " and " : " or ");
        write_guard(writer, depth - 1);
    }
    g_string_append_c(writer->text, ')');
}

static void write_row(Writer *writer, int from, bool guarded)
{
    int to = guarded || !roll(writer, 6) ? roll(writer, writer->states + 1) : from + 1;
    g_string_append_printf(writer->text, "      - to: s%d\n", to);
    if (!guarded)
        return;
    g_string_append(writer->text, "        when: ");
    if (to <= from && roll(writer, 4))
        g_string_append_printf(writer->text, "visits.s%d < %s and ", roll(writer, 3) ? to : 0,
                               PICK(writer->random, "2", "3", "budget.rounds"));
    write_guard(writer, 2);
    g_string_append_c(writer->text, '\n');
}

/* A `when` may read what the step itself, or one beside it, reports. */
static void write_step(Writer *writer, int step)
{
    bool early = !roll(writer, 6);
    g_string_append(writer->subjects, early ? steps[step][1] : "");
    g_string_append_printf(writer->text, "{%s", steps[step][0]);
    if (!roll(writer, 3)) {
        g_string_append(writer->text, ", when: \"");
        write_guard(writer, 1);
        g_string_append_c(writer->text, '"');
    }
    g_string_append_c(writer->text, '}');
    g_string_append(writer->subjects, early ? "" : steps[step][1]);
}

static void write_entry(Writer *writer)
{
    g_string_append(writer->text, "      - ");
    if (roll(writer, 6)) {
        /* The last needs a list to be declared. */
        write_step(writer, roll(writer, STEPS - !strchr(writer->subjects->str, 'l')));
    } else {
        int first = roll(writer, PARALLEL_STEPS);
        g_string_append(writer->text, "parallel: [");
        write_step(writer, first);
        g_string_append(writer->text, ", ");
        write_step(writer, (first + 1 + roll(writer, PARALLEL_STEPS - 1)) % PARALLEL_STEPS);
        g_string_append_c(writer->text, ']');
    }
    g_string_append_c(writer->text, '\n');
}

static char *write_workflow(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) known = g_string_new("#");
    Writer writer = {random, g_string_new("initial: s0\non_error: stuck\n"), known};
    writer.states = 1 + roll(&writer, 3);
    if (!roll(&writer, 5)) {
        g_string_append(writer.text, "always:\n");
        write_row(&writer, -1, true);
    }
    g_string_append(writer.text, "states:\n  stuck: {end: blocked}\n");
    for (int i = 0; i <= writer.states; i++) {
        g_string_append_printf(writer.text, "  s%d:\n", i);
        if (!roll(&writer, 5)) {
            g_string_append(writer.text, "    requires: ");
            write_guard(&writer, 2);
            g_string_append_c(writer.text, '\n');
        }
        g_string_append(writer.text, "    do:\n");
        for (int left = roll(&writer, i < writer.states ? 3 : 2); left > 0; left--)
            write_entry(&writer);
        g_string_append(writer.text, i < writer.states ? "    next:\n" : "    end: success\n");
        for (int left = i < writer.states ? roll(&writer, 3) : -1; left >= 0; left--)
            write_row(&writer, i, left > 0);
    }
    return g_string_free(writer.text, false);
}

static const RfsmTask *task_of(const RfsmWorkflow *workflow, RfsmMachine *machine,
                               const RfsmStep *step)
{
    const RfsmState *state = g_hash_table_lookup(workflow->by_name, rfsm_machine_state(machine));
    return state->tasks[step->index];
}

/* Every step here has at most one fact. Integers go from one below to one above the constants. */
static int options_of(const RfsmTask *task)
{
    if (!task->outputs)
        return 1;
    const RfsmFact *fact = task->outputs[0]->fact;
    return fact->type == RFSM_TYPE_INT || g_str_equal(fact->name, "change.paths")
               ? 4
               : (int)fact->max + 1;
}

static cJSON *report_of(const RfsmTask *task, int option)
{
    cJSON *facts = cJSON_CreateObject();
    if (!task->outputs)
        return facts;
    const RfsmOutput *output = task->outputs[0];
    RfsmType type = output->fact->type;
    cJSON *value = rfsm_json_put(facts, output->key,
                                 rfsm_fact_json(output->fact, option - (type == RFSM_TYPE_INT)));
    if (type == RFSM_TYPE_LIST && (option & 1))
        rfsm_json_add_text(value, "x");
    if (type == RFSM_TYPE_LIST && (option & 2))
        rfsm_json_add_text(value, "y");
    return facts;
}

static bool breaks_rule(RfsmDue due)
{
    return due.kind == RFSM_DUE_MOVE && due.move.reason &&
           g_strv_contains(
               RFSM_STRINGS("absent_fact", "requires_false", "floor_violated", "no_row"),
               due.move.reason);
}

typedef struct Truth {
    int shortest;      /* the fewest states on a path that breaks a rule, or 0 */
    bool endless;      /* some run went on far longer than any bound here allows */
    bool reads_budget; /* if no guard does, running out of it only ends the run */
    GHashTable *seen;  /* the rows taken and the states entered */
} Truth;

typedef struct Run {
    RfsmMachine *machine;
    int length;
} Run;

static void run_free(void *run)
{
    rfsm_machine_free(((Run *)run)->machine);
    g_free(run);
}

static RfsmMachine *copy_machine(const RfsmMachine *machine)
{
    int count = machine->workflow->facts.count;
    RfsmMachine *copy = g_memdup2(machine, sizeof *machine);
    copy->values = g_memdup2(machine->values, count * sizeof(RfsmValue));
    copy->bodies = g_new0(cJSON *, count);
    for (int id = 0; id < count; id++)
        copy->bodies[id] = rfsm_json_copy(machine->bodies[id]);
    copy->steps = g_ptr_array_copy(machine->steps, NULL, NULL);
    if (copy->due.steps)
        copy->due.steps = (const RfsmStep *const *)copy->steps->pdata;
    return copy;
}

/* Queues a copy of `run` and gives its machine, for the caller to take one step. */
static RfsmMachine *fork_run(GQueue *queue, const Run *run, bool moves)
{
    Run *copy = g_memdup2(&(Run){copy_machine(run->machine), run->length + moves}, sizeof(Run));
    (moves ? g_queue_push_tail : g_queue_push_head)(queue, copy);
    return copy->machine;
}

static char *key_of(RfsmMachine *machine)
{
    RfsmDue due = rfsm_machine_due(machine);
    GString *key = g_string_new(rfsm_machine_state(machine));
    g_string_append(key, due.kind == RFSM_DUE_MOVE && due.move.reason ? due.move.reason : "-");
    RFSM_EACH (step, due.steps)
        g_string_append_c(key, (char)('0' + step->index));
    for (int id = 0; id < machine->workflow->facts.count; id++)
        g_string_append_c(key,
                          machine->values[id].present ? 'b' + machine->values[id].number : '.');
    return g_string_free(key, false);
}

static void brute_force(const RfsmWorkflow *workflow, int rounds, Truth *truth)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GQueue) queue = g_queue_new();
    g_queue_push_tail(queue, g_memdup2(&(Run){rfsm_machine_new(workflow, rounds)}, sizeof(Run)));
    for (Run *run; (run = g_queue_pop_head(queue)); run_free(run)) {
        RfsmDue due = rfsm_machine_due(run->machine);
        const RfsmValue *values = run->machine->values;
        if (!g_hash_table_add(known, key_of(run->machine)) || due.kind == RFSM_DUE_END)
            continue;
        if (breaks_rule(due)) {
            truth->shortest = truth->shortest ? MIN(truth->shortest, run->length) : run->length;
            continue;
        }
        if (run->length > MAX_VISITS && (truth->shortest || truth->endless))
            continue;
        if (rfsm_machine_visit(run->machine) > 2 * MAX_VISITS) {
            truth->endless = true;
            continue;
        }
        if (truth->reads_budget && !values[workflow->exhausted->id].number)
            rfsm_machine_exhaust(fork_run(queue, run, false));
        if (due.kind == RFSM_DUE_MOVE) {
            g_hash_table_add(truth->seen, (char *)due.move.to);
            g_hash_table_add(truth->seen, (char *)(due.move.row ? due.move.row : ""));
            rfsm_machine_move(fork_run(queue, run, true));
            continue;
        }
        const RfsmTask *task = task_of(workflow, run->machine, due.steps[0]);
        for (int option = 0; option < options_of(task); option++) {
            g_autoptr(cJSON) facts = report_of(task, option);
            assert_true(
                rfsm_machine_report(fork_run(queue, run, false), due.steps[0], facts, NULL));
        }
    }
}

static void spend_if_listed(RfsmMachine *machine, const RfsmTracedVisit *visit, int step)
{
    RFSM_EACH (entry, visit->facts)
        if (rfsm_same(entry->fact, "budget.exhausted") && entry->step <= step)
            rfsm_machine_exhaust(machine);
}

static void report_listed(const RfsmWorkflow *workflow, RfsmMachine *machine,
                          const RfsmTracedVisit *visit, const RfsmStep *step)
{
    g_autoptr(cJSON) facts = report_of(task_of(workflow, machine, step), 0);
    RFSM_EACH (entry, visit->facts) {
        const char *name = entry->fact;
        const RfsmFact *fact = rfsm_facts_find(&workflow->facts, name);
        if (entry->step != step->index || fact == workflow->exhausted)
            continue;
        if (!fact->glob)
            rfsm_json_put_copy(facts, strchr(name, '.') + 1, entry->value);
        else if (cJSON_IsTrue(entry->value))
            rfsm_json_add_text(facts->child, fact->glob);
    }
    assert_true(rfsm_machine_report(machine, step, facts, NULL));
}

/* Whether the machine, given the fault's facts, takes its path and then does what it says. */
static bool replays(const RfsmWorkflow *workflow, const RfsmFault *fault, const char *reason)
{
    g_autoptr(RfsmMachine) machine = rfsm_machine_new(workflow, fault->rounds);
    spend_if_listed(machine, fault->trace[0], -1);
    RfsmDue due = rfsm_machine_due(machine);
    RFSM_EACH (visit, fault->trace) {
        if (breaks_rule(due) || due.kind != RFSM_DUE_MOVE || !rfsm_same(visit->state, due.move.to))
            return false;
        rfsm_machine_move(machine);
        while ((due = rfsm_machine_due(machine)).kind == RFSM_DUE_STEPS) {
            spend_if_listed(machine, visit, due.steps[0]->index);
            report_listed(workflow, machine, visit, due.steps[0]);
        }
        spend_if_listed(machine, visit, G_MAXINT);
        due = rfsm_machine_due(machine);
    }
    return !reason || (breaks_rule(due) && g_str_equal(due.move.reason, reason) &&
                       rfsm_same(fault->rule, due.move.guard));
}

/* The most steps from here on, in a workflow whose every run ends. Takes `machine`. */
static int count_steps(RfsmMachine *machine, GHashTable *known)
{
    g_autoptr(RfsmMachine) own = machine;
    const RfsmWorkflow *workflow = machine->workflow;
    g_autofree char *place = key_of(machine);
    g_autofree char *key = g_strdup_printf("%s %d", place, (int)MIN(machine->rounds_left, 9));
    RfsmDue due = rfsm_machine_due(machine);
    int most = GPOINTER_TO_INT(g_hash_table_lookup(known, key)) - 1;
    if (most >= 0 || due.kind == RFSM_DUE_END)
        return MAX(most, 0);
    const RfsmTask *task = due.steps ? task_of(workflow, machine, due.steps[0]) : NULL;
    int options = task ? options_of(task) : 1;
    for (int option = machine->values[workflow->exhausted->id].number ? 0 : -1; option < options;
         option++) {
        RfsmMachine *next = copy_machine(machine);
        g_autoptr(cJSON) facts = task && option >= 0 ? report_of(task, option) : NULL;
        if (option < 0)
            rfsm_machine_exhaust(next);
        else if (task)
            assert_true(rfsm_machine_report(next, due.steps[0], facts, NULL));
        else
            rfsm_machine_move(next);
        int steps_after = count_steps(next, known);
        most = MAX(most, steps_after + (facts != NULL));
    }
    g_hash_table_insert(known, g_steal_pointer(&key), GINT_TO_POINTER(most + 1));
    return most;
}

static int64_t weigh_one(const RfsmStep *step G_GNUC_UNUSED, void *user G_GNUC_UNUSED)
{
    return 1;
}

/* How far the prover's count is above the truth, at worst; it fails if that is ever below. */
static int64_t miscount(const RfsmWorkflow *workflow, int seed)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    int rounds = 1 + seed % MAX_ROUNDS;
    const RfsmPaths *paths = rfsm_paths_new(pool, workflow, rounds);
    int64_t worst = !paths;
    for (int limit = 1; paths && limit <= 100; limit += 99) {
        g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        RfsmMachine *machine = rfsm_machine_new(workflow, rounds);
        rfsm_machine_limit(machine, limit);
        int64_t excess =
            rfsm_paths_most(paths, limit, weigh_one, NULL) - count_steps(machine, known);
        if (excess < 0)
            fail_msg("seed %d: a run takes more steps than were counted", seed);
        worst = MAX(worst, excess);
    }
    return worst;
}

typedef struct Tally {
    int passed, breaches, loops, dead, unproven, miscounted;
} Tally;

/* What is wrong with `faults`, or NULL. */
static const char *judge(const RfsmWorkflow *workflow, RfsmFaults faults, const Truth *truth,
                         Tally *tally)
{
    int shortest = G_MAXINT;
    bool loop = false, unproven = false;
    RFSM_EACH (fault, faults) {
        const char *code = fault->code;
        const char *reason = g_str_equal(code, "stale_fact") ? "absent_fact" : code;
        bool breach = g_strv_contains(
            RFSM_STRINGS("absent_fact", "requires_false", "floor_violated"), reason);
        if ((breach || fault->trace) && !replays(workflow, fault, breach ? reason : NULL))
            return "a counterexample does not replay";
        if (breach)
            shortest = MIN(shortest, (int)RFSM_COUNT(fault->path));
        loop |= g_str_equal(code, "unbounded_loop");
        unproven |= g_str_equal(code, "unproven");
        if (g_str_has_prefix(code, "unreachable")) {
            g_auto(GStrv) words = g_strsplit_set(fault->message, " ,'", -1);
            if (g_hash_table_contains(truth->seen, words[g_str_has_suffix(code, "row") ? 1 : 3]))
                return "what is called unreachable was reached";
            tally->dead++;
        }
    }
    if (truth->shortest && shortest > truth->shortest && !unproven)
        return "a broken rule was missed, or its path is not the shortest";
    if (truth->endless && !loop && !unproven)
        return "an endless loop was missed";
    tally->passed += !*faults;
    tally->breaches += shortest < G_MAXINT;
    tally->loops += loop;
    tally->unproven += unproven;
    return NULL;
}

static void test_against_brute_force(void **state)
{
    (void)state;
    const char *wanted = g_getenv("RFSM_SEEDS");
    int seeds = wanted ? (int)g_ascii_strtoll(wanted, NULL, 10) : 2000;
    Tally tallies[RFSM_PRECISIONS] = {0};
    for (int seed = 0; seed < seeds; seed++) {
        g_autofree char *text = write_workflow(seed);
        g_autoptr(RfsmError) error = NULL;
        g_autoptr(RfsmWorkflow) workflow =
            workbench_load_files(RFSM_STRINGS("w.yaml", text, "child.yaml", child), NULL, &error);
        if (!workflow)
            fail_msg("seed %d: %s\n%s", seed, error->message, text);
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        Truth truth = {.reads_budget = strstr(text, "exhausted") != NULL, .seen = seen};
        for (int rounds = 1; rounds <= (strstr(text, "rounds") ? MAX_ROUNDS : 1); rounds++)
            brute_force(workflow, rounds, &truth);
        for (RfsmPrecision first = 0; first < RFSM_PRECISIONS; first++) {
            g_autoptr(RfsmPool) pool = rfsm_pool_new();
            RfsmFaults faults = rfsm_prove(pool, workflow, first);
            const char *wrong = judge(workflow, faults, &truth, &tallies[first]);
            if (wrong) {
                fprintf(stderr, "%s%s\n", text,
                        rfsm_json_canonical(RFSM_WRITE_LIST(RfsmFault, faults)));
                fail_msg("seed %d, precision %d: %s", seed, first, wrong);
            }
            if (first == RFSM_TRACK_ALL && !*faults)
                tallies[first].miscounted += miscount(workflow, seed) > 0;
        }
    }
    Tally tally = tallies[RFSM_TRACK_ALL];
    print_message(
        "%d passed, %d break a rule, %d loop, %d dead rows or states, %d unproven, %d miscounted\n",
        tally.passed, tally.breaches, tally.loops, tally.dead, tally.unproven, tally.miscounted);
    /* The sample must hold every kind, and refusing all that is hard would prove nothing. */
    assert_true(MIN(tally.passed, MIN(tally.breaches, tally.loops)) > seeds / 10);
    assert_true(tally.unproven <= seeds / 100);
    assert_true(tally.miscounted <= tally.passed / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_against_brute_force)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

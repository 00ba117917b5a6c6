#include "tools/view/card.h"

#include <string.h>

#include "engine/base/text.h"
#include "engine/prover/check.h"
#include "engine/workflow/defaults.h"
#include "engine/workflow/workflow.h"
#include "states/actions/catalog.h"
#include "states/plan/config.h"
#include "states/plan/naming.h"
#include "states/record/cast.h"
#include "tools/view/sheet.h"

enum {
    LABEL_WIDTH = 10,
    PROSE_WIDTH = 200, /* of a criterion or an instruction; commands are never cut */
    PROSE_LINES = 8,
    LIST_ITEMS = 8,
};

static const char *prose(const Sheet *sheet, const char *words)
{
    return rfsm_pool_text(sheet->pool,
                          rfsm_text_line(words, sheet->brief ? PROSE_WIDTH : strlen(words) + 1));
}

/* How many of `count` lines of prose there is room for. */
static size_t room_for(const Sheet *sheet, size_t count)
{
    return sheet->brief && count > PROSE_LINES + 1 ? PROSE_LINES : count;
}

static void add_revision(Sheet *sheet, const RfsmRevision *revision)
{
    append(sheet, "", "run %s", revision->run);
    if (revision->text)
        append(sheet, ": ", "%s", prose(sheet, revision->text));
    if (revision->faults)
        append(sheet, "\n", "the writer is told what it left open: %s",
               prose(sheet, revision->faults));
    if (revision->own)
        append(sheet, "\n", "with your commit %.12s", revision->own);
    if (revision->own && revision->branch && revision->branch->name)
        append(sheet, " ", "on %s", revision->branch->name);
    if (revision->moved_from)
        append(sheet, "\n", "moved from the base %.12s", revision->moved_from);
    finish(sheet, revision->recheck ? "Rechecks" : "Revises");
    size_t count = RFSM_COUNT(revision->conflicts), shown = room_for(sheet, count);
    for (size_t i = 0; i < shown; i++)
        append(sheet, "\n", "%s: %s", revision->conflicts[i]->path, revision->conflicts[i]->what);
    if (shown < count)
        append(sheet, "\n", "and %zu more", count - shown);
    finish(sheet, "Conflicts");
}

static void add_order(Sheet *sheet, int version)
{
    const RfsmOrder *order = &sheet->plan->order;
    append(sheet, "", "%s", order->title);
    finish(sheet, "Title");
    if (order->path)
        append(sheet, "", "%s", order->path);
    if (version)
        append(sheet, ", ", "version %d", version);
    if (order->source_id)
        append(sheet, ", ", "from %s", order->source_id);
    if (order->priority)
        append(sheet, ", ", "priority %s", order->priority);
    finish(sheet, "Order");
    append_list(sheet, "", "", order->after);
    finish(sheet, "After");
    if (sheet->plan->revision)
        add_revision(sheet, sheet->plan->revision);
    size_t count = RFSM_COUNT(order->criteria), shown = room_for(sheet, count);
    for (size_t i = 0; i < shown; i++) {
        append(sheet, "\n", "%s", order->criteria[i]->id);
        append(sheet, "  ", "%s", prose(sheet, order->criteria[i]->text));
    }
    if (shown < count)
        append(sheet, "\n", "and %zu more in the order", count - shown);
    finish(sheet, "Criteria");
}

static void add_base(Sheet *sheet, bool later)
{
    const RfsmBase *base = &sheet->plan->base;
    size_t uncommitted = RFSM_COUNT(base->uncommitted);
    if (later)
        append(sheet, "", "the work of the orders that it comes after, on");
    if (base->mode != RFSM_BASE_COMMIT)
        append(sheet, " ", "your working folder (%.12s)", base->commit);
    else
        append(sheet, " ", "%s%s%.12s", rfsm_or(base->ref, ""), base->ref ? " at " : "",
               base->commit);
    append(sheet, " ", "in %s", sheet->plan->project.root);
    append_list(sheet, ", ", "from run ", base->runs);
    if (uncommitted)
        append(sheet, ", ", "with %zu uncommitted file%s", uncommitted,
               uncommitted == 1 ? "" : "s");
    if (sheet->plan->start)
        append(sheet, "; ", "work starts from tree %.12s", sheet->plan->start);
    finish(sheet, "Base");
}

static void add_scope(Sheet *sheet)
{
    append_list(sheet, "", "", sheet->plan->scope);
    if (!sheet->value->len)
        append(sheet, "", "the whole project");
    finish(sheet, "Scope");
    size_t count = 0;
    RFSM_EACH (glob, sheet->plan->protected)
        if (!rfsm_texts_have(rfsm_config_defaults()->protected, glob) &&
            (count++ < LIST_ITEMS || !sheet->brief))
            append(sheet, ", ", "%s", glob);
    if (sheet->brief && count > LIST_ITEMS)
        append(sheet, " ", "and %zu more", count - LIST_ITEMS);
    finish(sheet, "Protected");
    count = RFSM_COUNT(sheet->plan->instructions);
    for (size_t i = 0; i < room_for(sheet, count); i++)
        append(sheet, "\n", "%s", prose(sheet, sheet->plan->instructions[i]));
    if (room_for(sheet, count) < count)
        append(sheet, "\n", "and %zu more in the config", count - PROSE_LINES);
    finish(sheet, "Rules");
}

static void append_script(Sheet *sheet, const char *separator, const char *script)
{
    g_autofree char *text = g_strstrip(g_strdup(script));
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    for (char **line = lines; *line; line++)
        append(sheet, line == lines ? separator : "\n  ", "%s", *line);
}

static void append_command(Sheet *sheet, const RfsmPlanCommand *command, bool say_network)
{
    append_script(sheet, "\n", command->run);
    if (command->folder)
        append(sheet, "  ", "(in %s/)", *command->folder ? command->folder : ".");
    g_autofree char *inputs = rfsm_texts_join(command->inputs, ", ");
    if (command->inputs)
        append(sheet, "  ", "(inputs: %s)", *inputs ? inputs : "none");
    if (!command->required)
        append(sheet, "  ", "(optional)");
    if (say_network && RFSM_OR(command->network, false))
        append(sheet, "  ", "(with network)");
    g_autofree char *hosts = rfsm_texts_join(command->hosts, ", ");
    if (command->hosts && !(say_network && RFSM_OR(command->network, false)))
        append(sheet, "  ", "(reaches %s)", hosts);
    if (say_network && command->report)
        append(sheet, "  ", "(reports in %s)", command->report);
}

/* Whether no guard reads tests.weakened, or some path delivers in spite of it with nobody asked. */
static bool ignores_weakening(const Sheet *sheet)
{
    if (!rfsm_workflow_reads(sheet->workflow, "tests.weakened"))
        return true;
    g_autoptr(cJSON) floor = cJSON_CreateObject();
    RFSM_EACH (step, rfsm_workflow_steps_of(sheet->pool, sheet->workflow, RFSM_TRAIT_DELIVERS))
        rfsm_json_put_text(floor, step->action->name, "tests.weakened == 0 or confirm.granted");
    g_autoptr(RfsmWorkflow) held =
        rfsm_workflow_adopt(sheet->plan->workflow, floor, rfsm_catalog, NULL);
    return !held || *rfsm_check(sheet->pool, held);
}

static void append_tests(Sheet *sheet)
{
    const RfsmPlan *plan = sheet->plan;
    RFSM_EACH (command, plan->tests)
        append_command(sheet, command, true);
    append_list(sheet, "\n", "may change unasked: ", plan->changes_tests);
    append_list(sheet, "\n", "may stay red: ", plan->known_failures);
    if (plan->holdout)
        append(sheet, "\n", "held out: %s (%.12s)", plan->holdout->path, plan->holdout->digest);
    if (ignores_weakening(sheet))
        append(sheet, "\n",
               "this workflow ignores tests.weakened: it can accept a change that bends or drops a "
               "failing test, and not ask");
}

static void add_commands(Sheet *sheet)
{
    const RfsmPlan *plan = sheet->plan;
    if (*plan->project.folder)
        append(sheet, "", "commands run in %s/", plan->project.folder);
    finish(sheet, "Folder");
    RFSM_EACH (command, plan->setup)
        append_command(sheet, command, false);
    finish(sheet, "Set-up");

    if (!rfsm_cast_steps(sheet->pool, sheet->workflow, RFSM_TRAIT_RUNS_TESTS))
        append(sheet, "", "none: no tests will run, as the workflow has no test step");
    else if (!RFSM_COUNT(plan->tests))
        append(sheet, "", "none: no tests will run (name them with --test, or see `rfsm init`)");
    else
        append_tests(sheet);
    finish(sheet, "Tests");
    RFSM_EACH (service, plan->services) {
        append(sheet, "\n", "%s:", service->name);
        append_script(sheet, " ", service->run);
        append(sheet, "\n  ", "ready when:");
        append_script(sheet, " ", service->ready);
    }
    finish(sheet, "Services");
    if (plan->detected)
        append(sheet, "", "%s; `rfsm init` lets you change the commands", plan->detected);
    finish(sheet, "Detected");

    RFSM_EACH (step, rfsm_cast_steps(sheet->pool, sheet->workflow, RFSM_TRAIT_RUNS_COMMAND)) {
        const RfsmPlanCommand *command = rfsm_config_command(sheet->pool, step->params);
        if (command)
            append_command(sheet, command, true);
        if (rfsm_json_true(step->params, "writes"))
            append(sheet, "  ", "(writes)");
    }
    finish(sheet, "Commands");
    append_list(sheet, "", "tests get your ignored files ", plan->copy);
    finish(sheet, "Copies");
}

static void add_forge(Sheet *sheet)
{
    RFSM_EACH (step, rfsm_workflow_steps_of(sheet->pool, sheet->workflow,
                                            RFSM_TRAIT_COMMENTS | RFSM_TRAIT_MERGES)) {
        const char *deed =
            step->action->traits & RFSM_TRAIT_MERGES    ? "merges the request once its CI is green"
            : rfsm_json_is(step->params, "on", "issue") ? "comments on the order's issue"
                                                        : "comments on the merge request";
        if (!strstr(sheet->value->str, deed))
            append(sheet, "\n", "%s; you are asked first", deed);
    }
    finish(sheet, "Forge");
}

static void add_stop(Sheet *sheet)
{
    if (sheet->plan->until)
        append(sheet, "", "pauses in '%s'", sheet->plan->until);
    else if (sheet->plan->parent)
        append(sheet, "", "with a result for its parent, run %s", sheet->plan->parent->run);
    else if (rfsm_workflow_has_step(sheet->workflow, RFSM_TRAIT_PUSHES))
        append(sheet, "", "at a %s request; you are asked before anything is pushed",
               rfsm_workflow_has_step(sheet->workflow, RFSM_TRAIT_MERGES) ? "merged" : "merge");
    else if (!rfsm_workflow_has_step(sheet->workflow, RFSM_TRAIT_DELIVERS))
        append(sheet, "", "with a result; nothing is delivered");
    else if (sheet->plan->base.mode == RFSM_BASE_IN_PLACE)
        append(sheet, "", "with the change applied to your working folder");
    else
        append(sheet, "", "at a local branch; nothing is pushed");
    append(sheet, " ", "(workflow %s)", rfsm_plan_workflow_name(sheet->plan));
    finish(sheet, "Stops");
    const RfsmPlan *plan = sheet->plan;
    if (plan->include)
        append(sheet, "", "%s at %.12s of %s", plan->include->path, plan->include->commit,
               plan->include->git);
    finish(sheet, "Includes");
    if (plan->commit && plan->base.mode != RFSM_BASE_IN_PLACE &&
        rfsm_workflow_has_step(sheet->workflow, RFSM_TRAIT_DELIVERS))
        append(sheet, "", "\"%s\" on %s%s", rfsm_naming_subject(sheet->pool, plan, "RUN"),
               rfsm_naming_branch(sheet->pool, plan, "RUN"),
               rfsm_plan_signs_off(plan) ? ", signed off in your name" : "");
    finish(sheet, "Commit");
}

static const RfsmCardRow *const *rows_of(RfsmPool *pool, const RfsmCard *card, bool brief)
{
    g_autoptr(GString) value = g_string_new(NULL);
    g_autoptr(RfsmWorkflow) workflow =
        rfsm_workflow_unseal(card->plan->workflow, rfsm_catalog, NULL);
    g_assert(workflow); /* the plan was just made, or its log has replayed */
    Sheet sheet = {pool, card->plan, workflow, brief, value};
    add_order(&sheet, card->version);
    add_base(&sheet, card->later);
    add_scope(&sheet);
    add_commands(&sheet);
    rfsm_sheet_add_agents(&sheet);
    rfsm_sheet_add_budget(&sheet);
    add_stop(&sheet);
    add_forge(&sheet);
    rfsm_sheet_add_confinement(&sheet);
    RFSM_EACH (notice, card->plan->notices)
        append(&sheet, "\n", "%s", notice);
    RFSM_EACH (notice, card->plan->revision ? card->plan->revision->notices : NULL)
        append(&sheet, "\n", "%s", notice);
    finish(&sheet, "Note");
    append(&sheet, "", "%s", card->digest);
    finish(&sheet, "Digest");
    g_autofree char *lasts = rfsm_approval_text(card->plan->workflow);
    if (card->expires_ms)
        append(&sheet, "", "%s", rfsm_words_of_time(pool, card->expires_ms));
    else
        append(&sheet, "", "%s after it is approved", lasts);
    finish(&sheet, "Expires");
    return sheet.rows;
}

cJSON *rfsm_card_calls(const RfsmPlan *plan)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflow_unseal(plan->workflow, rfsm_catalog, NULL);
    return RFSM_WRITE(RfsmMostCalls, rfsm_cast_calls(pool, plan, workflow));
}

const RfsmCardRow *const *rfsm_card_rows(RfsmPool *pool, const RfsmCard *card)
{
    return rows_of(pool, card, false);
}

static void print_row(GString *out, const RfsmCardRow *row)
{
    g_auto(GStrv) lines = g_strsplit_set(row->value, "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "  %-*s%s\n", LABEL_WIDTH + 1, line == lines ? row->key : "",
                               *line);
}

static bool is_shared(const RfsmCardRow *const *const *sheets, const RfsmCardRow *row)
{
    RFSM_EACH (rows, sheets) {
        const RfsmCardRow *twin = RFSM_LOOKUP(rows, row->key);
        if (!twin || !g_str_equal(twin->value, row->value))
            return false;
    }
    return sheets[1] && !g_str_equal(row->key, "Criteria");
}

char *rfsm_card_text(const RfsmCard *cards, size_t count)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmCardRow *const *const *sheets = NULL, *const *shared = NULL;
    for (size_t i = 0; i < count; i++)
        RFSM_APPEND(pool, sheets, rows_of(pool, &cards[i], true));
    RFSM_EACH (row, sheets ? *sheets + 1 : NULL)
        if (is_shared(sheets, row))
            RFSM_APPEND(pool, shared, row);

    GString *out = g_string_new(NULL);
    RFSM_EACH (rows, sheets) {
        g_string_append_printf(out, "%s%s\n", out->len ? "\n" : "", rows[0]->value);
        RFSM_EACH (row, rows + 1)
            if (!RFSM_LOOKUP(shared, row->key))
                print_row(out, row);
    }
    if (shared)
        g_string_append_printf(out, "\nAll %zu orders\n", count);
    RFSM_EACH (row, shared)
        print_row(out, row);
    return g_string_free(out, false);
}

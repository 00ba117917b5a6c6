#include "tools/view/card.h"

#include <string.h>

#include "engine/base/text.h"
#include "engine/workflow/defaults.h"
#include "engine/workflow/workflow.h"
#include "states/actions/catalog.h"
#include "states/plan/config.h"
#include "states/record/traits.h"

enum {
    LABEL_WIDTH = 10,
    PROSE_WIDTH = 200, /* of a criterion or an instruction; commands are never cut */
    PROSE_LINES = 8,
    LIST_ITEMS = 8,
};

/* The rows so far, and whether they must fit a screen. */
typedef struct Sheet {
    cJSON *rows;
    const cJSON *plan;
    const RfsmWorkflow *workflow;
    bool brief;
    GString *value;
} Sheet;

static void G_GNUC_PRINTF(3, 4) append(Sheet *sheet, const char *separator, const char *format, ...)
{
    g_autofree char *text = RFSM_VFORMAT(format);
    /* On one line, so that no outside text can pose as a row of the card. */
    g_autofree char *line = rfsm_text_line(text, strlen(text) + 1);
    g_string_append_printf(sheet->value, "%s%s", sheet->value->len ? separator : "", line);
}

static void finish(Sheet *sheet, const char *label)
{
    if (!sheet->value->len)
        return;
    cJSON *row = rfsm_json_add_object(sheet->rows);
    rfsm_json_put_text(row, "label", label);
    rfsm_json_put_text(row, "value", sheet->value->str);
    g_string_truncate(sheet->value, 0);
}

static const char *text(const Sheet *sheet, const char *path)
{
    return rfsm_json_text(sheet->plan, path);
}

static void append_list(Sheet *sheet, const char *separator, const char *lead, const cJSON *list)
{
    int count = 0;
    RFSM_JSON_EACH (item, list) {
        append(sheet, count ? ", " : separator, "%s%s", count ? "" : lead, item->valuestring);
        count++;
    }
}

static void append_prose(Sheet *sheet, const cJSON *list, const char *rest)
{
    int count = 0, total = cJSON_GetArraySize(list);
    RFSM_JSON_EACH (item, list) {
        if (sheet->brief && count++ == PROSE_LINES && total > PROSE_LINES + 1) {
            append(sheet, "\n", "and %d more %s", total - PROSE_LINES, rest);
            return;
        }
        const char *words = rfsm_json_text_or(item, "text", item->valuestring);
        g_autofree char *line =
            rfsm_text_line(words, sheet->brief ? PROSE_WIDTH : strlen(words) + 1);
        if (rfsm_json_text(item, "id"))
            append(sheet, "\n", "%s", rfsm_json_text(item, "id"));
        append(sheet, rfsm_json_text(item, "id") ? "  " : "\n", "%s", line);
    }
}

static void add_order(Sheet *sheet, int version)
{
    append(sheet, "", "%s", text(sheet, "order.title"));
    finish(sheet, "Title");
    if (text(sheet, "order.path"))
        append(sheet, "", "%s", text(sheet, "order.path"));
    if (version)
        append(sheet, ", ", "version %d", version);
    if (text(sheet, "order.source_id"))
        append(sheet, ", ", "from %s", text(sheet, "order.source_id"));
    if (text(sheet, "order.priority"))
        append(sheet, ", ", "priority %s", text(sheet, "order.priority"));
    finish(sheet, "Order");
    if (text(sheet, "revision.text")) {
        const char *words = text(sheet, "revision.text");
        g_autofree char *line =
            rfsm_text_line(words, sheet->brief ? PROSE_WIDTH : strlen(words) + 1);
        append(sheet, "", "run %s: %s", text(sheet, "revision.run"), line);
    }
    finish(sheet, "Revises");
    append_prose(sheet, rfsm_json_get(sheet->plan, "order.criteria"), "in the order");
    finish(sheet, "Criteria");
}

static void add_base(Sheet *sheet)
{
    const char *ref = text(sheet, "base.ref"), *commit = text(sheet, "base.commit");
    int uncommitted = rfsm_json_count(sheet->plan, "base.uncommitted");
    if (!rfsm_json_is(sheet->plan, "base.mode", "commit"))
        append(sheet, "", "your working folder (%.12s)", commit);
    else
        append(sheet, "", "%s%s%.12s", ref ? ref : "", ref ? " at " : "", commit);
    append(sheet, " ", "in %s", text(sheet, "project.root"));
    if (uncommitted)
        append(sheet, ", ", "with %d uncommitted file%s", uncommitted, uncommitted == 1 ? "" : "s");
    if (text(sheet, "start"))
        append(sheet, "; ", "work starts from tree %.12s", text(sheet, "start"));
    finish(sheet, "Base");
}

static void add_scope(Sheet *sheet)
{
    append_list(sheet, "", "", rfsm_json_get(sheet->plan, "scope"));
    if (!sheet->value->len)
        append(sheet, "", "the whole project");
    finish(sheet, "Scope");

    g_autoptr(cJSON) defaults = rfsm_config_table("defaults");
    g_auto(GStrv) always = rfsm_json_to_strv(rfsm_json_get(defaults, "protected"));
    int count = 0;
    RFSM_JSON_EACH (glob, rfsm_json_get(sheet->plan, "protected"))
        if (!g_strv_contains((const char *const *)always, glob->valuestring) &&
            (count++ < LIST_ITEMS || !sheet->brief))
            append(sheet, ", ", "%s", glob->valuestring);
    if (sheet->brief && count > LIST_ITEMS)
        append(sheet, " ", "and %d more", count - LIST_ITEMS);
    finish(sheet, "Protected");
    append_prose(sheet, rfsm_json_get(sheet->plan, "instructions"), "in the config");
    finish(sheet, "Rules");
}

static void append_command(Sheet *sheet, const cJSON *given, bool say_network)
{
    g_autoptr(cJSON) command = rfsm_config_command(given);
    g_auto(GStrv) lines = g_strsplit_set(rfsm_json_text_or(command, "run", ""), "\n", -1);
    for (char **line = lines; *line; line++)
        append(sheet, line == lines ? "\n" : "\n  ", "%s", *line);
    if (cJSON_IsFalse(rfsm_json_get(command, "required")))
        append(sheet, "  ", "(optional)");
    if (say_network && rfsm_json_true(command, "network"))
        append(sheet, "  ", "(with network)");
    if (rfsm_json_true(command, "writes"))
        append(sheet, "  ", "(writes)");
}

static void add_commands(Sheet *sheet)
{
    const char *folder = text(sheet, "project.folder");
    if (folder && *folder)
        append(sheet, "", "commands run in %s/", folder);
    finish(sheet, "Folder");
    RFSM_JSON_EACH (command, rfsm_json_get(sheet->plan, "setup"))
        append_command(sheet, command, false);
    finish(sheet, "Set-up");
    if (!rfsm_workflow_has_step(sheet->workflow, RFSM_TRAIT_RUNS_TESTS))
        append(sheet, "", "none: no tests will run, as the workflow has no test step");
    else if (!rfsm_json_count(sheet->plan, "tests"))
        append(sheet, "", "none: no tests will run (name them with --test, or see `rfsm init`)");
    else
        RFSM_JSON_EACH (command, rfsm_json_get(sheet->plan, "tests"))
            append_command(sheet, command, true);
    finish(sheet, "Tests");
    if (text(sheet, "detected"))
        append(sheet, "", "%s; `rfsm init` lets you change the commands", text(sheet, "detected"));
    finish(sheet, "Detected");
    g_autoptr(GPtrArray) steps = rfsm_workflow_steps_of(sheet->workflow, RFSM_TRAIT_RUNS_COMMAND);
    for (guint i = 0; i < steps->len; i++)
        append_command(sheet, ((const RfsmStep *)steps->pdata[i])->params, true);
    finish(sheet, "Commands");
    append_list(sheet, "", "tests get your ignored files ", rfsm_json_get(sheet->plan, "copy"));
    finish(sheet, "Copies");
}

static void append_agent(Sheet *sheet, const cJSON *agent)
{
    const char *name = rfsm_json_text(agent, "name"), *provider = rfsm_json_text(agent, "provider");
    const char *model = rfsm_json_text(agent, "model"), *effort = rfsm_json_text(agent, "effort");
    bool metered = rfsm_json_true(agent, "metered");
    append(sheet, "\n", "%s", name);
    if (g_strcmp0(name, provider) != 0)
        append(sheet, " ", "(%s)", provider);
    if (model || metered)
        append(sheet, ", ", "%s%s", model ? "model " : "its default model", model ? model : "");
    if (effort || metered)
        append(sheet, ", ", "%s effort", effort ? effort : "default");
    RFSM_JSON_EACH (notice, rfsm_json_get(agent, "notices"))
        append(sheet, "; ", "%s", notice->valuestring);
}

static void append_role(Sheet *sheet, const char *role, RfsmTrait trait)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) steps = rfsm_workflow_steps_of(sheet->workflow, trait);
    const cJSON *agents = rfsm_json_get(sheet->plan, "agents");
    for (guint i = 0; i < steps->len; i++) {
        const char *name = rfsm_json_text(((const RfsmStep *)steps->pdata[i])->params, "agent");
        cJSON *agent = name ? cJSON_GetObjectItemCaseSensitive(agents, name)
                            : rfsm_json_get(sheet->plan, role);
        if (agent && g_hash_table_add(shown, agent))
            append_agent(sheet, agent);
    }
}

static void add_agents(Sheet *sheet)
{
    append_role(sheet, "writer", RFSM_TRAIT_CALLS_WRITER);
    if (!sheet->value->len)
        append(sheet, "", "none");
    finish(sheet, "Writer");
    if (!rfsm_workflow_has_step(sheet->workflow, RFSM_TRAIT_JUDGES_CRITERIA))
        append(sheet, "", "none: no review, so nobody judges the criteria");
    append_role(sheet, "reviewer", RFSM_TRAIT_CALLS_REVIEWER);
    finish(sheet, "Reviewer");
}

static void append_tokens(Sheet *sheet, const char *path, const char *unit)
{
    double count = rfsm_json_number(sheet->plan, path, 0);
    if (count >= 1e6)
        append(sheet, ", ", "%.9gM %s", count / 1e6, unit);
    else if (count > 0)
        append(sheet, ", ", "%.0f %s", count, unit);
}

static void append_time(Sheet *sheet, const char *path, const char *unit)
{
    g_autofree char *time = rfsm_duration_format(rfsm_json_int(sheet->plan, path, 0));
    append(sheet, ", ", "%s %s", time, unit);
}

static void add_budget(Sheet *sheet)
{
    int rounds = (int)rfsm_json_int(sheet->plan, "budget.rounds", 0);
    append(sheet, "", "%d round%s", rounds, rounds == 1 ? "" : "s");
    append_tokens(sheet, "budget.tokens", "tokens");
    append_tokens(sheet, "budget.tokens_per_call", "tokens a call");
    if (rfsm_json_get(sheet->plan, "budget.cost"))
        append(sheet, ", ", "$%.2f", rfsm_json_number(sheet->plan, "budget.cost", 0));
    append_time(sheet, "budget.call_timeout", "a call");
    append_time(sheet, "budget.test_timeout", "a test");
    append_time(sheet, "budget.run_timeout", "in all");
    finish(sheet, "Budget");
}

static void add_stop(Sheet *sheet)
{
    if (text(sheet, "until"))
        append(sheet, "", "pauses in '%s'", text(sheet, "until"));
    else if (rfsm_workflow_has_step(sheet->workflow, RFSM_TRAIT_PUSHES))
        append(sheet, "", "at a merge request; you are asked before anything is pushed");
    else if (!rfsm_workflow_has_step(sheet->workflow, RFSM_TRAIT_DELIVERS))
        append(sheet, "", "with a result; nothing is delivered");
    else if (rfsm_json_is(sheet->plan, "base.mode", "in_place"))
        append(sheet, "", "with the change applied to your working folder");
    else
        append(sheet, "", "at a local branch; nothing is pushed");
    append(sheet, " ", "(workflow %s)", text(sheet, "workflow.name"));
    finish(sheet, "Stops");
}

static void add_sandbox(Sheet *sheet)
{
    const cJSON *plan = sheet->plan;
    append(sheet, "", "%s",
           rfsm_json_true(plan, "sandbox.enabled")
               ? "bubblewrap"
               : "off: agents and tests run with all your rights");
    append_list(sheet, "; ", "shows ", rfsm_json_get(plan, "sandbox.bind"));
    append_list(sheet, "; ", "can write ", rfsm_json_get(plan, "sandbox.write"));
    append_list(sheet, "; ", "passes ", rfsm_json_get(plan, "sandbox.pass_env"));
    const char *image =
        text(sheet, text(sheet, "target.name") ? "target.container.image" : "container.image");
    if (text(sheet, "target.name"))
        append(sheet, "\n", "%s run on %s (%s)%s",
               rfsm_json_is(plan, "target.hosts", "workspace") ? "the writer and tests" : "tests",
               text(sheet, "target.name"), text(sheet, "target.host"),
               rfsm_json_is(plan, "target.sandbox", "off") ? ", with the sandbox off" : "");
    if (image)
        append(sheet, "\n", "set-up and tests run in the container %s", image);
    finish(sheet, "Sandbox");
}

static cJSON *rows_of(const RfsmCard *card, bool brief)
{
    g_autoptr(GString) value = g_string_new(NULL);
    const cJSON *sealed = rfsm_json_get(card->plan, "workflow");
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflow_unseal(sealed, rfsm_catalog, NULL);
    g_assert(workflow); /* the plan was just made, or its log has replayed */
    Sheet sheet = {cJSON_CreateArray(), card->plan, workflow, brief, value};
    add_order(&sheet, card->version);
    add_base(&sheet);
    add_scope(&sheet);
    add_commands(&sheet);
    add_agents(&sheet);
    add_budget(&sheet);
    add_stop(&sheet);
    add_sandbox(&sheet);
    RFSM_JSON_EACH (notice, rfsm_json_get(card->plan, "notices"))
        append(&sheet, "\n", "%s", notice->valuestring);
    finish(&sheet, "Note");
    append(&sheet, "", "%s", card->digest);
    finish(&sheet, "Digest");
    g_autofree char *time =
        card->expires_ms ? rfsm_time_format(card->expires_ms) : rfsm_approval_text(sealed);
    append(&sheet, "", "%s%s", time, card->expires_ms ? "" : " after a run is started");
    finish(&sheet, "Expires");
    return sheet.rows;
}

cJSON *rfsm_card_rows(const RfsmCard *card)
{
    return rows_of(card, false);
}

static void print_row(GString *out, const cJSON *row)
{
    const char *label = rfsm_json_text(row, "label");
    g_auto(GStrv) lines = g_strsplit_set(rfsm_json_text(row, "value"), "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "  %-*s%s\n", LABEL_WIDTH + 1, line == lines ? label : "",
                               *line);
}

static bool is_shared(const cJSON *sheets, const cJSON *row)
{
    RFSM_JSON_EACH (rows, sheets) {
        const cJSON *twin = rows->child;
        while (twin && !cJSON_Compare(twin, row, true))
            twin = twin->next;
        if (!twin)
            return false;
    }
    return sheets->child->next && !rfsm_json_is(row, "label", "Criteria");
}

char *rfsm_card_text(const RfsmCard *cards, size_t count)
{
    g_autoptr(cJSON) sheets = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(sheets, rows_of(&cards[i], true));
    GString *out = g_string_new(NULL);
    g_autoptr(GString) shared = g_string_new(NULL);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (const cJSON *row = count ? sheets->child->child->next : NULL; row; row = row->next)
        if (is_shared(sheets, row)) {
            print_row(shared, row);
            g_hash_table_add(labels, (void *)rfsm_json_text(row, "label"));
        }
    RFSM_JSON_EACH (rows, sheets) {
        g_string_append_printf(out, "%s%s\n", out->len ? "\n" : "",
                               rfsm_json_text(rows->child, "value"));
        for (const cJSON *row = rows->child->next; row; row = row->next)
            if (!g_hash_table_contains(labels, rfsm_json_text(row, "label")))
                print_row(out, row);
    }
    if (shared->len)
        g_string_append_printf(out, "\nAll %zu orders\n%s", count, shared->str);
    return g_string_free(out, false);
}

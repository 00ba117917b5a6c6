#include "states/agents/prompt.h"

#include <inttypes.h>
#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "engine/workflow/fact.h"
#include "states/agents/agent_sandbox.h"
#include "states/agents/feedback.h"
#include "states/plan/folders.h"
#include "states/record/cast.h"
#include "states/workspace/workspace.h"

enum { DIFF_BYTES = 400 << 10, CONVENTION_BYTES = 64 << 10, MAX_CONVENTION_BYTES = 16 << 20 };

void rfsm_prompt_quote(GString *out, const char *text)
{
    size_t width = 3;
    for (const char *tick = strchr(text, '`'); tick; tick = strchr(tick + strspn(tick, "`"), '`'))
        width = MAX(width, strspn(tick, "`") + 1);
    g_autofree char *fence = g_strnfill(width, '`');
    g_string_append_printf(out, "%s\n%s%s%s\n", fence, text,
                           g_str_has_suffix(text, "\n") ? "" : "\n", fence);
}

void rfsm_prompt_ask_for(GString *out, const RfsmField *form)
{
    static const char *const kinds[] = {
        [RFSM_TYPE_BOOL] = "true or false",     [RFSM_TYPE_INT] = "a whole number, zero or more",
        [RFSM_TYPE_TEXT] = "a string",          [RFSM_TYPE_ENUM] = "one of ",
        [RFSM_TYPE_LIST] = "a list of strings",
    };
    g_string_append(out, rfsm_asset_text("workflows/prompts/answer.md"));
    for (const RfsmField *field = form->fields; field->name; field++) {
        g_autoptr(cJSON) values = rfsm_json_from_strv(field->values);
        g_autofree char *choices = rfsm_json_canonical(values);
        g_string_append_printf(out, "- \"%s\": %s%s\n", field->name,
                               rfsm_or(field->doc, kinds[field->type]),
                               field->values ? choices : "");
    }
}

static void add_title(RfsmCall *call, GString *out)
{
    g_string_append(out, rfsm_call_plan(call)->order.title);
}

static void add_order(RfsmCall *call, GString *out)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_string_append(out, plan->order.text);
    if (plan->parent)
        g_string_append_printf(out, "\n\n%s", plan->parent->brief);
}

static void add_round(RfsmCall *call, GString *out)
{
    const RfsmRecord *record = rfsm_call_record(call);
    int64_t rounds = RFSM_OR(record->plan->budget.rounds, 1);
    g_string_append_printf(out, "%" PRId64, MAX(record->rounds, 1));
    if (!rfsm_cast_outruns(record->history->workflow, rounds, rounds))
        g_string_append_printf(out, " of at most %" PRId64, rounds);
    else if (record->plan->round_limit.known)
        g_string_append_printf(out, " of at most %" PRId64, record->plan->round_limit.value);
}

static void add_criteria(RfsmCall *call, GString *out)
{
    RFSM_EACH (criterion, rfsm_call_plan(call)->order.criteria)
        g_string_append_printf(out, "- %s: %s\n", criterion->id, criterion->text);
}

static void add_rule(GString *out, const char *rule, RfsmTexts items)
{
    g_autofree char *list = rfsm_texts_join(items, "`, `");
    if (RFSM_COUNT(items))
        g_string_append_printf(out, "- %s `%s`.\n", rule, list);
}

static RfsmTexts lines_of(RfsmCall *call, const RfsmPlanCommand *const *commands)
{
    RfsmTexts lines = NULL;
    RFSM_EACH (command, commands)
        RFSM_APPEND(rfsm_call_pool(call), lines, command->run);
    return lines;
}

static void add_rules(RfsmCall *call, GString *out)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    add_rule(out, "A change is refused if it touches a file outside", plan->scope);
    add_rule(out, "Unless the order needs it, leave alone what a person would have to confirm:",
             plan->protected);
    add_rule(out, "The checkout was set up with", lines_of(call, plan->setup));
    if (RFSM_COUNT(plan->setup))
        g_string_append(out, "- Set-up runs again on your change. What you put in a folder that it "
                             "made is no part of the change.\n");
    add_rule(out, "The tests are", lines_of(call, plan->tests));
    add_rule(out, "These tests are red already, and are not yours to mend:", plan->known_failures);
    add_rule(out, "The order lets you change the existing tests in", plan->changes_tests);
    if (plan->holdout)
        g_string_append(out, "- Further tests will run, which you cannot see.\n");
    if (*plan->project.folder)
        g_string_append_printf(out, "- The order was given in `%s`, and commands run there.\n",
                               plan->project.folder);
    g_string_append(
        out, "- A change is refused if it adds a key, token or password, even a made-up one.\n");
}

/* Anything else in braces is the author's own text. */
static char *show_fact(const char *name, void *call, RfsmError **err G_GNUC_UNUSED)
{
    return rfsm_workflow_has_fact(rfsm_call_record(call)->history->workflow, name)
               ? rfsm_fact_text(rfsm_json_get(rfsm_call_facts(call), name))
               : NULL;
}

static void add_instructions(RfsmCall *call, GString *out)
{
    RFSM_EACH (line, rfsm_call_plan(call)->instructions)
        g_string_append_printf(out, "- %s\n", line);
    const char *own = rfsm_json_text(rfsm_call_params(call), "instructions");
    if (!own)
        return;
    g_autofree char *filled = rfsm_text_fill_by(own, show_fact, call, NULL);
    g_string_append_printf(out, "\n%s", filled);
}

/* From the base, and in the prompt: the flags that keep a repository's hooks from running also keep
 * the programs from reading these files. */
static bool add_conventions(RfsmCall *call, GString *out, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    RfsmPool *pool = rfsm_call_pool(call);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    if (!store)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_EACH (folder,
               rfsm_config_merge(pool, RFSM_STRINGS(""), rfsm_folders_of_plan(pool, plan))) {
        RFSM_EACH (name, RFSM_STRINGS("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md",
                                      ".github/copilot-instructions.md")) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            g_autofree char *text = rfsm_base_file(plan, store, path, MAX_CONVENTION_BYTES, err);
            if (!text)
                return false;
            if (!*text || !g_hash_table_add(seen, g_strdup(text)))
                continue;
            g_autofree char *excerpt = rfsm_secrets_excerpt(text, -1, CONVENTION_BYTES);
            g_string_append_printf(out, "\nFrom `%s`:\n\n", path);
            rfsm_prompt_quote(out, excerpt);
        }
    }
    return true;
}

static bool add_diff(RfsmCall *call, GString *out, RfsmError **err)
{
    g_autofree char *tree = rfsm_workspace_candidate(call, err);
    g_autofree char *patch = tree ? rfsm_workspace_diff(call, tree, DIFF_BYTES, err) : NULL;
    if (!patch)
        return false;
    if (*patch)
        rfsm_prompt_quote(out, patch);
    else
        g_string_append(out, "Nothing has been changed.");
    return true;
}

static const struct Part {
    const char *name, *heading;
    bool optional; /* it brings its own heading, so that nothing is left when it is empty */
    void (*add)(RfsmCall *call, GString *out);
    bool (*fetch)(RfsmCall *call, GString *out, RfsmError **err);
} parts[] = {
    {"title", .add = add_title},
    {"round", .add = add_round},
    {"order", "Work order", .add = add_order},
    {"criteria", "Acceptance criteria", .add = add_criteria},
    {"rules", "Rules", .add = add_rules},
    {"diff", "The change", .fetch = add_diff},
    {"tests", "Tests", .fetch = rfsm_feedback_tests},
    {"conventions", "The project's conventions", true, .fetch = add_conventions},
    {"instructions", "Further instructions", true, add_instructions},
    {"answers", "Answers from earlier steps", true, rfsm_feedback_answers},
    {"guidance", "From the person who gave the order", true, rfsm_feedback_guidance},
    {"claims", "The writer's account, which is unverified", true, rfsm_feedback_claims},
    {"feedback", "Feedback", true, rfsm_feedback_for_writer},
    {"verdicts", "Your earlier verdicts", true, rfsm_feedback_verdicts},
    {"earlier", "Your earlier answers", true, rfsm_feedback_earlier},
    {"findings", "What the reviewers found", true, rfsm_feedback_findings},
};

const char *const rfsm_prompt_placeholders[] = {
    "title",    "round",       "order",        "criteria", "rules",    "diff",
    "tests",    "conventions", "instructions", "answers",  "guidance", "claims",
    "feedback", "verdicts",    "earlier",      "findings", NULL,
};
G_STATIC_ASSERT(G_N_ELEMENTS(rfsm_prompt_placeholders) == G_N_ELEMENTS(parts) + 1);

static char *render(RfsmCall *call, const char *name, bool headed, RfsmError **err)
{
    const struct Part *part = parts;
    while (part < parts + G_N_ELEMENTS(parts) && !g_str_equal(part->name, name))
        part++;
    if (part == parts + G_N_ELEMENTS(parts))
        return rfsm_fact_text(rfsm_json_get(rfsm_call_facts(call), name));
    g_autoptr(GString) out = g_string_new(NULL);
    if (part->add)
        part->add(call, out);
    else if (!part->fetch(call, out, err))
        return NULL;
    const char *text = g_strchomp(out->str + strspn(out->str, "\n"));
    if (*text && (headed || part->optional))
        return g_strdup_printf("# %s\n\n%s\n\n", part->heading, text);
    return g_strdup(text);
}

static char *show_part(const char *name, void *call, RfsmError **err)
{
    return render(call, name, false, err);
}

static void end_paragraph(GString *out)
{
    while (out->len && !g_str_has_suffix(out->str, "\n\n"))
        g_string_append_c(out, '\n');
}

char *rfsm_prompt_write(RfsmCall *call, const char *const *needed, const char *closing,
                        RfsmError **err)
{
    const char *template = rfsm_json_text_or(rfsm_call_params(call), "prompt", "");
    g_auto(GStrv) names = rfsm_text_placeholders(template);
    g_autofree char *filled = rfsm_text_fill_by(template, show_part, call, err);
    if (!filled)
        return NULL;
    g_autoptr(GString) prompt = g_string_new(filled);
    RFSM_EACH (name, needed) {
        g_autofree char *text =
            rfsm_texts_have((RfsmTexts)names, name) ? g_strdup("") : render(call, name, true, err);
        if (!text)
            return NULL;
        end_paragraph(prompt);
        g_string_append(prompt, text);
    }
    if (closing)
        g_string_append(prompt, rfsm_asset_text(closing));
    return g_string_free(g_steal_pointer(&prompt), false);
}

/* rfsm_model_check_names() of engine/workflow/model.h: the facts that templates and parameters
 * name. */

#include <string.h>

#include "engine/base/text.h"
#include "engine/workflow/model.h"

static bool is_of_a_step(const RfsmWorkflow *workflow, const char *name)
{
    g_autofree char *prefix = g_strndup(name, strcspn(name, "."));
    return g_hash_table_contains(workflow->facts.prefixes, prefix);
}

static bool refuse_unknown(const RfsmWorkflow *workflow, const char *name, RfsmTexts placeholders,
                           RfsmError **err)
{
    g_autofree char *hint = placeholders && !strchr(name, '.')
                                ? rfsm_text_suggest(name, placeholders)
                                : rfsm_facts_suggest(&workflow->facts, name);
    return rfsm_fail(err, RFSM_ERROR_INVALID, hint, "unknown placeholder {{%.100s}}", name);
}

/* With `loose`, only what looks like a step's fact is a placeholder. */
static bool check_template(const RfsmWorkflow *workflow, const char *template,
                           RfsmTexts placeholders, bool loose, RfsmError **err)
{
    g_auto(GStrv) names = rfsm_text_placeholders(template);
    RFSM_EACH (name, (RfsmTexts)names)
        if (!rfsm_workflow_has_fact(workflow, name) && !rfsm_texts_have(placeholders, name) &&
            (!loose || (strchr(name, '.') && is_of_a_step(workflow, name))))
            return refuse_unknown(workflow, name, placeholders, err);
    return true;
}

static bool check_templates(const RfsmWorkflow *workflow, const RfsmStep *step, RfsmError **err)
{
    const RfsmAction *action = step->action;
    RFSM_EACH (key, action->placeholders
                        ? RFSM_STRINGS(rfsm_or(action->template, "prompt"), "instructions")
                        : NULL)
        if (!check_template(workflow, rfsm_json_text_or(step->params, key, ""),
                            action->placeholders, g_str_equal(key, "instructions"), err))
            return rfsm_error_prefix(err, "the %s of `%s`: ", key, step->name);
    return true;
}

static bool check_verbatim(const RfsmWorkflow *workflow, const RfsmStep *step, RfsmError **err)
{
    const char *key = step->action->verbatim;
    g_autofree char *text = key ? rfsm_json_canonical(rfsm_json_get(step->params, key)) : NULL;
    g_auto(GStrv) names = text ? rfsm_text_placeholders(text) : NULL;
    RFSM_EACH (name, (RfsmTexts)names) {
        if (!rfsm_workflow_has_fact(workflow, name))
            continue;
        rfsm_fail(err, RFSM_ERROR_INVALID, NULL,
                  "`%s` of `%s` has {{%s}}, but no text is ever pasted into a command", key,
                  step->name, name);
        return rfsm_error_hint(err, "read it from the file \"$RFSM_INPUT/%s\"", name);
    }
    return true;
}

static bool check_shown(const RfsmWorkflow *workflow, const RfsmStep *step, RfsmError **err)
{
    const char *key = step->action->shows;
    RFSM_JSON_EACH (name, key ? rfsm_json_get(step->params, key) : NULL) {
        if (g_hash_table_contains(workflow->facts.prefixes, name->valuestring) ||
            rfsm_workflow_has_fact(workflow, name->valuestring))
            continue;
        g_autofree char *hint = rfsm_facts_suggest(&workflow->facts, name->valuestring);
        return rfsm_fail(err, RFSM_ERROR_INVALID, hint,
                         "`%s` of `%s` names '%.100s', which is no fact", key, step->name,
                         name->valuestring);
    }
    return true;
}

bool rfsm_model_check_names(const RfsmWorkflow *workflow, RfsmError **err)
{
    RFSM_EACH (task, workflow->tasks)
        if (!check_templates(workflow, &task->step, err) ||
            !check_verbatim(workflow, &task->step, err) || !check_shown(workflow, &task->step, err))
            return rfsm_source_blame(workflow->source, task->step.params, err);
    const cJSON *states = rfsm_json_get(workflow->source->root, "states");
    RFSM_EACH (state, workflow->states)
        if (state->result && !check_template(workflow, state->result, NULL, false, err))
            return rfsm_error_prefix(err, "the result of '%s': ", state->name) ||
                   rfsm_source_blame(workflow->source,
                                     rfsm_json_get(rfsm_json_get(states, state->name), "result"),
                                     err);
    return true;
}

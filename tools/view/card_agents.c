/* The rows of a card that say who works. */

#include "states/record/cast.h"
#include "tools/view/sheet.h"

static void append_agent(Sheet *sheet, const RfsmAgent *agent)
{
    append(sheet, "\n", "%s", agent->name);
    if (!rfsm_same(agent->name, agent->provider))
        append(sheet, " ", "(%s)", rfsm_or(agent->provider, "?"));
    if (agent->model || agent->metered)
        append(sheet, ", ", "%s%s", agent->model ? "model " : "its default model",
               rfsm_or(agent->model, ""));
    if (agent->effort || agent->metered)
        append(sheet, ", ", "%s effort", rfsm_or(agent->effort, "default"));
    RFSM_EACH (notice, agent->notices)
        append(sheet, "; ", "%s", notice);
    append_list(sheet, "; ", "reaches ", agent->hosts);
}

static void append_role(Sheet *sheet, const RfsmAgent *usual, bool writes)
{
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_EACH (casting, rfsm_cast_role(sheet->pool, sheet->workflow, writes)) {
        const char *name = casting->agent;
        const RfsmAgent *agent = name ? RFSM_LOOKUP(sheet->plan->agents, name) : usual;
        if (!agent)
            continue;
        size_t start = sheet->value->len;
        append_agent(sheet, agent);
        /* By its line, since the usual agent may have other settings than one of the same name. */
        if (!g_hash_table_add(shown, g_strchug(g_strdup(sheet->value->str + start))))
            g_string_truncate(sheet->value, start);
    }
}

void rfsm_sheet_add_agents(Sheet *sheet)
{
    if (rfsm_plan_is_recheck(sheet->plan))
        append(sheet, "", "none: the change is taken as it stands");
    else
        append_role(sheet, sheet->plan->writer, true);
    if (!sheet->value->len)
        append(sheet, "", "none");
    finish(sheet, "Writer");
    append_role(sheet, sheet->plan->reviewer, false);
    if (!rfsm_workflow_has_step(sheet->workflow, RFSM_TRAIT_JUDGES_CRITERIA))
        append(sheet, "\n", "%sno review, so nobody judges the criteria",
               sheet->value->len ? "" : "none: ");
    finish(sheet, "Reviewer");
}

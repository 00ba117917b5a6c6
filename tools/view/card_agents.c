/* The rows of a card that say who works. */

#include "states/record/cast.h"
#include "tools/view/sheet.h"

static void append_agent(Sheet *sheet, const RfsmAgent *agent, bool fallback)
{
    append(sheet, "\n", "%s%s", fallback ? "or else " : "", agent->name);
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
    if (fallback && sheet->plan->budget.cost.known && !agent->priced)
        append(sheet, "; ", "the cost budget cannot hold it");
}

static const RfsmAgent *const *lineup_of(const Sheet *sheet, const RfsmCasting *casting,
                                         bool writes)
{
    const RfsmPlan *plan = sheet->plan;
    const RfsmAgent *agent = casting->agent ? RFSM_LOOKUP(plan->agents, casting->agent)
                             : writes       ? plan->writer
                                            : plan->reviewer;
    return agent ? rfsm_cast_lineup(sheet->pool, plan, agent) : NULL;
}

static void append_role(Sheet *sheet, bool writes)
{
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_EACH (casting, rfsm_cast_role(sheet->pool, sheet->workflow, writes)) {
        const RfsmAgent *const *lineup = lineup_of(sheet, casting, writes);
        size_t start = sheet->value->len;
        RFSM_EACH (agent, lineup)
            append_agent(sheet, agent, agent != *lineup);
        /* By its text, since the usual agent may have other settings than one of the same name. */
        if (!g_hash_table_add(shown, g_strchug(g_strdup(sheet->value->str + start))))
            g_string_truncate(sheet->value, start);
    }
}

static bool can_meet_own_work(const Sheet *sheet, const RfsmAgent *reviewer, bool fallback)
{
    RFSM_EACH (casting, rfsm_cast_role(sheet->pool, sheet->workflow, true)) {
        const RfsmAgent *const *lineup = lineup_of(sheet, casting, true);
        RFSM_EACH (writer, lineup)
            if ((fallback || writer != *lineup) && g_str_equal(writer->vendor, reviewer->vendor))
                return true;
    }
    return false;
}

/* Two names on the card look like two opinions, which a fallback can undo. */
static void append_partiality(Sheet *sheet)
{
    RfsmTexts names = NULL;
    RFSM_EACH (casting, rfsm_cast_role(sheet->pool, sheet->workflow, false)) {
        const RfsmAgent *const *lineup = lineup_of(sheet, casting, false);
        RFSM_EACH (agent, lineup)
            if (!rfsm_texts_have(names, agent->name) &&
                can_meet_own_work(sheet, agent, agent != *lineup))
                RFSM_APPEND(sheet->pool, names, agent->name);
    }
    append_list(sheet, "\n", "after a fallback, may have to judge its own vendor's work: ", names);
}

void rfsm_sheet_add_agents(Sheet *sheet)
{
    if (rfsm_plan_is_recheck(sheet->plan))
        append(sheet, "", "none: the change is taken as it stands");
    else
        append_role(sheet, true);
    if (!sheet->value->len)
        append(sheet, "", "none");
    finish(sheet, "Writer");
    append_role(sheet, false);
    append_partiality(sheet);
    if (!rfsm_workflow_has_step(sheet->workflow, RFSM_TRAIT_JUDGES_CRITERIA))
        append(sheet, "\n", "%sno review, so nobody judges the criteria",
               sheet->value->len ? "" : "none: ");
    finish(sheet, "Reviewer");
}

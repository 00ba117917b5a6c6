#include "states/plan/draft.h"

#include "engine/base/text.h"
#include "states/plan/budget.h"

static double first_of(double value, double otherwise)
{
    return isnan(value) ? otherwise : value;
}

static char *show(const RfsmField *field, double value)
{
    return field->type == RFSM_TYPE_DURATION ? rfsm_duration_format((int64_t)value)
                                             : g_strdup_printf("%.15g", value);
}

static double settle(RfsmDraft *draft, const RfsmField *field)
{
    const char *key = field->name;
    double own = rfsm_budget_get(&draft->policy->budget, field);
    double usual = first_of(own, rfsm_budget_get(&rfsm_config_defaults()->budget, field));
    double ceiling = fmin(own, rfsm_budget_get(&draft->rules->ceiling, field));
    double wanted = rfsm_budget_get(&draft->parsed->front.budget, field);
    if (draft->request->rounds && g_str_equal(key, "rounds"))
        wanted = draft->request->rounds;
    if (isnan(wanted)) {
        wanted = rfsm_budget_get(&draft->rules->budget, field);
        /* The money is the user's: a repository can only save some. */
        if (g_str_has_prefix(key, "tokens") || g_str_equal(key, "cost"))
            ceiling = fmin(ceiling, usual);
    }
    if (wanted > ceiling) {
        g_autofree char *asked = show(field, wanted), *allowed = show(field, ceiling);
        RFSM_DRAFT_NOTICE(draft, "The budget's %s is held to its ceiling of %s, not %s.", key,
                          allowed, asked);
    }
    return fmin(first_of(wanted, usual), ceiling);
}

static RfsmPlanCommands seal_commands(RfsmDraft *draft, RfsmPlanCommands commands, bool network)
{
    int64_t ceiling = MIN(RFSM_OR(draft->policy->budget.test_timeout, INT64_MAX),
                          RFSM_OR(draft->rules->ceiling.test_timeout, INT64_MAX));
    RfsmPlanCommands sealed = NULL;
    RFSM_EACH (given, commands) {
        RfsmPlanCommand *command = RFSM_COPY(draft->pool, RfsmPlanCommand, given);
        int64_t timeout = RFSM_OR(given->timeout, draft->plan.budget.test_timeout.value);
        command->timeout = (RfsmMaybeInt){true, MIN(timeout, ceiling)};
        command->network = (RfsmMaybeBool){true, RFSM_OR(given->network, network)};
        RFSM_APPEND(draft->pool, sealed, command);
    }
    return sealed;
}

/* What a repository or the default gives is only a number for the workflow's guards. What the user
 * has said holds whatever those are. */
static double limit_on_rounds(const RfsmDraft *draft)
{
    int flag = draft->request->rounds;
    double said = flag ? flag : rfsm_budget_rounds(&draft->parsed->front.budget);
    return fmin(said, fmin(rfsm_budget_rounds(&draft->policy->budget),
                           rfsm_budget_rounds(&draft->rules->ceiling)));
}

void rfsm_draft_budget(RfsmDraft *draft)
{
    for (const RfsmField *field = RFSM_TABLE(RfsmBudget); field->name; field++)
        rfsm_budget_set(&draft->plan.budget, field, settle(draft, field));
    rfsm_budget_limit(&draft->plan, limit_on_rounds(draft));
    draft->plan.setup = seal_commands(draft, draft->rules->setup, true);
    draft->plan.tests = seal_commands(draft, draft->rules->tests, draft->request->network);
}

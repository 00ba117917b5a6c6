#include "states/plan/draft.h"

#include <math.h>

#include "engine/base/text.h"
#include "states/plan/config.h"

static double figure(const cJSON *layer, const char *group, const char *key)
{
    return rfsm_json_number(rfsm_json_get(layer, group), key, NAN);
}

static double first_of(double value, double otherwise)
{
    return isnan(value) ? otherwise : value;
}

/* Absent figures are NAN, which fmin() passes over. */
static double ceiling_of(const RfsmDraft *draft, const char *key)
{
    return fmin(figure(draft->policy, "budget", key), figure(draft->rules, "ceiling", key));
}

static char *show(const RfsmField *field, double value)
{
    return field->type == RFSM_TYPE_DURATION ? rfsm_duration_format((int64_t)value)
                                             : g_strdup_printf("%.15g", value);
}

static double settle(RfsmDraft *draft, const RfsmField *field)
{
    const char *key = field->name;
    double usual =
        first_of(figure(draft->policy, "budget", key), figure(draft->defaults, "budget", key));
    double wanted = figure(draft->front, "budget", key);
    if (draft->request->rounds && g_str_equal(key, "rounds"))
        wanted = draft->request->rounds;
    double ceiling = ceiling_of(draft, key);
    if (isnan(wanted)) {
        wanted = figure(draft->rules, "budget", key);
        /* The money is the user's: a repository can only save some. */
        if (g_str_has_prefix(key, "tokens") || g_str_equal(key, "cost"))
            ceiling = fmin(ceiling, usual);
    }
    if (wanted > ceiling) {
        g_autofree char *asked = show(field, wanted), *allowed = show(field, ceiling);
        rfsm_config_notice(draft->plan, "The budget's %s is held to its ceiling of %s, not %s.",
                           key, allowed, asked);
    }
    return fmin(first_of(wanted, usual), ceiling);
}

static void put_commands(RfsmDraft *draft, const char *key, bool network)
{
    double usual = figure(draft->plan, "budget", "test_timeout");
    double ceiling = ceiling_of(draft, "test_timeout");
    cJSON *list = rfsm_json_put(draft->plan, key, rfsm_json_copy(rfsm_json_get(draft->rules, key)));
    for (cJSON *command = list->child; command; command = command->next) {
        double timeout = fmin(rfsm_json_number(command, "timeout", usual), ceiling);
        rfsm_json_put_int(command, "timeout", (int64_t)timeout);
        if (!rfsm_json_get(command, "network"))
            rfsm_json_put_bool(command, "network", network);
    }
}

void rfsm_draft_budget(RfsmDraft *draft)
{
    cJSON *budget = rfsm_json_put(draft->plan, "budget", cJSON_CreateObject());
    for (const RfsmField *field = rfsm_budget_fields; field->name; field++) {
        double value = settle(draft, field);
        rfsm_json_put(budget, field->name, isnan(value) ? NULL : cJSON_CreateNumber(value));
    }
    put_commands(draft, "setup", true);
    put_commands(draft, "tests", draft->request->network);
}

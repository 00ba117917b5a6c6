#pragma once
/* A budget's members by their rows in its table, so that one rule serves them all. */

#include <math.h>

#include "states/record/plan.h"

/* NAN stands for a figure that is unknown, so fmin() passes over it. */
static inline double rfsm_budget_get(const RfsmBudget *budget, const RfsmField *field)
{
    const void *member = (const char *)budget + field->offset;
    if (!rfsm_table_has(field, budget))
        return NAN;
    return field->type == RFSM_TYPE_NUMBER ? ((const RfsmMaybeNumber *)member)->value
                                           : (double)((const RfsmMaybeInt *)member)->value;
}

static inline void rfsm_budget_set(RfsmBudget *budget, const RfsmField *field, double figure)
{
    void *member = (char *)budget + field->offset;
    bool known = !isnan(figure);
    if (field->type == RFSM_TYPE_NUMBER)
        *(RfsmMaybeNumber *)member = (RfsmMaybeNumber){known, known ? figure : 0};
    else
        *(RfsmMaybeInt *)member = (RfsmMaybeInt){known, known ? (int64_t)figure : 0};
}

static inline double rfsm_budget_rounds(const RfsmBudget *budget)
{
    return budget->rounds.known ? (double)budget->rounds.value : NAN;
}

/* Holds the plan to no more than `limit` rounds, which may be NAN. */
static inline void rfsm_budget_limit(RfsmPlan *plan, double limit)
{
    if (limit < (double)RFSM_OR(plan->round_limit, INT64_MAX))
        plan->round_limit = (RfsmMaybeInt){true, (int64_t)limit};
}

#include "states/record/cast.h"

#include "engine/prover/most.h"

enum { DEFAULT_MAX = 20 };

const RfsmField RFSM_TABLE(RfsmMostCalls)[] = {
    RFSM_KEY(RfsmMostCalls, all, INT, "To any agent."),
    RFSM_KEY(RfsmMostCalls, writer, INT, "To a writer."),
    {0},
};

const RfsmStep *const *rfsm_cast_steps(RfsmPool *pool, const RfsmWorkflow *workflow,
                                       unsigned traits)
{
    const RfsmStep *const *steps = NULL;
    RFSM_EACH (member, rfsm_workflow_family(pool, workflow))
        RFSM_EXTEND(pool, steps, rfsm_workflow_steps_of(pool, member, traits));
    return steps;
}

int64_t rfsm_cast_children(const RfsmStep *step)
{
    const cJSON *of = rfsm_json_get(step->params, "of");
    if (cJSON_IsArray(of))
        return cJSON_GetArraySize(of);
    return CLAMP(rfsm_json_int(step->params, of ? "of" : "max", DEFAULT_MAX), 0, G_MAXINT16);
}

const char *rfsm_cast_writer(const RfsmStep *step, int64_t index)
{
    return cJSON_GetStringValue(cJSON_GetArrayItem(rfsm_json_get(step->params, "of"), (int)index));
}

typedef struct Troupe {
    RfsmPool *pool;
    bool writes;
    GHashTable *seen; /* pairs of a workflow and its usual writer */
    const RfsmCasting *const *list;
} Troupe;

static void cast(Troupe *troupe, const RfsmWorkflow *workflow, const char *writer)
{
    RfsmPool *pool = troupe->pool;
    writer = troupe->writes ? writer : NULL;
    if (!g_hash_table_add(troupe->seen,
                          rfsm_pool_printf(pool, "%p %s", (void *)workflow, rfsm_or(writer, ""))))
        return;
    RfsmTrait trait = troupe->writes ? RFSM_TRAIT_CALLS_WRITER : RFSM_TRAIT_CALLS_REVIEWER;
    RFSM_EACH (step, rfsm_workflow_steps_of(pool, workflow, trait))
        RFSM_APPEND(
            pool, troupe->list,
            RFSM_NEW(pool, RfsmCasting, step, rfsm_json_text_or(step->params, "agent", writer)));
    RFSM_EACH (step, rfsm_workflow_steps_of(pool, workflow, RFSM_TRAIT_STARTS_CHILDREN))
        for (int64_t i = 0; i < MAX(rfsm_json_count(step->params, "of"), 1); i++)
            cast(troupe, step->child, rfsm_or(rfsm_cast_writer(step, i), writer));
}

const RfsmCasting *const *rfsm_cast_role(RfsmPool *pool, const RfsmWorkflow *workflow, bool writes)
{
    Troupe troupe = {pool, writes, rfsm_pool_index(pool)};
    cast(&troupe, workflow, NULL);
    return troupe.list;
}

const RfsmAgent *const *rfsm_cast_lineup(RfsmPool *pool, const RfsmPlan *plan,
                                         const RfsmAgent *agent)
{
    const RfsmAgent *const *lineup = NULL;
    RFSM_APPEND(pool, lineup, agent);
    RFSM_EACH (name, agent->fallback)
        if (RFSM_LOOKUP(plan->fallbacks, name))
            RFSM_APPEND(pool, lineup, RFSM_LOOKUP(plan->fallbacks, name));
    return lineup;
}

typedef struct Count {
    GHashTable *known; /* from a workflow to its RfsmMostCalls */
    bool recheck, all;
} Count;

static int64_t weigh(const RfsmStep *step, void *user)
{
    const Count *count = user;
    unsigned traits = step->action->traits;
    if (count->recheck && step->action->shape.round)
        return 0;
    int64_t calls = (traits & RFSM_TRAIT_CALLS_WRITER) != 0;
    if (count->all && traits & RFSM_TRAIT_CALLS_REVIEWER)
        calls += RFSM_CAST_READER_TRIES;
    const RfsmMostCalls *child =
        step->child ? g_hash_table_lookup(count->known, step->child) : NULL;
    if (child)
        calls += rfsm_cast_children(step) * (count->all ? child->all : child->writer);
    return MIN(calls, RFSM_MOST);
}

const RfsmMostCalls *rfsm_cast_calls(RfsmPool *pool, const RfsmPlan *plan,
                                     const RfsmWorkflow *workflow)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    const RfsmWorkflow *const *family = rfsm_workflow_family(pool, workflow);
    int64_t limit = RFSM_OR(plan->round_limit, INT64_MAX);
    bool recheck = rfsm_plan_is_recheck(plan);
    for (size_t i = rfsm_list_count(family); i-- > 0;) { /* children come after their parents */
        g_autoptr(RfsmPool) scratch = rfsm_pool_new();
        const RfsmPaths *paths =
            rfsm_paths_new(scratch, family[i], RFSM_OR(plan->budget.rounds, 1));
        if (!paths)
            return NULL;
        g_hash_table_insert(
            known, (void *)family[i],
            RFSM_NEW(pool, RfsmMostCalls,
                     rfsm_paths_most(paths, limit, weigh, &(Count){known, recheck, true}),
                     rfsm_paths_most(paths, limit, weigh, &(Count){known, recheck, false})));
    }
    return g_hash_table_lookup(known, workflow);
}

bool rfsm_cast_outruns(const RfsmWorkflow *workflow, int64_t rounds, int64_t limit)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (member, rfsm_workflow_family(pool, workflow)) {
        const RfsmPaths *paths = rfsm_paths_new(pool, member, rounds);
        if (!paths || rfsm_paths_rounds(paths) > limit)
            return true;
    }
    return false;
}

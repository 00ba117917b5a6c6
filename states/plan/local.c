#include "states/plan/local.h"

#include "engine/prover/check.h"
#include "states/plan/budget.h"
#include "states/plan/draft.h"
#include "states/plan/fallbacks.h"
#include "states/plan/naming.h"
#include "states/record/cast.h"

#define REPACK "put the same in your own policy, and pack again"

static bool outlasts(RfsmPlanCommands commands, double ceiling)
{
    RFSM_EACH (command, commands)
        if ((double)RFSM_OR(command->timeout, INT64_MAX) > ceiling)
            return true;
    return false;
}

static bool check_budget(const RfsmPlan *plan, const RfsmPolicy *policy, RfsmError **err)
{
    for (const RfsmField *field = RFSM_TABLE(RfsmBudget); field->name; field++) {
        double ceiling = rfsm_budget_get(&policy->budget, field);
        bool above = fmin(rfsm_budget_get(&plan->budget, field), INFINITY) > ceiling;
        if (above || (g_str_equal(field->name, "test_timeout") &&
                      (outlasts(plan->setup, ceiling) || outlasts(plan->tests, ceiling))))
            return rfsm_fail(err, RFSM_ERROR_REFUSED, REPACK,
                             "the plan's budget.%s is above this runner's ceiling", field->name);
    }
    return true;
}

static bool check_protected(const RfsmPlan *plan, const RfsmPolicy *policy, RfsmError **err)
{
    RFSM_EACH (glob, policy->protected)
        if (!rfsm_texts_have(plan->protected, glob))
            return rfsm_fail(err, RFSM_ERROR_REFUSED, REPACK,
                             "this runner protects '%s', and the plan does not", glob);
    return true;
}

static RfsmWorkflow *under_floor(const RfsmPlan *plan, const RfsmPolicy *policy,
                                 RfsmCatalog catalog, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflow_adopt(
        plan->workflow, rfsm_floor_join(pool, policy->floor, plan->floor), catalog, err);
    return workflow && rfsm_check_require(workflow, err) ? g_steal_pointer(&workflow) : NULL;
}

/* The log will show the plan, so it must not claim a confinement that the run did not have. */
static bool check_confinement(const RfsmPlan *plan, const RfsmPlan *local, RfsmError **err)
{
    if (plan->sandbox.enabled && !local->sandbox.enabled)
        return rfsm_fail(err, RFSM_ERROR_REFUSED, "turn it on there, or pack with `sandbox: off`",
                         "the plan was approved with a sandbox, and this runner has turned it off");
    const char *image = plan->container ? plan->container->image : NULL;
    return !image || (local->container && rfsm_same(local->container->image, image)) ||
           rfsm_fail(
               err, RFSM_ERROR_REFUSED, "name that image under `container` in the runner's policy",
               "the plan was approved with tests in %s, which this runner does not use", image);
}

static void lay_over(RfsmPool *pool, RfsmAgentSettings *settings, const RfsmAgentSettings *layer)
{
    RfsmAgentSettings binding = *layer;
    binding.model = binding.effort = NULL;
    if (layer->deny_tools)
        binding.deny_tools = rfsm_config_merge(pool, settings->deny_tools, layer->deny_tools);
    RFSM_OVERLAY(RfsmAgentSettings, settings, &binding);
}

/* What stays of an agent's sealed settings. A plan never brings a program: even in the sandbox, the
 * files that its arguments name would show. */
typedef RfsmAgentSettings Keeper(const RfsmAgent *sealed);

static RfsmAgentSettings keep_approved(const RfsmAgent *sealed)
{
    RfsmAgentSettings kept = *sealed;
    kept.provider = kept.program = NULL;
    kept.argv = kept.args = kept.pass_env = kept.mcp_allow = kept.hosts = NULL;
    return kept;
}

/* What an order or a repository can have said. The rest was an older policy's. */
static RfsmAgentSettings keep_ordered(const RfsmAgent *sealed)
{
    return (RfsmAgentSettings){
        .model = sealed->model, .effort = sealed->effort, .deny_tools = sealed->deny_tools};
}

/* The model and effort stay as approved; all else that the policy says of the agent binds. */
static bool rebind_agent(RfsmPool *pool, const RfsmAgent **place, const RfsmPolicy *policy,
                         RfsmRoleChoice role, Keeper *keep, RfsmError **err)
{
    const RfsmAgent *sealed = *place;
    if (!sealed)
        return true;
    const char *name = sealed->name;
    RfsmAgentSettings settings = keep(sealed);
    const RfsmAgentSettings *entry = rfsm_agent_entry(policy->agents, name);
    if (entry)
        lay_over(pool, &settings, entry);
    if (role.settings && g_str_equal(rfsm_agent_canonical(rfsm_or(role.agent, name)), name))
        lay_over(pool, &settings, role.settings);

    RfsmAgent *agent = rfsm_agent_resolve(pool, name, policy->agents, &settings, NULL, err);
    if (!agent)
        return false;
    agent->key = sealed->key;
    if (keep == keep_approved) /* who may take over is on the card */
        agent->fallback = sealed->fallback;
    *place = agent;
    return rfsm_same(sealed->provider, agent->provider) ||
           rfsm_fail(err, RFSM_ERROR_REFUSED, "give the agent that provider, or start a new run",
                     "the agent '%s' is %s here, and was approved as %s", name, agent->provider,
                     rfsm_or(sealed->provider, "none"));
}

static bool rebind_map(RfsmPool *pool, const RfsmAgent *const **map, const RfsmPolicy *policy,
                       Keeper *keep, RfsmError **err)
{
    const RfsmAgent *const *agents = NULL;
    RFSM_EACH (agent, *map) {
        if (!rebind_agent(pool, &agent, policy, (RfsmRoleChoice){0}, keep, err))
            return false;
        RFSM_APPEND(pool, agents, agent);
    }
    *map = agents ? agents : *map;
    return true;
}

/* A copy of `plan` in which all that only the user can say is as `policy` has it. */
static RfsmPlan *rebind(RfsmPool *pool, const RfsmPlan *plan, const RfsmPolicy *policy,
                        Keeper *keep, RfsmError **err)
{
    RfsmPlan *bound = RFSM_CLONE(pool, RfsmPlan, plan);
    bound->instructions = rfsm_config_merge(pool, bound->instructions, policy->instructions);
    rfsm_policy_apply(pool, policy, bound);
    if (!rebind_agent(pool, &bound->writer, policy, policy->writer, keep, err) ||
        !rebind_agent(pool, &bound->reviewer, policy, policy->reviewer, keep, err) ||
        !rebind_map(pool, &bound->agents, policy, keep, err))
        return NULL;
    return bound;
}

RfsmPlan *rfsm_plan_localise(RfsmPool *pool, const RfsmPlan *plan, const RfsmProject *project,
                             RfsmCatalog catalog, RfsmError **err)
{
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    if (!policy || !check_budget(plan, policy, err) || !check_protected(plan, policy, err))
        return NULL;
    g_autoptr(RfsmWorkflow) workflow = under_floor(plan, policy, catalog, err);
    RfsmPlan *local = workflow ? rebind(pool, plan, policy, keep_approved, err) : NULL;
    if (!local || !rebind_map(pool, &local->fallbacks, policy, keep_approved, err) ||
        !rfsm_fallbacks_check(local, local->writer, policy->writer, err) ||
        !rfsm_fallbacks_check(local, local->reviewer, policy->reviewer, err))
        return RFSM_NULL(
            rfsm_error_prefix(err, workflow ? "on this runner, " : "under this runner's floor, "));
    int64_t ceiling = RFSM_OR(policy->budget.rounds, INT64_MAX);
    if (ceiling < RFSM_OR(plan->round_limit, INT64_MAX) &&
        rfsm_cast_outruns(workflow, RFSM_OR(plan->budget.rounds, 1), ceiling))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_REFUSED, REPACK,
                                   "the plan's workflow can pass this runner's ceiling on rounds"));
    local->project.root = rfsm_pool_text(pool, g_strdup(project->root));
    local->project.git = project->git;
    local->sandbox.open &= plan->sandbox.open;
    return check_confinement(plan, local, err) ? local : NULL;
}

/* The commands are a clone's own. */
static void shorten(RfsmPlanCommands commands, RfsmMaybeInt ceiling)
{
    RFSM_EACH (command, commands)
        if (ceiling.known && RFSM_OR(command->timeout, INT64_MAX) > ceiling.value)
            ((RfsmPlanCommand *)command)->timeout = ceiling;
}

static void tighten(RfsmPool *pool, RfsmPlan *plan, const RfsmPolicy *policy)
{
    for (const RfsmField *field = RFSM_TABLE(RfsmBudget); field->name; field++)
        rfsm_budget_set(
            &plan->budget, field,
            fmin(rfsm_budget_get(&plan->budget, field), rfsm_budget_get(&policy->budget, field)));
    shorten(plan->setup, policy->budget.test_timeout);
    shorten(plan->tests, policy->budget.test_timeout);
    /* The defaults come last again, where no `!` can take them back. */
    plan->protected = rfsm_config_merge(pool, plan->protected, policy->protected);
    plan->protected = rfsm_config_merge(pool, plan->protected, rfsm_config_defaults()->protected);
}

static bool renew_target(RfsmPlan *plan, const RfsmPolicy *policy, RfsmError **err)
{
    const char *name = plan->target ? plan->target->name : NULL;
    return !name || (plan->target = RFSM_LOOKUP(policy->targets, name)) ||
           rfsm_fail(err, RFSM_ERROR_REFUSED, "put it back, or start a new run",
                     "your policy no longer has the target '%s'", name);
}

RfsmPlan *rfsm_plan_renew(RfsmPool *pool, const RfsmPlan *plan, RfsmCatalog catalog,
                          RfsmError **err)
{
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    g_autoptr(RfsmWorkflow) workflow = policy ? under_floor(plan, policy, catalog, err) : NULL;
    RfsmPlan *renewed = workflow ? rebind(pool, plan, policy, keep_ordered, err) : NULL;
    if (!renewed || !rfsm_fallbacks_seal(pool, renewed, policy, err) ||
        !renew_target(renewed, policy, err))
        return NULL;
    renewed->workflow = rfsm_pool_json(pool, rfsm_json_copy(rfsm_workflow_sealed(workflow)));
    tighten(pool, renewed, policy);
    rfsm_budget_limit(renewed, rfsm_budget_rounds(&policy->budget));
    /* The name of the branch may be the order's own. */
    const RfsmCommitStyle style = renewed->commit ? *renewed->commit : (RfsmCommitStyle){0};
    renewed->commit = rfsm_naming_style(pool, style, &policy->commit, style.branch);
    return rfsm_naming_check(renewed, err) && rfsm_draft_check_secrets(renewed, err) ? renewed
                                                                                     : NULL;
}

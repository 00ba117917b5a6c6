/* The rows of a card that say what holds a run in. */

#include "states/plan/config.h"
#include "states/record/cast.h"
#include "states/sandbox/registries.h"
#include "states/sandbox/role.h"
#include "tools/view/sheet.h"

static void append_tokens(Sheet *sheet, RfsmMaybeInt limit, const char *unit)
{
    double count = (double)RFSM_OR(limit, 0);
    if (count >= 1e6)
        append(sheet, ", ", "%.9gM %s", count / 1e6, unit);
    else if (count > 0)
        append(sheet, ", ", "%.0f %s", count, unit);
}

static void append_time(Sheet *sheet, RfsmMaybeInt limit, const char *unit)
{
    g_autofree char *time = rfsm_duration_format(RFSM_OR(limit, 0));
    append(sheet, ", ", "%s %s", time, unit);
}

static void add_budget(Sheet *sheet)
{
    const RfsmBudget *budget = &sheet->plan->budget;
    int rounds = (int)RFSM_OR(budget->rounds, 0);
    append(sheet, "", "%d round%s", rounds, rounds == 1 ? "" : "s");
    append_tokens(sheet, budget->tokens, "tokens");
    append_tokens(sheet, budget->tokens_per_call, "tokens a call");
    if (budget->cost.known)
        append(sheet, ", ", "$%.2f", budget->cost.value);
    append_time(sheet, budget->call_timeout, "a call");
    append_time(sheet, budget->test_timeout, "a test");
    append_time(sheet, budget->run_timeout, "in all");
    finish(sheet, "Budget");
}

static void add_calls(Sheet *sheet)
{
    const RfsmPlan *plan = sheet->plan;
    const RfsmMostCalls *most = rfsm_cast_calls(sheet->pool, plan, sheet->workflow);
    if (!most)
        append(sheet, "", "not counted: the workflow has too many paths");
    else if (most->all)
        append(sheet, "", "at most %lld to agents, %lld of them to write", (long long)most->all,
               (long long)most->writer);
    if (plan->round_limit.known &&
        rfsm_cast_outruns(sheet->workflow, RFSM_OR(plan->budget.rounds, 1),
                          plan->round_limit.value))
        append(sheet, "\n",
               "the workflow could go on past your limit of %d round%s; it is ended there",
               (int)plan->round_limit.value, plan->round_limit.value == 1 ? "" : "s");
    finish(sheet, "Calls");
    RFSM_EACH (step, rfsm_plan_is_recheck(plan) ? NULL
                                                : rfsm_cast_steps(sheet->pool, sheet->workflow,
                                                                  RFSM_TRAIT_STARTS_CHILDREN))
        append(sheet, "\n", "%s: up to %d runs of %s, each with these rounds, on this run's budget",
               step->name, (int)rfsm_cast_children(step),
               rfsm_json_text_or(rfsm_workflow_sealed(step->child), "name", "?"));
    finish(sheet, "Children");
}

void rfsm_sheet_add_budget(Sheet *sheet)
{
    add_budget(sheet);
    add_calls(sheet);
}

static void add_sandbox(Sheet *sheet)
{
    const RfsmPlanSandbox *sandbox = &sheet->plan->sandbox;
    const RfsmTargetSettings *target = sheet->plan->target;
    const RfsmContainer *container = target ? target->container : sheet->plan->container;
    append(sheet, "", "%s",
           sandbox->enabled ? "bubblewrap" : "off: agents and tests run with all your rights");
    append_list(sheet, "; ", "shows ", sandbox->bind);
    append_list(sheet, "; ", "can write ", sandbox->write);
    if (target)
        append(sheet, "\n", "%s run on %s (%s)%s",
               rfsm_same(target->hosts, "workspace") ? "the writer and tests" : "tests",
               target->name, target->host,
               rfsm_same(target->sandbox, "off") ? ", with the sandbox off" : "");
    if (container)
        append(sheet, "\n", "set-up and tests run in the container %s", container->image);
    finish(sheet, "Sandbox");
}

static void add_network(Sheet *sheet)
{
    const RfsmPlan *plan = sheet->plan;
    const RfsmContainer *container = rfsm_role_container(plan, plan->target != NULL);
    if (plan->sandbox.enabled && plan->sandbox.open) {
        append(sheet, "", "open: agents and set-up have your whole network");
    } else if (plan->sandbox.enabled) {
        append(sheet, "", "filtered: agents reach their providers and the project's registries");
        append_list(sheet, "; also ", "",
                    rfsm_config_merge(sheet->pool, plan->sandbox.hosts, plan->hosts));
    }
    if (plan->target && rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER))
        append(sheet, "\n", "not filtered on %s: the writer has its whole network",
               plan->target->name);
    if (RFSM_COUNT(plan->setup) &&
        (container ? RFSM_OR(container->network, false) : plan->target != NULL))
        append(sheet, "\n", "not filtered %s %s: set-up has its whole network",
               container ? "in" : "on", container ? "the container" : plan->target->name);
    finish(sheet, "Network");
}

typedef enum Reach { REACH_ALL, REACH_TRUSTED, REACH_UNSET, REACH_WITHHELD, REACHES } Reach;

/* A plan has no values, so this goes by the environment in which a run would start now. */
static Reach reach_of(const RfsmPlan *plan, const char *name)
{
    RFSM_EACH (forge, plan->forges)
        if (rfsm_same(forge->token_env, name))
            return REACH_WITHHELD;
    const char *value = g_getenv(name);
    if (!value && !plan->target)
        return REACH_UNSET;
    return rfsm_registries_is_secret(name, rfsm_or(value, "")) ? REACH_TRUSTED : REACH_ALL;
}

static void add_variables(Sheet *sheet)
{
    static const char *const words[] = {
        [REACH_ALL] = "to agents, set-up and tests",
        [REACH_TRUSTED] = "to agents and set-up on the base, not to tests, as a credential",
        [REACH_UNSET] = "not set here",
        [REACH_WITHHELD] = "to nobody, as a forge's token",
    };
    for (Reach reach = 0; reach < REACHES; reach++) {
        RfsmTexts names = NULL;
        RFSM_EACH (name, sheet->plan->sandbox.pass_env)
            if (reach_of(sheet->plan, name) == reach)
                RFSM_APPEND(sheet->pool, names, name);
        append_list(sheet, "\n", "", names);
        if (names)
            append(sheet, ": ", "%s", words[reach]);
    }
    finish(sheet, "Variables");
}

void rfsm_sheet_add_confinement(Sheet *sheet)
{
    add_sandbox(sheet);
    add_network(sheet);
    add_variables(sheet);
}

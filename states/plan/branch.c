#include "states/plan/branch.h"

#include <string.h>

#include "engine/base/glob.h"
#include "states/plan/budget.h"
#include "states/plan/draft.h"
#include "states/plan/folders.h"
#include "states/plan/lookup.h"
#include "states/plan/rules.h"
#include "states/plan/trust.h"

const RfsmBranchRules *rfsm_branch_rules(RfsmPool *pool, const RfsmProject *project,
                                         const char *commit, const char *workflow,
                                         RfsmCatalog catalog, RfsmError **err)
{
    RfsmPolicy *policy = rfsm_policy_load(pool, err);
    RfsmBasis *basis = rfsm_basis_of(pool, project);
    basis->committed = commit != NULL;
    if (!policy || (commit && !rfsm_basis_pin(basis, commit, err)))
        return NULL;
    policy->workflow = NULL;
    g_autofree char *here = g_build_filename(project->root, project->folder, NULL);
    RfsmChoice choice = {workflow, here, .policy = policy,
                         .rules = rfsm_rules_read(pool, basis, err)};
    RfsmWorkflow *chosen = choice.rules ? rfsm_lookup_choose(basis, &choice, catalog, err) : NULL;
    return RFSM_KEEP(pool, chosen, rfsm_workflow_free)
               ? RFSM_NEW(pool, RfsmBranchRules, pool, policy, basis, choice.rules, chosen)
               : NULL;
}

/* With the commands that a run from the plan's folder would have, if it kept to `paths`. */
static RfsmRules *settle(const RfsmBranchRules *branch, const char *folder, RfsmTexts paths,
                         RfsmError **err)
{
    RfsmPool *pool = branch->pool;
    RfsmProject *project = RFSM_COPY(pool, RfsmProject, branch->basis->project);
    project->folder = folder;
    branch->basis->project = project;
    RfsmTexts scope = NULL;
    RFSM_EACH (path, paths)
        RFSM_APPEND(pool, scope, rfsm_glob_literal(pool, path));
    RfsmRules *rules = RFSM_COPY(pool, RfsmRules, branch->rules);
    return rfsm_rules_settle(pool, rules, branch->basis, NULL, scope, err) ? rules : NULL;
}

static bool are_equal(RfsmTexts one, RfsmTexts other)
{
    return one && other ? g_strv_equal(one, other) : one == other;
}

/* The first of `items` that `list` lacks, or NULL. */
static const char *find_beyond(RfsmTexts items, RfsmTexts list)
{
    RFSM_EACH (item, items)
        if (!rfsm_texts_have(list, item))
            return item;
    return NULL;
}

/* The first pattern of `narrow` that `wide` lacks, or takes back further than `narrow` does. */
static const char *find_uncovered(RfsmTexts narrow, RfsmTexts wide)
{
    RFSM_EACH (pattern, narrow) {
        bool covered = *pattern == '!';
        RFSM_EACH (other, covered ? NULL : wide)
            covered = g_str_equal(other, pattern) ||
                      (covered && (*other != '!' || rfsm_texts_have(pattern_at + 1, other)));
        if (!covered)
            return pattern;
    }
    return NULL;
}

/* A list of commands, and where those run that name no folder. */
typedef struct Commands {
    RfsmPlanCommands list;
    const char *folder;
    bool setup;
} Commands;

static bool keeps_to(const RfsmPlanCommand *command, Commands own, const RfsmPlanCommand *rule,
                     Commands ruled)
{
    return are_equal(command->argv, rule->argv) &&
           g_str_equal(rfsm_folder_of(command, own.folder), rfsm_folder_of(rule, ruled.folder)) &&
           command->required >= rule->required && rfsm_same(command->report, rule->report) &&
           (!command->inputs || are_equal(command->inputs, rule->inputs)) &&
           RFSM_OR(command->network, own.setup) <= RFSM_OR(rule->network, own.setup) &&
           (RFSM_OR(rule->network, false) || !find_beyond(command->hosts, rule->hosts)) &&
           RFSM_OR(command->timeout, INT64_MAX) <= RFSM_OR(rule->timeout, INT64_MAX);
}

static const RfsmPlanCommand *first_required(RfsmPlanCommands commands)
{
    RFSM_EACH (command, commands)
        if (command->required)
            return command;
    return NULL;
}

/* Any other command could tamper with those that follow it, so only a test may be added, and only
 * at the end. `known` are those of the projects that the change leaves alone. */
static const char *compare_commands(RfsmPool *pool, Commands own, Commands due, Commands known)
{
    const char *what = own.setup ? "set-up command" : "test";
    const RfsmPlanCommand *stranger = NULL;
    RFSM_EACH (command, own.list) {
        bool ruled = false;
        RFSM_EACH (rule, due.list) {
            if ((ruled = keeps_to(command, own, rule, due)))
                due.list = rule_at + 1;
            if (ruled && stranger)
                return rfsm_pool_printf(pool, "it runs the %s `%s` before `%s`", what,
                                        stranger->run, rule->run);
            if (ruled || rule->required)
                break;
        }
        RFSM_EACH (rule, ruled ? NULL : known.list)
            ruled |= keeps_to(command, own, rule, known);
        stranger = stranger || ruled ? stranger : command;
    }
    const RfsmPlanCommand *missing = first_required(due.list);
    if (missing)
        return rfsm_pool_printf(pool, "it lacks the %s `%s`, as the target has it", what,
                                missing->run);
    return stranger && own.setup
               ? rfsm_pool_printf(pool, "it adds the %s `%s`", what, stranger->run)
               : NULL;
}

static bool compare_on_machine(const RfsmBranchRules *branch, const RfsmPlan *plan, RfsmTexts paths,
                               const char **laxity, RfsmError **err)
{
    const char *folder = plan->project.folder;
    const RfsmRules *due = settle(branch, folder, paths, err);
    const RfsmRules *all = due ? settle(branch, "", NULL, err) : NULL;
    if (!all)
        return false;
    *laxity = rfsm_or(compare_commands(branch->pool, (Commands){plan->tests, folder},
                                       (Commands){due->tests, due->folder},
                                       (Commands){all->tests, all->folder}),
                      /* With no test to tamper with, set-up is the signer's own affair. */
                      !RFSM_COUNT(due->tests) && !branch->rules->setup
                          ? NULL
                          : compare_commands(branch->pool, (Commands){plan->setup, folder, true},
                                             (Commands){due->setup, due->folder},
                                             (Commands){all->setup, all->folder}));
    return true;
}

/* What is detected depends on what the signer has installed, so any machine's commands will do. */
static bool compare_all_commands(const RfsmBranchRules *branch, const RfsmPlan *plan,
                                 RfsmTexts paths, const char **laxity, RfsmError **err)
{
    RfsmBasis *basis = branch->basis;
    const char *found = "";
    bool ok = true;
    for (unsigned machine = 0; ok && found && machine >> RFSM_COUNT(basis->asked) == 0; machine++) {
        basis->assumed = RFSM_EMPTY;
        for (size_t i = 0; i < RFSM_COUNT(basis->asked); i++)
            if (machine >> i & 1)
                RFSM_APPEND(branch->pool, basis->assumed, basis->asked[i]);
        ok = compare_on_machine(branch, plan, paths, &found, err);
        *laxity = machine == 0 || !found ? found : *laxity;
    }
    basis->assumed = NULL;
    return ok;
}

/* What is protected whatever the config says differs between releases, so only changes count. */
static const char *find_unprotected(const RfsmBranchRules *branch, const RfsmPlan *plan,
                                    RfsmTexts paths)
{
    RfsmTexts always = rfsm_config_defaults()->protected;
    RFSM_EACH (path, paths) {
        g_autofree char *inside = g_strconcat(path, "/_", NULL); /* it may be a link */
        RFSM_EACH (form, RFSM_STRINGS(path, inside))
            if ((rfsm_glob_match_list(always, form) ||
                 rfsm_texts_have(branch->basis->consulted, form)) &&
                !rfsm_glob_match_list(plan->protected, form))
                return path;
    }
    return NULL;
}

static const char *find_overspent(const RfsmPlan *plan, const RfsmBudget *ceiling)
{
    for (const RfsmField *field = RFSM_TABLE(RfsmBudget); field->name; field++)
        if (fmin(rfsm_budget_get(&plan->budget, field), INFINITY) > rfsm_budget_get(ceiling, field))
            return field->name;
    return NULL;
}

static const char *find_other_services(const RfsmPlan *plan, const RfsmRules *rules)
{
    g_autoptr(cJSON) own = RFSM_WRITE_LIST(RfsmService, plan->services);
    g_autoptr(cJSON) ruled = RFSM_WRITE_LIST(RfsmService, rules->services);
    return cJSON_Compare(own, ruled, true) ? NULL : "services";
}

bool rfsm_branch_compare(const RfsmBranchRules *branch, const RfsmPlan *plan, RfsmTexts paths,
                         const char **laxity, RfsmError **err)
{
    const RfsmRules *rules = branch->rules;
    RfsmTexts tests = rules->test_files ? rules->test_files : rfsm_config_defaults()->test_files;
    const struct {
        const char *words, *found;
    } gaps[] = {
        {"it does not protect", find_uncovered(rules->protected, plan->protected)},
        {"it does not protect", find_unprotected(branch, plan, paths)},
        {"it allows secrets in", find_uncovered(plan->secrets.allow, rules->secrets.allow)},
        {"it allows the secret",
         find_beyond(plan->secrets.fingerprints, rules->secrets.fingerprints)},
        {"it excuses the failing test", find_beyond(plan->known_failures, rules->known_failures)},
        {"it does not count as tests", find_uncovered(tests, plan->test_files)},
        {"it does not count as a manifest", find_uncovered(rules->manifests, plan->manifests)},
        {"it gives its tests the ignored files", find_uncovered(plan->copy, rules->copy)},
        {"it adds the host", find_beyond(plan->hosts, rules->hosts)},
        {"it lacks the instruction", find_beyond(rules->instructions, plan->instructions)},
        {"it does not demand the program", find_beyond(rules->executables, plan->executables)},
        {"it is above the ceiling on", find_overspent(plan, &rules->ceiling)},
        {"it has other", find_other_services(plan, rules)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (gaps[i].found) {
            *laxity = rfsm_pool_printf(branch->pool, "%s `%s`", gaps[i].words, gaps[i].found);
            return true;
        }
    return compare_all_commands(branch, plan, paths, laxity, err);
}

RfsmPlan *rfsm_branch_plan(const RfsmBranchRules *branch, const RfsmPlan *plan, const char *base,
                           RfsmTexts paths, RfsmError **err)
{
    RfsmPool *pool = branch->pool;
    const RfsmParsedOrder order = {plan->order};
    RfsmDraft draft = {pool,
                       &(RfsmRequest){0},
                       &order,
                       branch->policy,
                       settle(branch, plan->project.folder, paths, err),
                       branch->basis,
                       .workflow = branch->workflow,
                       .plan = {plan->order, .base = {base}}};
    if (!draft.rules ||
        !rfsm_trust_require(rfsm_trust_requests(pool, branch->basis->project, draft.rules), false,
                            err))
        return NULL;
    rfsm_draft_rules(&draft);
    rfsm_policy_apply(pool, branch->policy, &draft.plan);
    return RFSM_CLONE(pool, RfsmPlan, &draft.plan);
}

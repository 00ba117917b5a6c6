#include "states/plan/draft.h"

#include "engine/base/glob.h"
#include "states/plan/naming.h"

/* Both lists, with no repeats in either. */
static RfsmTexts unite(RfsmPool *pool, RfsmTexts first, RfsmTexts second)
{
    return rfsm_config_merge(pool, rfsm_config_merge(pool, NULL, first), second);
}

void rfsm_draft_rules(RfsmDraft *draft)
{
    RfsmPool *pool = draft->pool;
    RfsmPlan *plan = &draft->plan;
    const RfsmRules *rules = draft->rules;
    const RfsmDefaults *defaults = rfsm_config_defaults();
    plan->detected = rules->detected;
    plan->project =
        (RfsmPlanProject){draft->basis->project->root, rules->folder, draft->basis->project->git};
    plan->include = rules->include;
    plan->floor = rfsm_floor_join(pool, rules->floor, NULL);
    plan->workflow = rfsm_workflow_sealed(draft->workflow);
    plan->commit =
        rfsm_naming_style(pool, rules->commit, &draft->policy->commit, draft->parsed->front.branch);
    plan->merge_request = rules->merge_request;
    RFSM_OVERLAY(RfsmMergeRequest, &plan->merge_request, &draft->policy->merge_request);
    plan->notices = unite(pool, draft->parsed->notices, rules->notices);
    plan->instructions = unite(pool, rules->instructions, draft->policy->instructions);
    plan->scope = rfsm_config_merge(pool, NULL, draft->parsed->front.scope);
    plan->executables = rfsm_config_merge(pool, NULL, rules->executables);
    plan->manifests = rfsm_config_merge(pool, NULL, rules->manifests);
    plan->copy = rfsm_config_merge(pool, NULL, rules->copy);
    plan->secrets.allow = rfsm_config_merge(pool, NULL, rules->secrets.allow);
    plan->secrets.fingerprints = rfsm_config_merge(pool, NULL, rules->secrets.fingerprints);
    plan->test_files = rules->test_files ? rules->test_files : defaults->test_files;
    plan->services = RFSM_COUNT(rules->services) ? rules->services : NULL;
    plan->hosts = RFSM_COUNT(rules->hosts) ? rules->hosts : NULL;
    plan->changes_tests = draft->parsed->front.changes_tests;
    RfsmTexts known = unite(pool, rules->known_failures, draft->parsed->front.known_failures);
    plan->known_failures = *known ? known : NULL;

    plan->protected = unite(pool, rules->protected, draft->policy->protected);
    /* These come last, where no `!` can take them back. */
    RFSM_EACH (path, draft->basis->consulted)
        if (!rfsm_glob_match_list(defaults->protected, path))
            RFSM_APPEND(pool, plan->protected, rfsm_pool_printf(pool, "/%s", path));
    plan->protected = rfsm_config_merge(pool, plan->protected, defaults->protected);
    rfsm_draft_budget(draft);
}

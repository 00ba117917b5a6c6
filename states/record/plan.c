#include "states/record/plan.h"

const RfsmField RFSM_TABLE(RfsmCriterion)[] = {
    RFSM_KEY(RfsmCriterion, id, TEXT, "AC1, AC2, ..."),
    RFSM_KEY(RfsmCriterion, text, FREE_TEXT, "As the order has it."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmOrder)[] = {
    RFSM_KEY(RfsmOrder, title, TEXT, "Its title."),
    RFSM_KEY(RfsmOrder, text, FREE_TEXT, "What the agents are given."),
    RFSM_KEY(RfsmOrder, criteria, LIST(RfsmCriterion), "Its acceptance criteria."),
    RFSM_NULLABLE(RfsmOrder, path, TEXT, "Its file: from the root, if it lies inside."),
    RFSM_NULLABLE(RfsmOrder, source_id, TEXT, "The ticket that it comes from."),
    RFSM_NULLABLE(RfsmOrder, priority, TEXT, "Its priority."),
    RFSM_OPTIONAL(RfsmOrder, after, TEXTS, "The files of the orders that it builds on."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmPlanProject)[] = {
    RFSM_KEY(RfsmPlanProject, root, TEXT, "Its absolute path."),
    RFSM_KEY(RfsmPlanProject, folder, TEXT,
             "Where commands run, from the root; empty at the root."),
    RFSM_KEY(RfsmPlanProject, git, BOOL, "Whether it is a git repository."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmBase)[] = {
    RFSM_KEY(RfsmBase, commit, TEXT, "The commit, or the snapshot of the working folder."),
    RFSM_NULLABLE(RfsmBase, ref, TEXT, "The branch that it was taken from."),
    RFSM_KEY(RfsmBase, mode, ENUM(RFSM_STRINGS("commit", "uncommitted", "in_place")),
             "What it is."),
    RFSM_KEY(RfsmBase, uncommitted, TEXTS, "The uncommitted files in a snapshot."),
    RFSM_OPTIONAL(RfsmBase, runs, TEXTS, "The runs whose deliveries it is made of."),
    RFSM_OPTIONAL(RfsmBase, trunk, TEXT, "The branch to land on, if that is not `ref`."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmSeenBranch)[] = {
    RFSM_NULLABLE(RfsmSeenBranch, name, TEXT, "Its name."),
    RFSM_KEY(RfsmSeenBranch, commit, TEXT, "Its tip."),
    RFSM_KEY(RfsmSeenBranch, base, TEXT, "The commit that it starts from."),
    RFSM_OPTIONAL(RfsmSeenBranch, users, BOOL, "The person has made it, not rfsm."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmRevision)[] = {
    RFSM_KEY(RfsmRevision, run, TEXT, "The earlier run."),
    RFSM_NULLABLE(RfsmRevision, text, FREE_TEXT, "What is to change."),
    RFSM_OPTIONAL(RfsmRevision, earlier, TEXTS, "What the person said before.", .free_text = true),
    RFSM_OPTIONAL(RfsmRevision, published, OBJECT(RfsmPublicationNote), "Where that run went."),
    RFSM_OPTIONAL(RfsmRevision, onto, TEXT, "The pushed commit to build on."),
    RFSM_OPTIONAL(RfsmRevision, comments, TEXTS, "The ids of the comments that a writer has had."),
    RFSM_OPTIONAL(RfsmRevision, faults, FREE_TEXT, "What that run left failing or open."),
    RFSM_OPTIONAL(RfsmRevision, branch, OBJECT(RfsmSeenBranch), "Its branch, as it was found."),
    RFSM_OPTIONAL(RfsmRevision, own, TEXT, "The person's own commit, to build on."),
    RFSM_OPTIONAL(RfsmRevision, moved_from, TEXT, "The base that the change was moved from."),
    RFSM_OPTIONAL(RfsmRevision, conflicts, LIST(RfsmConflict), "Those of the starting tree."),
    RFSM_OPTIONAL(RfsmRevision, recheck, BOOL, "Steps that write call no agent."),
    RFSM_OPTIONAL(RfsmRevision, rounds, INT, "In a recheck: the rounds of a later revision."),
    RFSM_OPTIONAL(RfsmRevision, notices, TEXTS, "What the card must say of it."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmCommitStyle)[] = {
    RFSM_OPTIONAL(RfsmCommitStyle, branch, TEXT, "Its branch. Default `rfsm/{{slug}}-{{run}}`."),
    RFSM_OPTIONAL(RfsmCommitStyle, subject, TEXT, "Its subject. Default `{{title}}`."),
    RFSM_OPTIONAL(RfsmCommitStyle, signoff, BOOL, "Whether it has your `Signed-off-by`."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmSecretRules)[] = {
    RFSM_OPTIONAL(RfsmSecretRules, allow, TEXTS, "Paths that may hold secrets."),
    RFSM_OPTIONAL(RfsmSecretRules, fingerprints, TEXTS, "Findings that are no secret."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmPlanCommand)[] = {
    RFSM_KEY(RfsmPlanCommand, name, TEXT, "What logs and results call it."),
    RFSM_KEY(RfsmPlanCommand, run, TEXT, "`argv`, as people read it."),
    RFSM_KEY(RfsmPlanCommand, argv, TEXTS, "The program and its arguments."),
    RFSM_KEY(RfsmPlanCommand, required, BOOL, "Whether its failure counts."),
    RFSM_OPTIONAL(RfsmPlanCommand, timeout, DURATION, "How long it may take."),
    RFSM_OPTIONAL(RfsmPlanCommand, network, BOOL, "Whether it has the network."),
    RFSM_OPTIONAL(RfsmPlanCommand, report, TEXT, "A glob of the reports that it writes."),
    RFSM_OPTIONAL(RfsmPlanCommand, folder, TEXT, "Where it runs, if not in the project's folder."),
    RFSM_OPTIONAL(RfsmPlanCommand, inputs, TEXTS, "Globs of the files that its output rests on."),
    RFSM_OPTIONAL(RfsmPlanCommand, hosts, TEXTS, "Patterns of hosts that it may reach."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmService)[] = {
    RFSM_KEY(RfsmService, name, TEXT, "What logs call it."),
    RFSM_KEY(RfsmService, run, TEXT, "The shell command that starts it."),
    RFSM_KEY(RfsmService, ready, TEXT, "A shell command that succeeds once it can be used."),
    RFSM_OPTIONAL(RfsmService, timeout, DURATION, "How long it may take to be ready. Default 1m."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmHoldout)[] = {
    RFSM_KEY(RfsmHoldout, path, TEXT, "Their folder."),
    RFSM_KEY(RfsmHoldout, digest, TEXT, "Of its files."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmBudget)[] = {
    RFSM_NULLABLE(RfsmBudget, rounds, INT, "How often the writer may try. Default 3.", .min = 1,
                  .max = RFSM_MAX_ROUNDS),
    RFSM_NULLABLE(RfsmBudget, tokens, INT, "Tokens for the whole run. Default 4000000.", .min = 1),
    RFSM_NULLABLE(RfsmBudget, tokens_per_call, INT, "Tokens for one call of an agent.", .min = 1),
    RFSM_NULLABLE(RfsmBudget, cost, NUMBER,
                  "US dollars for the whole run, where agents report a cost."),
    RFSM_NULLABLE(RfsmBudget, call_timeout, DURATION,
                  "Time for one call of an agent. Default 15m."),
    RFSM_NULLABLE(RfsmBudget, test_timeout, DURATION,
                  "Time for one set-up or test command. Default 10m."),
    RFSM_NULLABLE(RfsmBudget, run_timeout, DURATION, "Working time for the whole run. Default 6h."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmPlanSandbox)[] = {
    RFSM_KEY(RfsmPlanSandbox, enabled, BOOL, "False with `sandbox: off`."),
    RFSM_KEY(RfsmPlanSandbox, bind, TEXTS, "More paths that it shows, read-only."),
    RFSM_KEY(RfsmPlanSandbox, write, TEXTS, "The same, writable."),
    RFSM_KEY(RfsmPlanSandbox, pass_env, TEXTS, "Variables that are passed into it."),
    RFSM_NULLABLE(RfsmPlanSandbox, allow, TEXTS, "The only programs that commands may start."),
    RFSM_OPTIONAL(RfsmPlanSandbox, hosts, TEXTS, "More hosts that agents and set-up may reach."),
    RFSM_OPTIONAL(RfsmPlanSandbox, open, BOOL, "True with `network: open`: they may reach any."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmPlanForge)[] = {
    RFSM_NULLABLE(RfsmPlanForge, token_env, TEXT, "The variable to withhold from every sandbox."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmDelivery)[] = {
    RFSM_KEY(RfsmDelivery, run, TEXT, "The run that delivered."),
    RFSM_KEY(RfsmDelivery, commit, TEXT, "Its commit."),
    RFSM_KEY(RfsmDelivery, tree, TEXT, "That commit's tree."),
    RFSM_KEY(RfsmDelivery, branch, TEXT, "Its local branch."),
    RFSM_KEY(RfsmDelivery, gates, OBJECT(RfsmGates), "The facts that it rests on."),
    RFSM_KEY(RfsmDelivery, title, TEXT, "For the merge request."),
    RFSM_KEY(RfsmDelivery, description, FREE_TEXT, "For the merge request."),
    RFSM_NULLABLE(RfsmDelivery, remote, TEXT, "The git remote, if one was chosen."),
    RFSM_NULLABLE(RfsmDelivery, target, TEXT, "The branch to merge into, if one was chosen."),
    RFSM_OPTIONAL(RfsmDelivery, remote_branch, TEXT, "The branch that an earlier push made."),
    RFSM_OPTIONAL(RfsmDelivery, parent, OBJECT(RfsmLink), "That run's log."),
    RFSM_OPTIONAL(RfsmDelivery, attestation, TEXT, "The commit that holds its attestation."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmParentage)[] = {
    RFSM_KEY(RfsmParentage, run, TEXT, "Its id."),
    RFSM_KEY(RfsmParentage, brief, FREE_TEXT, "What the child's agents are told of it."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmGivenChange)[] = {
    RFSM_KEY(RfsmGivenChange, commit, TEXT, "Its commit."),
    RFSM_NULLABLE(RfsmGivenChange, ref, TEXT, "Its branch."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmInclude)[] = {
    RFSM_KEY(RfsmInclude, git, TEXT, "The address of the repository that has them."),
    RFSM_KEY(RfsmInclude, commit, TEXT, "The whole id of a commit there."),
    RFSM_KEY(RfsmInclude, path, TEXT, "Its config file. Workflows are in `workflows/` beside it."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmPlan)[] = {
    RFSM_KEY(RfsmPlan, order, OBJECT(RfsmOrder), "The work order."),
    RFSM_KEY(RfsmPlan, project, OBJECT(RfsmPlanProject), "The project."),
    RFSM_KEY(RfsmPlan, base, OBJECT(RfsmBase), "What the change is made against."),
    RFSM_NULLABLE(RfsmPlan, start, TEXT,
                  "The tree that the workspace starts from, if not the base's."),
    RFSM_OPTIONAL(RfsmPlan, change, OBJECT(RfsmGivenChange),
                  "Where a step comments: that of `--change`."),
    RFSM_NULLABLE(RfsmPlan, revision, OBJECT(RfsmRevision), "The run that this one revises."),
    RFSM_OPTIONAL(RfsmPlan, parent, OBJECT(RfsmParentage), "The run that this one is a child of."),
    RFSM_KEY(RfsmPlan, scope, TEXTS, "Globs that a change must keep to. None allows all."),
    RFSM_KEY(RfsmPlan, protected, TEXTS, "Globs whose change a person must confirm."),
    RFSM_KEY(RfsmPlan, test_files, TEXTS, "Globs of the tests."),
    RFSM_KEY(RfsmPlan, manifests, TEXTS, "Globs of the files that list dependencies."),
    RFSM_KEY(RfsmPlan, copy, TEXTS, "Globs of the ignored files that tests get."),
    RFSM_KEY(RfsmPlan, instructions, TEXTS, "Rules that the agents are told."),
    RFSM_KEY(RfsmPlan, executables, TEXTS, "Programs that must be installed."),
    RFSM_KEY(RfsmPlan, notices, TEXTS, "What the card must say."),
    RFSM_KEY(RfsmPlan, secrets, OBJECT(RfsmSecretRules), "What the secret gate lets through."),
    RFSM_KEY(RfsmPlan, setup, LIST(RfsmPlanCommand), "Commands that make a checkout ready."),
    RFSM_KEY(RfsmPlan, tests, LIST(RfsmPlanCommand), "Commands that judge a candidate."),
    RFSM_OPTIONAL(RfsmPlan, services, LIST(RfsmService), "Programs that run beside the tests."),
    RFSM_OPTIONAL(RfsmPlan, changes_tests, TEXTS, "Globs of the tests that may change unasked."),
    RFSM_OPTIONAL(RfsmPlan, known_failures, TEXTS, "Tests that may stay red."),
    RFSM_OPTIONAL(RfsmPlan, hosts, TEXTS, "Hosts that the repository adds for agents and set-up."),
    RFSM_OPTIONAL(RfsmPlan, holdout, OBJECT(RfsmHoldout), "Tests that no agent sees."),
    RFSM_NULLABLE(RfsmPlan, detected, TEXT, "The ecosystem that the commands were detected from."),
    RFSM_KEY(RfsmPlan, budget, OBJECT(RfsmBudget), "The limits; null is none."),
    RFSM_OPTIONAL(RfsmPlan, round_limit, INT,
                  "Your own limit on rounds, which holds in any workflow."),
    RFSM_NULLABLE(RfsmPlan, writer, OBJECT(RfsmAgent), "For steps that name no agent, if any do."),
    RFSM_NULLABLE(RfsmPlan, reviewer, OBJECT(RfsmAgent),
                  "For steps that name no agent, if any do."),
    RFSM_KEY(RfsmPlan, agents, MAP(RfsmAgent), "Each agent that a step names."),
    RFSM_OPTIONAL(RfsmPlan, fallbacks, MAP(RfsmAgent), "Each that is the `fallback` of one above."),
    RFSM_KEY(RfsmPlan, sandbox, OBJECT(RfsmPlanSandbox), "The sandbox on this machine."),
    RFSM_NULLABLE(RfsmPlan, container, OBJECT(RfsmContainer), "Where set-up and tests run."),
    RFSM_NULLABLE(RfsmPlan, target, OBJECT(RfsmTargetSettings), "The SSH target."),
    RFSM_KEY(RfsmPlan, forges, MAP(RfsmPlanForge), "All else of a forge is read when it is used."),
    RFSM_OPTIONAL(RfsmPlan, commit, OBJECT(RfsmCommitStyle), "How the change is committed."),
    RFSM_KEY(RfsmPlan, merge_request, OBJECT(RfsmMergeRequest), "How the change is published."),
    RFSM_OPTIONAL(RfsmPlan, delivery, OBJECT(RfsmDelivery), "In a publication: what it publishes."),
    RFSM_OPTIONAL(RfsmPlan, include, OBJECT(RfsmInclude),
                  "The shared rules that it was made with."),
    RFSM_OPTIONAL(RfsmPlan, floor, JSON(MAP), "What the repository adds to the floor."),
    RFSM_KEY(RfsmPlan, workflow, JSON(MAP), "The resolved workflow, with its prompts and floor."),
    RFSM_NULLABLE(RfsmPlan, until, TEXT, "The state to pause in."),
    {0},
};

char *rfsm_plan_digest(const RfsmPlan *plan)
{
    g_autoptr(cJSON) json = RFSM_WRITE(RfsmPlan, plan);
    return rfsm_json_digest(json);
}

const char *rfsm_plan_workflow_name(const RfsmPlan *plan)
{
    return rfsm_json_text_or(plan->workflow, "name", "");
}

const cJSON *rfsm_floor_join(RfsmPool *pool, const cJSON *one, const cJSON *other)
{
    if (!rfsm_json_first(one) || !rfsm_json_first(other))
        return rfsm_json_first(one) ? one : rfsm_json_first(other) ? other : NULL;
    cJSON *joined = rfsm_pool_json(pool, cJSON_CreateObject());
    for (int second = 0; second < 2; second++)
        RFSM_JSON_EACH (entry, second ? other : one) {
            cJSON *rules = cJSON_GetObjectItemCaseSensitive(joined, entry->string);
            rules = rules ? rules : cJSON_AddArrayToObject(joined, entry->string);
            if (!cJSON_IsArray(entry))
                cJSON_AddItemToArray(rules, rfsm_json_copy(entry));
            RFSM_JSON_EACH (rule, cJSON_IsArray(entry) ? entry : NULL)
                cJSON_AddItemToArray(rules, rfsm_json_copy(rule));
        }
    return joined;
}

bool rfsm_plan_is_recheck(const RfsmPlan *plan)
{
    return plan->revision && plan->revision->recheck;
}

bool rfsm_plan_stands_alone(const RfsmPlan *plan, RfsmError **err)
{
    if (!plan->parent)
        return true;
    rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "this run is a child of run %s", plan->parent->run);
    return rfsm_error_hint(err, "name that run in its place; `rfsm status %s` shows it",
                           plan->parent->run);
}

bool rfsm_plan_signs_off(const RfsmPlan *plan)
{
    return plan->commit && RFSM_OR(plan->commit->signoff, false);
}

bool rfsm_plan_trusts_base(const RfsmPlan *plan)
{
    return !plan->base.runs;
}

const char *rfsm_base_trunk(const RfsmBase *base)
{
    return base->runs ? base->trunk : rfsm_or(base->trunk, base->ref);
}

RfsmStore *rfsm_store_of_plan(const RfsmPlan *plan, RfsmError **err)
{
    return rfsm_store_reopen(plan->project.root, plan->project.git, err);
}

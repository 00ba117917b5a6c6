#pragma once
/* A plan: all that a run may know of the user's and the repository's rules. Its digest is that of
 * its JSON. The tables in plan.c say what each member means. */

#include "adapters/agents/agent.h"
#include "adapters/forge/settings.h"
#include "adapters/git/merge.h"
#include "adapters/sandbox/settings.h"
#include "states/record/notes.h"

typedef struct RfsmCriterion {
    const char *id, *text;
} RfsmCriterion;

typedef struct RfsmOrder {
    const char *title, *text;
    const RfsmCriterion *const *criteria;
    const char *path, *source_id, *priority;
    RfsmTexts after;
} RfsmOrder;

typedef struct RfsmPlanProject {
    const char *root, *folder;
    bool git;
} RfsmPlanProject;

typedef enum RfsmBaseMode {
    RFSM_BASE_COMMIT,
    RFSM_BASE_UNCOMMITTED,
    RFSM_BASE_IN_PLACE
} RfsmBaseMode;

typedef struct RfsmBase {
    const char *commit, *ref;
    RfsmBaseMode mode;
    RfsmTexts uncommitted;
    RfsmTexts runs;
    const char *trunk;
} RfsmBase;

/* A delivered branch, as the user had left it at some time. */
typedef struct RfsmSeenBranch {
    const char *name, *commit, *base;
    bool users;
} RfsmSeenBranch;

typedef struct RfsmRevision {
    const char *run, *text;
    RfsmTexts earlier;
    const RfsmPublicationNote *published;
    const char *onto;
    RfsmTexts comments;
    const char *faults, *own, *moved_from;
    const RfsmSeenBranch *branch;
    RfsmConflicts conflicts;
    bool recheck;
    RfsmMaybeInt rounds;
    RfsmTexts notices;
} RfsmRevision;

typedef struct RfsmCommitStyle {
    const char *branch, *subject;
    RfsmMaybeBool signoff;
} RfsmCommitStyle;

typedef struct RfsmSecretRules {
    RfsmTexts allow, fingerprints;
} RfsmSecretRules;

/* Until it is sealed, its timeout and network may be unknown. */
typedef struct RfsmPlanCommand {
    const char *name, *run;
    RfsmTexts argv;
    bool required;
    RfsmMaybeInt timeout;
    RfsmMaybeBool network;
    const char *report, *folder;
    RfsmTexts inputs; /* NULL if it declares none */
    RfsmTexts hosts;
} RfsmPlanCommand;

typedef struct RfsmService {
    const char *name, *run, *ready;
    RfsmMaybeInt timeout;
} RfsmService;

typedef struct RfsmHoldout {
    const char *path, *digest;
} RfsmHoldout;

enum { RFSM_MAX_ROUNDS = 1000 };

/* In a plan, what is unknown has no limit; in a config file, it is left to the next layer. */
typedef struct RfsmBudget {
    RfsmMaybeInt rounds, tokens, tokens_per_call;
    RfsmMaybeNumber cost;
    RfsmMaybeInt call_timeout, test_timeout, run_timeout;
} RfsmBudget;

typedef struct RfsmPlanSandbox {
    bool enabled;
    RfsmTexts bind, write, pass_env, allow, hosts;
    bool open;
} RfsmPlanSandbox;

typedef struct RfsmPlanForge {
    const char *key, *token_env;
} RfsmPlanForge;

/* All that publishing needs to know of a delivery. */
typedef struct RfsmDelivery {
    const char *run, *commit, *tree, *branch;
    RfsmGates gates;
    const char *title, *description, *remote, *target, *remote_branch;
    const RfsmLink *parent;
    const char *attestation;
} RfsmDelivery;

/* What makes a run a child. */
typedef struct RfsmParentage {
    const char *run, *brief;
} RfsmParentage;

/* The revision of --change. */
typedef struct RfsmGivenChange {
    const char *commit, *ref;
} RfsmGivenChange;

/* Rules that several repositories share. */
typedef struct RfsmInclude {
    const char *git, *commit, *path;
} RfsmInclude;

struct RfsmPlan {
    RfsmOrder order;
    RfsmPlanProject project;
    RfsmBase base;
    const char *start;
    const RfsmGivenChange *change;
    const RfsmRevision *revision;
    const RfsmParentage *parent;
    RfsmTexts scope, protected, test_files, manifests, copy, instructions, executables, notices;
    RfsmSecretRules secrets;
    const RfsmPlanCommand *const *setup, *const *tests;
    const RfsmService *const *services;
    RfsmTexts changes_tests, known_failures, hosts;
    const RfsmHoldout *holdout;
    const char *detected;
    RfsmBudget budget;
    RfsmMaybeInt round_limit;
    const RfsmAgent *writer, *reviewer, *const *agents, *const *fallbacks;
    RfsmPlanSandbox sandbox;
    const RfsmContainer *container;
    const RfsmTargetSettings *target;
    const RfsmPlanForge *const *forges;
    const RfsmCommitStyle *commit;
    RfsmMergeRequest merge_request;
    const RfsmDelivery *delivery;
    const RfsmInclude *include;
    const cJSON *floor;
    const cJSON *workflow; /* for rfsm_workflow_unseal() */
    const char *until;
};

extern const RfsmField RFSM_TABLE(RfsmPlan)[], RFSM_TABLE(RfsmOrder)[], RFSM_TABLE(RfsmCriterion)[],
    RFSM_TABLE(RfsmRevision)[], RFSM_TABLE(RfsmSecretRules)[], RFSM_TABLE(RfsmPlanCommand)[],
    RFSM_TABLE(RfsmBudget)[], RFSM_TABLE(RfsmPlanSandbox)[], RFSM_TABLE(RfsmService)[],
    RFSM_TABLE(RfsmCommitStyle)[], RFSM_TABLE(RfsmInclude)[];

char *rfsm_plan_digest(const RfsmPlan *plan); /* g_free it */
const char *rfsm_plan_workflow_name(const RfsmPlan *plan);

/* Two floors, {action: guard or [guard]}, as one. Either may be NULL, and then so may the result.
 */
const cJSON *rfsm_floor_join(RfsmPool *pool, const cJSON *one, const cJSON *other);

/* Whether its steps that write take the starting files as they are, and call no agent. */
bool rfsm_plan_is_recheck(const RfsmPlan *plan);

/* Fails for a child run, whose tree only its parent can take further. */
bool rfsm_plan_stands_alone(const RfsmPlan *plan, RfsmError **err);

/* Whether its commits get the user's Signed-off-by. */
bool rfsm_plan_signs_off(const RfsmPlan *plan);

/* Whether a person stands behind the base, so that it may be set up with their credentials. */
bool rfsm_plan_trusts_base(const RfsmPlan *plan);

/* The branch that the change is meant for, or NULL. */
const char *rfsm_base_trunk(const RfsmBase *base);

/* The store of its project. That needs no live run, and does not call git. */
RfsmStore *rfsm_store_of_plan(const RfsmPlan *plan, RfsmError **err);

#pragma once
/* The user's policy: config.yaml in rfsm's config folder. Only it can grant anything. */

#include "states/plan/config.h"

typedef struct RfsmPolicySandbox {
    RfsmMaybeBool enabled; /* on unless given */
    RfsmTexts bind, write, hosts;
    const char *network;
} RfsmPolicySandbox;

typedef struct RfsmPolicyMcp {
    RfsmTexts repositories, relay_approvals;
} RfsmPolicyMcp;

/* The table in policy.c says what each member means. All zeros is the policy of no file. */
typedef struct RfsmPolicy {
    const char *workflow;
    RfsmRoleChoice writer, reviewer;
    const RfsmAgentSettings *const *agents;
    RfsmBudget budget;
    RfsmTexts protected, instructions, pass_env, allow_executables;
    const cJSON *floor; /* for rfsm_workflow_load() */
    RfsmPolicySandbox sandbox;
    const RfsmContainer *container;
    const RfsmTargetSettings *const *targets; /* each has `name` as well as `key` */
    RfsmTexts notify;                         /* an argv list, or NULL */
    RfsmForges forges;
    RfsmCommitStyle commit;
    RfsmMergeRequest merge_request;
    RfsmPolicyMcp mcp;
    RfsmMaybeNumber keep;
    int64_t wait_for_limits;
} RfsmPolicy;

extern const RfsmField rfsm_policy_field;

/* Where the file is, or would be. g_free it. */
char *rfsm_policy_path(void);

RfsmPolicy *rfsm_policy_load(RfsmPool *pool, RfsmError **err);

/* Sets the plan's `sandbox`, `container` and `forges`: what the policy says of this machine. */
void rfsm_policy_apply(RfsmPool *pool, const RfsmPolicy *policy, RfsmPlan *plan);

#pragma once
/* The format of a repository's own rules, .rfsm/config.yaml, and the parts of it that the user's
 * policy and an order's front matter share. */

#include "states/record/plan.h"

#define RFSM_CONFIG_PATH ".rfsm/config.yaml"

enum { RFSM_CONFIG_MAX_BYTES = 1 << 20, RFSM_CONFIG_MAX_HOSTS = 200 };

typedef const RfsmPlanCommand *const *RfsmPlanCommands;

/* What Review Bridge's files say of a role. */
typedef struct RfsmBridgeRole {
    const char *provider;
    const RfsmAgentSettings *const *levels; /* that provider's model and effort, by priority */
    RfsmTexts deny_tools, mcp_allow;
} RfsmBridgeRole;

/* All that a repository's files say. A list that none gives is NULL. The table in config.c says
 * what the first group means. */
typedef struct RfsmRules {
    const char *workflow, *base, *folder;
    RfsmTexts writer, reviewer, protected, instructions, executables, test_files, manifests, copy,
        known_failures, hosts;
    RfsmPlanCommands setup, tests;
    const RfsmService *const *services;
    RfsmBudget budget;
    RfsmSecretRules secrets;
    RfsmCommitStyle commit;
    RfsmMergeRequest merge_request;
    const cJSON *floor;
    const RfsmInclude *include;

    const struct RfsmShared *shared; /* what `include` names, once that is trusted */
    RfsmBudget ceiling;              /* limits that no order can raise */
    const char *priority;
    RfsmBridgeRole bridge_writer, bridge_reviewer;
    const char *detected; /* the ecosystems that gave commands, if any did */
    size_t projects;      /* for how many the tests were detected */
    RfsmTexts notices;    /* for the card */
} RfsmRules;

extern const RfsmField rfsm_config_field;

/* Its commands have their folders as they were typed. */
RfsmRules *rfsm_config_parse(RfsmPool *pool, const char *text, const char *name, RfsmError **err);

/* A config laid over the one that it includes. */
RfsmRules *rfsm_config_extend(RfsmPool *pool, const RfsmRules *included, const RfsmRules *own);

/* What a plan has when nobody says otherwise: data/defaults.yaml. */
typedef struct RfsmDefaults {
    RfsmBudget budget;
    RfsmTexts protected, test_files, review_bridge;
} RfsmDefaults;
const RfsmDefaults *rfsm_config_defaults(void);

/* `writer` or `reviewer` in a policy or an order. Either member may be NULL. */
typedef struct RfsmRoleChoice {
    const char *agent;
    const RfsmAgentSettings *settings; /* NULL where only a name was given */
} RfsmRoleChoice;

/* From the checked value of such a key, or NULL. */
RfsmRoleChoice rfsm_config_role(RfsmPool *pool, const cJSON *value);

/* A required command, from a shell string or else an argv list. NULL if that is empty. `name` may
 * be NULL. */
RfsmPlanCommand *rfsm_config_command_new(RfsmPool *pool, const char *name, const char *shell,
                                         RfsmTexts argv);

/* The same from checked YAML: one of those, or a map with one as `run`. */
RfsmPlanCommand *rfsm_config_command(RfsmPool *pool, const cJSON *value);

/* One word as it would be typed at a shell, in quotes only if it needs them. g_free it. */
char *rfsm_config_quote(const char *word);

/* Refuses patterns in the list at `key` that are mistyped, and so would silently match nothing. */
bool rfsm_config_check_globs(const RfsmDocument *document, const char *key, RfsmError **err);

/* Refuses what is no pattern of hosts in the `hosts` of `owner`, which may be anything or NULL, and
 * gives the rest their usual spelling. */
bool rfsm_config_check_hosts(const RfsmDocument *document, const cJSON *owner, RfsmError **err);

/* Refuses a `version` that this build does not know, before any other key can be misread. */
const RfsmDocument *rfsm_config_parse_versioned(RfsmPool *pool, const RfsmField *field,
                                                const char *text, const char *name,
                                                RfsmError **err);

/* An embedded YAML file of states/plan/data. */
const cJSON *rfsm_config_table(RfsmPool *pool, const char *name);

/* A new list, never NULL: `list`, and then `items` but for repeats. */
RfsmTexts rfsm_config_merge(RfsmPool *pool, RfsmTexts list, RfsmTexts items);

/* Adds a line to a list of notices. */
#define RFSM_NOTICE(pool, notices, ...)                                                            \
    RFSM_APPEND(pool, notices, rfsm_pool_printf(pool, __VA_ARGS__))

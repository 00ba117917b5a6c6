#pragma once
/* Coding agents by name: their settings, and the form in which a plan seals them. */

#include "engine/base/table.h"

enum { RFSM_APPROVAL_TIMEOUT_MS = 5 * 60 * 1000 }; /* unless `approval_timeout` is set */

/* The table in agent.c says what each member means. */
typedef struct RfsmAgent {
    const char *key; /* in a map of agents */
    const char *name, *vendor;
    bool metered, priced;
    RfsmTexts notices;

    const char *provider, *program, *model, *effort, *sandbox, *approval_policy;
    RfsmTexts argv, args, pass_env, allow_tools, deny_tools, mcp_allow, hosts, fallback;
    RfsmMaybeBool unlisted_model, network_access, builtin_mcps, graph;
    RfsmMaybeInt approval_timeout;
} RfsmAgent;
extern const RfsmField RFSM_TABLE(RfsmAgent)[];

/* The same with only the second group: an entry under `agents` in the user's policy. A repository
 * can set none of it. */
typedef RfsmAgent RfsmAgentSettings;
#define rfsm_table_RfsmAgentSettings (rfsm_table_RfsmAgent + 5)

/* The agents that need no entry, best first, NULL-terminated. */
extern const char *const rfsm_agent_names[];

/* The predefined name that an alias such as "codex-cli" stands for; any other name as it is. */
const char *rfsm_agent_canonical(const char *name);

/* The entry for a canonical `name`, under that or an alias; or NULL. */
const RfsmAgentSettings *rfsm_agent_entry(const RfsmAgentSettings *const *agents, const char *name);

/* The agent as a plan seals it: its entry in `agents` (the user's map) under `overrides` (or NULL).
 * `priority` is the order's, or NULL; it gives the effort where nothing else does. Refuses an
 * unknown name, and a setting that the provider cannot honour. Does no I/O. */
RfsmAgent *rfsm_agent_resolve(RfsmPool *pool, const char *name,
                              const RfsmAgentSettings *const *agents,
                              const RfsmAgentSettings *overrides, const char *priority,
                              RfsmError **err);

/* A copy of a sealed agent with another model or effort; NULL keeps its own. It is checked again,
 * for a stored plan can hold whatever the table allows. */
RfsmAgent *rfsm_agent_vary(RfsmPool *pool, const RfsmAgent *agent, const char *model,
                           const char *effort, RfsmError **err);

/* The absolute path of a resolved agent's program, or NULL if it is not installed. g_free it. */
char *rfsm_agent_program(const RfsmAgent *agent);

/* Whether `name` is an agent that the user has, with its program installed. */
bool rfsm_agent_installed(const char *name, const RfsmAgentSettings *const *agents);

/* The agent to take when none is named: the first that is installed, and for a reviewer (with the
 * resolved `writer`; otherwise NULL) one from another vendor if there is one, else the writer's
 * own name. Fails, saying what to install, if there is none. Borrowed. */
const char *rfsm_agent_default(const RfsmAgentSettings *const *agents, const RfsmAgent *writer,
                               RfsmError **err);

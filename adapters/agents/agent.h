#pragma once
/* Coding agents by name: their settings, and the form in which a plan seals them. */

#include "engine/base/fields.h"

/* The keys of one entry under `agents` in the user's policy. A repository can set none of them. */
extern const RfsmField rfsm_agent_fields[];

/* That entry as an OBJECT: the `item` of the map `agents`. */
extern const RfsmField rfsm_agent_field;

/* The agents that need no entry, best first, NULL-terminated. */
extern const char *const rfsm_agent_names[];

/* The predefined name that an alias such as "codex-cli" stands for; any other name as it is. */
const char *rfsm_agent_canonical(const char *name);

/* The agent as a plan seals it: its entry in `agents` (the user's map, or NULL) under the settings
 * in `overrides` (or NULL), with these keys always present:
 *
 *   name, provider, vendor
 *   model, effort    null leaves the choice to the program
 *   metered          whether it reports what it spends
 *   priced           whether that includes the cost
 *   notices          what the card must say about it
 *
 * `priority` is the order's, or NULL; it gives the effort where nothing else does. Refuses an
 * unknown name, and a setting that the provider cannot honour. Does no I/O. */
cJSON *rfsm_agent_resolve(const char *name, const cJSON *agents, const cJSON *overrides,
                          const char *priority, RfsmError **err);

/* A copy of a resolved agent with another model or effort; NULL keeps its own. */
cJSON *rfsm_agent_vary(const cJSON *agent, const char *model, const char *effort, RfsmError **err);

/* The absolute path of a resolved agent's program, or NULL if it is not installed. g_free it. */
char *rfsm_agent_program(const cJSON *agent);

/* Whether `name` is an agent that the user has, with its program installed. */
bool rfsm_agent_installed(const char *name, const cJSON *agents);

/* The agent to take when none is named: the first that is installed, and for a reviewer (with the
 * resolved `writer`; otherwise NULL) one from another vendor if there is one, else the writer's
 * own name. Fails, saying what to install, if there is none. Borrowed. */
const char *rfsm_agent_default(const cJSON *agents, const cJSON *writer, RfsmError **err);

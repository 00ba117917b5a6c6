#pragma once
/* Agents that speak the Agent Client Protocol: acp.c talks to them, acp_home.c makes one ready, and
 * acp_agents.c has a row for each that is predefined. */

#include "adapters/agents/provider.h"

/* What is so for both roles, or for one. A word in which a {{name}} has no value is left out. */
typedef struct RfsmAcpRole {
    RfsmTexts args;       /* with {{model}} */
    RfsmTexts env;        /* NAME=value, with {{folder}} for the settings folder, and {{random}} */
    const char *settings; /* JSON, written with ' for ". The key * stands for each member. */
    /* What it would take code, orders or an address from, at the root of the checkout or after ~/.
     * A folder ends with a slash. It finds each empty. */
    RfsmTexts hidden;
} RfsmAcpRole;

/* What a predefined agent needs, beyond the members of its RfsmProvider. Any may be missing. */
struct RfsmAcpProfile {
    RfsmAcpRole both, writer, reviewer;
    const char *mode; /* the session's; one in which the program asks before it acts */

    const char *settings_file; /* in the settings folder: rfsm's settings, and those carried over */
    RfsmTexts own_settings;    /* the user's, in the personal folder or below ~/.config/ */
    RfsmTexts carried;         /* their keys that say which model to reach, and how */
    const char *env_file;      /* in the personal folder; it may hold the provider's variables */
    const char *model_key;     /* with this, a model must be named: by the agent, or by that key */
    const char *signed_in;     /* as `when` in RfsmProviderHost: there is a login */

    /* For a program that tells too little over the protocol: arguments, with {{session}}, that
     * print a list of one object. That has the conversation's totals as an RfsmUsage, and the
     * HTTP `status` with which its last request failed. */
    RfsmTexts tally;
};

bool rfsm_acp_furnish(RfsmTalk *talk, RfsmError **err);
char *rfsm_acp_login(RfsmTalk *talk, RfsmError **err);
cJSON *rfsm_acp_servers(const RfsmAgent *agent, RfsmError **err);
bool rfsm_acp_probe(RfsmTalk *talk, RfsmError **err);
bool rfsm_acp_call(RfsmTalk *talk, RfsmError **err);

/* Those of a row's `words` that can be filled in. */
RfsmTexts rfsm_acp_fill(const RfsmTalk *talk, RfsmTexts words);

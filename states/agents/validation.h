#pragma once
/* Validation runs: an agent asks for a command to be run where the tests run, on a throw-away copy.
 * They are for the reviewer of a `review` step, and for a writer whose tests run on an SSH target.
 *
 * The agent's sandbox gains nothing by them. An MCP server inside passes each request over a socket
 * to the process that drives the run, which checks it against the allowlists. */

#include "adapters/sandbox/sandbox.h"
#include "engine/run/call.h"

/* What an agent may ask for. */
typedef struct RfsmValidationTerms {
    bool reviews;    /* the copy is of the candidate, and not of the agent's own files */
    bool tests;      /* the plan's tests */
    bool commands;   /* commands of its own */
    RfsmTexts allow; /* the programs of those, or NULL for any */
} RfsmValidationTerms;
extern const RfsmField RFSM_TABLE(RfsmValidationTerms)[];

/* Serves the step's agent until `pool` is freed, which ends any run that is under way. It does
 * nothing if there is nothing that the agent may ask for. */
bool rfsm_validation_start(RfsmPool *pool, RfsmCall *call, RfsmError **err);

/* The folder of the step's socket, or NULL if it is not serving. */
const char *rfsm_validation_place(const RfsmCall *call);

/* Adds the server to `servers` (as under "mcpServers"; or NULL), and names the program that starts
 * it in $RFSM_VALIDATION_SERVER. */
void rfsm_validation_offer(const char *place, RfsmSandbox *sandbox, cJSON *servers);

/* The other end. For {"argv": [...]}, where no words mean the tests, it gives {"ok", "exit",
 * "timed_out", "output"}; for {}, the terms. */
cJSON *rfsm_validation_ask(const char *place, const cJSON *request, RfsmError **err);

#pragma once
/* Putting one agent to work in a sandbox, the same way for every provider. */

#include "adapters/agents/agent.h"
#include "adapters/sandbox/sandbox.h"

typedef struct RfsmTalk RfsmTalk;

/* Where an agent works. All of it must outlive the talk. */
typedef struct RfsmTalkPlace {
    const RfsmAgent *agent; /* resolved */
    bool writes;
    RfsmSandbox *sandbox; /* gains the agent's program, environment and settings folder */
    /* A host folder that stands in for the program's settings folder. Only conversations last in
     * it from one talk to the next, so an agent cannot leave itself a hook or a rule. */
    const char *folder;
    const cJSON *servers; /* MCP servers, as under "mcpServers" in .mcp.json; or NULL */
} RfsmTalkPlace;

typedef struct RfsmUsage {
    int64_t input, output, cache_read, cache_write; /* `input` is what was not cached */
} RfsmUsage;
extern const RfsmField RFSM_TABLE(RfsmUsage)[];

/* What counts against a budget: all but cache reads. */
int64_t rfsm_usage_tokens(const RfsmUsage *usage);

typedef struct RfsmTask {
    const char *prompt;
    const RfsmField *form; /* of the reply, or NULL for prose */
    const cJSON *request;  /* run, round, step, criteria: for a program that wants them as data */
    const char *session;   /* the conversation to continue, or NULL */
    const cJSON *totals;   /* the `totals` of that conversation's last answer */
    int64_t timeout_ms, max_tokens;
    double max_cost;
    const char *transcript; /* a file for the program's events, masked */

    /* How the agent reaches a person. `progress` gets what it says and does, masked. `hear` sets
     * *text (to g_free) if they have sent any. */
    void (*progress)(const char *text, void *user);
    bool (*approve)(const char *message, RfsmTexts items, int64_t timeout_ms, bool *granted,
                    void *user, RfsmError **err);
    bool (*hear)(char **text, void *user, RfsmError **err);
    void *user;
} RfsmTask;

typedef enum RfsmEnd {
    RFSM_END_FAILED,
    RFSM_END_DONE,
    RFSM_END_TIMED_OUT,
    RFSM_END_OVERSPENT,
    RFSM_END_MISMATCH, /* the program did not keep to the policy */
    /* From here on the call is not finished, and can be made again. */
    RFSM_END_RATE_LIMITED,
    RFSM_END_LOGGED_OUT,
    RFSM_END_OUTAGE,
    RFSM_END_NO_MODEL,
    RFSM_END_INTERRUPTED,
} RfsmEnd;

extern const char *const rfsm_end_names[];

/* Its texts are raw: mask them before they are kept or shown. */
typedef struct RfsmAnswer {
    RfsmEnd end;
    char *problem; /* why, unless it is done */
    char *reply, *errors;
    char *session;        /* NULL if no conversation began */
    cJSON *policy;        /* {setting: {value, level}}; a level is requested, encoded or verified */
    bool counted, priced; /* whether `usage` and `cost` are known */
    RfsmUsage usage;      /* of this call alone */
    double cost;
    cJSON *totals;     /* the conversation's running totals, where the program keeps them */
    int64_t resets_at; /* when its limit ends, in ms since 1970, if the program gives a number */
    bool read_only;    /* of a probe */
    int unheard;       /* texts from `hear` that the agent has not acknowledged */
} RfsmAnswer;

/* Whether the call has failed because its conversation no longer fits the model. */
bool rfsm_answer_is_overfull(const RfsmAnswer *answer);

void rfsm_answer_clear(RfsmAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmAnswer, rfsm_answer_clear)

/* The path of the agent's program (g_free it). Fails, with the remedy, if it is missing. */
char *rfsm_talk_program(const RfsmAgent *agent, RfsmError **err);

/* Freeing the pool ends the talk, and removes the copy of the login. */
RfsmTalk *rfsm_talk_new(RfsmPool *pool, const RfsmTalkPlace *place, RfsmError **err);

/* None of the next three calls a model. */

/* What the program says its version is; g_free it. */
char *rfsm_talk_version(RfsmTalk *talk, RfsmError **err);

/* How it signs in (g_free it). Fails, with the remedy, if it cannot. */
char *rfsm_talk_login(RfsmTalk *talk, RfsmError **err);

/* Has the program confirm the policy: the answer is done or a mismatch. `read_only` says that the
 * program showed that it cannot write by itself, whatever the sandbox allows. */
bool rfsm_talk_probe(RfsmTalk *talk, RfsmAnswer *answer, RfsmError **err);

/* One call. The answer holds what was spent even if this fails. */
bool rfsm_talk_call(RfsmTalk *talk, const RfsmTask *task, RfsmAnswer *answer, RfsmError **err);

/* Another in the place of the one that gave `answer`, which then holds what both have spent. */
bool rfsm_talk_call_again(RfsmTalk *talk, const RfsmTask *task, RfsmAnswer *answer,
                          RfsmError **err);

/* The names of the variables of rfsm's environment that reach this agent. */
RfsmTexts rfsm_talk_variables(RfsmPool *pool, const RfsmAgent *agent);

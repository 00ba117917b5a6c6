#pragma once
/* A step's calls to its agent. Each leaves a note of kind `call`, and its prompt, transcript and
 * reply under calls/ in the run's folder. A finished call is not made again on resume. */

#include "engine/run/call.h"
#include "states/record/record.h"

/* The parameters that every step with an agent takes. */
#define RFSM_AGENT_PARAMS                                                                          \
    {"agent", RFSM_TYPE_TEXT, "The agent to call, in place of the role's."},                       \
        {"model", RFSM_TYPE_TEXT, "The model, in place of the agent's."},                          \
        {"effort", RFSM_TYPE_TEXT, "The reasoning effort, in place of the agent's."},              \
        {"timeout", RFSM_TYPE_DURATION, "A deadline for each call, within the budget's."},         \
        {"prompt", RFSM_TYPE_TEXT, "The prompt, with {{placeholders}}."},                          \
        {"prompt_file", RFSM_TYPE_TEXT, "A file that holds the prompt."},                          \
    {                                                                                              \
        "instructions", RFSM_TYPE_TEXT, "Text to add to the prompt, such as a reviewer's focus."   \
    }

/* Whether a `call` note is of a call that came to an end of its own, and stands. */
bool rfsm_agent_call_is_finished(const RfsmCallNote *note);

/* Whether the budget has room for another call. */
bool rfsm_agent_call_can_afford(const RfsmCall *call);

/* Whether there is steering that this call has not had, and another call can be made for it. */
bool rfsm_agent_call_is_behind(RfsmCall *call, const RfsmCallNote *note);

/* One call to the writer, which continues its conversation. RFSM_REPORTED means that the step's
 * latest `call` note is of a finished call. If neither the agent nor a fallback can be used, the
 * run pauses. */
RfsmEnding rfsm_agent_call_writer(RfsmCall *call, const char *prompt, RfsmError **err);

/* What a read-only agent is asked for. */
typedef struct RfsmInquiry {
    const char *prompt;
    const RfsmField *form; /* of the reply */
    /* Reads a reply into the call's pool, or says what is wrong with it. */
    const void *(*read)(const RfsmCall *call, const char *reply, const RfsmField *form,
                        RfsmError **err);
    RfsmMaybeInt heard; /* how many `steer` notes the prompt has, if the step takes steering */
    bool own_words;     /* a reply that is copied from the prompt will not do */
} RfsmInquiry;

/* A `read` that gives the reply's JSON. */
const void *rfsm_agent_call_read_json(const RfsmCall *call, const char *reply,
                                      const RfsmField *form, RfsmError **err);

/* Puts the question, in a clean checkout of the candidate, and once more if the reply will not do.
 * On RFSM_REPORTED either *value is set, or *problem says why not. After a note of kind `answer`,
 * it starts anew. */
RfsmEnding rfsm_agent_call_reader(RfsmCall *call, const RfsmInquiry *question, const void **value,
                                  const char **problem, RfsmError **err);

#pragma once
/* Following a program that prints one JSON event a line, and holding it to the task's limits. */

#include <stdio.h>

#include "adapters/agents/provider.h"

typedef struct RfsmStream RfsmStream;

struct RfsmStream {
    RfsmTalk *talk;
    const char *input;
    bool converse;            /* standard input stays open for the messages below */
    int64_t stall_ms;         /* how long on_event may wait for a person */
    const char *const *noise; /* events with one of these near their start are not transcribed */
    size_t noise_bytes;       /* how near, if not within a few words */
    void (*on_event)(RfsmStream *stream, const cJSON *event);
    void (*on_tick)(RfsmStream *stream); /* optional */
    /* Optional: asks the program to stop its work, and says whether its final event is worth a
     * moment's wait. A program that has this owes nothing after that event. */
    bool (*cancel)(RfsmStream *stream);
    void *state; /* the provider's */

    /* For the callbacks to set. */
    bool finished;      /* the final event has come; a program that then lingers is ended */
    RfsmEnd trouble;    /* what the program is retrying after, if anything */
    RfsmError *failure; /* ends the program, and the call with it */
    int64_t deadline_us;

    int64_t id; /* of the last request; that in `input` has 0 */

    /* Private. */
    RfsmChild *child;
    FILE *transcript;
    int64_t heard_us, synced_us, cancelled_us, finished_us;
    int refusals;
};

/* Takes `argv`. Afterwards the answer has its end: done only if the final event came, no problem
 * was recorded, and the program did not exit with a failure. */
bool rfsm_stream_run(RfsmStream *stream, GStrvBuilder *argv, RfsmError **err);

/* JSON-RPC. Each takes its last argument. A NULL `result` says that the method is unknown. */
void rfsm_stream_request(RfsmStream *stream, const char *method, cJSON *params);
void rfsm_stream_notify(RfsmStream *stream, const char *method, cJSON *params);
void rfsm_stream_respond(RfsmStream *stream, const cJSON *request, cJSON *result);

/* Whether a person grants this within `stall_ms`, which does not count against the deadline. */
bool rfsm_stream_approve(RfsmStream *stream, const char *message, GStrvBuilder *items);

/* Sets `finished`, and closes the input of a program that converses. */
void rfsm_stream_finish(RfsmStream *stream);

/* A request to the model failed with this HTTP status, and the program will try again. */
void rfsm_stream_retry(RfsmStream *stream, int64_t status);

/* The model has answered, and is now doing this. Either may be NULL. */
void rfsm_stream_progress(RfsmStream *stream, const char *verb, const char *object);

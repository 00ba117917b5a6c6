#pragma once
/* Many orders at once. Each run still has a process of its own. */

#include "states/plan/plan.h"

enum { RFSM_QUEUE_MAX_ORDERS = 900 }; /* each holds a file open while it waits */

/* The order files among `paths`; a folder stands for its Markdown files, in the order of their
 * names, with 2 before 10. */
GStrv rfsm_queue_orders(char *const *paths, RfsmError **err);

/* One order. The table in queue.c says what each member means. */
typedef struct RfsmQueued {
    const char *key, *name;
    const RfsmPlan *plan;
    const char *run;
    bool delivered, later;
    RfsmTexts after;
    const char *held; /* why it got no run; not in the table */
} RfsmQueued;

typedef struct RfsmQueue {
    const RfsmQueued *const *orders; /* each after those that it builds on */
    const char *channel;
    int64_t jobs;
    RfsmMaybeInt patience;
} RfsmQueue;
extern const RfsmField RFSM_TABLE(RfsmQueue)[];

/* Seals the orders at `paths` under the options of `request`. With `stack`, each builds on the one
 * before it. One that builds on an order outside the queue needs that to be delivered. */
RfsmQueue *rfsm_queue_seal(RfsmPool *pool, const RfsmRequest *request, RfsmTexts paths, bool stack,
                           RfsmError **err);

/* The plan of the request's one order, from the deliveries of those that it builds on. */
const RfsmPlan *rfsm_queue_seal_one(RfsmPool *pool, const RfsmRequest *request, RfsmError **err);

/* The queue's runs for these keys, which have been delivered. */
RfsmTexts rfsm_queue_runs(RfsmPool *pool, const RfsmQueue *queue, RfsmTexts keys);

/* For an order that builds on the runs `below`: sets `run` to one that makes a new run needless.
 * That is one that has `delivered` this text of the order there, or else an unfinished one of this
 * very plan. Unless it is delivered, `plan` gets its base. */
bool rfsm_queue_find(RfsmPool *pool, RfsmQueued *queued, RfsmTexts below, RfsmError **err);

/* Gives a run to each order that can start now, and approves its card if the queue's was. */
bool rfsm_queue_start(RfsmPool *pool, const RfsmQueue *queue, RfsmError **err);

/* Drives the runs, `jobs` at a time, and starts each later order once those that it builds on are
 * delivered. A failure holds back only what builds on it. In place, each order starts from the
 * folder as the last has left it, and a run that waits holds back all. So do runs that have
 * slept for all their patience in vain. `tell` is called when a run falls asleep and when it is
 * over, with what its process said if that could not drive it. */
typedef void RfsmQueueNews(const char *run, const char *problem);
bool rfsm_queue_drive(RfsmPool *pool, const RfsmQueue *queue, RfsmQueueNews *tell, RfsmError **err);

/* The same in a process of its own, for a queue that has been started. */
bool rfsm_queue_detach(RfsmPool *pool, const RfsmQueue *queue, RfsmError **err);

#pragma once
/* Many orders at once. Each run still has a process of its own. */

#include "engine/base/json.h"

enum { RFSM_QUEUE_MAX_ORDERS = 900 }; /* each holds a file open while it waits */

/* The order files among `paths`; a folder stands for its Markdown files, in the order of their
 * names, with 2 before 10. */
GStrv rfsm_queue_orders(char *const *paths, RfsmError **err);

/* Sets *run to the run that makes a new one of this plan needless: one that delivered this text
 * of the order on this base, on its branch or into its folder; or else an unfinished one of this
 * very plan. NULL if there is none. g_free it. */
bool rfsm_queue_find_earlier(const cJSON *plan, char **run, bool *delivered, RfsmError **err);

/* Resumes the runs in order, `jobs` at a time, going on past failures. `done` is called for each,
 * one call at a time, with what its process said if that could not drive it. */
typedef void RfsmQueueDone(const char *run, const char *problem, void *user);
bool rfsm_queue_drive(char *const *runs, int jobs, RfsmQueueDone *done, void *user,
                      RfsmError **err);

/* Seals `plan`, unless there is an `earlier` run of it, and approves its card if that has been
 * done by `channel` (or NULL). Gives the run; g_free it. */
char *rfsm_queue_start(const cJSON *plan, const char *earlier, const char *channel,
                       RfsmError **err);

bool rfsm_queue_is_in_place(const cJSON *plan);

/* Runs approved in-place plans one by one, each from the folder as those before it have left it, so
 * that what is tested is what the folder gets. It stops at a run that waits. Adds each to `runs`.
 */
bool rfsm_queue_chain(const cJSON *plans, const char *channel, GStrvBuilder *runs,
                      RfsmQueueDone *done, void *user, RfsmError **err);

#pragma once
/* The folders that are kept between a project's runs, within the policy's `keep`. A run works with
 * what it has taken or copied, so anything here can go at any time. Nothing here can fail a run. */

#include "states/record/plan.h"

/* Moves the newest entry called `name` to the path `to`, if there is one. */
void rfsm_shelf_take(const RfsmPlan *plan, const char *name, const char *to);

/* Moves the folder `from`, which takes `bytes` of disk, there. The oldest entries make room. */
void rfsm_shelf_put(const RfsmPlan *plan, const char *name, const char *from, int64_t bytes);

/* The same for folders whose files never change: both sides keep them, as hard links. The entry to
 * borrow is the one last used whose name starts with `prefix`. An entry replaces its namesakes. */
bool rfsm_shelf_borrow(const RfsmPlan *plan, const char *prefix, const char *to);
void rfsm_shelf_lend(const RfsmPlan *plan, const char *name, const char *from);

void rfsm_shelf_drop(const RfsmPlan *plan, const char *prefix);

/* Removes all that is kept, of every project. */
bool rfsm_shelf_clear(RfsmError **err);

/* Makes the folder `to`, with a hard link for each file in `from`. */
bool rfsm_folder_link(const char *from, const char *to, RfsmError **err);

/* Removes a folder in a process of its own. */
bool rfsm_folder_remove_later(const char *path, RfsmError **err);

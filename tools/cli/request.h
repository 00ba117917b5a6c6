#pragma once
/* The options that say what to run, for every command that seals a plan. */

#include "tools/cli/cli.h"
#include "tools/ops/queue.h"

extern const GOptionEntry rfsm_cli_request_options[];

/* Whether any of them was given. */
bool rfsm_cli_request_given(void);
bool rfsm_cli_request_stacks(void); /* whether --stack was */

/* The plan of the order at `path` ("-" is standard input), or for NULL of -m, under those options.
 */
const RfsmPlan *rfsm_cli_seal(RfsmPool *pool, const char *path, RfsmError **err);

/* Whether these arguments are several orders, or a folder; and the same for those. One bad order
 * gives no queue. */
bool rfsm_cli_names_queue(char *const *paths);
RfsmQueue *rfsm_cli_seal_queue(RfsmPool *pool, char *const *paths, RfsmError **err);

#pragma once
/* What the page's script asks for. Each gives JSON that the caller owns. `pieces` in it is HTML for
 * the elements with that `data-piece`. */

#include "engine/base/pool.h"
#include "tools/web/http.h"

typedef cJSON *RfsmRoute(RfsmPool *pool, RfsmHttpRequest *request, RfsmError **err);

/* Each second: the list, and what has changed of the run that is open. */
RfsmRoute rfsm_web_view;

/* Less often: what has become of that run outside its log, which can take a forge's time. */
RfsmRoute rfsm_web_onward;

/* A round's change, or one file of a change. */
RfsmRoute rfsm_web_change;

RfsmRoute rfsm_web_stats, rfsm_web_setup, rfsm_web_act;

/* Moves what `html` holds into a piece of the answer. */
void rfsm_web_put(cJSON *answer, const char *piece, GString *html);

/* The query's value for `name`; NULL if it is absent or empty. */
const char *rfsm_web_param(const RfsmHttpRequest *request, const char *name);

/* Puts the list of runs that the query asks for. */
bool rfsm_web_list(RfsmPool *pool, const RfsmHttpRequest *request, cJSON *answer, RfsmError **err);

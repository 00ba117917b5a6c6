#pragma once
/* Work orders, from the first draft to the sealed plan, and the trust that sealing needs. */

#include "states/plan/plan.h"
#include "states/plan/trust.h"

/* The text of an order drafted from the issue at `url`, on a forge of the user's policy. */
const char *rfsm_orders_from_issue(RfsmPool *pool, const char *url, const char **title,
                                   RfsmError **err);

/* The text of the order on standard input. */
const char *rfsm_orders_from_input(RfsmPool *pool, RfsmError **err);

/* The order in `text`, unless sealing would refuse its form. */
const RfsmOrder *rfsm_orders_read(RfsmPool *pool, const char *text, RfsmError **err);

/* The plan of what is asked, with rfsm's own actions. It starts nothing. */
RfsmPlan *rfsm_orders_seal(RfsmPool *pool, const RfsmRequest *request, RfsmError **err);

/* Shows `agree` what the project around the working folder asks for at `base` (NULL is the usual
 * one), and grants it all if that says so. Gives the requests as they then stand, or NULL. */
RfsmTrustRequests rfsm_orders_trust(RfsmPool *pool, const char *base,
                                    bool (*agree)(RfsmTrustRequests requests), RfsmError **err);

/* Takes back all that this project was granted, and gives its root. g_free it. */
char *rfsm_orders_distrust(RfsmError **err);

#pragma once
/* The card: all that a person approves, on one screen. */

#include "states/record/plan.h"

typedef struct RfsmCard {
    const RfsmPlan *plan;
    const char *digest; /* of the plan */
    int version;        /* of the order's text, from 1; 0 if it is not known */
    int64_t expires_ms; /* when its approval lapses, since 1970; 0 if it has none yet */
    bool later;         /* the run will start from deliveries that are still to come */
} RfsmCard;

typedef struct RfsmCardRow {
    const char *key, *value; /* its label; clean text, which may have several lines */
} RfsmCardRow;

/* The title comes first. Nothing is left out here for lack of room. */
const RfsmCardRow *const *rfsm_card_rows(RfsmPool *pool, const RfsmCard *card);

/* The card as plain text, ending with a newline. For several plans, what they share is shown
 * once. g_free it. */
char *rfsm_card_text(const RfsmCard *cards, size_t count);

/* The row `Calls`, as {"all", "writer"}; NULL if they cannot be counted. The caller owns it. */
cJSON *rfsm_card_calls(const RfsmPlan *plan);

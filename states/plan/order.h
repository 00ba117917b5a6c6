#pragma once
/* Work orders: optional front matter, and a text with acceptance criteria. */

#include "states/plan/config.h"

enum { RFSM_ORDER_MAX_BYTES = 4 << 20, RFSM_ORDER_MAX_CRITERIA = 1000 };

/* The front matter. The table in front.c says what each member means. */
typedef struct RfsmFront {
    const char *title, *source_id, *priority, *workflow, *base, *branch, *holdout;
    RfsmTexts after, scope, changes_tests, known_failures;
    RfsmBudget budget;
    RfsmRoleChoice writer, reviewer;
} RfsmFront;
extern const RfsmField rfsm_order_field;

typedef struct RfsmParsedOrder {
    RfsmOrder order; /* with no `path`; its text lacks the front matter */
    RfsmFront front;
    RfsmTexts notices;
} RfsmParsedOrder;

/* Refuses an order with no criteria, with open questions or with a template's blanks. `name` serves
 * messages. */
RfsmParsedOrder *rfsm_order_parse(RfsmPool *pool, const char *text, const char *name,
                                  RfsmError **err);

/* The same for a job given in a few words. With no `accept`, `message` is the one criterion. */
RfsmParsedOrder *rfsm_order_from_message(RfsmPool *pool, const char *message, RfsmTexts accept,
                                         RfsmError **err);

/* The criteria that an outside text would have as an order, or else its checklist, for a draft. */
RfsmTexts rfsm_order_find_criteria(RfsmPool *pool, const char *text);

/* Adds criteria to an order that has been read, and to its text. `accept` may be NULL. */
bool rfsm_order_accept(RfsmPool *pool, RfsmOrder *order, RfsmTexts accept, RfsmError **err);

/* A new order for a person to fill in; as it stands it is refused. `title` may be NULL. g_free it.
 */
char *rfsm_order_template(const char *title);

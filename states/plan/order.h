#pragma once
/* Work orders: Markdown with optional front matter and a list of acceptance criteria. */

#include "engine/base/fields.h"

enum { RFSM_ORDER_MAX_BYTES = 4 << 20, RFSM_ORDER_MAX_CRITERIA = 1000 };

/* The front matter. */
extern const RfsmField rfsm_order_field;

/* {"title", "text", "criteria": [{"id", "text"}], "front": {...}, "notices": [text]}. `text` is
 * the order without its front matter. Refuses an order with no criteria, with open questions or
 * with a template's blanks. `name` serves messages. The caller owns the result. */
cJSON *rfsm_order_parse(const char *text, const char *name, RfsmError **err);

/* The same for a job given in a few words. With no `accept`, `message` is the one criterion. */
cJSON *rfsm_order_from_message(const char *message, const char *const *accept, RfsmError **err);

/* A new order for a person to fill in; as it stands it is refused. `title` may be NULL. g_free it.
 */
char *rfsm_order_template(const char *title);

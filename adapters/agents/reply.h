#pragma once
/* Reading the JSON that an agent was asked to reply with. */

#include "engine/base/fields.h"

/* The object in `text`, bare or as its last fenced block, checked against `field`. The error says
 * what is wrong in words that can be put to the agent. */
cJSON *rfsm_reply_read(const char *text, const RfsmField *field, RfsmError **err);

/* Fails if that object stands in `prompt` too. It is then a quotation, perhaps of the writer. */
bool rfsm_reply_is_own(const char *text, const char *prompt, RfsmError **err);

/* The JSON Schema of `field` in the plain form that models are held to; NULL for NULL. With
 * `strict`, as OpenAI demands, every key is required, and an optional one may be null. */
cJSON *rfsm_reply_schema(const RfsmField *field, bool strict);

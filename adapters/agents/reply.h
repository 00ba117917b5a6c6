#pragma once
/* Reading the JSON that an agent was asked to reply with. */

#include "engine/base/fields.h"

/* A reviewer's verdict, as an OBJECT. */
extern const RfsmField rfsm_verdict_field;

/* The object in `text`, bare or as its last fenced block, checked against `field`. The error says
 * what is wrong in words that can be put to the agent. */
cJSON *rfsm_reply_read(const char *text, const RfsmField *field, RfsmError **err);

/* The same for a verdict, which must also judge each of `criteria` once, with evidence. */
cJSON *rfsm_reply_verdict(const char *text, const cJSON *criteria, RfsmError **err);

/* The JSON Schema of `field` in the plain form that models are held to; NULL for NULL. With
 * `strict`, as OpenAI demands, every key is required, and an optional one may be null. */
cJSON *rfsm_reply_schema(const RfsmField *field, bool strict);

#pragma once
/* A step's `outputs`: the form that an answer must have, and its way into the log and the facts. */

#include "engine/run/call.h"

/* The parameters of a step that has them. */
#define RFSM_OUTPUT_PARAMS(needed)                                                                 \
    {"outputs", RFSM_TYPE_MAP, "The answers, by name: bool, int, text, list, or the values.",      \
     .required = (needed), .item = &(const RfsmField){.type = RFSM_TYPE_ANY}},                     \
        {"fallback", RFSM_TYPE_MAP,                                                                \
         "Their values if no valid answer comes. Without it, that fails.",                         \
         .item = &(const RfsmField){.type = RFSM_TYPE_ANY}},                                       \
    {                                                                                              \
        "about", RFSM_TYPE_ENUM, "Facts about the order last; those about the change go with it.", \
            .values = RFSM_STRINGS("change", "order")                                              \
    }

/* Its integers go from `least` to 2147483647. */
const RfsmField *rfsm_outputs_form(const RfsmCall *call, int64_t least);

/* Notes `answer`, which has that form. For NULL it notes the step's `fallback` or, if there is
 * none, fails with `problem`. */
bool rfsm_outputs_note(RfsmCall *call, const cJSON *answer, const char *problem, const char *hint,
                       RfsmError **err);

/* The `derive` of those facts, from the step's last answer. */
void rfsm_outputs_derive(const RfsmTrail *trail, cJSON *facts);

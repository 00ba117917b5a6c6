#pragma once
/* Whether runs can work here, with a remedy for each thing that stands in the way. */

#include "engine/base/json.h"

typedef struct RfsmDoctor {
    const char *folder; /* in the project; NULL is the working folder */
    const char *target; /* check only this target, and try the tests there; NULL checks all */
    bool tests;         /* also run the project's set-up and tests, which executes its code */
    /* Optional: told of each check as it ends, and of each command as it starts. */
    void (*checked)(const cJSON *check, void *user);
    void (*progress)(const char *line, void *user);
    void *user;
} RfsmDoctor;

/* {"ok", "checks": [{"name", "status", "detail", "hint", "output"}]}. A status is `ok`, `warning`
 * or `failed`, and `ok` is false if any check failed. Calls no model. Fails only if interrupted. */
cJSON *rfsm_doctor_examine(const RfsmDoctor *doctor, RfsmError **err);

#pragma once
/* What a workflow may say, and workflows/defaults.yaml says for one that does not. `sealed` is
 * that of rfsm_workflow_sealed(), or NULL for the defaults alone. Texts are borrowed. */

#include "engine/base/json.h"

/* The kinds of failure: the keys of `failures`. */
#define RFSM_FAILURE_ERROR "error"
#define RFSM_FAILURE_BREACH "policy_breach"

const cJSON *rfsm_defaults(void);

/* A log names a kind of failure by its default reason, so that it replays under any workflow. */
const char *rfsm_failure_name(const char *kind);

/* The workflow's reason for the failure of that name. NULL names an error. */
const char *rfsm_failure_reason(const cJSON *sealed, const char *name);

/* The `means` or the `next` of a reason, or NULL. It is outside text. */
const char *rfsm_reason_text(const cJSON *sealed, const char *reason, const char *key);

/* How long an approval of the plan holds: never longer than the default. */
int64_t rfsm_approval_ms(const cJSON *sealed);
char *rfsm_approval_text(const cJSON *sealed); /* "24 hours", "1h30m". g_free it */

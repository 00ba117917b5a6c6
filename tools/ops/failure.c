#include "tools/ops/failure.h"

#include "adapters/secrets/secrets.h"

cJSON *rfsm_failure_json(const RfsmError *error, bool masked)
{
    g_autofree char *message = masked ? rfsm_secrets_mask(error->message, -1) : NULL;
    RfsmError shown = *error;
    shown.message = message ? message : error->message;
    cJSON *json = cJSON_CreateObject();
    rfsm_json_put(json, "error", rfsm_error_json(&shown));
    return json;
}

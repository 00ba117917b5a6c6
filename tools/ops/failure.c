#include "tools/ops/failure.h"

#include "adapters/secrets/secrets.h"
#include "engine/run/event.h"

cJSON *rfsm_failure_json(const RfsmError *error, bool masked)
{
    g_autofree char *message = masked ? rfsm_secrets_mask(error->message, -1) : NULL;
    cJSON *json = cJSON_CreateObject();
    RfsmStoredError stored = rfsm_stored_error(error);
    stored.message = rfsm_or(message, stored.message);
    rfsm_json_put(json, "error", RFSM_WRITE(RfsmStoredError, &stored));
    return json;
}

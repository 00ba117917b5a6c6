#include "tools/ops/validation.h"

const RfsmValidationTerms *rfsm_validation_terms(RfsmPool *pool, const char *place, RfsmError **err)
{
    g_autoptr(cJSON) nothing = cJSON_CreateObject();
    cJSON *terms = rfsm_pool_json(pool, rfsm_validation_ask(place, nothing, err));
    return terms ? RFSM_READ(pool, RfsmValidationTerms, terms, err) : NULL;
}

cJSON *rfsm_validation_run(const char *place, RfsmTexts argv, RfsmError **err)
{
    g_autoptr(cJSON) request = cJSON_CreateObject();
    rfsm_json_put(request, "argv", rfsm_json_from_strv(argv ? argv : RFSM_EMPTY));
    return rfsm_validation_ask(place, request, err);
}

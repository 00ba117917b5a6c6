#include "tools/ops/validation.h"

#include "states/agents/validation.h"

RfsmTexts rfsm_validation_programs(RfsmPool *pool, const char *place, RfsmError **err)
{
    g_autoptr(cJSON) nothing = cJSON_CreateObject();
    g_autoptr(cJSON) terms = rfsm_validation_ask(place, nothing, err);
    return terms ? rfsm_pool_texts(pool, rfsm_json_to_strv(rfsm_json_get(terms, "allow"))) : NULL;
}

cJSON *rfsm_validation_run(const char *place, RfsmTexts argv, RfsmError **err)
{
    g_autoptr(cJSON) request = cJSON_CreateObject();
    rfsm_json_put(request, "argv", rfsm_json_from_strv(argv));
    return rfsm_validation_ask(place, request, err);
}

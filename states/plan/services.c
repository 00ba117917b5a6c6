#include "states/plan/services.h"

#include <string.h>

#include "engine/base/pool.h"

bool rfsm_config_check_services(const RfsmDocument *document, RfsmError **err)
{
    const cJSON *services = rfsm_json_get(document->root, "services");
    RFSM_JSON_EACH (service, services) {
        RFSM_EACH (key, RFSM_STRINGS("name", "run", "ready")) {
            const char *text = rfsm_json_text_or(service, key, "");
            if (!text[strspn(text, " \t\n")])
                return rfsm_document_fail(document, service, err, "fill it in",
                                          "a service's '%s' is empty", key);
        }
        const char *name = rfsm_json_text(service, "name");
        for (const cJSON *other = services->child; other != service; other = other->next)
            if (rfsm_json_is(other, "name", name))
                return rfsm_document_fail(document, service, err, "rename one of them",
                                          "two services are named '%.60s'", name);
    }
    return true;
}

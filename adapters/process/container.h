#pragma once
/* Containers, through podman or docker. */

#include "adapters/process/sandbox.h"

/* Makes a sandbox one whose programs run in a container of `settings` (see policy.h), with nothing
 * mounted but the host folder `checkout`; on a target, the checkout there. The image is looked up
 * now and used by its digest, which `container.digest` holds. It is never pulled. */
bool rfsm_container_enter(RfsmSandbox *sandbox, const cJSON *settings, const char *checkout,
                          RfsmError **err);

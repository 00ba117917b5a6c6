#pragma once
/* What a field table cannot say of a config's `services`. */

#include "engine/base/yaml.h"

/* Refuses an empty value and a repeated name, in a document that has passed its table. */
bool rfsm_config_check_services(const RfsmDocument *document, RfsmError **err);

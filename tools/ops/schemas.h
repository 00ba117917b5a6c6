#pragma once
/* The JSON Schema of each of rfsm's formats, made from the tables that check them. */

#include "engine/base/json.h"

GStrv rfsm_schemas_names(void);

cJSON *rfsm_schemas_get(const char *name, RfsmError **err);

/* Writes NAME.schema.json for every format. */
bool rfsm_schemas_write(const char *folder, RfsmError **err);

/* The stored formats as Markdown: docs/reference.md. g_free it. */
char *rfsm_schemas_reference(void);

#pragma once
/* What a workflow's command can read of its run, as files. docs/workflows.md lists them. */

#include "engine/run/call.h"

/* Makes the folder, which lasts as long as the call. `paths` are those that are changed. */
const char *rfsm_input_write(RfsmCall *call, RfsmTexts paths, RfsmError **err);

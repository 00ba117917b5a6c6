#pragma once
/* Publishing and CI, as plain text. g_free the results. */

#include "engine/base/json.h"

/* What rfsm_publish_preview() gives. */
char *rfsm_view_preview(const cJSON *preview);

/* What rfsm_ci_read() gives, with the next command to type. */
char *rfsm_view_ci(const cJSON *ci);

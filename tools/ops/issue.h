#pragma once
/* From an issue on a forge of the user's policy to a work order. */

#include "engine/base/error.h"

/* The text of a work order drafted from the issue at `url`. Sets *title. g_free both. */
char *rfsm_issue_draft(const char *url, char **title, RfsmError **err);

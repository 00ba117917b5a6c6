#pragma once
/* Publishing and CI, as plain text. g_free the results. */

#include "states/record/notes.h"

char *rfsm_view_preview(const RfsmOutgoingNote *preview);

/* What rfsm_ci_read() gives, with the next command to type. */
char *rfsm_view_ci(const RfsmCiNote *ci);

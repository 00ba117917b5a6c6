#pragma once
/* A run's progress on standard error: plain lines and, on a terminal, one more that is redrawn. */

#include "engine/base/error.h"

/* rfsm_drive_resume(), showing that progress. */
bool rfsm_live_resume(const char *run, RfsmError **err);

/* Whether `fd` is a terminal that takes escape sequences. */
bool rfsm_live_can_draw(int fd);

#pragma once
/* Events, told as lines of a story. */

#include "engine/run/event.h"

typedef enum RfsmTelling {
    RFSM_TELL_BRIEFLY, /* while a run goes on */
    RFSM_TELL_FULLY,   /* for `log` and `replay`: every event, with rows, guards and their values */
} RfsmTelling;

/* One line of clean text, or NULL for an event that a brief telling leaves out. Moves start at
 * the margin; all else is indented. g_free it. */
char *rfsm_story_line(const RfsmEvent *event, RfsmTelling telling);

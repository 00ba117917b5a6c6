#pragma once
/* The first and last lines of a stream of any length, in bounded memory. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct RfsmCapture {
    GString *text; /* the caller's */
    size_t keep;   /* 0 keeps all */
    uint64_t dropped;
} RfsmCapture;

void rfsm_capture_add(RfsmCapture *capture, const char *bytes, size_t length);

/* Leaves about `keep` bytes in `text`, with a line that says how many are missing. True if any
 * are. */
bool rfsm_capture_finish(RfsmCapture *capture);

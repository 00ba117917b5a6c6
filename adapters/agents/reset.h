#pragma once
/* When a limit ends, from the words in which a program or its vendor has refused. */

#include <glib.h>
#include <stdint.h>

/* In milliseconds since 1970, or 0 if `text` states no time after `now_ms`. `zone` is the
 * program's; if that is NULL, a time that names no zone is not read. */
int64_t rfsm_reset_read(const char *text, int64_t now_ms, GTimeZone *zone);

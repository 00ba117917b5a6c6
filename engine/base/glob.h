#pragma once
/* Path patterns with gitignore's rules. Paths are relative to the root and name files. */

#include "engine/base/pool.h"

/* Whether `pattern` matches the file or a folder above it. */
bool rfsm_glob_match(const char *pattern, const char *path);

/* The same for a list of patterns: the last match decides, and `!` takes a match back. */
bool rfsm_glob_match_list(RfsmTexts patterns, const char *path);

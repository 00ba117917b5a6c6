#pragma once
/* Path patterns with gitignore's rules. Paths are relative to the root and name files. */

#include "engine/base/pool.h"

/* Whether `pattern` matches the file or a folder above it. */
bool rfsm_glob_match(const char *pattern, const char *path);

/* The pattern that matches just this path, from the root. */
const char *rfsm_glob_literal(RfsmPool *pool, const char *path);

/* rfsm_glob_match() for a list of patterns: the last match decides, and `!` takes a match back. */
bool rfsm_glob_match_list(RfsmTexts patterns, const char *path);

#pragma once
/* Outside text made fit to show, and small conversions. Results are the caller's to g_free. */

#include <stdint.h>

#include "engine/base/json.h"

/* Valid UTF-8 with no terminal escape, no direction override and no control character but tab
 * and newline. A negative `length` means a NUL-terminated string. */
char *rfsm_text_clean(const char *bytes, gssize length);

/* Text in which what cannot be seen, or changes how the rest is seen, is spelled out: <U+202E>, and
 * <0xFF> for a byte that is not UTF-8. The control characters in `kept` stay. */
char *rfsm_text_reveal(const char *bytes, size_t length, const char *kept);

/* Clean text of at most about `limit` bytes: the start and, mostly, the end, with a line between
 * them that says what was cut. Mask secrets first, so that the cut cannot split one. */
char *rfsm_text_excerpt(const char *bytes, gssize length, size_t limit);

/* Clean text on one line of at most `width` characters. NULL is empty. */
char *rfsm_text_line(const char *text, size_t width);

/* Appends each line of `text` and a newline: the first after `first`, the others after `rest`. */
void rfsm_text_indent(GString *out, const char *first, const char *rest, const char *text);

/* "did you mean 'x'?" if a word in `known` is near `word`; else a list of them. */
char *rfsm_text_suggest(const char *word, const char *const *known);
char *rfsm_text_suggest_key(const char *word, const cJSON *object); /* among its keys */

/* Replaces each {{name}} by that string of `values`, in one pass: what is filled in is never read
 * again. A name that `values` lacks is an error. */
char *rfsm_text_fill(const char *pattern, const cJSON *values, RfsmError **err);

/* The same, by a function that gives a new string, or fails, or gives NULL to leave the name. */
typedef char *RfsmFiller(const char *name, void *user, RfsmError **err);
char *rfsm_text_fill_by(const char *pattern, RfsmFiller *filler, void *user, RfsmError **err);

/* The names that it would look up. g_strfreev it. */
GStrv rfsm_text_placeholders(const char *pattern);

/* The first group of each match of a regular expression. g_strfreev it. */
GStrv rfsm_text_captures(const char *text, const char *pattern, GRegexCompileFlags flags);

char *rfsm_text_sha256(const void *bytes, size_t length);

/* For qsort() and g_ptr_array_sort(): orders an array of strings by their bytes. */
int rfsm_text_compare(const void *a, const void *b);

/* "250ms", "90s", "1h30m", "2d". A bare number is not a duration. */
bool rfsm_duration_parse(const char *text, int64_t *ms);
char *rfsm_duration_format(int64_t ms);

/* Milliseconds since 1970 as "2030-01-31T09:00:00Z". */
char *rfsm_time_format(int64_t ms);

/* A time as a person gives it: how long ago ("2d"), or a date with or without a time ("2030-01-31",
 * "2030-01-31 09:00"), which is local unless it names a zone. */
bool rfsm_time_parse(const char *text, int64_t *ms, RfsmError **err);

#pragma once
/* One text from two: a file as the base has it, and as a candidate has. A part is a match of a
 * regular expression. */

#include "adapters/git/diff.h"

bool rfsm_splice_has(RfsmBytes text, const char *part);

/* `changed`, with the parts of `base` in place of its own. Parts go together by their group `key`,
 * and then by their order. One that only `changed` has becomes `blank`; it stays if that is NULL,
 * or it has the group `stays`. One that only `base` has goes at the end, unless it has the group
 * `bound`. */
GString *rfsm_splice_hold(RfsmBytes base, RfsmBytes changed, const char *part, const char *blank,
                          RfsmError **err);

/* The stems of the source files that a change adds, and of those that it deletes. */
typedef struct RfsmSources {
    GHashTable *added, *deleted;
} RfsmSources;

/* The name of a source file, or of what is compiled from one, without its folder and its suffix.
 * NULL for any other word. g_free it. */
char *rfsm_splice_stem(const char *word);

/* `base`, with those edits of `changed` that touch nothing but parts and the names of `sources`.
 * A source that would join only tests is not taken: it could stand in for the code. `part` may be
 * NULL. */
GString *rfsm_splice_carry(RfsmBytes base, RfsmBytes changed, const char *part,
                           const RfsmSources *sources, RfsmError **err);

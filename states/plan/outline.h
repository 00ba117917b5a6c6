#pragma once
/* A Markdown text line by line, with what cmark says each line is. */

#include "engine/base/json.h"

typedef struct RfsmLine {
    const char *text;
    int number;   /* in the file */
    int level;    /* of the heading that it is part of, or 0 */
    bool code;    /* inside a code fence */
    bool comment; /* part of an HTML comment that stands alone */
} RfsmLine;

typedef struct RfsmOutline {
    const char *name; /* borrowed; serves messages */
    RfsmLine *lines;
    int count;
    GStrv storage;
} RfsmOutline;

/* `text` has LF line ends, and begins at line `first_line` of its file. */
RfsmOutline *rfsm_outline_new(const char *text, const char *name, int first_line);

/* The outermost blocks of lines [from, to), headings and comments aside: [{text, line, item}]. For
 * a list item, `text` is its source without bullet and checkbox, and `done` is the checkbox. */
cJSON *rfsm_outline_blocks(const RfsmOutline *outline, int from, int to);

/* A heading's words without the marks around them. g_free it. */
char *rfsm_outline_words(const char *line);

/* rfsm_fail() with RFSM_ERROR_INVALID and "name:line: " in front. */
bool rfsm_outline_fail(const RfsmOutline *outline, int line, RfsmError **err, const char *hint,
                       const char *format, ...) G_GNUC_PRINTF(5, 6);

void rfsm_outline_free(RfsmOutline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmOutline, rfsm_outline_free)

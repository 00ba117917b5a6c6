#pragma once
/* A Markdown text line by line, with what cmark says each line is. */

#include "engine/base/pool.h"

/* A regular expression that is compiled once, for patterns that every line is put to. */
#define RFSM_REGEX(pattern)                                                                        \
    __extension__({                                                                                \
        static GRegex *regex_;                                                                     \
        if (g_once_init_enter(&regex_))                                                            \
            g_once_init_leave(&regex_, g_regex_new(pattern, 0, 0, NULL));                          \
        regex_;                                                                                    \
    })
#define RFSM_MATCHES(pattern, text) g_regex_match(RFSM_REGEX(pattern), text, 0, NULL)

typedef struct RfsmLine {
    const char *text;
    int number;   /* in the file */
    int level;    /* of the heading that it is part of, or 0 */
    bool code;    /* inside a code fence */
    bool comment; /* part of an HTML comment that stands alone */
} RfsmLine;

typedef struct RfsmOutline {
    RfsmPool *pool;   /* which has it, and all that is read from it */
    const char *name; /* borrowed; serves messages */
    RfsmLine *lines;
    int count;
} RfsmOutline;

/* `text` has LF line ends, and begins at line `first_line` of its file. */
RfsmOutline *rfsm_outline_new(RfsmPool *pool, const char *text, const char *name, int first_line);

typedef struct RfsmBlock {
    const char *text; /* of a list item: its source without bullet and checkbox */
    int line;
    int from, to;         /* its lines in the outline */
    bool item;            /* a list item, or something else that can be a criterion */
    bool boxed, done;     /* it has a checkbox; that is ticked */
    bool scenario, named; /* it has Given, When and Then; and "Scenario:" over them */
} RfsmBlock;
typedef RfsmBlock *const *RfsmBlocks;

/* Appends the outermost blocks of lines [from, to), headings and comments aside. */
void rfsm_outline_collect(const RfsmOutline *outline, int from, int to, RfsmBlocks *blocks);

/* Lines [from, to) as one `item`, without comments and without the marks of a first heading. */
RfsmBlock *rfsm_outline_block(const RfsmOutline *outline, int from, int to);

/* One line as a block that is no `item`. */
RfsmBlock *rfsm_outline_line(const RfsmOutline *outline, int index);

/* A heading's words without the marks around them. g_free it. */
char *rfsm_outline_words(const char *line);

/* rfsm_fail() with RFSM_ERROR_INVALID and "name:line: " in front. */
bool rfsm_outline_fail(const RfsmOutline *outline, int line, RfsmError **err, const char *hint,
                       const char *format, ...) G_GNUC_PRINTF(5, 6);

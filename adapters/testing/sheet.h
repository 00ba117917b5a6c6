#pragma once
/* A report in the making, and the reader of each format. Readers may write over their text. */

#include "adapters/testing/report.h"
#include "adapters/testing/runners.h"

enum { RFSM_SHEET_CASES = 500000, RFSM_SHEET_OUTPUT = 64 << 10, RFSM_SHEET_SCOPE = 400 };

typedef struct RfsmSheet {
    RfsmPool *pool;
    const char *root, *folder; /* as the runners see them; `root` may be NULL */
    RfsmTestCase *const *cases;
    const char *problem;
    bool shown;     /* a runner showed itself */
    bool node_told; /* `node --test` told its hook, so its TAP on the console is a copy */
    bool hook_told; /* some runner did */
    size_t drafts;
    GHashTable *patterns;
    const char *place; /* what all names begin with, if the command has a folder of its own */
} RfsmSheet;

/* A failed case that is not yet on the sheet. NULL, with a problem, past the limit. */
RfsmTestCase *rfsm_sheet_draft(RfsmSheet *sheet, const char *name);

/* Makes the texts of a draft fit for a report, and adds it. */
void rfsm_sheet_add(RfsmSheet *sheet, RfsmTestCase *draft);

/* The first one stays. */
void rfsm_sheet_problem(RfsmSheet *sheet, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Takes back the cases from `first` on if they only repeat earlier ones, as they do when a runner
 * that is known also writes a report of its own. */
void rfsm_sheet_drop_copies(RfsmSheet *sheet, size_t first);

/* With unique names, in the sheet's pool. NULL if no runner showed itself. */
const RfsmTestReport *rfsm_sheet_finish(RfsmSheet *sheet);

/* A text in the sheet's pool that readers add to. */
GString *rfsm_sheet_text(RfsmSheet *sheet);

/* Compiled at its first use on this sheet. */
GRegex *rfsm_sheet_regex(RfsmSheet *sheet, const char *pattern);

/* A match's group, in the pool; NULL if it is empty. */
const char *rfsm_sheet_group(RfsmSheet *sheet, const GMatchInfo *match, const char *name);

/* Finds the family of a draft, and puts `scope`, which may be NULL, before that and its name. */
void rfsm_sheet_qualify(RfsmSheet *sheet, const RfsmTestRunner *runner, const char *scope,
                        RfsmTestCase *draft);

/* `source` names the text in a problem. */
void rfsm_read_xml(RfsmSheet *sheet, const RfsmTestRunner *runner, const char *source,
                   const char *text, size_t length);
void rfsm_read_hook(RfsmSheet *sheet, const RfsmTestRunner *runner, char *text);

/* These take clean text. A NULL `source` is the console, where only a whole stream is TAP. */
void rfsm_read_tap(RfsmSheet *sheet, const char *source, char *text);

/* Blanks the runs that it has read, so that no other reader takes what their tests printed. */
void rfsm_read_lines(RfsmSheet *sheet, const RfsmTestRunner *runner, char *text);

#pragma once
/* For the files behind tools/view/card.h: a card in the making. */

#include <string.h>

#include "engine/base/text.h"
#include "engine/workflow/workflow.h"
#include "tools/view/card.h"

/* The rows so far, and whether they must fit a screen. */
typedef struct Sheet {
    RfsmPool *pool;
    const RfsmPlan *plan;
    const RfsmWorkflow *workflow;
    bool brief;
    GString *value;
    const RfsmCardRow *const *rows;
} Sheet;

static inline void G_GNUC_PRINTF(3, 4)
    append(Sheet *sheet, const char *separator, const char *format, ...)
{
    g_autofree char *text = RFSM_VFORMAT(format);
    /* On one line, so that no outside text can pose as a row of the card. */
    g_autofree char *line = rfsm_text_line(text, strlen(text) + 1);
    g_string_append_printf(sheet->value, "%s%s", sheet->value->len ? separator : "", line);
}

static inline void finish(Sheet *sheet, const char *label)
{
    if (sheet->value->len)
        RFSM_APPEND(sheet->pool, sheet->rows,
                    RFSM_NEW(sheet->pool, RfsmCardRow, label,
                             rfsm_pool_printf(sheet->pool, "%s", sheet->value->str)));
    g_string_truncate(sheet->value, 0);
}

static inline void append_list(Sheet *sheet, const char *separator, const char *lead,
                               RfsmTexts list)
{
    for (size_t i = 0; list && list[i]; i++)
        append(sheet, i ? ", " : separator, "%s%s", i ? "" : lead, list[i]);
}

/* The rows of who works, of what the run may spend, and of what it may reach. */
void rfsm_sheet_add_agents(Sheet *sheet);
void rfsm_sheet_add_budget(Sheet *sheet);
void rfsm_sheet_add_confinement(Sheet *sheet);

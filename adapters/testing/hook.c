/* What the programs in data/hooks/ write: a line of JSON for each case, then a line that says
 * "end", and after that word why some tests did not run, if so. */

#include <string.h>

#include "adapters/testing/sheet.h"

void rfsm_read_hook(RfsmSheet *sheet, const RfsmTestRunner *runner, char *text)
{
    sheet->shown = sheet->hook_told = true;
    sheet->node_told |= g_str_equal(runner->key, "node");
    const char *line = NULL;
    while ((line = strsep(&text, "\n")) && *line == '{') {
        const cJSON *json = rfsm_pool_json(sheet->pool, rfsm_json_parse(line, strlen(line), NULL));
        RfsmTestCase *test = json ? RFSM_READ(sheet->pool, RfsmTestCase, json, NULL) : NULL;
        if (!test || !rfsm_sheet_draft(sheet, NULL))
            break;
        rfsm_sheet_add(sheet, test);
    }
    if (line && g_str_has_prefix(line, "end "))
        rfsm_sheet_problem(sheet, "%s %s", runner->key, line + strlen("end "));
    else if (!rfsm_same(line, "end") || (text && *text))
        rfsm_sheet_problem(sheet, "%s ended before it had finished its tests", runner->key);
}

#include "adapters/testing/runners.h"

#include <string.h>

#include "engine/base/asset.h"

static const char *const kinds[] = {"failed", "skipped", "passed", "scope", "begin",
                                    "start",  "about",   "last",   "end",   "bad_end",
                                    "empty",  "terse",   "crash",  "file",  NULL};

static const RfsmField RFSM_TABLE(RfsmLineRule)[] = {
    RFSM_KEY(RfsmLineRule, is, ENUM(kinds), ""),
    RFSM_KEY(RfsmLineRule, match, TEXT, ""),
    RFSM_OPTIONAL(RfsmLineRule, scope, TEXT, ""),
    RFSM_OPTIONAL(RfsmLineRule, opens, BOOL, ""),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmTestRunner)[] = {
    RFSM_ROW("name", RfsmTestRunner, key, TEXT, "", .required = true),
    RFSM_OPTIONAL(RfsmTestRunner, joint, TEXT, ""),
    RFSM_OPTIONAL(RfsmTestRunner, family, TEXT, ""),
    RFSM_OPTIONAL(RfsmTestRunner, beside, TEXT, ""),
    RFSM_OPTIONAL(RfsmTestRunner, reports, TEXTS, ""),
    RFSM_OPTIONAL(RfsmTestRunner, cues, TEXTS, ""),
    RFSM_OPTIONAL(RfsmTestRunner, leads, TEXTS, ""),
    RFSM_OPTIONAL(RfsmTestRunner, lines, LIST(RfsmLineRule), ""),
    RFSM_OPTIONAL(RfsmTestRunner, announces, BOOL, ""),
    RFSM_OPTIONAL(RfsmTestRunner, interleaves, BOOL, ""),
    RFSM_OPTIONAL(RfsmTestRunner, concludes, BOOL, ""),
    RFSM_OPTIONAL(RfsmTestRunner, weak, BOOL, ""),
    {0},
};

static RfsmPool *pool;

static void *load(void *unused G_GNUC_UNUSED)
{
    const char *path = "adapters/testing/data/runners.yaml", *text = rfsm_asset_text(path);
    const RfsmField list = {.type = RFSM_TYPE_LIST, .item = RFSM_FORM(RfsmTestRunner)};
    g_autoptr(RfsmError) error = NULL;
    RfsmDocument *rows = rfsm_fields_parse(&list, text, strlen(text), path, &error);
    if (!rows)
        g_error("%s", error->message);
    pool = rfsm_pool_new();
    RFSM_KEEP(pool, rows, rfsm_document_free);
    return (void *)RFSM_READ_LIST(pool, RfsmTestRunner, rows->root, NULL);
}

RfsmTestRunners rfsm_test_runners(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load, NULL);
}

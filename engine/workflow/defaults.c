#include "engine/workflow/defaults.h"

#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "engine/workflow/syntax.h"

static void *parse(void *path)
{
    const char *text = rfsm_asset_text(path);
    RfsmDocument *document =
        rfsm_fields_parse(&rfsm_workflow_field, text, strlen(text), path, NULL);
    g_assert(document);
    return document;
}

const cJSON *rfsm_defaults(void)
{
    static GOnce once = G_ONCE_INIT;
    const RfsmDocument *document = g_once(&once, parse, "workflows/defaults.yaml");
    return document->root;
}

static const cJSON *entry(const cJSON *root, const char *table, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(rfsm_json_get(root, table), name);
}

const char *rfsm_failure_name(const char *kind)
{
    return cJSON_GetStringValue(entry(rfsm_defaults(), "failures", kind));
}

const char *rfsm_failure_reason(const cJSON *sealed, const char *name)
{
    name = name ? name : rfsm_failure_name(RFSM_FAILURE_ERROR);
    RFSM_JSON_EACH (row, rfsm_json_get(rfsm_defaults(), "failures"))
        if (g_str_equal(row->valuestring, name))
            return rfsm_json_text_or(rfsm_json_get(sealed, "failures"), row->string, name);
    return name;
}

const char *rfsm_reason_text(const cJSON *sealed, const char *reason, const char *key)
{
    return rfsm_json_text_or(entry(sealed, "reasons", reason), key,
                             rfsm_json_text(entry(rfsm_defaults(), "reasons", reason), key));
}

int64_t rfsm_approval_ms(const cJSON *sealed)
{
    int64_t most = rfsm_json_int(rfsm_defaults(), "approval_lasts", 0);
    return CLAMP(rfsm_json_int(sealed, "approval_lasts", most), 0, most);
}

char *rfsm_approval_text(const cJSON *sealed)
{
    int64_t ms = rfsm_approval_ms(sealed), hour_ms = G_TIME_SPAN_HOUR / 1000;
    return ms > hour_ms && ms % hour_ms == 0 ? g_strdup_printf("%d hours", (int)(ms / hour_ms))
                                             : rfsm_duration_format(ms);
}

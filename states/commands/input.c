#include "states/commands/input.h"

#include "engine/base/file.h"
#include "states/record/record.h"

static cJSON *describe(RfsmCall *call)
{
    const RfsmRecord *record = rfsm_call_record(call);
    cJSON *all = cJSON_CreateObject();
    rfsm_json_put_text(all, "run", record->run);
    rfsm_json_put_text(all, "title", record->plan->order.title);
    rfsm_json_put_text(all, "order", record->plan->order.text);
    cJSON *criteria = cJSON_AddArrayToObject(all, "criteria");
    RFSM_EACH (criterion, record->plan->order.criteria)
        rfsm_json_add_text(criteria, criterion->text);
    rfsm_json_put_text(all, "base", record->plan->base.commit);
    rfsm_json_put_int(all, "round", record->rounds);
    return all;
}

/* A list has an item on each line. */
static bool put(const char *folder, const char *name, const cJSON *value, RfsmError **err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool many = cJSON_IsArray(value);
    for (const cJSON *item = many ? value->child : value; item; item = many ? item->next : NULL) {
        g_autofree char *line =
            cJSON_IsString(item) ? g_strdup(item->valuestring) : rfsm_json_canonical(item);
        g_string_append(text, many ? g_strdelimit(line, "\n", ' ') : line);
        if (text->len && !g_str_has_suffix(text->str, "\n"))
            g_string_append_c(text, '\n');
    }
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return rfsm_file_write(path, text->str, (gssize)text->len, 0600, err);
}

const char *rfsm_input_write(RfsmCall *call, RfsmTexts paths, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const char *folder = rfsm_file_scratch(
        pool, g_strdup_printf("%s/input/%s", rfsm_call_folder(call), rfsm_call_key(call)));
    g_autoptr(cJSON) all = describe(call);
    rfsm_json_put(all, "paths", rfsm_json_from_strv(paths));
    bool ok = rfsm_file_remove(folder, err);
    RFSM_JSON_EACH (value, all)
        ok = ok && put(folder, value->string, value, err);
    RFSM_JSON_EACH (step, rfsm_call_facts(call))
        RFSM_JSON_EACH (fact, g_str_equal(step->string, "visits") ? NULL : step)
            ok = ok && put(folder, rfsm_pool_printf(pool, "%s.%s", step->string, fact->string),
                           fact, err);
    rfsm_json_put_copy(all, "facts", rfsm_call_facts(call));
    return ok && put(folder, "json", all, err) ? folder : NULL;
}

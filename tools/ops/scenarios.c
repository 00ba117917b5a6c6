#include "tools/ops/scenarios.h"

#include <string.h>

#include "engine/base/file.h"
#include "engine/prover/scenario.h"
#include "engine/workflow/source.h"
#include "states/actions/catalog.h"
#include "states/plan/lookup.h"
#include "tools/ops/workflows.h"

/* NAME.test.yaml for NAME.yaml. g_free it. */
static char *scenarios_beside(const char *file)
{
    const char *dot = strrchr(file, '.');
    size_t length = dot && !strchr(dot, '/') ? (size_t)(dot - file) : strlen(file);
    return g_strdup_printf("%.*s" RFSM_SCENARIOS_SUFFIX, (int)length, file);
}

static RfsmDocument *read_scenarios(const char *path, RfsmError **err)
{
    g_autofree char *text = rfsm_source_read(NULL, path, err);
    return text ? rfsm_fields_parse(&rfsm_scenarios_field, text, strlen(text), path, err) : NULL;
}

/* The workflow that the key `key` of a file of scenarios names. */
static RfsmWorkflow *load_named(const RfsmDocument *document, const char *key, RfsmError **err)
{
    const char *name = rfsm_json_text(document->root, key);
    g_autofree char *file = g_strconcat(name, ".yaml", NULL);
    g_autofree char *path =
        rfsm_source_beside(document->file, rfsm_workflow_is_path(name) ? name : file);
    /* As with `extends`: a file's own name, and any name in a built-in file, is a built-in one. */
    g_autofree char *own = scenarios_beside(path);
    if (!rfsm_workflow_is_path(name) && g_str_equal(key, "include") &&
        g_str_equal(own, document->file)) {
        g_free(path);
        path = g_strconcat(RFSM_BUILT_IN, file, NULL);
    }
    bool by_path = rfsm_workflow_is_path(name) || rfsm_source_is_built_in(path);
    return rfsm_lookup_workflow(by_path ? path : name, rfsm_catalog, err);
}

static bool read_includes(GPtrArray *documents, RfsmError **err)
{
    for (;;) {
        const RfsmDocument *last = documents->pdata[documents->len - 1];
        const cJSON *name = rfsm_json_get(last->root, "include");
        if (!name)
            return true;
        if (documents->len >= RFSM_WORKFLOW_MAX_FILES)
            return rfsm_document_fail(last, name, err, "remove one `include`",
                                      "these files include one another");
        g_autoptr(RfsmWorkflow) workflow = load_named(last, "include", err);
        g_autofree char *path = workflow ? scenarios_beside(rfsm_workflow_file(workflow)) : NULL;
        RfsmDocument *next = path ? read_scenarios(path, err) : NULL;
        if (!next)
            return rfsm_error_prefix(err, "%s:%d: ", last->file, rfsm_document_line(last, name));
        g_ptr_array_add(documents, next);
    }
}

static RfsmWorkflow *workflow_under_test(const RfsmDocument *document, RfsmError **err)
{
    if (rfsm_json_get(document->root, "workflow"))
        return load_named(document, "workflow", err);
    if (!g_str_has_suffix(document->file, RFSM_SCENARIOS_SUFFIX)) {
        rfsm_document_fail(document, document->root, err,
                           "add `workflow: NAME`, or call the file NAME" RFSM_SCENARIOS_SUFFIX,
                           "the file does not say which workflow it tests");
        return NULL;
    }
    int stem = (int)(strlen(document->file) - strlen(RFSM_SCENARIOS_SUFFIX));
    g_autofree char *usual = g_strdup_printf("%.*s.yaml", stem, document->file);
    g_autofree char *brief = g_strdup_printf("%.*s.yml", stem, document->file);
    return rfsm_lookup_workflow(g_file_test(brief, G_FILE_TEST_EXISTS) ? brief : usual,
                                rfsm_catalog, err);
}

static bool holds_scenarios(const char *name)
{
    g_autofree char *text = rfsm_workflow_is_path(name) ? rfsm_source_read(NULL, name, NULL) : NULL;
    g_autoptr(RfsmDocument) document =
        text ? rfsm_yaml_parse(text, strlen(text), name, 1, NULL) : NULL;
    return g_str_has_suffix(name, RFSM_SCENARIOS_SUFFIX) ||
           (document && rfsm_json_get(document->root, "scenarios"));
}

static bool test_one(const char *name, cJSON *reports, RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow = NULL;
    if (!holds_scenarios(name) && !(workflow = rfsm_lookup_workflow(name, rfsm_catalog, err)))
        return false;
    g_autofree char *path =
        workflow ? scenarios_beside(rfsm_workflow_file(workflow)) : g_strdup(name);
    RfsmDocument *document = read_scenarios(path, err);
    if (!document)
        return false;
    g_autoptr(GPtrArray) documents =
        g_ptr_array_new_with_free_func((GDestroyNotify)rfsm_document_free);
    g_ptr_array_add(documents, document);
    if ((!workflow && !(workflow = workflow_under_test(document, err))) ||
        !read_includes(documents, err))
        return false;
    cJSON *report = rfsm_scenarios_run(workflow, documents, err);
    if (!report)
        return false;
    rfsm_json_put_text(report, "workflow", rfsm_json_text(rfsm_workflow_sealed(workflow), "name"));
    rfsm_json_put_text(report, "file", path);
    cJSON_AddItemToArray(reports, report);
    return true;
}

static bool test_repository(cJSON *reports, RfsmError **err)
{
    g_auto(GStrv) folders = rfsm_lookup_folders();
    g_autoptr(GPtrArray) files = rfsm_file_list(folders[0]);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(folders[0], files->pdata[i], NULL);
        if (g_str_has_suffix(path, RFSM_SCENARIOS_SUFFIX) && !test_one(path, reports, err))
            return false;
    }
    if (reports->child)
        return true;
    if (files->len)
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                         "write NAME" RFSM_SCENARIOS_SUFFIX " beside NAME.yaml",
                         "%s has no scenarios", folders[0]);
    /* With no workflow of its own, the repository runs on the built-in ones. */
    g_auto(GStrv) names = rfsm_source_built_ins();
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat(RFSM_BUILT_IN, *name, RFSM_SCENARIOS_SUFFIX, NULL);
        if (!test_one(path, reports, err))
            return false;
    }
    return true;
}

cJSON *rfsm_scenarios_test(const char *const *names, RfsmError **err)
{
    g_autoptr(cJSON) reports = cJSON_CreateArray();
    if (!*names && !test_repository(reports, err))
        return NULL;
    for (; *names; names++)
        if (!test_one(*names, reports, err))
            return NULL;
    return g_steal_pointer(&reports);
}

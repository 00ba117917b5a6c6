#include "tools/ops/scenarios.h"

#include <string.h>

#include "engine/base/file.h"
#include "engine/workflow/source.h"
#include "states/plan/lookup.h"
#include "tools/ops/workflows.h"

/* NAME.test.yaml for NAME.yaml. g_free it. */
static char *scenarios_beside(const char *file)
{
    const char *dot = strrchr(file, '.');
    size_t length = dot && !strchr(dot, '/') ? (size_t)(dot - file) : strlen(file);
    return g_strdup_printf("%.*s" RFSM_SCENARIOS_SUFFIX, (int)length, file);
}

static const RfsmDocument *read_scenarios(RfsmPool *pool, const char *path, RfsmError **err)
{
    const RfsmShared *shared =
        g_str_has_prefix(path, RFSM_SHARED_ROOT) ? rfsm_lookup_folders(pool).included : NULL;
    g_autofree char *text =
        shared ? rfsm_shared_read(shared, path, err) : rfsm_source_read(NULL, path, err);
    RfsmDocument *document =
        text ? rfsm_fields_parse(&rfsm_scenarios_field, text, strlen(text), path, err) : NULL;
    return RFSM_KEEP(pool, document, rfsm_document_free);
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
    return rfsm_workflows_open(by_path ? path : name, err);
}

/* Adds `document`, and then those that it includes. */
static bool add_document(RfsmPool *pool, const RfsmDocument *const **documents,
                         const RfsmDocument *document, RfsmError **err)
{
    RFSM_APPEND(pool, *documents, document);
    const cJSON *name = rfsm_json_get(document->root, "include");
    if (!name)
        return true;
    if (RFSM_COUNT(*documents) >= RFSM_WORKFLOW_MAX_FILES)
        return rfsm_document_fail(document, name, err, "remove one `include`",
                                  "these files include one another");
    g_autoptr(RfsmWorkflow) workflow = load_named(document, "include", err);
    g_autofree char *path = workflow ? scenarios_beside(rfsm_workflow_file(workflow)) : NULL;
    const RfsmDocument *next = path ? read_scenarios(pool, path, err) : NULL;
    return next ? add_document(pool, documents, next, err)
                : rfsm_error_prefix(err, "%s:%d: ", document->file,
                                    rfsm_document_line(document, name));
}

static RfsmWorkflow *workflow_under_test(const RfsmDocument *document, RfsmError **err)
{
    if (rfsm_json_get(document->root, "workflow"))
        return load_named(document, "workflow", err);
    if (!g_str_has_suffix(document->file, RFSM_SCENARIOS_SUFFIX))
        return RFSM_NULL(
            rfsm_document_fail(document, document->root, err,
                               "add `workflow: NAME`, or call the file NAME" RFSM_SCENARIOS_SUFFIX,
                               "the file does not say which workflow it tests"));
    int stem = (int)(strlen(document->file) - strlen(RFSM_SCENARIOS_SUFFIX));
    g_autofree char *usual = g_strdup_printf("%.*s.yaml", stem, document->file);
    g_autofree char *brief = g_strdup_printf("%.*s.yml", stem, document->file);
    return rfsm_workflows_open(g_file_test(brief, G_FILE_TEST_EXISTS) ? brief : usual, err);
}

static bool holds_scenarios(const char *name)
{
    g_autofree char *text = rfsm_workflow_is_path(name) ? rfsm_source_read(NULL, name, NULL) : NULL;
    g_autoptr(RfsmDocument) document =
        text ? rfsm_yaml_parse(text, strlen(text), name, 1, NULL) : NULL;
    return g_str_has_suffix(name, RFSM_SCENARIOS_SUFFIX) ||
           (document && rfsm_json_get(document->root, "scenarios"));
}

static bool test_one(RfsmPool *pool, const char *name, RfsmScenarioReports *reports,
                     RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow = NULL;
    if (!holds_scenarios(name) && !(workflow = rfsm_workflows_open(name, err)))
        return false;
    g_autofree char *path =
        workflow ? scenarios_beside(rfsm_workflow_file(workflow)) : g_strdup(name);
    const RfsmDocument *document = read_scenarios(pool, path, err), *const *documents = NULL;
    if (!document || (!workflow && !(workflow = workflow_under_test(document, err))) ||
        !add_document(pool, &documents, document, err))
        return false;
    const RfsmScenarioReport *report = rfsm_scenarios_run(pool, workflow, documents, err);
    rfsm_pool_keep(pool, g_steal_pointer(&workflow), (GDestroyNotify)rfsm_workflow_free);
    return report && RFSM_APPEND(pool, *reports, report);
}

static bool test_repository(RfsmPool *pool, RfsmScenarioReports *reports, RfsmError **err)
{
    const char *folder = rfsm_lookup_folders(pool).repository;
    RfsmTexts files = rfsm_file_list(pool, folder);
    RFSM_EACH (file, files) {
        g_autofree char *path = g_build_filename(folder, file, NULL);
        if (g_str_has_suffix(path, RFSM_SCENARIOS_SUFFIX) && !test_one(pool, path, reports, err))
            return false;
    }
    if (*reports)
        return true;
    if (*files)
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                         "write NAME" RFSM_SCENARIOS_SUFFIX " beside NAME.yaml",
                         "%s has no scenarios", folder);
    /* With no workflow of its own, the repository runs on the built-in ones. */
    g_auto(GStrv) names = rfsm_source_built_ins();
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat(RFSM_BUILT_IN, *name, RFSM_SCENARIOS_SUFFIX, NULL);
        if (!test_one(pool, path, reports, err))
            return false;
    }
    return true;
}

RfsmScenarioReports rfsm_scenarios_test(RfsmPool *pool, RfsmTexts names, RfsmError **err)
{
    RfsmScenarioReports reports = NULL;
    RFSM_EACH (name, names)
        if (!test_one(pool, name, &reports, err))
            return NULL;
    return reports || test_repository(pool, &reports, err) ? reports : NULL;
}

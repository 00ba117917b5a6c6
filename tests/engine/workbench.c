#include "tests/engine/workbench.h"

#include <string.h>

static const RfsmField anything = {.type = RFSM_TYPE_ANY};

static bool adapt(const cJSON *params, RfsmShape *shape, RfsmError **err)
{
    (void)err;
    shape->writes = rfsm_json_true(params, "writes");
    shape->round = rfsm_json_true(params, "round");
    shape->evidence = !rfsm_json_is(params, "about", "order");
    return true;
}

static const RfsmField options[] = {
    {"outputs", RFSM_TYPE_MAP, .item = &anything},
    {"writes", RFSM_TYPE_BOOL},
    {"round", RFSM_TYPE_BOOL},
    {"about", RFSM_TYPE_TEXT},
    {"run", RFSM_TYPE_TEXT},
    {"timeout", RFSM_TYPE_DURATION},
    {"prompt", RFSM_TYPE_TEXT},
    {"prompt_file", RFSM_TYPE_TEXT},
    {0},
};

#define ACTION(...) (&(const RfsmAction){__VA_ARGS__})

const RfsmAction *const workbench_catalog[] = {
    ACTION("approve", .prefix = "approval", .facts = RFSM_FIELDS({"granted", RFSM_TYPE_BOOL})),
    ACTION("probe", .prefix = "probe",
           .facts = RFSM_FIELDS({"read_only", RFSM_TYPE_BOOL}, {"policy_met", RFSM_TYPE_BOOL})),
    ACTION("prepare", .prefix = "workspace", .shape = {.writes = true},
           .facts = RFSM_FIELDS({"ready", RFSM_TYPE_BOOL})),
    ACTION("write", .prefix = "writer", .shape = {.writes = true}, .params = options,
           .placeholders = RFSM_STRINGS("order"),
           .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL}, {"policy_met", RFSM_TYPE_BOOL},
                                {"already_met", RFSM_TYPE_INT})),
    ACTION("inspect", .prefix = "change", .shape = {.renews = true, .evidence = true},
           .facts = RFSM_FIELDS({"files", RFSM_TYPE_INT}, {"complete", RFSM_TYPE_BOOL},
                                {"secrets", RFSM_TYPE_INT}, {"protected", RFSM_TYPE_INT},
                                {"out_of_scope", RFSM_TYPE_INT}, {"repeats", RFSM_TYPE_INT},
                                {"paths", RFSM_TYPE_LIST})),
    ACTION("test", .prefix = "tests", .shape = {.evidence = true},
           .facts = RFSM_FIELDS(
               {"status", RFSM_TYPE_ENUM, .values = RFSM_STRINGS("passed", "failed", "none")},
               {"weakened", RFSM_TYPE_INT})),
    ACTION("review", .prefix = "review", .nameable = true, .marks = "reviewed",
           .shape = {.evidence = true, .pooled = true},
           .facts = RFSM_FIELDS({"status", RFSM_TYPE_ENUM,
                                 .values = RFSM_STRINGS("proven", "unknown", "failed", "invalid")},
                                {"serious", RFSM_TYPE_INT})),
    ACTION("confirm", .prefix = "confirm", .nameable = true, .shape = {.evidence = true},
           .facts = RFSM_FIELDS({"granted", RFSM_TYPE_BOOL}, {"sent_back", RFSM_TYPE_INT})),
    ACTION("command", .params = options, .adapt = adapt,
           .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL})),
    ACTION("deliver", .prefix = "deliver", .shape = {.alone = true, .evidence = true},
           .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL})),
    ACTION("emit", .params = options, .adapt = adapt, .shape = {.outputs = "outputs"}),
    ACTION("judge", .prefix = "jury", .nameable = true, .shape = {.evidence = true, .pooled = true},
           .facts = RFSM_FIELDS(
               {"vote", RFSM_TYPE_ENUM, .values = RFSM_STRINGS("good", "fair", "bad")})),
    ACTION("scan", .prefix = "change", .shape = {.renews = true, .evidence = true},
           .facts = RFSM_FIELDS({"paths", RFSM_TYPE_LIST})),
    ACTION("walk", .shape = {.writes = true, .round = true}, .starts = "workflow", .walks = "over",
           .params = RFSM_FIELDS({"workflow", RFSM_TYPE_TEXT}, {"over", RFSM_TYPE_TEXT}),
           .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL})),
    NULL,
};

static char *read_file(const char *path, void *user, RfsmError **err)
{
    for (const char *const *file = user; *file; file += 2)
        if (g_str_equal(file[0], path))
            return g_strdup(file[1]);
    rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "there is no %s", path);
    return NULL;
}

RfsmWorkflow *workbench_load_files(const char *const *files, const char *floor, RfsmError **err)
{
    g_autoptr(RfsmDocument) policy =
        floor ? rfsm_yaml_parse(floor, strlen(floor), "policy", 1, err) : NULL;
    RfsmFinder finder = {RFSM_STRINGS("repo", "user"), read_file, (void *)files};
    return rfsm_workflow_load(files[0], &finder, policy ? policy->root : NULL, workbench_catalog,
                              err);
}

RfsmWorkflow *workbench_load(const char *text, RfsmError **err)
{
    return workbench_load_files(RFSM_STRINGS("w.yaml", text), NULL, err);
}

#include "states/plan/rules.h"

#include <string.h>

#include "states/plan/detect.h"

bool rfsm_rules_load(RfsmPool *pool, RfsmBasis *basis, const char *path, const RfsmField *fields,
                     const RfsmDocument **document, RfsmError **err)
{
    const RfsmField form = {.type = RFSM_TYPE_OBJECT, .fields = fields};
    g_autofree char *text = NULL;
    if (!rfsm_basis_rule(basis, path, &text, err))
        return false;
    RfsmDocument *parsed = text ? rfsm_fields_parse(&form, text, strlen(text), path, err) : NULL;
    *document = RFSM_KEEP(pool, parsed, rfsm_document_free);
    return !text || *document;
}

RfsmTexts rfsm_rules_texts(RfsmPool *pool, const cJSON *object, const char *path)
{
    const cJSON *list = rfsm_json_get(object, path);
    return list ? rfsm_pool_texts(pool, rfsm_json_to_strv(list)) : NULL;
}

static RfsmRules *read_config(RfsmPool *pool, RfsmBasis *basis, RfsmError **err)
{
    g_autofree char *text = NULL;
    if (!rfsm_basis_rule(basis, RFSM_CONFIG_PATH, &text, err))
        return NULL;
    if (text)
        return rfsm_config_parse(pool, text, RFSM_CONFIG_PATH, err);
    if (!rfsm_basis_rule(basis, ".rfsm/config.yml", &text, err))
        return NULL;
    if (!text)
        return RFSM_NEW(pool, RfsmRules, 0);
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "rename it to " RFSM_CONFIG_PATH,
                               ".rfsm/config.yml is not read"));
}

static void mention_inner_config(RfsmPool *pool, RfsmRules *rules, const RfsmProject *project)
{
    for (const char *end = project->folder; *end;) {
        end += 1 + strcspn(end + 1, "/");
        g_autofree char *path = g_strdup_printf("%s/%.*s/" RFSM_CONFIG_PATH, project->root,
                                                (int)(end - project->folder), project->folder);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            RFSM_NOTICE(pool, rules->notices, "%s is not read: only the config at the root is.",
                        path);
    }
}

RfsmRules *rfsm_rules_read(RfsmPool *pool, RfsmBasis *basis, RfsmError **err)
{
    RfsmRules *rules = read_config(pool, basis, err);
    if (!rules || !rfsm_rules_add_reasonfirst(pool, rules, basis, err) ||
        !rfsm_rules_add_bridge(pool, rules, basis, err))
        return NULL;
    mention_inner_config(pool, rules, basis->project);
    return rules;
}

static void mention_other_config(RfsmPool *pool, RfsmRules *rules, RfsmBasis *basis)
{
    g_autofree char *path = g_build_filename(basis->project->root, RFSM_CONFIG_PATH, NULL);
    g_autofree char *theirs = NULL, *used = NULL;
    if (!basis->at_head && g_file_get_contents(path, &theirs, NULL, NULL) &&
        rfsm_basis_read(basis, RFSM_CONFIG_PATH, &used, NULL) && !rfsm_same(theirs, used))
        RFSM_NOTICE(pool, rules->notices,
                    "Rules come from the base, which %s " RFSM_CONFIG_PATH ".",
                    used ? "has another" : "does not have your");
}

RfsmRules *rfsm_rules_at(RfsmPool *pool, RfsmBasis *basis, const char *revision, RfsmError **err)
{
    RfsmRules *rules =
        rfsm_basis_choose(basis, revision, err) ? rfsm_rules_read(pool, basis, err) : NULL;
    if (rules && !revision && rules->base) {
        RfsmRules *there = rfsm_rules_at(pool, basis, rules->base, err);
        if (!there)
            rfsm_error_prefix(err, "the repository's rules name '%s' as the base: ", rules->base);
        return there;
    }
    if (rules)
        mention_other_config(pool, rules, basis);
    return rules;
}

static bool take_tests(RfsmPool *pool, RfsmRules *rules, RfsmTexts tests, RfsmError **err)
{
    rules->tests = RFSM_EMPTY;
    RFSM_EACH (test, tests) {
        const RfsmPlanCommand *command = rfsm_config_command_new(pool, NULL, test, NULL);
        if (!command)
            return rfsm_fail(err, RFSM_ERROR_USAGE, "give a shell command", "--test is empty");
        RFSM_APPEND(pool, rules->tests, command);
    }
    return true;
}

/* Where commands run unless detection finds a better place. g_free it. */
static char *starting_folder(const char *named, RfsmBasis *basis, bool configured, RfsmError **err)
{
    const char *here = basis->project->folder;
    if (!named)
        return g_strdup(configured || !rfsm_basis_has(basis, here) ? "" : here);
    g_autofree char *whole = g_canonicalize_filename(named, "/");
    if (!strstr(named, "..") && rfsm_basis_has(basis, whole + 1))
        return g_strdup(whole + 1);
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID,
                               "name a committed folder, from the repository's root",
                               RFSM_CONFIG_PATH ": the base has no folder '%s'", named));
}

bool rfsm_rules_settle(RfsmPool *pool, RfsmRules *rules, RfsmBasis *basis, RfsmTexts tests,
                       RfsmError **err)
{
    bool configured = rules->setup || (rules->tests && !tests);
    const char *folder =
        rfsm_pool_text(pool, starting_folder(rules->folder, basis, configured, err));
    if (!folder || (tests && !take_tests(pool, rules, tests, err)))
        return false;

    bool climb = !rules->tests && !rules->folder;
    RfsmDetected found = {0};
    if (!(rules->setup && rules->tests) &&
        !rfsm_detect(pool, basis, folder, climb, rules->tests, &found, err))
        return false;
    /* Set-up that the user wrote may read the files of any ecosystem. */
    rules->manifests = rfsm_config_merge(
        pool, rules->manifests, rules->setup ? rfsm_detect_manifests(pool) : found.manifests);
    rules->folder = rfsm_or(found.folder, folder);
    rules->setup = rules->setup ? rules->setup : found.setup;
    rules->tests = rules->tests ? rules->tests : found.tests;
    rules->detected = found.name;
    return true;
}

#include "states/plan/rules.h"

#include <string.h>

#include "states/plan/config.h"
#include "states/plan/detect.h"

bool rfsm_rules_load(RfsmBasis *basis, const char *path, const RfsmField *field,
                     RfsmDocument **document, RfsmError **err)
{
    g_autofree char *text = NULL;
    if (!rfsm_basis_rule(basis, path, &text, err))
        return false;
    *document = text ? rfsm_fields_parse(field, text, strlen(text), path, err) : NULL;
    return !text || *document;
}

void rfsm_rules_default(cJSON *object, const char *key, const cJSON *value)
{
    if (value && !rfsm_json_get(object, key))
        rfsm_json_put_copy(object, key, value);
}

static cJSON *read_config(RfsmBasis *basis, RfsmError **err)
{
    g_autofree char *text = NULL;
    if (!rfsm_basis_rule(basis, RFSM_CONFIG_PATH, &text, err))
        return NULL;
    if (text)
        return rfsm_config_parse(text, RFSM_CONFIG_PATH, err);
    if (!rfsm_basis_rule(basis, ".rfsm/config.yml", &text, err))
        return NULL;
    if (!text)
        return cJSON_CreateObject();
    rfsm_fail(err, RFSM_ERROR_INVALID, "rename it to " RFSM_CONFIG_PATH,
              ".rfsm/config.yml is not read");
    return NULL;
}

static void mention_inner_config(cJSON *rules, const RfsmProject *project)
{
    for (const char *end = project->folder; *end;) {
        end += 1 + strcspn(end + 1, "/");
        g_autofree char *path = g_strdup_printf("%s/%.*s/" RFSM_CONFIG_PATH, project->root,
                                                (int)(end - project->folder), project->folder);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            rfsm_config_notice(rules, "%s is not read: only the config at the root is.", path);
    }
}

cJSON *rfsm_rules_read(RfsmBasis *basis, RfsmError **err)
{
    g_autoptr(cJSON) rules = read_config(basis, err);
    if (!rules || !rfsm_rules_add_reasonfirst(rules, basis, err) ||
        !rfsm_rules_add_bridge(rules, basis, err))
        return NULL;
    mention_inner_config(rules, basis->project);
    return g_steal_pointer(&rules);
}

static void mention_other_config(cJSON *rules, RfsmBasis *basis)
{
    g_autofree char *path = g_build_filename(basis->project->root, RFSM_CONFIG_PATH, NULL);
    g_autofree char *theirs = NULL, *used = NULL;
    if (!basis->at_head && g_file_get_contents(path, &theirs, NULL, NULL) &&
        rfsm_basis_read(basis, RFSM_CONFIG_PATH, &used, NULL) && g_strcmp0(theirs, used) != 0)
        rfsm_config_notice(rules, "Rules come from the base, which %s " RFSM_CONFIG_PATH ".",
                           used ? "has another" : "does not have your");
}

cJSON *rfsm_rules_at(RfsmBasis *basis, const char *revision, RfsmError **err)
{
    g_autoptr(cJSON) rules =
        rfsm_basis_choose(basis, revision, err) ? rfsm_rules_read(basis, err) : NULL;
    if (rules && !revision && rfsm_json_text(rules, "base")) {
        cJSON *there = rfsm_rules_at(basis, rfsm_json_text(rules, "base"), err);
        if (!there)
            rfsm_error_prefix(err, "the repository's rules name '%s' as the base: ",
                              rfsm_json_text(rules, "base"));
        return there;
    }
    if (rules)
        mention_other_config(rules, basis);
    return g_steal_pointer(&rules);
}

static bool take_tests(cJSON *rules, const char *const *tests, RfsmError **err)
{
    cJSON *commands = rfsm_json_put(rules, "tests", cJSON_CreateArray());
    for (; *tests; tests++) {
        g_autoptr(cJSON) text = cJSON_CreateString(*tests);
        cJSON *command = rfsm_config_command(text);
        if (!command)
            return rfsm_fail(err, RFSM_ERROR_USAGE, "give a shell command", "--test is empty");
        cJSON_AddItemToArray(commands, command);
    }
    return true;
}

/* Where commands run unless detection finds a better place. g_free it. */
static char *starting_folder(const cJSON *rules, RfsmBasis *basis, bool configured, RfsmError **err)
{
    const char *named = rfsm_json_text(rules, "folder");
    if (!named) {
        const char *here = basis->project->folder;
        return g_strdup(configured || !rfsm_basis_has(basis, here) ? "" : here);
    }
    g_autofree char *whole = g_canonicalize_filename(named, "/");
    if (!strstr(named, "..") && rfsm_basis_has(basis, whole + 1))
        return g_strdup(whole + 1);
    rfsm_fail(err, RFSM_ERROR_INVALID, "name a committed folder, from the repository's root",
              RFSM_CONFIG_PATH ": the base has no folder '%s'", named);
    return NULL;
}

bool rfsm_rules_settle(cJSON *rules, RfsmBasis *basis, const char *const *tests, RfsmError **err)
{
    bool has_setup = rfsm_json_get(rules, "setup") != NULL;
    bool has_tests = rfsm_json_get(rules, "tests") != NULL;
    g_autofree char *folder =
        starting_folder(rules, basis, has_setup || (has_tests && !tests), err);
    if (!folder || (tests && !take_tests(rules, tests, err)))
        return false;

    const cJSON *named = rfsm_json_get(rules, "tests");
    bool climb = !named && !rfsm_json_get(rules, "folder");
    g_autoptr(cJSON) found =
        has_setup && named ? cJSON_CreateObject() : rfsm_detect(basis, folder, climb, named, err);
    if (!found)
        return false;
    rfsm_json_put_text(rules, "folder", rfsm_json_text_or(found, "folder", folder));
    rfsm_rules_default(rules, "setup", rfsm_json_get(found, "setup"));
    rfsm_rules_default(rules, "tests", rfsm_json_get(found, "tests"));
    rfsm_rules_default(rules, "detected", rfsm_json_get(found, "name"));

    /* Set-up that the user wrote may read the files of any ecosystem. */
    g_autoptr(cJSON) all = has_setup ? rfsm_detect_manifests() : NULL;
    rfsm_config_extend(rules, "manifests", all ? all : rfsm_json_get(found, "manifests"));
    rfsm_config_list(rules, "setup");
    rfsm_config_list(rules, "tests");
    return true;
}

#include "states/plan/detect.h"

#include <string.h>

#include "engine/base/file.h"
#include "states/plan/config.h"

/* Cuts the last part off a folder's path; false at the root. */
static bool climb_up(char *folder)
{
    if (!*folder)
        return false;
    char *slash = strrchr(folder, '/');
    *(slash ? slash : folder) = '\0';
    return true;
}

static bool file_has(RfsmBasis *basis, const char *path, const char *pattern, bool *holds,
                     RfsmError **err)
{
    g_autofree char *text = NULL;
    if (!rfsm_basis_read(basis, path, &text, err))
        return false;
    *holds = text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
    return true;
}

/* Follows `glob` down from `folder`, one part at a time. */
static bool match_glob(RfsmBasis *basis, const char *folder, const char *glob, const char *has,
                       bool *holds, RfsmError **err)
{
    size_t length = strcspn(glob, "/");
    bool wants_folder = glob[length] == '/';
    g_autofree char *pattern = g_strndup(glob, length + wants_folder);
    const char *rest = glob + length + wants_folder;
    const char *const *names = rfsm_basis_list(basis, folder, err);
    for (; names && *names && !*holds; names++) {
        bool hidden = **names == '.' && *pattern != '.';
        if (hidden || g_str_has_suffix(*names, "/") != wants_folder ||
            !g_pattern_match_simple(pattern, *names))
            continue;
        g_autofree char *name = g_strndup(*names, strlen(*names) - wants_folder);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        *holds = !*rest && !has;
        if (*rest ? !match_glob(basis, path, rest, has, holds, err)
                  : has && !file_has(basis, path, has, holds, err))
            return false;
    }
    return names != NULL;
}

/* What a repository ships under this name is not the user's environment. */
static bool is_own_venv(RfsmBasis *basis, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *marker = g_build_filename(basis->project->root, path, "pyvenv.cfg", NULL);
    g_autofree char *pytest = g_build_filename(basis->project->root, path, "bin/pytest", NULL);
    g_autofree char *settings = rfsm_file_read(marker, RFSM_CONFIG_MAX_BYTES, NULL, NULL);
    if (!settings || (basis->commit && rfsm_basis_has(basis, path)))
        return false;
    return g_file_test(pytest, G_FILE_TEST_EXISTS) ||
           strstr(settings, "include-system-site-packages = true");
}

bool rfsm_detect_holds(RfsmBasis *basis, const char *folder, const cJSON *condition, bool *holds,
                       RfsmError **err)
{
    const char *program = rfsm_json_text(condition, "program");
    const char *venv = rfsm_json_text(condition, "venv");
    g_autofree char *found = program ? g_find_program_in_path(program) : NULL;
    *holds = found || (venv && is_own_venv(basis, folder, venv));
    g_autofree char *place = g_strdup(folder);
    do
        RFSM_JSON_EACH (glob, rfsm_json_get(condition, "files"))
            if (!match_glob(basis, place, glob->valuestring, rfsm_json_text(condition, "has"),
                            holds, err))
                return false;
    while (!*holds && rfsm_json_true(condition, "above") && climb_up(place));
    return true;
}

static bool applies(RfsmBasis *basis, const char *folder, const cJSON *row, bool *yes,
                    RfsmError **err)
{
    *yes = true;
    for (int negated = 0; negated < 2; negated++)
        RFSM_JSON_EACH (condition, rfsm_json_get(row, negated ? "unless" : "when")) {
            bool holds = false;
            if (*yes && !rfsm_detect_holds(basis, folder, condition, &holds, err))
                return false;
            *yes = *yes && holds != negated;
        }
    return true;
}

static bool take_commands(RfsmBasis *basis, const char *folder, const cJSON *row, const char *key,
                          cJSON *found, RfsmError **err)
{
    cJSON *commands = rfsm_config_list(found, key);
    RFSM_JSON_EACH (candidate, rfsm_json_get(row, key)) {
        bool yes = false;
        if (!applies(basis, folder, candidate, &yes, err))
            return false;
        if (!yes)
            continue;
        cJSON *command = rfsm_config_command(candidate);
        cJSON_DeleteItemFromObjectCaseSensitive(command, "when");
        cJSON_DeleteItemFromObjectCaseSensitive(command, "unless");
        cJSON_AddItemToArray(commands, command);
    }
    return true;
}

static bool serves(const cJSON *row, const cJSON *tests)
{
    const char *pattern = rfsm_json_text(row, "serves");
    RFSM_JSON_EACH (command, tests)
        if (pattern && g_regex_match_simple(pattern, rfsm_json_text(command, "run"), 0, 0))
            return true;
    return !tests;
}

static cJSON *detect_in(RfsmBasis *basis, const char *folder, const cJSON *table,
                        const cJSON *tests, RfsmError **err)
{
    RFSM_JSON_EACH (row, table) {
        bool yes = false;
        if (serves(row, tests) && !applies(basis, folder, row, &yes, err))
            return NULL;
        if (!yes)
            continue;
        g_autoptr(cJSON) found = cJSON_CreateObject();
        if (!take_commands(basis, folder, row, "setup", found, err) ||
            !take_commands(basis, folder, row, "tests", found, err))
            return NULL;
        if (!tests && !rfsm_json_count(found, "tests"))
            continue;
        rfsm_json_put_text(found, "name", rfsm_json_text(row, "name"));
        rfsm_json_put_text(found, "folder", folder);
        rfsm_json_put_copy(found, "manifests", rfsm_json_get(row, "manifests"));
        return g_steal_pointer(&found);
    }
    return cJSON_CreateObject();
}

cJSON *rfsm_detect(RfsmBasis *basis, const char *folder, bool climb, const cJSON *tests,
                   RfsmError **err)
{
    g_autoptr(cJSON) table = rfsm_config_table("ecosystems");
    g_autofree char *place = g_strdup(folder);
    for (;;) {
        g_autoptr(cJSON) found = detect_in(basis, place, table, tests, err);
        if (!found || found->child || !climb || !climb_up(place))
            return g_steal_pointer(&found);
    }
}

cJSON *rfsm_detect_manifests(void)
{
    g_autoptr(cJSON) table = rfsm_config_table("ecosystems");
    g_autoptr(cJSON) all = cJSON_CreateObject();
    RFSM_JSON_EACH (row, table)
        rfsm_config_extend(all, "manifests", rfsm_json_get(row, "manifests"));
    return cJSON_DetachItemFromObjectCaseSensitive(all, "manifests");
}

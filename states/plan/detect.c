#include "states/plan/detect.h"

#include <string.h>

#include "engine/base/file.h"

static const RfsmField RFSM_TABLE(RfsmCondition)[] = {
    RFSM_OPTIONAL(RfsmCondition, files, TEXTS, NULL),
    RFSM_OPTIONAL(RfsmCondition, has, TEXT, NULL),
    RFSM_OPTIONAL(RfsmCondition, above, BOOL, NULL),
    RFSM_OPTIONAL(RfsmCondition, venv, TEXT, NULL),
    RFSM_OPTIONAL(RfsmCondition, program, TEXT, NULL),
    {0},
};

/* An ecosystem, or one of its commands. */
typedef struct Row {
    const char *name, *run, *serves;
    const RfsmCondition *const *when, *const *unless;
    const struct Row *const *setup, *const *tests;
    RfsmTexts manifests;
} Row;

static const RfsmField RFSM_TABLE(Row)[] = {
    RFSM_OPTIONAL(Row, name, TEXT, NULL),
    RFSM_OPTIONAL(Row, run, TEXT, NULL),
    RFSM_OPTIONAL(Row, serves, TEXT, NULL),
    RFSM_OPTIONAL(Row, when, LIST(RfsmCondition), NULL),
    RFSM_OPTIONAL(Row, unless, LIST(RfsmCondition), NULL),
    RFSM_OPTIONAL(Row, setup, LIST(Row), NULL),
    RFSM_OPTIONAL(Row, tests, LIST(Row), NULL),
    RFSM_OPTIONAL(Row, manifests, TEXTS, NULL),
    {0},
};

static const Row *const *ecosystems(RfsmPool *pool)
{
    return RFSM_READ_LIST(pool, Row, rfsm_config_table(pool, "ecosystems"), NULL);
}

/* Cuts the last part off a folder's path; false at the root. */
static bool climb_up(char *folder)
{
    if (!*folder)
        return false;
    char *slash = strrchr(folder, '/');
    *(slash ? slash : folder) = '\0';
    return true;
}

static bool file_has(RfsmBasis *basis, const char *path, const char *pattern, RfsmError **failure)
{
    g_autofree char *text = NULL;
    return rfsm_basis_read(basis, path, &text, failure) && text &&
           g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Follows `glob` down from `folder`, one part at a time. */
static bool match_glob(RfsmBasis *basis, const char *folder, const char *glob, const char *has,
                       RfsmError **failure)
{
    size_t length = strcspn(glob, "/");
    bool wants_folder = glob[length] == '/';
    g_autofree char *pattern = g_strndup(glob, length + wants_folder);
    const char *rest = glob + length + wants_folder;
    RFSM_EACH (entry, *failure ? NULL : rfsm_basis_list(basis, folder, failure)) {
        bool hidden = *entry == '.' && *pattern != '.';
        if (*failure || hidden || g_str_has_suffix(entry, "/") != wants_folder ||
            !g_pattern_match_simple(pattern, entry))
            continue;
        g_autofree char *name = g_strndup(entry, strlen(entry) - wants_folder);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*rest ? match_glob(basis, path, rest, has, failure)
                  : !has || file_has(basis, path, has, failure))
            return true;
    }
    return false;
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

bool rfsm_detect_holds(RfsmBasis *basis, const char *folder, const RfsmCondition *condition,
                       RfsmError **failure)
{
    g_autofree char *place = g_strdup(folder);
    g_autofree char *found = condition->program ? g_find_program_in_path(condition->program) : NULL;
    if (found || (condition->venv && is_own_venv(basis, folder, condition->venv)))
        return !*failure;
    do
        RFSM_EACH (glob, condition->files)
            if (match_glob(basis, place, glob, condition->has, failure))
                return true;
    while (condition->above && climb_up(place));
    return false;
}

static bool applies(RfsmBasis *basis, const char *folder, const Row *row, RfsmError **failure)
{
    RFSM_EACH (condition, row->when)
        if (!rfsm_detect_holds(basis, folder, condition, failure))
            return false;
    RFSM_EACH (condition, row->unless)
        if (rfsm_detect_holds(basis, folder, condition, failure))
            return false;
    return true;
}

static RfsmPlanCommands commands_of(RfsmPool *pool, RfsmBasis *basis, const char *folder,
                                    const Row *const *rows, RfsmError **failure)
{
    RfsmPlanCommands commands = NULL;
    RFSM_EACH (row, rows)
        if (applies(basis, folder, row, failure))
            RFSM_APPEND(pool, commands, rfsm_config_command_new(pool, row->name, row->run, NULL));
    return commands;
}

static bool serves(const Row *row, RfsmPlanCommands tests)
{
    RFSM_EACH (command, tests)
        if (row->serves && g_regex_match_simple(row->serves, command->run, 0, 0))
            return true;
    return !tests;
}

bool rfsm_detect(RfsmPool *pool, RfsmBasis *basis, const char *folder, bool climb,
                 RfsmPlanCommands tests, RfsmDetected *found, RfsmError **err)
{
    const Row *const *table = ecosystems(pool);
    char *place = rfsm_pool_text(pool, g_strdup(folder));
    RfsmError *failure = NULL;
    do
        RFSM_EACH (row, table) {
            if (!serves(row, tests) || !applies(basis, place, row, &failure))
                continue;
            *found = (RfsmDetected){row->name, place, .manifests = row->manifests};
            found->setup = commands_of(pool, basis, place, row->setup, &failure);
            found->tests = commands_of(pool, basis, place, row->tests, &failure);
            if (!failure && (tests || found->tests))
                return true;
        }
    while (climb && climb_up(place));
    *found = (RfsmDetected){0};
    return !failure || rfsm_error_pass(err, &failure);
}

RfsmTexts rfsm_detect_manifests(RfsmPool *pool)
{
    RfsmTexts all = NULL;
    RFSM_EACH (row, ecosystems(pool))
        all = rfsm_config_merge(pool, all, row->manifests);
    return all;
}

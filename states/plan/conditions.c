#include "states/plan/conditions.h"

#include <string.h>

#include "engine/base/file.h"
#include "states/plan/folders.h"

const RfsmField RFSM_TABLE(RfsmCondition)[] = {
    RFSM_OPTIONAL(RfsmCondition, files, TEXTS, NULL),
    RFSM_OPTIONAL(RfsmCondition, has, TEXT, NULL),
    RFSM_OPTIONAL(RfsmCondition, above, BOOL, NULL),
    RFSM_OPTIONAL(RfsmCondition, home, BOOL, NULL),
    RFSM_OPTIONAL(RfsmCondition, outside, TEXTS, NULL),
    RFSM_OPTIONAL(RfsmCondition, venv, TEXT, NULL),
    RFSM_OPTIONAL(RfsmCondition, program, TEXT, NULL),
    {0},
};

typedef struct Search {
    RfsmBasis *basis;
    const RfsmCondition *condition;
    RfsmError **failure;
    RfsmTexts *words; /* NULL if none are wanted */
} Search;

static bool file_has(const Search *search, const char *path)
{
    RfsmPool *pool = search->basis->pool;
    g_autofree char *text = NULL;
    if (!rfsm_basis_read(search->basis, path, &text, search->failure) || !text)
        return false;
    g_autoptr(GRegex) regex =
        g_regex_new(search->condition->has, G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool found = g_regex_match(regex, text, 0, &match);
    for (; search->words && g_match_info_matches(match); g_match_info_next(match, NULL))
        RFSM_APPEND(pool, *search->words, rfsm_pool_text(pool, g_match_info_fetch(match, 1)));
    return found;
}

static bool is_foreign(const Search *search, const char *folder)
{
    RFSM_EACH (name, search->condition->outside)
        if (rfsm_texts_have(rfsm_basis_list(search->basis, folder, NULL), name))
            return true;
    return false;
}

/* Follows `glob` down from `folder`, one part at a time. */
static bool match_glob(const Search *search, const char *folder, const char *glob)
{
    size_t length = strcspn(glob, "/");
    bool wants_folder = glob[length] == '/', deep = g_str_has_prefix(glob, "**/");
    const char *rest = glob + length + wants_folder;
    if (deep && match_glob(search, folder, rest))
        return true;
    g_autofree char *part = g_strndup(glob, length + wants_folder);
    g_autoptr(GPatternSpec) pattern = g_pattern_spec_new(part);
    RFSM_EACH (entry,
               *search->failure ? NULL : rfsm_basis_list(search->basis, folder, search->failure)) {
        bool hidden = *entry == '.' && *part != '.';
        if (*search->failure || hidden || !g_pattern_spec_match_string(pattern, entry) ||
            g_str_has_suffix(entry, "/") != wants_folder)
            continue;
        g_autofree char *name = g_strndup(entry, strlen(entry) - wants_folder);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (wants_folder && *part == '*' && is_foreign(search, path))
            continue;
        if (*rest ? match_glob(search, path, deep ? glob : rest)
                  : !search->condition->has || file_has(search, path))
            return true;
    }
    return false;
}

static bool match_files(const Search *search, const char *folder)
{
    g_autofree char *place = g_strdup(folder);
    do
        RFSM_EACH (glob, search->condition->files)
            if (match_glob(search, place, glob))
                return true;
    while (search->condition->above && rfsm_folder_climb(place));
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

static bool machine_has(RfsmBasis *basis, const char *folder, const RfsmCondition *condition)
{
    const char *thing = rfsm_or(condition->program, condition->venv);
    if (thing && basis->assumed) {
        if (!rfsm_texts_have(basis->asked, thing))
            RFSM_APPEND(basis->pool, basis->asked, rfsm_pool_printf(basis->pool, "%s", thing));
        return rfsm_texts_have(basis->assumed, thing);
    }
    g_autofree char *found = condition->program ? g_find_program_in_path(condition->program) : NULL;
    return found ||
           (condition->venv && !basis->committed && is_own_venv(basis, folder, condition->venv));
}

bool rfsm_condition_holds(RfsmBasis *basis, const char *folder, const RfsmCondition *condition,
                          RfsmError **failure)
{
    if (machine_has(basis, folder, condition))
        return !*failure;
    return match_files(&(Search){basis, condition, failure}, folder);
}

RfsmTexts rfsm_condition_words(RfsmBasis *basis, const char *folder, const RfsmCondition *condition,
                               RfsmError **failure)
{
    RfsmTexts words = NULL;
    match_files(&(Search){basis, condition, failure, &words}, folder);
    return words;
}

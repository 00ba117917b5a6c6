#include "states/plan/projects.h"

#include <string.h>

#include "adapters/git/git.h"
#include "engine/base/glob.h"
#include "engine/base/text.h"
#include "states/plan/folders.h"

enum { MAX_DEPTH = 5, MAX_DESCRIBED = 6 };

typedef struct Signs {
    RfsmTexts marks, passed_over;
} Signs;

static const RfsmField RFSM_TABLE(Signs)[] = {
    RFSM_KEY(Signs, marks, TEXTS, NULL),
    RFSM_KEY(Signs, passed_over, TEXTS, NULL),
    {0},
};

typedef GPatternSpec *const *Patterns;

typedef struct Search {
    RfsmDetector *detector;
    Patterns marks, passed_over;
    RfsmTexts ignored; /* folders, each with its slash */
} Search;

static Patterns compile(RfsmPool *pool, RfsmTexts globs)
{
    Patterns patterns = NULL;
    RFSM_EACH (glob, globs)
        RFSM_APPEND(pool, patterns, RFSM_KEEP(pool, g_pattern_spec_new(glob), g_pattern_spec_free));
    return patterns;
}

static bool matches(Patterns patterns, const char *name)
{
    size_t length = strlen(name);
    RFSM_EACH (pattern, patterns)
        if (g_pattern_spec_match(pattern, length, name, NULL))
            return true;
    return false;
}

static Search begin(RfsmDetector *detector)
{
    RfsmPool *pool = detector->pool;
    const RfsmProject *project = detector->basis->project;
    const Signs *signs = RFSM_READ(pool, Signs, rfsm_config_table(pool, "projects"), NULL);
    Search search = {detector, compile(pool, signs->marks), compile(pool, signs->passed_over)};
    /* The working folder has more than any base will. */
    RfsmTexts args = RFSM_STRINGS("ls-files", "-zoi", "--exclude-standard", "--directory");
    if (!detector->basis->commit && project->git)
        search.ignored = rfsm_pool_texts(
            pool, rfsm_git_list(&(RfsmGit){.folder = project->root}, args, &detector->failure));
    return search;
}

static bool is_marked(const Search *search, RfsmTexts names)
{
    RFSM_EACH (name, names)
        if (matches(search->marks, name))
            return true;
    return false;
}

/* The projects in `folder` and below it. */
static RfsmDetections walk(const Search *search, const char *folder, RfsmDetections above,
                           int depth)
{
    RfsmDetector *detector = search->detector;
    RfsmPool *pool = detector->pool;
    RfsmTexts names =
        detector->failure ? NULL : rfsm_basis_list(detector->basis, folder, &detector->failure);
    if (depth && (rfsm_texts_have(names, ".git") || rfsm_texts_have(names, ".git/")))
        return NULL;
    RfsmDetecting how = {folder, .above = above, .searched = depth > 0, .shared = true};
    RfsmDetections found = !depth || is_marked(search, names) ? rfsm_detect(detector, how) : NULL;
    RfsmDetections around = NULL;
    RFSM_EXTEND(pool, around, above);
    RFSM_EXTEND(pool, around, found);
    RFSM_EACH (name, depth < MAX_DEPTH ? names : NULL) {
        if (!g_str_has_suffix(name, "/"))
            continue;
        g_autofree char *small = g_ascii_strdown(name, (gssize)strlen(name) - 1);
        char *path = rfsm_pool_text(pool, g_build_filename(folder, name, NULL));
        if (matches(search->passed_over, small) || rfsm_texts_have(search->ignored, path) ||
            !g_utf8_validate(name, -1, NULL))
            continue;
        path[strlen(path) - 1] = '\0';
        RfsmDetections below = walk(search, path, around, depth + 1);
        RFSM_EXTEND(pool, found, below);
    }
    return found;
}

/* The folder of the innermost project that has `path`; or NULL. */
static const char *owner_of(GHashTable *folders, const char *path)
{
    g_autofree char *place = g_strdup(path);
    const char *owner = g_hash_table_lookup(folders, place);
    while (!owner && rfsm_folder_climb(place))
        owner = g_hash_table_lookup(folders, place);
    return owner;
}

/* The path that a pattern spells out, up to its first wildcard; NULL if it fits at any depth. */
static const char *stem_of(RfsmPool *pool, const char *glob)
{
    const char *slash = strchr(glob, '/');
    if (*glob == '!' || !slash || !slash[1])
        return NULL;
    glob += *glob == '/';
    size_t length = strcspn(glob, "*?[");
    char *stem = rfsm_pool_text(pool, g_strndup(glob, length));
    return !glob[length] || (rfsm_folder_climb(stem) && *stem) ? stem : NULL;
}

/* Those that own a file in scope, or a place where the scope lets one be made. */
static RfsmDetections within(RfsmDetector *detector, RfsmDetections projects, RfsmTexts scope)
{
    RfsmPool *pool = detector->pool;
    const RfsmBasis *basis = detector->basis;
    GHashTable *folders = rfsm_pool_index(pool), *touched = rfsm_pool_index(pool);
    RFSM_EACH (project, projects)
        g_hash_table_add(folders, (void *)project->folder);
    if (g_hash_table_size(folders) < 2 || detector->failure)
        return projects;
    RFSM_EACH (glob, scope) {
        const char *stem = stem_of(pool, glob), *owner = stem ? owner_of(folders, stem) : NULL;
        if (owner)
            g_hash_table_add(touched, (void *)owner);
    }
    g_auto(GStrv) paths =
        rfsm_store_list(basis->store, basis->commit, "", true, &detector->failure);
    RFSM_EACH (path, (RfsmTexts)paths) {
        const char *owner = owner_of(folders, path);
        if (owner && !g_hash_table_contains(touched, owner) && rfsm_glob_match_list(scope, path))
            g_hash_table_add(touched, (void *)owner);
    }
    RfsmDetections chosen = NULL;
    RFSM_EACH (project, projects)
        if (g_hash_table_contains(touched, project->folder))
            RFSM_APPEND(pool, chosen, project);
    return chosen;
}

RfsmProjects rfsm_projects_find(RfsmDetector *detector, const char *start, bool named,
                                RfsmTexts scope)
{
    RfsmPool *pool = detector->pool;
    const Search search = begin(detector);
    char *home = rfsm_pool_text(pool, g_strdup(start));
    RfsmDetections nearest = rfsm_detect(detector, (RfsmDetecting){home});
    while (!nearest && !named && rfsm_folder_climb(home))
        nearest = rfsm_detect(detector, (RfsmDetecting){home});

    RfsmProjects found = {home, walk(&search, home, NULL, 0)};
    RFSM_EACH (project, *home && !named ? walk(&search, "", NULL, 0) : NULL)
        if (!rfsm_folder_below(home, project->folder))
            RFSM_APPEND(pool, found.left_out, project);
    if (RFSM_COUNT(scope)) {
        RfsmDetections all = NULL;
        RFSM_EXTEND(pool, all, found.taken);
        RFSM_EXTEND(pool, all, found.left_out);
        RfsmDetections chosen = within(detector, all, scope);
        if (chosen)
            found = (RfsmProjects){home, chosen};
    }
    size_t count = RFSM_COUNT(found.taken);
    /* A project on its own has rows that the search passes over. */
    if (RFSM_COUNT(nearest) == 1 &&
        (!count || (count == 1 && g_str_equal(found.taken[0]->folder, home))))
        found.taken = nearest;
    found.folder = found.taken ? home : start;
    return found;
}

RfsmDetections rfsm_projects_serving(RfsmDetector *detector, RfsmPlanCommands tests,
                                     const char *usual)
{
    RfsmPool *pool = detector->pool;
    RfsmTexts folders = NULL;
    RFSM_EACH (test, tests)
        if (!rfsm_texts_have(folders, rfsm_folder_of(test, usual)))
            RFSM_APPEND(pool, folders, rfsm_folder_of(test, usual));
    RfsmDetections found = NULL;
    RFSM_EACH (folder, folders) {
        RfsmDetecting how = {folder, .shared = folders[1] || !g_str_equal(folder, usual)};
        RFSM_EACH (test, tests)
            if (g_str_equal(rfsm_folder_of(test, usual), folder))
                RFSM_APPEND(pool, how.tests, rfsm_folders_bare(test, usual));
        RfsmDetections here = rfsm_detect(detector, how);
        RFSM_EXTEND(pool, found, here);
    }
    return found;
}

const char *rfsm_projects_describe(RfsmPool *pool, RfsmDetections projects, const char *usual)
{
    RfsmTexts parts = NULL;
    size_t count = RFSM_COUNT(projects);
    for (size_t i = 0; i < MIN(count, MAX_DESCRIBED); i++) {
        const char *name = projects[i]->name, *folder = projects[i]->folder;
        g_autofree char *shown = rfsm_text_line(*folder ? folder : ".", 200);
        RFSM_APPEND(pool, parts,
                    g_str_equal(folder, usual) ? name
                                               : rfsm_pool_printf(pool, "%s in %s/", name, shown));
    }
    if (count > MAX_DESCRIBED)
        RFSM_APPEND(pool, parts, rfsm_pool_printf(pool, "and %zu more", count - MAX_DESCRIBED));
    return parts ? rfsm_pool_text(pool, rfsm_texts_join(parts, ", ")) : NULL;
}

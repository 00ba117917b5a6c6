#include "states/testing/mentions.h"

#include <string.h>

#include "states/plan/folders.h"
#include "states/testing/splice.h"
#include "states/workspace/gates.h"

enum { MAX_SCRIPT_BYTES = 1 << 20, MAX_DEPTH = 8 };

#define WORD "[\\w./-]++"

/* A name that tells of tests, outside the sources. */
#define TELLING                                                                                    \
    "(?!(?:\\./)?(?:src|lib)/)(?=(?:[\\w./-]*[/_.-])?(?:(?:run|self|unit)?tests?|checks?|specs?|"  \
    "expected|golden|fixtures?|asserts?|runner|harness|smoke|e2e|ci|(?:run|verify|validate|lint)"  \
    "(?=[\\w-]*\\.sh))(?![a-zA-Z]))"

/* Beside those: a shell script, and what an option or a key of a runner's config loads. */
static const char mention[] =
    "(?<![\\w./-])(?:" TELLING "(?<telling>" WORD ")|(?<other>" WORD "(?<=\\.sh|\\.bash)))|"
    "(?:(?:--config|--require|--import|--rcfile|(?:pytest|jest|vitest) +-c)[ =]+|"
    "\\b(?:setupFiles\\w*|globalSetup|testEnvironment|pytest_plugins|bootstrap|require)\"?\\s*[:=]"
    "\\s*)"
    "(?<loaded>[[(][^])]{0,2000}+|[\"']?[\\w./<>-]++)";

typedef struct Search {
    RfsmPool *pool;
    RfsmStore *store;
    const RfsmPlan *plan;
    GRegex *regex;
    GHashTable *found;
    const char *folder; /* where the command that is being followed starts */
} Search;

static const char *read_base(const Search *search, const char *path)
{
    return rfsm_pool_text(search->pool, rfsm_store_read(search->store, search->plan->base.commit,
                                                        path, MAX_SCRIPT_BYTES, NULL, NULL));
}

static void follow(const Search *search, const char *script, const char *from, int depth);

static void add(const Search *search, const char *word, const char *folder, RfsmMention how,
                int depth)
{
    /* What a variable leaves of "$ROOT/check.sh" begins with a slash. */
    g_autofree char *root = g_canonicalize_filename(folder, "/");
    g_autofree char *whole = g_canonicalize_filename(word + (*word == '/'), root);
    bool below = g_str_has_suffix(word, "/");
    char *path = rfsm_pool_printf(search->pool, "%s%s", whole + 1, below ? "/" : "");
    how = below ? RFSM_MENTIONED : how;
    if (GPOINTER_TO_UINT(g_hash_table_lookup(search->found, path)) >= how)
        return;
    const char *text = below ? NULL : read_base(search, path);
    g_autofree char *stem = rfsm_splice_stem(path);
    /* A compiled source with no `main` is a part of something else. */
    if (stem && text && !strstr(text, "main("))
        return;
    g_hash_table_insert(search->found, path, GUINT_TO_POINTER(how));
    if (text && !stem && depth < MAX_DEPTH)
        follow(search, text, path, depth + 1);
}

static void follow(const Search *search, const char *script, const char *from, int depth)
{
    g_autofree char *beside = g_path_get_dirname(from);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(search->regex, rfsm_or(script, ""), 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        RFSM_EACH (group, RFSM_STRINGS("telling", "other", "loaded")) {
            g_autofree char *text = g_match_info_fetch_named(match, group);
            g_auto(GStrv) words = g_strsplit_set(rfsm_or(text, ""), "[(,\"'<> \t\n", -1);
            RFSM_EACH (word, (RfsmTexts)words)
                RFSM_EACH (folder, *word ? RFSM_STRINGS(search->folder, beside) : NULL)
                    add(search, word, folder,
                        *group == 't' ? RFSM_MENTIONED_AS_TEST : RFSM_MENTIONED, depth);
        }
}

static const char *follow_command(Search *search, const RfsmPlanCommand *command)
{
    const char *usual = search->plan->project.folder, *run = rfsm_folders_bare(command, usual);
    search->folder = rfsm_folder_of(command, usual);
    follow(search, run, rfsm_pool_printf(search->pool, "%s/_", search->folder), 0);
    return run;
}

GHashTable *rfsm_mentions_find(RfsmPool *pool, RfsmStore *store, const RfsmPlan *plan,
                               RfsmTexts configs)
{
    g_autoptr(GRegex) regex = g_regex_new(mention, G_REGEX_RAW, 0, NULL);
    Search search = {pool, store, plan, regex, rfsm_pool_index(pool)};
    RFSM_EACH (command, plan->setup)
        follow_command(&search, command);
    RFSM_EACH (command, plan->tests) {
        const char *run = follow_command(&search, command);
        /* Where a command looks at what a script prints, that script is under test. */
        RfsmPlan alone = {.project = plan->project,
                          .tests = (const RfsmPlanCommand *[]){command, NULL}};
        RFSM_EACH (driver, rfsm_drivers_of(pool, &alone))
            if (*driver == '/')
                add(&search, driver, "",
                    strpbrk(run, "|>$`") ? RFSM_MENTIONED : RFSM_MENTIONED_AS_TEST, 0);
    }
    RFSM_EACH (path, configs) {
        search.folder = rfsm_pool_text(pool, g_path_get_dirname(path));
        follow(&search, read_base(&search, path), path, 0);
    }
    return search.found;
}

RfsmMention rfsm_mentions_of(GHashTable *mentions, const char *path)
{
    RfsmMention how = GPOINTER_TO_UINT(g_hash_table_lookup(mentions, path));
    g_autofree char *part = g_strdup(path);
    /* A module goes without its suffix, and a folder stands for all in it. */
    char *dot = strrchr(part, '.');
    if (dot && (g_str_equal(dot, ".py") || g_str_equal(dot, ".js") || g_str_equal(dot, ".ts"))) {
        *dot = '\0';
        how = MAX(how, GPOINTER_TO_UINT(g_hash_table_lookup(mentions, part)) == RFSM_MENTIONED);
    }
    for (char *slash; !how && (slash = strrchr(part, '/')); *slash = '\0') {
        slash[1] = '\0';
        how = GPOINTER_TO_UINT(g_hash_table_lookup(mentions, part));
    }
    return how;
}

#include "states/workspace/gates.h"

#include <string.h>

#include "engine/base/glob.h"
#include "states/plan/folders.h"

static const struct {
    const char *programs; /* any of these words in a test command */
    const char *files;    /* makes drivers of these */
} known[] = {
    {"make gmake", "Makefile makefile GNUmakefile *.mk Makefile.am"},
    {"cmake ctest", "CMakeLists.txt CMakePresets.json *.cmake"},
    {"meson", "meson.build"},
    {"npm npx pnpm yarn bun",
     "package.json jest.config.* vitest.config.* .mocharc.* playwright.config.*"},
    {"pytest tox nox", "conftest.py pytest.ini pyproject.toml setup.cfg tox.ini noxfile.py"},
    {"cargo", "Cargo.toml"},
    {"mvn mvnw", "pom.xml"},
    {"gradle gradlew", "build.gradle build.gradle.kts"},
    {"dotnet", "*.csproj *.runsettings"},
    {"composer phpunit", "composer.json phpunit.xml phpunit.xml.dist"},
    {"just", "justfile Justfile"},
    {"rake rspec", "Rakefile .rspec"},
};

static void add_known(RfsmPool *pool, RfsmTexts *drivers, const char *word)
{
    g_autofree char *program = g_path_get_basename(word);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        g_auto(GStrv) programs = g_strsplit(known[i].programs, " ", -1);
        if (!g_strv_contains((const char *const *)programs, program))
            continue;
        RFSM_EXTEND(pool, *drivers, rfsm_pool_texts(pool, g_strsplit(known[i].files, " ", -1)));
    }
}

/* The word is a script if it is the command itself, or what an interpreter is given. */
static bool is_script(const char *word, const char *previous)
{
    static const char *const interpreters[] = {"sh",     "bash",    "dash", "zsh",
                                               "python", "python3", "node", "ruby",
                                               "perl",   "source",  ".",    NULL};
    g_autofree char *program = previous ? g_path_get_basename(previous) : NULL;
    return !program || g_strv_contains(interpreters, program) ||
           (g_str_has_prefix(word, "./") && !g_str_has_suffix(word, "/"));
}

static void add_command(RfsmPool *pool, RfsmTexts *drivers, const char *folder, const char *command)
{
    g_auto(GStrv) words = g_strsplit_set(command, " \t\"'", -1);
    const char *previous = NULL;
    for (char **word = words; *word; word++) {
        if (!**word || **word == '-' || strchr(*word, '='))
            continue;
        add_known(pool, drivers, *word);
        if (is_script(*word, previous))
            RFSM_APPEND(pool, *drivers,
                        rfsm_pool_text(pool, g_canonicalize_filename(*word, folder)));
        previous = *word;
    }
}

/* Scripts are listed by their whole path, with a slash before it, and the rest by name. */
RfsmTexts rfsm_drivers_of(RfsmPool *pool, const RfsmPlan *plan)
{
    RfsmTexts drivers = NULL;
    const char *usual = plan->project.folder;
    RFSM_EACH (test, plan->tests) {
        g_autofree char *folder = g_canonicalize_filename(rfsm_folder_of(test, usual), "/");
        g_auto(GStrv) commands = g_strsplit_set(rfsm_folders_bare(test, usual), ";&|()\n", -1);
        for (char **command = commands; *command; command++)
            add_command(pool, &drivers, folder, *command);
    }
    return drivers;
}

bool rfsm_drivers_match(RfsmTexts drivers, const char *path)
{
    const char *slash = strrchr(path, '/');
    RFSM_EACH (driver, drivers)
        if (*driver == '/' ? strcmp(driver + 1, path) == 0
                           : rfsm_glob_match(driver, slash ? slash + 1 : path))
            return true;
    return false;
}

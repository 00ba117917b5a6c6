#include "states/sandbox/browsers.h"

#include "engine/base/file.h"

/* Only the programs: beside them lie profiles, which hold cookies. */
static const struct Browser {
    const char *folder;   /* in ~/.cache */
    const char *variable; /* names another place for that */
    const char *programs; /* a pattern for each level */
} browsers[] = {
    {"ms-playwright", "PLAYWRIGHT_BROWSERS_PATH", "^(chromium|firefox|webkit|ffmpeg)[\\w-]*-\\d+$"},
    {"ms-playwright-go", "PLAYWRIGHT_DRIVER_PATH", "^\\d"},
    {"puppeteer", "PUPPETEER_CACHE_DIR", "^(chrom|firefox)/^linux"},
    {"Cypress", "CYPRESS_CACHE_FOLDER", "^\\d/^Cypress$"},
    {"selenium", "SE_CACHE_PATH", "^(chrome|firefox|gecko|msedge)/^linux/^\\d"},
};

static bool lend_matches(RfsmSandbox *sandbox, const char *source, const char *target,
                         RfsmTexts patterns)
{
    if (!*patterns) {
        rfsm_sandbox_mount(sandbox, (RfsmMount){source, target, RFSM_READ_ONLY, RFSM_LENT});
        return true;
    }
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    bool lent = false;
    RFSM_EACH (name, rfsm_file_list(pool, source))
        if (g_regex_match_simple(*patterns, name, G_REGEX_RAW, 0))
            lent |= lend_matches(sandbox, rfsm_pool_printf(pool, "%s/%s", source, name),
                                 rfsm_pool_printf(pool, "%s/%s", target, name), patterns + 1);
    return lent;
}

void rfsm_browsers_lend(RfsmSandbox *sandbox, const char *home)
{
    g_autofree char *usual = g_build_filename(home, ".cache", NULL);
    const char *cache = rfsm_or(g_getenv("XDG_CACHE_HOME"), usual);
    for (size_t i = 0; i < G_N_ELEMENTS(browsers); i++) {
        const struct Browser *browser = &browsers[i];
        const char *named = g_getenv(browser->variable);
        if (!sandbox->kind->mounts) {
            rfsm_sandbox_pass(sandbox, browser->variable);
            continue;
        }
        g_autofree char *source = named && g_path_is_absolute(named)
                                      ? g_strdup(named)
                                      : g_build_filename(cache, browser->folder, NULL);
        g_autofree char *target =
            g_build_filename(rfsm_sandbox_getenv(sandbox, "HOME"), ".cache", browser->folder, NULL);
        g_auto(GStrv) patterns = g_strsplit(browser->programs, "/", -1);
        /* Or `playwright install` tries to remove those that the project does not use. */
        if (lend_matches(sandbox, source, target, (RfsmTexts)patterns))
            rfsm_sandbox_setenv(sandbox, "PLAYWRIGHT_SKIP_BROWSER_GC", "1");
    }
}

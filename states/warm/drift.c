#include "states/warm/drift.h"

#include <string.h>

#include "engine/base/glob.h"
#include "states/warm/outputs.h"

/* A change that adds and deletes more files than this is not looked into. */
enum { MAX_MOVED = 200, MAX_SEARCHED_BYTES = 64 << 20 };

bool rfsm_drift_find(RfsmDrift *drift, RfsmPool *pool, const RfsmPlan *plan, const char *from,
                     const char *to, RfsmError **err)
{
    RfsmStore *store = RFSM_KEEP(pool, rfsm_store_of_plan(plan, err), rfsm_store_free);
    *drift = (RfsmDrift){pool, store, plan,
                         from, to,    store ? rfsm_diff_changes(pool, store, from, to, err) : NULL};
    return drift->changes != NULL;
}

/* A watch sees nothing of links, of modes, or of what lies among installed packages. */
const char *rfsm_drift_unseen(const RfsmDrift *drift)
{
    int moved = 0;
    RFSM_EACH (change, drift->changes)
        if ((rfsm_change_comes_or_goes(change) ? ++moved > MAX_MOVED
                                               : change->old_mode != change->new_mode) ||
            !rfsm_mode_is_file(change->old_mode ? change->old_mode : change->new_mode) ||
            rfsm_glob_match_list(rfsm_outputs()->installed, change->path) ||
            rfsm_glob_match(".gitattributes", change->path))
            return change->path;
    return NULL;
}

const char *rfsm_drift_matching(const RfsmDrift *drift, RfsmTexts patterns)
{
    RFSM_EACH (change, drift->changes)
        if (rfsm_glob_match_list(patterns, change->path))
            return change->path;
    return NULL;
}

RfsmTexts rfsm_drift_folders(const RfsmDrift *drift, const RfsmChange *change)
{
    RfsmTexts folders = NULL;
    for (const char *folder = change->path;;) {
        folder = rfsm_pool_text(drift->pool, g_path_get_dirname(folder));
        RFSM_APPEND(drift->pool, folders, rfsm_pool_printf(drift->pool, "%s/", folder));
        if (g_str_equal(folder, "."))
            return folders;
        const char *other = change->old_mode ? drift->to : drift->from;
        g_auto(GStrv) names = rfsm_store_list(drift->store, other, folder, false, NULL);
        if (names && *names)
            return folders;
    }
}

/* What comes or goes: a file, or the topmost folder that does so with it. */
typedef struct Name {
    const char *own, *folder;
} Name;

static bool is_letter(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-';
}

/* Whether the name at `at` stands alone, or after its own folder or something that may mean it. */
static bool is_meant(const Name *name, const char *text, const char *at)
{
    const char *end = at + strlen(name->own);
    if (is_letter(*end) || (*end == '.' && is_letter(end[1])))
        return false;
    if (at == text || at[-1] != '/')
        return at == text || !(is_letter(at[-1]) || at[-1] == '.');
    const char *folder = at - 1;
    while (folder > text && is_letter(folder[-1]))
        folder--;
    g_autofree char *written = g_strndup(folder, at - 1 - folder);
    return !*written || (folder > text && folder[-1] == '$') ||
           g_str_has_suffix(name->folder, written);
}

static const char *find_name(const Name *const *names, const char *text)
{
    RFSM_EACH (name, names)
        for (const char *at = text; at && (at = strstr(at, name->own)); at++)
            if (is_meant(name, text, at))
                return name->own;
    return NULL;
}

const char *rfsm_drift_named(const RfsmDrift *drift, const RfsmPlanCommand *const *commands,
                             RfsmReads *reads)
{
    RfsmPool *pool = drift->pool;
    const Name *const *names = NULL;
    RFSM_EACH (change, drift->changes) {
        if (!rfsm_change_comes_or_goes(change))
            continue;
        RfsmTexts folders = rfsm_drift_folders(drift, change);
        size_t count = RFSM_COUNT(folders);
        RFSM_APPEND(pool, names,
                    RFSM_NEW(pool, Name,
                             rfsm_pool_text(pool, g_path_get_basename(count > 1 ? folders[count - 2]
                                                                                : change->path)),
                             rfsm_pool_text(pool, g_path_get_basename(folders[count - 1]))));
    }
    const char *found = NULL;
    RFSM_EACH (command, commands)
        found = rfsm_or(found, find_name(names, command->run));
    RFSM_READS_EACH (path, read, reads) {
        if (found || !names)
            break;
        g_autofree char *text =
            read->early && !read->written
                ? rfsm_store_read(drift->store, drift->from, path, MAX_SEARCHED_BYTES, NULL, NULL)
                : NULL;
        found = find_name(names, text);
    }
    return found;
}

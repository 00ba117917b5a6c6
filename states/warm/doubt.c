#include "states/warm/doubt.h"

#include <string.h>

#include "engine/base/glob.h"
#include "states/plan/folders.h"
#include "states/warm/outputs.h"

/* A change that adds and deletes more files than this is not looked into. */
enum { MAX_MOVED = 200, MAX_SEARCHED_BYTES = 64 << 20 };

/* Whatever looks at a commit, or asks git for the files, opens one of these. */
static const char *const history[] = {".git/objects/info/alternates", ".git/index", NULL};

bool rfsm_drift_find(RfsmDrift *drift, RfsmPool *pool, const RfsmPlan *plan, const char *from,
                     const char *to, RfsmError **err)
{
    RfsmStore *store = RFSM_KEEP(pool, rfsm_store_of_plan(plan, err), rfsm_store_free);
    *drift = (RfsmDrift){pool, store, plan,
                         from, to,    store ? rfsm_diff_changes(pool, store, from, to, err) : NULL};
    return drift->changes != NULL;
}

static bool comes_or_goes(const RfsmChange *change)
{
    return !change->old_mode || !change->new_mode;
}

/* A watch sees nothing of links, of modes, or of what lies among installed packages. */
static const char *find_unseen(const RfsmDrift *drift)
{
    int moved = 0;
    RFSM_EACH (change, drift->changes)
        if ((comes_or_goes(change) ? ++moved > MAX_MOVED : change->old_mode != change->new_mode) ||
            !rfsm_mode_is_file(change->old_mode ? change->old_mode : change->new_mode) ||
            rfsm_glob_match_list(rfsm_outputs()->installed, change->path) ||
            rfsm_glob_match(".gitattributes", change->path))
            return change->path;
    return NULL;
}

static const char *find_match(const RfsmDrift *drift, RfsmTexts patterns)
{
    RFSM_EACH (change, drift->changes)
        if (rfsm_glob_match_list(patterns, change->path))
            return change->path;
    return NULL;
}

/* The listings that a new or deleted file alters: of its folder, and of those above as far as one
 * that both trees have. */
static RfsmTexts altered_folders(const RfsmDrift *drift, const RfsmChange *change)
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

/* A new file stands where the command has written. */
static bool clashes(RfsmReads *reads, const char *path)
{
    g_autofree char *above = g_strdup(path);
    for (char *end = above + strlen(above); end; end = strrchr(above, '/')) {
        *end = '\0';
        if (rfsm_reads_of(reads, above).written)
            return true;
    }
    return false;
}

static bool is_in(const char *path, const char *folder)
{
    g_autofree char *own = g_path_get_dirname(path);
    return strncmp(own, folder, strlen(own)) == 0 && g_str_equal(folder + strlen(own), "/");
}

/* A new or deleted file whose name stands in a command, or in a file that was read early. */
static const char *find_named(const RfsmDrift *drift, const RfsmPlanCommand *const *commands,
                              RfsmReads *reads)
{
    RfsmTexts names = NULL;
    RFSM_EACH (change, drift->changes)
        if (comes_or_goes(change))
            RFSM_APPEND(drift->pool, names,
                        rfsm_pool_text(drift->pool, g_path_get_basename(change->path)));
    if (!names)
        return NULL;
    RFSM_EACH (name, names)
        RFSM_EACH (command, commands)
            if (strstr(command->run, name))
                return name;
    RFSM_READS_EACH (path, read, reads) {
        size_t length = 0;
        g_autofree char *text = read->early && !read->written
                                    ? rfsm_store_read(drift->store, drift->from, path,
                                                      MAX_SEARCHED_BYTES, &length, NULL)
                                    : NULL;
        RFSM_EACH (name, text ? names : NULL)
            if (memmem(text, length, name, strlen(name)))
                return name;
    }
    return NULL;
}

/* Tools ask for files by name, and mostly in these places. */
static bool may_be_asked_for(const RfsmDrift *drift, const RfsmPlanCommand *command,
                             RfsmReads *reads, const RfsmChange *change)
{
    const char *path = change->path;
    const char *folder = RFSM_LAST(altered_folders(drift, change));
    g_autofree char *start =
        g_strconcat(rfsm_folder_of(command, rfsm_or(drift->plan->project.folder, "")), "/", NULL);
    if (is_in(path, "./") || is_in(path, start) || rfsm_glob_match(".*", path))
        return true;
    RFSM_READS_EACH (other, read, reads)
        if (!g_str_has_suffix(other, "/") && !g_str_equal(folder, "./") && is_in(other, folder))
            return true;
    return false;
}

const char *rfsm_doubt_setup(const RfsmDrift *drift, const RfsmPlanCommand *command,
                             RfsmReads *reads, bool guess)
{
    if (command->inputs)
        return find_match(drift, command->inputs);
    const char *path = reads ? find_unseen(drift) : ".";
    RFSM_EACH (file, path || !guess ? NULL : history)
        if (rfsm_reads_of(reads, file).count)
            return file;
    RFSM_EACH (change, path ? NULL : drift->changes) {
        if (g_hash_table_contains(reads, change->path))
            return change->path;
        if (!comes_or_goes(change))
            continue;
        RFSM_EACH (folder, altered_folders(drift, change))
            if (rfsm_reads_of(reads, folder).count)
                return change->path;
        if (clashes(reads, change->path) ||
            rfsm_glob_match_list(drift->plan->manifests, change->path) ||
            (guess && may_be_asked_for(drift, command, reads, change)))
            return change->path;
    }
    return path || !guess ? path
                          : find_named(drift, (const RfsmPlanCommand *[]){command, NULL}, reads);
}

bool rfsm_doubt_is_declared(const RfsmPlan *plan)
{
    RFSM_EACH (test, plan->tests)
        if (!test->inputs)
            return false;
    return !RFSM_COUNT(plan->copy);
}

/* Whether a build tool can be expected to know what rests on this file. */
static bool is_compiled(RfsmReads *reads, const char *path)
{
    const RfsmOutputs *kinds = rfsm_outputs();
    if (rfsm_glob_match_list(kinds->sources, path))
        return true;
    if (rfsm_glob_match_list(kinds->headers, path))
        RFSM_READS_EACH (other, read, reads)
            if (read->written && rfsm_glob_match_list(kinds->dependencies, other))
                return true;
    return false;
}

/* Whether the build read a file of the same type, in or below a folder that the new one alters. */
static bool has_kin(const RfsmDrift *drift, RfsmReads *reads, const RfsmChange *change)
{
    const char *folder = RFSM_LAST(altered_folders(drift, change));
    g_autofree char *name = g_path_get_basename(change->path);
    RFSM_READS_EACH (other, read, reads) {
        g_autofree char *theirs = read->early ? g_path_get_basename(other) : NULL;
        if (theirs && !read->written && !g_str_has_suffix(other, "/") &&
            (is_in(other, folder) || g_str_has_prefix(other, folder)) &&
            rfsm_same(strrchr(theirs, '.'), strrchr(name, '.')))
            return true;
    }
    return false;
}

const char *rfsm_doubt_build(const RfsmDrift *drift, RfsmReads *reads)
{
    const char *path = reads ? find_unseen(drift) : NULL;
    RFSM_EACH (test, drift->plan->tests)
        if (!path && test->inputs)
            path = find_match(drift, test->inputs);
    if (path || !reads)
        return path;
    RFSM_EACH (change, drift->changes) {
        RfsmRead read = rfsm_reads_of(reads, change->path);
        bool doubtful =
            !change->new_mode ? read.count
            : change->old_mode
                ? read.early && !is_compiled(reads, change->path)
                : clashes(reads, change->path) || rfsm_glob_match(".*", change->path) ||
                      (!is_compiled(reads, change->path) && has_kin(drift, reads, change));
        if (doubtful)
            return change->path;
    }
    return find_named(drift, drift->plan->tests, reads);
}

/* In a shorter build, a read may have come late that came early on the base. */
static bool is_neglected(RfsmReads *reads, RfsmReads *again, const char *path)
{
    RfsmRead then = rfsm_reads_of(reads, path), now = rfsm_reads_of(again, path);
    return now.early < then.early && now.count < then.count;
}

const char *rfsm_doubt_rebuild(const RfsmDrift *drift, RfsmReads *reads, RfsmReads *again,
                               const char *folder)
{
    RFSM_EACH (change, drift->changes) {
        if (is_neglected(reads, again, change->path) ||
            (!change->old_mode && is_compiled(reads, change->path) &&
             !rfsm_reads_of(again, change->path).count))
            return change->path;
        RFSM_EACH (listed, comes_or_goes(change) ? altered_folders(drift, change) : NULL)
            if (is_neglected(reads, again, listed))
                return change->path;
    }
    RFSM_EACH (file, history)
        if (is_neglected(reads, again, file))
            return file;
    RFSM_READS_EACH (path, read, again)
        if (read->written && is_neglected(reads, again, path) &&
            rfsm_output_kind(folder, path) == RFSM_OUTPUT_INPUT)
            return path;
    return NULL;
}

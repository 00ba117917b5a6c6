#include <string.h>

#include "adapters/git/walk.h"
#include "engine/base/file.h"
#include "engine/base/glob.h"
#include "states/warm/doubt.h"
#include "states/warm/outputs.h"

enum { MAX_DEPENDENCIES_BYTES = 16 << 20 };

bool rfsm_doubt_is_declared(const RfsmPlan *plan)
{
    RFSM_EACH (test, plan->tests)
        if (!test->inputs)
            return false;
    return !RFSM_COUNT(plan->copy);
}

static char *stem_of(const char *path)
{
    char *name = g_path_get_basename(path);
    name[strcspn(name, ".")] = '\0';
    return name;
}

/* Whether the compiler has noted for each object which headers it rests on. */
static bool knows_headers(RfsmReads *reads)
{
    g_autoptr(GHashTable) noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_READS_EACH (path, read, reads)
        if (read->written && rfsm_glob_match_list(rfsm_outputs()->dependencies, path))
            g_hash_table_add(noted, stem_of(path));
    RFSM_READS_EACH (path, read, reads) {
        g_autofree char *stem =
            read->written && g_str_has_suffix(path, ".o") ? stem_of(path) : NULL;
        if (stem && !g_hash_table_contains(noted, stem))
            return false;
    }
    return g_hash_table_size(noted) > 0;
}

static bool is_header(const char *path)
{
    return rfsm_glob_match_list(rfsm_outputs()->headers, path);
}

static bool is_compiled(const char *path)
{
    return is_header(path) || rfsm_glob_match_list(rfsm_outputs()->sources, path);
}

/* Whether the build read a file of the same type, in or below a folder that the new one alters. */
static bool has_kin(const RfsmDrift *drift, RfsmReads *reads, const RfsmChange *change)
{
    const char *folder = RFSM_LAST(rfsm_drift_folders(drift, change));
    g_autofree char *name = g_path_get_basename(change->path);
    RFSM_READS_EACH (other, read, reads) {
        g_autofree char *theirs = read->early ? g_path_get_basename(other) : NULL;
        if (theirs && !read->written && !g_str_has_suffix(other, "/") &&
            (rfsm_reads_is_in(other, folder) || g_str_has_prefix(other, folder)) &&
            rfsm_same(strrchr(theirs, '.'), strrchr(name, '.')))
            return true;
    }
    return false;
}

static bool bears_on_build(const RfsmDrift *drift, RfsmReads *reads, const RfsmChange *change)
{
    const char *path = change->path;
    RfsmRead read = rfsm_reads_of(reads, path);
    if (!change->new_mode)
        return read.count;
    if (change->old_mode)
        return read.early && !is_compiled(path);
    return rfsm_reads_wrote_over(reads, path) ||
           (!is_compiled(path) && has_kin(drift, reads, change)) ||
           (rfsm_glob_match(".*", path) && !rfsm_glob_match_list(rfsm_outputs()->prose, path));
}

const char *rfsm_doubt_build(const RfsmDrift *drift, RfsmReads *reads)
{
    const char *path = reads ? rfsm_drift_unseen(drift) : NULL;
    RFSM_EACH (test, drift->plan->tests)
        if (!path && test->inputs)
            path = rfsm_drift_matching(drift, test->inputs);
    if (path || !reads)
        return path;
    RFSM_EACH (change, drift->changes) {
        if (bears_on_build(drift, reads, change))
            return change->path;
        if (is_header(change->path) && rfsm_reads_of(reads, change->path).early)
            path = change->path;
    }
    return path && !knows_headers(reads) ? path
                                         : rfsm_drift_named(drift, drift->plan->tests, reads);
}

/* In a shorter build, a read may have come late that came early on the base. */
static bool is_neglected(RfsmReads *reads, RfsmReads *again, const char *path)
{
    RfsmRead then = rfsm_reads_of(reads, path), now = rfsm_reads_of(again, path);
    return now.early < then.early && now.count < then.count;
}

/* Whether a word of a dependency file, which goes from some folder, can mean the file `path`. */
static bool can_mean(const char *word, const char *root, const char *path)
{
    g_autofree char *whole = g_build_filename(root, path, NULL);
    g_autofree char *plain = g_canonicalize_filename(word, "/");
    return *word == '/' ? g_str_equal(plain, whole) : g_str_has_suffix(whole, plain);
}

/* A changed header that is named in a dependency file which was not written again. */
static const char *find_forgotten(const RfsmDrift *drift, RfsmReads *reads, RfsmReads *again,
                                  const char *folder)
{
    RfsmTexts headers = NULL;
    RFSM_EACH (change, drift->changes)
        if (is_header(change->path))
            RFSM_APPEND(drift->pool, headers, change->path);
    RFSM_READS_EACH (path, read, reads) {
        if (!headers || !read->written || rfsm_reads_of(again, path).written ||
            !rfsm_glob_match_list(rfsm_outputs()->dependencies, path) ||
            !S_ISREG(rfsm_walk_look(folder, path).st_mode))
            continue;
        g_autofree char *full = g_build_filename(folder, path, NULL);
        g_autofree char *text = rfsm_file_read(full, MAX_DEPENDENCIES_BYTES, NULL, NULL);
        g_auto(GStrv) words = g_strsplit_set(rfsm_or(text, ""), " :\n", -1);
        RFSM_EACH (header, headers) {
            g_autofree char *name = g_path_get_basename(header);
            RFSM_EACH (word, (RfsmTexts)words)
                if (g_str_has_suffix(word, name) &&
                    can_mean(word, drift->plan->project.root, header))
                    return header;
        }
    }
    return NULL;
}

const char *rfsm_doubt_rebuild(const RfsmDrift *drift, RfsmReads *reads, RfsmReads *again,
                               const char *folder, bool green)
{
    RFSM_EACH (change, drift->changes) {
        const char *path = change->path;
        RfsmRead then = rfsm_reads_of(reads, path), now = rfsm_reads_of(again, path);
        if (is_neglected(reads, again, path) || (green && !then.early && now.count < then.count) ||
            (!change->old_mode && is_compiled(path) && !now.count))
            return path;
        /* Cargo lists every folder in a first build alone. */
        bool data = rfsm_change_comes_or_goes(change) && !is_compiled(path) &&
                    !rfsm_glob_match_list(rfsm_outputs()->prose, path);
        RFSM_EACH (listed, data ? rfsm_drift_folders(drift, change) : NULL)
            if (is_neglected(reads, again, listed))
                return path;
    }
    RFSM_READS_EACH (path, read, again)
        if (read->written && is_neglected(reads, again, path) &&
            rfsm_output_kind(folder, path) == RFSM_OUTPUT_INPUT)
            return path;
    return find_forgotten(drift, reads, again, folder);
}

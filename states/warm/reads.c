#include "states/warm/reads.h"

#include <string.h>

#include "adapters/git/git.h"
#include "engine/base/file.h"
#include "states/plan/folders.h"

RfsmRead rfsm_reads_of(RfsmReads *reads, const char *path)
{
    const RfsmRead *read = g_hash_table_lookup(reads, path);
    return read ? *read : (RfsmRead){0};
}

RfsmRead *rfsm_reads_at(RfsmPool *pool, RfsmReads *reads, const char *path)
{
    RfsmRead *read = g_hash_table_lookup(reads, path);
    if (!read)
        g_hash_table_insert(reads, rfsm_pool_text(pool, g_strdup(path)),
                            read = RFSM_ZEROS(pool, RfsmRead, 1));
    return read;
}

/* The file has each RfsmRead, followed by its path. */
RfsmReads *rfsm_reads_load(RfsmPool *pool, const char *path)
{
    size_t length = 0;
    g_autofree char *list = rfsm_file_read(path, G_MAXINT, &length, NULL);
    RfsmReads *reads = list ? rfsm_pool_index(pool) : NULL;
    for (size_t at = 0; list && at + sizeof(RfsmRead) < length;) {
        const char *name = list + at + sizeof(RfsmRead);
        memcpy(rfsm_reads_at(pool, reads, name), list + at, sizeof(RfsmRead));
        at += sizeof(RfsmRead) + strlen(name) + 1;
    }
    return reads;
}

bool rfsm_reads_save(RfsmReads *reads, const char *path, RfsmError **err)
{
    g_autoptr(GString) list = g_string_new(NULL);
    RFSM_READS_EACH (name, read, reads)
        rfsm_git_join(g_string_append_len(list, (const char *)read, sizeof *read), name);
    return rfsm_file_write(path, list->str, (gssize)list->len, 0600, err);
}

void rfsm_reads_merge(RfsmPool *pool, RfsmReads *reads, RfsmReads *earlier)
{
    RFSM_READS_EACH (path, then, earlier) {
        RfsmRead *now = rfsm_reads_at(pool, reads, path);
        *now = (RfsmRead){MAX(now->count, then->count), MAX(now->early, then->early),
                          now->written || then->written};
    }
}

bool rfsm_reads_wrote_over(RfsmReads *reads, const char *path)
{
    g_autofree char *above = g_strdup(path);
    for (; *above; rfsm_folder_climb(above))
        if (rfsm_reads_of(reads, above).written)
            return true;
    return false;
}

bool rfsm_reads_is_in(const char *path, const char *folder)
{
    g_autofree char *own = g_path_get_dirname(path);
    return strncmp(own, folder, strlen(own)) == 0 && g_str_equal(folder + strlen(own), "/");
}

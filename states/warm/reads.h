#pragma once
/* What programs read and wrote in a checkout. A question that finds nothing, or that opens nothing,
 * leaves no trace. */

#include "engine/base/pool.h"

typedef struct RfsmRead {
    int count;    /* how often the file was read, or the folder listed */
    int early;    /* how many of those times came before the last output of a build */
    bool written; /* or made, or moved */
} RfsmRead;

/* A path's RfsmRead. That of a folder's listing ends in a slash, and the root is "./". */
typedef GHashTable RfsmReads;

/* Zeros for a path that it lacks. */
RfsmRead rfsm_reads_of(RfsmReads *reads, const char *path);

/* Whether the path, or a folder above it, was written. */
bool rfsm_reads_wrote_over(RfsmReads *reads, const char *path);

/* Whether `path` lies right in the folder whose listing has that name. */
bool rfsm_reads_is_in(const char *path, const char *folder);

/* Its entry, which is added if need be. */
RfsmRead *rfsm_reads_at(RfsmPool *pool, RfsmReads *reads, const char *path);

/* NULL if there is no such file. */
RfsmReads *rfsm_reads_load(RfsmPool *pool, const char *path);
bool rfsm_reads_save(RfsmReads *reads, const char *path, RfsmError **err);

/* Gives each path of `reads` at least the counts that `earlier` has. */
void rfsm_reads_merge(RfsmPool *pool, RfsmReads *reads, RfsmReads *earlier);

#define RFSM_READS_EACH(path, read, reads)                                                         \
    for (GHashTableIter each_, *at_ = (g_hash_table_iter_init(&each_, reads), &each_); at_;        \
         at_ = NULL)                                                                               \
        for (const char *(path) = NULL; at_; at_ = NULL)                                           \
            for (RfsmRead * (read) = NULL;                                                         \
                 g_hash_table_iter_next(at_, (void **)&(path), (void **)&(read));)

typedef struct RfsmWatch RfsmWatch;

/* Starts to watch a checkout. For a `build`, it also follows the folders that are made. */
RfsmWatch *rfsm_watch_start(RfsmPool *pool, const char *folder, bool build);

/* What it has seen, or NULL if it may have missed something. */
RfsmReads *rfsm_watch_end(RfsmWatch *watch);

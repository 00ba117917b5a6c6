#pragma once
/* A layer is a folder of a few files, however many it holds. `list` has a Record for each, followed
 * by its path, in the order of the paths. The contents lie end to end in ID.data, which other
 * layers may have as a hard link. */

#include "states/warm/layer.h"

typedef struct Record {
    uint64_t id, data; /* of this very file, in whatever layer; and of where its content is */
    int64_t mode, offset, size;
    struct timespec mtime;
} Record;

/* No program can change a file and keep all of these. */
typedef struct Stamp {
    uint64_t id; /* of its record; 0 if it is not there */
    ino_t inode;
    struct timespec ctime;
} Stamp;

typedef struct Entry {
    Record record;
    const char *path;
    Stamp stamp;
    bool claimed;
} Entry;

struct RfsmLayer {
    RfsmPool *pool;
    const char *path, *folder;
    GArray *entries;
    GHashTable *by_path;
    GHashTable *data; /* the descriptors of the data files that are open, by id */
};

/* Whether the file is that entry's, untouched. Any folder of the right mode is. */
bool rfsm_layer_is_intact(const Entry *entry, const struct stat *status);

/* Folders are always open to their owner. */
static inline int64_t rfsm_layer_mode(const struct stat *status)
{
    return status->st_mode | (S_ISDIR(status->st_mode) ? S_IRWXU : 0);
}

const char *rfsm_layer_data_path(RfsmPool *pool, const char *layer, uint64_t data);

/* The descriptor of a data file, which lasts as long as the layer; or -1. */
int rfsm_layer_data(const RfsmLayer *layer, uint64_t data, RfsmError **err);

bool rfsm_layer_save_stamps(const char *folder, const GArray *entries, RfsmError **err);

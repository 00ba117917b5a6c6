#pragma once
/* The inside of a graph, for the files of this folder. */

#include <sqlite3.h>
#include <sys/stat.h>

#include "adapters/graph/graph.h"

enum { RFSM_GRAPH_MAX_FILE = 2 << 20 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

typedef struct RfsmGraphFile {
    char *path;
    char *key; /* the blob id and the file's name, which decides its language; NULL if not text */
    struct stat seen;
    bool settled; /* old enough that any later edit must change `seen` */
} RfsmGraphFile;

struct RfsmGraph {
    char *root, *cache, *ctags;
    sqlite3 *db;
    GTree *sources; /* path to RfsmGraphFile */
    int64_t parsed; /* how many files this graph has had to give to ctags */
};

/* Makes `sources` those of the files that are there now and are not ignored. */
bool rfsm_graph_scan(RfsmGraph *graph, RfsmError **err);
GTree *rfsm_graph_files_new(void);
bool rfsm_graph_is_unchanged(const RfsmGraph *graph, const RfsmGraphFile *source);

/* The bytes of a text file within the limit, or NULL. g_free it. */
char *rfsm_graph_read(const RfsmGraph *graph, const RfsmGraphFile *source, size_t *length);

/* A table from path to an array of tags in line order, each {name, kind, language, line, end,
 * scope, signature, import}. A file that makes ctags fail has none. */
GHashTable *rfsm_ctags_run(const RfsmGraph *graph, RfsmGraphFile *const *sources, size_t count,
                           RfsmError **err);

/* Runs one statement with each :name bound to that key of `values`, and gives its rows as objects.
 */
cJSON *rfsm_graph_select(RfsmGraph *graph, const char *sql, const cJSON *values, RfsmError **err);

/* Whether `import`, a row {path, language, name}, can mean the file `target`. */
bool rfsm_import_means(const RfsmGraph *graph, const cJSON *import, const char *target);

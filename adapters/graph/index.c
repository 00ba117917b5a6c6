/* The stored tags, and keeping them in step with the files. */
#include "adapters/graph/index.h"

#include "engine/base/asset.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { BATCH_FILES = 400, BATCH_BYTES = 4 << 20, BUSY_MS = 30 * 1000 };

/* `used` is a day. Content that no graph has met for a month is dropped. `files` is this graph's.
 */
static const char schema[] =
    "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON;"
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS blobs(id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE,"
    " language TEXT, used INTEGER DEFAULT (strftime('%s') / 86400));"
    "CREATE TABLE IF NOT EXISTS tags(blob INTEGER REFERENCES blobs ON DELETE CASCADE, name TEXT,"
    " kind TEXT, line INTEGER, end_line INTEGER, scope TEXT, signature TEXT, import INTEGER);"
    "CREATE INDEX IF NOT EXISTS tags_by_blob ON tags(blob, import, line);"
    "CREATE INDEX IF NOT EXISTS tags_by_name ON tags(name);"
    "DELETE FROM blobs WHERE used < strftime('%s') / 86400 - 30;"
    "CREATE TEMP TABLE files(path TEXT PRIMARY KEY, blob INTEGER);"
    "CREATE INDEX temp.files_by_blob ON files(blob);"
    "COMMIT";

static bool fail_index(const RfsmGraph *graph, RfsmError **err)
{
    g_autofree char *hint = g_strdup_printf("it is only a cache: %s can be removed", graph->cache);
    return rfsm_fail(err, RFSM_ERROR_STORAGE, hint, "the graph's index failed: %s",
                     sqlite3_errmsg(graph->db));
}

static bool execute(RfsmGraph *graph, const char *sql, RfsmError **err)
{
    return sqlite3_exec(graph->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail_index(graph, err);
}

static sqlite3_stmt *prepare(RfsmGraph *graph, const char *sql, RfsmError **err)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(graph->db, sql, -1, &statement, NULL) != SQLITE_OK)
        fail_index(graph, err);
    return statement;
}

/* Binds each :name of the statement to that key of `values`; what is missing is NULL. */
static void bind_all(sqlite3_stmt *statement, const cJSON *values)
{
    sqlite3_reset(statement);
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const cJSON *value = rfsm_json_get(values, sqlite3_bind_parameter_name(statement, i) + 1);
        if (cJSON_IsNumber(value))
            sqlite3_bind_int64(statement, i, (int64_t)value->valuedouble);
        else
            sqlite3_bind_text(statement, i, cJSON_GetStringValue(value), -1, SQLITE_STATIC);
    }
}

cJSON *rfsm_graph_select(RfsmGraph *graph, const char *sql, const cJSON *values, RfsmError **err)
{
    g_autoptr(sqlite3_stmt) statement = prepare(graph, sql, err);
    if (!statement)
        return NULL;
    bind_all(statement, values);
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    int status = 0;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        cJSON *row = rfsm_json_add_object(rows);
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            const char *name = sqlite3_column_name(statement, i);
            if (sqlite3_column_type(statement, i) == SQLITE_INTEGER)
                rfsm_json_put_int(row, name, sqlite3_column_int64(statement, i));
            else if (sqlite3_column_type(statement, i) == SQLITE_TEXT)
                rfsm_json_put_text(row, name, (const char *)sqlite3_column_text(statement, i));
        }
    }
    return status == SQLITE_DONE ? g_steal_pointer(&rows) : RFSM_NULL(fail_index(graph, err));
}

RfsmGraph *rfsm_graph_open(const char *root, const char *cache, RfsmError **err)
{
    g_autoptr(RfsmGraph) graph = g_new(RfsmGraph, 1);
    *graph = (RfsmGraph){.root = g_canonicalize_filename(root, NULL),
                         .cache = g_canonicalize_filename(cache, NULL),
                         .ctags = rfsm_graph_find_ctags(),
                         .sources = rfsm_graph_files_new()};
    if (!graph->ctags)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                                   "install universal-ctags, or search the files as text",
                                   "there is no project graph, because ctags is not on PATH"));
    /* Named after all that shapes its content, so that an index never needs converting. */
    g_autofree char *recipe = g_strconcat(
        RFSM_VERSION, schema, rfsm_asset_text("adapters/graph/data/ctags.options"), NULL);
    g_autofree char *digest = rfsm_text_sha256(recipe, strlen(recipe));
    g_autofree char *path = g_strdup_printf("%s/%.12s.db", graph->cache, digest);
    if (!rfsm_file_make_folder(graph->cache, err))
        return NULL;
    if (sqlite3_open(path, &graph->db) != SQLITE_OK)
        return RFSM_NULL(fail_index(graph, err));
    sqlite3_busy_timeout(graph->db, BUSY_MS);
    /* This loses only a race with another graph that is doing the same. */
    execute(graph, "PRAGMA journal_mode = WAL", NULL);
    return execute(graph, schema, err) ? g_steal_pointer(&graph) : NULL;
}

void rfsm_graph_free(RfsmGraph *graph)
{
    if (!graph)
        return;
    sqlite3_close(graph->db);
    g_tree_unref(graph->sources);
    g_free(graph->root);
    g_free(graph->cache);
    g_free(graph->ctags);
    g_free(graph);
}

static bool store_tags(RfsmGraph *graph, RfsmGraphFile *const *sources, size_t count,
                       GHashTable *table, RfsmError **err)
{
    g_autoptr(sqlite3_stmt) add_blob =
        prepare(graph, "INSERT OR IGNORE INTO blobs(key, language) VALUES(?, ?)", err);
    g_autoptr(sqlite3_stmt) add_tag = prepare(
        graph,
        "INSERT INTO tags VALUES(:blob, :name, :kind, :line, :end, :scope, :signature, :import)",
        err);
    if (!add_blob || !add_tag)
        return false;
    for (size_t i = 0; i < count; i++) {
        /* Tags of a file that was edited meanwhile do not belong under its old blob id. */
        if (!rfsm_graph_is_unchanged(graph, sources[i]))
            continue;
        const GPtrArray *tags = g_hash_table_lookup(table, sources[i]->path);
        const char *language = tags->len ? rfsm_json_text(tags->pdata[0], "language") : NULL;
        sqlite3_reset(add_blob);
        sqlite3_bind_text(add_blob, 1, sources[i]->key, -1, SQLITE_STATIC);
        sqlite3_bind_text(add_blob, 2, language, -1, SQLITE_STATIC);
        if (sqlite3_step(add_blob) != SQLITE_DONE)
            return fail_index(graph, err);
        /* A copy of the file, or another graph, may have been first. */
        if (sqlite3_changes(graph->db) == 0)
            continue;
        int64_t blob = sqlite3_last_insert_rowid(graph->db);
        for (guint t = 0; t < tags->len; t++) {
            rfsm_json_put_int(tags->pdata[t], "blob", blob);
            bind_all(add_tag, tags->pdata[t]);
            if (sqlite3_step(add_tag) != SQLITE_DONE)
                return fail_index(graph, err);
        }
    }
    return true;
}

static bool end_transaction(RfsmGraph *graph, bool ok, RfsmError **err)
{
    if (ok && execute(graph, "COMMIT", err))
        return true;
    execute(graph, "ROLLBACK", NULL);
    return false;
}

/* In batches, each stored as it is done, so that a graph that is cut short keeps its work. */
static bool parse(RfsmGraph *graph, const GPtrArray *unknown, RfsmError **err)
{
    for (size_t done = 0, count = 0; done < unknown->len; done += count) {
        RfsmGraphFile *const *batch = (RfsmGraphFile *const *)unknown->pdata + done;
        off_t bytes = 0;
        for (count = 0; done + count < unknown->len && count < BATCH_FILES && bytes < BATCH_BYTES;)
            bytes += batch[count++]->seen.st_size;
        g_autoptr(GHashTable) table = rfsm_ctags_run(graph, batch, count, err);
        if (!table || !execute(graph, "BEGIN IMMEDIATE", err) ||
            !end_transaction(graph, store_tags(graph, batch, count, table, err), err))
            return false;
        graph->parsed += (int64_t)count;
    }
    return true;
}

/* Fills `files` from the sources, and adds to `unknown` those whose content the index lacks. */
static bool link_files(RfsmGraph *graph, GPtrArray *unknown, RfsmError **err)
{
    g_autoptr(sqlite3_stmt) add =
        prepare(graph, "INSERT INTO files SELECT ?, id FROM blobs WHERE key = ?", err);
    if (!add || !execute(graph, "DELETE FROM files", err))
        return false;
    for (GTreeNode *node = g_tree_node_first(graph->sources); node; node = g_tree_node_next(node)) {
        RfsmGraphFile *source = g_tree_node_value(node);
        sqlite3_reset(add);
        sqlite3_bind_text(add, 1, source->path, -1, SQLITE_STATIC);
        sqlite3_bind_text(add, 2, source->key, -1, SQLITE_STATIC);
        if (sqlite3_step(add) != SQLITE_DONE)
            return fail_index(graph, err);
        if (source->key && sqlite3_changes(graph->db) == 0)
            g_ptr_array_add(unknown, source);
    }
    return true;
}

bool rfsm_graph_refresh(RfsmGraph *graph, RfsmError **err)
{
    if (!rfsm_graph_scan(graph, err))
        return false;
    /* The second pass links what the first one parsed. */
    for (int pass = 0; pass < 2; pass++) {
        g_autoptr(GPtrArray) unknown = g_ptr_array_new();
        if (!execute(graph, "BEGIN", err) ||
            !end_transaction(graph, link_files(graph, unknown, err), err))
            return false;
        if (unknown->len == 0 || pass == 1)
            break;
        if (!parse(graph, unknown, err))
            return false;
    }
    return execute(graph,
                   "UPDATE blobs SET used = strftime('%s') / 86400"
                   " WHERE used < strftime('%s') / 86400 AND id IN (SELECT blob FROM files)",
                   err);
}

#include "engine/run/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/file.h"
#include "engine/base/interrupt.h"

enum { BUSY_LIMIT_MS = 10000, BUSY_STEP_MS = 2 };

struct RfsmJournal {
    sqlite3 *db;
    char *path;
    RfsmLock *in_use;     /* keeps a restore from taking the file away */
    sqlite3_stmt *insert; /* kept, as preparing it compiles all the triggers */
    GRecMutex mutex;      /* keeps another thread's statements out of a transaction */
};

/* `runs` is only an index of `events`. The guard on insert also stops INSERT OR REPLACE, which
 * would pass the guard on delete. */
static const char schema[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE events (run TEXT NOT NULL, seq INTEGER NOT NULL, type TEXT NOT NULL,"
    "  event TEXT NOT NULL, UNIQUE (run, seq));"
    "CREATE TABLE runs (n INTEGER PRIMARY KEY, run TEXT NOT NULL UNIQUE, project TEXT,"
    "  order_name TEXT, order_text TEXT, source_id TEXT, parent TEXT, ended INTEGER DEFAULT 0);"
    "CREATE INDEX runs_by_project ON runs (project);"
    "CREATE INDEX runs_by_order ON runs (project, order_name);"
    "CREATE INDEX runs_by_source ON runs (source_id) WHERE source_id IS NOT NULL;"
    "CREATE INDEX runs_by_parent ON runs (parent) WHERE parent IS NOT NULL;"
    "CREATE INDEX runs_open ON runs (ended, project) WHERE ended = 0;"
    "CREATE TABLE inbox (id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT, kind TEXT, body TEXT);"
    "CREATE TRIGGER no_update BEFORE UPDATE ON events"
    "  BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;"
    "CREATE TRIGGER no_delete BEFORE DELETE ON events"
    "  BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;"
    "CREATE TRIGGER in_order BEFORE INSERT ON events"
    "  WHEN new.seq != 1 + coalesce((SELECT max(seq) FROM events WHERE run = new.run), 0)"
    "    OR (SELECT ended FROM runs WHERE run = new.run)"
    "  BEGIN SELECT RAISE(ABORT, 'the event does not continue its run'); END;"
    "CREATE TRIGGER index_run AFTER INSERT ON events WHEN new.seq = 1 BEGIN"
    "  INSERT INTO runs (run, project, order_name, order_text, source_id, parent) VALUES (new.run,"
    "    json_extract(new.event, '$.data.labels.project'),"
    "    json_extract(new.event, '$.data.labels.order'),"
    "    json_extract(new.event, '$.data.labels.text'),"
    "    json_extract(new.event, '$.data.labels.source_id'),"
    "    json_extract(new.event, '$.data.parent.run')); END;"
    "CREATE TRIGGER index_end AFTER INSERT ON events WHEN new.type = 'ended' BEGIN"
    "  UPDATE runs SET ended = 1 WHERE run = new.run;"
    "  DELETE FROM inbox WHERE run = new.run; END;"
    "PRAGMA user_version = 1;"
    "COMMIT;";

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static bool fail(const RfsmJournal *journal, RfsmError **err)
{
    int code = sqlite3_errcode(journal->db);
    const char *hint = "check the disk; `rfsm resume` goes on from the last event";
    if (code == SQLITE_BUSY && !rfsm_interrupt_check(err))
        return false;
    if (code == SQLITE_BUSY)
        hint = "close the program that keeps it locked, then `rfsm resume`";
    else if (code == SQLITE_FULL || code == SQLITE_IOERR)
        hint = "free some disk space, then `rfsm resume`";
    else if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
        hint = "`rfsm backup --restore FILE` puts back a copy; or move the file away";
    bool conflict = code == SQLITE_CONSTRAINT;
    return rfsm_fail(err, conflict ? RFSM_ERROR_CONFLICT : RFSM_ERROR_STORAGE,
                     conflict ? NULL : hint, "the journal %s: %s", journal->path,
                     sqlite3_errmsg(journal->db));
}

static bool prepare(RfsmJournal *journal, const char *sql, sqlite3_stmt **statement,
                    RfsmError **err)
{
    return *statement || sqlite3_prepare_v2(journal->db, sql, -1, statement, NULL) == SQLITE_OK ||
           fail(journal, err);
}

/* Runs a statement with the texts in `values` as its parameters, and adds the first column of each
 * row to `rows`, if given. */
static bool execute(RfsmJournal *journal, sqlite3_stmt *statement, const char *const *values,
                    GStrvBuilder *rows, RfsmError **err)
{
    for (int i = 0; values && values[i]; i++)
        sqlite3_bind_text(statement, i + 1, values[i], -1, SQLITE_STATIC);
    int status = SQLITE_OK;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW)
        if (rows && sqlite3_column_text(statement, 0))
            g_strv_builder_add(rows, (const char *)sqlite3_column_text(statement, 0));
    bool done = status == SQLITE_DONE || fail(journal, err);
    sqlite3_reset(statement);
    return done;
}

static bool query(RfsmJournal *journal, const char *sql, const char *const *values,
                  GStrvBuilder *rows, RfsmError **err)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&journal->mutex);
    g_autoptr(sqlite3_stmt) statement = NULL;
    return prepare(journal, sql, &statement, err) && execute(journal, statement, values, rows, err);
}

static GStrv query_texts(RfsmJournal *journal, const char *sql, const char *const *values,
                         RfsmError **err)
{
    g_autoptr(GStrvBuilder) rows = g_strv_builder_new();
    return query(journal, sql, values, rows, err) ? g_strv_builder_end(rows) : NULL;
}

static cJSON *query_json(RfsmJournal *journal, const char *sql, const char *const *values,
                         RfsmError **err)
{
    g_auto(GStrv) rows = query_texts(journal, sql, values, err);
    g_autoptr(cJSON) list = rows ? cJSON_CreateArray() : NULL;
    RFSM_EACH (row, rows) {
        cJSON *item = rfsm_json_parse(row, strlen(row), err);
        if (!item)
            return RFSM_NULL(rfsm_error_prefix(err, "the journal %s is damaged: ", journal->path));
        cJSON_AddItemToArray(list, item);
    }
    return g_steal_pointer(&list);
}

static int wait_while_busy(void *unused G_GNUC_UNUSED, int tries)
{
    /* A short wait goes on through an interrupt, so that the interrupt can still be journaled. */
    int limit_ms = rfsm_interrupt_signal() ? 500 : BUSY_LIMIT_MS;
    g_usleep(1000UL * BUSY_STEP_MS);
    return tries * BUSY_STEP_MS < limit_ms;
}

/* -1 on failure. */
static int64_t read_version(RfsmJournal *journal, RfsmError **err)
{
    g_auto(GStrv) rows = query_texts(journal, "PRAGMA user_version", NULL, err);
    return rows ? g_ascii_strtoll(rows[0], NULL, 10) : -1;
}

static bool create(RfsmJournal *journal, RfsmError **err)
{
    /* SQLite does not wait for its turn to switch to a write-ahead log. */
    g_autofree char *lock_path = g_strconcat(journal->path, ".lock", NULL);
    g_autoptr(RfsmLock) lock = rfsm_lock_take(lock_path, true, err);
    int64_t version = lock ? read_version(journal, err) : -1;
    if (version != 0)
        return version > 0;
    return query(journal, "PRAGMA journal_mode = WAL", NULL, NULL, err) &&
           (sqlite3_exec(journal->db, schema, NULL, NULL, NULL) == SQLITE_OK || fail(journal, err));
}

/* SQLite would make the file readable by everyone. */
static bool make_private_file(const char *path, int flags, RfsmError **err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
    return fd >= 0 ? close(fd) == 0 : rfsm_fail_errno(err, "cannot make %s", path);
}

static RfsmJournal *journal_new(const char *path)
{
    RfsmJournal *journal = g_new0(RfsmJournal, 1);
    journal->path = g_strdup(path);
    g_rec_mutex_init(&journal->mutex);
    return journal;
}

RfsmJournal *rfsm_journal_open(const char *path, RfsmError **err)
{
    g_autoptr(RfsmJournal) journal = journal_new(path);
    g_autofree char *use_path = g_strconcat(path, ".use", NULL);
    if (!(journal->in_use = rfsm_lock_share(use_path, err)) ||
        (access(path, F_OK) != 0 && !make_private_file(path, 0, err)))
        return NULL;
    if (sqlite3_open_v2(path, &journal->db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
        return RFSM_NULL(fail(journal, err));
    sqlite3_busy_handler(journal->db, wait_while_busy, NULL);
    int64_t version = read_version(journal, err);
    if (version > RFSM_JOURNAL_VERSION)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "upgrade rfsm",
                                   "the journal %s has format %d, and this rfsm reads up to %d",
                                   path, (int)version, RFSM_JOURNAL_VERSION));
    if (version < 0 || (version == 0 && !create(journal, err)) ||
        !query(journal, "PRAGMA synchronous = FULL", NULL, NULL, err))
        return NULL;
    return g_steal_pointer(&journal);
}

bool rfsm_journal_append(RfsmJournal *journal, const cJSON *event, RfsmError **err)
{
    g_autofree char *text = rfsm_json_canonical(event);
    g_autofree char *seq = rfsm_json_canonical(rfsm_json_get(event, "seq"));
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&journal->mutex);
    return prepare(journal, "INSERT INTO events VALUES (?, ?, ?, ?)", &journal->insert, err) &&
           execute(
               journal, journal->insert,
               RFSM_STRINGS(rfsm_json_text(event, "run"), seq, rfsm_json_text(event, "type"), text),
               NULL, err);
}

bool rfsm_journal_jot(RfsmJournal *journal, const cJSON *event, RfsmError **err)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&journal->mutex);
    bool stored = query(journal, "PRAGMA synchronous = NORMAL", NULL, NULL, err) &&
                  rfsm_journal_append(journal, event, err);
    return query(journal, "PRAGMA synchronous = FULL", NULL, NULL, err) && stored;
}

bool rfsm_journal_append_all(RfsmJournal *journal, const cJSON *events, RfsmError **err)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&journal->mutex);
    bool ok = query(journal, "BEGIN IMMEDIATE", NULL, NULL, err);
    RFSM_JSON_EACH (event, events)
        ok = ok && rfsm_journal_append(journal, event, err);
    if (ok && query(journal, "COMMIT", NULL, NULL, err))
        return true;
    query(journal, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

cJSON *rfsm_journal_read(RfsmJournal *journal, const char *run, int64_t after, RfsmError **err)
{
    g_autofree char *seq = g_strdup_printf("%lld", (long long)after);
    return query_json(journal, "SELECT event FROM events WHERE run = ? AND seq > ? ORDER BY seq",
                      RFSM_STRINGS(run, seq), err);
}

static void is_among(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **run)
{
    GHashTable *ids = sqlite3_user_data(context);
    sqlite3_result_int(context, !ids || g_hash_table_contains(ids, sqlite3_value_text(*run)));
}

/* Runs `before`, the conditions of the query, and `after`, as one statement. */
static GStrv select_runs(RfsmJournal *journal, const char *before, const RfsmQuery *wanted,
                         const char *after, RfsmError **err)
{
    const struct {
        const char *value, *condition;
    } filters[] = {
        {wanted->prefix, "run >= ?1 AND run < ?1 || '~'"}, /* first, for its number */
        {wanted->project, "project = ?"},
        {wanted->order, "order_name = ?"},
        {wanted->source_id, "source_id = ?"},
        {wanted->parent, "parent = ?"},
        {wanted->mentions,
         "instr((SELECT event FROM events WHERE events.run = runs.run AND seq = 1), ?)"},
    };
    const char *values[G_N_ELEMENTS(filters) + 1] = {0};
    g_autoptr(GString) sql = g_string_new(before);
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(filters); i++) {
        if (!filters[i].value)
            continue;
        values[count++] = filters[i].value;
        g_string_append_printf(sql, " AND %s", filters[i].condition);
    }
    /* With `run IN (...)`, SQLite would look up every id before it gave the newest. */
    g_string_append(sql, " AND is_among(run)");
    if (wanted->since_ms)
        g_string_append_printf(sql,
                               " AND (SELECT json_extract(event, '$.at') FROM events"
                               " WHERE events.run = runs.run AND seq = 1) >= %lld",
                               (long long)wanted->since_ms);
    g_string_append_printf(sql, "%s%s %s LIMIT %d", wanted->open ? " AND ended = 0" : "",
                           wanted->no_child ? " AND parent IS NULL" : "", after,
                           wanted->limit > 0 ? wanted->limit : -1);
    g_autofree char *lines = g_strdup(wanted->among);
    g_autoptr(GHashTable) ids = lines ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    for (char *rest = lines; rest;)
        g_hash_table_add(ids, strsep(&rest, "\n"));
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&journal->mutex);
    sqlite3_create_function(journal->db, "is_among", 1, SQLITE_UTF8, ids, is_among, NULL, NULL);
    return query_texts(journal, sql->str, values, err);
}

GStrv rfsm_journal_find(RfsmJournal *journal, const RfsmQuery *wanted, RfsmError **err)
{
    return select_runs(journal, "SELECT run FROM runs WHERE 1", wanted, "ORDER BY n DESC", err);
}

GStrv rfsm_journal_versions(RfsmJournal *journal, const RfsmQuery *wanted, RfsmError **err)
{
    return select_runs(journal, "SELECT order_text FROM runs WHERE 1", wanted,
                       "GROUP BY order_text ORDER BY min(n)", err);
}

GStrv rfsm_journal_projects(RfsmJournal *journal, const RfsmQuery *wanted, RfsmError **err)
{
    return select_runs(journal, "SELECT DISTINCT project FROM runs WHERE project IS NOT NULL",
                       wanted, "ORDER BY project", err);
}

bool rfsm_journal_post(RfsmJournal *journal, const char *run, const char *kind, cJSON *body,
                       RfsmError **err)
{
    g_autofree char *text = rfsm_json_canonical(body);
    cJSON_Delete(body);
    return query(journal, "INSERT INTO inbox (run, kind, body) VALUES (?, ?, ?)",
                 RFSM_STRINGS(run, kind, text), NULL, err);
}

const void *rfsm_journal_inbox(RfsmPool *pool, RfsmJournal *journal, const char *run,
                               const char *kind, const RfsmField *form, RfsmError **err)
{
    cJSON *json =
        query_json(journal,
                   "SELECT json_set(body, '$.id', id) FROM inbox WHERE run = ? AND kind = ?"
                   " ORDER BY id",
                   RFSM_STRINGS(run, kind), err);
    return json ? rfsm_table_read_list(pool, form, rfsm_pool_json(pool, json), err) : NULL;
}

bool rfsm_journal_discard(RfsmJournal *journal, int64_t id, RfsmError **err)
{
    g_autofree char *number = g_strdup_printf("%lld", (long long)id);
    return query(journal, "DELETE FROM inbox WHERE id = ?", RFSM_STRINGS(number), NULL, err);
}

bool rfsm_journal_backup(RfsmJournal *journal, const char *path, RfsmError **err)
{
    if (!make_private_file(path, O_EXCL, err))
        return false;
    if (query(journal, "VACUUM INTO ?", RFSM_STRINGS(path), NULL, err))
        return true;
    unlink(path);
    return false;
}

/* Makes a journal at `copy` from the backup, unless that is no sound journal. */
static bool copy_backup(const char *backup, const char *copy, RfsmError **err)
{
    g_autoptr(RfsmJournal) source = journal_new(backup);
    if (sqlite3_open_v2(backup, &source->db, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK)
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "cannot read %s", backup);
    g_auto(GStrv) verdict = query_texts(source, "PRAGMA integrity_check", NULL, NULL);
    if (!verdict || g_strcmp0(verdict[0], "ok") != 0 || read_version(source, NULL) < 1 ||
        !query(source, "SELECT 1 FROM events, runs, inbox LIMIT 0", NULL, NULL, NULL))
        return rfsm_fail(err, RFSM_ERROR_INVALID, "name a file that `rfsm backup` made",
                         "%s is no journal, or is damaged", backup);
    if (!rfsm_journal_backup(source, copy, err))
        return false;
    g_autoptr(RfsmJournal) made = rfsm_journal_open(copy, err);
    return made && query(made, "PRAGMA journal_mode = WAL", NULL, NULL, err);
}

/* A write-ahead log belongs to one file: beside any other, it would be played into that. */
static bool replace(const char *path, const char *copy, const char *aside, RfsmError **err)
{
    RFSM_EACH (suffix, RFSM_STRINGS("", "-wal", "-journal", "-shm")) {
        g_autofree char *from = g_strconcat(path, suffix, NULL);
        g_autofree char *to = g_strconcat(aside, suffix, NULL);
        /* The journal itself is never absent, or the next command would start an empty one. */
        if ((*suffix ? rename(from, to) : link(from, to)) != 0 && errno != ENOENT)
            return rfsm_fail_errno(err, "cannot keep %s as %s", from, to);
    }
    return rename(copy, path) == 0 || rfsm_fail_errno(err, "cannot replace %s", path);
}

bool rfsm_journal_restore(const char *path, const char *backup, const char *aside, RfsmError **err)
{
    g_autofree char *use_path = g_strconcat(path, ".use", NULL);
    g_autofree char *scratch = g_strconcat(path, ".new", NULL);
    g_autofree char *copy = g_build_filename(scratch, "journal.db", NULL);
    g_autoptr(RfsmLock) alone = rfsm_lock_take(use_path, false, err);
    if (!alone) {
        rfsm_error_prefix(err, "the journal is in use: ");
        return rfsm_error_hint(err, "end every other rfsm first, `serve` and `mcp` too");
    }
    bool restored = rfsm_file_remove(scratch, err) && rfsm_file_make_folder(scratch, err) &&
                    copy_backup(backup, copy, err) && replace(path, copy, aside, err);
    return rfsm_file_remove(scratch, err) && restored;
}

void rfsm_journal_free(RfsmJournal *journal)
{
    if (!journal)
        return;
    sqlite3_finalize(journal->insert);
    sqlite3_close(journal->db);
    rfsm_lock_free(journal->in_use);
    g_rec_mutex_clear(&journal->mutex);
    g_free(journal->path);
    g_free(journal);
}

#pragma once
/* The append-only store of every run's events, and the inbox that reaches a live run. One
 * connection; it may be used from several threads. */

#include "engine/base/table.h"

enum { RFSM_JOURNAL_VERSION = 1 };

typedef struct RfsmJournal RfsmJournal;

/* Makes the file if it is missing. A journal of a newer version is refused untouched. */
RfsmJournal *rfsm_journal_open(const char *path, RfsmError **err);

/* Stores one event of engine/run/event.h durably. A second event with the same run and number gives
 * RFSM_ERROR_CONFLICT; a full disk or a lock that lasts gives RFSM_ERROR_STORAGE. */
bool rfsm_journal_append(RfsmJournal *journal, const cJSON *event, RfsmError **err);

/* The same, but it does not wait for the disk. The event outlives this process at once, and a loss
 * of power as soon as any later write does. */
bool rfsm_journal_jot(RfsmJournal *journal, const cJSON *event, RfsmError **err);

/* Stores a list of events, all or none. */
bool rfsm_journal_append_all(RfsmJournal *journal, const cJSON *events, RfsmError **err);

/* The list of a run's events after number `after` (they count from 1). */
cJSON *rfsm_journal_read(RfsmJournal *journal, const char *run, int64_t after, RfsmError **err);

/* Which runs to find. NULL and 0 mean any. The texts are the `labels` of the first event. */
typedef struct RfsmQuery {
    const char *prefix; /* of the id */
    const char *project, *order, *source_id, *parent;
    const char *mentions; /* a text that the first event holds */
    const char *among;    /* ids, one to a line */
    bool open;            /* only those that have not ended */
    bool no_child;        /* only those with no parent */
    int limit;
    int64_t since_ms; /* only those that started then or later */
} RfsmQuery;

/* The ids of the runs that match, newest first. */
GStrv rfsm_journal_find(RfsmJournal *journal, const RfsmQuery *query, RfsmError **err);

/* Their distinct `text` labels, oldest first: for one order, its versions. */
GStrv rfsm_journal_versions(RfsmJournal *journal, const RfsmQuery *query, RfsmError **err);

/* Their distinct `project` labels, in order. */
GStrv rfsm_journal_projects(RfsmJournal *journal, const RfsmQuery *query, RfsmError **err);

/* Leaves a message for the process that drives `run`. Takes `body`. */
bool rfsm_journal_post(RfsmJournal *journal, const char *run, const char *kind, cJSON *body,
                       RfsmError **err);

/* The list of waiting messages of one kind, oldest first; NULL on failure. If their struct has an
 * `id`, that is for _discard(). */
#define RFSM_INBOX(pool, journal, run, kind, T, err)                                               \
    ((const T *const *)rfsm_journal_inbox(pool, journal, run, kind, RFSM_FORM(T), err))
const void *rfsm_journal_inbox(RfsmPool *pool, RfsmJournal *journal, const char *run,
                               const char *kind, const RfsmField *form, RfsmError **err);
bool rfsm_journal_discard(RfsmJournal *journal, int64_t id, RfsmError **err);

/* A consistent copy, at a path that must not exist. */
bool rfsm_journal_backup(RfsmJournal *journal, const char *path, RfsmError **err);

/* Puts such a copy in the place of the journal at `path`, which may be damaged or missing, and
 * keeps what was there as `aside`. Refuses while any process has the journal open. */
bool rfsm_journal_restore(const char *path, const char *backup, const char *aside, RfsmError **err);

void rfsm_journal_free(RfsmJournal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmJournal, rfsm_journal_free)

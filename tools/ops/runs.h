#pragma once
/* Finding and reading stored runs. */

#include "engine/base/file.h"
#include "engine/run/journal.h"
#include "tools/view/run.h"

/* The user's journal, opened once for the process. Borrowed. */
RfsmJournal *rfsm_runs_journal(RfsmError **err);

/* rfsm_journal_find() on it. */
RfsmTexts rfsm_runs_find(RfsmPool *pool, const RfsmQuery *query, RfsmError **err);

/* rfsm_journal_restore() on it, by a process that has not opened it. */
bool rfsm_runs_restore(const char *backup, const char *aside, RfsmError **err);

/* runs/<run>/ in the state folder, and a file in it. g_free them. */
char *rfsm_runs_folder(const char *run);
char *rfsm_runs_file(const char *run, const char *name);

/* What the journal files a run of this plan under. */
const RfsmLabels *rfsm_runs_labels(RfsmPool *pool, const RfsmPlan *plan);

/* Narrows `query` to the runs of the plan's order, as rfsm_project_runs_narrow() does. */
char *rfsm_runs_of_order(const RfsmPlan *plan, RfsmQuery *query);

/* The version of the plan's order: each text that was ever sealed is one. 0 on failure. */
int rfsm_runs_version(const RfsmPlan *plan, RfsmError **err);

/* The full id of the run that `name` means: an id, the start of one, or a source_id. NULL means
 * the latest run that was started in this worktree, or else in the repository. g_free it. */
char *rfsm_runs_resolve(const char *name, RfsmError **err);

/* rfsm_runs_resolve(), then that run, replayed. */
RfsmHistory *rfsm_runs_replay(const char *name, RfsmError **err);

/* The same for whoever needs its files: the plan names where the repository is now. */
RfsmHistory *rfsm_runs_load(const char *name, RfsmError **err);

/* The same, folded. The pool owns its history. */
const RfsmRecord *rfsm_runs_open(RfsmPool *pool, const char *name, RfsmError **err);

/* Adds the events that have been journaled since `history` was loaded. */
bool rfsm_runs_refresh(RfsmHistory *history, RfsmError **err);

/* The lock that whoever writes to a run holds; RFSM_ERROR_CONFLICT if another has it. */
RfsmLock *rfsm_runs_lock(const char *run, RfsmError **err);

/* Whether some process is driving the run. */
bool rfsm_runs_is_live(const char *run);

/* Whether a queue has it in hand: while it waits for its turn and, if it ends, until the queue
 * does. */
bool rfsm_runs_is_queued(const char *run);

/* How the run stands, going by this history and by who drives it. */
RfsmRun *rfsm_runs_describe(RfsmPool *pool, const RfsmHistory *history);

/* The same as of now, with where a later run has published it. */
RfsmRun *rfsm_runs_report(RfsmPool *pool, RfsmHistory *history, RfsmError **err);
RfsmRun *rfsm_runs_status(RfsmPool *pool, const char *name, RfsmError **err);

/* rfsm_runs_status() for whoever needs its files, as rfsm_runs_load() is. */
RfsmRun *rfsm_runs_visit(RfsmPool *pool, const char *name, RfsmError **err);

/* Writes its result.md into `folder`. */
bool rfsm_runs_write_result(const RfsmHistory *history, const char *folder, int mode,
                            RfsmError **err);

/* The runs that `query` finds, newest first; NULL on failure. A limit cuts none that is still open.
 * A log that does not replay must not hide the others: it is left out, and why is appended to
 * *damaged, unless that is NULL. */
const RfsmRun *const *rfsm_runs_list(RfsmPool *pool, const RfsmQuery *query, RfsmTexts *damaged,
                                     RfsmError **err);

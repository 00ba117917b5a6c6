#pragma once
/* The loop that does what the machine says is due, journaling each event before acting on it. */

#include "engine/base/file.h"
#include "engine/run/history.h"
#include "engine/run/journal.h"

/* How a front end follows a run. All optional; they are called one at a time, on any thread. */
typedef struct RfsmWatcher {
    void (*event)(const RfsmHistory *history, const RfsmEvent *event, void *user);
    void (*progress)(const char *line, void *user);
    void (*tick)(const RfsmHistory *history, void *user); /* a few times a second */
    void (*warning)(const RfsmError *error, void *user);  /* of a fault beside the run itself */
    void *user;
} RfsmWatcher;

/* How a run sleeps through a `passing` pause. `choose` gives its `wakes_at`, or 0 to leave it to a
 * person; `sleep` fails only if it is interrupted. */
typedef struct RfsmSleeper {
    int64_t (*choose)(const RfsmHistory *history, const RfsmPaused *pause, void *user);
    bool (*sleep)(int64_t wakes_at, void *user, RfsmError **err);
    void *user;
} RfsmSleeper;

typedef struct RfsmNursery RfsmNursery; /* the engine only carries it, for the layers above */

/* Whoever fills in the first eight members must be the only one to write to this run. */
typedef struct RfsmRunner {
    const char *run;
    const char *folder;
    RfsmJournal *journal;
    RfsmHistory *history;
    RfsmMask mask;
    RfsmWatcher watcher;
    const RfsmNursery *nursery;
    RfsmSleeper sleeper; /* optional */
    GRecMutex mutex;     /* over the history and the watcher */
    int64_t skew_us;     /* between the wall clock and the monotonic one, at the last event; or 0 */
    bool broken;         /* an event could not be stored, so the history is ahead of the journal */
} RfsmRunner;

/* Checks an event, stores it and shows it to the watcher. `data` is the struct of its type, if
 * that has one. */
const RfsmEvent *rfsm_runner_record(RfsmRunner *runner, RfsmEventType type, const void *data,
                                    RfsmError **err);

/* Records the answer to the waiting question, whose `step` and `digest` it gets. */
bool rfsm_runner_answer(RfsmRunner *runner, RfsmAnswered answer, RfsmError **err);

/* Whoever posts steering to the run of this folder holds this while they look at the run and post.
 * A step that takes steering holds it from its last look at the inbox until it has reported. */
RfsmLock *rfsm_runner_lock_inbox(const char *folder, RfsmError **err);

/* Goes on until the run ends or waits, obeying a `stop` in the inbox. Fails only if it is
 * interrupted or cannot store an event; it can then be called again on a fresh history. */
bool rfsm_runner_drive(RfsmRunner *runner, RfsmError **err);

void rfsm_runner_clear(RfsmRunner *runner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmRunner, rfsm_runner_clear)

#pragma once
/* The one spawner: all output drained together, a deadline, and every descendant ended. */

#include "adapters/process/console.h"

#define RFSM_SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

typedef struct RfsmChild RfsmChild;

/* on_line gets no more of one line than this. The rest is dropped, and the result says `cut`. */
enum { RFSM_LINE_LIMIT = 8 << 20 };

/* A program is looked up on the PATH of its environment or, if that has none, on rfsm's. */
typedef struct RfsmExec {
    RfsmTexts argv;
    RfsmTexts env;      /* the whole environment; of two with one name, the later counts */
    const char *folder; /* where it starts */
    const char *input;  /* standard input; NULL is /dev/null */
    size_t input_length;
    int64_t timeout_ms; /* 0 is no deadline */
    size_t keep;        /* bytes kept of each stream, as its first and last lines; 0 keeps all */
    bool merge;         /* standard error joins standard output */
    bool converse;      /* standard input stays open for rfsm_child_send() */
    int64_t stall_ms;   /* how long on_line may take, where it waits for a person */
    int grace_ms;       /* what it needs to clean up after SIGTERM, if more than a moment */
    bool reports;       /* it writes to descriptor 3, which gives the result's `report` */
    /* With `reports`, optional: gets the report's first line. Descriptor 4 then reaches its end, so
     * the child can wait there for this. A failure ends the child, and is that of the run. */
    bool (*on_start)(const char *line, void *context, RfsmError **err);
    void *context;
    /* After `input`, standard input stays open for lines: what rfsm_child_send() is given, in
     * base64; "-" for its end; and an empty one every few seconds, so that another machine can tell
     * when rfsm is gone. */
    bool relayed;
    /* Optional: with `converse`, the child reads what comes from here, and what it prints also goes
     * here. */
    RfsmConsole *console;

    /* Optional. on_line gets each line of standard output (no newline, a NUL after it) in place
     * of `out`; on_tick is called about ten times a second. Either ends the child by returning
     * false. */
    bool (*on_line)(RfsmChild *child, const char *line, size_t length, void *user);
    bool (*on_tick)(RfsmChild *child, void *user);
    void *user;
} RfsmExec;

typedef struct RfsmResult {
    int status;     /* the exit status, or 128 + the signal */
    bool signalled; /* it did not exit with that status: a signal ended it */
    bool timed_out;
    bool ended; /* a callback ended it */
    bool cut;   /* `keep` dropped some output */
    GString *out, *err, *report;
    int64_t elapsed_ms;
} RfsmResult;

/* Runs a program to its end. A non-zero status is no error. Fails if it cannot be started
 * (RFSM_ERROR_NOT_FOUND if it is missing), and with RFSM_ERROR_INTERRUPTED once the interrupt flag
 * is up. Safe on any thread. */
bool rfsm_process_run(const RfsmExec *exec, RfsmResult *result, RfsmError **err);

void rfsm_child_send(RfsmChild *child, const char *bytes, size_t length);
void rfsm_child_close_input(RfsmChild *child);

/* Starts a program in a session of its own that outlives this process, with its output appended
 * to `log_path`. */
bool rfsm_process_detach(RfsmTexts argv, const char *log_path, RfsmError **err);

/* Where `name` is on `path` (NULL for rfsm's PATH), or NULL. Relative folders on the path never
 * count: they would let a checkout supply the program. g_free it. */
char *rfsm_process_find(const char *name, const char *path);

/* What starts this very program again, even once its file has been replaced. g_free it. */
char *rfsm_process_self(void);

/* For a sandbox, which needs a file: the rfsm that is now in this one's place, or NULL. g_free it.
 */
char *rfsm_process_installed(void);

/* Sets each NAME=value of `entries`, which may be NULL, in `env`. Takes that, and gives it back. */
GStrv rfsm_environment_add(GStrv env, RfsmTexts entries);

void rfsm_result_init(RfsmResult *result);
void rfsm_result_clear(RfsmResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmResult, rfsm_result_clear)

#include "tools/ops/nursery.h"

#include "adapters/process/process.h"
#include "states/workspace/workspace.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"

/* A child has its own programs to end, and the interruption to journal. */
enum { GRACE_MS = 30 * 1000, EXIT_BAD_INPUT = 2, EXIT_BLOCKED = 4 };

static bool steer(const char *run, const RfsmSteer *words, RfsmError **err)
{
    g_autofree char *folder = rfsm_runs_folder(run);
    g_autoptr(RfsmLock) lock = rfsm_runner_lock_inbox(folder, err);
    return lock && rfsm_journal_post(rfsm_runs_journal(NULL), run, "steer",
                                     RFSM_WRITE(RfsmSteer, words), err);
}

typedef struct Listener {
    void (*tell)(const char *line, void *user);
    void *user;
    bool over; /* the story has ended, with an empty line */
    GString *complaint;
} Listener;

static bool on_line(RfsmChild *child G_GNUC_UNUSED, const char *line, size_t length, void *user)
{
    Listener *listener = user;
    listener->over |= !length;
    if (g_str_has_prefix(line, "rfsm: "))
        g_string_assign(listener->complaint, line);
    if (!listener->over)
        listener->tell(line, listener->user);
    return true;
}

/* In a process of its own, which ends with this one, and which `rfsm stop` can end alone. */
static bool drive(const char *run, void (*tell)(const char *line, void *user), void *user,
                  RfsmError **err)
{
    g_autofree char *self = rfsm_process_self();
    g_auto(GStrv) env = g_get_environ();
    g_autoptr(GString) complaint = g_string_new(NULL);
    Listener listener = {tell, user, .complaint = complaint};
    RfsmExec exec = {.argv = RFSM_STRINGS(self, "resume", run),
                     .env = (RfsmTexts)env,
                     .merge = true,
                     .grace_ms = GRACE_MS,
                     .on_line = on_line,
                     .user = &listener};
    g_auto(RfsmResult) result = {0};
    if (!rfsm_drive_await_release(run, err) || !rfsm_process_run(&exec, &result, err))
        return false;
    return (result.status != EXIT_BAD_INPUT && result.status <= EXIT_BLOCKED) ||
           rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "mend that, and resume",
                     "the process of child run %s ended with status %d. %s", run, result.status,
                     complaint->str);
}

const RfsmNursery rfsm_nursery = {rfsm_drive_seal_as,     rfsm_runs_load, rfsm_runs_refresh,
                                  rfsm_drive_hand_answer, steer,          drive};

bool rfsm_nursery_close(const RfsmHistory *parent, RfsmError **err)
{
    if (!rfsm_workflow_has_step(parent->workflow, RFSM_TRAIT_STARTS_CHILDREN))
        return true;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    bool ok = true;
    RFSM_EACH (note, rfsm_record_fold(pool, parent)->children) {
        g_autoptr(RfsmHistory) child = rfsm_runs_replay(note->run, NULL);
        g_autofree char *folder = rfsm_runs_folder(note->run);
        if (child && !child->outcome)
            ok &= rfsm_drive_stop(note->run, RFSM_CHANNEL_PARENT, err);
        else if (child && rfsm_workspace_exists(folder))
            ok &= rfsm_drive_resume(note->run, NULL, err);
    }
    return ok;
}

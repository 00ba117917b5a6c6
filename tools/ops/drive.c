#include "tools/ops/drive.h"

#include <string.h>

#include "adapters/git/base.h"
#include "adapters/process/process.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "engine/run/event.h"
#include "states/actions/catalog.h"
#include "states/agents/readiness.h"
#include "states/commands/needs.h"
#include "states/sandbox/role.h"
#include "states/workspace/workspace.h"
#include "tools/ops/notify.h"
#include "tools/ops/nursery.h"
#include "tools/ops/patience.h"
#include "tools/ops/project_runs.h"
#include "tools/ops/runs.h"

enum { SHORTEST_DIGEST = 12, LONGEST_STEER = 64 << 10, PATIENCE_MS = 60000, POLL_MS = 20 };

/* A run that this process holds the lock of. */
typedef struct Locked {
    RfsmRunner runner;
    RfsmLock *lock;
    char *folder;
    RfsmWatcher front; /* the front end's watcher, behind our own */
    char *activity;    /* not yet in the file that other processes read */
} Locked;

static void locked_clear(Locked *locked)
{
    rfsm_history_free(locked->runner.history);
    rfsm_runner_clear(&locked->runner);
    rfsm_lock_free(locked->lock);
    g_free(locked->folder);
    g_free(locked->activity);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Locked, locked_clear)

static void warn(const Locked *locked, RfsmError *error)
{
    if (locked->front.warning)
        locked->front.warning(error, locked->front.user);
    rfsm_error_free(error);
}

static void on_progress(const char *line, void *user)
{
    Locked *locked = user;
    g_free(locked->activity);
    locked->activity = g_strdup(line);
    if (locked->front.progress)
        locked->front.progress(line, locked->front.user);
}

static void on_event(const RfsmHistory *history, const RfsmEvent *event, void *user)
{
    Locked *locked = user;
    RfsmError *error = NULL;
    if (locked->front.event)
        locked->front.event(history, event, locked->front.user);
    if (event->started)
        on_progress(event->started->name, locked);
    if (event->paused && event->paused->live && !rfsm_notify(history, &error))
        warn(locked, error);
}

static void on_tick(const RfsmHistory *history, void *user)
{
    Locked *locked = user;
    g_autofree char *activity = g_steal_pointer(&locked->activity);
    g_autofree char *path = rfsm_runs_file(history->run, "activity");
    if (activity)
        rfsm_file_write(path, activity, -1, 0600, NULL);
    if (locked->front.tick)
        locked->front.tick(history, locked->front.user);
}

static bool use_local_plan(RfsmHistory *history, RfsmError **err)
{
    g_autofree char *path = rfsm_runs_file(history->run, RFSM_LOCAL_PLAN);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    return (history->plan = RFSM_LOAD(history->pool, RfsmPlan, path, G_MAXINT, err));
}

static bool lock_run(Locked *locked, const char *run, bool stored, RfsmError **err)
{
    locked->folder = rfsm_runs_folder(run);
    locked->runner = (RfsmRunner){
        .run = run,
        .folder = locked->folder,
        .journal = rfsm_runs_journal(err),
        .mask = rfsm_secrets_mask_field,
        .watcher = {.event = on_event, .progress = on_progress, .tick = on_tick, .user = locked},
        .nursery = &rfsm_nursery,
    };
    if (locked->runner.journal && (locked->lock = rfsm_runs_lock(run, err)))
        locked->runner.history =
            stored ? rfsm_runs_load(run, err) : rfsm_history_new(&rfsm_vocabulary);
    return locked->runner.history != NULL;
}

/* Drives the run, then tidies up. That part is repeated by any later resume of an ended run. */
static bool drive(Locked *locked, RfsmError **err)
{
    const RfsmHistory *history = locked->runner.history;
    int64_t before = history->count;
    locked->runner.sleeper = rfsm_patience_sleeper(history->pool, history->run);
    if (!rfsm_runner_drive(&locked->runner, err))
        return false;
    bool news = history->count > before;
    RfsmError *error = NULL;
    if (history->outcome && !rfsm_workspace_release(history->plan, locked->folder, &error))
        warn(locked, g_steal_pointer(&error));
    if (history->outcome && !rfsm_nursery_close(history, &error))
        warn(locked, g_steal_pointer(&error));
    if ((news || history->outcome) && !rfsm_runs_write_result(history, locked->folder, 0600, err))
        return rfsm_error_hint(err, "mend that, and `rfsm resume %s` writes it", history->run);
    /* The command may answer the run, so it must not find it locked. */
    g_clear_pointer(&locked->lock, rfsm_lock_free);
    if (news && !rfsm_notify(history, &error))
        warn(locked, error);
    return true;
}

bool rfsm_drive_check(const RfsmPlan *plan, RfsmError **err)
{
    return rfsm_preflight_check(plan, false, err) && rfsm_readiness_check(plan, rfsm_catalog, err);
}

RfsmCard rfsm_drive_card(const RfsmPlan *plan, const char *digest)
{
    return (RfsmCard){plan, digest, rfsm_runs_version(plan, NULL)};
}

/* Journals the plan `json` as a run of the project of `store`, and drives it to its question. */
static bool begin(Locked *locked, const RfsmStore *store, const cJSON *json, const RfsmLink *parent,
                  RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPlan *plan = RFSM_READ(pool, RfsmPlan, json, err);
    if (!plan || !rfsm_project_runs_add(rfsm_store_project(store), locked->runner.run, err))
        return false;
    RfsmSealed sealed = {RFSM_EVENT_FORMAT, json, rfsm_pool_text(pool, rfsm_json_digest(json)),
                         rfsm_runs_labels(pool, plan), parent};
    return rfsm_runner_record(&locked->runner, RFSM_EVENT_SEALED, &sealed, err) &&
           use_local_plan(locked->runner.history, err) && rfsm_runner_drive(&locked->runner, err);
}

bool rfsm_drive_seal_as(const char *run, const RfsmPlan *plan, const RfsmLink *parent,
                        RfsmError **err)
{
    g_autoptr(cJSON) json = RFSM_WRITE(RfsmPlan, plan);
    g_autoptr(RfsmStore) store = rfsm_runs_journal(err) ? rfsm_store_of_plan(plan, err) : NULL;
    g_auto(Locked) locked = {0};
    return store && rfsm_base_keep(store, plan->base.commit, err) &&
           lock_run(&locked, run, false, err) && rfsm_needs_record(plan, locked.folder, err) &&
           begin(&locked, store, json, parent, err);
}

char *rfsm_drive_seal(const RfsmPlan *plan, const RfsmHistory *parent, RfsmError **err)
{
    g_autofree char *run = rfsm_run_new_id();
    const RfsmLink *link = parent ? &(RfsmLink){parent->run, parent->last->hash} : NULL;
    return rfsm_drive_seal_as(run, plan, link, err) ? g_steal_pointer(&run) : NULL;
}

char *rfsm_drive_start(const RfsmPlan *plan, RfsmError **err)
{
    return rfsm_drive_check(plan, err) ? rfsm_drive_seal(plan, NULL, err) : NULL;
}

bool rfsm_drive_seal_packed(const char *run, const cJSON *sealed, const RfsmPlan *local,
                            const char *signer, RfsmError **err)
{
    g_autofree char *path = rfsm_runs_file(run, RFSM_LOCAL_PLAN);
    g_auto(Locked) locked = {0};
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(local, err);
    if (!store || !RFSM_SAVE(path, RfsmPlan, local, err) || !lock_run(&locked, run, false, err) ||
        !begin(&locked, store, sealed, NULL, err))
        return false;
    const RfsmHistory *history = locked.runner.history;
    return !rfsm_history_waits_on_card(history) ||
           rfsm_runner_answer(&locked.runner,
                              (RfsmAnswered){.granted = true, .who = {signer, "pack"}}, err);
}

static RfsmPerson person(const char *channel)
{
    g_autofree char *name = g_utf8_make_valid(g_get_user_name(), -1);
    return (RfsmPerson){g_intern_string(name), channel};
}

static bool post_stop(const char *run, const char *channel, RfsmError **err)
{
    RfsmPerson who = person(channel);
    return rfsm_journal_post(rfsm_runs_journal(NULL), run, "stop", RFSM_WRITE(RfsmPerson, &who),
                             err);
}

static bool check_open(const RfsmHistory *history, RfsmError **err)
{
    return !history->outcome ||
           rfsm_fail(err, RFSM_ERROR_CONFLICT, "`rfsm revise` starts a new run from its change",
                     "run %s has ended: %s", history->run, rfsm_machine_state(history->machine));
}

static bool check_question(const RfsmHistory *history, const char *digest, RfsmError **err)
{
    const char *wanted = history->pending ? history->pending->digest : NULL;
    if (!check_open(history, err))
        return false;
    if (!wanted)
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, "`rfsm status` says what comes next",
                         "run %s is not waiting for a decision", history->run);
    if (digest && (strlen(digest) < SHORTEST_DIGEST ||
                   g_ascii_strncasecmp(wanted, digest, strlen(digest)) != 0))
        return rfsm_fail(
            err, RFSM_ERROR_CONFLICT,
            "`rfsm status` shows the question again; give 12 or more digits of its digest",
            "that is not the digest that run %s is waiting for", history->run);
    return true;
}

bool rfsm_drive_check_question(const RfsmHistory *history, const char *digest, RfsmError **err)
{
    return rfsm_plan_stands_alone(history->plan, err) && check_question(history, digest, err);
}

bool rfsm_drive_await_release(const char *run, RfsmError **err)
{
    for (int waited_ms = 0; waited_ms < 5000 && rfsm_runs_is_live(run); waited_ms += POLL_MS)
        if (!rfsm_interrupt_sleep(POLL_MS, err))
            return false;
    return true;
}

bool rfsm_drive_hand_answer(const RfsmHistory *seen, RfsmAnswered answer, RfsmError **err)
{
    const char *run = seen->run;
    answer.step = seen->pending->step;
    answer.digest = seen->pending->digest;
    if (seen->pending->live) /* an action is blocked on it */
        return rfsm_journal_post(rfsm_runs_journal(NULL), run, "answer",
                                 RFSM_WRITE(RfsmAnswered, &answer), err);
    g_auto(Locked) locked = {0};
    if (!rfsm_drive_await_release(run, err) || !lock_run(&locked, run, true, err) ||
        !check_question(locked.runner.history, answer.digest, err))
        return false;
    /* No step hears a refusal to renew a lapsed approval, so that stops the run. */
    if (!answer.granted && !answer.step)
        return post_stop(run, answer.who.channel, err);
    return rfsm_runner_answer(&locked.runner, answer, err);
}

/* A person's words, as they are stored. g_free them. */
static char *take_words(const char *text, RfsmError **err)
{
    g_autofree char *masked = g_strstrip(rfsm_secrets_mask(rfsm_or(text, ""), -1));
    if (strlen(masked) > LONGEST_STEER)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "give a text of at most 64 KiB"));
    return g_steal_pointer(&masked);
}

bool rfsm_drive_answer(const char *run, const char *digest, bool granted, const char *words,
                       const char *channel, RfsmError **err)
{
    g_autofree char *note = take_words(words, err);
    g_autoptr(RfsmHistory) seen = note ? rfsm_runs_load(run, err) : NULL;
    if (!seen || !rfsm_drive_check_question(seen, digest, err))
        return false;
    if (*note && !seen->pending->step)
        return rfsm_fail(
            err, RFSM_ERROR_USAGE, "answer without them; `rfsm steer` takes text",
            "the run asks only to renew its approval, so no step would get your words");
    if (seen->pending->live && !rfsm_runs_is_live(run))
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, "`rfsm resume` goes on",
                         "the process that put this question is gone");
    return rfsm_drive_hand_answer(
        seen,
        (RfsmAnswered){.granted = granted, .who = person(channel), .note = *note ? note : NULL},
        err);
}

/* A child works under its parent's approval and budget, so only while that runs. */
static bool check_parent(const RfsmHistory *history, RfsmError **err)
{
    const RfsmParentage *parent = history->plan->parent;
    return !parent || history->outcome || rfsm_runs_is_live(parent->run) ||
           rfsm_plan_stands_alone(history->plan, err);
}

static bool take_up(const char *run, const RfsmWatcher *watcher, bool to_stop, RfsmError **err)
{
    g_auto(Locked) locked = {.front = watcher ? *watcher : (RfsmWatcher){0}};
    return lock_run(&locked, run, true, err) &&
           (to_stop || check_parent(locked.runner.history, err)) &&
           rfsm_project_runs_settle(locked.runner.history, err) &&
           use_local_plan(locked.runner.history, err) && drive(&locked, err);
}

bool rfsm_drive_resume(const char *run, const RfsmWatcher *watcher, RfsmError **err)
{
    return take_up(run, watcher, false, err);
}

bool rfsm_drive_detach_with(const char *run, const char *const *args, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(run, err);
    if (!history || !check_parent(history, err))
        return false;
    bool undecided = rfsm_history_is_undecided(history);
    g_autofree char *self = rfsm_process_self();
    g_autofree char *log = rfsm_runs_file(run, "detached.log");
    g_autofree char *queue_lock = rfsm_runs_file(run, "queued");
    RfsmTexts argv = RFSM_STRINGS(self);
    RFSM_EXTEND(history->pool, argv, args);
    if (!rfsm_process_detach(argv, log, err))
        return false;

    int64_t before = history->count;
    for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += POLL_MS) {
        if (undecided || history->outcome || history->count > before ||
            rfsm_lock_is_held(queue_lock))
            return true;
        if (!rfsm_interrupt_sleep(POLL_MS, err) || !rfsm_runs_refresh(history, err))
            return false;
    }
    return rfsm_fail(err, RFSM_ERROR_IO, NULL, "run %s did not start; see %s", run, log);
}

bool rfsm_drive_detach(const char *run, RfsmError **err)
{
    return rfsm_drive_detach_with(run, RFSM_STRINGS("resume", run), err);
}

bool rfsm_drive_stop(const char *run, const char *channel, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(run, err);
    if (!history || !check_open(history, err) || !post_stop(run, channel, err))
        return false;
    /* Whoever holds the run obeys the message; if nobody does, we do. */
    for (int waited_ms = 0; rfsm_runs_is_live(run); waited_ms += POLL_MS) {
        if (waited_ms >= PATIENCE_MS)
            return rfsm_fail(err, RFSM_ERROR_CONFLICT, "end its process, and stop it again",
                             "run %s has been told to stop, but has not", run);
        if (!rfsm_interrupt_sleep(POLL_MS, err))
            return false;
    }
    return take_up(run, NULL, true, err);
}

bool rfsm_drive_takes_steering(const RfsmHistory *history)
{
    return !rfsm_plan_is_recheck(history->plan) &&
           rfsm_machine_is_bound_for(history->machine, RFSM_TRAIT_TAKES_STEERING);
}

char *rfsm_drive_question(const RfsmHistory *history)
{
    const RfsmPaused *pending = history->pending;
    if (!pending || !g_str_equal(pending->kind, "question"))
        return g_strdup("");
    g_autofree char *whole =
        g_strconcat(rfsm_or(pending->step, ""), "\n", pending->request.message, NULL);
    return rfsm_text_sha256(whole, strlen(whole));
}

static bool post_steering(const char *run, const char *text, const char *question,
                          const char *channel, bool *answered, RfsmError **err)
{
    g_autofree char *folder = rfsm_runs_folder(run);
    g_autoptr(RfsmLock) lock = rfsm_runner_lock_inbox(folder, err);
    g_autoptr(RfsmHistory) history = lock ? rfsm_runs_load(run, err) : NULL;
    if (!history || !check_open(history, err) || !rfsm_plan_stands_alone(history->plan, err))
        return false;
    if (!rfsm_drive_takes_steering(history)) {
        rfsm_fail(
            err, RFSM_ERROR_CONFLICT, NULL,
            "nothing was sent: run %s is in '%s', and may finish without calling its writer again",
            run, rfsm_machine_state(history->machine));
        return rfsm_error_hint(err, "let it end or `rfsm stop %s`, then `rfsm revise %s TEXT`", run,
                               run);
    }
    g_autofree char *waiting = rfsm_drive_question(history);
    if (question && !g_str_equal(question, waiting))
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "nothing was sent: %s",
                         *waiting ? "the writer now has another question"
                                  : "that question has been answered");
    *answered = *waiting != '\0';
    RfsmSteer steer = {.text = text,
                       .unasked = {true, !*answered},
                       .who = person(channel),
                       .answers = *answered ? history->pending->request.message : NULL};
    return rfsm_journal_post(rfsm_runs_journal(NULL), run, "steer", RFSM_WRITE(RfsmSteer, &steer),
                             err);
}

bool rfsm_drive_steer(const char *run, const char *text, const char *question, const char *channel,
                      bool *answered, RfsmError **err)
{
    g_autofree char *words = take_words(text, err);
    if (words && !*words)
        return rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "give the writer some text");
    return words && post_steering(run, words, question, channel, answered, err) &&
           (!*answered || rfsm_drive_await_release(run, err));
}

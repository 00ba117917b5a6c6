#include "tools/ops/drive.h"

#include <string.h>

#include "adapters/git/base.h"
#include "adapters/process/process.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/interrupt.h"
#include "engine/run/event.h"
#include "engine/workflow/defaults.h"
#include "states/actions/catalog.h"
#include "states/agents/readiness.h"
#include "states/commands/needs.h"
#include "states/record/traits.h"
#include "states/sandbox/role.h"
#include "states/workspace/workspace.h"
#include "tools/ops/notify.h"
#include "tools/ops/roster.h"
#include "tools/ops/runs.h"

enum { SHORTEST_DIGEST = 12, LONGEST_STEER = 64 << 10, PATIENCE_MS = 60000, POLL_MS = 20 };

/* A run that this process holds the lock of. */
typedef struct Held {
    RfsmRunner runner;
    RfsmLock *lock;
    char *folder;
    cJSON *local_plan;
    RfsmWatcher front; /* the front end's watcher, behind our own */
    char *activity;    /* not yet in the file that other processes read */
} Held;

static void held_clear(Held *held)
{
    rfsm_history_free(held->runner.history);
    rfsm_runner_clear(&held->runner);
    rfsm_lock_free(held->lock);
    g_free(held->folder);
    cJSON_Delete(held->local_plan);
    g_free(held->activity);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Held, held_clear)

static void warn(const Held *held, RfsmError *error)
{
    if (held->front.warning)
        held->front.warning(error, held->front.user);
    rfsm_error_free(error);
}

static void on_progress(const char *line, void *user)
{
    Held *held = user;
    g_free(held->activity);
    held->activity = g_strdup(line);
    if (held->front.progress)
        held->front.progress(line, held->front.user);
}

static void on_event(const RfsmHistory *history, const cJSON *event, void *user)
{
    Held *held = user;
    RfsmError *error = NULL;
    if (held->front.event)
        held->front.event(history, event, held->front.user);
    if (rfsm_json_is(event, "type", "started"))
        on_progress(rfsm_json_text(event, "data.name"), held);
    if (rfsm_json_is(event, "type", "paused") && rfsm_json_true(event, "data.live") &&
        !rfsm_notify(history, &error))
        warn(held, error);
}

static void on_tick(const RfsmHistory *history, void *user)
{
    Held *held = user;
    g_autofree char *activity = g_steal_pointer(&held->activity);
    g_autofree char *path = rfsm_runs_file(history->run, "activity");
    if (activity)
        rfsm_file_write(path, activity, -1, 0600, NULL);
    if (held->front.tick)
        held->front.tick(history, held->front.user);
}

static bool read_local_plan(Held *held, RfsmError **err)
{
    g_autofree char *path = rfsm_runs_file(held->runner.run, RFSM_LOCAL_PLAN);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    held->runner.local_plan = held->local_plan = rfsm_json_read(path, G_MAXINT, err);
    return held->local_plan != NULL;
}

static bool hold(Held *held, const char *run, bool stored, RfsmError **err)
{
    held->folder = rfsm_runs_folder(run);
    held->runner = (RfsmRunner){
        .run = run,
        .folder = held->folder,
        .journal = rfsm_runs_journal(err),
        .mask = rfsm_secrets_mask_json,
        .watcher = {.event = on_event, .progress = on_progress, .tick = on_tick, .user = held},
    };
    if (held->runner.journal && (held->lock = rfsm_runs_lock(run, err)) &&
        read_local_plan(held, err))
        held->runner.history = stored ? rfsm_runs_load(run, err) : rfsm_history_new(rfsm_catalog);
    return held->runner.history != NULL;
}

/* Drives the run, then tidies up. That part is repeated by any later resume of an ended run. */
static bool drive(Held *held, RfsmError **err)
{
    const RfsmHistory *history = held->runner.history;
    guint before = history->events->len;
    if (!rfsm_runner_drive(&held->runner, err))
        return false;
    bool news = history->events->len > before;
    RfsmError *error = NULL;
    const cJSON *plan = held->local_plan ? held->local_plan : history->plan;
    if (history->outcome && !rfsm_workspace_release(plan, held->folder, &error))
        warn(held, g_steal_pointer(&error));
    if ((news || history->outcome) && !rfsm_runs_write_result(history, held->folder, 0600, err))
        return rfsm_error_hint(err, "mend that, and `rfsm resume %s` writes it", history->run);
    /* The command may answer the run, so it must not find it locked. */
    g_clear_pointer(&held->lock, rfsm_lock_free);
    if (news && !rfsm_notify(history, &error))
        warn(held, error);
    return true;
}

bool rfsm_drive_check(const cJSON *plan, RfsmError **err)
{
    return rfsm_preflight_check(plan, err) && rfsm_readiness_check(plan, rfsm_catalog, err);
}

RfsmCard rfsm_drive_card(const cJSON *plan, const char *digest)
{
    return (RfsmCard){plan, digest, rfsm_runs_version(plan, NULL),
                      g_get_real_time() / 1000 + rfsm_approval_ms(rfsm_json_get(plan, "workflow"))};
}

char *rfsm_drive_new_id(void)
{
    /* No vowels, so no words; a letter first, so never a number. */
    static const char letters[] = "bcdfghjkmnpqrstvwxyz23456789";
    char *id = g_strnfill(8, ' ');
    for (char *at = id; *at; at++)
        *at = letters[g_random_int_range(0, at == id ? 20 : sizeof letters - 1)];
    return id;
}

static cJSON *sealed_data(const cJSON *plan, const RfsmHistory *parent)
{
    g_autofree char *digest = rfsm_json_digest(plan);
    cJSON *data = cJSON_CreateObject();
    rfsm_json_put_int(data, "format", RFSM_EVENT_FORMAT);
    rfsm_json_put_copy(data, "plan", plan);
    rfsm_json_put_text(data, "digest", digest);
    rfsm_json_put(data, "labels", rfsm_runs_labels(plan));
    if (parent) {
        cJSON *link = cJSON_AddObjectToObject(data, "parent");
        rfsm_json_put_text(link, "run", parent->run);
        rfsm_json_put_text(link, "hash", rfsm_json_text(rfsm_history_last(parent, NULL), "hash"));
    }
    return data;
}

char *rfsm_drive_seal(const cJSON *plan, const RfsmHistory *parent, RfsmError **err)
{
    g_autofree char *run = rfsm_drive_new_id();
    g_autoptr(RfsmStore) store = rfsm_runs_journal(err) ? rfsm_store_of_plan(plan, err) : NULL;
    g_auto(Held) held = {0};
    if (!store || !rfsm_base_keep(store, rfsm_json_text(plan, "base.commit"), err) ||
        !hold(&held, run, false, err) || !rfsm_roster_add(rfsm_store_project(store), run, err) ||
        !rfsm_needs_record(plan, held.folder, err) ||
        !rfsm_runner_record(&held.runner, "sealed", sealed_data(plan, parent), err) ||
        !rfsm_runner_drive(&held.runner, err))
        return NULL;
    return g_steal_pointer(&run);
}

bool rfsm_drive_seal_packed(const char *run, const cJSON *plan, const cJSON *local,
                            const char *signer, RfsmError **err)
{
    g_autofree char *path = rfsm_runs_file(run, RFSM_LOCAL_PLAN);
    g_autofree char *text = rfsm_json_canonical(local);
    g_autoptr(cJSON) who = cJSON_CreateObject();
    rfsm_json_put_text(who, "by", signer);
    rfsm_json_put_text(who, "channel", "pack");
    g_auto(Held) held = {0};
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(local, err);
    if (!store || !rfsm_file_write(path, text, -1, 0600, err) || !hold(&held, run, false, err) ||
        !rfsm_roster_add(rfsm_store_project(store), run, err) ||
        !rfsm_runner_record(&held.runner, "sealed", sealed_data(plan, NULL), err) ||
        !rfsm_runner_drive(&held.runner, err))
        return false;
    const RfsmHistory *history = held.runner.history;
    return !rfsm_json_is(history->pending, "digest", history->digest) ||
           rfsm_runner_answer(&held.runner, true, who, err);
}

static cJSON *person(const char *channel)
{
    cJSON *who = cJSON_CreateObject();
    g_autofree char *name = g_utf8_make_valid(g_get_user_name(), -1);
    rfsm_json_put_text(who, "by", name);
    rfsm_json_put_text(who, "channel", channel);
    return who;
}

static bool check_open(const RfsmHistory *history, RfsmError **err)
{
    return !history->outcome ||
           rfsm_fail(err, RFSM_ERROR_CONFLICT, "`rfsm revise` starts a new run from its change",
                     "run %s has ended: %s", history->run, rfsm_machine_state(history->machine));
}

bool rfsm_drive_check_question(const RfsmHistory *history, const char *digest, RfsmError **err)
{
    const char *wanted = rfsm_json_text(history->pending, "digest");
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

/* Passes the answer to the process whose action is blocked on it. */
static bool answer_live(const RfsmHistory *history, bool granted, cJSON *who, RfsmError **err)
{
    if (!rfsm_runs_is_live(history->run))
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, "`rfsm resume` goes on",
                         "the process that put this question is gone");
    rfsm_json_put_text(who, "digest", rfsm_json_text(history->pending, "digest"));
    rfsm_json_put_bool(who, "granted", granted);
    return rfsm_journal_post(rfsm_runs_journal(NULL), history->run, "answer", who, err);
}

/* A run shows as waiting a moment before the process that paused it lets go. */
static bool await_release(const char *run, RfsmError **err)
{
    for (int waited_ms = 0; waited_ms < 5000 && rfsm_runs_is_live(run); waited_ms += POLL_MS)
        if (!rfsm_interrupt_sleep(POLL_MS, err))
            return false;
    return true;
}

bool rfsm_drive_answer(const char *run, const char *digest, bool granted, const char *channel,
                       RfsmError **err)
{
    g_autoptr(cJSON) who = person(channel);
    g_autoptr(RfsmHistory) seen = rfsm_runs_load(run, err);
    if (!seen || !rfsm_drive_check_question(seen, digest, err))
        return false;
    if (rfsm_json_true(seen->pending, "live"))
        return answer_live(seen, granted, who, err);

    g_auto(Held) held = {0};
    if (!await_release(run, err) || !hold(&held, run, true, err) ||
        !rfsm_drive_check_question(held.runner.history, rfsm_json_text(seen->pending, "digest"),
                                   err))
        return false;
    /* No step hears a refusal to renew a lapsed approval, so that stops the run. */
    if (!granted && !rfsm_json_get(seen->pending, "step"))
        return rfsm_journal_post(held.runner.journal, run, "stop", who, err);
    return rfsm_runner_answer(&held.runner, granted, who, err);
}

bool rfsm_drive_resume(const char *run, const RfsmWatcher *watcher, RfsmError **err)
{
    g_auto(Held) held = {.front = watcher ? *watcher : (RfsmWatcher){0}};
    return hold(&held, run, true, err) && rfsm_roster_settle(held.runner.history, err) &&
           drive(&held, err);
}

bool rfsm_drive_detach_with(const char *run, const char *const *args, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(run, err);
    if (!history)
        return false;
    bool undecided = rfsm_history_is_undecided(history);
    g_autofree char *self = rfsm_process_self();
    g_autofree char *log = rfsm_runs_file(run, "detached.log");
    g_autofree char *queue_lock = rfsm_runs_file(run, "queued");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, self);
    g_strv_builder_addv(words, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    if (!rfsm_process_detach((const char *const *)argv, log, err))
        return false;

    guint before = history->events->len;
    for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += POLL_MS) {
        if (undecided || history->outcome || history->events->len > before ||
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
    g_autoptr(cJSON) who = person(channel);
    g_autoptr(RfsmHistory) history = rfsm_runs_load(run, err);
    if (!history || !check_open(history, err) ||
        !rfsm_journal_post(rfsm_runs_journal(NULL), run, "stop", who, err))
        return false;
    /* Whoever holds the run obeys the message; if nobody does, we do. */
    for (int waited_ms = 0; rfsm_runs_is_live(run); waited_ms += POLL_MS) {
        if (waited_ms >= PATIENCE_MS)
            return rfsm_fail(err, RFSM_ERROR_CONFLICT, "end its process, and stop it again",
                             "run %s has been told to stop, but has not", run);
        if (!rfsm_interrupt_sleep(POLL_MS, err))
            return false;
    }
    return rfsm_drive_resume(run, NULL, err);
}

static bool post_steering(const char *run, const char *text, const char *channel, bool *answered,
                          RfsmError **err)
{
    g_autofree char *folder = rfsm_runs_folder(run);
    g_autoptr(RfsmLock) lock = rfsm_runner_lock_inbox(folder, err);
    g_autoptr(RfsmHistory) history = lock ? rfsm_runs_load(run, err) : NULL;
    if (!history || !check_open(history, err))
        return false;
    if (!rfsm_machine_is_bound_for(history->machine, RFSM_TRAIT_CALLS_WRITER)) {
        rfsm_fail(
            err, RFSM_ERROR_CONFLICT, NULL,
            "nothing was sent: run %s is in '%s', and may finish without calling its writer again",
            run, rfsm_machine_state(history->machine));
        return rfsm_error_hint(err, "let it end or `rfsm stop %s`, then `rfsm revise %s TEXT`", run,
                               run);
    }
    g_autoptr(cJSON) message = person(channel);
    rfsm_json_put_text(message, "text", text);
    *answered = rfsm_json_is(history->pending, "kind", "question");
    rfsm_json_put_bool(message, "unasked", !*answered);
    return rfsm_journal_post(rfsm_runs_journal(NULL), run, "steer", message, err);
}

bool rfsm_drive_steer(const char *run, const char *text, const char *channel, bool *answered,
                      RfsmError **err)
{
    g_autofree char *masked = g_strstrip(rfsm_secrets_mask(text, -1));
    if (!*masked || strlen(masked) > LONGEST_STEER)
        return rfsm_fail(err, RFSM_ERROR_USAGE, NULL,
                         "give the writer some text, of at most 64 KiB");
    return post_steering(run, masked, channel, answered, err) &&
           (!*answered || await_release(run, err));
}

#include "states/agents/probe.h"

#include <glib/gstdio.h>
#include <time.h>

#include "engine/base/file.h"
#include "states/agents/agent_sandbox.h"
#include "states/commands/needs.h"
#include "states/sandbox/reach.h"

/* An administrator's limits and a model catalogue can change under the same version. */
enum { CACHE_SECONDS = 24 * 60 * 60, MAX_CACHE_BYTES = 1 << 20 };

/* The part of a note that the program itself shows, as it is cached. */
typedef RfsmProbeNote Shown;
static const RfsmField RFSM_TABLE(Shown)[] = {
    RFSM_KEY(Shown, version, TEXT, NULL),
    RFSM_KEY(Shown, policy_met, BOOL, NULL),
    RFSM_KEY(Shown, read_only, BOOL, NULL),
    RFSM_NULLABLE(Shown, problem, TEXT, NULL),
    RFSM_NULLABLE(Shown, policy, JSON(MAP), NULL),
    RFSM_KEY(Shown, cached, BOOL, NULL),
    {0},
};

static GMutex mutex; /* one probe at a time, so steps in parallel share a pass */
static GHashTable *passes;

static bool try_sentinel(const RfsmSandbox *sandbox, bool *denied, RfsmError **err)
{
    /* A sandbox that cannot start also writes nothing, so the command must be seen to run. */
    RfsmExec exec = {
        .argv = RFSM_STRINGS("/bin/sh", "-c",
                             "if (: > sentinel); then echo wrote; else echo denied; fi"),
        .folder = sandbox->root,
        .timeout_ms = 60 * 1000,
    };
    g_auto(RfsmResult) result = {0};
    if (!rfsm_sandbox_run(sandbox, &exec, &result, err))
        return false;
    *denied = g_str_equal(result.out->str, "denied\n");
    return true;
}

static char *cache_path(const RfsmPlan *plan, const RfsmTalkPlace *post, const char *version)
{
    g_autofree char *program = rfsm_agent_program(post->agent);
    g_autoptr(cJSON) key = rfsm_json_from_strv(RFSM_STRINGS(
        RFSM_VERSION, rfsm_or(program, ""), version, post->writes ? "writer" : "reviewer"));
    cJSON_AddItemToArray(key, RFSM_WRITE(RfsmAgent, post->agent));
    cJSON_AddItemToArray(key, rfsm_json_copy(post->servers));
    cJSON_AddItemToArray(key, post->sandbox->target ? RFSM_WRITE(RfsmTargetSettings, plan->target)
                                                    : RFSM_WRITE(RfsmPlanSandbox, &plan->sandbox));
    g_autofree char *digest = rfsm_json_digest(key);
    return g_strdup_printf("%s/probes/%s.json", rfsm_state_folder(), digest);
}

static Shown *recall(RfsmPool *pool, const char *path)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0 || time(NULL) - status.st_mtime > CACHE_SECONDS)
        return NULL;
    Shown *shown = RFSM_LOAD(pool, Shown, path, MAX_CACHE_BYTES, NULL);
    if (!shown || !shown->policy_met)
        return NULL;
    shown->cached = true;
    return shown;
}

/* What the program itself shows, which is the slow part. */
static Shown *ask_program(RfsmPool *pool, const RfsmPlan *plan, RfsmTalk *talk, RfsmError **err)
{
    g_autofree char *version = rfsm_talk_version(talk, err);
    if (!version)
        return NULL;
    g_autofree char *path = cache_path(plan, &talk->place, version);
    Shown *known = recall(pool, path);
    g_auto(RfsmAnswer) answer = {0};
    if (known)
        return known;
    if (!rfsm_talk_probe(talk, &answer, err))
        return RFSM_NULL(answer.end != RFSM_END_LOGGED_OUT && rfsm_error_may_pass(err));
    const Shown shown = {.version = version,
                         .policy_met = answer.end == RFSM_END_DONE,
                         .read_only = answer.read_only,
                         .problem = answer.problem,
                         .policy = answer.policy};
    if (shown.policy_met && talk->place.agent->metered) {
        RFSM_SAVE(path, Shown, &shown, NULL);
    }
    return RFSM_CLONE(pool, Shown, &shown);
}

/* In an empty stand-in for the checkout: no workspace exists yet, and a write must do no harm. */
static RfsmProbeNote *examine(RfsmCall *call, const char *place, const RfsmAgent *agent,
                              bool writes, RfsmError **err)
{
    g_autofree char *checkout = g_build_filename(place, "checkout", NULL);
    g_autofree char *folder = g_build_filename(place, "agent", NULL);
    RfsmSandboxSpec spec = {
        .plan = rfsm_call_plan(call),
        .role = writes ? RFSM_ROLE_WRITER : RFSM_ROLE_REVIEWER,
        .checkout = checkout,
        .folder = place,
        .scratch = true,
    };
    if (!rfsm_file_remove(place, err) || !rfsm_file_make_folder(checkout, err))
        return NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTalk *talk = rfsm_agent_sandbox_open(pool, &spec, agent, folder, NULL, err);
    bool denied = false;
    if (!talk || (!writes && !try_sentinel(talk->place.sandbox, &denied, err)))
        return NULL;
    RfsmProbeNote *note = ask_program(rfsm_call_pool(call), spec.plan, talk, err);
    const RfsmContacts *hosts =
        rfsm_passage_contacts(rfsm_call_pool(call), talk->place.sandbox->passage);
    const char *advice = note ? NULL : rfsm_reach_advise(pool, hosts, agent->name, false);
    if (advice && (*err)->code == RFSM_ERROR_UNAVAILABLE)
        rfsm_error_hint(err, "%s", advice);
    if (note) {
        note->hosts = hosts;
        note->role = writes ? RFSM_AGENT_WRITER : RFSM_AGENT_REVIEWER;
        note->agent = agent->name;
        note->read_only |= denied;
    }
    return note;
}

static bool report(RfsmCall *call, const RfsmProbeNote *note, RfsmProbe *probe, RfsmError **err)
{
    g_autofree char *problem = rfsm_secrets_excerpt(rfsm_or(note->problem, ""), -1, 2000);
    *probe = (RfsmProbe){note->role == RFSM_AGENT_WRITER || note->read_only, note->policy_met};
    return RFSM_CALL_NOTE(call, RfsmProbeNote, note, err) &&
           (probe->policy_met ||
            rfsm_call_notice(call, err, "The %s, %s, cannot keep to its policy: %s",
                             rfsm_agent_role_names[note->role], note->agent, problem)) &&
           (probe->read_only ||
            rfsm_call_notice(
                call, err,
                "Nothing stops the reviewer, %s, from writing. Turn the sandbox on, or "
                "review with claude or codex, which confine themselves.",
                note->agent));
}

bool rfsm_probe_agent(RfsmCall *call, const RfsmAgent *agent, bool writes, RfsmProbe *probe,
                      RfsmError **err)
{
    if (!rfsm_needs_check(rfsm_call_folder(call), err))
        return false;
    g_autoptr(cJSON) json = RFSM_WRITE(RfsmAgent, agent);
    g_autofree char *digest = rfsm_json_digest(json);
    g_autofree char *key = g_strdup_printf("%s %d %s", rfsm_call_run(call), writes, digest);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    if (!passes)
        passes = g_hash_table_new(g_str_hash, g_str_equal);
    bool away = writes && rfsm_role_is_on_target(rfsm_call_plan(call), RFSM_ROLE_WRITER);
    if (g_hash_table_contains(passes, key) || (away && !rfsm_provider_of(agent)->probe)) {
        *probe = (RfsmProbe){true, true};
        return true;
    }
    /* On a target, this name stands beside those of all other runs. */
    g_autofree char *place =
        g_strdup_printf("%s/probe-%s", rfsm_call_folder(call), rfsm_call_run(call));
    const RfsmProbeNote *note = examine(call, place, agent, writes, err);
    rfsm_role_release(place, NULL);
    rfsm_file_remove(place, NULL);
    probe->unreachable = !note && (*err)->code == RFSM_ERROR_UNAVAILABLE;
    if (!note || !report(call, note, probe, err))
        return false;
    if (probe->read_only && probe->policy_met)
        g_hash_table_add(passes, g_steal_pointer(&key));
    return true;
}

#include "states/agents/proof.h"

#include <glib/gstdio.h>
#include <string.h>
#include <time.h>

#include "adapters/agents/agent.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "states/agents/agent_sandbox.h"
#include "states/commands/needs.h"

/* An administrator's limits and a model catalogue can change under the same version. */
enum { CACHE_SECONDS = 24 * 60 * 60, MAX_CACHE_BYTES = 1 << 20 };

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

static char *cache_path(const cJSON *plan, const RfsmAgentSandbox *sandboxed, const cJSON *agent,
                        bool writes, const char *version)
{
    g_autofree char *program = rfsm_agent_program(agent);
    g_autoptr(cJSON) key = rfsm_json_from_strv(RFSM_STRINGS(
        RFSM_VERSION, program ? program : "", version, writes ? "writer" : "reviewer"));
    const cJSON *settings = rfsm_json_get(plan, sandboxed->sandbox->target ? "target" : "sandbox");
    const cJSON *policy[] = {agent, sandboxed->servers, settings};
    for (size_t i = 0; i < G_N_ELEMENTS(policy); i++)
        cJSON_AddItemToArray(key, rfsm_json_copy(policy[i]));
    g_autofree char *digest = rfsm_json_digest(key);
    return g_strdup_printf("%s/probes/%s.json", rfsm_state_folder(), digest);
}

static cJSON *recall(const char *path)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0 || time(NULL) - status.st_mtime > CACHE_SECONDS)
        return NULL;
    g_autoptr(cJSON) finding = rfsm_json_read(path, MAX_CACHE_BYTES, NULL);
    if (!rfsm_json_true(finding, "policy_met"))
        return NULL;
    rfsm_json_put_bool(finding, "cached", true);
    return g_steal_pointer(&finding);
}

/* What the program itself shows, which is the slow part. */
static cJSON *ask_program(const cJSON *plan, RfsmAgentSandbox *sandboxed, const cJSON *agent,
                          bool writes, RfsmError **err)
{
    g_autofree char *version = rfsm_talk_version(sandboxed->talk, err);
    if (!version)
        return NULL;
    g_autofree char *path = cache_path(plan, sandboxed, agent, writes, version);
    cJSON *finding = recall(path);
    g_auto(RfsmAnswer) answer = {0};
    if (finding || !rfsm_talk_probe(sandboxed->talk, &answer, err))
        return finding;
    finding = cJSON_CreateObject();
    rfsm_json_put_text(finding, "version", version);
    rfsm_json_put_bool(finding, "policy_met", answer.end == RFSM_END_DONE);
    rfsm_json_put_bool(finding, "read_only", answer.read_only);
    rfsm_json_put_text(finding, "problem", answer.problem);
    rfsm_json_put_copy(finding, "policy", answer.policy);
    rfsm_json_put_bool(finding, "cached", false);
    if (answer.end == RFSM_END_DONE && rfsm_json_true(agent, "metered")) {
        g_autofree char *text = rfsm_json_pretty(finding);
        rfsm_file_write(path, text, -1, 0600, NULL);
    }
    return finding;
}

/* In an empty stand-in for the checkout: no workspace exists yet, and a write must do no harm. */
static cJSON *examine(RfsmCall *call, const char *place, const cJSON *agent, bool writes,
                      RfsmError **err)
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
    g_auto(RfsmAgentSandbox) sandboxed = {0};
    bool denied = false;
    if (!rfsm_file_remove(place, err) || !rfsm_file_make_folder(checkout, err) ||
        !rfsm_agent_sandbox_init(&sandboxed, &spec, agent, folder, err) ||
        (!writes && !try_sentinel(sandboxed.sandbox, &denied, err)))
        return NULL;
    cJSON *finding = ask_program(spec.plan, &sandboxed, agent, writes, err);
    if (finding && denied)
        rfsm_json_put_bool(finding, "read_only", true);
    return finding;
}

static bool report(RfsmCall *call, const cJSON *agent, bool writes, cJSON *finding,
                   RfsmProof *proof, RfsmError **err)
{
    const char *role = writes ? "writer" : "reviewer", *name = rfsm_json_text(agent, "name");
    g_autofree char *problem =
        rfsm_secrets_excerpt(rfsm_json_text_or(finding, "problem", ""), -1, 2000);
    *proof = (RfsmProof){writes || rfsm_json_true(finding, "read_only"),
                         rfsm_json_true(finding, "policy_met")};
    rfsm_json_put_text(finding, "role", role);
    rfsm_json_put_text(finding, "agent", name);
    return rfsm_call_note(call, "probe", finding, err) &&
           (proof->policy_met ||
            rfsm_call_notice(call, err, "The %s, %s, cannot keep to its policy: %s", role, name,
                             problem)) &&
           (proof->read_only ||
            rfsm_call_notice(
                call, err,
                "Nothing stops the reviewer, %s, from writing. Turn the sandbox on, or "
                "review with claude or codex, which confine themselves.",
                name));
}

bool rfsm_proof_make(RfsmCall *call, const cJSON *agent, bool writes, RfsmProof *proof,
                     RfsmError **err)
{
    if (!rfsm_needs_check(rfsm_call_folder(call), err))
        return false;
    g_autofree char *digest = rfsm_json_digest(agent);
    g_autofree char *key = g_strdup_printf("%s %d %s", rfsm_call_run(call), writes, digest);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    if (!passes)
        passes = g_hash_table_new(g_str_hash, g_str_equal);
    bool away = writes && rfsm_role_is_on_target(rfsm_call_plan(call), RFSM_ROLE_WRITER);
    if (g_hash_table_contains(passes, key) || (away && !rfsm_talk_can_be_probed(agent))) {
        *proof = (RfsmProof){true, true};
        return true;
    }
    /* On a target, this name stands beside those of all other runs. */
    g_autofree char *place =
        g_strdup_printf("%s/probe-%s", rfsm_call_folder(call), rfsm_call_run(call));
    cJSON *finding = examine(call, place, agent, writes, err);
    rfsm_role_release(place, NULL);
    rfsm_file_remove(place, NULL);
    if (!finding || !report(call, agent, writes, finding, proof, err))
        return false;
    if (proof->read_only && proof->policy_met)
        g_hash_table_add(passes, g_steal_pointer(&key));
    return true;
}

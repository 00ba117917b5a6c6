#include "tools/ops/demo.h"

#include <string.h>

#include "adapters/git/git.h"
#include "engine/base/asset.h"
#include "engine/base/file.h"
#include "states/actions/catalog.h"
#include "states/plan/plan.h"
#include "states/plan/policy.h"

static const char assets[] = "tools/ops/data/demo/";

static bool unpack(const char *scratch, RfsmError **err)
{
    for (const RfsmAsset *asset = rfsm_assets; asset->path; asset++) {
        if (!g_str_has_prefix(asset->path, assets))
            continue;
        g_autofree char *path = g_build_filename(scratch, asset->path + strlen(assets), NULL);
        if (!rfsm_file_write(path, asset->text, (gssize)asset->length, 0644, err))
            return false;
    }
    return true;
}

static bool commit(const char *project, RfsmError **err)
{
    const RfsmGit git = {
        .folder = project,
        .config = RFSM_STRINGS("user.name=rfsm demo", "user.email=demo@example.invalid"),
    };
    return rfsm_git_run(&git, RFSM_STRINGS("init", "--quiet"), err) &&
           rfsm_git_run(&git, RFSM_STRINGS("config", "commit.gpgSign", "false"), err) &&
           rfsm_git_run(&git, RFSM_STRINGS("add", "--all", "--force"), err) &&
           rfsm_git_run(&git, RFSM_STRINGS("commit", "--quiet", "--message=Add the cart"), err);
}

/* The scripted agents, under the user's own choice of sandbox. */
static cJSON *policy_for(const char *scratch, RfsmError **err)
{
    static const char *const roles[] = {"writer", "reviewer"};
    g_autoptr(cJSON) own = rfsm_policy_load(err);
    if (!own)
        return NULL;
    cJSON *policy = cJSON_CreateObject();
    rfsm_json_put_copy(policy, "sandbox", rfsm_json_get(own, "sandbox"));
    cJSON *agents = cJSON_AddObjectToObject(policy, "agents");
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        g_autofree char *name = g_strconcat("scripted-", roles[i], NULL);
        g_autofree char *script = g_strconcat(scratch, "/", roles[i], ".sh", NULL);
        cJSON *agent = cJSON_AddObjectToObject(agents, name);
        rfsm_json_put_text(agent, "provider", "command");
        rfsm_json_put(agent, "argv", rfsm_json_from_strv(RFSM_STRINGS("sh", script)));
        rfsm_json_put_text(policy, roles[i], name);
    }
    return policy;
}

cJSON *rfsm_demo_plan(RfsmError **err)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *scratch = g_dir_make_tmp("rfsm-demo-XXXXXX", &cause);
    if (!scratch) {
        rfsm_fail(err, RFSM_ERROR_IO, NULL, "%s", cause->message);
        return NULL;
    }
    g_autofree char *project = g_build_filename(scratch, "project", NULL);
    g_autofree char *order = g_build_filename(scratch, "order.md", NULL);
    g_autoptr(cJSON) policy = policy_for(scratch, err);
    if (!policy || !unpack(scratch, err) || !commit(project, err))
        return NULL;
    RfsmRequest request = {.folder = project, .order_path = order, .policy = policy};
    return rfsm_plan_seal(&request, rfsm_catalog, err);
}

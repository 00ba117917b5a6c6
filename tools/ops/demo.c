#include "tools/ops/demo.h"

#include <string.h>

#include "adapters/git/git.h"
#include "engine/base/asset.h"
#include "engine/base/file.h"
#include "tools/ops/orders.h"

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

/* Adds the scripted agent of a role to `policy`, and gives its name. */
static const char *add_agent(RfsmPool *pool, RfsmPolicy *policy, const char *scratch,
                             const char *role)
{
    RfsmAgentSettings *agent =
        RFSM_NEW(pool, RfsmAgentSettings, rfsm_pool_printf(pool, "scripted-%s", role),
                 .provider = "command");
    RFSM_APPEND(pool, agent->argv, "sh");
    RFSM_APPEND(pool, agent->argv, rfsm_pool_printf(pool, "%s/%s.sh", scratch, role));
    RFSM_APPEND(pool, policy->agents, agent);
    return agent->key;
}

RfsmPlan *rfsm_demo_plan(RfsmPool *pool, RfsmError **err)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *scratch = g_dir_make_tmp("rfsm-demo-XXXXXX", &cause);
    if (!scratch)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_IO, NULL, "%s", cause->message));
    g_autofree char *project = g_build_filename(scratch, "project", NULL);
    g_autofree char *order = g_build_filename(scratch, "order.md", NULL);
    const RfsmPolicy *own = rfsm_policy_load(pool, err);
    if (!own || !unpack(scratch, err) || !commit(project, err))
        return NULL;
    RfsmPolicy policy = {.sandbox = own->sandbox};
    policy.writer.agent = add_agent(pool, &policy, scratch, "writer");
    policy.reviewer.agent = add_agent(pool, &policy, scratch, "reviewer");
    RfsmRequest request = {.folder = project, .order_path = order, .policy = &policy};
    return rfsm_orders_seal(pool, &request, err);
}

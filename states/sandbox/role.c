#include "states/sandbox/role.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/git/walk.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/sandbox/browsers.h"
#include "states/sandbox/home.h"
#include "states/sandbox/reach.h"
#include "states/sandbox/registries.h"
#include "states/sandbox/toolchains.h"
#include "states/sandbox/transfer.h"
#include "states/sandbox/view.h"

char *rfsm_cache_root(void)
{
    return g_build_filename(rfsm_state_folder(), "caches", NULL);
}

char *rfsm_cache_folder(const RfsmPlan *plan)
{
    const char *root = rfsm_or(plan->project.root, "");
    g_autofree char *digest = rfsm_text_sha256(root, strlen(root));
    g_autofree char *caches = rfsm_cache_root();
    return g_strdup_printf("%s/%.16s", caches, digest);
}

static bool is_agent(const RfsmSandboxSpec *spec)
{
    return spec->role == RFSM_ROLE_REVIEWER || (spec->role == RFSM_ROLE_WRITER && !spec->command);
}

bool rfsm_role_is_on_target(const RfsmPlan *plan, RfsmRole role)
{
    if (role == RFSM_ROLE_WRITER)
        return plan->target && rfsm_same(plan->target->hosts, "workspace");
    return role != RFSM_ROLE_REVIEWER && plan->target;
}

const RfsmContainer *rfsm_role_container(const RfsmPlan *plan, bool on_target)
{
    return on_target && plan->target->container ? plan->target->container : plan->container;
}

void rfsm_role_seal_shared(RfsmPool *pool, RfsmPlan *plan)
{
    RFSM_EXTEND(pool, plan->sandbox.bind, plan->sandbox.write);
    plan->sandbox.write = RFSM_EMPTY;
}

static void build_environment(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec)
{
    RFSM_EACH (forge, spec->plan->forges)
        if (forge->token_env)
            RFSM_APPEND(sandbox->pool, sandbox->withheld, forge->token_env);

    rfsm_sandbox_setenv(sandbox, "LANG", "C.UTF-8");
    if (!spec->command) /* a project's tests of its own colours would fail */
        rfsm_sandbox_setenv(sandbox, "NO_COLOR", "1");
    rfsm_sandbox_setenv(sandbox, "CI", "true"); /* ends the watch mode of test runners */
    /* Root without capabilities cannot give files away. */
    rfsm_sandbox_setenv(sandbox, "TAR_OPTIONS", "--no-same-owner");
    if (!sandbox->target && !rfsm_sandbox_pass(sandbox, "PATH"))
        rfsm_sandbox_setenv(sandbox, "PATH", RFSM_SYSTEM_PATH);
    RFSM_EACH (name, RFSM_STRINGS("USER", "LOGNAME", "TZ"))
        rfsm_sandbox_pass(sandbox, name);
    rfsm_reach_test(sandbox, NULL);
    /* The caches have what the base needed. A private registry would only refuse, or ask. */
    if (spec->role == RFSM_ROLE_SETUP && !spec->credentials) {
        rfsm_sandbox_setenv(sandbox, "npm_config_prefer_offline", "true");
        rfsm_sandbox_setenv(sandbox, "PIP_NO_INPUT", "1");
    }

    RFSM_EACH (name, spec->plan->sandbox.pass_env) {
        const char *value = g_getenv(name);
        bool secret = rfsm_registries_is_secret(name, rfsm_or(value, ""));
        if (secret && value)
            rfsm_secrets_remember(value);
        if (!secret || is_agent(spec) || spec->credentials)
            rfsm_sandbox_pass(sandbox, name);
    }
}

static void set_root(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, const char *root)
{
    sandbox->root = root;
    const char *folder = rfsm_or(spec->plan->project.folder, "");
    sandbox->folder = rfsm_pool_text(sandbox->pool, g_build_filename(root, folder, NULL));
}

static bool enter_checkout(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, RfsmError **err)
{
    if (!g_file_test(spec->checkout, G_FILE_TEST_IS_DIR))
        return rfsm_fail(err, RFSM_ERROR_SANDBOX, NULL, "the checkout %s is missing",
                         spec->checkout);
    const char *root = rfsm_or(spec->plan->project.root, spec->checkout);
    if (sandbox->kind->has_image && strchr(root, ':')) /* which an engine takes for a separator */
        root = "/workspace";
    set_root(sandbox, spec, sandbox->kind->isolates ? root : spec->checkout);

    /* The base may lack the project's folder, and a candidate may have removed it. */
    const char *folder = rfsm_or(spec->plan->project.folder, "");
    size_t obstacle = rfsm_walk_obstacle(spec->checkout, folder);
    g_autofree char *first = g_strdup_printf("%s/%.*s", spec->checkout, (int)obstacle, folder);
    g_autofree char *whole = g_build_filename(spec->checkout, folder, NULL);
    if (!g_file_test(first, G_FILE_TEST_IS_SYMLINK))
        rfsm_file_make_folder(whole, NULL);
    return true;
}

/* The back end that confines a role, here or on the target. *settings are the plan's for it. */
static const RfsmSandboxKind *choose_kind(const RfsmPlan *plan, bool command, bool on_target,
                                          const void **settings)
{
    if ((*settings = command ? rfsm_role_container(plan, on_target) : NULL))
        return &rfsm_sandbox_container;
    bool off = on_target ? rfsm_same(plan->target->sandbox, "off") : !plan->sandbox.enabled;
    return off ? &rfsm_sandbox_off : &rfsm_sandbox_bubblewrap;
}

bool rfsm_role_is_confined(const RfsmPlan *plan)
{
    const void *unused = NULL;
    return choose_kind(plan, true, plan->target != NULL, &unused)->isolates;
}

static bool open_kind(RfsmSandbox *sandbox, RfsmError **err)
{
    return !sandbox->inner->open || sandbox->inner->open(sandbox, err);
}

static bool build_here(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, RfsmError **err)
{
    sandbox->checkout = spec->checkout;
    if (!open_kind(sandbox, err) || (spec->checkout && !enter_checkout(sandbox, spec, err)))
        return false;
    build_environment(sandbox, spec);
    if (sandbox->kind->has_image)
        return true;
    const char *real_home = rfsm_pool_text(sandbox->pool, realpath(g_get_home_dir(), NULL));
    const char *home = rfsm_or(real_home, g_get_home_dir());
    if (sandbox->kind->mounts)
        return rfsm_view_mount(sandbox, spec, home, err);
    sandbox->home = home;
    rfsm_sandbox_setenv(sandbox, "HOME", home);
    rfsm_sandbox_pass(sandbox, "TMPDIR");
    rfsm_toolchains_lend(sandbox, home);
    rfsm_browsers_lend(sandbox, home);
    return rfsm_registries_show(sandbox, home, spec->credentials, err);
}

/* With no checkout, this checks that the target has what it takes. */
static bool build_there(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, RfsmError **err)
{
    const RfsmTargetSettings *entry = spec->plan->target;
    const void *unused = NULL;
    RfsmPool *pool = sandbox->pool;
    const char *caches = rfsm_pool_text(pool, rfsm_cache_folder(spec->plan));
    RfsmTarget *target = rfsm_target_new(pool, entry, strrchr(caches, '/') + 1, spec->folder,
                                         rfsm_home_name(spec->role), err);
    if (!(sandbox->target = target))
        return false;
    sandbox->kind = &rfsm_sandbox_ssh;
    target->pack = spec->pack;
    target->fresh = spec->fresh;
    target->shares = spec->on_base && !spec->side &&
                     (spec->role == RFSM_ROLE_SETUP || !RFSM_COUNT(spec->plan->copy));
    target->side = rfsm_or(spec->side, target->side);
    bool only_commands = !rfsm_role_is_on_target(spec->plan, RFSM_ROLE_WRITER);
    const RfsmSandboxKind *needed = choose_kind(spec->plan, only_commands, true, &unused);
    if ((!spec->checkout && !rfsm_target_check(sandbox, needed, err)) || !open_kind(sandbox, err))
        return false;
    set_root(sandbox, spec, rfsm_pool_text(pool, rfsm_target_checkout(target)));
    build_environment(sandbox, spec);
    if (!sandbox->inner->has_image) {
        rfsm_toolchains_name(sandbox);
        rfsm_registries_name(target, spec->credentials);
    }
    RFSM_EXTEND(pool, target->lent, entry->bind);
    return !spec->checkout ||
           rfsm_transfer_send(target, spec->checkout, is_agent(spec) && !spec->scratch, err);
}

RfsmSandbox *rfsm_role_sandbox(RfsmPool *pool, const RfsmSandboxSpec *spec, RfsmError **err)
{
    /* An agent that is only being looked at, outside a run, is looked at here. */
    bool away = rfsm_role_is_on_target(spec->plan, spec->role) &&
                (spec->command || (spec->folder && spec->checkout));
    const void *settings = NULL;
    RfsmSandbox *sandbox =
        rfsm_sandbox_new(pool, choose_kind(spec->plan, spec->command, away, &settings));
    sandbox->settings = settings;
    bool built = away ? build_there(sandbox, spec, err) : build_here(sandbox, spec, err);
    return built ? sandbox : NULL;
}

bool rfsm_role_collect(const RfsmSandbox *sandbox, RfsmError **err)
{
    return !sandbox->target || rfsm_transfer_fetch(sandbox->target, err);
}

bool rfsm_role_release(const char *folder, RfsmError **err)
{
    g_autofree char *homes = g_build_filename(folder, "homes", NULL);
    return rfsm_file_remove(homes, err) && rfsm_transfer_release(folder, err);
}

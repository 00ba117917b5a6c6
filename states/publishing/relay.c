#include "states/publishing/relay.h"

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/sandbox/ssh.h"

enum { COMPLAINT_LIMIT = 2000 };

struct RfsmRelay {
    RfsmTarget *target;
    const char *root;
    GStrv said; /* the lines that `via` points into */
    RfsmVia via;
};

/* Calls a function of the target's script in the clone. Gives what it printed. */
static char *ask(const RfsmRelay *relay, const char *const *words, RfsmError **err)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, relay->via.repository);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_auto(RfsmResult) result = {0};
    if (!rfsm_ssh_call(relay->target, "relay", (const char *const *)arguments, &result, err))
        return NULL;
    if (result.status == 0 && !result.cut)
        return g_strdup(result.out->str);
    g_autofree char *said = rfsm_secrets_excerpt(result.err->str, -1, COMPLAINT_LIMIT);
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_GIT,
                               "mend that on the target; rfsm never forces a push",
                               "in %s on the target: %s", relay->via.repository,
                               result.cut ? "git printed too much" : g_strstrip(said)));
}

/* A login script may print something first. */
static const char *field(char **lines, const char *name)
{
    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, name))
            return *lines + strlen(name);
    return "";
}

RfsmRelay *rfsm_relay_open(const RfsmPlan *plan, RfsmError **err)
{
    const RfsmTargetSettings *entry = plan->target;
    g_autoptr(RfsmRelay) relay = g_new0(RfsmRelay, 1);
    relay->root = plan->project.root;
    relay->via = (RfsmVia){entry->name, entry->host, entry->publish};
    if (!g_path_is_absolute(relay->via.repository))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_INVALID, "mend your own rfsm config.yaml",
                      "a target's `publish` must be the absolute path of a clone there, not '%s'",
                      relay->via.repository));
    relay->target = rfsm_target_new(entry, "", NULL, "tests", err);
    g_autofree char *said = relay->target ? ask(relay, RFSM_STRINGS("describe"), err) : NULL;
    if (!said)
        return NULL;
    relay->said = g_strsplit(said, "\n", -1);
    relay->via.origin_url = field(relay->said, "origin ");
    relay->via.push_url = field(relay->said, "push ");
    return g_steal_pointer(&relay);
}

const RfsmVia *rfsm_relay_describe(const RfsmRelay *relay)
{
    return &relay->via;
}

char *rfsm_relay_list(const RfsmRelay *relay, RfsmError **err)
{
    return ask(relay, RFSM_STRINGS("list"), err);
}

/* Runs `git VERB` between the user's repository and the clone. */
static bool transfer(const RfsmRelay *relay, const char *const *verb, const char *refspec,
                     RfsmError **err)
{
    g_autofree char *command = rfsm_target_ssh_command(relay->target);
    g_autofree char *ssh = g_strconcat("GIT_SSH_COMMAND=", command, NULL);
    g_autofree char *url = g_strconcat(relay->via.host, ":", relay->via.repository, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)verb);
    g_strv_builder_add_many(builder, "--quiet", "--recurse-submodules=no", url, refspec, NULL);
    g_auto(GStrv) args = g_strv_builder_end(builder);
    RfsmGit git = {.folder = relay->root,
                   .env = RFSM_STRINGS(ssh, "GIT_SSH_VARIANT=ssh"),
                   .config = RFSM_STRINGS("push.pushOption=", "push.gpgSign=false")};
    return rfsm_git_run(&git, (const char *const *)args, err);
}

bool rfsm_relay_fetch(const RfsmRelay *relay, const char *ref, RfsmError **err)
{
    g_autofree char *said = ask(relay, RFSM_STRINGS("fetch", ref), err);
    return said && transfer(relay, RFSM_STRINGS("fetch", "--no-tags", "--no-write-fetch-head"),
                            "refs/rfsm/upstream", err);
}

char *rfsm_relay_push(const RfsmRelay *relay, const char *commit, const char *ref,
                      const char *const *options, RfsmError **err)
{
    g_autofree char *of_tree = g_strconcat(commit, "^{tree}", NULL);
    g_autofree char *tree = rfsm_git_text(&(RfsmGit){.folder = relay->root},
                                          RFSM_STRINGS("rev-parse", "--verify", of_tree), err);
    g_autofree char *refspec = g_strconcat(commit, ":refs/rfsm/outgoing/", commit, NULL);
    if (!tree || !transfer(relay, RFSM_STRINGS("push", "--no-follow-tags"), refspec, err))
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "push", relay->via.origin_url, relay->via.push_url, commit,
                            tree, ref, NULL);
    for (; options && *options; options++)
        g_strv_builder_add_many(builder, "--push-option", *options, NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return ask(relay, (const char *const *)words, err);
}

void rfsm_relay_free(RfsmRelay *relay)
{
    if (!relay)
        return;
    rfsm_target_free(relay->target);
    g_strfreev(relay->said);
    g_free(relay);
}

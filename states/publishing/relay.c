#include "states/publishing/relay.h"

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/sandbox/ssh.h"
#include "adapters/secrets/secrets.h"

enum { COMPLAINT_LIMIT = 2000 };

struct RfsmRelay {
    RfsmTarget *target;
    const char *root, *repository;
    cJSON *description;
};

bool rfsm_relay_is_wanted(const cJSON *plan)
{
    return rfsm_json_text(plan, "target.publish") != NULL;
}

/* Calls a function of the target's script in the clone. Gives what it printed. */
static char *ask(const RfsmRelay *relay, const char *const *words, RfsmError **err)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, relay->repository);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_auto(RfsmResult) result = {0};
    if (!rfsm_ssh_call(relay->target, "relay", (const char *const *)arguments, &result, err))
        return NULL;
    if (result.status == 0 && !result.cut)
        return g_strdup(result.out->str);
    g_autofree char *said = rfsm_secrets_excerpt(result.err->str, -1, COMPLAINT_LIMIT);
    rfsm_fail(err, RFSM_ERROR_GIT, "mend that on the target; rfsm never forces a push",
              "in %s on the target: %s", relay->repository,
              result.cut ? "git printed too much" : g_strstrip(said));
    return NULL;
}

/* A login script may print something first. */
static const char *field(char **lines, const char *name)
{
    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, name))
            return *lines + strlen(name);
    return "";
}

RfsmRelay *rfsm_relay_open(const cJSON *plan, RfsmError **err)
{
    const cJSON *entry = rfsm_json_get(plan, "target");
    g_autoptr(RfsmRelay) relay = g_new0(RfsmRelay, 1);
    relay->root = rfsm_json_text(plan, "project.root");
    relay->repository = rfsm_json_text(entry, "publish");
    if (!g_path_is_absolute(relay->repository)) {
        rfsm_fail(err, RFSM_ERROR_INVALID, "mend your own rfsm config.yaml",
                  "a target's `publish` must be the absolute path of a clone there, not '%s'",
                  relay->repository);
        return NULL;
    }
    relay->target = rfsm_target_new(entry, "", NULL, "tests", err);
    g_autofree char *said = relay->target ? ask(relay, RFSM_STRINGS("describe"), err) : NULL;
    if (!said)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(said, "\n", -1);
    cJSON *description = relay->description = cJSON_CreateObject();
    rfsm_json_put_text(description, "name", rfsm_json_text(entry, "name"));
    rfsm_json_put_text(description, "host", rfsm_json_text(entry, "host"));
    rfsm_json_put_text(description, "repository", relay->repository);
    rfsm_json_put_text(description, "origin_url", field(lines, "origin "));
    rfsm_json_put_text(description, "push_url", field(lines, "push "));
    return g_steal_pointer(&relay);
}

const cJSON *rfsm_relay_describe(const RfsmRelay *relay)
{
    return relay->description;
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
    g_autofree char *url =
        g_strconcat(rfsm_json_text(relay->description, "host"), ":", relay->repository, NULL);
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
    g_strv_builder_add_many(builder, "push", rfsm_json_text(relay->description, "origin_url"),
                            rfsm_json_text(relay->description, "push_url"), commit, tree, ref,
                            NULL);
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
    cJSON_Delete(relay->description);
    g_free(relay);
}

#include "states/publishing/relay.h"

#include <string.h>

#include "adapters/git/git.h"

enum { COMPLAINT_LIMIT = 2000 };

/* Calls a function of the target's script. `words` begin with the clone. Gives what it printed. */
static const char *ask(const RfsmRelay *relay, RfsmTexts words, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    if (!rfsm_ssh_call(relay->target, "relay", words, &result, err))
        return NULL;
    if (result.status == 0 && !result.cut)
        return rfsm_pool_text(relay->pool, g_strdup(result.out->str));
    g_autofree char *said = rfsm_secrets_excerpt(result.err->str, -1, COMPLAINT_LIMIT);
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_GIT,
                               "mend that on the target; rfsm never forces a push",
                               "in %s on the target: %s", relay->via.repository,
                               result.cut ? "git printed too much" : g_strstrip(said)));
}

/* A login script may print something first. */
static const char *field(RfsmTexts lines, const char *name)
{
    RFSM_EACH (line, lines)
        if (g_str_has_prefix(line, name))
            return line + strlen(name);
    return "";
}

const RfsmRelay *rfsm_relay_open(RfsmPool *pool, const RfsmPlan *plan, RfsmError **err)
{
    const RfsmTargetSettings *entry = plan->target;
    if (!g_path_is_absolute(entry->publish))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_INVALID, "mend your own rfsm config.yaml",
                      "a target's `publish` must be the absolute path of a clone there, not '%s'",
                      entry->publish));
    RfsmRelay *relay = RFSM_NEW(pool, RfsmRelay, pool, plan->project.root,
                                {entry->name, entry->host, entry->publish});
    relay->target = rfsm_target_new(pool, entry, "", NULL, "tests", err);
    const char *said =
        relay->target ? ask(relay, RFSM_STRINGS(entry->publish, "describe"), err) : NULL;
    if (!said)
        return NULL;
    RfsmTexts lines = rfsm_pool_texts(pool, g_strsplit(said, "\n", -1));
    relay->via.origin_url = field(lines, "origin ");
    relay->via.push_url = field(lines, "push ");
    return relay;
}

const char *rfsm_relay_list(const RfsmRelay *relay, RfsmError **err)
{
    return ask(relay, RFSM_STRINGS(relay->via.repository, "list"), err);
}

/* Runs `git VERB` between the user's repository and the clone. */
static bool transfer(const RfsmRelay *relay, RfsmTexts verb, const char *refspec, RfsmError **err)
{
    g_autofree char *command = rfsm_target_ssh_command(relay->target);
    g_autofree char *ssh = g_strconcat("GIT_SSH_COMMAND=", command, NULL);
    g_autofree char *url = g_strconcat(relay->via.host, ":", relay->via.repository, NULL);
    RfsmTexts args = verb;
    RFSM_EXTEND(relay->pool, args,
                RFSM_STRINGS("--quiet", "--recurse-submodules=no", url, refspec));
    RfsmGit git = {.folder = relay->root,
                   .env = RFSM_STRINGS(ssh, "GIT_SSH_VARIANT=ssh"),
                   .config = RFSM_STRINGS("push.pushOption=", "push.gpgSign=false")};
    return rfsm_git_run(&git, args, err);
}

bool rfsm_relay_fetch(const RfsmRelay *relay, const char *ref, RfsmError **err)
{
    return ask(relay, RFSM_STRINGS(relay->via.repository, "fetch", ref), err) &&
           transfer(relay, RFSM_STRINGS("fetch", "--no-tags", "--no-write-fetch-head"),
                    "refs/rfsm/upstream", err);
}

const char *rfsm_relay_push(const RfsmRelay *relay, const char *commit, const char *ref,
                            RfsmTexts options, RfsmError **err)
{
    g_autofree char *of_tree = g_strconcat(commit, "^{tree}", NULL);
    g_autofree char *tree = rfsm_git_text(&(RfsmGit){.folder = relay->root},
                                          RFSM_STRINGS("rev-parse", "--verify", of_tree), err);
    g_autofree char *refspec = g_strconcat(commit, ":refs/rfsm/outgoing/", commit, NULL);
    if (!tree || !transfer(relay, RFSM_STRINGS("push", "--no-follow-tags"), refspec, err))
        return NULL;
    const RfsmVia *via = &relay->via;
    RfsmTexts words =
        RFSM_STRINGS(via->repository, "push", via->origin_url, via->push_url, commit, tree, ref);
    RFSM_EACH (option, options) {
        RFSM_APPEND(relay->pool, words, "--push-option");
        RFSM_APPEND(relay->pool, words, option);
    }
    return ask(relay, words, err);
}

#include "adapters/sandbox/ssh.h"

#include <string.h>

#include "adapters/sandbox/system.h"
#include "engine/base/asset.h"
#include "engine/base/fields.h"
#include "engine/base/file.h"

enum {
    FAILED = 255, /* ssh's own status, and that of target.sh */
    REQUEST_TIMEOUT_MS = 30 * 60 * 1000,
    ANSWER_LIMIT = 32 << 20,
    CARRY_LIMIT = 64 << 20,
    GRACE_S = 2,
    SILENCE_S = 45,
};

/* Reads a length, then runs that many bytes. It means the same to any login shell. */
static const char bootstrap[] = "sh -c 'read -r n && eval \"$(head -c \"$n\")\"'";

/* Nothing of the user's is forwarded to a machine that runs an agent's code. */
static const char *const ssh[] = {
    "ssh",
    "-T",
    "-oBatchMode=yes",
    "-oLogLevel=ERROR",
    "-oConnectTimeout=15",
    "-oServerAliveInterval=10",
    "-oServerAliveCountMax=3",
    "-oForwardAgent=no",
    "-oForwardX11=no",
    "-oClearAllForwardings=yes",
    "-oControlMaster=no",
    "-oRemoteCommand=none",
    NULL,
};

RfsmTarget *rfsm_target_new(RfsmPool *pool, const RfsmTargetSettings *entry, const char *project,
                            const char *folder, const char *role, RfsmError **err)
{
    const char *host = entry->host;
    const char *root = entry->root;
    if (!g_regex_match_simple("\\A\\w[\\w.@+-]*\\z", host, 0, 0))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_INVALID, "put ports and other options in ssh's own config",
                      "a target's `host` must be a name or user@name, not '%s'", host));
    const char *plain = rfsm_pool_text(pool, g_canonicalize_filename(root, "/"));
    if (root[0] != '/' || strcmp(plain, "/") == 0 || strpbrk(root, "\n:"))
        return RFSM_NULL(rfsm_fail(
            err, RFSM_ERROR_INVALID, "name a folder such as /srv/rfsm, with no colon in it",
            "a target's `root` must be an absolute path below /, not '%s'", root));
    const char *run = rfsm_pool_text(pool, g_path_get_basename(rfsm_or(folder, "none")));
    RfsmTarget *target = RFSM_NEW(pool, RfsmTarget, pool, *entry, project, run, .role = role,
                                  .side = role, .folder = folder);
    target->entry.root = plain;
    return target;
}

static char *live_path(const RfsmTarget *target, const char *name)
{
    return g_strdup_printf("%s/runs/%s/%s/live/%s", target->entry.root, target->run, target->role,
                           name);
}

char *rfsm_target_checkout(const RfsmTarget *target)
{
    return live_path(target, "work");
}

char *rfsm_target_url(const RfsmTarget *target)
{
    return g_strdup_printf("%s:%s/runs/%s/%s.git", target->entry.host, target->entry.root,
                           target->run, target->side);
}

static RfsmTexts ssh_argv(RfsmPool *pool, const RfsmTarget *target)
{
    RfsmTexts argv = ssh;
    if (target->entry.ssh_config)
        RFSM_EXTEND(pool, argv, RFSM_STRINGS("-F", target->entry.ssh_config));
    return argv;
}

static void add_word(GString *script, const char *before, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append(g_string_append(script, before), quoted);
}

static void add_words(GString *script, RfsmTexts words)
{
    RFSM_EACH (word, words)
        add_word(script, " ", word);
}

static void add_list(GString *script, const char *before, RfsmTexts list)
{
    g_autofree char *lines = rfsm_texts_join(list, "\n");
    add_word(script, before, lines);
}

char *rfsm_target_ssh_command(const RfsmTarget *target)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    GString *command = g_string_new(NULL);
    add_words(command, ssh_argv(pool, target));
    return g_string_free(command, false);
}

bool rfsm_target_fail(const RfsmTarget *target, const char *cause, RfsmError **err)
{
    const char *host = target->entry.host;
    rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, NULL, "the target %s is not available: %s",
              target->entry.name, *cause ? cause : "the connection was lost");
    rfsm_error_may_pass(err);
    return rfsm_error_hint(err, "mend that, and check that `ssh %s true` works with no prompt",
                           host);
}

/* The brace is closed by seal(), so that a request which is cut short does not parse. */
static GString *script_new(const RfsmTarget *target)
{
    GString *script = g_string_new("{");
    add_word(script, "\nroot=", target->entry.root);
    add_word(script, "\nproject=", target->project);
    add_word(script, "\nrun=", target->run);
    add_word(script, "\nrole=", target->role);
    add_word(script, "\nside=", target->side);
    add_word(script, "\npack=", rfsm_or(target->pack, "ready"));
    add_word(script, "\nattributes=", RFSM_SSH_ATTRIBUTES);
    g_string_append_printf(script, "\n%s%s%s", rfsm_asset_text("adapters/sandbox/data/target.sh"),
                           rfsm_asset_text("adapters/sandbox/data/view.sh"),
                           rfsm_asset_text("adapters/sandbox/data/relay.sh"));
    return script;
}

/* Makes `exec` the ssh that carries the script to the target. */
static void seal(RfsmPool *pool, const RfsmTarget *target, GString *script, RfsmExec *exec)
{
    g_string_append(script, "\nfinish 0\n}\n");
    exec->input = rfsm_pool_printf(pool, "%zu\n%s", script->len, script->str);
    exec->input_length = strlen(exec->input);
    exec->env = rfsm_pool_texts(pool, g_get_environ());
    exec->argv = ssh_argv(pool, target);
    RFSM_EXTEND(pool, exec->argv, RFSM_STRINGS("--", target->entry.host, bootstrap));
}

static bool check_status(const RfsmTarget *target, const RfsmResult *result, RfsmError **err)
{
    if (result->status != FAILED)
        return true;
    g_autofree char *complaint = rfsm_sandbox_complaint(result);
    /* With nothing on standard error, the last line is the program's, or else bubblewrap's. */
    bool ours = result->err->len || g_str_has_prefix(complaint, "bwrap: ");
    return rfsm_target_fail(target, ours ? complaint : "", err);
}

bool rfsm_ssh_call(const RfsmTarget *target, const char *function, RfsmTexts words,
                   RfsmResult *result, RfsmError **err)
{
    g_autoptr(GString) script = script_new(target);
    add_word(script, "", function);
    add_words(script, words);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmExec exec = {.timeout_ms = REQUEST_TIMEOUT_MS, .keep = ANSWER_LIMIT};
    seal(pool, target, script, &exec);
    if (!rfsm_process_run(&exec, result, err))
        return false;
    return result->timed_out ? rfsm_target_fail(target, "it did not answer in time", err)
                             : check_status(target, result, err);
}

char *rfsm_ssh_request(const RfsmTarget *target, RfsmTexts words, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    if (!rfsm_ssh_call(target, words[0], words + 1, &result, err))
        return NULL;
    if (result.status != 0) {
        g_autofree char *complaint = rfsm_sandbox_complaint(&result);
        return RFSM_NULL(rfsm_target_fail(target, complaint, err));
    }
    g_string_truncate(result.err, 0);
    return rfsm_sandbox_complaint(&result);
}

bool rfsm_target_check(const RfsmSandbox *sandbox, const RfsmSandboxKind *kind, RfsmError **err)
{
    g_autofree char *variables = kind->mounts ? kind->target_variables(sandbox) : NULL;
    g_autofree char *answer =
        rfsm_ssh_request(sandbox->target, RFSM_STRINGS("check", variables), err);
    return answer != NULL;
}

static void add_file(GString *script, const char *path, const char *bytes, size_t length)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, length);
    add_word(script, "\nput ", path);
    add_word(script, " ", encoded);
}

/* `text`, with the agent's settings folder here replaced by that there. */
static char *translate(const RfsmTarget *target, const char *text)
{
    g_autofree char *there = live_path(target, "settings");
    GString *translated = g_string_new(text);
    if (target->settings)
        g_string_replace(translated, target->settings, there, 0);
    return g_string_free(translated, false);
}

static bool add_files(GString *script, const RfsmExec *exec, const RfsmTarget *target,
                      RfsmError **err)
{
    g_autofree char *input = live_path(target, "input");
    g_string_append(script, "\nwrite_files() {");
    add_file(script, input, exec->input, exec->input_length);
    g_autoptr(GDir) folder = target->settings ? g_dir_open(target->settings, 0, NULL) : NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(target->settings, name, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        size_t length = 0;
        g_autofree char *bytes = rfsm_file_read(path, CARRY_LIMIT, &length, err);
        if (!bytes)
            return false;
        g_autofree char *there = translate(target, path);
        add_file(script, there, bytes, length);
    }
    g_string_append(script, "\n}");
    return true;
}

static void add_program(GString *script, const RfsmExec *exec, const RfsmTarget *target)
{
    g_string_append(script, "\nexport_variables() {\n:");
    RFSM_EACH (entry, exec->env) {
        g_autofree char *there = translate(target, entry);
        add_word(script, "\nexport ", there);
    }
    g_string_append(script, "\n}\nwith_arguments() {\nexec \"$@\"");
    RFSM_EACH (word, exec->argv) {
        g_autofree char *there = translate(target, word);
        add_word(script, " ", there);
    }
    g_string_append(script, "\n}");
}

static bool judge(const RfsmSandbox *sandbox, const RfsmExec *exec, const RfsmResult *result,
                  RfsmError **err)
{
    const RfsmSandboxKind *inner = sandbox->inner;
    /* ssh itself was killed. A signal over there arrives as a plain status, above 128 too. */
    if (result->signalled)
        return rfsm_target_fail(sandbox->target, "", err);
    return check_status(sandbox->target, result, err) &&
           (inner->mounts || !inner->judge || inner->judge(sandbox, exec, result, err));
}

static bool wrap(RfsmPool *pool, const RfsmSandbox *sandbox, RfsmExec *exec, RfsmError **err)
{
    const RfsmSandboxKind *inner = sandbox->inner;
    const RfsmTarget *target = sandbox->target;
    const char *own_folder = rfsm_or(rfsm_sandbox_own_folder(sandbox, exec), "");
    if (!inner->mounts && inner->wrap && !inner->wrap(pool, sandbox, exec, err))
        return false;
    bool within = exec->folder && rfsm_path_is_within(exec->folder, sandbox->root);
    g_autofree char *variables = inner->mounts ? inner->target_variables(sandbox) : g_strdup("");
    g_autoptr(GString) script = script_new(target);
    g_string_append(script, variables);
    add_word(script, "\nfolder=.", within ? exec->folder + strlen(sandbox->root) : "");
    add_word(script, "\nown_folder=", own_folder);
    add_word(script, "\nmounts=", inner->mounts ? "true" : "false");
    add_word(script, "\nhas_image=", inner->has_image ? "true" : "false");
    add_word(script, "\nmerge=", exec->merge ? "true" : "false");
    g_string_append_printf(script, "\ngrace=%d", MAX(GRACE_S, exec->grace_ms / 1000));
    g_string_append_printf(script, "\npatience=%lld", SILENCE_S + exec->stall_ms / 1000LL);
    add_word(script, "\nconverse=", exec->converse ? "true" : "false");
    add_word(script, "\nsystem=", rfsm_asset_text(RFSM_SYSTEM_ROWS));
    add_list(script, "\nlent=", target->lent);
    add_list(script, "\nbound=", target->entry.bind);
    add_list(script, "\nlocated=", target->located);
    add_list(script, "\nsearched=", target->searched);
    add_list(script, "\nscreened=", target->screened);
    add_list(script, "\ncached=", target->cached);
    add_word(script, "\nshares=", target->shares ? "true" : "false");
    add_word(script, "\nagent=", target->settings && !sandbox->input ? exec->argv[0] : "");
    add_word(script, "\nmemory=", rfsm_or(target->memory, ""));
    add_word(script, "\nlogin=", rfsm_or(target->login, ""));
    add_list(script, "\npassed=", target->passed);
    add_program(script, exec, target);
    if (!add_files(script, exec, target, err))
        return false;
    g_string_append(script, "\nexecute");

    seal(pool, target, script, exec);
    exec->relayed = true;
    exec->folder = NULL;
    exec->merge = false;
    exec->grace_ms = 0;
    return true;
}

const RfsmSandboxKind rfsm_sandbox_ssh = {
    .install = "install it on the PATH that ssh gives on the target, or name its folder under the "
               "target's `bind`",
    .wrap = wrap,
    .judge = judge,
};

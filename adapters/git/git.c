#include "adapters/git/git.h"

#include <string.h>

#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

/* git sets most of these for its hooks. Each would aim a call at the wrong place, or weaken it. */
static const char *const misleading[] = {"GIT_ALTERNATE_OBJECT_DIRECTORIES",
                                         "GIT_ATTR_SOURCE",
                                         "GIT_COMMON_DIR",
                                         "GIT_CONFIG",
                                         "GIT_CONFIG_PARAMETERS",
                                         "GIT_DIFF_OPTS",
                                         "GIT_DIR",
                                         "GIT_EXTERNAL_DIFF",
                                         "GIT_GLOB_PATHSPECS",
                                         "GIT_GRAFT_FILE",
                                         "GIT_ICASE_PATHSPECS",
                                         "GIT_IMPLICIT_WORK_TREE",
                                         "GIT_INDEX_FILE",
                                         "GIT_INDEX_VERSION",
                                         "GIT_NAMESPACE",
                                         "GIT_NOGLOB_PATHSPECS",
                                         "GIT_OBJECT_DIRECTORY",
                                         "GIT_PREFIX",
                                         "GIT_QUARANTINE_PATH",
                                         "GIT_SHALLOW_FILE",
                                         "GIT_SSL_NO_VERIFY",
                                         "GIT_WORK_TREE",
                                         NULL};

static const char *const fixed_env[] = {"LC_ALL=C",
                                        "GIT_TERMINAL_PROMPT=0",
                                        "GIT_OPTIONAL_LOCKS=0",
                                        "GIT_NO_REPLACE_OBJECTS=1",
                                        "GIT_LITERAL_PATHSPECS=1",
                                        NULL};

#define NO_HOOKS "/dev/null"

static const char *const fixed_config[] = {("core.hooksPath=" NO_HOOKS), "core.fsmonitor=false",
                                           "gc.auto=0", "maintenance.auto=false",
                                           /* Runs that start together want the same ref. */
                                           "core.filesRefLockTimeout=5000", NULL};

bool rfsm_git_try(const RfsmGit *git, RfsmTexts args, RfsmResult *result, RfsmError **err)
{
    g_auto(GStrv) env = g_get_environ();
    RFSM_EACH (name, misleading)
        env = g_environ_unsetenv(env, name);
    env = rfsm_environment_add(rfsm_environment_add(env, fixed_env), git->env);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "git");
    RFSM_EACH (setting, fixed_config)
        g_strv_builder_add_many(builder, "-c", setting, NULL);
    RFSM_EACH (setting, git->config)
        g_strv_builder_add_many(builder, "-c", setting, NULL);
    g_strv_builder_addv(builder, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    const RfsmExec exec = {
        .argv = (RfsmTexts)argv,
        .env = (RfsmTexts)env,
        .folder = git->folder,
        .input = git->input ? git->input->str : NULL,
        .input_length = git->input ? git->input->len : 0,
        .timeout_ms = git->timeout_ms,
    };
    if (!rfsm_process_run(&exec, result, err))
        return false;
    if (!result->timed_out)
        return true;
    g_autofree char *limit = rfsm_duration_format(git->timeout_ms);
    return rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, NULL, "git %s did not finish within %s", args[0],
                     limit);
}

bool rfsm_git_fail(RfsmTexts args, const RfsmResult *result, RfsmError **err)
{
    g_autofree char *words = rfsm_secrets_excerpt(result->err->str, (gssize)result->err->len, 2000);
    RfsmErrorCode code = strstr(words, "No space left") ? RFSM_ERROR_STORAGE : RFSM_ERROR_GIT;
    if (!*g_strstrip(words))
        return rfsm_fail(err, code, NULL, "git %s exited with %d", args[0], result->status);
    return rfsm_fail(err, code, NULL, "git %s failed: %s", args[0], words);
}

bool rfsm_git_succeed(const RfsmGit *git, RfsmTexts args, RfsmResult *result, RfsmError **err)
{
    return rfsm_git_try(git, args, result, err) &&
           (result->status == 0 || rfsm_git_fail(args, result, err));
}

bool rfsm_git_run(const RfsmGit *git, RfsmTexts args, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    return rfsm_git_succeed(git, args, &result, err);
}

char *rfsm_git_text(const RfsmGit *git, RfsmTexts args, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    if (!rfsm_git_succeed(git, args, &result, err))
        return NULL;
    const GString *out = result.out;
    return g_strndup(out->str, out->len - (out->len && out->str[out->len - 1] == '\n'));
}

GStrv rfsm_git_split(const char *bytes, size_t length)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (size_t at = 0; at < length; at += strlen(bytes + at) + 1)
        g_strv_builder_add(items, bytes + at);
    return g_strv_builder_end(items);
}

GStrv rfsm_git_read_list(const char *path, size_t limit, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *bytes = rfsm_file_read(path, limit, &length, err);
    return bytes ? rfsm_git_split(bytes, length) : NULL;
}

GStrv rfsm_git_list(const RfsmGit *git, RfsmTexts args, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    return rfsm_git_succeed(git, args, &result, err)
               ? rfsm_git_split(result.out->str, result.out->len)
               : NULL;
}

GHashTable *rfsm_git_config(const char *folder, const char *pattern, RfsmError **err)
{
    RfsmTexts args = RFSM_STRINGS("config", "-z", "--get-regexp", pattern);
    g_auto(RfsmResult) result = {0};
    if (!rfsm_git_try(&(RfsmGit){.folder = folder}, args, &result, err))
        return NULL;
    if (result.status > 1) /* 1 means that no key matched */
        return RFSM_NULL(rfsm_git_fail(args, &result, err));
    GHashTable *config = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) entries = rfsm_git_split(result.out->str, result.out->len);
    for (char **entry = entries; *entry; entry++) {
        size_t key = strcspn(*entry, "\n");
        if (g_str_equal(*entry, "core.hookspath\n" NO_HOOKS))
            continue;
        g_hash_table_replace(config, g_strndup(*entry, key),
                             g_strdup((*entry)[key] ? *entry + key + 1 : "true"));
    }
    return config;
}

char *rfsm_git_copy(const char *git_dir, const GString *ids, const char *from, const char *to,
                    RfsmError **err)
{
    g_autofree char *repository = g_strconcat("GIT_DIR=", git_dir, NULL);
    g_autofree char *escaped = g_strescape(from, NULL);
    g_autofree char *source = g_strdup_printf("GIT_ALTERNATE_OBJECT_DIRECTORIES=\"%s\"", escaped);
    /* git writes its temporary file among the objects that it was told to use. */
    g_autofree char *target = g_strconcat("GIT_OBJECT_DIRECTORY=", to, NULL);
    g_autofree char *pack = g_build_filename(to, "pack/pack", NULL);
    const RfsmGit git = {git_dir, RFSM_STRINGS(repository, source, target),
                         RFSM_STRINGS("pack.packSizeLimit=0"), ids};
    return rfsm_git_text(
        &git, RFSM_STRINGS("pack-objects", "-q", "--window=0", "--delta-base-offset", pack), err);
}

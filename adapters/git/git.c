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

static const char *const fixed_config[] = {"core.hooksPath=/dev/null", "core.fsmonitor=false",
                                           "gc.auto=0", "maintenance.auto=false",
                                           /* Runs that start together want the same ref. */
                                           "core.filesRefLockTimeout=5000", NULL};

static GStrv add_env(GStrv env, const char *const *entries)
{
    for (; entries && *entries; entries++) {
        const char *value = strchr(*entries, '=');
        g_autofree char *name = g_strndup(*entries, value - *entries);
        env = g_environ_setenv(env, name, value + 1, true);
    }
    return env;
}

static void add_config(GStrvBuilder *argv, const char *const *config)
{
    for (; config && *config; config++)
        g_strv_builder_add_many(argv, "-c", *config, NULL);
}

bool rfsm_git_try(const RfsmGit *git, const char *const *args, RfsmResult *result, RfsmError **err)
{
    g_auto(GStrv) env = g_get_environ();
    for (const char *const *name = misleading; *name; name++)
        env = g_environ_unsetenv(env, *name);
    env = add_env(add_env(env, fixed_env), git->env);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "git");
    add_config(builder, fixed_config);
    add_config(builder, git->config);
    g_strv_builder_addv(builder, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    const RfsmExec exec = {
        .argv = (const char *const *)argv,
        .env = (const char *const *)env,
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

bool rfsm_git_fail(const char *const *args, const RfsmResult *result, RfsmError **err)
{
    g_autofree char *words = rfsm_secrets_excerpt(result->err->str, (gssize)result->err->len, 2000);
    RfsmErrorCode code = strstr(words, "No space left") ? RFSM_ERROR_STORAGE : RFSM_ERROR_GIT;
    if (!*g_strstrip(words))
        return rfsm_fail(err, code, NULL, "git %s exited with %d", args[0], result->status);
    return rfsm_fail(err, code, NULL, "git %s failed: %s", args[0], words);
}

static bool succeed(const RfsmGit *git, const char *const *args, RfsmResult *result,
                    RfsmError **err)
{
    return rfsm_git_try(git, args, result, err) &&
           (result->status == 0 || rfsm_git_fail(args, result, err));
}

bool rfsm_git_run(const RfsmGit *git, const char *const *args, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    return succeed(git, args, &result, err);
}

char *rfsm_git_text(const RfsmGit *git, const char *const *args, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    if (!succeed(git, args, &result, err))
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

GStrv rfsm_git_list(const RfsmGit *git, const char *const *args, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    return succeed(git, args, &result, err) ? rfsm_git_split(result.out->str, result.out->len)
                                            : NULL;
}

GHashTable *rfsm_git_config(const char *folder, const char *pattern, RfsmError **err)
{
    const char *const *args = RFSM_STRINGS("config", "-z", "--get-regexp", pattern);
    g_auto(RfsmResult) result = {0};
    if (!rfsm_git_try(&(RfsmGit){.folder = folder}, args, &result, err))
        return NULL;
    if (result.status > 1) { /* 1 means that no key matched */
        rfsm_git_fail(args, &result, err);
        return NULL;
    }
    GHashTable *config = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) entries = rfsm_git_split(result.out->str, result.out->len);
    for (char **entry = entries; *entry; entry++) {
        size_t key = strcspn(*entry, "\n");
        g_hash_table_replace(config, g_strndup(*entry, key),
                             g_strdup((*entry)[key] ? *entry + key + 1 : "true"));
    }
    return config;
}

char *rfsm_git_alternate(const char *objects)
{
    g_autofree char *escaped = g_strescape(objects, NULL);
    return g_strdup_printf("GIT_ALTERNATE_OBJECT_DIRECTORIES=\"%s\"", escaped);
}

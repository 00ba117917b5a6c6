#include "adapters/agents/login.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/base/glob.h"

enum { MAX_OWN_BYTES = 256 << 20, MAX_LENT_BYTES = 1 << 20, MIN_SECRET_LENGTH = 16 };

struct RfsmLogin {
    char *own, *lent;
    RfsmTexts patterns;
    cJSON *agreed; /* what both sides last held */
};

/* Without what `pattern` matches outside JSON's strings. */
static char *drop(const char *text, const char *pattern)
{
    g_autofree char *outside =
        g_strconcat("\"(?:[^\"\\\\]++|\\\\.)*+\"(*SKIP)(*FAIL)|", pattern, NULL);
    g_autoptr(GRegex) regex = g_regex_new(outside, G_REGEX_RAW, 0, NULL);
    char *rest = g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
    return rest ? rest : g_strdup(text);
}

/* The programs allow comments, and commas at the end of a list. */
static cJSON *parse_object(const char *text, RfsmError **err)
{
    g_autoptr(cJSON) value = rfsm_json_parse(text, strlen(text), NULL);
    if (!value) {
        g_autofree char *bare = drop(text, "//.*|/\\*(?s:.*?)\\*/");
        g_autofree char *strict = drop(bare, ",(?=\\s*[]}])");
        value = *g_strchomp(strict) ? rfsm_json_parse(strict, strlen(strict), err)
                                    : cJSON_CreateObject();
    }
    if (cJSON_IsObject(value))
        return g_steal_pointer(&value);
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "it is not a JSON object"));
}

cJSON *rfsm_settings_read(const char *path, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    g_autofree char *text = rfsm_file_read_text(path, MAX_OWN_BYTES, &cause);
    if (!text && cause->code == RFSM_ERROR_NOT_FOUND)
        return cJSON_CreateObject();
    cJSON *settings = text ? parse_object(text, &cause) : NULL;
    if (settings)
        return settings;
    if (text)
        rfsm_error_prefix(&cause, "%s: ", path);
    rfsm_error_hint(&cause, "mend that file, or start the agent by hand to have it mended");
    return RFSM_NULL(rfsm_error_pass(err, &cause));
}

cJSON *rfsm_settings_servers(const char *path, RfsmError **err)
{
    g_autoptr(cJSON) settings = rfsm_settings_read(path, err);
    if (!settings)
        return NULL;
    const cJSON *listed = rfsm_json_get(settings, "mcpServers");
    return cJSON_IsObject(listed) ? rfsm_json_copy(listed) : cJSON_CreateObject();
}

cJSON *rfsm_settings_read_back(const char *path)
{
    RFSM_AUTO_FD fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return NULL;
    g_autofree char *opened = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *text = rfsm_file_read(opened, MAX_LENT_BYTES, NULL, NULL);
    return text ? parse_object(text, NULL) : NULL;
}

/* A copy of the keys that travel or, without `travelling`, of those that stay. */
static cJSON *select_keys(const RfsmLogin *login, const cJSON *object, bool travelling)
{
    cJSON *part = cJSON_CreateObject();
    RFSM_JSON_EACH (item, object)
        if (rfsm_glob_match_list(login->patterns, item->string) == travelling)
            rfsm_json_put_copy(part, item->string, item);
    return part;
}

static void remember_secrets(const cJSON *value, bool secret)
{
    if (secret && cJSON_IsString(value) && strlen(value->valuestring) >= MIN_SECRET_LENGTH)
        rfsm_secrets_remember(value->valuestring);
    const char *names = "^(?!envKey$).*(token|key|secret|authorization)|^(access|refresh)$";
    RFSM_JSON_EACH (item, value)
        remember_secrets(item, secret || g_regex_match_simple(names, rfsm_or(item->string, ""),
                                                              G_REGEX_CASELESS, 0));
}

void rfsm_settings_remember_secrets(const cJSON *settings)
{
    remember_secrets(settings, false);
}

static bool save(const char *path, const cJSON *value, RfsmError **err)
{
    g_autofree char *text = rfsm_json_pretty(value);
    return rfsm_file_write(path, text, -1, 0600, err);
}

static void agree(RfsmLogin *login, const cJSON *keys)
{
    cJSON_Delete(login->agreed);
    login->agreed = rfsm_json_copy(keys);
    remember_secrets(keys, false);
}

RfsmLogin *rfsm_login_lend(const char *own, const char *lent, const char *const *keys,
                           RfsmError **err)
{
    g_autoptr(cJSON) file = rfsm_settings_read(own, err);
    if (!file)
        return NULL;
    RfsmLogin *login = g_new0(RfsmLogin, 1);
    /* Through a link, so that a renewal replaces the file and not the link. */
    login->own = realpath(own, NULL);
    login->lent = g_strdup(lent);
    login->patterns = keys;
    g_autoptr(cJSON) travelling = select_keys(login, file, true);
    agree(login, travelling);
    if (travelling->child && !save(lent, travelling, err))
        g_clear_pointer(&login, rfsm_login_free);
    return login;
}

bool rfsm_login_sync(RfsmLogin *login, RfsmError **err)
{
    /* An agent may renew a login, but not give the user one. */
    if (!login || !login->own || !login->agreed->child)
        return true;
    /* A file that is caught half written is seen whole the next time. */
    g_autoptr(cJSON) own = rfsm_settings_read(login->own, NULL);
    g_autoptr(cJSON) users = select_keys(login, own, true);
    if (!users->child)
        return true;
    if (!cJSON_Compare(users, login->agreed, true)) {
        agree(login, users);
        return save(login->lent, users, err);
    }

    g_autoptr(cJSON) lent = rfsm_settings_read_back(login->lent);
    g_autoptr(cJSON) agents = select_keys(login, lent, true);
    if (!agents->child || cJSON_Compare(agents, login->agreed, true))
        return true;
    g_autoptr(cJSON) merged = select_keys(login, own, false);
    RFSM_JSON_EACH (item, agents)
        rfsm_json_put_copy(merged, item->string, item);
    agree(login, agents);
    return save(login->own, merged, err) ||
           rfsm_error_prefix(err, "the agent renewed its login, which could not be saved: ");
}

const cJSON *rfsm_login_keys(const RfsmLogin *login)
{
    return login->agreed;
}

void rfsm_login_free(RfsmLogin *login)
{
    rfsm_file_remove(login->lent, NULL);
    free(login->own);
    g_free(login->lent);
    cJSON_Delete(login->agreed);
    g_free(login);
}

/* Making a predefined ACP agent ready: it gets the user's login and choice of model, rfsm's
 * settings, and none of the repository's. */

#include <string.h>

#include "adapters/agents/acp.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { MAX_LINKS = 8, MAX_ENV_BYTES = 1 << 20 };

RfsmTexts rfsm_acp_fill(const RfsmTalk *talk, RfsmTexts words)
{
    g_autoptr(cJSON) values = cJSON_CreateObject();
    rfsm_json_put_text(values, "folder", talk->inside);
    rfsm_json_put_text(values, "random", rfsm_pool_text(talk->pool, g_uuid_string_random()));
    if (talk->place.agent->model)
        rfsm_json_put_text(values, "model", talk->place.agent->model);
    if (talk->answer && talk->answer->session)
        rfsm_json_put_text(values, "session", talk->answer->session);
    RfsmTexts filled = RFSM_EMPTY;
    RFSM_EACH (word, words) {
        const char *text = rfsm_pool_text(talk->pool, rfsm_text_fill(word, values, NULL));
        if (text)
            RFSM_APPEND(talk->pool, filled, text);
    }
    return filled;
}

/* Gives `settings` whatever it lacks of `more`. */
static void complete(cJSON *settings, const cJSON *more)
{
    RFSM_JSON_EACH (item, cJSON_IsObject(more) ? more : NULL) {
        bool each = g_str_equal(item->string, "*");
        if (!each && cJSON_IsObject(settings) &&
            !cJSON_GetObjectItemCaseSensitive(settings, item->string))
            rfsm_json_put(settings, item->string,
                          cJSON_IsObject(item) ? cJSON_CreateObject() : rfsm_json_copy(item));
        for (cJSON *member = settings->child; member; member = member->next)
            if (each || rfsm_same(member->string, item->string))
                complete(member, item);
    }
}

static cJSON *read_own_settings(const RfsmProvider *provider, RfsmError **err)
{
    g_autoptr(cJSON) all = cJSON_CreateObject();
    RFSM_EACH (name, provider->acp->own_settings) {
        g_autofree char *path = rfsm_provider_personal_path(provider, name);
        g_autoptr(cJSON) settings = rfsm_settings_read(path, err);
        if (!settings)
            return NULL;
        complete(all, settings);
    }
    return g_steal_pointer(&all);
}

cJSON *rfsm_acp_servers(const RfsmAgent *agent, RfsmError **err)
{
    g_autoptr(cJSON) own = read_own_settings(rfsm_provider_of(agent), err);
    const cJSON *listed = rfsm_json_get(own, "mcpServers");
    return !own ? NULL : cJSON_IsObject(listed) ? rfsm_json_copy(listed) : cJSON_CreateObject();
}

static cJSON *select_keys(const cJSON *own, RfsmTexts paths)
{
    cJSON *part = cJSON_CreateObject();
    RFSM_EACH (path, paths) {
        cJSON *value = rfsm_json_copy(rfsm_json_get(own, path));
        g_auto(GStrv) keys = g_strsplit(path, ".", -1);
        for (unsigned i = g_strv_length(keys); value && i-- > 0;) {
            cJSON *outer = cJSON_CreateObject();
            rfsm_json_put(outer, keys[i], value);
            value = outer;
        }
        complete(part, value);
        cJSON_Delete(value);
    }
    return part;
}

/* The user's environment comes before their file, as in the programs themselves. */
static void pass_variables(RfsmTalk *talk)
{
    const char *name = talk->provider->acp->env_file;
    g_autofree char *path = name ? rfsm_provider_personal_path(talk->provider, name) : NULL;
    g_autofree char *file = path ? rfsm_file_read_text(path, MAX_ENV_BYTES, NULL) : NULL;
    g_auto(GStrv) named =
        rfsm_text_captures(talk->carried, "(?:\\{env:|\"envKey\":\"|\"\\$\\{?)([A-Za-z_]\\w*)", 0);
    RFSM_EACH (variable, (RfsmTexts)named)
        rfsm_talk_give(talk, variable, g_getenv(variable));
    g_auto(GStrv) entries = rfsm_text_captures(
        rfsm_or(file, ""), "^\\h*(?:export\\h+)?(\\w+\\h*=.*)", G_REGEX_MULTILINE);
    RFSM_EACH (entry, (RfsmTexts)entries) {
        g_auto(GStrv) pair = g_strsplit(entry, "=", 2);
        g_auto(GStrv) words = NULL;
        g_strstrip(pair[0]);
        if ((rfsm_provider_wants(talk->provider, pair[0]) ||
             g_strv_contains((RfsmTexts)named, pair[0])) &&
            !rfsm_sandbox_getenv(talk->place.sandbox, pair[0]) &&
            g_shell_parse_argv(pair[1], NULL, &words, NULL))
            rfsm_talk_give(talk, pair[0], words[0]);
    }
    for (const RfsmProviderHost *row = talk->provider->hosts; row->host; row++)
        if (row->key && rfsm_talk_meets(talk, row->when))
            rfsm_talk_give(talk, row->key, g_getenv(row->key));
}

/* OpenCode keeps a login for each vendor, and a model is VENDOR/NAME. No other entry may come back
 * to the user's file: one kind of them has the program fetch its settings from a URL. */
static bool lend_vendors_login(RfsmTalk *talk, RfsmError **err)
{
    RfsmTexts parts = rfsm_pool_texts(talk->pool, g_strsplit(rfsm_or(talk->model, ""), "/", 2));
    RfsmTexts keys = NULL;
    if (*parts)
        RFSM_APPEND(talk->pool, keys, *parts);
    return !keys || !talk->provider->login_file || rfsm_talk_lend_login(talk, keys, err);
}

/* Gives the settings that are carried over. */
static cJSON *carry_over(RfsmTalk *talk, RfsmError **err)
{
    const RfsmAcpProfile *profile = talk->provider->acp;
    g_autoptr(cJSON) own = read_own_settings(talk->provider, err);
    if (!own)
        return NULL;
    cJSON *settings = rfsm_pool_json(talk->pool, select_keys(own, profile->carried));
    rfsm_settings_remember_secrets(settings);
    talk->carried = rfsm_pool_text(talk->pool, rfsm_json_canonical(settings));
    if (!talk->model && profile->model_key)
        talk->model = rfsm_json_text(settings, profile->model_key);
    if (!talk->login && !lend_vendors_login(talk, err))
        return NULL;
    pass_variables(talk);
    return settings;
}

/* OpenCode fails if it can neither find nor make a .gitignore in its folder. */
static bool cover(const RfsmTalk *talk, const char *place, bool folder, RfsmError **err)
{
    g_autofree char *empty = g_build_filename(rfsm_state_folder(), "empty", NULL);
    g_autofree char *file = g_build_filename(empty, ".gitignore", NULL);
    if (!g_file_test(file, G_FILE_TEST_EXISTS) && !rfsm_file_write(file, "", 0, 0400, err))
        return false;
    rfsm_sandbox_bind(talk->place.sandbox, folder ? empty : file, place, RFSM_READ_ONLY);
    return true;
}

/* A link may lead elsewhere in the sandbox than here, unless it names its neighbour. */
static bool hide(const RfsmTalk *talk, const char *entry, RfsmError **err)
{
    const RfsmSandbox *sandbox = talk->place.sandbox;
    bool folder = g_str_has_suffix(entry, "/");
    const char *name = rfsm_pool_text(talk->pool, g_strndup(entry, strlen(entry) - folder));
    if (g_str_has_prefix(name, "~/"))
        return cover(
            talk,
            rfsm_pool_printf(talk->pool, "%s%s", rfsm_sandbox_getenv(sandbox, "HOME"), name + 1),
            folder, err);
    if (!sandbox->checkout)
        return true;
    for (int i = 0; i < MAX_LINKS && !strchr(name, '/') && name[strspn(name, ".")]; i++) {
        g_autofree char *path = g_build_filename(sandbox->checkout, name, NULL);
        const char *next = rfsm_pool_text(talk->pool, g_file_read_link(path, NULL));
        if (!next)
            return !g_file_test(path, folder ? G_FILE_TEST_IS_DIR : G_FILE_TEST_IS_REGULAR) ||
                   cover(talk, rfsm_pool_printf(talk->pool, "%s/%s", sandbox->root, name), folder,
                         err);
        name = next;
    }
    return rfsm_fail(err, RFSM_ERROR_REFUSED, "put a copy in its place, or choose another agent",
                     "%s is a link to another folder, so it cannot be hidden from agent '%s'",
                     entry, talk->place.agent->name);
}

static bool apply(const RfsmTalk *talk, const RfsmAcpRole *role, cJSON *settings, RfsmError **err)
{
    RFSM_EACH (entry, role->hidden)
        if (!hide(talk, entry, err))
            return false;
    RfsmSandbox *sandbox = talk->place.sandbox;
    sandbox->env = rfsm_environment_add(sandbox->env, rfsm_acp_fill(talk, role->env));
    g_autofree char *text = g_strdelimit(g_strdup(rfsm_or(role->settings, "{}")), "'", '"');
    g_autoptr(cJSON) ours = rfsm_json_parse(text, strlen(text), err);
    complete(settings, ours);
    return ours != NULL;
}

bool rfsm_acp_furnish(RfsmTalk *talk, RfsmError **err)
{
    if (!talk->place.sandbox->kind->mounts)
        return rfsm_fail(err, RFSM_ERROR_AGENT,
                         "turn the sandbox on, or define the agent yourself with `provider: acp`",
                         "agent '%s' would run code from the repository's settings, which only the "
                         "sandbox can hide",
                         talk->place.agent->name);
    const RfsmAcpProfile *profile = talk->provider->acp;
    cJSON *settings = carry_over(talk, err);
    g_autofree char *memory = g_build_filename(talk->place.folder, talk->provider->memory, NULL);
    return settings && apply(talk, &profile->both, settings, err) &&
           apply(talk, talk->place.writes ? &profile->writer : &profile->reviewer, settings, err) &&
           rfsm_file_make_folder(memory, err) &&
           rfsm_talk_put_json(talk, profile->settings_file, settings, err);
}

/* To ask the program would take seconds, so this goes by what it is given. */
char *rfsm_acp_login(RfsmTalk *talk, RfsmError **err)
{
    if (!rfsm_talk_meets(talk, talk->provider->acp->signed_in))
        return RFSM_NULL(rfsm_talk_fail_logged_out(talk, err));
    return g_strdup(rfsm_talk_meets(talk, "^login=") ? "stored" : "by its variables or settings");
}

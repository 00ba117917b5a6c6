/* Where an agent's program turns for its model. */

#include "adapters/agents/provider.h"
#include "adapters/network/hosts.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { MANAGED_LIMIT = 1 << 20 };

static void add_gateways(RfsmPool *pool, RfsmTexts *hosts, const char *settings)
{
    g_auto(GStrv) urls = rfsm_text_captures(
        settings, "^\\h*#.*(*SKIP)(*FAIL)|(?:url|base|endpoint)\\W{1,8}(http[^\\s\"]+)",
        G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE);
    RFSM_EACH (url, (RfsmTexts)urls)
        RFSM_EXTEND(pool, *hosts, rfsm_hosts_in(pool, url));
}

/* `values` gets the variables, with a URL's host in the place of the URL. */
static const char *describe(const RfsmTalk *talk, cJSON *values)
{
    RfsmPool *pool = talk->pool;
    GString *text = g_string_new(NULL);
    RFSM_EACH (entry, (RfsmTexts)talk->place.sandbox->env) {
        g_auto(GStrv) pair = g_strsplit(entry, "=", 2);
        bool its_own = rfsm_provider_wants(talk->provider, pair[0]) ||
                       (rfsm_texts_have(talk->given, pair[0]) &&
                        !rfsm_texts_have(talk->place.agent->pass_env, pair[0]));
        if (!its_own || !*pair[1])
            continue;
        const RfsmHost *host = rfsm_host_of_url(pool, pair[1]);
        if (values)
            rfsm_json_put_text(values, pair[0], host ? host->name : pair[1]);
        g_string_append_printf(text, "%s\n", entry);
    }
    RFSM_JSON_EACH (key, talk->login ? rfsm_login_keys(talk->login) : NULL)
        g_string_append_printf(text, "login=%s\n", key->string);
    RFSM_EACH (word, talk->place.agent->args)
        g_string_append_printf(text, "%s\n", word);
    RFSM_EACH (path, talk->provider->managed)
        g_string_append(
            text,
            rfsm_or(rfsm_pool_text(pool, rfsm_file_read_text(path, MANAGED_LIMIT, NULL)), ""));
    g_string_append_printf(text, "\n%s\n", rfsm_or(talk->carried, ""));
    return rfsm_pool_text(pool, g_string_free(text, false));
}

static bool meets(const char *description, const char *model, const char *pattern)
{
    g_autofree char *text = g_strconcat(description, model ? "model=" : NULL, model, NULL);
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

bool rfsm_talk_meets(const RfsmTalk *talk, const char *pattern)
{
    return meets(describe(talk, NULL), talk->model, pattern);
}

RfsmTexts rfsm_talk_hosts(const RfsmTalk *talk)
{
    RfsmPool *pool = talk->pool;
    const RfsmProvider *provider = talk->provider;
    if (!provider->hosts)
        return NULL;
    g_autoptr(cJSON) values = cJSON_CreateObject();
    RfsmTexts hosts = NULL;
    const char *description = describe(talk, values);
    /* Not from the name of the model, which an order can choose. */
    add_gateways(pool, &hosts, description);
    for (const RfsmProviderHost *row = provider->hosts; row->host; row++) {
        const char *host = rfsm_pool_text(pool, rfsm_text_fill(row->host, values, NULL));
        if (host && (!row->when || meets(description, talk->model, row->when)))
            RFSM_APPEND(pool, hosts, host);
    }
    return hosts;
}

/* Where an agent's program turns for its model. */

#include "adapters/agents/provider.h"
#include "adapters/network/hosts.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { MANAGED_LIMIT = 1 << 20 };

static void add_gateways(RfsmPool *pool, RfsmTexts *hosts, const char *settings)
{
    g_auto(GStrv) urls = rfsm_text_captures(
        settings, "^\\h*#.*(*SKIP)(*FAIL)|(?:url|base|endpoint)\\W{1,8}(http\\S+)",
        G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE);
    RFSM_EACH (url, (RfsmTexts)urls)
        RFSM_EXTEND(pool, *hosts, rfsm_hosts_in(pool, url));
}

RfsmTexts rfsm_provider_hosts(RfsmPool *pool, const RfsmAgent *agent, RfsmTexts env)
{
    const RfsmProvider *provider = rfsm_provider_of(agent);
    if (!provider->hosts)
        return NULL;
    g_autoptr(GString) settings = g_string_new(NULL);
    g_autoptr(cJSON) values = cJSON_CreateObject();
    RFSM_EACH (entry, env) {
        g_auto(GStrv) pair = g_strsplit(entry, "=", 2);
        if (!rfsm_provider_wants(provider, pair[0]) || !*pair[1])
            continue;
        const RfsmHost *host = rfsm_host_of_url(pool, pair[1]);
        rfsm_json_put_text(values, pair[0], host ? host->name : pair[1]);
        g_string_append_printf(settings, "%s\n", entry);
    }
    RFSM_EACH (word, agent->args)
        g_string_append_printf(settings, "%s\n", word);
    RFSM_EACH (path, provider->managed)
        g_string_append(
            settings,
            rfsm_or(rfsm_pool_text(pool, rfsm_file_read_text(path, MANAGED_LIMIT, NULL)), ""));

    RfsmTexts hosts = NULL;
    add_gateways(pool, &hosts, settings->str);
    for (const RfsmProviderHost *row = provider->hosts; row->host; row++) {
        const char *host = rfsm_pool_text(pool, rfsm_text_fill(row->host, values, NULL));
        if (host && (!row->when || g_regex_match_simple(row->when, settings->str,
                                                        G_REGEX_RAW | G_REGEX_MULTILINE, 0)))
            RFSM_APPEND(pool, hosts, host);
    }
    return hosts;
}

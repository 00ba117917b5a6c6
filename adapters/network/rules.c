/* What a gateway lets through, and its record of that. */

#include "adapters/network/addresses.h"
#include "adapters/network/gateway_private.h"

/* Behind a proxy, the machine's own resolver may never answer for the internet. */
enum { LOOKUP_MS = 60 * 1000, LOOKUP_BEHIND_PROXY_MS = 2000 };

static bool cover(RfsmHosts patterns, const RfsmHost *host, bool wild)
{
    RFSM_EACH (pattern, patterns)
        if ((wild || !rfsm_host_is_wild(pattern)) && rfsm_host_covers(pattern, host))
            return true;
    return false;
}

bool rfsm_gateway_is_proxy(const RfsmGateway *gateway, const RfsmHost *host)
{
    return cover(gateway->proxies, host, false);
}

static RfsmHosts ask(RfsmGateway *gateway)
{
    const RfsmPassage *passage = gateway->passage;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gateway->asking);
    if (!gateway->answers && passage->ask) {
        RfsmHosts answers =
            rfsm_hosts_parse(gateway->pool, passage->ask(passage->user, &gateway->stop));
        g_autoptr(GMutexLocker) other = g_mutex_locker_new(&gateway->lock);
        gateway->answers = answers;
    }
    return gateway->answers;
}

bool rfsm_gateway_allows(RfsmGateway *gateway, const RfsmHost *host)
{
    if (cover(gateway->named, host, false))
        return true;
    bool address = g_hostname_is_ip_address(host->name);
    if (rfsm_host_is_loopback(host) || (address && !rfsm_address_is_public(host->name)))
        return false;
    bool web = !address && (!host->port || host->port == 80 || host->port == 443);
    return cover(gateway->named, host, true) || cover(gateway->public, host, true) ||
           (web && cover(ask(gateway), host, false));
}

static void record(RfsmGateway *gateway, RfsmTexts *list, const RfsmHost *host)
{
    g_autoptr(RfsmPool) own = rfsm_pool_new();
    RfsmPool *pool = gateway->passage->pool;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gateway->lock);
    if (RFSM_COUNT(*list) < RFSM_PASSAGE_RECORD &&
        !rfsm_texts_have(*list, rfsm_host_text(own, host)))
        RFSM_APPEND(pool, *list, rfsm_host_text(pool, host));
}

void rfsm_gateway_refuse(RfsmGateway *gateway, const RfsmHost *host)
{
    record(gateway, &gateway->passage->contacts.refused, host);
}

/* False if it has only addresses that are out of bounds. A proxy could choose any of them. */
static bool find_addresses(const RfsmVisit *visit, RfsmRoute *route)
{
    RfsmGateway *gateway = visit->gateway;
    bool named = cover(gateway->named, route->host, false), barred = false;
    if (named && route->proxy)
        return true;
    /* A server on `localhost` may have taken either address. */
    bool own =
        rfsm_host_is_loopback(route->host) && (!g_hostname_is_ip_address(route->host->name) ||
                                               g_str_equal(route->host->name, "127.0.0.1"));
    int patience_ms = route->proxy ? LOOKUP_BEHIND_PROXY_MS : LOOKUP_MS;
    RfsmTexts found =
        own ? RFSM_STRINGS("127.0.0.1", "::1")
            : rfsm_address_resolve(visit->pool, route->host->name, patience_ms, &gateway->stop);
    RFSM_EACH (address, found) {
        if (named || rfsm_address_is_public(address))
            RFSM_APPEND(visit->pool, route->addresses, address);
        else
            barred = true;
    }
    return !barred || (route->addresses && !route->proxy);
}

RfsmLine *rfsm_gateway_connect(const RfsmVisit *visit, RfsmRoute route, RfsmError **err)
{
    RfsmGateway *gateway = visit->gateway;
    const char *text = rfsm_host_text(visit->pool, route.host);
    if (!rfsm_gateway_allows(gateway, route.host) || !find_addresses(visit, &route)) {
        rfsm_gateway_refuse(gateway, route.host);
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_SANDBOX, NULL,
                                   "the sandbox does not let this step reach %s", text));
    }
    if (!route.proxy && !route.addresses)
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, NULL, "could not resolve host %s", text));
    RfsmLine *line = rfsm_line_open(visit->pool, &route, gateway->closing, err);
    if (!line)
        return RFSM_NULL(rfsm_error_prefix(err, "cannot reach %s: ", text));
    record(gateway, &gateway->passage->contacts.reached, route.host);
    return line;
}

#include "adapters/network/hosts.h"

#include <string.h>

#include "adapters/network/addresses.h"

enum { MAX_NAME = 253, MAX_PORT = 65535 };

static const struct Mistake {
    const char *pattern, *remedy;
} mistakes[] = {
    {"^[\\d.:a-fA-F]+/\\d+$", "name each address; a range is not understood"},
    {"[/@]", "write only the host, as in example.com or example.com:8443"},
    {"^\\.", "for all the names below one, write \"*.example.com\""},
    {".\\*|^\\*[^.:]", "a * stands only at the start, as in \"*.example.com\""},
    {"[\\s,]", "make each host an item of the list"},
    {"", "write a name or an address, with a port if you like: example.com, 127.0.0.1:8080"},
};

static char *plain_name(const char *typed, bool bracketed)
{
    char *address = rfsm_address_normalise(typed);
    if (address || bracketed)
        return address;
    if (g_str_equal(typed, "*"))
        return g_strdup(typed);
    bool wild = g_str_has_prefix(typed, "*.");
    g_autofree char *name = g_hostname_to_ascii(typed + (wild ? 2 : 0));
    size_t length = name ? strlen(name) : 0;
    if (length && name[length - 1] == '.')
        name[--length] = '\0';
    bool sound = length && length <= MAX_NAME && *name != '.' && name[length - 1] != '.' &&
                 !strstr(name, "..") &&
                 strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") == length;
    return sound ? g_strconcat(wild ? "*." : "", name, NULL) : NULL;
}

static const RfsmHost *parse(RfsmPool *pool, const char *text)
{
    bool bracketed = *text == '[';
    const char *end = strchr(text, bracketed ? ']' : ':');
    if (bracketed && !end)
        return NULL;
    if (!bracketed && (!end || strchr(end + 1, ':'))) /* no port, or a bare IPv6 address */
        end = text + strlen(text);
    const char *rest = end + bracketed;
    guint64 port = 0;
    if (*rest &&
        (*rest != ':' || !g_ascii_string_to_unsigned(rest + 1, 10, 1, MAX_PORT, &port, NULL)))
        return NULL;
    g_autofree char *typed = g_strndup(text + bracketed, end - text - bracketed);
    const char *name = rfsm_pool_text(pool, plain_name(typed, bracketed));
    return name ? RFSM_NEW(pool, RfsmHost, name, (int)port) : NULL;
}

const RfsmHost *rfsm_host_parse(RfsmPool *pool, const char *text, const char **remedy)
{
    const RfsmHost *host = g_utf8_validate(text, -1, NULL) ? parse(pool, text) : NULL;
    if (host || !remedy)
        return host;
    const struct Mistake *mistake = mistakes;
    while (!g_regex_match_simple(mistake->pattern, text, G_REGEX_RAW, 0))
        mistake++;
    *remedy = mistake->remedy;
    return NULL;
}

RfsmHosts rfsm_hosts_parse(RfsmPool *pool, RfsmTexts texts)
{
    RfsmHosts hosts = RFSM_EMPTY;
    RFSM_EACH (text, texts) {
        const RfsmHost *host = rfsm_host_parse(pool, text, NULL);
        if (host)
            RFSM_APPEND(pool, hosts, host);
    }
    return hosts;
}

const RfsmHost *rfsm_host_of_url(RfsmPool *pool, const char *url)
{
    const char *start = strstr(url, "://");
    if (!start)
        return NULL;
    g_autofree char *authority = g_strndup(start + 3, strcspn(start + 3, "/?#"));
    const char *at = strrchr(authority, '@');
    const RfsmHost *host = rfsm_host_parse(pool, at ? at + 1 : authority, NULL);
    if (!host || rfsm_host_is_wild(host))
        return NULL;
    int usual = g_ascii_strncasecmp(url, "https:", strlen("https:")) == 0 ? 443 : 80;
    return RFSM_NEW(pool, RfsmHost, host->name, host->port ? host->port : usual);
}

const char *rfsm_host_text(RfsmPool *pool, const RfsmHost *host)
{
    const char *name =
        strchr(host->name, ':') ? rfsm_pool_printf(pool, "[%s]", host->name) : host->name;
    return host->port ? rfsm_pool_printf(pool, "%s:%d", name, host->port)
                      : rfsm_pool_printf(pool, "%s", name);
}

RfsmTexts rfsm_hosts_in(RfsmPool *pool, const char *text)
{
    RfsmTexts hosts = NULL;
    for (const char *at = text; (at = strstr(at, "http")); at++) {
        if (!g_str_has_prefix(at, "http://") && !g_str_has_prefix(at, "https://"))
            continue;
        g_autofree char *url = g_strndup(at, strcspn(at, " \t\r\n\"'`<>,;|)}\\"));
        const RfsmHost *host = rfsm_host_of_url(pool, url);
        if (host)
            RFSM_APPEND(pool, hosts, rfsm_host_text(pool, host));
        at += strlen(url) - 1;
    }
    return hosts;
}

bool rfsm_host_is_wild(const RfsmHost *pattern)
{
    return *pattern->name == '*';
}

static bool is_own_name(const RfsmHost *host)
{
    return rfsm_texts_have(RFSM_STRINGS("localhost", "127.0.0.1", "::1", "0.0.0.0"), host->name);
}

bool rfsm_host_is_loopback(const RfsmHost *host)
{
    return is_own_name(host) || g_str_has_suffix(host->name, ".localhost") ||
           rfsm_address_is_in(host->name, "127.0.0.0/8");
}

bool rfsm_host_covers(const RfsmHost *pattern, const RfsmHost *host)
{
    if (pattern->port && host->port && pattern->port != host->port)
        return false;
    if (rfsm_host_is_wild(pattern))
        return g_str_has_suffix(host->name, pattern->name + 1);
    return g_str_equal(pattern->name, host->name) || (is_own_name(pattern) && is_own_name(host));
}

bool rfsm_host_is_listed(const RfsmHost *host, const char *list)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (word, rfsm_pool_texts(pool, g_strsplit_set(list, ", \t", -1))) {
        const RfsmHost *entry = rfsm_host_parse(pool, word + (*word == '.'), NULL);
        if (!entry ? rfsm_address_is_in(host->name, word)
                   : rfsm_host_covers(entry, host) ||
                         rfsm_host_covers(
                             &(RfsmHost){rfsm_pool_printf(pool, "*.%s", entry->name), entry->port},
                             host))
            return true;
    }
    return false;
}

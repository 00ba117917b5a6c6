#include "adapters/network/addresses.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <string.h>

#include "engine/base/text.h"

enum { BYTES = 16, MAPPED_BITS = 96, GLANCE_MS = 20 };

/* Not 198.18.0.0/15, nor the ranges for documentation: VPN clients and package caches hand those
 * out in the place of public hosts. */
static const char *const private_ranges[] = {
    "0.0.0.0/8",      "10.0.0.0/8",       "100.64.0.0/10", "127.0.0.0/8",
    "169.254.0.0/16", "172.16.0.0/12",    "192.0.0.0/24",  "192.168.0.0/16",
    "224.0.0.0/3",    "168.63.129.16/32", /* where Azure's machines reach their host */
    "::/96",          "64:ff9b:1::/48",   "2001::/32",     "2002::/16",
    "fc00::/7",       "fe80::/9",         "ff00::/8",      NULL,
};

/* An IPv4 address becomes ::ffff:a.b.c.d, which is where the kernel would send that. */
static bool parse(const char *text, struct in6_addr *address)
{
    *address = (struct in6_addr){.s6_addr = {[10] = 0xff, 0xff}};
    return inet_pton(AF_INET, text, &address->s6_addr[12]) == 1 ||
           inet_pton(AF_INET6, text, address) == 1;
}

static char *format(int family, const void *bytes)
{
    char text[INET6_ADDRSTRLEN];
    return g_strdup(inet_ntop(family, bytes, text, sizeof text));
}

static char *format_socket(const struct sockaddr *address)
{
    if (address && address->sa_family == AF_INET)
        return format(AF_INET, &((const struct sockaddr_in *)address)->sin_addr);
    return address && address->sa_family == AF_INET6
               ? format(AF_INET6, &((const struct sockaddr_in6 *)address)->sin6_addr)
               : NULL;
}

char *rfsm_address_normalise(const char *text)
{
    struct in6_addr address;
    if (!parse(text, &address))
        return NULL;
    return IN6_IS_ADDR_V4MAPPED(&address) ? format(AF_INET, &address.s6_addr[12])
                                          : format(AF_INET6, &address);
}

bool rfsm_address_is_in(const char *address, const char *range)
{
    g_auto(GStrv) parts = g_strsplit(range, "/", 2);
    struct in6_addr one, first;
    int skipped = strchr(range, ':') ? 0 : MAPPED_BITS;
    guint64 bits = 0;
    if (!parts[0] || !parts[1] || !parse(address, &one) || !parse(parts[0], &first) ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, 8 * BYTES - skipped, &bits, NULL))
        return false;
    for (guint64 bit = 0; bit < bits + skipped; bit++)
        if ((one.s6_addr[bit / 8] ^ first.s6_addr[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

static bool is_own(const char *address)
{
    struct ifaddrs *all = NULL;
    bool own = false;
    for (struct ifaddrs *one = getifaddrs(&all) == 0 ? all : NULL; one; one = one->ifa_next) {
        g_autofree char *text = format_socket(one->ifa_addr);
        own |= rfsm_same(text, address);
    }
    freeifaddrs(all);
    return own;
}

bool rfsm_address_is_public(const char *address)
{
    struct in6_addr bytes;
    if (!parse(address, &bytes))
        return false;
    /* A NAT64 router takes this to the IPv4 address at its end. */
    g_autofree char *plain = rfsm_address_is_in(address, "64:ff9b::/96")
                                 ? format(AF_INET, &bytes.s6_addr[12])
                                 : rfsm_address_normalise(address);
    RFSM_EACH (range, private_ranges)
        if (rfsm_address_is_in(plain, range))
            return false;
    return !is_own(plain);
}

typedef struct Lookup {
    char *name;
    GAsyncQueue *answer;
} Lookup;

static void *look_up(void *data)
{
    Lookup *lookup = data;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    struct addrinfo *all = NULL, hints = {.ai_socktype = SOCK_STREAM};
    if (getaddrinfo(lookup->name, NULL, &hints, &all) == 0) {
        for (const struct addrinfo *one = all; one; one = one->ai_next) {
            g_autofree char *text = format_socket(one->ai_addr);
            g_strv_builder_add(found, text);
        }
        freeaddrinfo(all);
    }
    g_async_queue_push(lookup->answer, g_strv_builder_end(found));
    g_async_queue_unref(lookup->answer);
    g_free(lookup->name);
    g_free(lookup);
    return NULL;
}

/* Nothing can interrupt getaddrinfo(), so it has a thread that nobody need wait for. */
RfsmTexts rfsm_address_resolve(RfsmPool *pool, const char *name, int patience_ms, const int *stop)
{
    g_autoptr(GAsyncQueue) answer = g_async_queue_new_full((GDestroyNotify)g_strfreev);
    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){g_strdup(name), g_async_queue_ref(answer)};
    g_thread_unref(g_thread_new("lookup", look_up, lookup));
    GStrv found = NULL;
    for (; !found && patience_ms > 0 && !g_atomic_int_get(stop); patience_ms -= GLANCE_MS)
        found = g_async_queue_timeout_pop(answer, GLANCE_MS * G_TIME_SPAN_MILLISECOND);
    return rfsm_pool_texts(pool, found);
}

RfsmTexts rfsm_address_listening(RfsmPool *pool)
{
    RfsmTexts ports = NULL;
    RFSM_EACH (path, RFSM_STRINGS("/proc/net/tcp", "/proc/net/tcp6")) {
        g_autofree char *table = NULL;
        if (!g_file_get_contents(path, &table, NULL, NULL))
            continue;
        g_auto(GStrv) found =
            rfsm_text_captures(table, "^ *\\d+: \\w+:(\\w+) \\w+:0000 0A ", G_REGEX_MULTILINE);
        RFSM_EACH (digits, (RfsmTexts)found)
            RFSM_APPEND(pool, ports,
                        rfsm_pool_printf(pool, "%d", (int)g_ascii_strtoll(digits, NULL, 16)));
    }
    return ports;
}

RfsmTexts rfsm_address_aliases(RfsmPool *pool)
{
    /* A file that blocks advertisers has many thousands, at its end. */
    enum { MAX_ALIASES = 50, MAX_LINES = 500 };
    RfsmTexts names = NULL;
    RFSM_APPEND(pool, names, g_get_host_name());
    g_autofree char *table = NULL;
    if (!g_file_get_contents("/etc/hosts", &table, NULL, NULL))
        return names;
    g_auto(GStrv) lines = g_strsplit(table, "\n", MAX_LINES);
    for (char **line = lines; *line; line++) {
        (*line)[strcspn(*line, "#\n")] = '\0';
        if (!g_str_has_prefix(g_strchug(*line), "127."))
            continue;
        RFSM_EACH (name, rfsm_pool_texts(pool, g_strsplit_set(*line, " \t\r", -1)) + 1)
            if (*name && RFSM_COUNT(names) < MAX_ALIASES)
                RFSM_APPEND(pool, names, name);
    }
    return names;
}

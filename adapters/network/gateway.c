/* A gateway's doors, and the threads that serve them. */

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "adapters/network/addresses.h"
#include "adapters/network/gateway_private.h"
#include "engine/base/file.h"

/* Below 1024, where no program in the sandbox can listen. */
#define PROXY_PORT 1008

enum { MAX_VISITS = 512, MAX_STAND_INS = 500, FILES = 8192, PAUSE_US = 10 * 1000 };

const char *const rfsm_proxy_variables[] = {
    "HTTP_PROXY",  "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy",
    "https_proxy", "all_proxy",   "no_proxy",  NULL,
};

/* SSH, the web and git's own. */
static const char *const usual_ports[] = {"22", "80", "443", "9418", NULL};

static void serve_host(RfsmVisit *visit)
{
    RfsmLine *line = rfsm_gateway_connect(visit, (RfsmRoute){visit->door->host}, NULL);
    if (line)
        rfsm_line_carry(line, visit->client, visit->heard, UINT64_MAX, false);
    else
        setsockopt(visit->client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
                   sizeof(struct linger));
}

static bool await(const RfsmGateway *gateway, int descriptor, const void *tag)
{
    struct epoll_event event = {EPOLLIN, {.ptr = (void *)tag}};
    return descriptor >= 0 && epoll_ctl(gateway->events, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

static bool add_door(RfsmGateway *gateway, const RfsmHost *place, RfsmDoor door)
{
    if ((door.socket = rfsm_namespace_listen(&gateway->space, place, door.type)) < 0)
        return false;
    RFSM_APPEND(gateway->pool, gateway->doors, RFSM_COPY(gateway->pool, RfsmDoor, &door));
    return await(gateway, door.socket, RFSM_LAST(gateway->doors));
}

static void add_way(RfsmGateway *gateway, const char *address, const char *name, int port,
                    bool proxy)
{
    add_door(gateway, &(RfsmHost){address, port},
             (RfsmDoor){.type = SOCK_STREAM,
                        .serve = proxy ? rfsm_gateway_serve_proxy : serve_host,
                        .host = RFSM_NEW(gateway->pool, RfsmHost, name, port)});
}

/* Doors at `address` for each port that a pattern gives the host `name`. Of two at one port, the
 * first stays. */
static void add_doors(RfsmGateway *gateway, RfsmHosts patterns, const char *name,
                      const char *address)
{
    const RfsmHost host = {name};
    bool proxy = patterns == gateway->proxies;
    RFSM_EACH (pattern, patterns) {
        bool wild = rfsm_host_is_wild(pattern);
        const char *to = wild ? name : pattern->name;
        if (!rfsm_host_covers(pattern, &host) || (wild && g_hostname_is_ip_address(name)))
            continue;
        if (pattern->port)
            add_way(gateway, address, to, pattern->port, proxy);
        else
            RFSM_EACH (port, rfsm_host_is_loopback(&host) ? rfsm_address_listening(gateway->pool)
                                                          : usual_ports)
                add_way(gateway, address, to, (int)strtol(port, NULL, 10), proxy);
    }
}

static const char *stand_in_address(RfsmPool *pool, size_t index)
{
    return rfsm_pool_printf(pool, RFSM_STAND_INS ".%zu.%zu", index / 250 + 1, index % 250 + 1);
}

/* Each door and each connection takes descriptors, of which a process often starts with 1024. */
static void *allow_more_files(void *unused G_GNUC_UNUSED)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < FILES)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){MIN(FILES, limit.rlim_max), limit.rlim_max});
    return NULL;
}

const char *rfsm_gateway_stand_in(RfsmGateway *gateway, const char *name)
{
    RfsmPool *pool = gateway->pool;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gateway->lock);
    size_t index = 0;
    while (gateway->stand_ins[index] && !g_str_equal(gateway->stand_ins[index], name))
        index++;
    if (index == MAX_STAND_INS)
        return NULL;
    const char *address = stand_in_address(pool, index);
    if (gateway->stand_ins[index])
        return address;
    name = rfsm_pool_text(pool, g_strdup(name));
    RFSM_APPEND(pool, gateway->stand_ins, name);
    const RfsmHosts lists[] = {gateway->proxies, gateway->named, gateway->public, gateway->answers};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        add_doors(gateway, lists[i], name, address);
    return address;
}

/* Nobody asks for the name of an address, or of localhost, so their doors are there from the start.
 */
static void add_fixed_doors(RfsmGateway *gateway, RfsmHosts patterns)
{
    RFSM_EACH (host, patterns) {
        if (g_hostname_is_ip_address(host->name) && !g_str_equal(host->name, "0.0.0.0"))
            add_doors(gateway, patterns, host->name, host->name);
        if (rfsm_host_covers(host, &(RfsmHost){"localhost"}) &&
            !g_str_equal(host->name, "127.0.0.1"))
            add_doors(gateway, patterns, "127.0.0.1", "127.0.0.1");
    }
}

/* A closed port of the sandbox's own loopback is a refusal only if the machine's is open. */
static void note_misses(RfsmGateway *gateway)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts open = NULL;
    const RfsmHost *miss = NULL;
    for (int n = 0;
         n < RFSM_PASSAGE_RECORD && (miss = rfsm_namespace_read_miss(pool, gateway->watcher));
         n++) {
        RfsmHost host = *miss;
        if (rfsm_host_is_loopback(miss)) {
            open = open ? open : rfsm_address_listening(pool);
            if (!rfsm_texts_have(open, rfsm_pool_printf(pool, "%d", miss->port)))
                continue;
        }
        g_mutex_lock(&gateway->lock);
        for (size_t i = 0; gateway->stand_ins[i]; i++)
            if (g_str_equal(stand_in_address(pool, i), miss->name))
                host.name = gateway->stand_ins[i];
        g_mutex_unlock(&gateway->lock);
        rfsm_gateway_refuse(gateway, &host);
    }
}

typedef struct Worker {
    RfsmVisit visit;
    GThread *thread;
    int done;
} Worker;

static void end_visit(RfsmVisit *visit)
{
    rfsm_pool_free(visit->pool);
    rfsm_file_close(&visit->client);
    g_string_free(visit->heard, true);
}

static void *work(void *data)
{
    Worker *worker = data;
    worker->visit.door->serve(&worker->visit);
    end_visit(&worker->visit);
    g_atomic_int_set(&worker->done, true);
    return NULL;
}

static void dismiss(Worker *worker)
{
    g_thread_join(worker->thread);
    g_free(worker);
}

static bool receive(RfsmVisit *visit)
{
    int socket = visit->door->socket, on = 1;
    if (visit->door->type == SOCK_STREAM) {
        visit->client = accept4(socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        return visit->client >= 0 &&
               setsockopt(visit->client, SOL_TCP, TCP_NODELAY, &on, sizeof on) == 0;
    }
    char bytes[1024];
    socklen_t size = sizeof *visit->sender;
    visit->sender = RFSM_ZEROS(visit->pool, struct sockaddr_storage, 1);
    ssize_t length =
        recvfrom(socket, bytes, sizeof bytes, 0, (struct sockaddr *)visit->sender, &size);
    g_string_append_len(visit->heard, bytes, MAX(length, 0));
    return length >= 0;
}

static bool admit(RfsmGateway *gateway, const RfsmDoor *door, GPtrArray *workers)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, allow_more_files, NULL);
    for (unsigned i = workers->len; i-- > 0;)
        if (g_atomic_int_get(&((Worker *)workers->pdata[i])->done))
            g_ptr_array_remove_index_fast(workers, i);
    if (workers->len >= MAX_VISITS)
        return false;
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){{rfsm_pool_new(), gateway, door, -1, g_string_new(NULL)}};
    if (receive(&worker->visit) &&
        (worker->thread = g_thread_try_new("visit", work, worker, NULL))) {
        g_ptr_array_add(workers, worker);
        return true;
    }
    end_visit(&worker->visit);
    g_free(worker);
    return false;
}

static void *serve(void *data)
{
    RfsmGateway *gateway = data;
    g_autoptr(GPtrArray) workers = g_ptr_array_new_with_free_func((GDestroyNotify)dismiss);
    /* What came just before the end is still recorded. */
    for (bool closing = false; !closing;) {
        struct epoll_event events[64];
        int count = epoll_wait(gateway->events, events, G_N_ELEMENTS(events), -1);
        for (int i = 0; i < count; i++) {
            const void *tag = events[i].data.ptr;
            if (tag == &gateway->closing)
                closing = true;
            else if (tag == &gateway->watcher)
                note_misses(gateway);
            else if (!admit(gateway, tag, workers))
                g_usleep(PAUSE_US);
        }
    }
    return NULL;
}

static void gateway_free(RfsmGateway *gateway)
{
    g_atomic_int_set(&gateway->stop, true);
    if (gateway->thread && eventfd_write(gateway->closing, 1) == 0)
        g_thread_join(gateway->thread);
    RFSM_EACH (door, gateway->doors)
        close(door->socket);
    const int descriptors[] = {gateway->events, gateway->watcher, gateway->closing,
                               gateway->space.network, gateway->space.owner};
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++)
        rfsm_file_close(&descriptors[i]);
    g_mutex_clear(&gateway->asking);
    g_mutex_clear(&gateway->lock);
    rfsm_pool_free(gateway->pool);
    g_free(gateway);
}

/* A host that is named with its port is reached as it is, though it be a proxy too. */
static RfsmHosts choose_proxies(RfsmPool *pool, RfsmTexts texts, RfsmHosts named)
{
    RfsmHosts proxies = RFSM_EMPTY;
    RFSM_EACH (proxy, rfsm_hosts_parse(pool, texts)) {
        bool taken = false;
        RFSM_EACH (host, named)
            taken |= host->port && !rfsm_host_is_wild(host) && rfsm_host_covers(host, proxy);
        if (!taken)
            RFSM_APPEND(pool, proxies, proxy);
    }
    return proxies;
}

/* A name for this machine means the sandbox, unless a pattern names it. */
static RfsmTexts choose_own_names(RfsmPool *pool, RfsmHosts named)
{
    RfsmTexts names = NULL;
    RFSM_APPEND(pool, names, "localhost");
    RFSM_EACH (alias, rfsm_hosts_parse(pool, rfsm_address_aliases(pool))) {
        bool taken = rfsm_texts_have(names, alias->name) || rfsm_host_is_wild(alias);
        RFSM_EACH (host, named)
            taken |= g_str_equal(host->name, alias->name);
        if (!taken)
            RFSM_APPEND(pool, names, alias->name);
    }
    return names;
}

const char *rfsm_gateway_hosts_file(const RfsmGateway *gateway)
{
    g_autofree char *names = rfsm_texts_join(gateway->own_names, " ");
    return rfsm_pool_printf(gateway->pool, "127.0.0.1 %s\n::1 ip6-localhost ip6-loopback\n", names);
}

RfsmGateway *rfsm_gateway_new(RfsmPool *pool, RfsmPassage *passage, GStrv *env)
{
    RfsmGateway *gateway = RFSM_KEEP(pool, g_new(RfsmGateway, 1), gateway_free);
    RfsmPool *own = rfsm_pool_new();
    *gateway = (RfsmGateway){own,
                             passage,
                             rfsm_pool_texts(own, g_strdupv(*env)),
                             rfsm_hosts_parse(own, passage->named),
                             rfsm_hosts_parse(own, passage->public),
                             .space = {-1, -1},
                             -1,
                             -1,
                             -1,
                             .stand_ins = RFSM_EMPTY};
    gateway->proxies = choose_proxies(own, passage->proxies, gateway->named);
    gateway->own_names = choose_own_names(own, gateway->named);
    g_autofree char *names = rfsm_texts_join(gateway->own_names, ",");
    g_mutex_init(&gateway->asking);
    g_mutex_init(&gateway->lock);
    RFSM_EACH (name, rfsm_proxy_variables)
        *env = g_environ_setenv(*env, name,
                                g_ascii_tolower(*name) == 'n'
                                    ? rfsm_pool_printf(own, "%s,127.0.0.1,0.0.0.0,::1", names)
                                    : "http://127.0.0.1:" G_STRINGIFY(PROXY_PORT),
                                true);
    return gateway;
}

static bool open_doors(RfsmGateway *gateway)
{
    gateway->events = epoll_create1(EPOLL_CLOEXEC);
    gateway->closing = eventfd(0, EFD_CLOEXEC);
    gateway->watcher = rfsm_namespace_watch(&gateway->space);
    if (!await(gateway, gateway->closing, &gateway->closing) ||
        !await(gateway, gateway->watcher, &gateway->watcher) ||
        !add_door(gateway, &(RfsmHost){"127.0.0.1", 53},
                  (RfsmDoor){.type = SOCK_DGRAM, .serve = rfsm_gateway_serve_name}) ||
        !add_door(gateway, &(RfsmHost){"127.0.0.1", PROXY_PORT},
                  (RfsmDoor){.type = SOCK_STREAM, .serve = rfsm_gateway_serve_proxy}))
        return false;
    add_fixed_doors(gateway, gateway->proxies);
    add_fixed_doors(gateway, gateway->named);
    return (gateway->thread = g_thread_try_new("gateway", serve, gateway, NULL)) != NULL;
}

bool rfsm_gateway_open(RfsmGateway *gateway, pid_t pid, ino_t inode, RfsmError **err)
{
    if (rfsm_namespace_open(&gateway->space, pid, inode) ? open_doors(gateway)
                                                         : errno == ENOENT || errno == ESRCH)
        return true;
    return rfsm_fail(err, RFSM_ERROR_SANDBOX,
                     "to give agents and set-up your whole network, put `sandbox: {network: open}` "
                     "in your own rfsm config.yaml",
                     "the sandbox's network cannot be filtered here: %s", g_strerror(errno));
}

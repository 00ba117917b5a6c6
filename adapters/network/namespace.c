#include "adapters/network/namespace.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/nsfs.h>
#include <linux/rtnetlink.h>
#include <netdb.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/base/file.h"

enum { LOOPBACK_INDEX = 1, STACK = 64 << 10 };

typedef struct Order {
    const RfsmNamespace *space;
    int domain, type, protocol, made, cause;
} Order;

/* Shares the memory and the descriptors of a threaded process: system calls only. */
static int make_inside(void *data)
{
    Order *order = data;
    setns(order->space->owner, CLONE_NEWUSER); /* which fails, and is needless, if it is ours */
    if (setns(order->space->network, CLONE_NEWNET) == 0)
        order->made =
            socket(order->domain, order->type | SOCK_CLOEXEC | SOCK_NONBLOCK, order->protocol);
    order->cause = errno;
    return 0;
}

/* Only a process with one thread can enter a user namespace. A socket stays where it was made. */
static int make_socket(const RfsmNamespace *space, int domain, int type, int protocol)
{
    Order order = {space, domain, type, protocol, -1};
    g_autofree char *stack = g_malloc(STACK);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t helper =
        clone(make_inside, stack + STACK, CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, &order);
    if (helper < 0)
        order.cause = errno;
    else
        waitpid(helper, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = order.cause;
    return order.made;
}

static bool tell_kernel(int link, struct nlmsghdr *request, size_t size, int type)
{
    *request = (struct nlmsghdr){size, type, NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK};
    struct {
        struct nlmsghdr head;
        struct nlmsgerr body;
    } reply;
    if (send(link, request, size, 0) < 0 || recv(link, &reply, sizeof reply, 0) < 0)
        return false;
    errno = -reply.body.error;
    return !errno;
}

/* The sandbox brings the device up itself, and would fail if that had been done. */
static bool make_all_local(const RfsmNamespace *space)
{
    struct {
        struct nlmsghdr head;
        struct rtmsg route;
        struct rtattr key;
        int device;
    } route = {.route = {AF_INET, .rtm_table = RT_TABLE_LOCAL, .rtm_protocol = RTPROT_STATIC,
                         .rtm_scope = RT_SCOPE_HOST, .rtm_type = RTN_LOCAL},
               .key = {RTA_LENGTH(sizeof(int)), RTA_OIF},
               .device = LOOPBACK_INDEX};
    /* With none but 127.0.0.1, getaddrinfo() would take the machine to have no IPv4. */
    struct {
        struct nlmsghdr head;
        struct ifaddrmsg address;
        struct rtattr key;
        in_addr_t own;
    } address = {.address = {AF_INET, 32, .ifa_index = LOOPBACK_INDEX},
                 .key = {RTA_LENGTH(sizeof(in_addr_t)), IFA_LOCAL},
                 .own = inet_addr(RFSM_STAND_INS ".0.1")};
    RFSM_AUTO_FD link = make_socket(space, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    return link >= 0 && tell_kernel(link, &route.head, sizeof route, RTM_NEWROUTE) &&
           tell_kernel(link, &address.head, sizeof address, RTM_NEWADDR);
}

bool rfsm_namespace_open(RfsmNamespace *space, pid_t pid, ino_t inode)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/net", pid);
    *space = (RfsmNamespace){open(path, O_RDONLY | O_CLOEXEC), -1};
    struct stat status;
    if (space->network < 0 || fstat(space->network, &status) != 0)
        return false;
    /* The id may have passed to a process of the host's, whose routes must never be touched. */
    errno = ENOENT;
    return status.st_ino == inode && (space->owner = ioctl(space->network, NS_GET_USERNS)) >= 0 &&
           make_all_local(space);
}

static int give_up(int made)
{
    rfsm_file_close(&made);
    return -1;
}

int rfsm_namespace_listen(const RfsmNamespace *space, const RfsmHost *host, int type)
{
    g_autofree char *port = g_strdup_printf("%d", host->port);
    struct addrinfo *place = NULL, hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = type};
    errno = EINVAL;
    if (getaddrinfo(host->name, port, &hints, &place) != 0)
        return -1;
    int made = make_socket(space, place->ai_family, type, 0), on = 1;
    bool listens = made >= 0 && setsockopt(made, SOL_IP, IP_FREEBIND, &on, sizeof on) == 0 &&
                   bind(made, place->ai_addr, place->ai_addrlen) == 0 &&
                   (type != SOCK_STREAM || listen(made, SOMAXCONN) == 0);
    freeaddrinfo(place);
    return listens ? made : give_up(made);
}

typedef struct Reset {
    struct iphdr ip; /* the kernel's own resets have no options */
    struct tcphdr tcp;
} Reset;

int rfsm_namespace_watch(const RfsmNamespace *space)
{
    /* A closed port answers with RST and ACK, and with the sequence number 0. */
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, offsetof(Reset, tcp.th_flags)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, TH_RST | TH_ACK, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(Reset, tcp.th_seq)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 0, 1),
        BPF_STMT(BPF_RET, sizeof(Reset)),
        BPF_STMT(BPF_RET, 0),
    };
    const struct sock_fprog filter = {G_N_ELEMENTS(steps), steps};
    int made = make_socket(space, AF_INET, SOCK_RAW, IPPROTO_TCP);
    return made >= 0 && setsockopt(made, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == 0
               ? made
               : give_up(made);
}

const RfsmHost *rfsm_namespace_read_miss(RfsmPool *pool, int watcher)
{
    Reset reset;
    char name[INET_ADDRSTRLEN];
    if (recv(watcher, &reset, sizeof reset, 0) != sizeof reset)
        return NULL;
    inet_ntop(AF_INET, &reset.ip.saddr, name, sizeof name);
    return RFSM_NEW(pool, RfsmHost, rfsm_pool_text(pool, g_strdup(name)),
                    ntohs(reset.tcp.th_sport));
}

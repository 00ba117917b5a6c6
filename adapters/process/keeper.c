#include "adapters/process/keeper.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapters/process/keeper_child.h"
#include "engine/base/fields.h"

G_LOCK_DEFINE_STATIC(idle);
static GQueue idle;

static RfsmKeeper *take_idle(void)
{
    G_LOCK(idle);
    RfsmKeeper *keeper = g_queue_pop_head(&idle);
    G_UNLOCK(idle);
    return keeper;
}

/* Keeps errno. */
static void dismiss(RfsmKeeper *keeper)
{
    int cause = errno;
    shutdown(keeper->line, SHUT_RDWR);
    close(keeper->line);
    while (keeper->id > 0 && waitpid(keeper->id, NULL, 0) < 0 && errno == EINTR)
        continue;
    g_free(keeper);
    errno = cause;
}

/* They would go by themselves, but a moment after rfsm. */
__attribute__((destructor)) static void dismiss_idle(void)
{
    for (GList *each = idle.head; each; each = each->next)
        rfsm_keeper_cancel(each->data);
    for (RfsmKeeper *keeper; (keeper = take_idle());)
        dismiss(keeper);
}

static RfsmKeeper *hire(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    /* The keeper never runs one of rfsm's signal handlers. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t id = _Fork();
    if (id == 0)
        rfsm_keeper_child_main(ends[1]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    RfsmKeeper *keeper = g_memdup2(&(RfsmKeeper){id, ends[0]}, sizeof *keeper);
    if (id < 0)
        g_clear_pointer(&keeper, dismiss);
    return keeper;
}

static size_t pack(GString *text, const char *const *strings)
{
    size_t count = 0;
    for (; strings[count]; count++)
        g_string_append_len(text, strings[count], (gssize)strlen(strings[count]) + 1);
    return count;
}

static bool send_job(const RfsmKeeper *keeper, const RfsmKeeperJob *job)
{
    RfsmKeeperHeader head = {.grace_ms = job->grace_ms};
    g_autoptr(GString) text = g_string_new(NULL);
    pack(text, RFSM_STRINGS(job->program, job->folder ? job->folder : ""));
    head.arguments = pack(text, (const char *const *)job->argv);
    head.variables = pack(text, (const char *const *)job->env);
    head.size = text->len;
    g_string_prepend_len(text, (const char *)&head, sizeof head);

    size_t size = job->stream_count * sizeof(int);
    RfsmKeeperStreams streams = {.space = {0}};
    streams.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&streams.header), job->streams, size);
    for (size_t at = 0; at < text->len;) {
        struct msghdr message = {.msg_iov = &(struct iovec){text->str + at, text->len - at},
                                 .msg_iovlen = 1,
                                 .msg_control = at ? NULL : &streams,
                                 .msg_controllen = at ? 0 : CMSG_SPACE(size)};
        ssize_t sent = sendmsg(keeper->line, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        at += MAX(sent, 0);
    }
    return true;
}

RfsmKeeper *rfsm_keeper_start(const RfsmKeeperJob *job)
{
    RfsmKeeper *keeper = NULL;
    /* One that was idle may have been killed since. */
    while ((keeper = take_idle()) && !send_job(keeper, job))
        dismiss(keeper);
    if (!keeper && (keeper = hire()) && !send_job(keeper, job))
        g_clear_pointer(&keeper, dismiss);
    return keeper;
}

void rfsm_keeper_cancel(RfsmKeeper *keeper)
{
    keeper->retired = true;
    shutdown(keeper->line, SHUT_WR);
}

RfsmKeeperReport rfsm_keeper_finish(RfsmKeeper *keeper)
{
    RfsmKeeperReport report;
    bool heard = read(keeper->line, &report, sizeof report) == sizeof report;
    if (!heard || keeper->retired) {
        dismiss(keeper);
    } else {
        G_LOCK(idle);
        g_queue_push_head(&idle, keeper);
        G_UNLOCK(idle);
    }
    return heard ? report : (RfsmKeeperReport){.signal = SIGKILL};
}

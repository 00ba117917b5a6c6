#include "adapters/process/keeper_child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* All of this runs in the fork of a threaded process: system calls only. */

enum { LINE = RFSM_KEEPER_STREAMS }; /* the descriptor of the socket to rfsm */

/* Keeps nothing of rfsm's open, and above all not its locks, which say that a run is live. The
 * descriptors below LINE are filled, so that no stream arrives where another must go. */
static bool arrange_descriptors(int line)
{
    for (int i = 0; i <= LINE; i++)
        if (i != line && dup3(line, i, O_CLOEXEC) < 0)
            return false;
    closefrom(LINE + 1);
    return true;
}

typedef struct Birth {
    const RfsmKeeperJob *job;
    RfsmKeeperReport report;
} Birth;

/* Shares the keeper's memory until the exec, which spares copying it. */
static int become(void *shared)
{
    Birth *birth = shared;
    const RfsmKeeperJob *job = birth->job;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int i = 0; i < job->stream_count; i++)
        dup2(job->streams[i], i);

    if (job->folder && chdir(job->folder) < 0) {
        birth->report.folder_errno = errno;
    } else {
        execve(job->program, job->argv, job->env);
        birth->report.start_errno = errno;
    }
    return 127;
}

/* Reaps orphans as they die, until the child does. Gives its wait status, or -1 if it must be
 * killed. */
static int await(pid_t child, int signals, int grace_ms)
{
    struct pollfd watched[] = {{signals, POLLIN}, {LINE, POLLIN}};
    int patience_ms = -1;
    for (;;) {
        int status = 0;
        for (pid_t dead; (dead = waitpid(-1, &status, WNOHANG)) > 0;)
            if (dead == child)
                return status;
        if (poll(watched, 2, patience_ms) == 0)
            return -1;
        struct signalfd_siginfo info;
        if (watched[0].revents && read(signals, &info, sizeof info) < 0)
            return -1;
        if (watched[1].revents) {
            kill(-child, SIGTERM);
            watched[1].fd = -1;
            patience_ms = grace_ms;
        }
        /* Each orphan that dies wakes the poll, and must not renew the grace for ever. */
        if (patience_ms > 0)
            patience_ms--;
    }
}

/* Gives how many were signalled. An unreaped child's id cannot have passed to another process. */
static int kill_children(void)
{
    int list = open("/proc/thread-self/children", O_RDONLY);
    if (list < 0)
        return 0;
    char text[4096];
    ssize_t length = read(list, text, sizeof text);
    close(list);
    int count = 0;
    pid_t id = 0;
    for (ssize_t i = 0; i < length; i++) {
        if (text[i] != ' ') {
            id = id * 10 + (text[i] - '0');
        } else {
            count += id > 0 && kill(id, SIGKILL) == 0;
            id = 0;
        }
    }
    return count;
}

/* Each death hands the next generation to us, whatever session it has moved to. */
static void end_descendants(pid_t group)
{
    if (waitpid(-1, NULL, WNOHANG) < 0)
        return;
    kill(-group, SIGKILL);
    for (int count; (count = kill_children()) > 0;)
        while (count-- > 0)
            waitpid(-1, NULL, 0);
}

static RfsmKeeperReport keep(const RfsmKeeperJob *job, int signals)
{
    static _Alignas(16) char stack[64 << 10];
    Birth birth = {job};
    pid_t child = clone(become, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &birth);
    if (child < 0)
        return (RfsmKeeperReport){.start_errno = errno};

    RfsmKeeperReport report = birth.report;
    int status = await(child, signals, job->grace_ms);
    if (status < 0) {
        kill(child, SIGKILL);
        report.signal = SIGKILL;
    } else if (WIFSIGNALED(status)) {
        report.signal = WTERMSIG(status);
    } else {
        report.status = WEXITSTATUS(status);
    }
    end_descendants(child);
    return report;
}

/* Points `count` places of `vector` at the next strings of *text. Gives the place after its end. */
static char **unpack(char **vector, size_t count, char **text)
{
    for (size_t i = 0; i < count; i++, *text += strlen(*text) + 1)
        vector[i] = *text;
    return vector + count + 1;
}

static bool serve(int signals)
{
    RfsmKeeperHeader sent;
    RfsmKeeperStreams streams;
    struct msghdr message = {.msg_iov = &(struct iovec){&sent, sizeof sent},
                             .msg_iovlen = 1,
                             .msg_control = &streams,
                             .msg_controllen = sizeof streams};
    if (recvmsg(LINE, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof sent ||
        message.msg_flags & MSG_CTRUNC)
        return false;
    RfsmKeeperJob job = {.grace_ms = sent.grace_ms};
    job.stream_count = (int)((streams.header.cmsg_len - CMSG_LEN(0)) / sizeof(int));
    memcpy(job.streams, CMSG_DATA(&streams.header), job.stream_count * sizeof(int));

    size_t places = sent.arguments + sent.variables + 5, size = places * sizeof(char *) + sent.size;
    char **names = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *text = names == MAP_FAILED ? NULL : (char *)(names + places);
    if (!text || recv(LINE, text, sent.size, MSG_WAITALL) != (ssize_t)sent.size)
        return false;
    char **argv = unpack(names, 2, &text), **env = unpack(argv, sent.arguments, &text);
    unpack(env, sent.variables, &text);
    job.program = names[0];
    job.folder = *names[1] ? names[1] : NULL;
    job.argv = argv;
    job.env = env;

    RfsmKeeperReport report = keep(&job, signals);
    closefrom(signals + 1);
    munmap(names, size);
    return write(LINE, &report, sizeof report) == sizeof report;
}

void rfsm_keeper_child_main(int line)
{
    /* Out of reach of what kills rfsm by its process group or its name. */
    setsid();
    prctl(PR_SET_NAME, "keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t deaths;
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    int signals = arrange_descriptors(line) ? signalfd(-1, &deaths, SFD_CLOEXEC) : -1;
    while (signals >= 0 && serve(signals))
        continue;
    _exit(0);
}

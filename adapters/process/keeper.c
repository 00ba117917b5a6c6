#include "adapters/process/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* All but rfsm_keeper_start() runs in the fork of a threaded process: system calls only. */

enum { LINE = RFSM_KEEPER_STREAMS }; /* the descriptor of the socket to rfsm */

/* Keeps nothing of rfsm's open but the job's streams. Above all not its locks, which say that a
 * run is live. */
static bool arrange_descriptors(const RfsmKeeperJob *job, int line)
{
    int moved[LINE + 1];
    for (int i = 0; i <= LINE; i++) {
        moved[i] = fcntl(i < job->stream_count ? job->streams[i] : line, F_DUPFD, LINE + 1);
        if (moved[i] < 0)
            return false;
    }
    for (int i = 0; i <= LINE; i++)
        if (dup3(moved[i], i, i < job->stream_count ? 0 : O_CLOEXEC) < 0)
            return false;
    closefrom(LINE + 1);
    return true;
}

typedef struct Birth {
    const RfsmKeeperJob *job;
    RfsmKeeperReport report;
} Birth;

/* Shares the keeper's memory until the exec, which spares copying it a second time. */
static int become(void *shared)
{
    Birth *birth = shared;
    const RfsmKeeperJob *job = birth->job;
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);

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

static RfsmKeeperReport keep(const RfsmKeeperJob *job)
{
    sigset_t deaths;
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    int signals = signalfd(-1, &deaths, SFD_CLOEXEC);
    static _Alignas(16) char stack[64 << 10];
    Birth birth = {job};
    pid_t child =
        signals < 0 ? -1
                    : clone(become, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &birth);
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

pid_t rfsm_keeper_start(const RfsmKeeperJob *job, int *line)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    /* The keeper never runs one of rfsm's signal handlers. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t keeper = _Fork();
    if (keeper == 0) {
        /* Out of reach of what kills rfsm by its process group or its name. */
        setsid();
        prctl(PR_SET_NAME, "keeper");
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        if (!arrange_descriptors(job, ends[1]))
            _exit(1);
        RfsmKeeperReport report = keep(job);
        _exit(write(LINE, &report, sizeof report) < 0);
    }
    int cause = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (keeper < 0)
        close(ends[0]);
    else
        *line = ends[0];
    errno = cause;
    return keeper;
}

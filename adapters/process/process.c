#include "adapters/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapters/process/capture.h"
#include "adapters/process/keeper.h"
#include "engine/base/interrupt.h"

enum { IN, OUT, ERR, REPORT, HOLD, LINE, CHANNELS };
enum { TICK_MS = 100, HEARTBEAT_TICKS = 50, CHUNK = 64 << 10, REPORT_LIMIT = 4096 };
enum { GRACE_MS = 500 };   /* after SIGTERM, for git and its like to drop their lock files */
enum { LAST_CHUNKS = 17 }; /* more than the largest pipe that a child can ask for */
enum { LAST_TERMINAL_CHUNKS = 256 }; /* which gives 4 kB at a time */

struct RfsmChild {
    const RfsmExec *exec;
    RfsmResult *result;
    pid_t keeper;
    int ours[CHANNELS];
    int theirs[RFSM_KEEPER_STREAMS]; /* held open, so a write to a dead child raises no SIGPIPE */
    RfsmCapture captures[RFSM_KEEPER_STREAMS];
    GString *line;
    GString *queue; /* what rfsm_child_send() has added */
    size_t sent;    /* of the input, then of the queue */
    bool input_closing, ending;
    RfsmError *refusal; /* from on_start */
};

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static void shut(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static void child_clear(RfsmChild *child)
{
    for (int i = 0; i < CHANNELS; i++)
        shut(&child->ours[i]);
    for (int i = 0; i < RFSM_KEEPER_STREAMS; i++)
        shut(&child->theirs[i]);
    while (child->keeper > 0 && waitpid(child->keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
    g_string_free(child->line, true);
    g_string_free(child->queue, true);
    g_clear_pointer(&child->refusal, rfsm_error_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmChild, child_clear)

static void end(RfsmChild *child, bool *why)
{
    if (child->ending)
        return;
    child->ending = *why = true;
    shutdown(child->ours[LINE], SHUT_WR);
}

static void deliver_line(RfsmChild *child)
{
    const RfsmExec *exec = child->exec;
    if (!child->result->ended &&
        !exec->on_line(child, child->line->str, child->line->len, exec->user))
        end(child, &child->result->ended);
    g_string_truncate(child->line, 0);
}

static void split_lines(RfsmChild *child, const char *bytes, size_t length)
{
    for (const char *stop = bytes + length; bytes < stop;) {
        const char *newline = memchr(bytes, '\n', stop - bytes);
        size_t size = (newline ? newline : stop) - bytes;
        size_t room = RFSM_LINE_LIMIT - 1 - child->line->len;
        child->result->cut |= size > room;
        g_string_append_len(child->line, bytes, (gssize)MIN(size, room));
        if (!newline)
            return;
        deliver_line(child);
        bytes = newline + 1;
    }
}

/* False once the pipe is empty. */
static bool drain(RfsmChild *child, int channel)
{
    char bytes[CHUNK];
    ssize_t length = read(child->ours[channel], bytes, sizeof bytes);
    if (length <= 0)
        return false;
    RfsmConsole *console = channel == REPORT ? NULL : child->exec->console;
    if (console && !rfsm_console_show(console, channel, bytes, length))
        end(child, &child->result->ended);
    if (channel == OUT && child->exec->on_line)
        split_lines(child, bytes, length);
    else
        rfsm_capture_add(&child->captures[channel], bytes, length);
    return true;
}

static size_t unsent(const RfsmChild *child)
{
    return child->exec->input_length + child->queue->len - child->sent;
}

static void feed(RfsmChild *child)
{
    size_t first = child->exec->input_length;
    ssize_t length =
        child->sent < first
            ? write(child->ours[IN], child->exec->input + child->sent, first - child->sent)
            : write(child->ours[IN], child->queue->str + (child->sent - first), unsent(child));
    if (length > 0)
        child->sent += length;
    if (!unsent(child)) {
        g_string_truncate(child->queue, 0);
        child->sent = first;
    }
}

void rfsm_child_send(RfsmChild *child, const char *bytes, size_t length)
{
    if (child->input_closing)
        return;
    g_autofree char *line =
        child->exec->relayed ? g_base64_encode((const guchar *)bytes, length) : NULL;
    if (line)
        g_string_append_printf(child->queue, "%s\n", line);
    else
        g_string_append_len(child->queue, bytes, (gssize)length);
}

void rfsm_child_close_input(RfsmChild *child)
{
    if (child->exec->relayed && !child->input_closing)
        g_string_append(child->queue, "-\n");
    child->input_closing = true;
}

/* The console's input, while the child has taken all before it; or -1. */
static int keyboard(const RfsmChild *child)
{
    const RfsmConsole *console = child->exec->console;
    return console && !child->input_closing && !unsent(child) ? console->input : -1;
}

static void pass_input(RfsmChild *child)
{
    char bytes[CHUNK];
    ssize_t length = rfsm_console_read(child->exec->console, bytes, sizeof bytes);
    if (length > 0)
        rfsm_child_send(child, bytes, length);
    else if (length == 0)
        rfsm_child_close_input(child);
}

static void release(RfsmChild *child)
{
    const char *report = child->result->report->str, *newline = strchr(report, '\n');
    if (child->ours[HOLD] < 0 || child->ending || !newline)
        return;
    g_autofree char *line = g_strndup(report, newline - report);
    if (child->exec->on_start(line, child->exec->context, &child->refusal))
        shut(&child->ours[HOLD]);
    else
        end(child, &child->result->ended);
}

/* Until the keeper reports. The pipes are never waited on: anything may hold their other end. */
static void pump(RfsmChild *child, int64_t started_ms, bool *interrupted)
{
    const RfsmExec *exec = child->exec;
    int64_t deadline_ms = exec->timeout_ms > 0 && exec->timeout_ms < INT64_MAX - started_ms
                              ? started_ms + exec->timeout_ms
                              : INT64_MAX;
    int64_t tick_ms = started_ms + TICK_MS;
    for (unsigned ticks = 0;;) {
        if (child->input_closing && !child->exec->relayed && !unsent(child))
            shut(&child->ours[IN]);
        struct pollfd watched[CHANNELS + 1] = {{unsent(child) ? child->ours[IN] : -1, POLLOUT},
                                               [CHANNELS] = {keyboard(child), POLLIN}};
        for (int i = OUT; i < CHANNELS; i++)
            watched[i] = (struct pollfd){i == HOLD ? -1 : child->ours[i], POLLIN};
        int64_t wake_ms = child->ending ? tick_ms : MIN(tick_ms, deadline_ms);
        int64_t wait_ms = wake_ms - now_ms();
        poll(watched, CHANNELS + 1, (int)MAX(wait_ms, 0));
        if (watched[LINE].revents)
            return;
        if (watched[IN].revents)
            feed(child);
        if (watched[CHANNELS].revents)
            pass_input(child);
        for (int i = OUT; i <= REPORT; i++)
            if (watched[i].revents)
                drain(child, i);
        release(child);

        int64_t now = now_ms();
        if (rfsm_interrupt_signal())
            end(child, interrupted);
        if (now >= deadline_ms)
            end(child, &child->result->timed_out);
        if (now >= tick_ms) {
            if (exec->on_tick && !child->ending && !exec->on_tick(child, exec->user))
                end(child, &child->result->ended);
            if (exec->console)
                rfsm_console_resize(exec->console);
            if (child->exec->relayed && ++ticks % HEARTBEAT_TICKS == 0)
                g_string_append_c(child->queue, '\n');
            tick_ms = now_ms() + TICK_MS;
        }
    }
}

static bool open_pipe(RfsmChild *child, int channel)
{
    const RfsmConsole *console = child->exec->console;
    bool inward = channel == IN || channel == HOLD;
    int ends[2];
    if (console && console->terminal && channel <= OUT) {
        ends[inward] = fcntl(console->outer, F_DUPFD_CLOEXEC, 0);
        ends[!inward] = fcntl(console->inner, F_DUPFD_CLOEXEC, 0);
    } else if (pipe2(ends, O_CLOEXEC) < 0) {
        return false;
    }
    child->ours[channel] = ends[inward];
    child->theirs[channel] = ends[!inward];
    return child->theirs[channel] >= 0 && fcntl(child->ours[channel], F_SETFL, O_NONBLOCK) == 0;
}

static bool open_streams(RfsmChild *child)
{
    const RfsmExec *exec = child->exec;
    bool fed = exec->input || exec->converse;
    if (!fed)
        child->theirs[IN] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return (fed ? open_pipe(child, IN) : child->theirs[IN] >= 0) && open_pipe(child, OUT) &&
           (exec->merge || open_pipe(child, ERR)) && (!exec->reports || open_pipe(child, REPORT)) &&
           (!exec->on_start || open_pipe(child, HOLD));
}

static bool start(RfsmChild *child, RfsmError **err)
{
    const RfsmExec *exec = child->exec;
    g_auto(GStrv) env = rfsm_environment_add(g_new0(char *, 1), exec->env);
    const char *name = exec->argv[0];
    g_autofree char *program =
        strchr(name, '/') ? g_strdup(name) : rfsm_process_find(name, g_environ_getenv(env, "PATH"));
    if (!program)
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "install it, or add its folder to PATH",
                         "cannot start %s: it is not on PATH", name);
    if (!open_streams(child))
        return rfsm_fail_errno(err, "cannot start %s", name);
    const int *theirs = child->theirs;
    RfsmKeeperJob job = {
        .program = program,
        .argv = (char *const *)exec->argv,
        .env = env,
        .folder = exec->folder,
        .streams = {theirs[IN], theirs[OUT], theirs[exec->merge ? OUT : ERR], theirs[REPORT],
                    theirs[HOLD]},
        .stream_count = REPORT + exec->reports + (exec->on_start != NULL),
        .grace_ms = MAX(exec->grace_ms, GRACE_MS),
    };
    child->keeper = rfsm_keeper_start(&job, &child->ours[LINE]);
    return child->keeper > 0 || rfsm_fail_errno(err, "cannot start %s", name);
}

static bool collect(RfsmChild *child, RfsmError **err)
{
    const RfsmExec *exec = child->exec;
    RfsmResult *result = child->result;
    RfsmKeeperReport report;
    if (read(child->ours[LINE], &report, sizeof report) != sizeof report)
        report = (RfsmKeeperReport){.signal = SIGKILL};
    result->signalled = report.signal != 0;
    result->status = report.signal ? 128 + report.signal : report.status;
    int chunks = exec->console ? LAST_TERMINAL_CHUNKS : LAST_CHUNKS;
    for (int i = OUT; i <= REPORT; i++)
        for (int n = 0; n < chunks && child->ours[i] >= 0 && drain(child, i); n++)
            continue;
    if (child->line->len)
        deliver_line(child);
    result->cut |= rfsm_capture_finish(&child->captures[OUT]);
    result->cut |= rfsm_capture_finish(&child->captures[ERR]);

    if ((errno = report.folder_errno))
        return rfsm_fail_errno(err, "cannot start %s in %s", exec->argv[0], exec->folder);
    if ((errno = report.start_errno))
        return rfsm_fail_errno(err, "cannot start %s", exec->argv[0]);
    return !child->refusal || rfsm_error_pass(err, &child->refusal);
}

bool rfsm_process_run(const RfsmExec *exec, RfsmResult *result, RfsmError **err)
{
    rfsm_result_init(result);
    if (!exec->argv || !exec->argv[0])
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "a command names no program");
    g_auto(RfsmChild) child = {
        .exec = exec,
        .result = result,
        .ours = {-1, -1, -1, -1, -1, -1},
        .theirs = {-1, -1, -1, -1, -1},
        .captures = {[OUT] = {result->out, exec->keep},
                     [ERR] = {result->err, exec->keep},
                     [REPORT] = {result->report, REPORT_LIMIT}},
        .line = g_string_new(NULL),
        .queue = g_string_new(NULL),
        .input_closing = !exec->converse,
    };
    int64_t started_ms = now_ms();
    if (!rfsm_interrupt_check(err) || !start(&child, err))
        return false;
    bool interrupted = false;
    if (exec->console)
        rfsm_console_take(exec->console);
    if (exec->console && exec->console->input < 0)
        rfsm_child_close_input(&child);
    pump(&child, started_ms, &interrupted);
    result->elapsed_ms = now_ms() - started_ms;
    bool collected = collect(&child, err);
    if (exec->console)
        rfsm_console_give_back(exec->console);
    if (!collected)
        return false;
    /* The flag may have been cleared since, but the result is still that of a killed child. */
    return !interrupted || (rfsm_interrupt_check(err) &&
                            rfsm_fail(err, RFSM_ERROR_INTERRUPTED, NULL, "interrupted"));
}

static void leave_session(void *unused G_GNUC_UNUSED)
{
    setsid();
}

bool rfsm_process_detach(RfsmTexts argv, const char *log_path, RfsmError **err)
{
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        return rfsm_fail_errno(err, "cannot write %s", log_path);
    g_autoptr(GError) cause = NULL;
    bool started = g_spawn_async_with_fds(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH,
                                          leave_session, NULL, NULL, -1, log, log, &cause);
    close(log);
    return started || rfsm_fail(err, RFSM_ERROR_IO, NULL, "%s", cause->message);
}

static bool is_program(const char *path)
{
    return access(path, X_OK) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

char *rfsm_process_find(const char *name, const char *path)
{
    if (strchr(name, '/'))
        return is_program(name) ? g_canonicalize_filename(name, NULL) : NULL;
    if (!path)
        path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : RFSM_SYSTEM_PATH, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *program = g_build_filename(*folder, name, NULL);
        if (g_path_is_absolute(*folder) && is_program(program))
            return g_steal_pointer(&program);
    }
    return NULL;
}

#define SELF "/proc/self/exe"
#define GONE " (deleted)"

char *rfsm_process_self(void)
{
    g_autofree char *path = g_file_read_link(SELF, NULL);
    return path && !g_str_has_suffix(path, GONE) ? g_steal_pointer(&path) : g_strdup(SELF);
}

char *rfsm_process_installed(void)
{
    g_autofree char *path = g_file_read_link(SELF, NULL);
    if (path && g_str_has_suffix(path, GONE))
        path[strlen(path) - strlen(GONE)] = '\0';
    return path && is_program(path) ? g_steal_pointer(&path) : NULL;
}

GStrv rfsm_environment_add(GStrv env, RfsmTexts entries)
{
    RFSM_EACH (entry, entries) {
        g_auto(GStrv) pair = g_strsplit(entry, "=", 2);
        if (pair[0] && pair[1])
            env = g_environ_setenv(env, pair[0], pair[1], true);
    }
    return env;
}

void rfsm_result_init(RfsmResult *result)
{
    *result = (RfsmResult){
        .out = g_string_new(NULL), .err = g_string_new(NULL), .report = g_string_new(NULL)};
}

void rfsm_result_clear(RfsmResult *result)
{
    GString *texts[] = {result->out, result->err, result->report};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i])
            g_string_free(texts[i], true);
    *result = (RfsmResult){0};
}

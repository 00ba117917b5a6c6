#include "adapters/process/console.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/base/file.h"
#include "engine/base/interrupt.h"

/* In UTF-8, LEAD begins each control character from 0x80 to 0x9f. */
enum { ENQUIRY = 0x05, ESCAPE = 0x1b, LEAD = 0xc2 };

bool rfsm_console_is_at_terminal(void)
{
    pid_t front = tcgetpgrp(STDIN_FILENO);
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && (front < 0 || front == getpgrp());
}

static void close_terminal(RfsmConsole *console)
{
    rfsm_file_close(&console->outer);
    rfsm_file_close(&console->inner);
}

static bool open_terminal(RfsmConsole *console)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    char name[64];
    return (console->outer = posix_openpt(flags)) >= 0 && unlockpt(console->outer) == 0 &&
           ptsname_r(console->outer, name, sizeof name) == 0 &&
           (console->inner = open(name, flags)) >= 0 &&
           tcgetattr(STDIN_FILENO, &console->modes) == 0 &&
           tcsetattr(console->inner, TCSANOW, &console->modes) == 0;
}

RfsmConsole *rfsm_console_open(RfsmPool *pool, bool terminal, RfsmError **err)
{
    RfsmConsole *console = RFSM_NEW(pool, RfsmConsole, STDIN_FILENO, terminal,
                                    terminal && isatty(STDERR_FILENO), -1, -1);
    RFSM_KEEP(pool, console, close_terminal);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        console->screens[stream].is_terminal = isatty(stream);
    if (terminal && !open_terminal(console))
        return RFSM_NULL(rfsm_fail_errno(err, "cannot open a terminal"));
    /* A pager at the end of the pipe needs the keys. */
    if (!terminal && isatty(STDIN_FILENO))
        console->input = -1;
    rfsm_console_resize(console);
    return console;
}

void rfsm_console_take(RfsmConsole *console)
{
    if (!console->terminal)
        return;
    struct termios raw = console->modes;
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

void rfsm_console_give_back(RfsmConsole *console)
{
    if (!console->terminal)
        return;
    /* What the terminal answers to the child's last queries must not reach the user's shell. */
    tcdrain(STDOUT_FILENO);
    g_usleep(50 * 1000);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &console->modes);
}

void rfsm_console_resize(const RfsmConsole *console)
{
    struct winsize size;
    if (console->terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(console->outer, TIOCSWINSZ, &size);
}

/* Until a program has the terminal, as while services start, nobody else would heed Ctrl-C. */
static bool is_unheeded(const RfsmConsole *console, const char *bytes, size_t length)
{
    struct termios modes;
    return tcgetpgrp(console->outer) <= 0 && tcgetattr(console->inner, &modes) == 0 &&
           modes.c_lflag & ISIG && memchr(bytes, modes.c_cc[VINTR], length);
}

ssize_t rfsm_console_read(const RfsmConsole *console, char *bytes, size_t size)
{
    ssize_t length = read(console->input, bytes, size);
    if (length < 0 && (errno == EINTR || errno == EAGAIN))
        return -1;
    if (console->terminal && (length <= 0 || is_unheeded(console, bytes, length)))
        rfsm_interrupt_raise(length <= 0 ? SIGHUP : SIGINT);
    return MAX(length, 0);
}

/* Whether the byte after a held one makes both something to drop. */
static bool begins_string(struct RfsmScreen *screen, guchar held, guchar byte)
{
    if (held == LEAD)
        return byte >= 0x80 && byte <= 0x9f;
    screen->in_string = byte && strchr("]PX^_k", byte);
    /* A terminal passes over these, and would then join the escape to what follows. */
    if (byte < ' ' || byte >= 0x7f)
        screen->held = ESCAPE;
    return screen->in_string || screen->held || byte == '\\';
}

/* Drops the control strings, with which a program sets and reads the clipboard and the title, and
 * has a terminal answer with text of its choosing. Colours and cursor movements stay. */
static void defuse(struct RfsmScreen *screen, const char *bytes, size_t length, GString *out)
{
    for (size_t i = 0; i < length; i++) {
        guchar byte = bytes[i], held = screen->held;
        screen->held = 0;
        if (held && begins_string(screen, held, byte))
            continue;
        if (held)
            g_string_append_c(out, (char)held);
        if (screen->in_string && byte != ESCAPE && byte != '\n') {
            screen->in_string = byte != '\a';
            continue;
        }
        screen->in_string = false;
        if (byte == ESCAPE || byte == LEAD)
            screen->held = (char)byte;
        else if (byte != ENQUIRY)
            g_string_append_c(out, (char)byte);
    }
}

static bool write_all(int stream, const char *bytes, size_t length)
{
    while (length && !rfsm_interrupt_signal()) {
        ssize_t written = write(stream, bytes, length);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){stream, POLLOUT}, 1, 100);
        else if (written < 0 && errno != EINTR)
            return false;
        bytes += MAX(written, 0);
        length -= MAX(written, 0);
    }
    return true;
}

bool rfsm_console_show(RfsmConsole *console, int stream, const char *bytes, size_t length)
{
    if (stream == STDERR_FILENO && console->hush) {
        const char *mark =
            console->hushed ? bytes : memmem(bytes, length, console->hush, strlen(console->hush));
        console->hushed = mark != NULL;
        length = mark ? (size_t)(mark - bytes) : length;
    }
    struct RfsmScreen *screen = &console->screens[stream];
    if (!screen->is_terminal)
        return write_all(stream, bytes, length);
    g_autoptr(GString) shown = g_string_sized_new(length);
    defuse(screen, bytes, length, shown);
    return write_all(stream, shown->str, shown->len);
}

#pragma once
/* This process's standard streams, relayed to and from a child. The child never holds them: it gets
 * pipes, or a terminal of its own. So it cannot type into the user's, or reopen a file. */

#include <sys/types.h>
#include <termios.h>

#include "engine/base/pool.h"

typedef struct RfsmConsole {
    int input;        /* to poll, or -1 */
    bool terminal;    /* the child's input and output are one */
    bool merged;      /* and its errors belong there too */
    int outer, inner; /* that terminal's two ends */
    const char *hush; /* from this text on, standard error is not shown; or NULL */

    /* Private. */
    struct termios modes;
    bool hushed;
    struct RfsmScreen {
        bool is_terminal;
        char held; /* a byte that may begin a control string */
        bool in_string;
    } screens[3];
} RfsmConsole;

/* Whether input and output are a terminal, in whose foreground this process is. */
bool rfsm_console_is_at_terminal(void);

/* With no `terminal` for the child, one of ours is not read. */
RfsmConsole *rfsm_console_open(RfsmPool *pool, bool terminal, RfsmError **err);

/* The rest is for the spawner. Between these two, keys go to the child as they are typed. */
void rfsm_console_take(RfsmConsole *console);
void rfsm_console_give_back(RfsmConsole *console);

void rfsm_console_resize(const RfsmConsole *console);

/* 0 at the end, and -1 if there is nothing yet. */
ssize_t rfsm_console_read(const RfsmConsole *console, char *bytes, size_t size);

/* To descriptor 1 or 2. False once nobody reads it. */
bool rfsm_console_show(RfsmConsole *console, int stream, const char *bytes, size_t length);

/* The stdio transport: one message to a line. */
#include "tools/mcp/threads.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "engine/base/interrupt.h"

enum { GLANCE_MS = 200 };

static const RfsmMcpOutlet output = {.fd = STDOUT_FILENO};

static void take_line(RfsmMcpSession *session, RfsmMcpThreads *threads, const GString *line)
{
    g_autoptr(cJSON) reply = NULL;
    g_autoptr(cJSON) message = NULL;
    if (line->len > RFSM_MCP_MAX_MESSAGE)
        reply = rfsm_mcp_refusal(NULL, RFSM_RPC_INVALID_REQUEST, "the message is over 4 MiB");
    else if (strspn(line->str, " \t\r") < line->len)
        message = rfsm_mcp_parse(line->str, line->len, &reply);

    if (rfsm_mcp_is_call(message))
        rfsm_mcp_threads_call(threads, session, g_steal_pointer(&message), output);
    else if (message)
        reply = rfsm_mcp_session_receive(session, message);
    if (reply)
        rfsm_mcp_send(output, reply);
}

static bool read_lines(RfsmMcpSession *session, RfsmMcpThreads *threads, RfsmError **err)
{
    g_autoptr(GString) line = g_string_new(NULL);
    char buffer[1 << 16];
    while (!rfsm_interrupt_signal()) {
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, GLANCE_MS) <= 0)
            continue;
        ssize_t count = read(STDIN_FILENO, buffer, sizeof buffer);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return rfsm_fail_errno(err, "cannot read standard input");
        if (count == 0) {
            take_line(session, threads, line);
            break;
        }
        for (ssize_t i = 0; i < count; i++) {
            if (buffer[i] == '\n') {
                take_line(session, threads, line);
                g_string_truncate(line, 0);
            } else if (line->len <= RFSM_MCP_MAX_MESSAGE) {
                g_string_append_c(line, buffer[i]);
            }
        }
    }
    return true;
}

bool rfsm_mcp_serve_stdio(const RfsmMcpServer *server, RfsmError **err)
{
    g_autoptr(RfsmMcpSession) session = rfsm_mcp_session_new(server);
    g_autoptr(RfsmMcpThreads) threads = rfsm_mcp_threads_new();
    bool ok = read_lines(session, threads, err);
    /* Calls that came before the end of the input still get their answers. */
    rfsm_mcp_session_close(session);
    return ok;
}

#include "states/agents/validation.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "engine/base/file.h"
#include "states/workspace/workspace.h"

enum { MESSAGE_LIMIT = 64 << 10, MAX_RUNS = 50, PATIENCE_S = 5 };

typedef struct Server {
    RfsmCall *call;
    const char *place;
    int listener;
    GThread *thread;
    int stopping; /* atomic */
} Server;

/* The two messages that are about a run. */
typedef RfsmPlanCommand Request;
static const RfsmField RFSM_TABLE(Request)[] = {RFSM_OPTIONAL(Request, argv, TEXTS, NULL), {0}};

typedef RfsmCommandNote Reply;
static const RfsmField RFSM_TABLE(Reply)[] = {
    RFSM_KEY(Reply, ok, BOOL, NULL),
    RFSM_KEY(Reply, exit, INT, NULL),
    RFSM_KEY(Reply, timed_out, BOOL, NULL),
    RFSM_KEY(Reply, output, TEXT, NULL),
    {0},
};

/* Of a plan that has a target. */
static RfsmTexts allowlist(const RfsmPlan *plan)
{
    const RfsmContainer *container = rfsm_role_container(plan, true);
    return plan->target->allow || !container ? plan->target->allow : container->allow;
}

/* A socket that keeps messages whole, bound or connected in `place`. That path may be longer than
 * an address can be, so it is reached through a descriptor. */
static int open_socket(const char *place, bool listening, RfsmError **err)
{
    RFSM_AUTO_FD folder = open(place, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int line = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", folder);
    const struct sockaddr *plain = (const struct sockaddr *)&address;
    bool ok = folder >= 0 && line >= 0 &&
              (listening ? bind(line, plain, sizeof address) == 0 && listen(line, 8) == 0
                         : connect(line, plain, sizeof address) == 0);
    if (ok)
        return line;
    rfsm_fail_errno(err, "cannot open the socket for validation runs in %s", place);
    rfsm_file_close(&line);
    return -1;
}

static void transmit(int line, const cJSON *message)
{
    g_autofree char *text = rfsm_json_canonical(message);
    send(line, text, strlen(text), MSG_NOSIGNAL);
}

static cJSON *receive(int line, RfsmError **err)
{
    g_autofree char *text = g_malloc(MESSAGE_LIMIT);
    ssize_t length = recv(line, text, MESSAGE_LIMIT, MSG_TRUNC);
    if (length > 0 && length <= MESSAGE_LIMIT)
        return rfsm_json_parse(text, length, err);
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_IO, NULL,
                               "the message about a validation run was %s",
                               length > 0 ? "too long" : "lost"));
}

static const RfsmCommandNote *validate(Server *server, RfsmTexts argv, RfsmError **err)
{
    RfsmCall *call = server->call;
    g_autofree char *line = rfsm_texts_join(argv, " ");
    g_autofree char *run = rfsm_secrets_mask(line, -1);
    const RfsmPlanCommand command = {run, run, argv, .required = true},
                          *commands[] = {&command, NULL};
    g_auto(GStrv) admitted = rfsm_role_admit(rfsm_call_plan(call), &command, true, err);
    int done = 0;
    RFSM_EACH (note, RFSM_CALL_NOTES(call, RfsmCommandNote))
        done += note->purpose == RFSM_PURPOSE_VALIDATION;
    if (!admitted ||
        (done >= MAX_RUNS && !rfsm_fail(err, RFSM_ERROR_LIMIT, "finish your turn",
                                        "a round has at most %d validation runs", MAX_RUNS)))
        return NULL;

    g_autofree char *tree = rfsm_workspace_snapshot(call, NULL, NULL, err);
    g_autoptr(RfsmWorkspace) workspace =
        tree ? rfsm_workspace_clean(call, tree, RFSM_USE_READ, err) : NULL;
    RfsmSeries series = {call, RFSM_PURPOSE_VALIDATION, commands,
                         tree, .first = done,           .stop = &server->stopping};
    RfsmCommandNotes notes = workspace ? rfsm_workspace_run(workspace, &series, err) : NULL;
    return notes ? notes[0] : NULL;
}

static cJSON *answer(Server *server, int line, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    cJSON *json = rfsm_pool_json(pool, receive(line, err));
    bool valid = json && rfsm_fields_check(RFSM_FORM(Request), json, NULL, err);
    const Request *request = valid ? RFSM_READ(pool, Request, json, err) : NULL;
    if (!request)
        return NULL;
    if (request->argv)
        return RFSM_WRITE(Reply, validate(server, request->argv, err));
    cJSON *reply = cJSON_CreateObject();
    rfsm_json_put(reply, "allow", rfsm_json_from_strv(allowlist(rfsm_call_plan(server->call))));
    return reply;
}

static void *serve(void *data)
{
    Server *server = data;
    while (!g_atomic_int_get(&server->stopping)) {
        RFSM_AUTO_FD line = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        if (line < 0 && errno == EINTR)
            continue;
        if (line < 0)
            break;
        setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){PATIENCE_S},
                   sizeof(struct timeval));
        g_autoptr(RfsmError) error = NULL;
        g_autoptr(cJSON) reply = answer(server, line, &error);
        if (!reply) {
            reply = cJSON_CreateObject();
            RfsmStoredError stored = rfsm_stored_error(error);
            rfsm_json_put(reply, "error", RFSM_WRITE(RfsmStoredError, &stored));
        }
        transmit(line, reply);
    }
    return NULL;
}

static bool write_starter(const char *place, RfsmError **err)
{
    g_autofree char *self = rfsm_process_installed();
    g_autofree char *program = g_shell_quote(self ? self : "rfsm");
    g_autofree char *script =
        g_strdup_printf("#!/bin/sh\nexec %s mcp validation \"${0%%/*}\"\n", program);
    g_autofree char *path = g_build_filename(place, "serve", NULL);
    return rfsm_file_write(path, script, -1, 0700, err);
}

static void stop(Server *server)
{
    if (server->thread) {
        g_atomic_int_set(&server->stopping, true);
        shutdown(server->listener, SHUT_RDWR);
        g_thread_join(server->thread);
        close(server->listener);
    }
    rfsm_file_remove(server->place, NULL);
}

bool rfsm_validation_start(RfsmPool *pool, RfsmCall *call, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    if (!rfsm_role_is_on_target(plan, RFSM_ROLE_TESTS) ||
        rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER) || !RFSM_COUNT(allowlist(plan)))
        return true;
    const char *place = rfsm_pool_printf(pool, "%s/validation", rfsm_call_folder(call));
    Server *server = RFSM_KEEP(pool, RFSM_NEW(pool, Server, call, place), stop);
    if (!rfsm_file_remove(place, err) || !write_starter(place, err) ||
        (server->listener = open_socket(place, true, err)) < 0)
        return false;
    server->thread = g_thread_new("validation", serve, server);
    return true;
}

void rfsm_validation_offer(const char *folder, RfsmSandbox *sandbox, cJSON *servers)
{
    g_autofree char *place = g_build_filename(folder, "validation", NULL);
    g_autofree char *starter = g_build_filename(place, "serve", NULL);
    g_autofree char *self = rfsm_process_installed();
    if (!self || !g_file_test(starter, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *programs = g_path_get_dirname(self);
    rfsm_sandbox_lend_folder(sandbox, programs);
    rfsm_sandbox_lend_program(sandbox, self);
    rfsm_sandbox_bind(sandbox, place, NULL, RFSM_READ_ONLY);
    rfsm_sandbox_setenv(sandbox, "RFSM_VALIDATION_SERVER", starter);
    if (servers)
        rfsm_json_put_text(rfsm_json_put(servers, "validation", cJSON_CreateObject()), "command",
                           starter);
}

cJSON *rfsm_validation_ask(const char *place, const cJSON *request, RfsmError **err)
{
    RFSM_AUTO_FD line = open_socket(place, false, err);
    if (line < 0)
        return NULL;
    transmit(line, request);
    g_autoptr(cJSON) reply = receive(line, err);
    const cJSON *error = rfsm_json_get(reply, "error");
    if (!error)
        return g_steal_pointer(&reply);
    return RFSM_NULL(rfsm_fail(
        err, rfsm_json_is(error, "code", "refused") ? RFSM_ERROR_REFUSED : RFSM_ERROR_UNAVAILABLE,
        NULL, "%s", rfsm_json_text_or(error, "message", "")));
}

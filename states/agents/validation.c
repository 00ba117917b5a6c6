#include "states/agents/validation.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/commands/executor.h"
#include "states/record/traits.h"
#include "states/workspace/workspace.h"

enum { MESSAGE_LIMIT = 64 << 10, MAX_RUNS = 50, PATIENCE_S = 5 };
enum { LINE_BYTES = 4000, OUTPUT_BYTES = 16 << 10 };

const RfsmField RFSM_TABLE(RfsmValidationTerms)[] = {
    RFSM_KEY(RfsmValidationTerms, reviews, BOOL, NULL),
    RFSM_KEY(RfsmValidationTerms, tests, BOOL, NULL),
    RFSM_KEY(RfsmValidationTerms, commands, BOOL, NULL),
    RFSM_OPTIONAL(RfsmValidationTerms, allow, TEXTS, NULL),
    {0},
};

typedef struct Server {
    RfsmCall *call;
    const char *place;
    RfsmValidationTerms terms;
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

static RfsmValidationTerms terms_of(RfsmCall *call)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    bool away = rfsm_role_is_on_target(plan, RFSM_ROLE_TESTS);
    const RfsmContainer *container = rfsm_role_container(plan, away);
    RfsmTexts allow = away ? plan->target->allow : plan->sandbox.allow;
    if (!allow && container)
        allow = container->allow;
    const RfsmStep *step = rfsm_call_step(call);
    if (!(step->action->traits & RFSM_TRAIT_JUDGES_CRITERIA) &&
        !rfsm_json_true(step->params, "validate")) {
        bool apart = away && !rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER) &&
                     step->action->traits & RFSM_TRAIT_CALLS_WRITER;
        return (RfsmValidationTerms){.commands = apart && RFSM_COUNT(allow) > 0, .allow = allow};
    }
    return (RfsmValidationTerms){true, RFSM_COUNT(plan->tests) > 0, rfsm_role_is_confined(plan),
                                 allow};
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

static const RfsmPlanCommand *const *choose_commands(RfsmPool *pool, const Server *server,
                                                     RfsmTexts argv, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(server->call);
    const RfsmPlanCommand *const *commands = NULL;
    if (!*argv) {
        RFSM_EACH (test, server->terms.tests ? plan->tests : NULL) {
            RfsmPlanCommand *offline = RFSM_COPY(pool, RfsmPlanCommand, test);
            offline->network = (RfsmMaybeBool){0};
            offline->hosts = NULL;
            RFSM_APPEND(pool, commands, offline);
        }
        if (!commands)
            rfsm_fail(err, RFSM_ERROR_REFUSED, NULL, "name the command to run in `argv`");
        return commands;
    }
    if (!server->terms.commands)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                                   "with the sandbox off, only the project's tests can be run"));
    g_autofree char *line = rfsm_texts_join(argv, " ");
    const char *run = rfsm_pool_text(pool, rfsm_secrets_excerpt(line, -1, LINE_BYTES));
    const RfsmPlanCommand *own = RFSM_NEW(pool, RfsmPlanCommand, run, run, argv, .required = true);
    g_auto(GStrv) admitted =
        rfsm_role_admit(plan, own, rfsm_role_is_on_target(plan, RFSM_ROLE_TESTS), err);
    return admitted ? RFSM_APPEND(pool, commands, own) : NULL;
}

static char *ready_candidate(RfsmCall *call, RfsmError **err)
{
    g_autofree char *tree = rfsm_workspace_candidate(call, err);
    bool ok = true;
    if (!tree || !rfsm_workspace_set_up(call, tree, &ok, err))
        return NULL;
    return ok ? g_steal_pointer(&tree)
              : RFSM_NULL(rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                                    "the project's set-up fails on this change"));
}

static RfsmCommandNotes run_in_copy(RfsmPool *pool, const RfsmSeries *series, bool own,
                                    RfsmError **err)
{
    RfsmCall *call = series->call;
    g_autoptr(RfsmWorkspace) copy = rfsm_workspace_clean(call, series->tree, RFSM_USE_WRITE, err);
    if (!copy)
        return NULL;
    RfsmPlan plan = *rfsm_call_plan(call);
    if (own)
        rfsm_role_seal_shared(pool, &plan);
    else
        plan.tests = series->commands; /* so they see the `copy:` files */
    /* On a target, a side of its own also keeps a command from the objects that hold those files.
     */
    RfsmSandboxSpec spec = rfsm_workspace_spec(call, copy, RFSM_ROLE_TESTS);
    spec.plan = &plan;
    spec.side = own ? "validation" : NULL;
    return rfsm_series_run(series, &spec, err);
}

/* The tests as one reply, which fits in a message however many commands they have. */
static const Reply *sum_up(RfsmPool *pool, RfsmCommandNotes notes)
{
    const RfsmCommandNote *failure = rfsm_series_failure(notes);
    Reply reply = failure ? *failure : (Reply){.ok = true};
    g_autoptr(GString) all = g_string_new(NULL);
    RFSM_EACH (note, notes) {
        g_autofree char *what = rfsm_executor_describe(note);
        g_autofree char *output =
            rfsm_text_excerpt(note->output, -1, OUTPUT_BYTES / RFSM_COUNT(notes));
        g_string_append_printf(all, "%s%s:\n%s\n", what, note->required ? "" : " (optional)",
                               output);
    }
    reply.output = rfsm_pool_text(pool, rfsm_text_excerpt(all->str, -1, MESSAGE_LIMIT / 3));
    return RFSM_COPY(pool, Reply, &reply);
}

static const Reply *validate(RfsmPool *pool, Server *server, RfsmTexts argv, RfsmError **err)
{
    RfsmCall *call = server->call;
    RfsmSeries series = {call, RFSM_PURPOSE_VALIDATION, choose_commands(pool, server, argv, err),
                         .first = (int)RFSM_COUNT(RFSM_CALL_NOTES(call, RfsmCommandNote)),
                         .stop = &server->stopping};
    if (!series.commands)
        return NULL;
    if (series.first >= MAX_RUNS)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, NULL,
                                   "a step may run at most %d commands: finish your turn",
                                   MAX_RUNS));
    series.tree = rfsm_pool_text(pool, server->terms.reviews
                                           ? ready_candidate(call, err)
                                           : rfsm_workspace_snapshot(call, NULL, NULL, err));
    RfsmCommandNotes notes = series.tree ? run_in_copy(pool, &series, *argv != NULL, err) : NULL;
    if (!notes)
        return NULL;
    return *argv ? notes[0] : sum_up(pool, notes);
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
        return RFSM_WRITE(Reply, validate(pool, server, request->argv, err));
    return RFSM_WRITE(RfsmValidationTerms, &server->terms);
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

static bool write_starter(const char *place, const char *self, RfsmError **err)
{
    g_autofree char *program = g_shell_quote(self);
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

static const char *place_of(const RfsmCall *call)
{
    return rfsm_pool_printf(rfsm_call_pool(call), "%s/validation-%s", rfsm_call_folder(call),
                            rfsm_call_key(call));
}

bool rfsm_validation_start(RfsmPool *pool, RfsmCall *call, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    const char *place = place_of(call);
    RfsmValidationTerms terms = terms_of(call);
    g_autofree char *self = rfsm_process_installed();
    if (!rfsm_file_remove(place, err))
        return false;
    /* Within the project, the checkout would supply the program. */
    if (!(terms.tests || terms.commands) || !self ||
        (plan->sandbox.enabled && rfsm_path_is_within(self, plan->project.root)))
        return true;
    Server *server = RFSM_KEEP(pool, RFSM_NEW(pool, Server, call, place, terms), stop);
    if (!write_starter(place, self, err) || (server->listener = open_socket(place, true, err)) < 0)
        return false;
    server->thread = g_thread_new("validation", serve, server);
    return true;
}

const char *rfsm_validation_place(const RfsmCall *call)
{
    const char *place = place_of(call);
    return g_file_test(place, G_FILE_TEST_EXISTS) ? place : NULL;
}

void rfsm_validation_offer(const char *place, RfsmSandbox *sandbox, cJSON *servers)
{
    g_autofree char *starter = g_build_filename(place, "serve", NULL);
    g_autofree char *self = rfsm_process_installed();
    if (!self)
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

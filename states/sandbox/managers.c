#include "states/sandbox/managers.h"

#include <sys/stat.h>
#include <time.h>

#include "engine/base/file.h"
#include "states/sandbox/reach.h"

enum { FRESH_SECONDS = 7 * 24 * 60 * 60, PATIENCE_MS = 25 * 1000 };

#define NODE "echo {} > package.json && "

static const struct Manager {
    const char *name;
    const char *sign; /* in a command, or among the files of the project's folder */
    const char *errand;
} managers[] = {
    {"npm", "np[mx]|package\\.json", "npm pack ms"},
    {"yarn", "yarn", NODE "yarn add ms"},
    {"pnpm", "pnp[mx]", NODE "pnpm add ms"},
    {"bun", "bunx?", NODE "bun add ms"},
    {"pip",
     "pip3?|pipx|pipenv|Pipfile|poetry|pdm|pyproject\\.toml|setup\\.py|requirements[\\w-]*\\.txt",
     "python3 -m pip download --no-deps six || { python3 -m venv v && v/bin/pip download --no-deps "
     "six; }"},
    {"uv", "uvx?", "uv init --bare --name a && uv add --no-sync six"},
    {"cargo", "cargo", "cargo init --name a --vcs none && cargo add itoa && cargo fetch"},
    {"go", "go", "go mod init a && go get golang.org/x/sync@v0.1.0"},
    {"gem", "gem|bundle|Gemfile", "bundle init && BUNDLE_PATH=v bundle add rake; gem fetch rake"},
};

typedef struct Question {
    RfsmPool *pool;
    const RfsmPlan *plan;
    const char *programs;
} Question;

void rfsm_managers_keep(const char *folder, RfsmTexts hosts)
{
    rfsm_file_make_folder(folder, NULL);
    RFSM_EACH (host, hosts) {
        g_autofree char *path = g_build_filename(folder, host, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            rfsm_file_write(path, "", 0, 0600, NULL);
    }
}

static bool goes_on(RfsmChild *child G_GNUC_UNUSED, void *stop)
{
    return !g_atomic_int_get((const int *)stop);
}

static void send_errand(const RfsmPlan *plan, const struct Manager *manager, const char *folder,
                        const int *stop)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmPlan *here = RFSM_NEW(pool, RfsmPlan, .sandbox = plan->sandbox, .forges = plan->forges);
    here->sandbox.write = NULL;
    const RfsmSandboxSpec spec = {here, RFSM_ROLE_SETUP, .on_base = true, .command = true};
    RfsmSandbox *sandbox = rfsm_role_sandbox(pool, &spec, NULL);
    if (!sandbox)
        return;
    rfsm_reach_setup(sandbox, &spec, &(RfsmPlanCommand){0});
    const RfsmExec exec = {
        RFSM_STRINGS(
            "/bin/sh", "-c",
            rfsm_pool_printf(pool, "mkdir /tmp/a && cd /tmp/a || exit; %s", manager->errand)),
        .timeout_ms = PATIENCE_MS, .keep = 4096, .on_tick = goes_on, .user = (void *)stop};
    g_auto(RfsmResult) result = {0};
    if (!rfsm_sandbox_run(sandbox, &exec, &result, NULL) || result.status || result.ended ||
        result.timed_out)
        return;
    rfsm_file_remove(folder, NULL);
    rfsm_managers_keep(folder, sandbox->passage->contacts.reached);
}

/* Not the checkout's files, which a writer can change. */
static char *list_signs(const Question *question)
{
    const RfsmPlan *plan = question->plan;
    GString *signs = g_string_new(question->programs);
    RFSM_EACH (command, plan->setup)
        g_string_append_printf(signs, " %s", command->run);
    RFSM_EACH (command, plan->tests)
        g_string_append_printf(signs, " %s", command->run);
    g_autofree char *folder =
        g_build_filename(rfsm_or(plan->project.root, ""), plan->project.folder, NULL);
    RFSM_EACH (name, rfsm_file_list(question->pool, folder))
        g_string_append_printf(signs, " %s", name);
    return g_string_free(signs, false);
}

static RfsmTexts ask(void *user, const int *stop)
{
    const Question *question = user;
    RfsmPool *pool = question->pool;
    g_autofree char *signs = list_signs(question);
    RfsmTexts hosts = NULL;
    for (const struct Manager *manager = managers; manager < managers + G_N_ELEMENTS(managers);
         manager++) {
        const char *folder =
            rfsm_pool_printf(pool, "%s/network/%s", rfsm_state_folder(), manager->name);
        struct stat status;
        if (!g_regex_match_simple(
                rfsm_pool_printf(pool, "(?<![\\w.-])(?:%s)(?![\\w-])", manager->sign), signs,
                G_REGEX_RAW | G_REGEX_CASELESS, 0))
            continue;
        if (!g_atomic_int_get(stop) &&
            (stat(folder, &status) != 0 || ABS(time(NULL) - status.st_mtime) > FRESH_SECONDS))
            send_errand(question->plan, manager, folder, stop);
        RFSM_EXTEND(pool, hosts, rfsm_file_list(pool, folder));
    }
    return hosts;
}

void rfsm_managers_offer(RfsmPassage *passage, const RfsmPlan *plan, const char *programs)
{
    passage->ask = ask;
    passage->user = RFSM_NEW(passage->pool, Question, passage->pool, plan, programs);
}

#include "states/commands/needs.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/agents/provider.h"
#include "engine/base/file.h"
#include "states/commands/symptoms.h"
#include "states/sandbox/role.h"
#include "states/sandbox/toolchains.h"

enum { MAX_BYTES = 4 << 20 };

typedef struct Needs {
    const cJSON *programs, *variables; /* by name: the path; true */
    RfsmTexts toolchain;
    const char *path;
} Needs;

static const RfsmField RFSM_TABLE(Needs)[] = {
    RFSM_OPTIONAL(Needs, programs, JSON(MAP), NULL),
    RFSM_OPTIONAL(Needs, variables, JSON(MAP), NULL),
    RFSM_OPTIONAL(Needs, toolchain, TEXTS, NULL),
    RFSM_OPTIONAL(Needs, path, TEXT, NULL),
    {0},
};

static char *path_in(const char *folder)
{
    return g_build_filename(folder, "needs.json", NULL);
}

/* NULL for a path too: only a bare name depends on PATH. */
static char *find_on_path(const char *name, const char *path)
{
    return name && *name && !strchr(name, '/') ? rfsm_process_find(name, path) : NULL;
}

static void add_program(cJSON *programs, const char *name)
{
    g_autofree char *found = find_on_path(name, NULL);
    if (found)
        rfsm_json_put_text(programs, name, found);
}

/* The first word of each of its commands, after any NAME=value. */
static void add_script(cJSON *programs, const char *script)
{
    g_auto(GStrv) commands = g_strsplit_set(script, ";&|()\n", -1);
    for (char **command = commands; *command; command++) {
        g_auto(GStrv) words = rfsm_symptoms_words(*command);
        char **word = words;
        while (*word && (!**word || strchr(*word, '=')))
            word++;
        add_program(programs, *word);
    }
}

static void add_variables(cJSON *variables, RfsmTexts names)
{
    RFSM_EACH (name, names)
        if (g_getenv(name))
            rfsm_json_put_bool(variables, name, true);
}

static void add_agent(cJSON *programs, cJSON *variables, const RfsmAgent *agent)
{
    if (!agent)
        return;
    add_program(programs, rfsm_agent_program_name(agent));
    add_variables(variables, agent->pass_env);
}

bool rfsm_needs_record(const RfsmPlan *plan, const char *folder, RfsmError **err)
{
    /* A publication calls no agent, and runs no command. */
    if (plan->delivery)
        return true;
    g_autoptr(cJSON) programs = cJSON_CreateObject();
    g_autoptr(cJSON) variables = cJSON_CreateObject();
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Needs needs = {programs, variables};
    add_variables(variables, plan->sandbox.pass_env);
    if (!rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER) && !rfsm_plan_is_recheck(plan))
        add_agent(programs, variables, plan->writer);
    add_agent(programs, variables, plan->reviewer);
    RFSM_EACH (agent, plan->agents)
        add_agent(programs, variables, agent);
    RFSM_EACH (agent, plan->fallbacks)
        add_agent(programs, variables, agent);
    if (!rfsm_role_is_on_target(plan, RFSM_ROLE_TESTS) && !rfsm_role_container(plan, false)) {
        RFSM_EACH (command, plan->setup)
            add_script(programs, command->run);
        RFSM_EACH (command, plan->tests)
            add_script(programs, command->run);
        RFSM_EACH (service, plan->services) {
            add_script(programs, service->run);
            add_script(programs, service->ready);
        }
        RFSM_EACH (name, plan->executables)
            add_program(programs, name);
        needs.toolchain = rfsm_toolchains_variables(pool);
        needs.path = g_getenv("PATH");
    }
    g_autofree char *path = path_in(folder);
    return RFSM_SAVE(path, Needs, &needs, err);
}

static Needs recall(RfsmPool *pool, const char *folder)
{
    g_autofree char *path = path_in(folder);
    const Needs *needs = RFSM_LOAD(pool, Needs, path, MAX_BYTES, NULL);
    return needs ? *needs : (Needs){0};
}

static void miss_variable(GString *missing, const char *name)
{
    if (!g_getenv(name))
        g_string_append_printf(missing, "%sthe variable %s", missing->len ? ", " : "", name);
}

static void miss_program(GString *missing, const char *path)
{
    if (!strstr(missing->str, path))
        g_string_append_printf(missing, "%sthe program %s", missing->len ? ", " : "", path);
}

static bool conclude(const GString *missing, RfsmError **err)
{
    return !missing->len ||
           rfsm_fail(err, RFSM_ERROR_UNAVAILABLE,
                     "resume in the terminal where it was started, or set those variables and PATH "
                     "here; a variable may be empty. No round is spent",
                     "the run was started with what is missing here: %s", missing->str);
}

bool rfsm_needs_check(const char *folder, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Needs needs = recall(pool, folder);
    g_autoptr(GString) missing = g_string_new(NULL);
    RFSM_JSON_EACH (variable, needs.variables)
        miss_variable(missing, variable->string);
    RFSM_JSON_EACH (program, needs.programs) {
        g_autofree char *found = rfsm_process_find(program->string, NULL);
        if (!found)
            miss_program(missing, program->valuestring);
    }
    return conclude(missing, err);
}

/* The folders are compared, not the files: the python of a virtual environment is only a link. */
static char *real_folder(const char *program)
{
    g_autofree char *folder = program ? g_path_get_dirname(program) : NULL;
    return folder ? realpath(folder, NULL) : NULL;
}

static void compare_program(GString *missing, const char *name, const char *path)
{
    g_autofree char *then = find_on_path(name, path);
    g_autofree char *now = then ? rfsm_process_find(name, NULL) : NULL;
    g_autofree char *there = real_folder(then);
    g_autofree char *here = real_folder(now);
    if (g_strcmp0(there, here) != 0)
        miss_program(missing, then);
}

bool rfsm_needs_excuse(const char *folder, const RfsmCommandNote *note, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Needs needs = recall(pool, folder);
    g_autoptr(GString) missing = g_string_new(NULL);
    RFSM_EACH (name, needs.toolchain)
        miss_variable(missing, name);
    if (!needs.path || rfsm_same(needs.path, g_getenv("PATH")))
        return conclude(missing, err);
    RFSM_EACH (word, rfsm_pool_texts(pool, rfsm_symptoms_words(note->run)))
        compare_program(missing, word, needs.path);
    RFSM_EACH (name, rfsm_pool_texts(pool, rfsm_symptoms_suspects(note->output)))
        compare_program(missing, name, needs.path);
    return conclude(missing, err);
}

char *rfsm_needs_lost_path(const char *folder, const char *path)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Needs needs = recall(pool, folder);
    RfsmTexts now = rfsm_pool_texts(pool, g_strsplit(path, ":", -1));
    RFSM_EACH (entry, rfsm_pool_texts(pool, g_strsplit(rfsm_or(needs.path, ""), ":", -1)))
        if (!rfsm_texts_have(now, entry) && g_file_test(entry, G_FILE_TEST_IS_DIR))
            return g_strdup(needs.path);
    return NULL;
}

#include "states/commands/needs.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/agents/provider.h"
#include "engine/base/file.h"
#include "states/commands/symptoms.h"
#include "states/sandbox/role.h"
#include "states/sandbox/toolchains.h"

enum { MAX_BYTES = 4 << 20 };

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
    g_auto(GStrv) commands = g_strsplit_set(script ? script : "", ";&|()\n", -1);
    for (char **command = commands; *command; command++) {
        g_auto(GStrv) words = rfsm_symptoms_words(*command);
        char **word = words;
        while (*word && (!**word || strchr(*word, '=')))
            word++;
        add_program(programs, *word);
    }
}

static void add_variables(cJSON *variables, const cJSON *names)
{
    RFSM_JSON_EACH (name, names)
        if (g_getenv(name->valuestring))
            rfsm_json_put_bool(variables, name->valuestring, true);
}

static void add_agent(cJSON *needs, const cJSON *agent)
{
    if (!agent)
        return;
    add_program(rfsm_json_get(needs, "programs"), rfsm_agent_program_name(agent));
    add_variables(rfsm_json_get(needs, "variables"), rfsm_json_get(agent, "pass_env"));
}

bool rfsm_needs_record(const cJSON *plan, const char *folder, RfsmError **err)
{
    g_autoptr(cJSON) needs = cJSON_CreateObject();
    cJSON *programs = rfsm_json_put(needs, "programs", cJSON_CreateObject());
    cJSON *variables = rfsm_json_put(needs, "variables", cJSON_CreateObject());
    /* A publication calls no agent, and runs no command. */
    if (rfsm_json_get(plan, "delivery"))
        return true;
    add_variables(variables, rfsm_json_get(plan, "sandbox.pass_env"));
    add_agent(needs, rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER)
                         ? NULL
                         : rfsm_json_get(plan, "writer"));
    add_agent(needs, rfsm_json_get(plan, "reviewer"));
    RFSM_JSON_EACH (agent, rfsm_json_get(plan, "agents"))
        add_agent(needs, agent);
    if (!rfsm_role_is_on_target(plan, RFSM_ROLE_TESTS) && !rfsm_role_container(plan, false)) {
        for (const char *const *key = RFSM_STRINGS("setup", "tests"); *key; key++)
            RFSM_JSON_EACH (command, rfsm_json_get(plan, *key))
                add_script(programs, rfsm_json_text(command, "run"));
        RFSM_JSON_EACH (name, rfsm_json_get(plan, "executables"))
            add_program(programs, name->valuestring);
        g_auto(GStrv) chosen = rfsm_toolchains_variables();
        rfsm_json_put(needs, "toolchain", rfsm_json_from_strv((const char *const *)chosen));
        rfsm_json_put_text(needs, "path", g_getenv("PATH"));
    }
    g_autofree char *path = path_in(folder);
    g_autofree char *text = rfsm_json_canonical(needs);
    return rfsm_file_write(path, text, -1, 0600, err);
}

static cJSON *recall(const char *folder)
{
    g_autofree char *path = path_in(folder);
    return rfsm_json_read(path, MAX_BYTES, NULL);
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
    g_autoptr(cJSON) needs = recall(folder);
    g_autoptr(GString) missing = g_string_new(NULL);
    RFSM_JSON_EACH (variable, rfsm_json_get(needs, "variables"))
        miss_variable(missing, variable->string);
    RFSM_JSON_EACH (program, rfsm_json_get(needs, "programs")) {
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

bool rfsm_needs_excuse(const char *folder, const cJSON *record, RfsmError **err)
{
    g_autoptr(cJSON) needs = recall(folder);
    g_autoptr(GString) missing = g_string_new(NULL);
    RFSM_JSON_EACH (name, rfsm_json_get(needs, "toolchain"))
        miss_variable(missing, name->valuestring);
    const char *path = rfsm_json_text(needs, "path");
    if (!path || !g_strcmp0(path, g_getenv("PATH")))
        return conclude(missing, err);
    g_auto(GStrv) words = rfsm_symptoms_words(rfsm_json_text(record, "run"));
    for (char **word = words; *word; word++)
        compare_program(missing, *word, path);
    g_auto(GStrv) suspects = rfsm_symptoms_suspects(rfsm_json_text(record, "output"));
    for (char **name = suspects; *name; name++)
        compare_program(missing, *name, path);
    return conclude(missing, err);
}

char *rfsm_needs_lost_path(const char *folder, const char *path)
{
    g_autoptr(cJSON) needs = recall(folder);
    g_auto(GStrv) then = g_strsplit(rfsm_json_text_or(needs, "path", ""), ":", -1);
    g_auto(GStrv) now = g_strsplit(path, ":", -1);
    for (char **entry = then; *entry; entry++)
        if (!g_strv_contains((const char *const *)now, *entry) &&
            g_file_test(*entry, G_FILE_TEST_IS_DIR))
            return g_strdup(rfsm_json_text(needs, "path"));
    return NULL;
}

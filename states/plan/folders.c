#include "states/plan/folders.h"

#include <string.h>

#include "engine/base/text.h"

const char *rfsm_folder_parse(RfsmPool *pool, const char *typed, const char **remedy)
{
    static const struct {
        const char *pattern, *remedy;
    } mistakes[] = {
        {"(^|/)\\.\\.(/|$)|^~(/|$)|^\\$", "name a folder in the repository, from its root"},
        {"(^|/)\\.git(/|$)", "name a folder that holds the project's files"},
        {"\\\\", "separate folders with /"},
        {"[*?\\n]", "name one folder; give each its own command"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        if (g_regex_match_simple(mistakes[i].pattern, typed, 0, 0)) {
            *remedy = mistakes[i].remedy;
            return NULL;
        }
    const char *whole = rfsm_pool_text(pool, g_canonicalize_filename(typed, "/"));
    return whole + strspn(whole, "/");
}

bool rfsm_folder_climb(char *folder)
{
    if (!*folder)
        return false;
    char *slash = strrchr(folder, '/');
    *(slash ? slash : folder) = '\0';
    return true;
}

const char *rfsm_folder_below(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    if (!length || strncmp(path, folder, length) != 0)
        return length ? NULL : path;
    return path[length] == '/' ? path + length + 1 : path[length] ? NULL : "";
}

const char *rfsm_folder_of(const RfsmPlanCommand *command, const char *usual)
{
    return rfsm_same(command->folder, ".") ? "" : rfsm_or(command->folder, usual);
}

RfsmTexts rfsm_folders_of_plan(RfsmPool *pool, const RfsmPlan *plan)
{
    RfsmTexts folders = NULL;
    RFSM_APPEND(pool, folders, plan->project.folder);
    for (int tests = 0; tests < 2; tests++)
        RFSM_EACH (command, tests ? plan->tests : plan->setup)
            RFSM_APPEND(pool, folders, rfsm_folder_of(command, plan->project.folder));
    return rfsm_config_merge(pool, NULL, folders);
}

/* What one types in `usual` before a command that is to run in `folder`. g_free it. */
static char *lead_to(const char *folder, const char *usual)
{
    g_autofree char *shared = g_strdup(usual);
    g_autoptr(GString) way = g_string_new(NULL);
    while (!rfsm_folder_below(shared, folder) && rfsm_folder_climb(shared))
        g_string_append(way, "../");
    const char *rest = rfsm_folder_below(shared, folder);
    if (*rest)
        g_string_append_printf(way, "%s%s/", *rest == '-' ? "./" : "", rest);
    g_autofree char *word = rfsm_config_quote(way->str);
    return g_strdup_printf("cd %s && ", word);
}

RfsmPlanCommands rfsm_folders_place(RfsmPool *pool, RfsmPlanCommands commands, const char *usual)
{
    RfsmPlanCommands placed = commands ? RFSM_EMPTY : NULL;
    RFSM_EACH (given, commands) {
        RfsmPlanCommand *command = RFSM_COPY(pool, RfsmPlanCommand, given);
        const char *folder = rfsm_folder_of(given, usual);
        command->folder = g_str_equal(folder, usual) ? NULL : *folder ? folder : ".";
        if (command->folder) {
            g_autofree char *lead = lead_to(folder, usual);
            command->run = rfsm_pool_printf(pool, "%s%s", lead, given->run);
            command->name = rfsm_pool_printf(pool, "%s: %s", command->folder, given->name);
        }
        RFSM_APPEND(pool, placed, command);
    }
    return placed;
}

const char *rfsm_folders_bare(const RfsmPlanCommand *command, const char *usual)
{
    g_autofree char *lead = command->folder ? lead_to(rfsm_folder_of(command, usual), usual) : NULL;
    return command->run + (lead && g_str_has_prefix(command->run, lead) ? strlen(lead) : 0);
}

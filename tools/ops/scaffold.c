#include "tools/ops/scaffold.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "engine/base/asset.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/plan/folders.h"
#include "states/plan/order.h"
#include "states/plan/rules.h"

enum { SLUG_LENGTH = 48 };

const RfsmField RFSM_TABLE(RfsmNewConfig)[] = {
    RFSM_KEY(RfsmNewConfig, path, TEXT, "The file."),
    RFSM_NULLABLE(RfsmNewConfig, detected, TEXT, "The ecosystem."),
    RFSM_KEY(RfsmNewConfig, setup, TEXTS, "Command lines."),
    RFSM_KEY(RfsmNewConfig, tests, TEXTS, "Command lines."),
    {0},
};

/* These are the project's files, for all who share it, and not private like rfsm's own. */
static bool create(const char *path, const char *text, bool force, const char *hint,
                   RfsmError **err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return rfsm_fail_errno(err, "cannot make %s", folder);
    int claim = force ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (claim >= 0)
        close(claim);
    else if (!force && errno == EEXIST)
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, hint, "%s already exists", path);
    return rfsm_file_write(path, text, -1, 0666, err);
}

/* Takes `value`. */
static void append_key(GString *text, const char *key, cJSON *value)
{
    g_autoptr(cJSON) map = cJSON_CreateObject();
    rfsm_json_put(map, key, value);
    g_autofree char *yaml = rfsm_yaml_print(map);
    g_string_append(text, yaml);
}

static cJSON *list_commands(RfsmPlanCommands commands, const char *usual)
{
    cJSON *list = cJSON_CreateArray();
    RFSM_EACH (command, commands) {
        if (!command->folder && !command->inputs) {
            rfsm_json_add_text(list, command->run);
            continue;
        }
        cJSON *map = cJSON_CreateObject();
        cJSON_AddItemToArray(list, map);
        rfsm_json_put_text(map, "run", rfsm_folders_bare(command, usual));
        if (command->folder)
            rfsm_json_put_text(map, "folder", command->folder);
        if (command->inputs)
            rfsm_json_put(map, "inputs", rfsm_json_from_strv(command->inputs));
    }
    return list;
}

static char *describe_commands(const RfsmRules *config, bool inherited)
{
    const char *folder = config->folder;
    GString *text = g_string_new(NULL);
    if (config->detected)
        g_string_append_printf(text, "# Detected: %s.\n", config->detected);
    if (config->tests && *folder)
        append_key(text, "folder", cJSON_CreateString(folder));
    g_string_append(
        text, "# Set-up makes a fresh checkout ready, and reaches your package registries.\n");
    if (config->setup)
        append_key(text, "setup", list_commands(config->setup, folder));
    else
        g_string_append(text, "# setup:\n#   - npm ci\n");
    g_string_append(text,
                    "\n# Tests have no network. A command is a shell string, an argv list, or "
                    "a map such as\n# { name: lint, run: make lint, required: false, timeout: "
                    "5m, hosts: [example.com] }\n");
    if (inherited)
        g_string_append(text, "# Yours come from ReasonFirst's or Review Bridge's files.\n");
    if (!inherited && config->tests)
        append_key(text, "tests", list_commands(config->tests, folder));
    else
        g_string_append(text, "# tests:\n#   - make test\n");
    return g_string_free(text, false);
}

const RfsmNewConfig *rfsm_scaffold_config(RfsmPool *pool, bool force, RfsmError **err)
{
    RfsmBasis *basis = rfsm_basis_open(pool, NULL, err);
    RfsmRules rules = {0};
    if (!basis || !rfsm_rules_add_reasonfirst(pool, &rules, basis, err) ||
        !rfsm_rules_add_bridge(pool, &rules, basis, err))
        return NULL;
    bool inherited = rules.tests != NULL;
    if (!rfsm_rules_settle(pool, &rules, basis, NULL, NULL, err))
        return NULL;

    char *path = g_build_filename(basis->project->root, RFSM_CONFIG_PATH, NULL);
    RfsmNewConfig config = {rfsm_pool_text(pool, path), rules.detected};
    RFSM_EACH (command, rules.setup)
        RFSM_APPEND(pool, config.setup, command->run);
    RFSM_EACH (command, rules.tests)
        RFSM_APPEND(pool, config.tests, command->run);
    g_autofree char *commands = describe_commands(&rules, inherited);
    g_autoptr(cJSON) values = cJSON_CreateObject();
    rfsm_json_put_text(values, "commands", commands);
    g_autofree char *text =
        rfsm_text_fill(rfsm_asset_text("states/plan/data/config.txt"), values, err);
    if (!text || !create(path, text, force, "edit it, or replace it with --force", err))
        return NULL;
    return RFSM_CLONE(pool, RfsmNewConfig, &config);
}

static char *name_after(const char *title)
{
    g_autofree char *line = rfsm_text_line(title, 4 * SLUG_LENGTH);
    g_autoptr(GString) name = g_string_new(NULL);
    bool gap = false;
    for (const char *c = line; *c && name->len < SLUG_LENGTH; c = g_utf8_next_char(c)) {
        gunichar letter = g_utf8_get_char(c);
        bool keep = g_unichar_isalnum(letter) || g_unichar_ismark(letter);
        if (keep && gap && name->len)
            g_string_append_c(name, '-');
        if (keep)
            g_string_append_unichar(name, g_unichar_tolower(letter));
        gap = !keep;
    }
    return g_strconcat(name->len ? name->str : "workorder", ".md", NULL);
}

const char *rfsm_scaffold_order(RfsmPool *pool, const char *path, const char *title,
                                const char *text, const char **word, RfsmError **err)
{
    text = text ? text : rfsm_pool_text(pool, rfsm_order_template(title));
    path = path ? path : rfsm_pool_text(pool, name_after(title));
    *word = rfsm_pool_text(pool, rfsm_config_quote(path));
    const char *hint = "give another title, or a file with -o";
    return text && create(path, text, false, hint, err) ? path : NULL;
}

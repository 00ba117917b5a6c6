#include "tools/ops/scaffold.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "engine/base/asset.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/plan/config.h"
#include "states/plan/order.h"
#include "states/plan/rules.h"

enum { SLUG_LENGTH = 48 };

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

static void append_key(GString *text, const char *key, const cJSON *value)
{
    g_autoptr(cJSON) map = cJSON_CreateObject();
    rfsm_json_put_copy(map, key, value);
    g_autofree char *yaml = rfsm_yaml_print(map);
    g_string_append(text, yaml);
}

static char *describe_commands(const cJSON *made, const char *folder, bool inherited)
{
    GString *text = g_string_new(NULL);
    if (rfsm_json_text(made, "detected"))
        g_string_append_printf(text, "# Detected: %s.\n", rfsm_json_text(made, "detected"));
    if (*folder) {
        g_autoptr(cJSON) value = cJSON_CreateString(folder);
        append_key(text, "folder", value);
    }
    g_string_append(text, "# Set-up makes a fresh checkout ready, and has the network.\n");
    if (rfsm_json_count(made, "setup"))
        append_key(text, "setup", rfsm_json_get(made, "setup"));
    else
        g_string_append(text, "# setup:\n#   - npm ci\n");
    g_string_append(text,
                    "\n# Tests have no network. A command is a shell string, an argv list, or "
                    "a map such as\n# { name: lint, run: make lint, required: false, timeout: "
                    "5m, network: true }\n");
    if (inherited)
        g_string_append(text, "# Yours come from ReasonFirst's or Review Bridge's files.\n");
    if (!inherited && rfsm_json_count(made, "tests"))
        append_key(text, "tests", rfsm_json_get(made, "tests"));
    else
        g_string_append(text, "# tests:\n#   - make test\n");
    return g_string_free(text, false);
}

cJSON *rfsm_scaffold_config(bool force, RfsmError **err)
{
    g_autoptr(RfsmBasis) basis = rfsm_basis_open(NULL, err);
    g_autoptr(cJSON) rules = cJSON_CreateObject();
    if (!basis || !rfsm_rules_add_reasonfirst(rules, basis, err) ||
        !rfsm_rules_add_bridge(rules, basis, err))
        return NULL;
    bool inherited = rfsm_json_get(rules, "tests") != NULL;
    if (!rfsm_rules_settle(rules, basis, NULL, err))
        return NULL;

    g_autofree char *path = g_build_filename(basis->project->root, RFSM_CONFIG_PATH, NULL);
    g_autoptr(cJSON) made = cJSON_CreateObject();
    rfsm_json_put_text(made, "path", path);
    rfsm_json_put_text(made, "detected", rfsm_json_text(rules, "detected"));
    for (const char *const *key = RFSM_STRINGS("setup", "tests"); *key; key++) {
        cJSON *lines = rfsm_config_list(made, *key);
        RFSM_JSON_EACH (command, rfsm_json_get(rules, *key))
            rfsm_json_add_text(lines, rfsm_json_text(command, "run"));
    }
    const char *folder = rfsm_json_count(made, "tests") ? rfsm_json_text(rules, "folder") : "";
    g_autofree char *commands = describe_commands(made, folder, inherited);
    g_autoptr(cJSON) values = cJSON_CreateObject();
    rfsm_json_put_text(values, "commands", commands);
    g_autofree char *text =
        rfsm_text_fill(rfsm_asset_text("states/plan/data/config.txt"), values, err);
    if (!text || !create(path, text, force, "edit it, or replace it with --force", err))
        return NULL;
    return g_steal_pointer(&made);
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

char *rfsm_scaffold_order(const char *path, const char *title, const char *text, RfsmError **err)
{
    g_autofree char *name = path ? g_strdup(path) : name_after(title);
    g_autofree char *template = rfsm_order_template(title);
    if (!create(name, text ? text : template, false, "give another title, or a file with -o", err))
        return NULL;
    return g_steal_pointer(&name);
}

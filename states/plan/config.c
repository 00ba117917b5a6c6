#include "states/plan/config.h"

#include <string.h>

#include "adapters/forge/settings.h"
#include "adapters/sandbox/policy.h"
#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "states/plan/policy.h"

const RfsmField rfsm_budget_fields[] = {
    {"rounds", RFSM_TYPE_INT, "How often the writer may try. Default 3.", .min = 1,
     .max = RFSM_CONFIG_MAX_ROUNDS},
    {"tokens", RFSM_TYPE_INT, "Tokens for the whole run. Default 4000000.", .min = 1},
    {"tokens_per_call", RFSM_TYPE_INT, "Tokens for one call of an agent.", .min = 1},
    {"cost", RFSM_TYPE_NUMBER, "US dollars for the whole run, where agents report a cost."},
    {"call_timeout", RFSM_TYPE_DURATION, "Time for one call of an agent. Default 15m."},
    {"test_timeout", RFSM_TYPE_DURATION, "Time for one set-up or test command. Default 10m."},
    {"run_timeout", RFSM_TYPE_DURATION, "Working time for the whole run. Default 6h."},
    {0},
};

static const RfsmField command_fields[] = {
    {"name", RFSM_TYPE_TEXT, "What logs and results call it."},
    {"run", RFSM_TYPE_ONE_OF, "A shell string or an argv list.", .required = true,
     .fields = RFSM_FIELDS({"shell", RFSM_TYPE_TEXT},
                           {"argv", RFSM_TYPE_LIST, .item = &rfsm_field_text})},
    {"required", RFSM_TYPE_BOOL, "Whether its failure counts. Default true."},
    {"timeout", RFSM_TYPE_DURATION, "Default: the budget's test_timeout."},
    {"network", RFSM_TYPE_BOOL, "Whether a test may use the network; needs `rfsm trust`."},
    {0},
};

static const RfsmField command_field = {
    "command", RFSM_TYPE_ONE_OF, "A shell string, an argv list or a map.",
    .fields =
        RFSM_FIELDS({"shell", RFSM_TYPE_TEXT}, {"argv", RFSM_TYPE_LIST, .item = &rfsm_field_text},
                    {"map", RFSM_TYPE_OBJECT, .fields = command_fields})};

static const RfsmField config_fields[] = {
    {"version", RFSM_TYPE_INT, "The version of this format.", .min = 1, .max = 1},
    {"workflow", RFSM_TYPE_TEXT, "A workflow's name, or its path from the root."},
    {"base", RFSM_TYPE_TEXT, "The revision that runs start from. Default HEAD."},
    {"writer", RFSM_TYPE_LIST, "The agent to prefer, or several, best first.",
     .item = &rfsm_field_text},
    {"reviewer", RFSM_TYPE_LIST, "The agent to prefer, or several, best first.",
     .item = &rfsm_field_text},
    {"folder", RFSM_TYPE_TEXT, "Where the commands run, from the root. Default: the root."},
    {"setup", RFSM_TYPE_LIST, "Commands that make a checkout ready.", .item = &command_field},
    {"tests", RFSM_TYPE_LIST, "Commands that judge a candidate.", .item = &command_field},
    {"budget", RFSM_TYPE_OBJECT, "Defaults for orders. Tokens and cost can only fall.",
     .fields = rfsm_budget_fields},
    {"protected", RFSM_TYPE_LIST, "Paths whose change a person must confirm.",
     .item = &rfsm_field_text},
    {"instructions", RFSM_TYPE_LIST, "Rules that the agents are told.", .item = &rfsm_field_text},
    {"executables", RFSM_TYPE_LIST, "Programs that must be installed.", .item = &rfsm_field_text},
    {"test_files", RFSM_TYPE_LIST, "Which files are tests, in place of the usual names.",
     .item = &rfsm_field_text},
    {"manifests", RFSM_TYPE_LIST, "More files that list dependencies.", .item = &rfsm_field_text},
    {"copy", RFSM_TYPE_LIST, "Ignored files that tests need; needs `rfsm trust`.",
     .item = &rfsm_field_text},
    {"secrets", RFSM_TYPE_OBJECT, "What the secret gate lets through.",
     .fields = RFSM_FIELDS(
         {"allow", RFSM_TYPE_LIST, "Paths that may hold secrets.", .item = &rfsm_field_text},
         {"fingerprints", RFSM_TYPE_LIST, "Findings that are no secret.",
          .item = &rfsm_field_text})},
    {"merge_request", RFSM_TYPE_OBJECT, "How a change is published.",
     .fields = rfsm_merge_request_fields},
    {0},
};

const RfsmField rfsm_config_field = {"config", RFSM_TYPE_OBJECT, "A repository's rules for rfsm.",
                                     .fields = config_fields};

char *rfsm_config_quote(const char *word)
{
    bool plain = g_regex_match_simple("^[A-Za-z0-9_./:=@%+,-]+\\z", word, G_REGEX_RAW, 0);
    return plain ? g_strdup(word) : g_shell_quote(word);
}

static char *join_argv(const cJSON *argv)
{
    GString *line = g_string_new(NULL);
    RFSM_JSON_EACH (word, argv) {
        g_autofree char *shown = rfsm_config_quote(word->valuestring);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", shown);
    }
    return g_string_free(line, false);
}

cJSON *rfsm_config_command(const cJSON *value)
{
    bool map = cJSON_IsObject(value);
    const cJSON *run = map ? rfsm_json_get(value, "run") : value;
    bool shell = cJSON_IsString(run);
    const char *first = cJSON_GetStringValue(shell ? run : run->child);
    if (!first || !first[strspn(first, " \t\n")])
        return NULL;
    g_autofree char *line = shell ? g_strstrip(g_strdup(first)) : join_argv(run);
    g_autofree char *name = rfsm_text_line(rfsm_json_text_or(map ? value : NULL, "name", line), 60);
    g_auto(GStrv) argv = shell ? rfsm_policy_shell(line) : rfsm_json_to_strv(run);

    cJSON *command = map ? rfsm_json_copy(value) : cJSON_CreateObject();
    rfsm_json_put_text(command, "name", name);
    rfsm_json_put_text(command, "run", line);
    rfsm_json_put(command, "argv", rfsm_json_from_strv((const char *const *)argv));
    if (!rfsm_json_get(command, "required"))
        rfsm_json_put_bool(command, "required", true);
    return command;
}

static bool normalise_commands(const RfsmDocument *document, const char *key, RfsmError **err)
{
    const cJSON *given = rfsm_json_get(document->root, key);
    if (!given)
        return true;
    g_autoptr(cJSON) commands = cJSON_CreateArray();
    RFSM_JSON_EACH (value, given) {
        cJSON *command = rfsm_config_command(value);
        if (!command)
            return rfsm_document_fail(document, value, err, "remove it, or say what to run",
                                      "an empty command in '%s'", key);
        cJSON_AddItemToArray(commands, command);
    }
    rfsm_json_put(document->root, key, g_steal_pointer(&commands));
    return true;
}

bool rfsm_config_check_globs(const RfsmDocument *document, const char *key, RfsmError **err)
{
    static const struct {
        const char *pattern, *remedy;
    } mistakes[] = {
        {"^\\s*$", "remove it"},
        {"(^|/)\\.\\.(/|$)|^~/", "write paths from the repository's root"},
        {"\\{.*,.*\\}", "patterns follow gitignore, which has no braces: list each one"},
        {", |\\*,|\\*\\* ", "write several patterns as a list: [a, b]"},
        {"^[“”„‘’`]", "use straight quotes, or none"},
        {"\\w\\\\[\\w*]", "separate folders with /"},
    };
    const cJSON *list = rfsm_json_get(document->root, key);
    for (size_t i = 0; list && i < G_N_ELEMENTS(mistakes); i++) {
        g_autoptr(GRegex) mistake = g_regex_new(mistakes[i].pattern, 0, 0, NULL);
        RFSM_JSON_EACH (glob, list)
            if (g_regex_match(mistake, glob->valuestring, 0, NULL))
                return rfsm_document_fail(document,
                                          rfsm_document_line(document, glob) ? glob : list, err,
                                          mistakes[i].remedy, "'%.80s' in '%s' would match no file",
                                          glob->valuestring, key);
    }
    /* To gitignore "./src" is nothing; people mean "/src". */
    for (cJSON *glob = list ? list->child : NULL; glob; glob = glob->next) {
        char *path = glob->valuestring + (*glob->valuestring == '!');
        if (g_str_equal(path, ".") || g_str_equal(path, "./"))
            g_strlcpy(path, "*", 2);
        else if (g_str_has_prefix(path, "./"))
            memmove(path, path + 1, strlen(path));
    }
    return true;
}

RfsmDocument *rfsm_config_parse_versioned(const RfsmField *field, const char *text,
                                          const char *name, RfsmError **err)
{
    g_autoptr(RfsmDocument) document = rfsm_yaml_parse(text, strlen(text), name, 1, err);
    if (!document)
        return NULL;
    if (rfsm_json_number(document->root, "version", 1) > 1) {
        rfsm_document_fail(document, rfsm_json_get(document->root, "version"), err,
                           "upgrade rfsm, or write `version: 1`",
                           "this rfsm reads only version 1 of the file");
        return NULL;
    }
    if (rfsm_fields_check(field, document->root, document, err))
        return g_steal_pointer(&document);
    return NULL;
}

/* A key of the user's policy in a repository's file is no slip of the pen: say where it goes. */
static void explain_misplaced_key(RfsmError **err)
{
    for (const RfsmField *key = rfsm_policy_field.fields; err && key->name; key++) {
        g_autofree char *words = g_strdup_printf("unknown key '%s'", key->name);
        if (rfsm_fields_find(config_fields, key->name) || !g_str_has_suffix((*err)->message, words))
            continue;
        g_autofree char *path = rfsm_policy_path();
        rfsm_error_hint(err, "a repository cannot set '%s'; it belongs in %s", key->name, path);
    }
}

cJSON *rfsm_config_parse(const char *text, const char *name, RfsmError **err)
{
    g_autoptr(RfsmDocument) document =
        rfsm_config_parse_versioned(&rfsm_config_field, text, name, err);
    if (!document) {
        explain_misplaced_key(err);
        return NULL;
    }
    for (const char *const *key =
             RFSM_STRINGS("protected", "test_files", "manifests", "copy", "secrets.allow");
         *key; key++)
        if (!rfsm_config_check_globs(document, *key, err))
            return NULL;
    if (!normalise_commands(document, "setup", err) || !normalise_commands(document, "tests", err))
        return NULL;
    return rfsm_json_copy(document->root);
}

cJSON *rfsm_config_table(const char *name)
{
    g_autofree char *path = g_strdup_printf("states/plan/data/%s.yaml", name);
    const char *text = rfsm_asset_text(path);
    g_autoptr(RfsmError) error = NULL;
    g_autoptr(RfsmDocument) document = rfsm_yaml_parse(text, strlen(text), path, 1, &error);
    if (!document)
        g_error("%s", error->message);
    return rfsm_json_copy(document->root);
}

cJSON *rfsm_config_list(cJSON *object, const char *key)
{
    cJSON *list = rfsm_json_get(object, key);
    return list ? list : rfsm_json_put(object, key, cJSON_CreateArray());
}

void rfsm_config_extend(cJSON *object, const char *key, const cJSON *items)
{
    cJSON *list = rfsm_config_list(object, key);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    /* After a `!`, a repeated pattern is no repeat: it takes the exception back. */
    RFSM_JSON_EACH (item, list)
        if (*item->valuestring == '!')
            g_hash_table_remove_all(seen);
        else
            g_hash_table_add(seen, item->valuestring);
    RFSM_JSON_EACH (item, items) {
        if (*item->valuestring == '!')
            g_hash_table_remove_all(seen);
        if (g_hash_table_add(seen, item->valuestring))
            rfsm_json_add_text(list, item->valuestring);
    }
}

void rfsm_config_notice(cJSON *object, const char *format, ...)
{
    g_autofree char *text = RFSM_VFORMAT(format);
    rfsm_json_add_text(rfsm_config_list(object, "notices"), text);
}

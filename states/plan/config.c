#include "states/plan/config.h"

#include <string.h>

#include "adapters/network/hosts.h"
#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "states/plan/folders.h"
#include "states/plan/policy.h"
#include "states/plan/services.h"
#include "states/plan/shared.h"

/* A command as a map. Its `run` has two forms, so it is read apart. */
typedef struct Stated {
    const char *name, *report, *folder;
    RfsmTexts inputs, hosts;
    RfsmMaybeBool required, network;
    RfsmMaybeInt timeout;
} Stated;

static const RfsmField RFSM_TABLE(Stated)[] = {
    RFSM_OPTIONAL(Stated, name, TEXT, "What logs and results call it."),
    {"run", RFSM_TYPE_ONE_OF, "A shell string or an argv list.", .required = true,
     .fields = RFSM_FIELDS({"shell", RFSM_TYPE_TEXT},
                           {"argv", RFSM_TYPE_LIST, .item = &rfsm_field_text})},
    RFSM_OPTIONAL(Stated, required, BOOL, "Whether its failure counts. Default true."),
    RFSM_OPTIONAL(Stated, timeout, DURATION, "Default: the budget's test_timeout."),
    RFSM_OPTIONAL(Stated, network, BOOL, "Whether a test may use the network; needs `rfsm trust`."),
    RFSM_OPTIONAL(Stated, hosts, TEXTS, "Hosts that this command may reach; needs `rfsm trust`."),
    RFSM_OPTIONAL(Stated, report, TEXT, "A glob of the JUnit XML or TAP files that a test writes."),
    RFSM_OPTIONAL(Stated, folder, TEXT, "Where it runs, from the root. Default: the config's."),
    RFSM_OPTIONAL(Stated, inputs, TEXTS,
                  "What it made on the base is used again, unless one of these files changes."),
    {0},
};

static const RfsmField command_field = {
    "command", RFSM_TYPE_ONE_OF, "A shell string, an argv list or a map.",
    .fields =
        RFSM_FIELDS({"shell", RFSM_TYPE_TEXT}, {"argv", RFSM_TYPE_LIST, .item = &rfsm_field_text},
                    {"map", RFSM_TYPE_OBJECT, .fields = RFSM_TABLE(Stated)})};

static const RfsmField RFSM_TABLE(RfsmRules)[] = {
    {"version", RFSM_TYPE_INT, "The version of this format.", .min = 1, .max = 1},
    RFSM_OPTIONAL(RfsmRules, include, OBJECT(RfsmInclude),
                  "Rules that several repositories share; needs `rfsm trust`."),
    RFSM_OPTIONAL(RfsmRules, floor, JSON(MAP),
                  "Guards that must hold before an action, in any workflow.",
                  .item = &rfsm_field_text),
    RFSM_OPTIONAL(RfsmRules, workflow, TEXT, "A workflow's name, or its path from the root."),
    RFSM_OPTIONAL(RfsmRules, base, TEXT, "The revision that runs start from. Default HEAD."),
    RFSM_OPTIONAL(RfsmRules, writer, TEXTS, "The agent to prefer, or several, best first."),
    RFSM_OPTIONAL(RfsmRules, reviewer, TEXTS, "The agent to prefer, or several, best first."),
    RFSM_OPTIONAL(RfsmRules, folder, TEXT,
                  "Where the commands run, from the root. Default: the root."),
    {"setup", RFSM_TYPE_LIST, "Commands that make a checkout ready.", .item = &command_field},
    {"tests", RFSM_TYPE_LIST, "Commands that judge a candidate.", .item = &command_field},
    RFSM_OPTIONAL(RfsmRules, services, LIST(RfsmService), "Programs that run beside the tests."),
    RFSM_OPTIONAL(RfsmRules, budget, OBJECT(RfsmBudget),
                  "Defaults for orders. Tokens and cost can only fall."),
    RFSM_OPTIONAL(RfsmRules, protected, TEXTS, "Paths whose change a person must confirm."),
    RFSM_OPTIONAL(RfsmRules, instructions, TEXTS, "Rules that the agents are told."),
    RFSM_OPTIONAL(RfsmRules, executables, TEXTS, "Programs that must be installed."),
    RFSM_OPTIONAL(RfsmRules, test_files, TEXTS,
                  "Which files are tests, in place of the usual names."),
    RFSM_OPTIONAL(RfsmRules, known_failures, TEXTS, "Tests that are red already, and may stay so."),
    RFSM_OPTIONAL(RfsmRules, manifests, TEXTS, "More files that list dependencies."),
    RFSM_OPTIONAL(RfsmRules, copy, TEXTS, "Ignored files that tests need; needs `rfsm trust`."),
    RFSM_OPTIONAL(RfsmRules, hosts, TEXTS,
                  "More hosts that agents and set-up may reach; needs `rfsm trust`."),
    RFSM_OPTIONAL(RfsmRules, secrets, OBJECT(RfsmSecretRules),
                  "What the secret gate lets through."),
    RFSM_OPTIONAL(RfsmRules, commit, OBJECT(RfsmCommitStyle), "How a change is committed."),
    RFSM_OPTIONAL(RfsmRules, merge_request, OBJECT(RfsmMergeRequest), "How a change is published."),
    {0},
};

const RfsmField rfsm_config_field = {"config", RFSM_TYPE_OBJECT, "A repository's rules for rfsm.",
                                     .fields = RFSM_TABLE(RfsmRules)};

char *rfsm_config_quote(const char *word)
{
    bool plain = g_regex_match_simple("^[A-Za-z0-9_./:=@%+,-]+\\z", word, G_REGEX_RAW, 0);
    return plain ? g_strdup(word) : g_shell_quote(word);
}

static char *join_argv(RfsmTexts argv)
{
    GString *line = g_string_new(NULL);
    RFSM_EACH (word, argv) {
        g_autofree char *shown = rfsm_config_quote(word);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", shown);
    }
    return g_string_free(line, false);
}

RfsmPlanCommand *rfsm_config_command_new(RfsmPool *pool, const char *name, const char *shell,
                                         RfsmTexts argv)
{
    const char *first = shell ? shell : argv ? *argv : NULL;
    if (!first || !first[strspn(first, " \t\n")])
        return NULL;
    const char *line = rfsm_pool_text(pool, shell ? g_strstrip(g_strdup(shell)) : join_argv(argv));
    return RFSM_NEW(
        pool, RfsmPlanCommand,
        .name = rfsm_pool_text(pool, rfsm_text_line(rfsm_or(name, line), 60)), .run = line,
        .argv = shell ? rfsm_pool_texts(pool, rfsm_policy_shell(line)) : argv, .required = true);
}

RfsmPlanCommand *rfsm_config_command(RfsmPool *pool, const cJSON *value)
{
    const Stated *stated = cJSON_IsObject(value) ? RFSM_READ(pool, Stated, value, NULL) : NULL;
    const cJSON *run = stated ? rfsm_json_get(value, "run") : value;
    RfsmPlanCommand *command = rfsm_config_command_new(
        pool, stated ? stated->name : NULL, cJSON_GetStringValue(run),
        cJSON_IsArray(run) ? rfsm_pool_texts(pool, rfsm_json_to_strv(run)) : NULL);
    if (command && stated) {
        command->required = RFSM_OR(stated->required, true);
        command->timeout = stated->timeout;
        command->network = stated->network;
        command->report = stated->report;
        command->folder = stated->folder;
        command->inputs = stated->inputs;
        command->hosts = RFSM_COUNT(stated->hosts) ? stated->hosts : NULL;
    }
    return command;
}

static bool check_globs(const RfsmDocument *document, const cJSON *owner, const char *key,
                        RfsmError **err)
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
    const cJSON *list = rfsm_json_get(owner, key);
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

bool rfsm_config_check_globs(const RfsmDocument *document, const char *key, RfsmError **err)
{
    return check_globs(document, document->root, key, err);
}

bool rfsm_config_check_hosts(const RfsmDocument *document, const cJSON *owner, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const cJSON *list = cJSON_IsObject(owner) ? rfsm_json_get(owner, "hosts") : NULL;
    if (rfsm_json_count(owner, "hosts") > RFSM_CONFIG_MAX_HOSTS)
        return rfsm_document_fail(document, list, err,
                                  "one pattern, such as \"*.example.com\", can stand for many",
                                  "'hosts' has more than %d items", RFSM_CONFIG_MAX_HOSTS);
    for (cJSON *item = list ? list->child : NULL; item; item = item->next) {
        const char *remedy = NULL;
        const RfsmHost *host = rfsm_host_parse(pool, g_strstrip(item->valuestring), &remedy);
        if (!host)
            return rfsm_document_fail(
                document, rfsm_document_line(document, item) ? item : list, err, remedy,
                "'%.80s' in 'hosts' is not a host",
                rfsm_pool_text(pool, rfsm_secrets_mask(item->valuestring, -1)));
        cJSON_SetValuestring(item, rfsm_host_text(pool, host));
    }
    return true;
}

/* Makes the `folder` of the map `owner` plain, if it has one. */
static bool read_folder(RfsmPool *pool, const RfsmDocument *document, const cJSON *owner,
                        const char **folder, RfsmError **err)
{
    const char *typed = *folder, *remedy = NULL;
    if (!typed)
        return true;
    *folder = rfsm_folder_parse(pool, typed, &remedy);
    return *folder || rfsm_document_fail(document, rfsm_json_get(owner, "folder"), err, remedy,
                                         "commands cannot run in the folder '%.80s'", typed);
}

static bool read_commands(RfsmPool *pool, const RfsmDocument *document, const char *key,
                          RfsmPlanCommands *commands, RfsmError **err)
{
    const cJSON *given = rfsm_json_get(document->root, key);
    *commands = given ? RFSM_EMPTY : NULL;
    RFSM_JSON_EACH (value, given) {
        if (cJSON_IsObject(value) && (!check_globs(document, value, "inputs", err) ||
                                      !rfsm_config_check_hosts(document, value, err)))
            return false;
        RfsmPlanCommand *command = rfsm_config_command(pool, value);
        if (!command)
            return rfsm_document_fail(document, value, err, "remove it, or say what to run",
                                      "an empty command in '%s'", key);
        if (command->hosts && command->network.known)
            return rfsm_document_fail(
                document, value, err,
                "keep one: `hosts` grants those alone, and `network: true` all",
                "a command in '%s' has both 'network' and 'hosts'", key);
        if (!read_folder(pool, document, value, &command->folder, err))
            return false;
        RFSM_APPEND(pool, *commands, command);
    }
    return true;
}

RfsmRoleChoice rfsm_config_role(RfsmPool *pool, const cJSON *value)
{
    if (!cJSON_IsObject(value))
        return (RfsmRoleChoice){cJSON_GetStringValue(value)};
    return (RfsmRoleChoice){rfsm_json_text(value, "agent"),
                            RFSM_READ(pool, RfsmAgentSettings, value, NULL)};
}

const RfsmDocument *rfsm_config_parse_versioned(RfsmPool *pool, const RfsmField *field,
                                                const char *text, const char *name, RfsmError **err)
{
    const RfsmDocument *document =
        RFSM_KEEP(pool, rfsm_yaml_parse(text, strlen(text), name, 1, err), rfsm_document_free);
    if (!document)
        return NULL;
    if (rfsm_json_number(document->root, "version", 1) > 1)
        return RFSM_NULL(rfsm_document_fail(document, rfsm_json_get(document->root, "version"), err,
                                            "upgrade rfsm, or write `version: 1`",
                                            "this rfsm reads only version 1 of the file"));
    return rfsm_fields_check(field, document->root, document, err) ? document : NULL;
}

/* A key of the user's policy in a repository's file is no slip of the pen: say where it goes. */
static void explain_misplaced_key(RfsmError **err)
{
    for (const RfsmField *key = rfsm_policy_field.fields; err && key->name; key++) {
        g_autofree char *words = g_strdup_printf("unknown key '%s'", key->name);
        if (rfsm_fields_find(RFSM_TABLE(RfsmRules), key->name) ||
            !g_str_has_suffix((*err)->message, words))
            continue;
        g_autofree char *path = rfsm_policy_path();
        rfsm_error_hint(err, "a repository cannot set '%s'; it belongs in %s", key->name, path);
    }
}

RfsmRules *rfsm_config_parse(RfsmPool *pool, const char *text, const char *name, RfsmError **err)
{
    const RfsmDocument *document =
        rfsm_config_parse_versioned(pool, &rfsm_config_field, text, name, err);
    if (!document) {
        explain_misplaced_key(err);
        return NULL;
    }
    RFSM_EACH (key, RFSM_STRINGS("protected", "test_files", "manifests", "copy", "secrets.allow"))
        if (!rfsm_config_check_globs(document, key, err))
            return NULL;
    if (!rfsm_config_check_hosts(document, document->root, err) ||
        !rfsm_shared_check(document, err))
        return NULL;
    RfsmRules *rules = RFSM_READ(pool, RfsmRules, document->root, err);
    if (!rules || !read_folder(pool, document, document->root, &rules->folder, err) ||
        !read_commands(pool, document, "setup", &rules->setup, err) ||
        !read_commands(pool, document, "tests", &rules->tests, err) ||
        !rfsm_config_check_services(document, err))
        return NULL;
    if (rules->include) {
        const char *path = rfsm_pool_text(pool, g_canonicalize_filename(rules->include->path, "/"));
        rules->include = RFSM_NEW(pool, RfsmInclude, rules->include->git,
                                  rfsm_pool_text(pool, g_ascii_strdown(rules->include->commit, -1)),
                                  path + strspn(path, "/"));
    }
    return rules;
}

RfsmRules *rfsm_config_extend(RfsmPool *pool, const RfsmRules *included, const RfsmRules *own)
{
    RfsmRules *rules = RFSM_COPY(pool, RfsmRules, included);
    RFSM_OVERLAY(RfsmRules, rules, own);
    rules->setup = own->setup ? own->setup : included->setup;
    rules->tests = own->tests ? own->tests : included->tests;
    rules->floor = rfsm_floor_join(pool, included->floor, own->floor);
#define BY_KEY(T, member)                                                                          \
    (rules->member = included->member, RFSM_OVERLAY(T, &rules->member, &own->member))
    BY_KEY(RfsmBudget, budget);
    BY_KEY(RfsmCommitStyle, commit);
    BY_KEY(RfsmMergeRequest, merge_request);
#define ADD_UP(list) (rules->list = rfsm_config_merge(pool, included->list, own->list))
    ADD_UP(protected);
    ADD_UP(instructions);
    ADD_UP(executables);
    ADD_UP(manifests);
    ADD_UP(copy);
    ADD_UP(known_failures);
    ADD_UP(hosts);
    ADD_UP(secrets.allow);
    ADD_UP(secrets.fingerprints);
    return rules;
}

const cJSON *rfsm_config_table(RfsmPool *pool, const char *name)
{
    g_autofree char *path = g_strdup_printf("states/plan/data/%s.yaml", name);
    const char *text = rfsm_asset_text(path);
    g_autoptr(RfsmError) error = NULL;
    RfsmDocument *document = rfsm_yaml_parse(text, strlen(text), path, 1, &error);
    if (!document)
        g_error("%s", error->message);
    return RFSM_KEEP(pool, document, rfsm_document_free)->root;
}

static const RfsmField RFSM_TABLE(RfsmDefaults)[] = {
    RFSM_KEY(RfsmDefaults, budget, OBJECT(RfsmBudget), NULL),
    RFSM_KEY(RfsmDefaults, protected, TEXTS, NULL),
    RFSM_KEY(RfsmDefaults, test_files, TEXTS, NULL),
    RFSM_KEY(RfsmDefaults, review_bridge, TEXTS, NULL),
    {0},
};

static void *load_defaults(void *unused G_GNUC_UNUSED)
{
    static RfsmPool *volatile pool; /* never freed; a leak checker must find it here */
    pool = rfsm_pool_new();
    return RFSM_READ(pool, RfsmDefaults, rfsm_config_table(pool, "defaults"), NULL);
}

const RfsmDefaults *rfsm_config_defaults(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load_defaults, NULL);
}

RfsmTexts rfsm_config_merge(RfsmPool *pool, RfsmTexts list, RfsmTexts items)
{
    RfsmTexts merged = RFSM_EMPTY;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int added = 0; added < 2; added++)
        RFSM_EACH (item, added ? items : list) {
            /* After a `!`, a repeated pattern is no repeat: it takes the exception back. */
            if (*item == '!')
                g_hash_table_remove_all(seen);
            if (g_hash_table_add(seen, (void *)item) || !added)
                RFSM_APPEND(pool, merged, item);
        }
    return merged;
}

/* ReasonFirst's .actualcoder.yaml, as rules. */

#include "states/plan/rules.h"

#include <string.h>

#include "engine/base/glob.h"

static const RfsmField command_field = RFSM_GROUP(
    "command", {"name", RFSM_TYPE_TEXT},
    {"argv", RFSM_TYPE_LIST, "The program and its arguments.", .required = true,
     .item = &rfsm_field_text},
    {"required", RFSM_TYPE_BOOL}, {"timeout_seconds", RFSM_TYPE_INT, .min = 1, .max = 1 << 30});

static const RfsmField contract_fields[] = {
    {"version", RFSM_TYPE_INT, "Write `version: 1`.", .required = true, .min = 1, .max = 1},
    RFSM_GROUP("project", {"base_branch", RFSM_TYPE_TEXT}),
    RFSM_GROUP("mr", {"target_branch", RFSM_TYPE_TEXT}, {"title_prefix", RFSM_TYPE_TEXT}),
    RFSM_GROUP("agents", {"preferred", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
    RFSM_GROUP("validation", {"commands", RFSM_TYPE_LIST, .item = &command_field}),
    {"protected_paths", RFSM_TYPE_LIST, .item = &rfsm_field_text},
    {"instructions", RFSM_TYPE_LIST, .item = &rfsm_field_text},
    RFSM_GROUP("executables", {"required", RFSM_TYPE_LIST, .item = &rfsm_field_text}),
    {0},
};

/* A command that is there already can only become required. */
static void add_test(RfsmPool *pool, RfsmRules *rules, const RfsmPlanCommand *command)
{
    RFSM_EACH (twin, rules->tests)
        if (g_str_equal(twin->run, command->run)) {
            ((RfsmPlanCommand *)twin)->required |= command->required;
            return;
        }
    RFSM_APPEND(pool, rules->tests, command);
}

static bool add_commands(RfsmPool *pool, RfsmRules *rules, const RfsmDocument *document,
                         RfsmError **err)
{
    RFSM_JSON_EACH (given, rfsm_json_get(document->root, "validation.commands")) {
        RfsmPlanCommand *command = rfsm_config_command_new(
            pool, rfsm_json_text(given, "name"), NULL, rfsm_rules_texts(pool, given, "argv"));
        if (!command)
            return rfsm_document_fail(document, given, err, "name a program", "'argv' is empty");
        int64_t seconds = rfsm_json_int(given, "timeout_seconds", 0);
        command->timeout = (RfsmMaybeInt){seconds > 0, 1000 * seconds};
        command->required = !cJSON_IsFalse(rfsm_json_get(given, "required"));
        add_test(pool, rules, command);
    }
    return true;
}

/* There a path is a literal prefix from the root; here it is a pattern. */
static bool add_protected(RfsmPool *pool, RfsmRules *rules, const RfsmDocument *document,
                          RfsmError **err)
{
    const cJSON *paths = rfsm_json_get(document->root, "protected_paths");
    RFSM_JSON_EACH (path, paths) {
        g_autofree char *slashed = g_strdelimit(g_strdup(path->valuestring), "\\", '/');
        g_autofree char *whole = g_canonicalize_filename(g_strstrip(slashed), "/");
        if (!whole[1] || g_regex_match_simple("(^|/)\\.\\.(/|$)|\\*", slashed, 0, 0))
            return rfsm_document_fail(
                document, paths, err,
                "name a file or folder; patterns go under `protected` in " RFSM_CONFIG_PATH,
                "'%s' in 'protected_paths' is not a path in the repository", path->valuestring);
        RFSM_APPEND(pool, rules->protected, rfsm_glob_literal(pool, whole + 1));
    }
    return true;
}

bool rfsm_rules_add_reasonfirst(RfsmPool *pool, RfsmRules *rules, RfsmBasis *basis, RfsmError **err)
{
    const RfsmDocument *document = NULL;
    if (!rfsm_rules_load(pool, basis, ".actualcoder.yaml", contract_fields, &document, err))
        return false;
    if (!document)
        return true;
    const cJSON *contract = document->root;
    rules->base = rfsm_or(rules->base, rfsm_json_text(contract, "project.base_branch"));
    if (!rules->writer)
        rules->writer = rfsm_rules_texts(pool, contract, "agents.preferred");
    rules->instructions = rfsm_config_merge(pool, rules->instructions,
                                            rfsm_rules_texts(pool, contract, "instructions"));
    rules->executables = rfsm_config_merge(
        pool, rules->executables, rfsm_rules_texts(pool, contract, "executables.required"));
    RfsmMergeRequest *mr = &rules->merge_request;
    mr->target_branch = rfsm_or(mr->target_branch, rfsm_json_text(contract, "mr.target_branch"));
    mr->title_prefix = rfsm_or(mr->title_prefix, rfsm_json_text(contract, "mr.title_prefix"));
    return add_commands(pool, rules, document, err) && add_protected(pool, rules, document, err);
}

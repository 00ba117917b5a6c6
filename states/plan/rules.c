#include "states/plan/rules.h"

#include <string.h>

#include "engine/workflow/workflow.h"
#include "states/plan/folders.h"
#include "states/plan/projects.h"
#include "states/plan/shared.h"
#include "states/plan/trust.h"

bool rfsm_rules_load(RfsmPool *pool, RfsmBasis *basis, const char *path, const RfsmField *fields,
                     const RfsmDocument **document, RfsmError **err)
{
    const RfsmField form = {.type = RFSM_TYPE_OBJECT, .fields = fields};
    g_autofree char *text = NULL;
    if (!rfsm_basis_rule(basis, path, &text, err))
        return false;
    RfsmDocument *parsed = text ? rfsm_fields_parse(&form, text, strlen(text), path, err) : NULL;
    *document = RFSM_KEEP(pool, parsed, rfsm_document_free);
    return !text || *document;
}

RfsmTexts rfsm_rules_texts(RfsmPool *pool, const cJSON *object, const char *path)
{
    const cJSON *list = rfsm_json_get(object, path);
    return list ? rfsm_pool_texts(pool, rfsm_json_to_strv(list)) : NULL;
}

static RfsmRules *add_included(RfsmPool *pool, const RfsmBasis *basis, RfsmRules *own,
                               RfsmError **err)
{
    RfsmTrustRequests requests =
        rfsm_trust_requests(pool, basis->project, &(RfsmRules){.include = own->include});
    if (!rfsm_trust_require(requests, false, basis->asking ? NULL : err))
        return basis->asking ? own : NULL;
    const RfsmShared *shared = rfsm_shared_open(pool, own->include, err);
    const char *path =
        shared ? rfsm_pool_printf(pool, "%s/%s", shared->root, own->include->path) : NULL;
    g_autofree char *text = shared ? rfsm_shared_read(shared, path, err) : NULL;
    RfsmRules *included = text ? rfsm_config_parse(pool, text, path, err) : NULL;
    if (!included)
        return NULL;
    if (included->include)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "put its rules into that file",
                                   "%s: shared rules cannot have an `include` of their own", path));
    if (included->workflow && rfsm_workflow_is_path(included->workflow))
        included->workflow = rfsm_pool_printf(pool, "%s/%s", shared->root, included->workflow);
    included->shared = shared;
    return rfsm_config_extend(pool, included, own);
}

static RfsmRules *parse_config(RfsmPool *pool, const RfsmBasis *basis, const char *text,
                               RfsmError **err)
{
    RfsmRules *rules = rfsm_config_parse(pool, text, RFSM_CONFIG_PATH, err);
    if (!rules || (rules->include && !(rules = add_included(pool, basis, rules, err))))
        return NULL;
    rules->setup = rfsm_folders_place(pool, rules->setup, rfsm_or(rules->folder, ""));
    rules->tests = rfsm_folders_place(pool, rules->tests, rfsm_or(rules->folder, ""));
    return rules;
}

static RfsmRules *read_config(RfsmPool *pool, RfsmBasis *basis, RfsmError **err)
{
    g_autofree char *text = NULL;
    if (!rfsm_basis_rule(basis, RFSM_CONFIG_PATH, &text, err))
        return NULL;
    if (text)
        return parse_config(pool, basis, text, err);
    if (!rfsm_basis_rule(basis, ".rfsm/config.yml", &text, err))
        return NULL;
    if (!text)
        return RFSM_NEW(pool, RfsmRules, 0);
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "rename it to " RFSM_CONFIG_PATH,
                               ".rfsm/config.yml is not read"));
}

static void mention_inner_config(RfsmPool *pool, RfsmRules *rules, const RfsmProject *project)
{
    for (const char *end = project->folder; *end;) {
        end += 1 + strcspn(end + 1, "/");
        g_autofree char *path = g_strdup_printf("%s/%.*s/" RFSM_CONFIG_PATH, project->root,
                                                (int)(end - project->folder), project->folder);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            RFSM_NOTICE(pool, rules->notices, "%s is not read: only the config at the root is.",
                        path);
    }
}

RfsmRules *rfsm_rules_read(RfsmPool *pool, RfsmBasis *basis, RfsmError **err)
{
    RfsmRules *rules = read_config(pool, basis, err);
    if (!rules || !rfsm_rules_add_reasonfirst(pool, rules, basis, err) ||
        !rfsm_rules_add_bridge(pool, rules, basis, err))
        return NULL;
    mention_inner_config(pool, rules, basis->project);
    return rules;
}

static void mention_other_config(RfsmPool *pool, RfsmRules *rules, RfsmBasis *basis)
{
    g_autofree char *path = g_build_filename(basis->project->root, RFSM_CONFIG_PATH, NULL);
    g_autofree char *theirs = NULL, *used = NULL;
    if (!basis->at_head && g_file_get_contents(path, &theirs, NULL, NULL) &&
        rfsm_basis_read(basis, RFSM_CONFIG_PATH, &used, NULL) && !rfsm_same(theirs, used))
        RFSM_NOTICE(pool, rules->notices,
                    "Rules come from the base, which %s " RFSM_CONFIG_PATH ".",
                    used ? "has another" : "does not have your");
}

RfsmRules *rfsm_rules_at(RfsmPool *pool, RfsmBasis *basis, const char *revision, RfsmError **err)
{
    RfsmRules *rules =
        rfsm_basis_choose(basis, revision, err) ? rfsm_rules_read(pool, basis, err) : NULL;
    if (rules && !revision && rules->base) {
        RfsmRules *there = rfsm_rules_at(pool, basis, rules->base, err);
        if (!there)
            rfsm_error_prefix(err, "the repository's rules name '%s' as the base: ", rules->base);
        return there;
    }
    if (rules)
        mention_other_config(pool, rules, basis);
    return rules;
}

static bool take_tests(RfsmPool *pool, RfsmRules *rules, RfsmTexts tests, RfsmError **err)
{
    rules->tests = RFSM_EMPTY;
    RFSM_EACH (test, tests) {
        const RfsmPlanCommand *command = rfsm_config_command_new(pool, NULL, test, NULL);
        if (!command)
            return rfsm_fail(err, RFSM_ERROR_USAGE, "give a shell command", "--test is empty");
        RFSM_APPEND(pool, rules->tests, command);
    }
    return true;
}

/* A submodule will do. */
static bool check_folder(RfsmBasis *basis, const char *folder, RfsmError **err)
{
    g_autofree char *parent = g_path_get_dirname(folder), *name = g_path_get_basename(folder);
    g_autofree char *entry = g_strconcat(name, "/", NULL);
    return !*folder || rfsm_texts_have(rfsm_basis_list(basis, parent, NULL), entry) ||
           RFSM_COUNT(rfsm_basis_list(basis, folder, NULL)) /* through a link */ ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "name a committed folder, from the repository's root",
                     RFSM_CONFIG_PATH ": the base has no folder '%s'", folder);
}

/* Whether the first part of `folder` that the base lacks is a word of these commands. */
static bool is_made_by(RfsmBasis *basis, const char *folder, const char *commands)
{
    g_autofree char *place = g_strdup(folder), *lacking = NULL;
    for (; !rfsm_basis_has(basis, place); rfsm_folder_climb(place)) {
        g_free(lacking);
        lacking = g_path_get_basename(place);
    }
    g_autofree char *literal = lacking ? g_regex_escape_string(lacking, -1) : NULL;
    g_autofree char *word =
        g_strdup_printf("(?:-B|(?<![\\w.-]))%s(?![\\w.-])", rfsm_or(literal, ""));
    return lacking && g_regex_match_simple(word, commands, 0, 0);
}

/* A folder that the base lacks may be made by an earlier command, as a build's is. */
static bool check_folders(const RfsmRules *rules, RfsmBasis *basis, RfsmError **err)
{
    g_autoptr(GString) earlier = g_string_new(NULL);
    for (int tests = 0; tests < 2; tests++)
        RFSM_EACH (command, tests ? rules->tests : rules->setup) {
            const char *folder = rfsm_folder_of(command, rules->folder);
            if (command->folder && !is_made_by(basis, folder, earlier->str) &&
                !check_folder(basis, folder, err))
                return rfsm_error_hint(err,
                                       "name a folder from the repository's root: one that is "
                                       "committed, or that an earlier command names and makes");
            g_string_append_printf(earlier, "%s\n", rfsm_folders_bare(command, rules->folder));
        }
    return true;
}

/* The members of a workspace share its set-up. */
static void add_once(RfsmPool *pool, RfsmPlanCommands *commands, const RfsmPlanCommand *command)
{
    RFSM_EACH (twin, *commands)
        if (g_str_equal(twin->run, command->run) && g_str_equal(twin->folder, command->folder))
            return;
    RFSM_APPEND(pool, *commands, command);
}

static void take_projects(RfsmPool *pool, RfsmRules *rules, RfsmDetections projects)
{
    RfsmPlanCommands setup = NULL, tests = NULL;
    RFSM_EACH (project, projects) {
        RFSM_EACH (command, project->setup)
            add_once(pool, &setup, command);
        RFSM_EXTEND(pool, tests, project->tests);
        rules->manifests = rfsm_config_merge(pool, rules->manifests, project->manifests);
    }
    rules->detected = rfsm_projects_describe(pool, projects, rules->folder);
    if (!rules->setup)
        rules->setup = rfsm_folders_place(pool, setup, rules->folder);
    if (!rules->tests) {
        rules->tests = rfsm_folders_place(pool, tests, rules->folder);
        rules->projects = RFSM_COUNT(projects);
    }
}

static bool detect(RfsmPool *pool, RfsmRules *rules, RfsmBasis *basis, bool named, RfsmTexts scope,
                   RfsmError **err)
{
    RfsmDetector detector = rfsm_detector(pool, basis);
    RfsmTexts read = rules->setup ? rfsm_detect_manifests(&detector, rules->setup) : NULL;
    rules->manifests = rfsm_config_merge(pool, rules->manifests, read);
    if (!rules->tests) {
        RfsmProjects found = rfsm_projects_find(&detector, rules->folder, named, scope);
        rules->folder = found.folder;
        take_projects(pool, rules, found.taken);
        if (found.left_out)
            RFSM_NOTICE(pool, rules->notices,
                        "Not tested: %s. Start at the root to test all, or give the order a scope.",
                        rfsm_projects_describe(pool, found.left_out, found.folder));
    } else if (!rules->setup) {
        take_projects(pool, rules, rfsm_projects_serving(&detector, rules->tests, rules->folder));
    }
    return !detector.failure || rfsm_error_pass(err, &detector.failure);
}

bool rfsm_rules_settle(RfsmPool *pool, RfsmRules *rules, RfsmBasis *basis, RfsmTexts tests,
                       RfsmTexts scope, RfsmError **err)
{
    const char *here = basis->project->folder;
    bool named = rules->folder != NULL, configured = rules->setup || (rules->tests && !tests);
    if (!named)
        rules->folder = configured || !rfsm_basis_has(basis, here) ? "" : here;
    return (!named || check_folder(basis, rules->folder, err)) &&
           (!tests || take_tests(pool, rules, tests, err)) &&
           detect(pool, rules, basis, named, scope, err) && check_folders(rules, basis, err);
}

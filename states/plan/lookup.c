#include "states/plan/lookup.h"

#include "adapters/sandbox/sandbox.h"
#include "engine/base/file.h"
#include "states/plan/rules.h"

typedef struct Reader {
    RfsmBasis *basis;
    const RfsmShared *shared;
    const char *own;   /* the user's folder of workflows */
    const char *named; /* the file that the user named by its path, or NULL */
} Reader;

static RfsmFolders folders_of(RfsmPool *pool, const char *root, const RfsmShared *shared)
{
    g_autofree char *own = g_build_filename(rfsm_config_folder(), "workflows", NULL);
    return (RfsmFolders){rfsm_pool_text(pool, g_build_filename(root, ".rfsm", "workflows", NULL)),
                         shared ? rfsm_pool_printf(pool, "%s/workflows", shared->folder) : NULL,
                         rfsm_pool_text(pool, g_canonicalize_filename(own, NULL)), shared};
}

RfsmFolders rfsm_lookup_folders(RfsmPool *pool)
{
    RfsmBasis *basis = rfsm_basis_open(pool, NULL, NULL);
    const RfsmRules *rules = basis ? rfsm_rules_read(pool, basis, NULL) : NULL;
    return folders_of(pool, basis ? basis->project->root : ".", rules ? rules->shared : NULL);
}

/* What the user names is read where it lies. What a repository names comes from its base, and
 * cannot lead out of it. */
static char *read_file(const char *path, void *user, RfsmError **err)
{
    const Reader *reader = user;
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    if (reader->shared && rfsm_path_is_within(whole, reader->shared->root))
        return rfsm_shared_read(reader->shared, whole, err);
    const char *inside = rfsm_basis_relative(reader->basis, whole);
    bool rule =
        inside && (!reader->named || reader->basis->committed ||
                   (g_str_has_prefix(inside, ".rfsm/") && !g_str_equal(whole, reader->named)));
    if (rfsm_path_is_within(whole, reader->own) || (!rule && reader->named))
        return rfsm_file_read_text(whole, RFSM_YAML_MAX_BYTES, err);
    char *text = NULL;
    if (!rule)
        rfsm_fail(err, RFSM_ERROR_REFUSED, "name it yourself, with --workflow",
                  "%s lies outside the repository", whole);
    else if (rfsm_basis_rule(reader->basis, inside, &text, err) && !text)
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "check the path, and that the base has the file",
                  "there is no %s", inside);
    return text;
}

RfsmWorkflow *rfsm_lookup_choose(RfsmBasis *basis, const RfsmChoice *choice, RfsmCatalog catalog,
                                 RfsmError **err)
{
    const char *root = basis->project->root;
    g_autofree char *here = g_canonicalize_filename(rfsm_or(choice->folder, "."), NULL);
    const struct Voice {
        const char *name, *from;
        bool by_user;
    } voices[] = {
        {choice->flag, here, true},
        {choice->order, root},
        {choice->policy->workflow, rfsm_config_folder(), true},
        {choice->rules->workflow, root},
        {"standard", root},
    };
    const struct Voice *voice = voices;
    while (!voice->name)
        voice++;

    g_autofree char *path = rfsm_workflow_is_path(voice->name)
                                ? g_canonicalize_filename(voice->name, voice->from)
                                : NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmShared *shared = choice->rules->shared;
    RfsmFolders folders = folders_of(pool, root, shared);
    Reader reader = {basis, shared, folders.user, voice->by_user ? path : NULL};
    RfsmFinder finder = {shared ? RFSM_STRINGS(folders.repository, folders.shared, folders.user)
                                : RFSM_STRINGS(folders.repository, folders.user),
                         read_file, &reader};
    /* Messages then show a path as it was typed. */
    bool as_typed = !path || (voice == voices && !choice->folder);
    return rfsm_workflow_load(as_typed ? voice->name : path, &finder,
                              rfsm_floor_join(pool, choice->policy->floor, choice->rules->floor),
                              catalog, err);
}

RfsmWorkflow *rfsm_lookup_workflow(const char *name, RfsmCatalog catalog, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    RfsmBasis *basis = policy ? rfsm_basis_open(pool, NULL, err) : NULL;
    const RfsmRules *rules = basis ? rfsm_rules_read(pool, basis, err) : NULL;
    if (!rules)
        return NULL;
    return rfsm_lookup_choose(basis, &(RfsmChoice){.flag = name, .policy = policy, .rules = rules},
                              catalog, err);
}

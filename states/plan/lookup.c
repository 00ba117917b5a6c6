#include "states/plan/lookup.h"

#include "adapters/sandbox/sandbox.h"
#include "engine/base/file.h"
#include "states/plan/rules.h"

typedef struct Reader {
    RfsmBasis *basis;
    const char *own;   /* the user's folder of workflows */
    const char *named; /* the file that the user named by its path, or NULL */
} Reader;

static GStrv folders_of(const char *root)
{
    GStrv folders = g_new0(char *, 3);
    folders[0] = g_build_filename(root, ".rfsm", "workflows", NULL);
    folders[1] = g_build_filename(rfsm_config_folder(), "workflows", NULL);
    return folders;
}

GStrv rfsm_lookup_folders(void)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmProject *project = rfsm_project_find(pool, NULL, NULL);
    return folders_of(project ? project->root : ".");
}

/* What the user names is read where it lies. What a repository names comes from its base, and
 * cannot lead out of it. */
static char *read_file(const char *path, void *user, RfsmError **err)
{
    const Reader *reader = user;
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    const char *inside = rfsm_basis_relative(reader->basis, whole);
    bool rule = inside && (!reader->named || (g_str_has_prefix(inside, ".rfsm/") &&
                                              !g_str_equal(whole, reader->named)));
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
        {choice->rules ? choice->rules->workflow : NULL, root},
        {"standard", root},
    };
    const struct Voice *voice = voices;
    while (!voice->name)
        voice++;

    g_autofree char *path = rfsm_workflow_is_path(voice->name)
                                ? g_canonicalize_filename(voice->name, voice->from)
                                : NULL;
    g_auto(GStrv) folders = folders_of(root);
    g_autofree char *own = g_canonicalize_filename(folders[1], NULL);
    Reader reader = {basis, own, voice->by_user ? path : NULL};
    RfsmFinder finder = {(const char *const *)folders, read_file, &reader};
    /* Messages then show a path as it was typed. */
    bool as_typed = !path || (voice == voices && !choice->folder);
    return rfsm_workflow_load(as_typed ? voice->name : path, &finder, choice->policy->floor,
                              catalog, err);
}

RfsmWorkflow *rfsm_lookup_workflow(const char *name, RfsmCatalog catalog, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    RfsmBasis *basis = policy ? rfsm_basis_open(pool, NULL, err) : NULL;
    const RfsmRules *rules = basis && !name ? rfsm_rules_read(pool, basis, err) : NULL;
    if (!basis || (!name && !rules))
        return NULL;
    return rfsm_lookup_choose(basis, &(RfsmChoice){.flag = name, .policy = policy, .rules = rules},
                              catalog, err);
}

#include "adapters/git/objects.h"

#include <git2/sys/odb_backend.h>
#include <string.h>

#include "adapters/git/git.h"

enum { MAX_LINKS = 8, MAX_LINK_BYTES = 4096, FETCH_TIMEOUT_MS = 10 * 60 * 1000 };

bool rfsm_objects_check(int status, const char *what, RfsmError **err)
{
    if (status >= 0)
        return true;
    const git_error *cause = git_error_last();
    const char *reason = cause ? cause->message : "no reason given";
    return rfsm_fail(err, strstr(reason, "No space left") ? RFSM_ERROR_STORAGE : RFSM_ERROR_GIT,
                     NULL, "cannot %s: %s", what, reason);
}

bool rfsm_objects_check_project(const RfsmStore *store, RfsmError **err)
{
    const RfsmProject *project = store->project;
    return (g_file_test(project->root, G_FILE_TEST_IS_DIR) &&
            (!project->git || g_file_test(project->git_dir, G_FILE_TEST_IS_DIR))) ||
           rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "put it back there",
                     "the project is no longer at %s", project->root);
}

static bool parse_id(const char *id, git_oid *oid, RfsmError **err)
{
    if (id && strlen(id) == RFSM_ID_SIZE - 1 && git_oid_fromstr(oid, id) == 0)
        return true;
    return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "'%s' is not an object id", id ? id : "");
}

char *rfsm_objects_name(const git_oid *oid)
{
    return g_strdup(git_oid_tostr_s(oid));
}

static bool find(RfsmStore *store, const char *id, git_oid *oid, RfsmError **err)
{
    if (!parse_id(id, oid, err))
        return false;
    if (git_odb_exists(store->odb, oid))
        return true;
    if (!rfsm_objects_check_project(store, err))
        return false;
    /* Only git can fetch what a partial clone left out, and asking for the object makes it. */
    const RfsmGit git = {.folder = store->project->root, .timeout_ms = FETCH_TIMEOUT_MS};
    if (store->project->git && rfsm_git_run(&git, RFSM_STRINGS("cat-file", "-e", id), NULL) &&
        git_odb_exists(store->odb, oid))
        return true;
    return rfsm_fail(err, RFSM_ERROR_GIT, "fetch the commit again", "object %s is missing from %s",
                     id, store->project->root);
}

static git_object *load(RfsmStore *store, const char *id, git_object_t type, RfsmError **err)
{
    git_oid oid;
    git_object *object = NULL;
    if (find(store, id, &oid, err))
        rfsm_objects_check(git_object_lookup(&object, store->repository, &oid, type),
                           "read an object", err);
    return object;
}

git_commit *rfsm_objects_commit(RfsmStore *store, const char *commit, RfsmError **err)
{
    return (git_commit *)load(store, commit, GIT_OBJECT_COMMIT, err);
}

git_tree *rfsm_objects_tree(RfsmStore *store, const char *tree, RfsmError **err)
{
    g_autoptr(git_object) object = load(store, tree, GIT_OBJECT_ANY, err);
    if (!object || git_object_type(object) == GIT_OBJECT_TREE)
        return (git_tree *)g_steal_pointer(&object);
    if (git_object_type(object) != GIT_OBJECT_COMMIT)
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s is neither a tree nor a commit", tree));
    g_autofree char *id = rfsm_objects_name(git_commit_tree_id((git_commit *)object));
    return (git_tree *)load(store, id, GIT_OBJECT_TREE, err);
}

char *rfsm_store_tree(RfsmStore *store, const char *tree, RfsmError **err)
{
    g_autoptr(git_tree) object = rfsm_objects_tree(store, tree, err);
    return object ? rfsm_objects_name(git_tree_id(object)) : NULL;
}

char *rfsm_store_blob(RfsmStore *store, const char *id, size_t limit, size_t *length,
                      RfsmError **err)
{
    git_oid oid;
    size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    const char *what = "read a file";
    if (!find(store, id, &oid, err) ||
        !rfsm_objects_check(git_odb_read_header(&size, &type, store->odb, &oid), what, err))
        return NULL;
    if (size > limit)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, NULL,
                                   "its %zu bytes are over the limit of %zu", size, limit));
    g_autoptr(git_odb_object) object = NULL;
    if (!rfsm_objects_check(git_odb_read(&object, store->odb, &oid), what, err))
        return NULL;
    size = git_odb_object_size(object);
    char *bytes = g_malloc(size + 1);
    memcpy(bytes, git_odb_object_data(object), size);
    bytes[size] = '\0';
    if (length)
        *length = size;
    return bytes;
}

/* What a path leads to; a mode of 0 if nothing. */
typedef struct Found {
    unsigned mode;
    char id[RFSM_ID_SIZE];
} Found;

static bool step_into(RfsmStore *store, Found *at, const char *name, RfsmError **err)
{
    if (at->mode != RFSM_MODE_FOLDER) {
        at->mode = 0;
        return true;
    }
    g_autoptr(git_tree) folder = rfsm_objects_tree(store, at->id, err);
    if (!folder)
        return false;
    const git_tree_entry *entry = git_tree_entry_byname(folder, name);
    at->mode = entry ? git_tree_entry_filemode(entry) : 0;
    if (entry)
        git_oid_tostr(at->id, sizeof at->id, git_tree_entry_id(entry));
    return true;
}

static bool follow(RfsmStore *store, const char *tree, const char *path, Found *found,
                   RfsmError **err)
{
    /* Under a made-up root, a path that climbs out of the tree shows by its prefix. */
    static const char root[] = "/\1/";
    g_autofree char *wanted = g_strconcat(root, path, NULL);
    for (int links = 0; links <= MAX_LINKS; links++) {
        g_autofree char *plain = g_canonicalize_filename(wanted, NULL);
        g_auto(GStrv) names = g_strsplit(plain + 1, "/", -1);
        if (g_strcmp0(names[0], "\1") != 0)
            break;
        *found = (Found){.mode = RFSM_MODE_FOLDER};
        g_strlcpy(found->id, tree, sizeof found->id);
        char **name = names + 1;
        for (; *name && found->mode != RFSM_MODE_LINK; name++)
            if (!step_into(store, found, *name, err))
                return false;
        if (found->mode != RFSM_MODE_LINK)
            return true;

        char *target = rfsm_store_blob(store, found->id, MAX_LINK_BYTES, NULL, err);
        if (!target)
            return false;
        g_free(name[-1]);
        name[-1] = target;
        if (g_path_is_absolute(target))
            break;
        g_autofree char *joined = g_strjoinv("/", names + 1);
        g_free(wanted);
        wanted = g_strconcat(root, joined, NULL);
    }
    found->mode = 0;
    return true;
}

char *rfsm_store_read(RfsmStore *store, const char *tree, const char *path, size_t limit,
                      size_t *length, RfsmError **err)
{
    Found found = {0};
    if (!follow(store, tree, path, &found, err))
        return NULL;
    if (!rfsm_mode_is_file(found.mode))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "there is no file %s in %.12s", path, tree));
    char *bytes = rfsm_store_blob(store, found.id, limit, length, err);
    if (!bytes)
        rfsm_error_prefix(err, "%s: ", path);
    return bytes;
}

static bool list(RfsmStore *store, const char *tree, const char *prefix, bool recursive,
                 GStrvBuilder *paths, RfsmError **err)
{
    g_autoptr(git_tree) folder = rfsm_objects_tree(store, tree, err);
    for (size_t i = 0; folder && i < git_tree_entrycount(folder); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(folder, i);
        git_object_t type = git_tree_entry_type(entry);
        g_autofree char *path = g_strconcat(prefix, git_tree_entry_name(entry),
                                            type == GIT_OBJECT_BLOB ? "" : "/", NULL);
        if (!recursive || type == GIT_OBJECT_BLOB) {
            g_strv_builder_add(paths, path);
        } else if (type == GIT_OBJECT_TREE) {
            g_autofree char *id = rfsm_objects_name(git_tree_entry_id(entry));
            if (!list(store, id, path, true, paths, err))
                return false;
        }
    }
    return folder != NULL;
}

GStrv rfsm_store_list(RfsmStore *store, const char *tree, const char *folder, bool recursive,
                      RfsmError **err)
{
    Found found = {0};
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    if (!follow(store, tree, folder, &found, err) ||
        (found.mode == RFSM_MODE_FOLDER && !list(store, found.id, "", recursive, paths, err)))
        return NULL;
    return g_strv_builder_end(paths);
}

char *rfsm_store_commit(RfsmStore *store, const char *tree, const char *parent, const char *message,
                        RfsmError **err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "tree %s\n", tree);
    long long seconds = 0;
    if (parent) {
        g_autoptr(git_commit) below = rfsm_objects_commit(store, parent, err);
        if (!below)
            return NULL;
        seconds = git_commit_time(below);
        g_string_append_printf(text, "parent %s\n", parent);
    }
    g_string_append_printf(text,
                           "author rfsm <rfsm@localhost> %lld +0000\n"
                           "committer rfsm <rfsm@localhost> %lld +0000\n\n%s",
                           seconds, seconds, message);
    git_oid oid;
    int status = git_odb_write(&oid, store->odb, text->str, text->len, GIT_OBJECT_COMMIT);
    return rfsm_objects_check(status, "write a commit", err) ? rfsm_objects_name(&oid) : NULL;
}

bool rfsm_store_own(RfsmStore *store, const char *from, const char *to, RfsmError **err)
{
    if (!store->project->git)
        return true;
    g_autoptr(GArray) ids = rfsm_objects_between(store, from, to, err);
    git_oid named; /* which may be a commit */
    if (!ids || !parse_id(to, &named, err))
        return false;
    g_array_append_val(ids, named);
    git_odb_backend *own = NULL;
    const char *what = "keep an object";
    if (!rfsm_objects_check(git_odb_backend_loose(&own, store->objects, -1, true, 0, 0), what, err))
        return false;
    int status = 0;
    for (unsigned i = 0; status >= 0 && i < ids->len; i++) {
        const git_oid *oid = &g_array_index(ids, git_oid, i);
        g_autoptr(git_odb_object) object = NULL;
        if (own->exists(own, oid) || !git_odb_exists(store->odb, oid))
            continue;
        status = git_odb_read(&object, store->odb, oid);
        if (status >= 0)
            status = own->write(own, oid, git_odb_object_data(object), git_odb_object_size(object),
                                git_odb_object_type(object));
    }
    own->free(own);
    return rfsm_objects_check(status, what, err);
}

char *rfsm_store_put(RfsmStore *store, const char *bytes, size_t length, RfsmError **err)
{
    git_oid oid;
    int status = git_odb_write(&oid, store->odb, bytes, length, GIT_OBJECT_BLOB);
    return rfsm_objects_check(status, "store a file", err) ? rfsm_objects_name(&oid) : NULL;
}

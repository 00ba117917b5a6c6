#include "adapters/git/packs.h"

#include <git2/odb_backend.h>
#include <string.h>

#include "adapters/git/git.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { MAX_STRETCHES = 16, MAX_RECORD_BYTES = 64 << 20 };

/* A stretch serves only the descendants of its tip. So a long one is cut this many commits back,
 * and after a rebase, or on another branch, most of the history is packed already. */
static const unsigned cuts[] = {1024, 32};

static const RfsmField RFSM_TABLE(RfsmStretch)[] = {
    RFSM_KEY(RfsmStretch, tip, TEXT, NULL),
    RFSM_KEY(RfsmStretch, pack, TEXT, NULL),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmPacks)[] = {
    RFSM_KEY(RfsmPacks, shallow, TEXT, NULL),
    RFSM_KEY(RfsmPacks, stretches, LIST(RfsmStretch), NULL),
    RFSM_KEY(RfsmPacks, key, TEXT, NULL),
    RFSM_OPTIONAL(RfsmPacks, rest, TEXT, NULL),
    {0},
};

static const char *path_of(const RfsmPacking *packing, const char *name)
{
    return rfsm_pool_printf(packing->pool, "%s/%s", packing->folder, name);
}

/* `git rev-list` of `revisions`, one to a line. In the store, no graft of the user's applies, and
 * nothing that a partial clone lacks is fetched. g_free it. */
static char *walk(const RfsmPacking *packing, RfsmTexts options, const char *revisions,
                  RfsmError **err)
{
    RfsmPool *pool = packing->pool;
    RfsmTexts args = RFSM_STRINGS("rev-list", "--stdin");
    RFSM_EXTEND(pool, args, options);
    RfsmTexts env =
        RFSM_STRINGS(rfsm_pool_printf(pool, "GIT_DIR=%s", packing->store->path),
                     rfsm_pool_printf(pool, "GIT_SHALLOW_FILE=%s/shallow", packing->folder));
    g_autoptr(GString) input = g_string_new(revisions);
    return rfsm_git_text(&(RfsmGit){packing->store->path, env, .input = input}, args, err);
}

/* For walk(): what `tip` reaches and the stretches do not. */
static const char *beyond(const RfsmPacking *packing, const char *tip)
{
    const char *revisions = rfsm_pool_printf(packing->pool, "%s\n", tip);
    RFSM_EACH (stretch, packing->packs.stretches)
        revisions = rfsm_pool_printf(packing->pool, "%s^%s\n", revisions, stretch->tip);
    return revisions;
}

static const char *pack(RfsmPacking *packing, const GString *ids, RfsmError **err)
{
    const RfsmStore *store = packing->store;
    return rfsm_pool_text(packing->pool, rfsm_git_copy(store->path, ids, store->objects,
                                                       path_of(packing, "objects"), err));
}

static bool is_stored(const RfsmPacking *packing, const char *id)
{
    git_oid oid;
    return git_oid_fromstr(&oid, id) == 0 && git_odb_exists(packing->store->odb, &oid);
}

/* The first of `stretches`, as far as their tips are known to be in the history of `commit`. */
static RfsmStretches find_shared(const RfsmPacking *packing, RfsmStretches stretches,
                                 const char *commit)
{
    const RfsmStretch *last = RFSM_LAST(stretches);
    if (!last || g_str_equal(last->tip, commit))
        return stretches;
    /* Each pack slows git down, so many small ones give way to one. */
    bool crowded = RFSM_COUNT(stretches) >= MAX_STRETCHES;
    RfsmStretches stored = NULL, shared = NULL;
    const char *revisions = rfsm_pool_printf(packing->pool, "^%s\n", commit);
    RFSM_EACH (stretch, stretches) {
        if ((crowded && stored) || !is_stored(packing, stretch->tip))
            break;
        RFSM_APPEND(packing->pool, stored, stretch);
        revisions = rfsm_pool_printf(packing->pool, "%s%s\n", revisions, stretch->tip);
    }
    g_autofree char *foreign = stored ? walk(packing, NULL, revisions, NULL) : NULL;
    RFSM_EACH (stretch, foreign ? stored : NULL) {
        if (strstr(foreign, stretch->tip))
            break;
        RFSM_APPEND(packing->pool, shared, stretch);
    }
    return shared;
}

static bool add_stretch(RfsmPacking *packing, const char *tip, RfsmError **err)
{
    g_autofree char *lines =
        walk(packing, RFSM_STRINGS("--objects", "--no-object-names", "--missing=allow-any"),
             beyond(packing, tip), err);
    if (!lines || !*lines)
        return lines != NULL;
    g_autoptr(GString) ids = g_string_append_c(g_string_new(lines), '\n');
    g_clear_pointer(&lines, g_free);
    const char *name = pack(packing, ids, err);
    if (name)
        RFSM_APPEND(packing->pool, packing->packs.stretches,
                    RFSM_NEW(packing->pool, RfsmStretch, tip, name));
    return name != NULL;
}

static bool extend(RfsmPacking *packing, const char *commit, RfsmError **err)
{
    RfsmPool *pool = packing->pool;
    const RfsmStretch *last = RFSM_LAST(packing->packs.stretches);
    if (last && g_str_equal(last->tip, commit))
        return true;
    const char *limit = rfsm_pool_printf(pool, "--max-count=%u", cuts[0] + 1);
    g_autofree char *lines =
        walk(packing, RFSM_STRINGS("--first-parent", limit), beyond(packing, commit), err);
    if (!lines)
        return rfsm_error_hint(err,
                               "a checkout needs the base's history: fetch what `git fsck` misses");
    RfsmTexts commits = rfsm_pool_texts(pool, g_strsplit(lines, "\n", -1));
    for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++)
        if (cuts[i] < RFSM_COUNT(commits) && !add_stretch(packing, commits[cuts[i]], err))
            return false;
    return add_stretch(packing, commit, err);
}

static bool open_stretches(RfsmPacking *packing, RfsmError **err)
{
    const char *what = "read the packed history";
    if (!rfsm_objects_check(git_odb_new(&packing->odb), what, err))
        return false;
    RFSM_KEEP(packing->pool, packing->odb, git_odb_free);
    RFSM_EACH (stretch, packing->packs.stretches) {
        g_autofree char *index =
            g_strdup_printf("%s/objects/pack/pack-%s.idx", packing->folder, stretch->pack);
        git_odb_backend *backend = NULL;
        if (!rfsm_objects_check(git_odb_backend_one_pack(&backend, index), what, err) ||
            !rfsm_objects_check(git_odb_add_backend(packing->odb, backend, 1), what, err))
            return false;
    }
    return true;
}

bool rfsm_packs_reach(RfsmPacking *packing, const char *commit, RfsmError **err)
{
    RfsmPool *pool = packing->pool;
    const char *ends = rfsm_or(rfsm_pool_text(pool, rfsm_file_read(path_of(packing, "shallow"),
                                                                   MAX_RECORD_BYTES, NULL, NULL)),
                               "");
    packing->packs = (RfsmPacks){rfsm_pool_text(pool, rfsm_text_sha256(ends, strlen(ends)))};
    const RfsmPacks *known =
        RFSM_LOAD(pool, RfsmPacks, path_of(packing, "packs.json"), MAX_RECORD_BYTES, NULL);
    if (known && g_str_equal(known->shallow, packing->packs.shallow)) {
        packing->packs = *known;
        packing->packs.stretches = commit ? find_shared(packing, known->stretches, commit) : NULL;
    }
    return rfsm_file_make_folder(path_of(packing, "objects/pack"), err) &&
           (!commit || extend(packing, commit, err)) && open_stretches(packing, err);
}

/* All of the base is looked for: a partial clone may have got a file after its stretch was made. */
static bool pack_rest(RfsmPacking *packing, const char *base, const GString *tags, RfsmError **err)
{
    g_autoptr(git_commit) commit = rfsm_objects_commit(packing->store, base, err);
    g_autoptr(GArray) wanted =
        commit ? rfsm_objects_between(packing->store, NULL, base, err) : NULL;
    if (!wanted)
        return false;
    g_array_append_vals(wanted, git_commit_id(commit), 1);
    g_autoptr(GString) ids = g_string_new(tags->str);
    for (unsigned i = 0; i < wanted->len; i++) {
        const git_oid *oid = &g_array_index(wanted, git_oid, i);
        if (!git_odb_exists(packing->odb, oid) && git_odb_exists(packing->store->odb, oid))
            g_string_append_printf(ids, "%s\n", git_oid_tostr_s(oid));
    }
    packing->packs.rest = ids->len ? pack(packing, ids, err) : NULL;
    return !ids->len || packing->packs.rest;
}

static bool remove_others(const RfsmPacking *packing, RfsmError **err)
{
    const char *folder = path_of(packing, "objects/pack");
    RFSM_EACH (name, rfsm_file_list(packing->pool, folder)) {
        bool wanted = packing->packs.rest && strstr(name, packing->packs.rest);
        RFSM_EACH (stretch, packing->packs.stretches)
            wanted = wanted || strstr(name, stretch->pack);
        if (!wanted &&
            !rfsm_file_remove(rfsm_pool_printf(packing->pool, "%s/%s", folder, name), err))
            return false;
    }
    return true;
}

bool rfsm_packs_finish(RfsmPacking *packing, const char *base, const GString *tags, RfsmError **err)
{
    g_autoptr(GString) inputs = g_string_append(g_string_new(base), tags->str);
    RFSM_EACH (stretch, packing->packs.stretches)
        g_string_append(inputs, stretch->pack);
    const char *key = rfsm_pool_text(packing->pool, rfsm_text_sha256(inputs->str, inputs->len));
    packing->changed = !rfsm_same(packing->packs.key, key);
    packing->packs.key = key;
    const char *record = path_of(packing, "packs.json");
    return (!packing->changed ||
            (pack_rest(packing, base, tags, err) && rfsm_file_remove(record, err) &&
             RFSM_SAVE(record, RfsmPacks, &packing->packs, err))) &&
           remove_others(packing, err);
}

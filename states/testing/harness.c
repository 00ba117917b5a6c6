#include "states/testing/harness.h"

#include <string.h>

#include "engine/base/glob.h"
#include "states/plan/folders.h"
#include "states/testing/mentions.h"
#include "states/testing/splice.h"
#include "states/workspace/gates.h"

typedef enum Kind { RUNNER, BUILD, TEST, DOUBTFUL, SOURCE, CODE } Kind;

/* A row of states/plan/data/harness.yaml. */
typedef struct Row {
    Kind kind;
    RfsmTexts files;
    const char *free, *held, *blank;
} Row;

static const RfsmField RFSM_TABLE(Row)[] = {
    RFSM_KEY(Row, kind, ENUM(RFSM_STRINGS("runner", "build", "test", "doubtful", "source")), NULL),
    RFSM_KEY(Row, files, TEXTS, NULL),
    RFSM_OPTIONAL(Row, free, TEXT, NULL),
    RFSM_OPTIONAL(Row, held, TEXT, NULL),
    RFSM_OPTIONAL(Row, blank, TEXT, NULL),
    {0},
};

typedef struct Changed {
    const RfsmChange *change;
    const Row *row; /* or NULL */
    Kind kind;
} Changed;

typedef struct Job {
    RfsmPool *pool;
    const RfsmPlan *plan;
    const RfsmHarnessing *how;
    RfsmStore *store;
    const Row *const *rows;
    RfsmTexts folders; /* where commands run */
    GHashTable *mentions;
    const Changed *const *all;
    RfsmSources sources;
    GHashTable *left;  /* the deleted files of kind SOURCE, by their module's name */
    GHashTable *words; /* of the changed files that are no tests; not with RFSM_KEEP_CODE */
    RfsmHarnessed result;
} Job;

/* A pattern that begins with a slash is read from the root, and from wherever a command runs. */
static const Row *find_row(const Job *job, const char *path)
{
    RFSM_EACH (row, job->rows) {
        if (rfsm_glob_match_list(row->files, path))
            return row;
        RFSM_EACH (folder, job->folders) {
            const char *inner = *folder ? rfsm_folder_below(folder, path) : NULL;
            if (inner && rfsm_glob_match_list(row->files, inner))
                return row;
        }
    }
    return NULL;
}

static bool find_mentions(Job *job, RfsmError **err)
{
    RfsmTexts configs = NULL;
    RFSM_EACH (folder, job->folders) {
        g_auto(GStrv) names =
            rfsm_store_list(job->store, job->plan->base.commit, folder, false, err);
        if (!names)
            return false;
        RFSM_EACH (name, (RfsmTexts)names) {
            const char *path = rfsm_pool_text(job->pool, g_build_filename(folder, name, NULL));
            const Row *row = find_row(job, path);
            if (row && row->kind <= BUILD)
                RFSM_APPEND(job->pool, configs, path);
        }
    }
    job->mentions = rfsm_mentions_find(job->pool, job->store, job->plan, configs);
    return true;
}

static bool read_blob(RfsmPool *pool, const Job *job, const char *id, RfsmBytes *content,
                      RfsmError **err)
{
    *content = (RfsmBytes){""};
    return !*id || (content->bytes =
                        rfsm_pool_text(pool, rfsm_store_blob(job->store, id, RFSM_GATES_MAX_BYTES,
                                                             &content->length, err)));
}

static bool has_tests_inside(const Job *job, const Row *row, unsigned mode, const char *id)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmBytes text;
    return row && row->kind == SOURCE && rfsm_mode_is_file(mode) &&
           read_blob(pool, job, id, &text, NULL) && rfsm_splice_has(text, row->held);
}

static Kind classify(const Job *job, const RfsmChange *change, const Row *row)
{
    const char *path = change->path;
    if (row && row->kind <= BUILD)
        return row->kind;
    /* What the repository itself says in `test_files` settles it. */
    Kind stated = row && row->kind == TEST ? TEST : DOUBTFUL;
    RFSM_EACH (glob, job->plan->test_files)
        if (!rfsm_texts_have(rfsm_config_defaults()->test_files, glob) &&
            rfsm_glob_match(glob + (*glob == '!'), path))
            stated = *glob == '!' ? CODE : TEST;
    if (stated != DOUBTFUL)
        return stated;
    RfsmMention mention = rfsm_mentions_of(job->mentions, path);
    bool named = rfsm_glob_match_list(job->plan->test_files, path);
    bool reporting = g_hash_table_contains(job->how->reporting, path);
    if ((named && reporting) || mention == RFSM_MENTIONED_AS_TEST)
        return TEST;
    /* A link can stand in for a folder. */
    g_autofree char *inside = g_strconcat(path, "/_", NULL);
    if (change->new_mode == RFSM_MODE_LINK && find_row(job, inside))
        return RUNNER;
    if (named || mention || (row && row->kind == DOUBTFUL))
        return DOUBTFUL;
    return has_tests_inside(job, row, change->old_mode, change->old_id) ? SOURCE
           : reporting                                                  ? DOUBTFUL
                                                                        : CODE;
}

/* What other files call it: `util` for util.rs and for util/mod.rs. */
static const char *module_of(const Job *job, const char *path)
{
    char *name = rfsm_pool_text(job->pool, g_path_get_basename(path));
    name[strcspn(name, ".")] = '\0';
    g_autofree char *folder = g_path_get_dirname(path);
    return rfsm_texts_have(RFSM_STRINGS("mod", "index", "__init__"), name)
               ? rfsm_pool_text(job->pool, g_path_get_basename(folder))
               : name;
}

static void add_words(Job *job, const RfsmChange *change)
{
    RfsmBytes text;
    if (!rfsm_mode_is_file(change->new_mode) ||
        !read_blob(job->pool, job, change->new_id, &text, NULL))
        return;
    char *rest = g_strcanon((char *)text.bytes, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", ' ');
    for (char *word; (word = strsep(&rest, " "));)
        g_hash_table_add(job->words, word);
}

static void survey(Job *job, const RfsmChange *change)
{
    const Row *row = find_row(job, change->path);
    Kind kind = classify(job, change, row);
    RFSM_APPEND(job->pool, job->all, RFSM_NEW(job->pool, Changed, change, row, kind));
    char *stem = rfsm_pool_text(job->pool, rfsm_splice_stem(change->path));
    if (stem && kind == CODE && !(change->old_mode && change->new_mode))
        g_hash_table_add(change->new_mode ? job->sources.added : job->sources.deleted, stem);
    if (kind == SOURCE && !change->new_mode)
        g_hash_table_insert(job->left, (void *)module_of(job, change->path), (void *)change);
    if (job->how->latitude >= RFSM_KEEP_DOUBTFUL && kind != TEST && kind != RUNNER &&
        (kind != DOUBTFUL || change->old_mode))
        add_words(job, change);
}

/* The id of the blob that a file of the base and the new side of a change make together. */
static const char *splice(const Job *job, const char *old_id, const Changed *file, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const Row *row = file->row;
    RfsmBytes base, changed;
    if (!read_blob(pool, job, old_id, &base, err) ||
        !read_blob(pool, job, file->change->new_id, &changed, err))
        return NULL;
    g_autoptr(GString) text =
        row->kind == SOURCE || job->how->latitude == RFSM_KEEP_BUILD
            ? rfsm_splice_hold(base, changed, row->held,
                               row->kind == SOURCE ? NULL : rfsm_or(row->blank, ""), err)
            : rfsm_splice_carry(base, changed, row->free, &job->sources, err);
    return text ? rfsm_pool_text(job->pool, rfsm_store_put(job->store, text->str, text->len, err))
                : RFSM_NULL(rfsm_error_prefix(err, "%s: ", file->change->path));
}

/* The deleted file whose tests this new one has taken over: that of its module, or the only one. */
static const RfsmChange *find_origin(const Job *job, const Changed *file)
{
    const RfsmChange *origin = g_hash_table_lookup(job->left, module_of(job, file->change->path));
    g_autoptr(GList) all =
        g_hash_table_size(job->left) == 1 ? g_hash_table_get_values(job->left) : NULL;
    origin = origin ? origin : all ? all->data : NULL;
    return origin && find_row(job, origin->path) == file->row &&
                   has_tests_inside(job, file->row, file->change->new_mode, file->change->new_id)
               ? origin
               : NULL;
}

/* The id of what is to be at the file's path, which is empty for nothing. */
static const char *settle(Job *job, const Changed *file, RfsmError **err)
{
    const RfsmChange *change = file->change;
    bool added = !change->old_mode, loose = job->how->latitude == RFSM_KEEP_BUILD;
    bool plain =
        rfsm_mode_is_file(change->new_mode) && (added || rfsm_mode_is_file(change->old_mode));
    const RfsmChange *origin = file->kind == CODE && added && plain ? find_origin(job, file) : NULL;
    job->result.moved |= origin != NULL;
    switch (file->kind) {
    case CODE:
        return origin ? splice(job, origin->old_id, file, err) : change->new_id;
    case SOURCE:
        return plain ? splice(job, change->old_id, file, err) : change->new_id;
    case BUILD:
        if (plain && (loose || !added))
            return splice(job, change->old_id, file, err);
        return loose && !change->new_mode ? change->new_id : change->old_id;
    case RUNNER:
        return change->old_id;
    default:
        if (added)
            return g_hash_table_contains(job->words, module_of(job, change->path)) ? change->new_id
                                                                                   : change->old_id;
        return job->how->latitude >= RFSM_KEEP_DOUBTFUL && file->kind == DOUBTFUL ? change->new_id
                                                                                  : change->old_id;
    }
}

static const char *describe_old(const Job *job, const RfsmChange *change)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmBytes text;
    bool read = read_blob(pool, job, change->old_id, &text, NULL);
    return rfsm_pool_printf(job->pool, "%s\n%s", change->path, read ? text.bytes : "");
}

const RfsmHarnessed *rfsm_harness_restore(RfsmPool *pool, const RfsmPlan *plan,
                                          const RfsmHarnessing *how, RfsmError **err)
{
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    RfsmDiff changes =
        store ? rfsm_diff_changes(pool, store, plan->base.commit, how->tree, err) : NULL;
    Job job = {pool,
               plan,
               how,
               store,
               RFSM_READ_LIST(pool, Row, rfsm_config_table(pool, "harness"), NULL),
               rfsm_folders_of_plan(pool, plan),
               .sources = {rfsm_pool_index(pool), rfsm_pool_index(pool)},
               .left = rfsm_pool_index(pool),
               .words = rfsm_pool_index(pool),
               .result = {how->tree}};
    if (!changes || !find_mentions(&job, err))
        return NULL;
    RFSM_EACH (change, changes)
        survey(&job, change);

    RfsmDiff undoing = NULL;
    RFSM_EACH (file, job.all) {
        const RfsmChange *change = file->change;
        bool allowed = rfsm_glob_match_list(how->allowed, change->path);
        if (allowed && file->kind != CODE)
            RFSM_APPEND(pool, job.result.allowed, describe_old(&job, change));
        const char *id = allowed ? change->new_id : settle(&job, file, err);
        if (!id)
            return NULL;
        unsigned mode = id == change->old_id ? change->old_mode : change->new_mode;
        if (mode == change->new_mode && g_str_equal(id, change->new_id))
            continue;
        rfsm_diff_add(pool, &undoing, change->path, mode, id);
        RFSM_APPEND(pool, job.result.restored, change->path);
        job.result.doubtful |= file->kind == DOUBTFUL && change->old_mode;
    }
    if (undoing)
        job.result.tree = rfsm_pool_text(pool, rfsm_diff_apply(store, how->tree, undoing, err));
    return job.result.tree ? RFSM_COPY(pool, RfsmHarnessed, &job.result) : NULL;
}

#include "states/testing/harness.h"

#include <string.h>

#include "engine/base/glob.h"
#include "states/plan/config.h"
#include "states/testing/splice.h"
#include "states/workspace/gates.h"

enum { MAX_DRIVER_BYTES = 1 << 20 };

typedef enum Kind { TEST, RUNNER, BUILD, SOURCE } Kind;

/* A row of states/plan/data/harness.yaml. */
typedef struct Row {
    Kind kind;
    RfsmTexts files;
    const char *free, *held, *blank;
} Row;

static const RfsmField RFSM_TABLE(Row)[] = {
    RFSM_KEY(Row, kind, ENUM(RFSM_STRINGS("test", "runner", "build", "source")), NULL),
    RFSM_KEY(Row, files, TEXTS, NULL),
    RFSM_OPTIONAL(Row, free, TEXT, NULL),
    RFSM_OPTIONAL(Row, held, TEXT, NULL),
    RFSM_OPTIONAL(Row, blank, TEXT, NULL),
    {0},
};

/* The words of a script that may name a part of the harness: one that follows an option which loads
 * a file, or one that has a telling name and lies outside the sources. */
static const char mention[] =
    "(?x) (?<![\\w./-]) (?| (?:--config|--require|--import|--rcfile|(?:pytest|jest|vitest)\\ +-c) "
    "[\\ =]+ ([\\w./-]++)"
    " | (?!(?:\\./)?(?:src|lib)/) (?=(?:[\\w./-]*[/_.-])? "
    "(?:(?:run|self|unit)?tests?|checks?|specs?|"
    "expected|golden|fixtures?|asserts?|runner|harness|ci|run(?=\\.sh)) (?![a-zA-Z])) ([\\w./-]++) "
    ")";

typedef struct Job {
    RfsmPool *pool;
    const RfsmPlan *plan;
    RfsmStore *store;
    const Row *const *rows;
    RfsmTexts drivers;
    GHashTable *mentioned; /* paths that the commands lead to, by way of the base's scripts */
    RfsmSources sources;
    bool loose;
} Job;

static const Row *find_row(const Job *job, const char *path)
{
    RFSM_EACH (row, job->rows)
        if (rfsm_glob_match_list(row->files, path))
            return row;
    return NULL;
}

static const char *read_base(const Job *job, const char *path)
{
    return rfsm_pool_text(job->pool, rfsm_store_read(job->store, job->plan->base.commit, path,
                                                     MAX_DRIVER_BYTES, NULL, NULL));
}

static void follow(const Job *job, GRegex *regex, const char *script)
{
    g_autofree char *folder = g_canonicalize_filename(job->plan->project.folder, "/");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, rfsm_or(script, ""), 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 1);
        /* What a variable leaves of "$ROOT/check.sh" begins with a slash. */
        char *path =
            rfsm_pool_text(job->pool, g_canonicalize_filename(word + (*word == '/'), folder)) + 1;
        if (g_hash_table_add(job->mentioned, path))
            follow(job, regex, read_base(job, path));
    }
}

static bool find_mentioned(const Job *job, RfsmError **err)
{
    const char *folder = job->plan->project.folder;
    g_auto(GStrv) names = rfsm_store_list(job->store, job->plan->base.commit, folder, false, err);
    if (!names)
        return false;
    g_autoptr(GRegex) regex = g_regex_new(mention, G_REGEX_RAW, 0, NULL);
    RFSM_EACH (command, job->plan->tests)
        follow(job, regex, command->run);
    RFSM_EACH (driver, job->drivers)
        if (*driver == '/')
            follow(job, regex, read_base(job, driver + 1));
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        const Row *row = find_row(job, path);
        if (row && (row->kind == RUNNER || row->kind == BUILD))
            follow(job, regex, read_base(job, path));
    }
    return true;
}

/* NULL for code. */
static const Row *classify(const Job *job, const RfsmChange *change)
{
    static const Row test = {TEST}, runner = {RUNNER};
    /* A link can stand in for a folder. */
    g_autofree char *inside = g_strconcat(change->path, "/_", NULL);
    const Row *row = find_row(job, change->path);
    if (row && row->kind != SOURCE)
        return row;
    if (rfsm_glob_match_list(job->plan->test_files, change->path))
        return &test;
    if (rfsm_drivers_match(job->drivers, change->path) ||
        g_hash_table_contains(job->mentioned, change->path) ||
        (change->new_mode == RFSM_MODE_LINK &&
         (find_row(job, inside) || rfsm_glob_match_list(job->plan->test_files, inside))))
        return &runner;
    return row;
}

static bool read_blob(RfsmPool *pool, const Job *job, const char *id, RfsmBytes *content,
                      RfsmError **err)
{
    *content = (RfsmBytes){""};
    return !*id || (content->bytes =
                        rfsm_pool_text(pool, rfsm_store_blob(job->store, id, RFSM_GATES_MAX_BYTES,
                                                             &content->length, err)));
}

/* The id of the blob that the two sides of a change make together. */
static const char *splice(const Job *job, const RfsmChange *change, const Row *row, bool hold,
                          RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmBytes base, changed;
    if (!read_blob(pool, job, change->old_id, &base, err) ||
        !read_blob(pool, job, change->new_id, &changed, err))
        return NULL;
    g_autoptr(GString) text =
        hold ? rfsm_splice_hold(base, changed, row->held, rfsm_or(row->blank, ""), err)
             : rfsm_splice_carry(base, changed, row->free, &job->sources, err);
    return text ? rfsm_pool_text(job->pool, rfsm_store_put(job->store, text->str, text->len, err))
                : RFSM_NULL(rfsm_error_prefix(err, "%s: ", change->path));
}

/* The id of what is to be at the change's path, which is empty for nothing. */
static const char *settle(const Job *job, const RfsmChange *change, const Row *row, RfsmError **err)
{
    bool added = !change->old_mode;
    bool files =
        rfsm_mode_is_file(change->new_mode) && (added || rfsm_mode_is_file(change->old_mode));
    if (row->kind == SOURCE)
        return files && !added ? splice(job, change, row, true, err) : change->new_id;
    if (row->kind == TEST && job->loose && added)
        return change->new_id;
    if (row->kind != BUILD)
        return change->old_id;
    if (job->loose && !change->new_mode)
        return change->new_id;
    return files && (job->loose || !added) ? splice(job, change, row, job->loose, err)
                                           : change->old_id;
}

static void find_sources(const Job *job, RfsmDiff changes)
{
    RFSM_EACH (change, changes) {
        char *stem = rfsm_pool_text(job->pool, rfsm_splice_stem(change->path));
        if (stem && !(change->old_mode && change->new_mode) && !classify(job, change))
            g_hash_table_add(change->new_mode ? job->sources.added : job->sources.deleted, stem);
    }
}

const RfsmHarnessed *rfsm_harness_restore(RfsmPool *pool, const RfsmPlan *plan, const char *tree,
                                          bool loose, RfsmError **err)
{
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    RfsmDiff changes = store ? rfsm_diff_changes(pool, store, plan->base.commit, tree, err) : NULL;
    const Job job = {pool,
                     plan,
                     store,
                     RFSM_READ_LIST(pool, Row, rfsm_config_table(pool, "harness"), NULL),
                     rfsm_drivers_of(pool, plan),
                     rfsm_pool_index(pool),
                     {rfsm_pool_index(pool), rfsm_pool_index(pool)},
                     loose};
    if (!changes || !find_mentioned(&job, err))
        return NULL;
    find_sources(&job, changes);

    RfsmHarnessed *result = RFSM_NEW(pool, RfsmHarnessed, tree);
    RfsmDiff undoing = NULL;
    RFSM_EACH (change, changes) {
        const Row *row = classify(&job, change);
        bool allowed = row && rfsm_glob_match_list(plan->changes_tests, change->path);
        result->allowed |= allowed;
        const char *id = row && !allowed ? settle(&job, change, row, err) : change->new_id;
        if (!id)
            return NULL;
        unsigned mode = id == change->old_id ? change->old_mode : change->new_mode;
        if (mode == change->new_mode && g_str_equal(id, change->new_id))
            continue;
        rfsm_diff_add(pool, &undoing, change->path, mode, id);
        RFSM_APPEND(pool, result->restored, change->path);
    }
    if (undoing)
        result->tree = rfsm_pool_text(pool, rfsm_diff_apply(store, tree, undoing, err));
    return result->tree ? result : NULL;
}

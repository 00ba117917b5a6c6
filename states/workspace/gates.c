#include "states/workspace/gates.h"

#include <string.h>

#include "adapters/git/lfs.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/base/glob.h"
#include "engine/base/interrupt.h"
#include "states/workspace/drivers.h"

enum { MAX_NOTED_SECRETS = 200 };

typedef struct Content {
    char *bytes; /* NULL where there is no file, or it is past the budget */
    size_t length;
} Content;

static void content_clear(Content *content)
{
    g_free(content->bytes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Content, content_clear)

typedef struct Reader {
    RfsmStore *store;
    const cJSON *plan;
    size_t new_budget, old_budget; /* bytes that may still be read */
    cJSON *found;                  /* secrets, before allowances */
    cJSON *incomplete;
    cJSON *files; /* gets each file with its line counts, or is NULL */
    int64_t lines;
    bool too_large, saw_pointer, rough;
} Reader;

/* Reads blobs, never diff text: no attribute and no NUL byte can hide what a file holds. */
static bool read_content(Reader *reader, unsigned mode, const char *id, size_t *budget,
                         Content *content, RfsmError **err)
{
    if (!mode || mode == RFSM_MODE_SUBMODULE)
        return true;
    g_autoptr(RfsmError) cause = NULL;
    content->bytes = rfsm_store_blob(reader->store, id, *budget, &content->length, &cause);
    reader->saw_pointer |= content->bytes && rfsm_lfs_is_pointer(content->bytes, content->length);
    g_autofree char *large =
        content->bytes ? rfsm_lfs_find(reader->store, content->bytes, content->length) : NULL;
    if (large) {
        g_free(content->bytes);
        content->bytes = rfsm_file_read(large, *budget, &content->length, &cause);
    }
    if (!content->bytes) {
        content->length = 0;
        return cause->code == RFSM_ERROR_LIMIT || rfsm_error_pass(err, &cause);
    }
    *budget -= content->length;
    return true;
}

G_GNUC_PRINTF(2, 3) static void add_line(cJSON *list, const char *format, ...)
{
    g_autofree char *text = RFSM_VFORMAT(format);
    rfsm_json_add_text(list, text);
}

static void scan(const Reader *reader, const char *path, const Content *now, const Content *before)
{
    g_autoptr(cJSON) findings = cJSON_CreateArray();
    g_autoptr(RfsmError) cause = NULL;
    if (!rfsm_secrets_scan(now->bytes, now->length, before->bytes, before->length, findings,
                           &cause))
        add_line(reader->incomplete, "%s could not be searched for secrets: %s", path,
                 cause->message);
    for (cJSON *finding; (finding = cJSON_DetachItemFromArray(findings, 0));) {
        rfsm_json_put_text(finding, "path", path);
        cJSON_AddItemToArray(reader->found, finding);
    }
}

static bool read_change(Reader *reader, const RfsmChange *change, RfsmError **err)
{
    g_auto(Content) before = {0};
    g_auto(Content) now = {0};
    if (!rfsm_interrupt_check(err) ||
        !read_content(reader, change->old_mode, change->old_id, &reader->old_budget, &before,
                      err) ||
        !read_content(reader, change->new_mode, change->new_id, &reader->new_budget, &now, err))
        return false;
    if (change->new_mode && change->new_mode != RFSM_MODE_SUBMODULE && !now.bytes &&
        !reader->too_large) {
        reader->too_large = true;
        add_line(reader->incomplete,
                 "with %s, the files added and modified hold more than the limit of %d MB",
                 change->path, RFSM_GATES_MAX_BYTES >> 20);
    }
    if (!rfsm_glob_match_list(rfsm_json_get(reader->plan, "secrets.allow"), change->path)) {
        if (now.bytes)
            scan(reader, change->path, &now, &before);
        if (!change->old_mode)
            scan(reader, change->path, &(Content){change->path, strlen(change->path)}, &before);
    }
    if (!reader->files)
        return true;

    RfsmLineCount count;
    if (!rfsm_diff_count((RfsmBytes){before.bytes, before.length},
                         (RfsmBytes){now.bytes, now.length}, &count, err))
        return false;
    reader->lines += count.added + count.removed;
    reader->rough |= count.rough;
    cJSON *file = rfsm_json_add_object(reader->files);
    rfsm_json_put_text(file, "path", change->path);
    rfsm_json_put_text(file, "status", rfsm_change_status(change));
    rfsm_json_put_int(file, "added", count.added);
    rfsm_json_put_int(file, "removed", count.removed);
    return true;
}

/* A secret that a deleted file held has only moved: the change did not bring it in. */
static bool allow_moved(Reader *reader, const GPtrArray *changes, GHashTable *allowed,
                        RfsmError **err)
{
    size_t budget = RFSM_GATES_MAX_BYTES;
    for (unsigned i = 0; i < MIN(changes->len, RFSM_GATES_MAX_FILES); i++) {
        const RfsmChange *change = changes->pdata[i];
        g_auto(Content) gone = {0};
        g_autoptr(cJSON) findings = cJSON_CreateArray();
        if (!change->new_mode &&
            !read_content(reader, change->old_mode, change->old_id, &budget, &gone, err))
            return false;
        if (gone.bytes)
            rfsm_secrets_scan(gone.bytes, gone.length, NULL, 0, findings, NULL);
        RFSM_JSON_EACH (finding, findings)
            g_hash_table_add(allowed, g_strdup(rfsm_json_text(finding, "fingerprint")));
    }
    return true;
}

static bool read_changes(Reader *reader, const GPtrArray *changes, cJSON *secrets, RfsmError **err)
{
    g_autoptr(cJSON) found = cJSON_CreateArray();
    reader->found = found;
    reader->new_budget = RFSM_GATES_MAX_BYTES;
    reader->old_budget = 4 * reader->new_budget;
    if (changes->len > RFSM_GATES_MAX_FILES)
        add_line(reader->incomplete, "%u files changed, and the limit is %d", changes->len,
                 RFSM_GATES_MAX_FILES);
    for (unsigned i = 0; i < MIN(changes->len, RFSM_GATES_MAX_FILES); i++)
        if (!read_change(reader, changes->pdata[i], err))
            return false;

    g_autoptr(GHashTable) allowed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_JSON_EACH (fingerprint, rfsm_json_get(reader->plan, "secrets.fingerprints"))
        g_hash_table_add(allowed, g_strdup(fingerprint->valuestring));
    if (found->child && !allow_moved(reader, changes, allowed, err))
        return false;
    RFSM_JSON_EACH (finding, found)
        if (!g_hash_table_contains(allowed, rfsm_json_text(finding, "fingerprint")))
            cJSON_AddItemToArray(secrets, rfsm_json_copy(finding));
    return true;
}

bool rfsm_gates_secrets(RfsmStore *store, const cJSON *plan, const char *from, const char *to,
                        cJSON *findings, cJSON *incomplete, RfsmError **err)
{
    g_autoptr(GPtrArray) changes = rfsm_diff_changes(store, from, to, err);
    Reader reader = {store, plan, .incomplete = incomplete};
    return changes && read_changes(&reader, changes, findings, err);
}

static bool is_protected(const cJSON *plan, const RfsmChange *change)
{
    const cJSON *globs = rfsm_json_get(plan, "protected");
    /* A link can stand in for a protected folder, which a pattern for folders would not match. */
    g_autofree char *inside = g_strconcat(change->path, "/_", NULL);
    bool link = change->new_mode == RFSM_MODE_LINK || change->old_mode == RFSM_MODE_LINK;
    return rfsm_glob_match_list(globs, change->path) ||
           (link && rfsm_glob_match_list(globs, inside));
}

/* The counts are of all paths. Only a change that is incomplete anyway has its lists cut. */
static void judge_paths(const cJSON *plan, const GPtrArray *changes, cJSON *note, cJSON *facts)
{
    cJSON *paths = rfsm_json_put(facts, "paths", cJSON_CreateArray());
    cJSON *guarded = rfsm_json_put(note, "protected", cJSON_CreateArray());
    cJSON *outside = rfsm_json_put(note, "out_of_scope", cJSON_CreateArray());
    cJSON *tests = rfsm_json_put(note, "tests_touched", cJSON_CreateArray());
    const cJSON *scope = rfsm_json_get(plan, "scope");
    g_autoptr(cJSON) drivers = rfsm_drivers_of(plan);
    int64_t guarded_count = 0, outside_count = 0, tests_count = 0;
    for (unsigned i = 0; i < changes->len; i++) {
        const RfsmChange *change = changes->pdata[i];
        const char *path = change->path;
        /* Facts are not masked, but a file's name can be the very secret that the gate found. */
        g_autofree char *shown = i < RFSM_GATES_MAX_FILES ? rfsm_secrets_mask_name(path) : NULL;
        g_autofree char *valid = g_utf8_make_valid(path, -1);
        if (shown)
            rfsm_json_add_text(paths, strstr(shown, "[REDACTED") ? shown : valid);
        if (is_protected(plan, change) && guarded_count++ < RFSM_GATES_MAX_FILES)
            rfsm_json_add_text(guarded, path);
        if (rfsm_json_first(scope) && !rfsm_glob_match_list(scope, path) &&
            outside_count++ < RFSM_GATES_MAX_FILES)
            rfsm_json_add_text(outside, path);
        if (change->old_mode &&
            (rfsm_glob_match_list(rfsm_json_get(plan, "test_files"), path) ||
             rfsm_drivers_match(drivers, path)) &&
            tests_count++ < RFSM_GATES_MAX_FILES) {
            cJSON *test = rfsm_json_add_object(tests);
            rfsm_json_put_text(test, "path", path);
            rfsm_json_put_text(test, "status", rfsm_change_status(change));
        }
    }
    rfsm_json_put_int(facts, "protected", guarded_count);
    rfsm_json_put_int(facts, "out_of_scope", outside_count);
    rfsm_json_put_int(facts, "tests_touched", tests_count);
}

cJSON *rfsm_gates_judge(RfsmStore *store, const cJSON *plan, const char *tree,
                        const cJSON *problems, cJSON *facts, RfsmError **err)
{
    g_autoptr(GPtrArray) changes =
        rfsm_diff_changes(store, rfsm_json_text(plan, "base.commit"), tree, err);
    if (!changes)
        return NULL;
    g_autoptr(cJSON) note = cJSON_CreateObject();
    g_autoptr(cJSON) known = problems ? rfsm_json_copy(problems) : cJSON_CreateArray();
    rfsm_json_put_text(note, "tree", tree);
    rfsm_json_put_copy(note, "problems", known);
    Reader reader = {store, plan,
                     .incomplete = rfsm_json_put(note, "incomplete", rfsm_json_copy(known)),
                     .files = rfsm_json_put(note, "files", cJSON_CreateArray())};
    cJSON *secrets = rfsm_json_put(note, "secrets", cJSON_CreateArray());
    if (!read_changes(&reader, changes, secrets, err))
        return NULL;

    int secret_count = cJSON_GetArraySize(secrets);
    for (int i = MAX_NOTED_SECRETS; i < secret_count; i++)
        cJSON_DeleteItemFromArray(secrets, MAX_NOTED_SECRETS);
    rfsm_json_put_bool(note, "lfs", reader.saw_pointer);
    if (reader.rough)
        rfsm_json_put_bool(note, "rough", true);
    rfsm_json_put_int(facts, "files", changes->len);
    rfsm_json_put_int(facts, "lines", reader.lines);
    rfsm_json_put_bool(facts, "complete", !reader.incomplete->child);
    rfsm_json_put_int(facts, "secrets", secret_count);
    judge_paths(plan, changes, note, facts);
    return g_steal_pointer(&note);
}

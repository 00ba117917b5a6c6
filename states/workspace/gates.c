#include "states/workspace/gates.h"

#include <string.h>

#include "adapters/git/base.h"
#include "adapters/git/convert.h"
#include "adapters/git/lfs.h"
#include "engine/base/file.h"
#include "engine/base/glob.h"
#include "engine/base/interrupt.h"
#include "states/plan/config.h"

enum { MAX_NOTED_SECRETS = 200, MAX_NAMED_SECRETS = 5 };

#define FACT(member, kind, doc) RFSM_OPTIONAL(RfsmChangeFacts, member, kind, doc, .always = true)
const RfsmField RFSM_TABLE(RfsmChangeFacts)[] = {
    FACT(files, INT, "Paths that differ from the base; a rename has two."),
    FACT(lines, INT, "Lines added and removed."),
    FACT(complete, BOOL, "The tree holds every edit and no conflict, and the gates read it all."),
    FACT(secrets, INT, "Secrets that the change adds."),
    FACT(protected, INT, "Protected paths that it changes."),
    FACT(out_of_scope, INT, "Changed paths outside the order's scope."),
    FACT(tests_touched, INT, "Existing tests and test drivers changed or deleted."),
    FACT(repeats, INT, "Earlier rounds that the writer finished with this very tree."),
    FACT(paths, TEXTS, "The changed paths, which touches() reads."),
    {0},
};

typedef struct Reader {
    RfsmPool *pool;
    RfsmStore *store;
    const RfsmPlan *plan;
    size_t new_budget, old_budget; /* bytes that may still be read */
    RfsmSecrets found;             /* before allowances */
    RfsmTexts *incomplete;
    RfsmCandidateNote *note; /* gets each file with its line counts, or is NULL */
    int64_t lines;
    bool too_large, saw_pointer;
    bool users; /* the new side is a snapshot of the user's folder, to which no limit applies */
} Reader;

/* Reads blobs, never diff text: no attribute and no NUL byte can hide what a file holds. *content
 * stays empty where there is no file, or it is past the budget. */
static bool read_content(RfsmPool *pool, Reader *reader, unsigned mode, const char *id,
                         size_t *budget, RfsmBytes *content, RfsmError **err)
{
    if (!mode || mode == RFSM_MODE_SUBMODULE)
        return true;
    g_autoptr(RfsmError) cause = NULL;
    size_t length = 0;
    const char *bytes =
        rfsm_pool_text(pool, rfsm_store_blob(reader->store, id, *budget, &length, &cause));
    reader->saw_pointer |= bytes && rfsm_lfs_is_pointer(bytes, length);
    g_autofree char *large = bytes ? rfsm_lfs_find(reader->store, bytes, length) : NULL;
    if (large)
        bytes = rfsm_pool_text(pool, rfsm_file_read(large, *budget, &length, &cause));
    if (!bytes)
        return cause->code == RFSM_ERROR_LIMIT || rfsm_error_pass(err, &cause);
    *content = (RfsmBytes){bytes, length};
    *budget -= length;
    return true;
}

G_GNUC_PRINTF(2, 3) static void add_line(const Reader *reader, const char *format, ...)
{
    RFSM_APPEND(reader->pool, *reader->incomplete,
                rfsm_pool_text(reader->pool, RFSM_VFORMAT(format)));
}

static bool scan_users_file(const Reader *reader, const char *path, RfsmSecrets *findings,
                            RfsmError **err)
{
    g_autofree char *full = g_build_filename(reader->plan->project.root, path, NULL);
    FILE *stream = fopen(full, "rbe");
    if (!stream)
        return rfsm_fail_errno(err, "cannot read it");
    bool scanned = rfsm_secrets_scan_stream(reader->pool, stream, findings, err);
    (void)fclose(stream);
    return scanned;
}

/* With no bytes, it is a file of the user's that is too large to hold in memory. */
static void scan(Reader *reader, const char *path, RfsmBytes now, RfsmBytes before)
{
    RfsmSecrets findings = NULL;
    g_autoptr(RfsmError) cause = NULL;
    if (!(now.bytes ? rfsm_secrets_scan(reader->pool, now.bytes, now.length, before.bytes,
                                        before.length, &findings, &cause)
                    : scan_users_file(reader, path, &findings, &cause)))
        add_line(reader, "%s could not be searched for secrets: %s", path, cause->message);
    RFSM_EACH (finding, findings) {
        RfsmSecret *placed = RFSM_COPY(reader->pool, RfsmSecret, finding);
        placed->path = path;
        RFSM_APPEND(reader->pool, reader->found, placed);
    }
}

static bool read_change(Reader *reader, const RfsmChange *change, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmBytes before = {0}, now = {0};
    if (!rfsm_interrupt_check(err) ||
        !read_content(pool, reader, change->old_mode, change->old_id, &reader->old_budget, &before,
                      err) ||
        !read_content(pool, reader, change->new_mode, change->new_id, &reader->new_budget, &now,
                      err))
        return false;
    /* Agents read what the user's filters, such as git-crypt, make of a blob. */
    if (reader->users &&
        !(rfsm_convert_blob(pool, reader->store, change->path, change->old_id, &before, err) &&
          rfsm_convert_blob(pool, reader->store, change->path, change->new_id, &now, err)))
        return false;
    bool unread = change->new_mode && change->new_mode != RFSM_MODE_SUBMODULE && !now.bytes;
    if (unread && !reader->users && !reader->too_large) {
        reader->too_large = true;
        add_line(reader, "with %s, the files added and modified hold more than the limit of %d MB",
                 change->path, RFSM_GATES_MAX_BYTES >> 20);
    }
    if (!rfsm_glob_match_list(reader->plan->secrets.allow, change->path)) {
        if (now.bytes || (unread && reader->users))
            scan(reader, change->path, now, before);
        if (!change->old_mode)
            scan(reader, change->path, (RfsmBytes){change->path, strlen(change->path)}, before);
    }
    if (!reader->note)
        return true;

    const RfsmRevision *revision = reader->plan->revision;
    if (revision && rfsm_merge_is_unresolved(revision->conflicts, change->path, now))
        add_line(reader, "%s still has a conflict marker", change->path);
    RfsmLineCount count;
    if (!rfsm_diff_count(before, now, &count, err))
        return false;
    reader->lines += count.added + count.removed;
    reader->note->rough |= count.rough;
    RfsmChangedFile file = {
        change->path, rfsm_change_status(change), {true, count.added}, {true, count.removed}};
    RFSM_APPEND(reader->pool, reader->note->files, RFSM_COPY(reader->pool, RfsmChangedFile, &file));
    return true;
}

/* A secret that a deleted file held has only moved: the change did not bring it in. */
static bool allow_moved(Reader *reader, RfsmDiff changes, GHashTable *allowed, RfsmError **err)
{
    size_t budget = RFSM_GATES_MAX_BYTES;
    for (unsigned i = 0; changes[i] && i < RFSM_GATES_MAX_FILES; i++) {
        const RfsmChange *change = changes[i];
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        RfsmBytes gone = {0};
        RfsmSecrets findings = NULL;
        if (!change->new_mode &&
            !read_content(pool, reader, change->old_mode, change->old_id, &budget, &gone, err))
            return false;
        if (gone.bytes)
            rfsm_secrets_scan(reader->pool, gone.bytes, gone.length, NULL, 0, &findings, NULL);
        RFSM_EACH (finding, findings)
            g_hash_table_add(allowed, (char *)finding->fingerprint);
    }
    return true;
}

static RfsmDiff read_changes(Reader *reader, const char *from, const char *to, RfsmSecrets *secrets,
                             RfsmError **err)
{
    RfsmDiff changes = rfsm_diff_changes(reader->pool, reader->store, from, to, err);
    if (!changes)
        return NULL;
    size_t count = RFSM_COUNT(changes), most = reader->users ? count : RFSM_GATES_MAX_FILES;
    if (count > most)
        add_line(reader, "%zu files changed, and the limit is %zu", count, most);
    for (size_t i = 0; i < MIN(count, most); i++) {
        if (i == 0 || reader->users) {
            reader->new_budget = RFSM_GATES_MAX_BYTES;
            reader->old_budget = 4 * reader->new_budget;
        }
        if (!read_change(reader, changes[i], err))
            return NULL;
    }

    g_autoptr(GHashTable) allowed = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (fingerprint, reader->plan->secrets.fingerprints)
        g_hash_table_add(allowed, (char *)fingerprint);
    if (reader->found && !allow_moved(reader, changes, allowed, err))
        return NULL;
    RFSM_EACH (finding, reader->found)
        if (!g_hash_table_contains(allowed, finding->fingerprint))
            RFSM_APPEND(reader->pool, *secrets, finding);
    return changes;
}

bool rfsm_gates_secrets(RfsmPool *pool, RfsmStore *store, const RfsmPlan *plan, const char *from,
                        const char *to, RfsmSecrets *findings, RfsmTexts *incomplete,
                        RfsmError **err)
{
    Reader reader = {pool, store, plan, .incomplete = incomplete};
    return read_changes(&reader, from, to, findings, err) != NULL;
}

static bool is_protected(const RfsmPlan *plan, const char *path, bool link)
{
    /* A link can stand in for a protected folder, which a pattern for folders would not match. */
    g_autofree char *inside = link ? g_strconcat(path, "/_", NULL) : NULL;
    return rfsm_glob_match_list(plan->protected, path) ||
           (link && rfsm_glob_match_list(plan->protected, inside));
}

bool rfsm_gates_protects(const RfsmPlan *plan, const RfsmChange *change)
{
    bool link = change->new_mode == RFSM_MODE_LINK || change->old_mode == RFSM_MODE_LINK;
    return is_protected(plan, change->path, link) ||
           (change->old_path && is_protected(plan, change->old_path, link));
}

/* Facts are not masked, but a file's name can be the very secret that the gate found. */
static char *show_path(const char *path)
{
    g_autofree char *masked = rfsm_secrets_mask_name(path);
    return strstr(masked, "[REDACTED") ? g_steal_pointer(&masked) : g_utf8_make_valid(path, -1);
}

static bool refuse_base(const RfsmPlan *plan, RfsmSecrets secrets, RfsmError **err)
{
    g_autoptr(GString) places = g_string_new(NULL);
    size_t count = RFSM_COUNT(secrets);
    for (size_t i = 0; i < MIN(count, MAX_NAMED_SECRETS); i++) {
        g_autofree char *path = show_path(secrets[i]->path);
        g_string_append_printf(places, "%s%s:%d (%s, fingerprint %s)", i ? ", " : "", path,
                               (int)secrets[i]->line, secrets[i]->rule, secrets[i]->fingerprint);
    }
    if (count > MAX_NAMED_SECRETS)
        g_string_append_printf(places, " and %zu more", count - MAX_NAMED_SECRETS);
    return rfsm_fail(
        err, RFSM_ERROR_REFUSED,
        "take it out, or name an untracked file in .gitignore (`copy:` gives it to the "
        "tests alone); if it is no secret, add its fingerprint to "
        "secrets.fingerprints in " RFSM_CONFIG_PATH,
        "agents would read a secret in your %sfiles: %s", plan->project.git ? "uncommitted " : "",
        places->str);
}

bool rfsm_gates_admit_base(const RfsmPlan *plan, RfsmError **err)
{
    if (plan->base.mode == RFSM_BASE_COMMIT)
        return true;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    g_autofree char *committed = NULL;
    RfsmTexts incomplete = NULL;
    RfsmSecrets secrets = NULL;
    Reader reader = {pool, store, plan, .incomplete = &incomplete, .users = true};
    if (!store || !rfsm_base_committed(store, plan->base.commit, &committed, err) ||
        !read_changes(&reader, committed, plan->base.commit, &secrets, err))
        return false;
    if (secrets)
        return refuse_base(plan, secrets, err);
    g_autofree char *gap = incomplete ? rfsm_secrets_mask_name(incomplete[0]) : NULL;
    return !gap || rfsm_fail(err, RFSM_ERROR_REFUSED,
                             "name it in .gitignore, or under secrets.allow in " RFSM_CONFIG_PATH,
                             "%s", gap);
}

/* The counts are of all paths. Only a change that is incomplete anyway has its lists cut. */
static void judge_paths(RfsmPool *pool, const RfsmPlan *plan, RfsmDiff changes,
                        RfsmCandidateNote *note, RfsmChangeFacts *facts)
{
    RfsmTexts drivers = rfsm_drivers_of(pool, plan);
    for (unsigned i = 0; changes[i]; i++) {
        const RfsmChange *change = changes[i];
        const char *path = change->path;
        if (i < RFSM_GATES_MAX_FILES)
            RFSM_APPEND(pool, facts->paths, rfsm_pool_text(pool, show_path(path)));
        if (rfsm_gates_protects(plan, change) && ++facts->protected <= RFSM_GATES_MAX_FILES)
            RFSM_APPEND(pool, note->protected, path);
        if (RFSM_COUNT(plan->scope) && !rfsm_glob_match_list(plan->scope, path) &&
            ++facts->out_of_scope <= RFSM_GATES_MAX_FILES)
            RFSM_APPEND(pool, note->out_of_scope, path);
        if (change->old_mode &&
            (rfsm_glob_match_list(plan->test_files, path) || rfsm_drivers_match(drivers, path)) &&
            ++facts->tests_touched <= RFSM_GATES_MAX_FILES)
            RFSM_APPEND(pool, note->tests_touched,
                        RFSM_NEW(pool, RfsmChangedFile, path, rfsm_change_status(change)));
    }
}

RfsmCandidateNote *rfsm_gates_judge(RfsmPool *pool, RfsmStore *store, const RfsmPlan *plan,
                                    const char *tree, RfsmTexts problems, RfsmChangeFacts *facts,
                                    RfsmError **err)
{
    RfsmCandidateNote *note = RFSM_NEW(pool, RfsmCandidateNote, .tree = tree, .problems = problems);
    RFSM_EXTEND(pool, note->incomplete, problems);
    Reader reader = {pool, store, plan, .incomplete = &note->incomplete, .note = note};
    RfsmSecrets secrets = NULL;
    RfsmDiff changes = read_changes(&reader, plan->base.commit, tree, &secrets, err);
    if (!changes)
        return NULL;

    note->lfs = reader.saw_pointer;
    *facts = (RfsmChangeFacts){(int64_t)RFSM_COUNT(changes), reader.lines,
                               .complete = !note->incomplete};
    RFSM_EACH (secret, secrets)
        if (facts->secrets++ < MAX_NOTED_SECRETS)
            RFSM_APPEND(pool, note->secrets, secret);
    judge_paths(pool, plan, changes, note, facts);
    return note;
}

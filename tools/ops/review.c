#include "tools/ops/review.h"

#include <string.h>

#include "adapters/git/lfs.h"
#include "engine/base/glob.h"
#include "engine/base/text.h"
#include "states/workspace/gates.h"

enum {
    CONTEXT = 3,
    LINE_COST = 80, /* of its markup, in bytes */
    MAX_BLOB_BYTES = 4 << 20,
    PROTECTED_BYTES = 16 << 20,
};

typedef struct Side {
    RfsmBytes raw;
    RfsmTexts lines; /* NULL until they are needed */
    size_t count;
} Side;

typedef struct Job {
    RfsmPool *pool;
    const RfsmReview *review;
    RfsmStore *store;
    RfsmShownChange *change;
    size_t room[2]; /* for other files, and for protected ones */
} Job;

/* A reviewer may spell a path from the root of the machine, or from "./". */
static bool is_about(const RfsmFinding *finding, const char *root, const char *path)
{
    g_autofree char *whole = finding->path ? g_canonicalize_filename(finding->path, root) : NULL;
    return whole && g_str_has_prefix(whole, root) && whole[strlen(root)] == '/' &&
           g_str_equal(whole + strlen(root) + 1, path);
}

static void flag(const Job *job, RfsmShownFile *file, const char *path)
{
    RfsmPool *pool = job->pool;
    const RfsmRecord *record = job->review->record;
    const RfsmPlan *plan = record->plan;
    bool secret = false;
    RFSM_EACH (found, job->change->candidate->secrets)
        secret |= rfsm_same(found->path, file->path);
    RFSM_EACH (finding, job->change->final ? record->current.findings : NULL)
        if (is_about(finding, record->history->sealed_plan->project.root, path))
            RFSM_APPEND(pool, file->findings, finding);
    const char *const flags[] = {
        file->protected ? "protected" : NULL,
        secret ? "secret" : NULL,
        RFSM_COUNT(plan->scope) && !rfsm_glob_match_list(plan->scope, path) ? "out of scope" : NULL,
        file->findings ? "finding" : NULL,
        !g_str_equal(file->status, "added") &&
                rfsm_glob_match_list(plan->test_files, rfsm_or(file->old_path, path))
            ? "existing test"
            : NULL,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i])
            RFSM_APPEND(pool, file->flags, flags[i]);
}

static const char *show_name(RfsmPool *pool, const char *path)
{
    g_autofree char *plain = path ? rfsm_text_reveal(path, strlen(path), "") : NULL;
    return plain ? rfsm_pool_text(pool, rfsm_secrets_mask_name(plain)) : NULL;
}

static RfsmShownFile *name_file(const Job *job, const char *path, const char *old_path,
                                const char *status, bool protected)
{
    g_autofree char *digest = rfsm_text_sha256(path, strlen(path));
    RfsmShownFile *file = RFSM_NEW(
        job->pool, RfsmShownFile, rfsm_pool_printf(job->pool, "%.16s", digest),
        show_name(job->pool, path), show_name(job->pool, old_path), old_path ? "renamed" : status);
    file->protected = protected;
    flag(job, file, path);
    return file;
}

static const char *describe_mode(unsigned mode)
{
    return mode == RFSM_MODE_PROGRAM     ? "an executable file"
           : mode == RFSM_MODE_LINK      ? "a symbolic link"
           : mode == RFSM_MODE_SUBMODULE ? "a submodule"
                                         : "a plain file";
}

static bool read_side(RfsmPool *pool, const Job *job, unsigned mode, const char *id, Side *side,
                      RfsmError **err)
{
    if (!mode || mode == RFSM_MODE_SUBMODULE)
        side->raw.length = strlen(side->raw.bytes = mode ? rfsm_pool_printf(pool, "%s\n", id) : "");
    else
        side->raw.bytes = rfsm_pool_text(
            pool, rfsm_store_blob(job->store, id, MAX_BLOB_BYTES, &side->raw.length, err));
    for (size_t i = 0; side->raw.bytes && i < side->raw.length; i++)
        side->count += side->raw.bytes[i] == '\n' || i + 1 == side->raw.length;
    return side->raw.bytes != NULL;
}

static bool has_only_crlf(RfsmBytes text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] == '\n' && (!i || text.bytes[i - 1] != '\r'))
            return false;
    return true;
}

/* The whole file is masked, as a key may begin above the lines that are shown. */
static void split(RfsmPool *pool, Side *side, bool crlf)
{
    g_autofree char *plain = rfsm_text_reveal(side->raw.bytes, side->raw.length, "\t\n");
    g_autoptr(GRegex) ends = crlf ? g_regex_new("<U\\+000D>\\n", G_REGEX_RAW, 0, NULL) : NULL;
    g_autofree char *bare =
        crlf ? g_regex_replace_literal(ends, plain, -1, 0, "\n", 0, NULL) : NULL;
    g_autofree char *masked = rfsm_secrets_mask_lines(rfsm_or(bare, plain));
    side->lines = rfsm_pool_texts(pool, g_strsplit_set(masked, "\n", -1));
}

typedef struct Layout {
    RfsmPool *pool;
    const RfsmShownFile *file;
    Side old, new;
    bool whole;
    const RfsmShownLine *const *lines;
    size_t bytes;
    bool folded;
} Layout;

static void add_line(Layout *layout, char sign, size_t old, size_t new)
{
    const char *text = sign == '@' ? ""
                       : new       ? layout->new.lines[new - 1]
                                   : layout->old.lines[old - 1];
    layout->bytes += strlen(text) + LINE_COST;
    layout->folded |= sign == '@';
    RFSM_APPEND(layout->pool, layout->lines,
                RFSM_NEW(layout->pool, RfsmShownLine, sign, (int64_t)old, (int64_t) new, text));
}

static bool is_near_finding(const RfsmShownFile *file, size_t line)
{
    RFSM_EACH (finding, file->findings)
        if (RFSM_OR(finding->line, 0) > 0 && ABS(finding->line.value - (int64_t)line) <= CONTEXT)
            return true;
    return false;
}

/* `count` equal lines after line `old` and `new`. */
static void add_context(Layout *layout, size_t old, size_t new, size_t count, bool first, bool last)
{
    size_t hidden = 0;
    for (size_t i = 0; i < count; i++) {
        if (!layout->whole && (first || i >= CONTEXT) && (last || count - i > CONTEXT) &&
            !is_near_finding(layout->file, new + i + 1)) {
            hidden++;
            continue;
        }
        if (hidden)
            add_line(layout, '@', hidden, 0);
        hidden = 0;
        add_line(layout, ' ', old + i + 1, new + i + 1);
    }
    if (hidden)
        add_line(layout, '@', hidden, 0);
}

static void lay_out(Layout *layout, const RfsmHunk *const *hunks)
{
    bool crlf = has_only_crlf(layout->old.raw) && has_only_crlf(layout->new.raw);
    split(layout->pool, &layout->old, crlf);
    split(layout->pool, &layout->new, crlf);
    size_t old = 0, new = 0;
    RFSM_EACH (hunk, hunks) {
        add_context(layout, old, new, hunk->new_start - new, hunk == *hunks, false);
        for (old = hunk->old_start; old < hunk->old_start + hunk->old_count;)
            add_line(layout, '-', ++old, 0);
        for (new = hunk->new_start; new < hunk->new_start + hunk->new_count;)
            add_line(layout, '+', 0, ++new);
    }
    add_context(layout, old, new, layout->new.count - new, !*hunks, true);
}

static bool lacks_newline(RfsmBytes text)
{
    return text.length && text.bytes[text.length - 1] != '\n';
}

static void remark(RfsmPool *pool, RfsmShownFile *file, const RfsmChange *change, Side old,
                   Side new)
{
    unsigned mode = change->new_mode ? change->new_mode : change->old_mode;
    bool turned = change->old_mode && mode != change->old_mode;
    if (turned || (mode != RFSM_MODE_FILE && (!change->old_mode || mode != RFSM_MODE_PROGRAM)))
        RFSM_APPEND(pool, file->remarks,
                    rfsm_pool_printf(pool, "It %s %s.",
                                     turned             ? "is now"
                                     : change->new_mode ? "is"
                                                        : "was",
                                     describe_mode(mode)));
    if (new.raw.bytes && rfsm_lfs_is_pointer(new.raw.bytes, new.raw.length))
        RFSM_APPEND(pool, file->remarks, "These lines only point to its content, in Git LFS.");
    if (old.raw.length && new.raw.length && lacks_newline(old.raw) != lacks_newline(new.raw))
        RFSM_APPEND(pool, file->remarks,
                    lacks_newline(new.raw) ? "It no longer ends in a newline."
                                           : "It now ends in a newline.");
}

/* Gives why the file has no lines, or NULL. */
static const char *fill(Job *job, RfsmShownFile *file, const RfsmChange *change)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmError) cause = NULL;
    Layout layout = {pool, file, .whole = job->review->whole};
    bool read = read_side(pool, job, change->old_mode, change->old_id, &layout.old, &cause) &&
                read_side(pool, job, change->new_mode, change->new_id, &layout.new, &cause);
    remark(job->pool, file, change, read ? layout.old : (Side){0}, read ? layout.new : (Side){0});
    if (!read) {
        rfsm_diff_count_blobs(job->store, change->old_id, change->new_id, &file->count, NULL);
        return cause->code == RFSM_ERROR_LIMIT ? "the file has more than 4 MiB"
                                               : rfsm_pool_printf(job->pool, "%s", cause->message);
    }
    RfsmBytes old = layout.old.raw, new = layout.new.raw;
    if (rfsm_diff_is_binary(old) || rfsm_diff_is_binary(new))
        return rfsm_pool_printf(job->pool, "it is binary, and goes from %zu to %zu bytes",
                                old.length, new.length);
    const RfsmHunk *const *hunks = rfsm_diff_hunks(pool, old, new, NULL);
    RFSM_EACH (hunk, hunks) {
        file->count.added += (int64_t)hunk->new_count;
        file->count.removed += (int64_t)hunk->old_count;
    }
    size_t *room = &job->room[file->protected];
    size_t most = job->review->file ? SIZE_MAX
                  : file->protected ? *room
                                    : MIN(*room, job->review->file_bytes);
    if (hunks && (size_t)(file->count.added + file->count.removed) <= most / LINE_COST)
        lay_out(&layout, hunks);
    bool fits = layout.new.lines &&layout.bytes <= most;
    file->partial = !fits || layout.folded;
    if (!fits)
        return most < job->review->file_bytes ? "the files above it have taken the room"
                                              : "it is large";
    *room -= MIN(*room, layout.bytes);
    RFSM_EACH (line, layout.lines)
        RFSM_APPEND(job->pool, file->lines,
                    RFSM_NEW(job->pool, RfsmShownLine, line->sign, line->old, line->new,
                             rfsm_pool_text(job->pool, g_strdup(line->text))));
    return NULL;
}

static int rank(const RfsmShownFile *file)
{
    return file->protected ? 0 : file->findings ? 1 : file->flags ? 2 : 3;
}

static void add_files(Job *job, RfsmDiff changes)
{
    RfsmShownFile *const *files = NULL;
    RFSM_EACH (change, changes)
        RFSM_APPEND(job->pool, files,
                    name_file(job, change->path, change->old_path, rfsm_change_status(change),
                              rfsm_gates_protects(job->review->record->plan, change)));
    for (int turn = 0; turn <= 3; turn++)
        for (size_t i = 0; changes[i]; i++) {
            RfsmShownFile *file = files[i];
            if (rank(file) != turn ||
                (job->review->file && !g_str_equal(job->review->file, file->id)))
                continue;
            file->absent = fill(job, file, changes[i]);
            RFSM_APPEND(job->pool, job->change->files, file);
        }
}

/* The log has their names and sizes. */
static void add_names(const Job *job)
{
    const RfsmCandidateNote *candidate = job->change->candidate;
    GHashTable *protected = rfsm_pool_index(job->pool);
    RFSM_EACH (path, candidate->protected)
        g_hash_table_add(protected, (char *)path);
    RFSM_EACH (noted, job->change->final ? candidate->files : NULL) {
        if (noted->moved_to)
            continue;
        RfsmShownFile *file = name_file(
            job, noted->path, noted->moved_from, noted->status,
            g_hash_table_contains(protected, noted->path) ||
                (noted->moved_from && g_hash_table_contains(protected, noted->moved_from)));
        file->count = (RfsmLineCount){RFSM_OR(noted->added, 0), RFSM_OR(noted->removed, 0)};
        file->findings = NULL;
        file->absent = job->change->missing;
        RFSM_APPEND(job->pool, job->change->files, file);
    }
}

const RfsmShownChange *rfsm_review_change(RfsmPool *pool, const RfsmReview *review)
{
    const RfsmRecord *record = review->record;
    const char *base = record->plan->base.commit, *from = rfsm_or(review->from, base);
    const RfsmCandidateNote *to = NULL;
    bool known = g_str_equal(from, base) || rfsm_same(from, record->plan->start);
    RFSM_EACH (candidate, record->candidates) {
        known |= g_str_equal(candidate->tree, from);
        to = !review->to || g_str_equal(candidate->tree, review->to) ? candidate : to;
    }
    if (!to || !known)
        return NULL;
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmStore) store = review->project ? rfsm_store_open(review->project, &cause)
                                                 : rfsm_store_of_plan(record->plan, &cause);
    Job job = {pool,
               review,
               store,
               RFSM_NEW(pool, RfsmShownChange, record->run, to, from,
                        g_str_equal(from, base) && to == record->candidate && !review->round),
               {review->bytes, PROTECTED_BYTES}};
    RfsmDiff changes = store ? rfsm_diff_with_renames(pool, store, from, to->tree, &cause) : NULL;
    if (changes) {
        add_files(&job, changes);
    } else {
        job.change->missing = rfsm_pool_printf(pool, "%s", cause->message);
        add_names(&job);
    }
    return job.change;
}

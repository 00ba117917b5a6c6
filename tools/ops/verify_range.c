/* rfsm_verify_range() of tools/ops/verify.h. A forge makes new commits when it merges, so an
 * attestation is found by its change, and not by the name of its ref. */

#include <string.h>

#include "adapters/git/kin.h"
#include "engine/base/interrupt.h"
#include "tools/ops/verifier.h"

enum { MAX_COMMITS = 100000, MAX_SPAN = 50 };

static const char *const standings[] = {"skipped", "verified", "part", "merge", NULL};

static const RfsmField RFSM_TABLE(RfsmRangeCommit)[] = {
    RFSM_KEY(RfsmRangeCommit, commit, TEXT, "Its id."),
    RFSM_KEY(RfsmRangeCommit, subject, TEXT, "Its first line."),
    RFSM_KEY(RfsmRangeCommit, author, TEXT, "Whom it names as its author."),
    RFSM_KEY(RfsmRangeCommit, standing, ENUM(standings), "How it has come in."),
    RFSM_NULLABLE(RfsmRangeCommit, run, TEXT, "The run whose change it is, or is a part of."),
    RFSM_NULLABLE(RfsmRangeCommit, signers, TEXTS, "Who signed for that."),
    RFSM_NULLABLE(RfsmRangeCommit, fault, OBJECT(RfsmStoredError), "Why it is `skipped`."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmRangeVerification)[] = {
    RFSM_KEY(RfsmRangeVerification, ok, BOOL, "No commit has skipped the lifecycle."),
    RFSM_KEY(RfsmRangeVerification, skipped, TEXTS, "The ids of those that have."),
    RFSM_KEY(RfsmRangeVerification, commits, LIST(RfsmRangeCommit), "All, newest first."),
    {0},
};

/* What an attestation says of its change, unchecked. */
typedef struct Entry {
    const char *holder, *base, *tree;
    size_t files;
    bool several; /* its branch can have more than one commit */
    bool used;
} Entry;
typedef Entry *const *Entries;

typedef struct Node {
    RfsmRangeCommit shown;
    RfsmTexts parents;
    bool claimed; /* some line of first parents has it */
} Node;

typedef struct Walk {
    RfsmPool *pool;
    RfsmVerifier *verifier;
    GHashTable *nodes;   /* by id */
    GHashTable *by_path; /* the Entries that change it */
    bool several;        /* any entry is */
    RfsmError **err;
} Walk;

static void add_entry(Walk *walk, const char *holder)
{
    RfsmPool *pool = walk->pool;
    g_autoptr(RfsmPool) log = rfsm_pool_new();
    const RfsmRecord *record =
        rfsm_verifier_peek(log, rfsm_attestations_open(log, walk->verifier->store, holder, NULL));
    if (!record || !record->candidate)
        return;
    Entry *entry = RFSM_NEW(
        pool, Entry, holder, rfsm_pool_printf(pool, "%s", record->plan->base.commit),
        rfsm_pool_printf(pool, "%s", record->delivery->tree), RFSM_COUNT(record->candidate->files),
        record->plan->revision || record->deliveries > 1);
    walk->several |= entry->several;
    RFSM_EACH (file, record->candidate->files) {
        Entries entries = g_hash_table_lookup(walk->by_path, file->path);
        RFSM_APPEND(pool, entries, entry);
        g_hash_table_insert(walk->by_path, rfsm_pool_printf(pool, "%s", file->path),
                            (void *)entries);
    }
}

/* The tree that carrying `from`..`to` onto `onto` gives, if nothing clashes. */
static const char *carry(RfsmPool *pool, const Walk *walk, const char *from, const char *to,
                         const char *onto)
{
    RfsmConflicts conflicts = NULL;
    const char *tree =
        rfsm_merge(pool, walk->verifier->store, &(RfsmMerge){from, to, onto}, &conflicts, NULL);
    return conflicts ? NULL : tree;
}

/* After a squash no branch has the delivered tree, so it is made again by taking the change back
 * to the run's base. Only the way forward shows that the commit brings nothing else. */
static bool is_change(RfsmPool *pool, const Walk *walk, const Entry *entry, const char *onto,
                      const char *tree)
{
    if (g_str_equal(entry->base, onto))
        return g_str_equal(entry->tree, tree);
    RfsmStore *store = walk->verifier->store;
    g_autofree char *at_hand = rfsm_store_tree(store, entry->tree, NULL);
    return (at_hand || rfsm_same(carry(pool, walk, onto, tree, entry->base), entry->tree)) &&
           rfsm_same(carry(pool, walk, entry->base, entry->tree, onto), tree) &&
           rfsm_kin_contains(store, onto, entry->base);
}

/* Those that change the rarest of these paths. One that no log names may have been renamed since.
 */
static Entries find_entries(const Walk *walk, RfsmDiff changes)
{
    Entries fewest = NULL;
    RFSM_EACH (change, changes) {
        Entries entries = g_hash_table_lookup(walk->by_path, change->path);
        if (entries && (!fewest || RFSM_COUNT(entries) < RFSM_COUNT(fewest)))
            fewest = entries;
    }
    return fewest;
}

/* Rules that a commit has broken are no reason to stop looking at the rest. */
static bool judge(Walk *walk, Node *node, Entry *entry, RfsmClaim claim)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmError) cause = NULL;
    claim.envelope = rfsm_attestations_open(pool, walk->verifier->store, entry->holder, NULL);
    const RfsmVerification *result = rfsm_verifier_judge(pool, walk->verifier, &claim, &cause);
    if (!result && (cause->code != RFSM_ERROR_INVALID || claim.rules == walk->verifier->target))
        return rfsm_error_pass(walk->err, &cause);
    RfsmRangeCommit shown = node->shown;
    if (!result || !result->ok)
        shown.fault = result ? result->fault : &(RfsmStoredError){"rules", cause->message};
    if (result) {
        entry->used = result->ok;
        shown.standing = result->ok ? RFSM_COMMIT_VERIFIED : RFSM_COMMIT_SKIPPED;
        shown.fault = result->fault;
        shown.run = result->run;
        shown.signers = result->signers;
    }
    node->shown = *RFSM_CLONE(walk->pool, RfsmRangeCommit, &shown);
    return true;
}

/* Looks for an attestation of all from `onto` to the node. Each speaks for one commit only. */
static bool try_span(Walk *walk, Node *node, const char *onto, const char *rules, bool several)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmStore *store = walk->verifier->store;
    const char *tree = rfsm_pool_text(pool, rfsm_store_tree(store, node->shown.commit, walk->err));
    RfsmDiff changes = tree ? rfsm_diff_changes(pool, store, onto, tree, walk->err) : NULL;
    size_t files = RFSM_COUNT(changes);
    Entries entries = find_entries(walk, changes);
    for (int exact = 1; exact >= 0; exact--)
        RFSM_EACH (entry, entries) {
            if (entry->used || entry->files < files || entry->several < several ||
                g_str_equal(entry->base, onto) != exact ||
                !is_change(pool, walk, entry, onto, tree))
                continue;
            const RfsmClaim claim = {NULL, node->shown.commit, rfsm_or(rules, onto),
                                     onto, entry->base,        entry->tree};
            if (!judge(walk, node, entry, claim))
                return false;
            if (entry->used)
                return true;
        }
    return changes && rfsm_interrupt_check(walk->err);
}

static void make_part(Node *node, const Node *whole)
{
    if (node->shown.standing != RFSM_COMMIT_SKIPPED)
        return;
    node->shown.standing = RFSM_COMMIT_PART;
    node->shown.run = whole->shown.run;
    node->shown.signers = whole->shown.signers;
    node->shown.fault = NULL;
}

/* `line` is first parents, newest first. A rebase spreads a revised change over several of them. */
static bool try_spans(Walk *walk, Node *const *line, const char *rules)
{
    Node *node = *line;
    for (int last = 0; line[last] && *line[last]->parents && last < (walk->several ? MAX_SPAN : 1);
         last++) {
        if (!try_span(walk, node, *line[last]->parents, rules, last > 0))
            return false;
        if (node->shown.standing != RFSM_COMMIT_VERIFIED)
            continue;
        while (last > 0)
            make_part(line[last--], node);
        break;
    }
    return true;
}

static bool adds_nothing(const Walk *walk, const Node *merge)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmStore *store = walk->verifier->store;
    RfsmTexts parents = merge->parents;
    const char *fork = NULL;
    g_autofree char *tree = rfsm_store_tree(store, merge->shown.commit, NULL);
    return RFSM_COUNT(parents) == 2 &&
           rfsm_kin_fork(pool, store, parents[0], parents + 1, &fork, NULL) && fork && tree &&
           rfsm_same(carry(pool, walk, fork, parents[1], parents[0]), tree);
}

/* The line of first parents from `tip`, and what it has merged. `rules` is the commit whose rules
 * apply, or NULL for each one's parent. All are part of `whole`, unless that is NULL. */
static bool walk_line(Walk *walk, const char *tip, const char *rules, const Node *whole)
{
    Node *const *line = NULL;
    for (Node *node; tip && (node = g_hash_table_lookup(walk->nodes, tip)) && !node->claimed;
         tip = *node->parents) {
        node->claimed = true;
        RFSM_APPEND(walk->pool, line, node);
    }
    for (size_t i = RFSM_COUNT(line); i-- > 0;) {
        Node *node = line[i];
        if (whole)
            make_part(node, whole);
        else if (!try_spans(walk, line + i, rules))
            return false;
        bool verified = node->shown.standing == RFSM_COMMIT_VERIFIED;
        if (!whole && !verified && adds_nothing(walk, node)) {
            node->shown.standing = RFSM_COMMIT_MERGE;
            node->shown.fault = NULL;
        }
        RFSM_EACH (side, *node->parents ? node->parents + 1 : NULL)
            if (!walk_line(walk, side, rfsm_or(rules, *node->parents), verified ? node : whole))
                return false;
    }
    return true;
}

static RfsmRangeVerification *list_commits(Walk *walk, const char *from, const char *to)
{
    RfsmPool *pool = walk->pool;
    const RfsmGit git = {walk->verifier->project->root};
    g_autofree char *shallow =
        rfsm_git_text(&git, RFSM_STRINGS("rev-parse", "--is-shallow-repository"), NULL);
    if (rfsm_same(shallow, "true"))
        return RFSM_NULL(rfsm_fail(walk->err, RFSM_ERROR_CONFLICT, "git fetch --unshallow",
                                   "a shallow clone lacks the commits that runs started from"));
    RfsmTexts args =
        RFSM_STRINGS("log", "-z", "--topo-order", "--no-show-signature", "--encoding=UTF-8",
                     "--format=%H %P%n%an%n%s", "-n", rfsm_pool_printf(pool, "%d", MAX_COMMITS + 1),
                     to, "--not", from, "--");
    RfsmTexts entries = rfsm_pool_texts(pool, rfsm_git_list(&git, args, walk->err));
    if (RFSM_COUNT(entries) > MAX_COMMITS)
        return RFSM_NULL(rfsm_fail(walk->err, RFSM_ERROR_LIMIT, "check it in parts",
                                   "the range has more than %d commits", MAX_COMMITS));
    static const RfsmStoredError missing = {"missing", "no attestation speaks for its change"};
    RfsmRangeVerification *result = RFSM_NEW(pool, RfsmRangeVerification, .ok = true);
    RFSM_EACH (entry, entries) {
        RfsmTexts lines = rfsm_pool_texts(pool, g_strsplit(entry, "\n", 3));
        RfsmTexts ids = rfsm_pool_texts(pool, g_strsplit(g_strchomp((char *)lines[0]), " ", -1));
        Node *node = RFSM_NEW(pool, Node, {ids[0], lines[2], lines[1], .fault = &missing}, ids + 1);
        g_hash_table_insert(walk->nodes, (char *)ids[0], node);
        RFSM_APPEND(pool, result->commits, &node->shown);
    }
    return entries ? result : NULL;
}

RfsmRangeVerification *rfsm_verify_range(RfsmPool *pool, const char *range,
                                         const RfsmDemand *demand, RfsmError **err)
{
    RfsmTexts ends = rfsm_pool_texts(pool, g_strsplit(range, "..", 2));
    if (RFSM_COUNT(ends) != 2 || !*ends[0] || *ends[1] == '.')
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, "write it as in v1.0..main",
                                   "'%s' is not a range of commits", range));
    RfsmVerifier *verifier = rfsm_verifier_open(pool, demand, err);
    const char *from = verifier ? rfsm_verifier_resolve(verifier, ends[0], err) : NULL;
    const char *to = from ? rfsm_verifier_resolve(verifier, *ends[1] ? ends[1] : NULL, err) : NULL;
    Walk walk = {pool, verifier, rfsm_pool_index(pool), rfsm_pool_index(pool), .err = err};
    RfsmRangeVerification *result = to ? list_commits(&walk, from, to) : NULL;
    RfsmTexts holders = result ? rfsm_verifier_find(verifier, "", err) : NULL;
    if (!holders)
        return NULL;
    /* A range that is the wrong way round must not pass for one that is in order. */
    if (!result->commits && !g_str_equal(from, to))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, "give the older end first",
                                   "%s has no commits", range));
    RFSM_EACH (holder, holders)
        add_entry(&walk, holder);
    /* A branch that has forked is held to the one that is to take it. */
    if (!verifier->target && !rfsm_kin_contains(verifier->store, to, from))
        verifier->target = from;
    if (!walk_line(&walk, to, verifier->target, NULL))
        return NULL;
    RFSM_EACH (commit, result->commits)
        if (commit->standing == RFSM_COMMIT_SKIPPED)
            RFSM_APPEND(pool, result->skipped, commit->commit);
    result->ok = !result->skipped;
    return result;
}

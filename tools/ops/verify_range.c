/* rfsm_verify_range() of tools/ops/verify.h. */

#include "adapters/git/kin.h"
#include "engine/base/interrupt.h"
#include "tools/ops/range.h"

enum { MAX_COMMITS = 100000, MAX_SPAN = 50 };

static const char *const standings[] = {"skipped", "verified", "part", "merge", NULL};

static const RfsmField RFSM_TABLE(RfsmRangeCommit)[] = {
    RFSM_KEY(RfsmRangeCommit, commit, TEXT, "Its id."),
    RFSM_KEY(RfsmRangeCommit, subject, TEXT, "Its first line."),
    RFSM_KEY(RfsmRangeCommit, author, TEXT, "Whom it names as its author."),
    RFSM_KEY(RfsmRangeCommit, standing, ENUM(standings), "How it has come in."),
    RFSM_NULLABLE(RfsmRangeCommit, run, TEXT, "The run whose change it is, or is a part of."),
    RFSM_NULLABLE(RfsmRangeCommit, signers, TEXTS, "Who signed for that."),
    RFSM_NULLABLE(RfsmRangeCommit, weakened, TEXTS, "As for a single commit."),
    RFSM_NULLABLE(RfsmRangeCommit, fault, OBJECT(RfsmStoredError), "Why it is `skipped`."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmRangeVerification)[] = {
    RFSM_KEY(RfsmRangeVerification, ok, BOOL, "No commit has skipped the lifecycle."),
    RFSM_KEY(RfsmRangeVerification, skipped, TEXTS, "The ids of those that have."),
    RFSM_KEY(RfsmRangeVerification, commits, LIST(RfsmRangeCommit), "All, newest first."),
    {0},
};

typedef struct Node {
    RfsmRangeCommit shown;
    RfsmTexts parents;
    bool placed;       /* some line of first parents has it */
    const char *rules; /* the commit that has them; NULL for the one that it is carried onto */
} Node;

typedef struct Walk {
    RfsmPool *pool;
    RfsmVerifier *verifier;
    const char *from;
    GHashTable *nodes; /* by id */
    RfsmEntryIndex *index;
    bool broken; /* a commit has been skipped */
    RfsmError **err;
} Walk;

static Node *find(const Walk *walk, const char *commit)
{
    return commit ? g_hash_table_lookup(walk->nodes, commit) : NULL;
}

/* What a merge brings in is held to the rules that its first parent had. */
static void place(const Walk *walk, const char *tip, const char *rules)
{
    g_autoptr(GPtrArray) line = g_ptr_array_new();
    for (Node *node; (node = find(walk, tip)) && !node->placed; tip = *node->parents) {
        node->placed = true;
        node->rules = rules;
        g_ptr_array_add(line, node);
    }
    for (guint i = line->len; i-- > 0;) {
        RfsmTexts parents = ((Node *)line->pdata[i])->parents;
        RFSM_EACH (side, *parents ? parents + 1 : NULL)
            place(walk, side, rfsm_or(rules, *parents));
    }
}

static bool judge(Walk *walk, Node *node, const RfsmEntry *entry, const char *onto)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmError) cause = NULL;
    RfsmVerifier *verifier = walk->verifier;
    const char *rules = rfsm_or(node->rules, onto);
    const RfsmClaim claim = {rfsm_attestations_open(pool, verifier->store, entry->holder, NULL),
                             node->shown.commit,
                             rfsm_verifier_rules(pool, verifier, rules, &cause),
                             onto,
                             entry->base,
                             entry->tree,
                             rfsm_range_rewritten_base(walk->index, entry)};
    /* Rules that a skipped commit may have broken are no reason to stop looking at the rest. */
    if (!claim.rules && !(walk->broken && find(walk, rules) &&
                          rfsm_verifier_rules(pool, verifier, walk->from, NULL))) {
        rfsm_error_prefix(&cause, "the rules at %.12s: ", rules);
        return rfsm_error_pass(walk->err, &cause);
    }
    const RfsmVerification unread = {
        .fault = RFSM_NEW(pool, RfsmStoredError, "rules", cause ? cause->message : "")};
    const RfsmVerification *result =
        claim.rules ? rfsm_verifier_judge(pool, verifier, &claim, walk->err) : &unread;
    if (!result)
        return false;
    RfsmRangeCommit shown = {
        node->shown.commit, node->shown.subject,
        node->shown.author, result->ok ? RFSM_COMMIT_VERIFIED : RFSM_COMMIT_SKIPPED,
        result->run,        result->signers,
        result->weakened,   result->fault};
    node->shown = *RFSM_CLONE(walk->pool, RfsmRangeCommit, &shown);
    if (result->ok)
        rfsm_range_spend(walk->index, entry);
    return true;
}

static bool add_parts(const Walk *walk, const Node *whole, const char *onto)
{
    g_autofree char *lines = rfsm_git_text(
        &(RfsmGit){walk->verifier->project->root},
        RFSM_STRINGS("rev-list", whole->shown.commit, "--not", onto, "--"), walk->err);
    g_auto(GStrv) commits = g_strsplit(rfsm_or(lines, ""), "\n", -1);
    RFSM_EACH (commit, (RfsmTexts)commits) {
        Node *node = find(walk, commit);
        if (node && node->shown.standing == RFSM_COMMIT_SKIPPED)
            node->shown =
                (RfsmRangeCommit){node->shown.commit, node->shown.subject, node->shown.author,
                                  RFSM_COMMIT_PART,   whole->shown.run,    whole->shown.signers};
    }
    return lines != NULL;
}

/* Looks for an attestation of all from `onto` to the node, which may be `several` commits. */
static bool try_span(Walk *walk, Node *node, const char *onto, bool several)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmStore *store = walk->verifier->store;
    const char *commit = node->shown.commit;
    const char *tree = rfsm_pool_text(pool, rfsm_store_tree(store, commit, walk->err));
    RfsmEntries entries =
        tree ? rfsm_range_match(pool, walk->index, onto, tree, several, walk->err) : NULL;
    /* No run answers for undoing what the branch had already. */
    if (RFSM_COUNT(entries) && several && rfsm_kin_contains(store, commit, walk->from) &&
        !rfsm_kin_contains(store, onto, walk->from))
        return true;
    RFSM_EACH (entry, entries) {
        if (!judge(walk, node, entry, onto))
            return false;
        if (node->shown.standing == RFSM_COMMIT_VERIFIED)
            return !several || add_parts(walk, node, onto);
    }
    return entries && rfsm_interrupt_check(walk->err);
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
           rfsm_same(rfsm_range_carry(pool, store, fork, parents[1], parents[0]), tree);
}

/* A revised change has a line of commits, and any of those can have merged a newer base. */
static bool examine(Walk *walk, Node *node)
{
    bool merges = RFSM_COUNT(node->parents) > 1, clean = merges && adds_nothing(walk, node);
    const Node *last = node;
    for (int length = 1; last && length <= (walk->index->several ? MAX_SPAN : 1); length++) {
        RFSM_EACH (onto, last->parents) {
            if (!try_span(walk, node, onto, merges || length > 1))
                return false;
            if (node->shown.standing == RFSM_COMMIT_VERIFIED)
                return true;
        }
        last = clean ? NULL : find(walk, *last->parents);
    }
    if (clean)
        node->shown = (RfsmRangeCommit){node->shown.commit, node->shown.subject, node->shown.author,
                                        RFSM_COMMIT_MERGE};
    walk->broken |= !clean;
    return true;
}

static RfsmRangeVerification *list_commits(Walk *walk, const char *to)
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
                     to, "--not", walk->from, "--");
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
    Walk walk = {pool, verifier, from, rfsm_pool_index(pool), .err = err};
    RfsmRangeVerification *result = to ? list_commits(&walk, to) : NULL;
    RfsmTexts holders = result ? rfsm_verifier_find(verifier, "", err) : NULL;
    if (!holders)
        return NULL;
    /* A range that is the wrong way round must not pass for one that is in order. */
    if (!RFSM_COUNT(result->commits) && !g_str_equal(from, to))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, "give the older end first",
                                   "%s has no commits", range));
    walk.index = rfsm_range_index(pool, verifier->store, holders);
    /* A branch that has forked from `from`, or only merged it, is held to the rules there. */
    const char *start = to;
    for (const Node *node; (node = find(&walk, start));)
        start = *node->parents;
    place(&walk, to, rfsm_or(verifier->target, rfsm_same(start, from) ? NULL : from));
    for (size_t i = RFSM_COUNT(result->commits); i-- > 0;)
        if (!examine(&walk, find(&walk, result->commits[i]->commit)))
            return NULL;
    RFSM_EACH (commit, result->commits)
        if (commit->standing == RFSM_COMMIT_SKIPPED)
            RFSM_APPEND(pool, result->skipped, commit->commit);
    result->ok = !result->skipped;
    return result;
}

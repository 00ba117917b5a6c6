#include "tools/ops/range.h"

#include "adapters/git/kin.h"

static void add_entry(RfsmEntryIndex *index, const char *holder)
{
    RfsmPool *pool = index->pool;
    g_autoptr(RfsmPool) log = rfsm_pool_new();
    const RfsmRecord *record =
        rfsm_verifier_peek(log, rfsm_attestations_open(log, index->store, holder, NULL));
    const RfsmCandidateNote *candidate = record ? record->candidate : NULL;
    if (!candidate)
        return;
    RfsmLines lines = rfsm_record_lines(candidate);
#define OWN(text) rfsm_pool_text(pool, g_strdup(text))
    const RfsmEntry *entry = RFSM_NEW(
        pool, RfsmEntry, holder, OWN(record->run), OWN(record->delivery->commit),
        OWN(record->plan->base.commit), OWN(record->delivery->tree), RFSM_COUNT(candidate->files),
        {!candidate->lfs && !candidate->rough, (int64_t)(lines.added - lines.removed)},
        record->plan->revision || record->deliveries > 1);
    index->several |= entry->several;
    RFSM_EACH (file, candidate->files) {
        RfsmEntries entries = g_hash_table_lookup(index->by_path, file->path);
        RFSM_APPEND(pool, entries, entry);
        g_hash_table_insert(index->by_path, OWN(file->path), (void *)entries);
    }
}

RfsmEntryIndex *rfsm_range_index(RfsmPool *pool, RfsmStore *store, RfsmTexts holders)
{
    RfsmEntryIndex *index = RFSM_NEW(pool, RfsmEntryIndex, pool, store, rfsm_pool_index(pool),
                                     rfsm_pool_index(pool), rfsm_pool_index(pool));
    RFSM_EACH (holder, holders)
        add_entry(index, holder);
    return index;
}

const char *rfsm_range_carry(RfsmPool *pool, RfsmStore *store, const char *from, const char *to,
                             const char *onto)
{
    RfsmConflicts conflicts = NULL;
    const char *tree = rfsm_merge(pool, store, &(RfsmMerge){from, to, onto}, &conflicts, NULL);
    return conflicts ? NULL : tree;
}

const char *rfsm_range_rewritten_base(const RfsmEntryIndex *index, const RfsmEntry *entry)
{
    const char *delivered = g_hash_table_lookup(index->trees, entry->base);
    g_autofree char *real = delivered ? rfsm_store_tree(index->store, entry->base, NULL) : NULL;
    return !real || g_str_equal(real, delivered) ? delivered : NULL;
}

/* After a squash no branch has the delivered tree, so it is made again by taking the change back
 * to the run's base. Only the way forward shows that the commit brings nothing else. */
static bool is_carried(RfsmPool *pool, const RfsmEntryIndex *index, const RfsmEntry *entry,
                       const char *onto, const char *tree)
{
    RfsmStore *store = index->store;
    const char *rewritten = rfsm_range_rewritten_base(index, entry);
    const char *base = rfsm_or(rewritten, entry->base);
    g_autofree char *at_hand = rfsm_store_tree(store, entry->tree, NULL);
    return (at_hand || rfsm_same(rfsm_range_carry(pool, store, onto, tree, base), entry->tree)) &&
           rfsm_same(rfsm_range_carry(pool, store, base, entry->tree, onto), tree) &&
           (rewritten || rfsm_kin_contains(store, onto, base));
}

/* Those that change the rarest of these paths. One that no log names may have been renamed since.
 */
static RfsmEntries find_by_path(const RfsmEntryIndex *index, RfsmDiff changes)
{
    RfsmEntries fewest = NULL;
    RFSM_EACH (change, changes) {
        g_autofree char *logged = rfsm_secrets_mask_name(change->path);
        RfsmEntries entries = g_hash_table_lookup(index->by_path, logged);
        if (entries && (!fewest || RFSM_COUNT(entries) < RFSM_COUNT(fewest)))
            fewest = entries;
    }
    return fewest;
}

static RfsmMaybeInt growth_of(RfsmStore *store, RfsmDiff changes)
{
    RfsmMaybeInt growth = {true, 0};
    RFSM_EACH (change, changes) {
        RfsmLineCount count = {0};
        growth.known &= rfsm_diff_count_blobs(store, change->old_id, change->new_id, &count, NULL);
        growth.value += count.added - count.removed;
    }
    return growth;
}

static const char *key_of(RfsmPool *pool, const RfsmEntry *entry)
{
    return rfsm_pool_printf(pool, "%s %s", entry->run, entry->tree);
}

RfsmEntries rfsm_range_match(RfsmPool *pool, const RfsmEntryIndex *index, const char *onto,
                             const char *tree, bool several, RfsmError **err)
{
    RfsmDiff changes = rfsm_diff_changes(pool, index->store, onto, tree, err);
    size_t files = RFSM_COUNT(changes);
    RfsmEntries exact = RFSM_EMPTY, others = NULL;
    RFSM_EACH (entry, find_by_path(index, changes)) {
        if (entry->files < files || entry->several < several ||
            g_hash_table_contains(index->spent, key_of(pool, entry)))
            continue;
        if (!g_str_equal(entry->base, onto))
            RFSM_APPEND(pool, others, entry);
        else if (g_str_equal(entry->tree, tree))
            RFSM_APPEND(pool, exact, entry);
    }
    /* Merging is slow, and a file such as a changelog has many entries. */
    RfsmMaybeInt growth = growth_of(index->store, others ? changes : NULL);
    RFSM_EACH (entry, others)
        if ((!growth.known || RFSM_OR(entry->growth, growth.value) == growth.value) &&
            is_carried(pool, index, entry, onto, tree))
            RFSM_APPEND(pool, exact, entry);
    return changes ? exact : NULL;
}

void rfsm_range_spend(RfsmEntryIndex *index, const RfsmEntry *entry)
{
    g_hash_table_add(index->spent, (char *)key_of(index->pool, entry));
    if (entry->commit)
        g_hash_table_insert(index->trees, (char *)entry->commit, (char *)entry->tree);
}

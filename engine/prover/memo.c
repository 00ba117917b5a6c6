/* An instruction changes few variables, so points share their ranges in pages of 64. */

#include "engine/prover/prover.h"

#include <string.h>

/* What a point or an arc costs, in the unit of fuel: one range stored or compared. */
enum { POINT_COST = 8 };

/* Both kinds of record are stored once, and compared by their bytes. */
typedef struct Header {
    size_t size;
    guint hash;
    int number; /* of a point */
} Header;

typedef struct Page {
    Header header;
    uint64_t mask;
    RfsmRange ranges[]; /* one for each bit */
} Page;

typedef struct Point {
    Header header;
    int64_t op;
    const Page *pages[];
} Point;

struct RfsmMemo {
    const RfsmProgram *program;
    const uint64_t *kept;
    int64_t *fuel;
    RfsmRange *ranges;
    const Page **loaded; /* by word: a page that `ranges` agrees with, or NULL */
    GHashTable *pages, *points;
    GPtrArray *numbered; /* the points */
    Page *page;          /* room to build one in, as is `point` */
    Point *point;
};

static guint record_hash(const void *record)
{
    return ((const Header *)record)->hash;
}

static gboolean record_equal(const void *one, const void *other)
{
    const Header *a = one, *b = other;
    return a->size == b->size && !memcmp(a + 1, b + 1, a->size - sizeof *a);
}

/* The stored record that equals `record`, which is `size` bytes long. */
static void *intern(GHashTable *table, Header *record, size_t size)
{
    uint64_t hash = 0;
    for (size_t at = sizeof *record; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)record + at, MIN(sizeof word, size - at));
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    *record = (Header){size, (guint)hash, (int)g_hash_table_size(table)};
    void *found = g_hash_table_lookup(table, record);
    if (!found)
        g_hash_table_add(table, found = g_memdup2(record, size));
    return found;
}

static GHashTable *new_table(RfsmPool *pool)
{
    return RFSM_KEEP(pool, g_hash_table_new_full(record_hash, record_equal, g_free, NULL),
                     g_hash_table_unref);
}

RfsmMemo *rfsm_memo_new(RfsmPool *pool, const RfsmProgram *program, const uint64_t *kept,
                        int64_t *fuel)
{
    RfsmMemo *memo = RFSM_NEW(pool, RfsmMemo, program, kept, fuel);
    memo->ranges = RFSM_ZEROS(pool, RfsmRange, program->variable_count);
    memo->loaded = RFSM_ZEROS(pool, const Page *, program->words);
    memo->pages = new_table(pool);
    memo->points = new_table(pool);
    memo->numbered = RFSM_KEEP(pool, g_ptr_array_new(), g_ptr_array_unref);
    memo->page = (void *)RFSM_ZEROS(pool, char, sizeof(Page) + 64 * sizeof(RfsmRange));
    memo->point = (void *)RFSM_ZEROS(pool, char, sizeof(Point) + program->words * sizeof(Page *));
    return memo;
}

RfsmRange rfsm_memo_get(const RfsmMemo *memo, int variable)
{
    return memo->ranges[variable];
}

void rfsm_memo_set(RfsmMemo *memo, int variable, RfsmRange range)
{
    RfsmRange *old = &memo->ranges[variable];
    if (old->low != range.low || old->high != range.high)
        memo->loaded[variable / 64] = NULL;
    *old = range;
}

static const Page *save_page(RfsmMemo *memo, int word, uint64_t mask)
{
    if (memo->loaded[word] && memo->loaded[word]->mask == mask)
        return memo->loaded[word];
    size_t count = 0;
    memo->page->mask = mask;
    for (uint64_t bits = mask; bits; bits &= bits - 1)
        memo->page->ranges[count++] = memo->ranges[word * 64 + __builtin_ctzll(bits)];
    *memo->fuel -= (int64_t)count;
    return memo->loaded[word] =
               intern(memo->pages, &memo->page->header, sizeof(Page) + count * sizeof(RfsmRange));
}

int rfsm_memo_save(RfsmMemo *memo, int op)
{
    const uint64_t *live = rfsm_program_live(memo->program, op);
    int words = memo->program->words;
    memo->point->op = op;
    for (int word = 0; word < words; word++)
        memo->point->pages[word] = save_page(memo, word, live[word] & memo->kept[word]);
    *memo->fuel -= words / 2 + POINT_COST;
    Point *point =
        intern(memo->points, &memo->point->header, sizeof(Point) + words * sizeof(Page *));
    if (point->header.number == (int)memo->numbered->len)
        g_ptr_array_add(memo->numbered, point);
    return point->header.number;
}

void rfsm_memo_load(RfsmMemo *memo, int number)
{
    const Point *point = memo->numbered->pdata[number];
    for (int word = 0; word < memo->program->words; word++) {
        const Page *page = point->pages[word];
        const RfsmRange *range = page->ranges;
        for (uint64_t bits = memo->loaded[word] == page ? 0 : page->mask; bits; bits &= bits - 1)
            memo->ranges[word * 64 + __builtin_ctzll(bits)] = *range++;
        memo->loaded[word] = page;
    }
}

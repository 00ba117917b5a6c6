#include "engine/base/pool.h"

#include <string.h>

typedef struct Kept {
    void *thing;
    GDestroyNotify destroy;
} Kept;

struct RfsmPool {
    GRecMutex mutex;
    GArray *kept;
    GHashTable *lengths; /* of the lists that it has grown */
};

const void *const rfsm_list_empty[1];

RfsmPool *rfsm_pool_new(void)
{
    RfsmPool *pool = g_new0(RfsmPool, 1);
    g_rec_mutex_init(&pool->mutex);
    pool->kept = g_array_new(false, false, sizeof(Kept));
    pool->lengths = g_hash_table_new(NULL, NULL);
    return pool;
}

void rfsm_pool_free(RfsmPool *pool)
{
    if (!pool)
        return;
    for (guint i = pool->kept->len; i-- > 0;)
        g_array_index(pool->kept, Kept, i).destroy(g_array_index(pool->kept, Kept, i).thing);
    g_array_unref(pool->kept);
    g_hash_table_unref(pool->lengths);
    g_rec_mutex_clear(&pool->mutex);
    g_free(pool);
}

void *rfsm_pool_keep(RfsmPool *pool, void *thing, GDestroyNotify destroy)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&pool->mutex);
    if (thing)
        g_array_append_vals(pool->kept, &(Kept){thing, destroy}, 1);
    return thing;
}

char *rfsm_pool_text(RfsmPool *pool, char *text)
{
    return rfsm_pool_keep(pool, text, g_free);
}

RfsmTexts rfsm_pool_texts(RfsmPool *pool, GStrv texts)
{
    return rfsm_pool_keep(pool, (void *)texts, (GDestroyNotify)g_strfreev);
}

cJSON *rfsm_pool_json(RfsmPool *pool, cJSON *json)
{
    return rfsm_pool_keep(pool, json, (GDestroyNotify)cJSON_Delete);
}

char *rfsm_pool_printf(RfsmPool *pool, const char *format, ...)
{
    return rfsm_pool_text(pool, RFSM_VFORMAT(format));
}

GHashTable *rfsm_pool_index(RfsmPool *pool)
{
    return RFSM_KEEP(pool, g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_unref);
}

size_t rfsm_list_count(const void *list)
{
    return list ? g_strv_length((char **)list) : 0;
}

const void *rfsm_list_last(const void *list)
{
    size_t count = rfsm_list_count(list);
    return count ? ((const void *const *)list)[count - 1] : NULL;
}

const void *rfsm_list_append(RfsmPool *pool, const void *list, const void *item)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&pool->mutex);
    const void **items = (const void **)list;
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(pool->lengths, list));
    size_t count = known ? known : rfsm_list_count(list);
    /* Its room is the next power of two. A list that is outgrown stays, for whoever reads it. */
    if (!known || !(count & (count + 1))) {
        items = RFSM_ZEROS(pool, const void *, (size_t)1 << g_bit_storage(count + 1));
        if (count)
            memcpy((void *)items, list, count * sizeof *items);
    }
    items[count] = item;
    g_hash_table_insert(pool->lengths, (void *)items, GSIZE_TO_POINTER(count + 1));
    return (const void *)items;
}

const void *rfsm_list_extend(RfsmPool *pool, const void *list, const void *more)
{
    RFSM_EACH (item, (RfsmTexts)more)
        list = rfsm_list_append(pool, list, item);
    return list;
}

const void *rfsm_map_find(const void *map, const char *key)
{
    RFSM_EACH (item, (const RfsmTexts *)map)
        if (g_strcmp0(*item, key) == 0)
            return (const void *)item;
    return NULL;
}

bool rfsm_texts_have(RfsmTexts texts, const char *text)
{
    return texts && text && g_strv_contains(texts, text);
}

char *rfsm_texts_join(RfsmTexts texts, const char *separator)
{
    return texts ? g_strjoinv(separator, (char **)texts) : g_strdup("");
}

int rfsm_index_count(GHashTable *counts, const char *key, int more)
{
    int sum = GPOINTER_TO_INT(g_hash_table_lookup(counts, key)) + more;
    g_hash_table_insert(counts, (char *)key, GINT_TO_POINTER(sum));
    return sum;
}

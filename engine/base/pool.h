#pragma once
/* A pool owns things that are freed together, so the structs and lists made in it need no code to
 * free them. A function that takes a pool gives results that last as long as it does, and that may
 * point into its other arguments. Safe on any thread. */

#include "engine/base/json.h"

typedef struct RfsmPool RfsmPool;

RfsmPool *rfsm_pool_new(void);
void rfsm_pool_free(RfsmPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmPool, rfsm_pool_free)

/* Each takes its argument, which may be NULL, and gives it back. */
void *rfsm_pool_keep(RfsmPool *pool, void *thing, GDestroyNotify destroy);
char *rfsm_pool_text(RfsmPool *pool, char *text);
RfsmTexts rfsm_pool_texts(RfsmPool *pool, GStrv texts);
cJSON *rfsm_pool_json(RfsmPool *pool, cJSON *json);
#define RFSM_KEEP(pool, thing, destroy)                                                            \
    ((__typeof__(thing))rfsm_pool_keep(pool, thing, (GDestroyNotify)(destroy)))

char *rfsm_pool_printf(RfsmPool *pool, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A new hash table whose keys are texts. It owns neither them nor its values. */
GHashTable *rfsm_pool_index(RfsmPool *pool);

/* Adds `more` to the count that such a table has for `key`, and gives the sum. */
int rfsm_index_count(GHashTable *counts, const char *key, int more);

/* An array of zeros; a struct from an initialiser; a copy of one, sharing what that points to. */
#define RFSM_ZEROS(pool, T, count) ((T *)rfsm_pool_keep(pool, (void *)g_new0(T, count), g_free))
#define RFSM_NEW(pool, T, ...) RFSM_COPY(pool, T, (&(T){__VA_ARGS__}))
#define RFSM_COPY(pool, T, value)                                                                  \
    ((T *)rfsm_pool_keep(pool, g_memdup2(RFSM_TYPED(T, value), sizeof(T)), g_free))
#define RFSM_TYPED(T, pointer) (1 ? (pointer) : (const T *)NULL)

/* A list is a vector of pointers that ends with NULL, such as `const RfsmFile *const *`. NULL
 * itself has no items either; where it means "not given", RFSM_EMPTY is the empty list. */
#define RFSM_EMPTY ((const void *)rfsm_list_empty)
#define RFSM_ITEM(list) __typeof__((void)0, *(list))
#define RFSM_COUNT(list) ((void)sizeof **(list), rfsm_list_count(list))
#define RFSM_LAST(list) ((RFSM_ITEM(list))rfsm_list_last(list))

/* Loops over a list, declaring `item`. In the loop, RFSM_MORE(item) says whether another follows.
 */
#define RFSM_EACH(item, list)                                                                      \
    for (RFSM_ITEM(list)(item), *item##_at = (void *)(list); item##_at && ((item) = *item##_at);   \
         item##_at++)
#define RFSM_MORE(item) (item##_at[1] != NULL)

/* Adds an item in constant time. A list that this pool has grown grows in place, for all who point
 * to it; any other is copied first. */
#define RFSM_APPEND(pool, list, item)                                                              \
    ((list) = rfsm_list_append(pool, list, 1 ? (item) : (RFSM_ITEM(list))NULL))

/* The same for each item of another list. */
#define RFSM_EXTEND(pool, list, more) ((list) = rfsm_list_extend(pool, list, 1 ? (more) : (list)))

/* A map is a list of structs whose first member is `const char *key`. Gives the item, or NULL. */
#define RFSM_LOOKUP(map, name) ((void)sizeof(*(map))->key, (RFSM_ITEM(map))rfsm_map_find(map, name))

/* For texts that may be NULL. */
static inline bool rfsm_same(const char *one, const char *other)
{
    return g_strcmp0(one, other) == 0;
}

static inline const char *rfsm_or(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

bool rfsm_texts_have(RfsmTexts texts, const char *text);
char *rfsm_texts_join(RfsmTexts texts, const char *separator); /* g_free it */

/* For the macros above. */
extern const void *const rfsm_list_empty[1];
size_t rfsm_list_count(const void *list);
const void *rfsm_list_last(const void *list);
const void *rfsm_list_append(RfsmPool *pool, const void *list, const void *item);
const void *rfsm_list_extend(RfsmPool *pool, const void *list, const void *more);
const void *rfsm_map_find(const void *map, const char *key);

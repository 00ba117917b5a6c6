/* Linked into the `tsan` preset only, where the linker sends each call of NAME to WRAP(NAME).
 *
 * GLib builds its locks on futexes and atomics in code that ThreadSanitizer does not see, so these
 * tell it what each call orders. A GLib call that rfsm starts to share data through needs a
 * wrapper here, or its data is reported as racing. */
#include <glib.h>
#include <sys/types.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __tsan_acquire(void *address);
void __tsan_release(void *address);
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
const char *__tsan_default_options(void);
int __clone(int (*function)(void *), void *stack, int flags, void *data, ...);

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

/* For a call that touches only GLib's own memory, under a lock of GLib's own. */
#define UNWATCHED(statement)                                                                       \
    do {                                                                                           \
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);                                             \
        statement;                                                                                 \
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);                                               \
    } while (0)

/* Here, so that they also hold in a sandbox, which has none of the tests' variables. */
const char *__tsan_default_options(void)
{
    return "halt_on_error=1 exitcode=99 atexit_sleep_ms=0";
}

WRAP(void, g_mutex_lock, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(gboolean, g_mutex_trylock, GMutex *mutex)
{
    gboolean taken = __real_g_mutex_trylock(mutex);
    if (taken)
        __tsan_acquire(mutex);
    return taken;
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(cond, mutex);
    __tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *cond, GMutex *mutex, gint64 end)
{
    __tsan_release(mutex);
    gboolean signalled = __real_g_cond_wait_until(cond, mutex, end);
    __tsan_acquire(mutex);
    return signalled;
}

typedef struct Once {
    GOnce *once;
    GThreadFunc function;
    void *data;
} Once;

/* g_once() reads `status` inline, with an atomic load that pairs with this release. */
static void *run_once(void *data)
{
    Once *call = data;
    void *result = call->function(call->data);
    __tsan_release((void *)&call->once->status);
    return result;
}

WRAP(void *, g_once_impl, GOnce *once, GThreadFunc function, void *data)
{
    void *result = __real_g_once_impl(once, run_once, &(Once){once, function, data});
    __tsan_acquire((void *)&once->status);
    return result;
}

WRAP(gboolean, g_once_init_enter, void *place)
{
    gboolean first = FALSE;
    UNWATCHED(first = __real_g_once_init_enter(place));
    __tsan_acquire(place);
    return first;
}

WRAP(void, g_once_init_leave, void *place, gsize value)
{
    __tsan_release(place);
    UNWATCHED(__real_g_once_init_leave(place, value));
}

/* By item and not by queue, so that a later push hides no race with an earlier item's taker. */
WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    UNWATCHED(__real_g_async_queue_push(queue, item));
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue)
{
    void *item = NULL;
    UNWATCHED(item = __real_g_async_queue_pop(queue));
    __tsan_acquire(item);
    return item;
}

WRAP(void *, g_async_queue_timeout_pop, GAsyncQueue *queue, guint64 timeout)
{
    void *item = NULL;
    UNWATCHED(item = __real_g_async_queue_timeout_pop(queue, timeout));
    if (item)
        __tsan_acquire(item);
    return item;
}

/* A pool of plain threads, whose starts and ends ThreadSanitizer sees. GLib's own never joins its
 * threads, and hands their work over out of sight. */
typedef struct Pool {
    GThreadPool public;
    GAsyncQueue *items;
    GPtrArray *threads;
} Pool;

static void *work_in_pool(void *data)
{
    Pool *pool = data;
    for (void *item = NULL; (item = __wrap_g_async_queue_pop(pool->items)) != pool;)
        pool->public.func(item, pool->public.user_data);
    return NULL;
}

WRAP(GThreadPool *, g_thread_pool_new, GFunc function, void *data, int threads, gboolean exclusive,
     GError **error G_GNUC_UNUSED)
{
    g_assert(threads > 0);
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){{function, data, exclusive}, g_async_queue_new(), g_ptr_array_new()};
    while (threads--)
        g_ptr_array_add(pool->threads, g_thread_new("pool", work_in_pool, pool));
    return &pool->public;
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, void *item, GError **error G_GNUC_UNUSED)
{
    __wrap_g_async_queue_push(((Pool *)pool)->items, item);
    return TRUE;
}

WRAP(void, g_thread_pool_free, GThreadPool *public, gboolean immediate, gboolean wait)
{
    g_assert(!immediate && wait);
    Pool *pool = (Pool *)public;
    for (guint i = 0; i < pool->threads->len; i++)
        __wrap_g_async_queue_push(pool->items, pool);
    for (guint i = 0; i < pool->threads->len; i++)
        g_thread_join(pool->threads->pdata[i]);
    g_ptr_array_unref(pool->threads);
    g_async_queue_unref(pool->items);
    g_free(pool);
}

/* The keeper. ThreadSanitizer must know of a fork, or the child may inherit one of its locks held;
 * and it takes every clone() for a fork, though this one shares its memory. */
WRAP(pid_t, _Fork, void)
{
    return fork();
}

WRAP(int, clone, int (*function)(void *), void *stack, int flags, void *data)
{
    return __clone(function, stack, flags, data);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

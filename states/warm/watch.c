/* The kernel tells of each file that is opened in a watched folder, in whatever sandbox. A thread
 * takes its events as they come, since it holds only so many. */

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "adapters/git/walk.h"
#include "engine/base/file.h"
#include "engine/base/glob.h"
#include "states/warm/outputs.h"
#include "states/warm/reads.h"

/* The kernel merges like events that follow each other. Reads keep the openings apart, and the
 * closings make up for one that is lost all the same. */
enum {
    WRITES = IN_CREATE | IN_CLOSE_WRITE | IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE,
    EVENTS = WRITES | IN_OPEN | IN_ACCESS | IN_CLOSE_NOWRITE | IN_ONLYDIR | IN_DONT_FOLLOW,
};

/* Times are counted in events. */
typedef struct Trace {
    int64_t written; /* last */
    GArray *reads;   /* when each began */
    unsigned ended;  /* how many have */
    bool listing;
} Trace;

struct RfsmWatch {
    RfsmPool *pool;
    const char *root;
    bool build, blind;
    int events, stop;
    GThread *thread;
    int64_t now;
    GHashTable *folders; /* a watch's number to its path: "", or one that ends in a slash */
    GHashTable *traces;  /* by path */
};

static Trace *trace_of(RfsmWatch *watch, const char *path)
{
    RfsmPool *pool = watch->pool;
    Trace *trace = g_hash_table_lookup(watch->traces, path);
    if (trace)
        return trace;
    GArray *reads = RFSM_KEEP(pool, g_array_new(false, false, sizeof(int64_t)), g_array_unref);
    trace = RFSM_NEW(pool, Trace, .reads = reads);
    g_hash_table_insert(watch->traces, rfsm_pool_text(pool, g_strdup(path)), trace);
    return trace;
}

static void add_folder(RfsmWatch *watch, const char *prefix)
{
    g_autofree char *full = g_build_filename(watch->root, prefix, NULL);
    int number = inotify_add_watch(watch->events, full, EVENTS);
    if (number >= 0)
        g_hash_table_insert(watch->folders, GINT_TO_POINTER(number),
                            rfsm_pool_text(watch->pool, g_strdup(prefix)));
    else if (errno != ENOENT && errno != ENOTDIR)
        watch->blind = true;
}

static bool is_watched(const char *path)
{
    return !rfsm_glob_match_list(rfsm_outputs()->installed, path);
}

typedef struct Search {
    RfsmWatch *watch;
    const char *prefix;
    RfsmTexts folders;
} Search;

static bool find_folders(const char *path, const struct stat *status, void *user)
{
    Search *search = user;
    RfsmPool *pool = search->watch->pool;
    if (!S_ISDIR(status->st_mode) || !is_watched(path))
        return false;
    RFSM_APPEND(pool, search->folders, rfsm_pool_printf(pool, "%s/", path));
    return true;
}

/* What a new folder holds already was written at the latest now. */
static bool catch_up(const char *below, const struct stat *status, void *user)
{
    const Search *search = user;
    g_autofree char *path = g_strconcat(search->prefix, below, NULL);
    g_autofree char *prefix = g_strconcat(path, "/", NULL);
    trace_of(search->watch, path)->written = search->watch->now;
    if (!S_ISDIR(status->st_mode) || !is_watched(path))
        return false;
    add_folder(search->watch, prefix);
    return true;
}

static void follow(RfsmWatch *watch, const char *path)
{
    g_autofree char *prefix = g_strconcat(path, "/", NULL);
    g_autofree char *full = g_build_filename(watch->root, path, NULL);
    if (!is_watched(path) || !S_ISDIR(rfsm_walk_look(watch->root, path).st_mode))
        return;
    add_folder(watch, prefix);
    rfsm_walk(full, false, catch_up, &(Search){watch, prefix}, NULL);
}

static void take_event(RfsmWatch *watch, const struct inotify_event *event)
{
    const char *prefix = g_hash_table_lookup(watch->folders, GINT_TO_POINTER(event->wd));
    uint32_t mask = event->mask;
    watch->blind |= (mask & IN_Q_OVERFLOW) != 0;
    watch->now++;
    /* A folder's own events come twice: without a name, and from the folder above. */
    if (!prefix || (event->len && (mask & IN_ACCESS || (mask & IN_ISDIR && !(mask & WRITES)))))
        return;
    g_autofree char *path = g_strconcat(prefix,
                                        event->len ? event->name
                                        : *prefix  ? ""
                                                   : "./",
                                        NULL);
    Trace *trace = trace_of(watch, path);
    if (!event->len) {
        if (mask & IN_ACCESS && !trace->listing)
            g_array_append_val(trace->reads, watch->now);
        trace->listing = mask & IN_ACCESS;
    } else if (mask & WRITES) {
        trace->written = watch->now;
        if (mask & IN_CLOSE_WRITE && trace->reads->len) /* that opening was no read */
            g_array_set_size(trace->reads, trace->reads->len - 1);
        if (watch->build && mask & IN_ISDIR && mask & (IN_CREATE | IN_MOVED_TO))
            follow(watch, path);
    } else if (mask & IN_OPEN || (mask & IN_CLOSE_NOWRITE && ++trace->ended > trace->reads->len)) {
        g_array_append_val(trace->reads, watch->now);
    }
}

static void *listen_to(void *data)
{
    RfsmWatch *watch = data;
    _Alignas(struct inotify_event) char buffer[1 << 16];
    for (bool last = false; !last;) {
        struct pollfd lines[] = {{watch->events, POLLIN}, {watch->stop, POLLIN}};
        last = poll(lines, G_N_ELEMENTS(lines), -1) > 0 && lines[1].revents;
        for (ssize_t length; (length = read(watch->events, buffer, sizeof buffer)) > 0;) {
            for (const char *at = buffer; at < buffer + length;) {
                const struct inotify_event *event = (const struct inotify_event *)at;
                take_event(watch, event);
                at += sizeof *event + event->len;
            }
        }
    }
    return NULL;
}

static void stop(RfsmWatch *watch)
{
    if (watch->thread) {
        eventfd_write(watch->stop, 1);
        g_thread_join(g_steal_pointer(&watch->thread));
    }
    rfsm_file_close(&watch->events);
    rfsm_file_close(&watch->stop);
    watch->events = watch->stop = -1;
}

RfsmWatch *rfsm_watch_start(RfsmPool *pool, const char *folder, bool build)
{
    RfsmWatch *watch =
        RFSM_NEW(pool, RfsmWatch, RFSM_KEEP(pool, rfsm_pool_new(), rfsm_pool_free), folder, build,
                 .events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC), .stop = eventfd(0, EFD_CLOEXEC),
                 .folders = RFSM_KEEP(pool, g_hash_table_new(NULL, NULL), g_hash_table_unref),
                 .traces = rfsm_pool_index(pool));
    RFSM_KEEP(pool, watch, stop);
    /* Searching lists each folder, so it comes first. */
    Search search = {watch, .folders = RFSM_STRINGS("")};
    watch->blind = watch->events < 0 || watch->stop < 0 ||
                   !rfsm_walk(folder, false, find_folders, &search, NULL);
    RFSM_EACH (prefix, search.folders)
        if (!watch->blind)
            add_folder(watch, prefix);
    if (!watch->blind)
        watch->thread = g_thread_new("watch", listen_to, watch);
    return watch;
}

static int64_t last_output(const RfsmWatch *watch)
{
    int64_t last = 0;
    GHashTableIter each;
    void *path = NULL, *value = NULL;
    for (g_hash_table_iter_init(&each, watch->traces);
         g_hash_table_iter_next(&each, &path, &value);) {
        const Trace *trace = value;
        if (trace->written > last && rfsm_walk_look(watch->root, path).st_mode &&
            rfsm_output_kind(watch->root, path) >= RFSM_OUTPUT_RECORD)
            last = trace->written;
    }
    return last;
}

RfsmReads *rfsm_watch_end(RfsmWatch *watch)
{
    stop(watch);
    if (watch->blind)
        return NULL;
    int64_t last = watch->build ? last_output(watch) : INT64_MAX;
    RfsmReads *reads = rfsm_pool_index(watch->pool);
    GHashTableIter each;
    void *path = NULL, *value = NULL;
    for (g_hash_table_iter_init(&each, watch->traces);
         g_hash_table_iter_next(&each, &path, &value);) {
        const Trace *trace = value;
        RfsmRead read = {(int)trace->reads->len, .written = trace->written > 0};
        for (unsigned i = 0; i < trace->reads->len; i++)
            read.early += g_array_index(trace->reads, int64_t, i) < last;
        if (read.count || read.written)
            *rfsm_reads_at(watch->pool, reads, path) = read;
    }
    return reads;
}

/* Running ctags. data/ctags.options adds the imports that its own parsers do not report. */
#include "adapters/graph/index.h"

#include "adapters/process/process.h"
#include "engine/base/asset.h"
#include "engine/base/fields.h"
#include "engine/base/text.h"

enum { TIMEOUT_MS = 30 * 1000 };

char *rfsm_graph_find_ctags(void)
{
    /* Debian's name for it comes first, since plain `ctags` may be Emacs's. */
    char *path = g_find_program_in_path("ctags-universal");
    return path ? path : g_find_program_in_path("ctags");
}

/* Turns ctags's mention of a name that is defined elsewhere into an import, if it is one. */
static bool as_import(cJSON *tag)
{
    static const char *const kinds[] = {
        "header", "module",   "package",   "library", "script",     "makefile", "source",
        "xinput", "protodef", "macrofile", "kconfig", "stylesheet", NULL};
    const char *scope = rfsm_json_text(tag, "scope");
    if (scope && rfsm_json_is(tag, "language", "Python")) {
        /* In `from a import b`, b may be a module too. */
        g_autofree char *name = g_strconcat(scope, g_str_has_suffix(scope, ".") ? "" : ".",
                                            rfsm_json_text(tag, "name"), NULL);
        rfsm_json_put_text(tag, "name", name);
        return true;
    }
    return g_strv_contains(kinds, rfsm_json_text_or(tag, "kind", ""));
}

static bool take_tag(G_GNUC_UNUSED RfsmChild *child, const char *line, size_t length, void *table)
{
    g_autoptr(cJSON) tag = rfsm_json_parse(line, length, NULL);
    const char *path = rfsm_json_text_or(tag, "path", "");
    GPtrArray *tags = g_hash_table_lookup(table, path + (g_str_has_prefix(path, "./") ? 2 : 0));
    bool defines = rfsm_json_is(tag, "roles", "def");
    if (!tags || !rfsm_json_text(tag, "name") || (!defines && !as_import(tag)))
        return true;
    rfsm_json_put_int(tag, "import", !defines || rfsm_json_is(tag, "kind", "import"));
    g_ptr_array_add(tags, g_steal_pointer(&tag));
    return true;
}

static bool run_once(const RfsmGraph *graph, RfsmGraphFile *const *sources, size_t count,
                     GHashTable *table, RfsmResult *result, RfsmError **err)
{
    g_auto(GStrv) options =
        g_strsplit(rfsm_asset_text("adapters/graph/data/ctags.options"), "\n", 0);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    /* A project's own .ctags.d is not read: it could run scripts, and the index is shared. */
    RfsmTexts argv = RFSM_STRINGS(graph->ctags, "--options=NONE", "-f", "-");
    for (char **option = options; **option; option++)
        RFSM_APPEND(pool, argv, *option);
    for (size_t i = 0; i < count; i++) {
        RFSM_APPEND(pool, argv, rfsm_pool_printf(pool, "./%s", sources[i]->path));
        g_hash_table_insert(table, sources[i]->path,
                            g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete));
    }
    RfsmExec exec = {.argv = argv,
                     .env = RFSM_STRINGS("LC_ALL=C"),
                     .folder = graph->root,
                     .timeout_ms = TIMEOUT_MS,
                     .keep = 4096,
                     .on_line = take_tag,
                     .user = table};
    return rfsm_process_run(&exec, result, err);
}

/* Halves a batch that crashes or hangs ctags, until only the file at fault goes without tags. */
static bool run_batch(const RfsmGraph *graph, RfsmGraphFile *const *sources, size_t count,
                      GHashTable *table, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    if (!run_once(graph, sources, count, table, &result, err))
        return false;
    if (result.status == 0)
        return true;
    if (!result.timed_out && result.status < 128) {
        g_autofree char *words = rfsm_text_line(result.err->str, 400);
        return rfsm_fail(err, RFSM_ERROR_IO, "it must be universal-ctags, with JSON output",
                         "%s failed: %s", graph->ctags, words);
    }
    if (count == 1) {
        g_ptr_array_set_size(g_hash_table_lookup(table, sources[0]->path), 0);
        return true;
    }
    size_t half = count / 2;
    return run_batch(graph, sources, half, table, err) &&
           run_batch(graph, sources + half, count - half, table, err);
}

static int by_line(const void *a, const void *b)
{
    return (int)(rfsm_json_int(*(cJSON *const *)a, "line", 0) -
                 rfsm_json_int(*(cJSON *const *)b, "line", 0));
}

static size_t depth_of(const cJSON *tag)
{
    return strlen(rfsm_json_text_or(tag, "scope", ""));
}

/* Several parsers never say where a definition ends. There it is taken to run up to the next one
 * that is not inside it, and the last of them has no end. */
static void complete(G_GNUC_UNUSED void *path, void *value, G_GNUC_UNUSED void *user)
{
    GPtrArray *tags = value;
    g_ptr_array_sort(tags, by_line);
    bool has_ends = false;
    for (guint i = 0; i < tags->len; i++)
        has_ends |= rfsm_json_get(tags->pdata[i], "end") != NULL;

    for (guint i = 0; i < tags->len; i++) {
        cJSON *tag = tags->pdata[i];
        int64_t line = rfsm_json_int(tag, "line", 0);
        if (has_ends || rfsm_json_int(tag, "import", 0)) {
            rfsm_json_put_int(tag, "end", rfsm_json_int(tag, "end", line));
            continue;
        }
        guint next = i + 1;
        while (next < tags->len && (depth_of(tags->pdata[next]) > depth_of(tag) ||
                                    rfsm_json_int(tags->pdata[next], "import", 0)))
            next++;
        if (next < tags->len)
            rfsm_json_put_int(tag, "end",
                              MAX(line, rfsm_json_int(tags->pdata[next], "line", 0) - 1));
    }
}

GHashTable *rfsm_ctags_run(const RfsmGraph *graph, RfsmGraphFile *const *sources, size_t count,
                           RfsmError **err)
{
    g_autoptr(GHashTable) table =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    if (!run_batch(graph, sources, count, table, err))
        return NULL;
    g_hash_table_foreach(table, complete, NULL);
    return g_steal_pointer(&table);
}

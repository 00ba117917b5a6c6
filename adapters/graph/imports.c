/* Which file an import means, judged by its spelling: no search path or build file is read. */
#include "adapters/graph/index.h"

static char *without_extension(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot && dot > name ? g_strndup(path, dot - path) : g_strdup(path);
}

/* What a module in this file is called: its path without the extension, or for a file that stands
 * for its folder, that folder. */
static char *module_of(const char *path)
{
    static const char *const fronts[] = {"index", "__init__", "mod", "init", NULL};
    g_autofree char *stem = without_extension(path);
    g_autofree char *name = g_path_get_basename(stem);
    if (g_str_has_suffix(path, ".go") || g_strv_contains(fronts, name))
        return g_path_get_dirname(path);
    return g_steal_pointer(&stem);
}

static bool ends_with_path(const char *whole, const char *tail)
{
    size_t length = strlen(whole), tail_length = strlen(tail);
    return tail_length > 0 && g_str_has_suffix(whole, tail) &&
           (length == tail_length || whole[length - tail_length - 1] == '/');
}

/* `name` as seen from the file `importer`, as a path from the root. */
static char *beside(const char *importer, const char *name)
{
    g_autofree char *joined = g_build_filename("/", importer, "..", name, NULL);
    g_autofree char *path = g_canonicalize_filename(joined, "/");
    return g_strdup(path[1] ? path + 1 : ".");
}

/* "a/b.h", "./b", "../b.js" */
static bool path_means(const RfsmGraph *graph, const char *importer, const char *name,
                       const char *target)
{
    g_autofree char *near = beside(importer, name);
    if (g_tree_lookup(graph->sources, near))
        return g_str_equal(near, target);
    g_autofree char *module = module_of(target);
    g_autofree char *stem = without_extension(target);
    if (name[0] == '.') {
        /* TypeScript imports b.ts as "./b.js". */
        g_autofree char *compiled = g_strconcat(stem, ".js", NULL);
        return g_str_equal(near, module) || g_str_equal(near, stem) || g_str_equal(near, compiled);
    }
    if (g_str_has_prefix(name, "@/") || g_str_has_prefix(name, "~/"))
        name += 2;
    return ends_with_path(target, name) || ends_with_path(module, name);
}

/* "a.b", ".b", "..a.b" */
static bool python_means(const char *importer, const char *name, const char *target)
{
    size_t dots = strspn(name, ".");
    g_autofree char *module = module_of(target);
    g_autofree char *below = g_strdelimit(g_strdup(name + dots), ".", '/');
    if (dots == 0)
        return ends_with_path(module, below);
    g_autoptr(GString) relative = g_string_new(below);
    for (size_t i = 1; i < dots; i++)
        g_string_prepend(relative, "../");
    g_autofree char *near = beside(importer, relative->str);
    return g_str_equal(near, module);
}

/* "a.b.C", "crate::a::b", "A\B": a module, something in one, or all of a package. */
static bool dotted_means(const char *name, const char *target)
{
    g_autoptr(GString) text = g_string_new(name);
    g_string_replace(text, "::", "/", 0);
    const char *path = g_strdelimit(text->str, ".\\", '/');
    while (g_str_has_prefix(path, "crate/") || g_str_has_prefix(path, "super/") ||
           g_str_has_prefix(path, "self/"))
        path = strchr(path, '/') + 1;
    g_autofree char *owner = g_path_get_dirname(path);
    g_autofree char *module = module_of(target);
    g_autofree char *folder = g_path_get_dirname(target);
    if (g_str_has_suffix(path, "/*") && ends_with_path(folder, owner))
        return true;
    /* C# imports a namespace, which by custom is a folder. */
    if (g_str_has_suffix(target, ".cs") && ends_with_path(path, folder))
        return true;
    return ends_with_path(module, path) || ends_with_path(module, owner);
}

/* "a::{b, c}" stands for a::b and a::c. */
static bool group_means(const char *name, const char *target)
{
    g_auto(GStrv) parts = g_strsplit_set(name, "{,}", 0);
    if (g_strv_length(parts) < 2)
        return dotted_means(name, target);
    for (char **part = parts + 1; *part; part++) {
        g_autofree char *whole = g_strconcat(parts[0], g_strstrip(*part), NULL);
        if (dotted_means(whole, target))
            return true;
    }
    return false;
}

bool rfsm_import_means(const RfsmGraph *graph, const cJSON *import, const char *target)
{
    static const char *const dotted[] = {"Java", "Kotlin", "C#",    "Rust",
                                         "Perl", "Elm",    "Julia", NULL};
    const char *importer = rfsm_json_text(import, "path");
    const char *language = rfsm_json_text_or(import, "language", "");
    const char *name = rfsm_json_text(import, "name");
    if (g_str_equal(language, "Python"))
        return (g_str_has_suffix(target, ".py") || g_str_has_suffix(target, ".pyi")) &&
               python_means(importer, name, target);
    if (g_str_equal(language, "Go")) {
        g_autofree char *package = module_of(target);
        return g_str_has_suffix(target, ".go") && ends_with_path(name, package);
    }
    if (g_strv_contains(dotted, language) || strchr(name, '\\'))
        return g_strcmp0(strrchr(importer, '.'), strrchr(target, '.')) == 0 &&
               group_means(name, target);
    return path_means(graph, importer, name, target);
}

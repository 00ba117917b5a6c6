#include "engine/base/glob.h"

#include <fnmatch.h>
#include <string.h>

/* Whether the pattern's parts match a leading run of the path's. It goes back only to the last
 * `**`, which keeps the work to their product. */
static bool match_parts(char **pattern, char **path, bool anywhere, bool folder_only)
{
    char **retry_pattern = anywhere ? pattern : NULL, **retry_path = path;
    for (;;) {
        if (!*pattern && (*path || !folder_only))
            return true;
        if (*pattern && pattern[1] && g_str_equal(*pattern, "**")) {
            retry_pattern = ++pattern;
            retry_path = path;
        } else if (*pattern && *path && fnmatch(*pattern, *path, 0) == 0) {
            pattern++;
            path++;
        } else if (retry_pattern && *retry_path) {
            pattern = retry_pattern;
            path = ++retry_path;
        } else {
            return false;
        }
    }
}

static bool match(const char *pattern, char **path)
{
    /* git would match nothing with "./src", which is never what its writer meant. */
    bool rooted = *pattern == '/' || g_str_has_prefix(pattern, "./");
    g_autofree char *body = g_strdup(rooted ? strchr(pattern, '/') + 1 : pattern);
    bool folder_only = g_str_has_suffix(body, "/");
    if (folder_only)
        body[strlen(body) - 1] = '\0';
    if (!*body)
        return rooted;
    g_auto(GStrv) parts = g_strsplit(body, "/", -1);
    return match_parts(parts, path, !rooted && !parts[1], folder_only);
}

bool rfsm_glob_match(const char *pattern, const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    return match(pattern, parts);
}

bool rfsm_glob_match_list(RfsmTexts patterns, const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    bool matched = false;
    RFSM_EACH (pattern, patterns) {
        bool negated = *pattern == '!';
        if (negated == matched && match(pattern + negated, parts))
            matched = !negated;
    }
    return matched;
}

const char *rfsm_glob_literal(RfsmPool *pool, const char *path)
{
    GString *pattern = g_string_new("/");
    for (const char *at = path; *at; at++)
        g_string_append_printf(pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
    return rfsm_pool_text(pool, g_string_free(pattern, false));
}

#include "tools/view/html.h"

#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/text.h"

void rfsm_html(GString *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, args);
    va_end(args);
    g_autofree char *clean = rfsm_text_clean(markup, -1);
    g_string_append(out, clean);
}

void rfsm_html_badge(GString *out, const char *word)
{
    static const char *const good[] = {"success", "passed", "proven", "granted", NULL};
    static const char *const bad[] = {"rejected", "blocked", "failed", "invalid", "declined", NULL};
    static const char *const open[] = {"waiting", "interrupted", "unknown", "none", NULL};
    const char *tone = g_strv_contains(good, word)   ? "good"
                       : g_strv_contains(bad, word)  ? "bad"
                       : g_strv_contains(open, word) ? "open"
                                                     : "plain";
    rfsm_html(out, "<span class=\"badge %s\">%s</span>", tone, word);
}

void rfsm_html_prose(GString *out, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "`", -1);
    for (size_t i = 0; parts[i]; i++)
        if (i % 2 && parts[i + 1])
            rfsm_html(out, *parts[i] ? "<code>%s</code>" : "`%s`", parts[i]);
        else
            rfsm_html(out, i % 2 ? "`%s" : "%s", parts[i]);
}

char *rfsm_html_count(int64_t count)
{
    GString *digits = g_string_new(NULL);
    g_string_printf(digits, "%lld", (long long)count);
    for (gssize at = (gssize)digits->len - 3; at > (count < 0); at -= 3)
        g_string_insert_c(digits, at, ',');
    return g_string_free(digits, FALSE);
}

/* "a/x b/x" names x twice. Any other form, such as a quoted one, is shown as it is. */
static const char *patched_path(const char *paths)
{
    size_t half = strlen(paths) / 2;
    return g_str_has_prefix(paths + half, " b/") ? paths + half + 3 : paths;
}

void rfsm_html_patch(GString *out, const char *patch)
{
    static const char opener[] = "diff --git ";
    bool open = false, in_hunk = false;
    for (const char *at = patch; *at;) {
        const char *end = strchrnul(at, '\n');
        g_autofree char *line = g_strndup(at, end - at);
        at = *end ? end + 1 : end;
        bool starts = g_str_has_prefix(line, opener);
        if (starts || !open) {
            g_string_append(out, open ? "</pre></details>\n" : "");
            rfsm_html(out, "<details class=\"patch\" open><summary>%s</summary><pre>",
                      starts ? patched_path(line + strlen(opener)) : "");
            open = true;
            in_hunk = false;
        }
        in_hunk |= *line == '@';
        bool header = g_str_has_prefix(line, "index ") || g_str_has_prefix(line, "--- ") ||
                      g_str_has_prefix(line, "+++ ");
        if (starts || (header && !in_hunk))
            continue;
        const char *kind = *line == '+' ? "add" : *line == '-' ? "del" : *line == ' ' ? "" : "hunk";
        rfsm_html(out, "<span class=\"%s\">%s\n</span>", kind, line);
    }
    g_string_append(out, open ? "</pre></details>\n" : "");
}

const char *rfsm_html_style(void)
{
    return rfsm_asset_text("tools/view/data/page.css");
}

#include "tools/view/html.h"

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
    static const char *const bad[] = {"rejected", "blocked", "failed",   "invalid",
                                      "declined", "high",    "critical", NULL};
    static const char *const open[] = {"waiting", "interrupted", "unknown", "none",
                                       "medium",  "pending",     "errored", NULL};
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

void rfsm_html_time(GString *out, int64_t ms)
{
    g_autofree char *exact = rfsm_time_format(ms);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(ms / 1000);
    g_autofree char *local = time ? g_date_time_format(time, "%-d %b %Y, %R %Z") : NULL;
    rfsm_html(out, "<time datetime=\"%s\">%s</time>", exact, local ? local : exact);
}

void rfsm_html_link(GString *out, const char *url, const char *text)
{
    if (g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://"))
        rfsm_html(out, "<a href=\"%s\" target=\"_blank\" rel=\"noreferrer\">%s</a>", url, text);
    else
        rfsm_html(out, "%s", text);
}

const char *rfsm_html_style(void)
{
    return rfsm_asset_text("tools/view/data/page.css");
}

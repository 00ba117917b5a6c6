#include "engine/base/markdown.h"

#include <string.h>

#include "engine/base/text.h"

void rfsm_markdown_text(GString *out, const char *text)
{
    g_autofree char *line = rfsm_text_line(text, SIZE_MAX);
    for (const char *at = line; *at; at++) {
        /* What can open a block matters only at the start of a line. */
        bool opens = (at == line && strchr("-+=/", *at)) ||
                     (at > line && at == line + strspn(line, G_CSET_DIGITS) && strchr(".)", *at));
        if (opens || strchr("\\`*_[]<>&#|~$", *at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

static char *fence_for(const char *text, size_t shortest)
{
    size_t length = shortest;
    while ((text = strchr(text, '`'))) {
        size_t run = strspn(text, "`");
        length = MAX(length, run + 1);
        text += run;
    }
    return g_strnfill(length, '`');
}

void rfsm_markdown_code(GString *out, const char *text)
{
    g_autofree char *line = g_strdelimit(rfsm_text_clean(text, -1), "\n", ' ');
    g_autofree char *fence = fence_for(line, 1);
    const char *gap = fence[1] || !*line ? " " : "";
    g_string_append_printf(out, "%s%s%s%s%s", fence, gap, line, gap, fence);
}

void rfsm_markdown_block(GString *out, const char *text)
{
    g_autofree char *clean = g_strchomp(rfsm_text_clean(text, -1));
    g_autofree char *fence = fence_for(clean, 3);
    g_string_append_printf(out, "%s\n%s\n%s\n\n", fence, clean, fence);
}

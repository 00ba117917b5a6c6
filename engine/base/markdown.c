#include "engine/base/markdown.h"

#include <string.h>

#include "engine/base/text.h"

/* The length of the `code` that starts here, or 0. A bar in it would end a table's cell. */
static size_t code_length(const char *line, const char *at)
{
    size_t inner = *at == '`' && (at == line || at[-1] != '`') ? strcspn(at + 1, "`|") : 0;
    return inner && at[inner + 1] == '`' && at[inner + 2] != '`' ? inner + 2 : 0;
}

void rfsm_markdown_text(GString *out, const char *text)
{
    g_autofree char *line = rfsm_text_line(text, SIZE_MAX);
    for (const char *at = line; *at; at++) {
        size_t code = code_length(line, at);
        if (code) {
            g_string_append_len(out, at, (gssize)code);
            at += code - 1;
            continue;
        }
        bool in_word = *at == '_' && at > line && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        /* What can open a block matters only at the start of a line. */
        bool opens = (at == line && strchr("-+=/", *at)) ||
                     (at > line && at == line + strspn(line, G_CSET_DIGITS) && strchr(".)", *at));
        if (opens || (!in_word && strchr("\\`*_[]<>&#|~$", *at)))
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

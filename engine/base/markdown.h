#pragma once
/* Outside text put into Markdown so that it stays text. Mask it first. */

#include <glib.h>

/* As part of a line, a heading or a table cell. Its `code` stays code. NULL is empty. */
void rfsm_markdown_text(GString *out, const char *text);

/* As `code` within a line. */
void rfsm_markdown_code(GString *out, const char *text);

/* As a fenced block that nothing in it can close, with a blank line after it. */
void rfsm_markdown_block(GString *out, const char *text);

#pragma once
/* HTML in which outside text stays text. */

#include "engine/base/json.h"

/* Appends `format` as it is, and its arguments cleaned and escaped. They are safe between tags and
 * inside quoted attributes, but not as a link's address. No string may be NULL. */
void rfsm_html(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* <span class="badge good">passed</span>: a status, decision or outcome, coloured by its word. */
void rfsm_html_badge(GString *out, const char *word);

/* Outside text, escaped, with what stands between backticks as <code>. */
void rfsm_html_prose(GString *out, const char *text);

/* "1,234,567". g_free it. */
char *rfsm_html_count(int64_t count);

/* In this machine's zone; the live page's script puts it in the browser's. */
void rfsm_html_time(GString *out, int64_t ms);

/* A link, if `url` is a web address; else only the text. */
void rfsm_html_link(GString *out, const char *url, const char *text);

/* The style sheet, for light and dark. The parts of tools/view/page.h need nothing else: no
 * script and no `style` attribute. Borrowed. */
const char *rfsm_html_style(void);

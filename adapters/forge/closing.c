#include "adapters/forge/closing.h"

#include <inttypes.h>

/* GitLab's default keywords, which include those of GitHub and Gitea. */
#define KEYWORD                                                                                    \
    "(?<![a-z0-9])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|"                   \
    "implement(?:s|ed|ing)?)(?:[*_~:]*+\\s++|:)(?:(?:issues?|work items?)\\s++)?"
#define REFERENCE                                                                                  \
    "[\\w./+-]*+[#!]\\d|G[HL]-\\d|\\[(?:issue|work_item):|"                                        \
    "(?:\\[[^\\]\\n]*+\\]\\()?https?://\\S*?/\\d"
#define KEY "|(?-i:[A-Z][A-Z0-9_]++-\\d)"
/* From any markup before it to the end of its word, less the punctuation there. */
#define PATTERN(reference) "(" KEYWORD ")([*_~`<\\[]*?(?:" reference ")(?:\\S*[^\\s.,:;!?`])?)"

const char *rfsm_closing_reference(const RfsmForge *forge, RfsmForges forges, const char *url)
{
    RfsmThread issue = {0};
    const RfsmForge *home =
        url ? rfsm_forge_locate_thread(forge->pool, forges, url, &issue, NULL) : NULL;
    return home && g_str_equal(home->url, forge->url)
               ? rfsm_pool_printf(forge->pool, "%s#%" PRId64, home->project, issue.number)
               : NULL;
}

char *rfsm_closing_disarm(const char *text, bool keys)
{
    g_autoptr(GRegex) closing = g_regex_new(keys ? PATTERN(REFERENCE KEY) : PATTERN(REFERENCE),
                                            G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return g_regex_replace(closing, text, -1, 0, "\\1(\\2)", 0, NULL);
}

#include "states/sandbox/registry_hosts.h"

#include <string.h>

#include "adapters/network/hosts.h"
#include "states/sandbox/registries.h"

#define NAME "([\\w.-]++)"

/* A match, written as `url`, is the address of a host. */
typedef struct Form {
    const char *sign; /* which spares most texts the pattern */
    const char *pattern, *url;
} Form;

static const Form proxy_forms[] = {
    {"proxy",
     "(?<!go|no|no_|no-)proxy[\"']?\\h*[=: "
     "]\\h*[\"']?(?:http://)?((?:[^\\s/@]+@)?[\\w.-]+(?::\\d+|(?=[/\\s\"']|$)))(?![\\w.:-])",
     "http://\\1"},
    {"proxy", "(?<!go)proxy[\"']?\\h*[=: ]\\h*[\"']?(https://[^\\s\"']+)", "\\1"},
    {"<proxy>",
     "<proxy>(?=(?:(?!</proxy>)[\\s\\S])*?<host>\\s*" NAME
     ")(?=(?:(?!</proxy>)[\\s\\S])*?<port>\\s*(\\d+))",
     "http://\\1:\\2"},
    {"proxyhost",
     "\\A(?=[\\s\\S]*?\\bhttp\\.proxyHost\\h*=\\h*" NAME
     ")(?=[\\s\\S]*?\\bhttp\\.proxyPort\\h*=\\h*(\\d+))",
     "http://\\1:\\2"},
    {"proxyhost",
     "\\A(?=[\\s\\S]*?\\bhttps\\.proxyHost\\h*=\\h*" NAME
     ")(?=[\\s\\S]*?\\bhttps\\.proxyPort\\h*=\\h*(\\d+))",
     "http://\\1:\\2"},
    {0},
};

/* Beside the URLs among the settings that rfsm knows. */
static const Form registry_forms[] = {
    {"//", "^\\h*//([\\w.-]+(?::\\d+)?)/\\S*:_(?:auth|password)", "https://\\1"},
    {0},
};

/* In a file that cannot be parsed, such as a script. */
static const Form loose_forms[] = {
    {"://", "^[^#;/\\n]*?(?:ur[li]|maven|registry|index)[^#;/\\n]*?(https?://[^\\s\"'<>)]+)",
     "\\1"},
    {0},
};

static RfsmTexts find(RfsmPool *pool, const Form *forms, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    RfsmTexts hosts = NULL;
    for (const Form *form = forms; form->sign; form++) {
        if (!strstr(lower, form->sign))
            continue;
        g_autoptr(GRegex) regex =
            g_regex_new(form->pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *url = g_match_info_expand_references(match, form->url, NULL);
            RFSM_EXTEND(pool, hosts, rfsm_hosts_in(pool, url));
        }
    }
    return hosts;
}

static char *drop_comments(const char *text)
{
    g_autoptr(GRegex) comment = g_regex_new("(?:^|\\h)[#;].*|<!--[\\s\\S]*?(?:-->|\\z)",
                                            G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(comment, text, -1, 0, "", 0, NULL);
}

/* Go fetches these modules from where their names say. */
static RfsmTexts find_private_modules(RfsmPool *pool, const char *text)
{
    RfsmTexts hosts = NULL;
    RFSM_EACH (line,
               strstr(text, "GO") ? rfsm_pool_texts(pool, g_strsplit(text, "\n", -1)) : NULL) {
        if (!g_str_has_prefix(line, "GOPRIVATE=") && !g_str_has_prefix(line, "GONOPROXY="))
            continue;
        RFSM_EACH (path, rfsm_pool_texts(pool, g_strsplit(strchr(line, '=') + 1, ",", -1))) {
            const char *name = rfsm_pool_text(pool, g_strndup(path, strcspn(path, "/")));
            if (strchr(name, '.'))
                RFSM_APPEND(pool, hosts, name);
        }
    }
    return hosts;
}

void rfsm_registry_hosts_add(RfsmPassage *passage, RfsmTexts env, bool registries)
{
    RfsmPool *pool = passage->pool;
    RfsmTexts hosts = NULL;
    RFSM_EACH (entry, env)
        RFSM_EXTEND(pool, passage->proxies, find(pool, proxy_forms, entry));
    RFSM_EACH (text, rfsm_registries_read(pool)) {
        g_autofree char *live = drop_comments(text->whole);
        RFSM_EXTEND(pool, passage->proxies, find(pool, proxy_forms, live));
        RFSM_EXTEND(pool, hosts,
                    text->known ? rfsm_hosts_in(pool, text->known) : find(pool, loose_forms, live));
        RFSM_EXTEND(pool, hosts, find(pool, registry_forms, live));
        RFSM_EXTEND(pool, hosts, find_private_modules(pool, rfsm_or(text->known, "")));
    }
    /* Maven's own settings have a mirror at 0.0.0.0, to say that there is none. */
    RFSM_EACH (host, registries ? hosts : NULL)
        if (!rfsm_texts_have(passage->proxies, host) && !g_str_equal(host, "0.0.0.0:80"))
            RFSM_APPEND(pool, passage->named, host);
}

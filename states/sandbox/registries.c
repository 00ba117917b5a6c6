#include "states/sandbox/registries.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/sandbox/ssh.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { SETTINGS_LIMIT = 1 << 20, SHORTEST_CREDENTIAL = 10 };

/* Patterns, matched without regard to case. */
static const char *const registry_variables[] = {
    "npm_config_registry", "npm_config_cafile", "npm_token",
    "node_auth_token",     "corepack_npm_*",    "corepack_integrity_keys",
    "corepack_enable_*",   "yarn_registry",     "yarn_npm_*",
    "pip_*index*",         "pip_trusted_host",  "uv_*index*",
    "uv_native_tls",       "goproxy",           "goprivate",
    "gonoproxy",           "gosumdb",           "gonosumdb",
    "cargo_registries_*",  "composer_auth",     NULL,
};

static const char *const registry_files[] = {
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".config/pnpm/rc",
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    ".config/uv/uv.toml",
    ".cargo/config.toml",
    ".cargo/config",
    ".cargo/credentials.toml",
    ".config/go/env",
    ".m2/settings.xml",
    ".gradle/gradle.properties",
    ".gradle/init.gradle",
    ".nuget/NuGet/NuGet.Config",
    ".config/composer/auth.json",
    ".config/composer/config.json",
    ".gemrc",
    NULL,
};

bool rfsm_registries_is_secret(const char *name, const char *text)
{
    return g_regex_match_simple("token|secret|passw|passphrase|auth(?!or(?!iz))|credential|"
                                "api_?key|_key\\b",
                                name ? name : text, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
           g_regex_match_simple("://[^/\\s]*@", text, G_REGEX_RAW, 0);
}

static bool is_registry_variable(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    RFSM_EACH (pattern, registry_variables)
        if (g_pattern_match_simple(pattern, lower))
            return true;
    return false;
}

static char *delete_matches(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

static char *without_logins(const char *text)
{
    return delete_matches(text, "(?<=://)[^/\\s]*@");
}

/* Headings, and lines that name a registry. */
static char *keep_addresses(const char *text)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_regex_match_simple(
                "^\\s*(\\[+[\\w.\"-]+\\]+|[\\w@\"-]+:|(replace-with|trusted-host)\\b.*|"
                "[^#;]*\\bhttps?://.*)\\s*$",
                *line, G_REGEX_RAW, 0) &&
            !rfsm_registries_is_secret(NULL, *line))
            g_string_append_printf(kept, "%s\n", *line);
    return g_string_free(g_steal_pointer(&kept), false);
}

/* What is left of a file without its credentials, or NULL. With no addresses, a tool would miss
 * its cache, and ask a public registry for a private package's name. */
static char *strip(const char *name, const char *text)
{
    g_autofree char *anonymous = without_logins(text);
    g_autofree char *rest = NULL;
    if (g_str_has_suffix(name, ".xml") || g_str_has_suffix(name, ".Config"))
        rest = delete_matches(anonymous, "(?s)<!--.*?-->|<(servers|proxies|properties|apikeys|"
                                         "packageSourceCredentials)>.*?</\\1>");
    else if (!g_str_has_suffix(name, ".json") && !g_str_has_suffix(name, ".gradle"))
        rest = keep_addresses(anonymous);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmSecrets found = NULL;
    bool clean = rest && !rfsm_registries_is_secret(NULL, rest) &&
                 rfsm_secrets_scan(pool, rest, strlen(rest), NULL, 0, &found, NULL) && !found;
    return clean ? g_steal_pointer(&rest) : NULL;
}

/* An earlier bind has left an empty file, which Maven and NuGet refuse to parse. */
static void remove_stub(const RfsmSandbox *sandbox, const char *name)
{
    g_autofree char *stub = g_build_filename(sandbox->home, name, NULL);
    g_autofree char *real = realpath(stub, NULL);
    struct stat status;
    if (g_strcmp0(real, stub) == 0 && lstat(stub, &status) == 0 && status.st_size == 0)
        unlink(stub);
}

static char *source_of(const char *home, const char *name)
{
    const char *cargo_home = g_str_has_prefix(name, ".cargo/") ? g_getenv("CARGO_HOME") : NULL;
    return cargo_home ? g_build_filename(cargo_home, strchr(name, '/'), NULL)
                      : g_build_filename(home, name, NULL);
}

static bool show_file(RfsmSandbox *sandbox, const char *home, const char *name,
                      RfsmRegistries access, RfsmError **err)
{
    g_autofree char *source = source_of(home, name);
    g_autofree char *text = rfsm_file_read(source, SETTINGS_LIMIT, NULL, NULL);
    if (!text)
        return true;
    g_autofree char *target = g_build_filename(rfsm_sandbox_getenv(sandbox, "HOME"), name, NULL);
    if (access == RFSM_REGISTRIES_ALL || !rfsm_registries_is_secret(NULL, text)) {
        rfsm_sandbox_bind(sandbox, source, target, RFSM_READ_ONLY);
        return true;
    }
    rfsm_sandbox_hide(sandbox, source);
    g_autofree char *rest = access == RFSM_REGISTRIES_ADDRESSES ? strip(name, text) : NULL;
    if (!rest) {
        remove_stub(sandbox, name);
        return true;
    }
    g_autofree char *digest = rfsm_text_sha256(rest, strlen(rest));
    g_autofree char *copy = g_build_filename(rfsm_state_folder(), "registries", digest, NULL);
    if (!g_file_test(copy, G_FILE_TEST_EXISTS) && !rfsm_file_write(copy, rest, -1, 0600, err))
        return false;
    rfsm_sandbox_bind(sandbox, copy, target, RFSM_READ_ONLY);
    return true;
}

static void show_variable(RfsmSandbox *sandbox, const char *name, RfsmRegistries access)
{
    const char *value = g_getenv(name);
    bool secret = rfsm_registries_is_secret(name, value);
    if (secret && access == RFSM_REGISTRIES_ALL)
        rfsm_secrets_remember(value);
    g_autofree char *address = without_logins(value);
    if (!secret || access == RFSM_REGISTRIES_ALL)
        rfsm_sandbox_pass(sandbox, name);
    else if (access == RFSM_REGISTRIES_ADDRESSES && !rfsm_registries_is_secret(name, address))
        rfsm_sandbox_setenv(sandbox, name, address);
}

bool rfsm_registries_show(RfsmSandbox *sandbox, const char *home, RfsmRegistries access,
                          RfsmError **err)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (is_registry_variable(*name))
            show_variable(sandbox, *name, access);
    for (const char *const *name = registry_files; sandbox->kind->mounts && *name; name++)
        if (!show_file(sandbox, home, *name, access, err))
            return false;
    return true;
}

void rfsm_registries_name(RfsmTarget *target, bool credentials)
{
    RfsmTexts *list = credentials ? &target->lent : &target->screened;
    RFSM_EXTEND(target->pool, *list, registry_files);
}

/* Adds a line for each match. A word, a path or an address would be found in innocent files. */
static void add_matches(GString *lines, const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *value = g_match_info_fetch(match, 1);
        if (strlen(value) >= SHORTEST_CREDENTIAL &&
            !g_regex_match_simple("^([a-z_]+$|[/$~]|\\w+://)", value,
                                  G_REGEX_RAW | G_REGEX_CASELESS, 0))
            g_string_append_printf(lines, "%s\n", value);
    }
}

GString *rfsm_registries_credentials(RfsmTexts pass_env)
{
    static const char login[] = "://([^/\\s]*@)";
    GString *lines = g_string_new(NULL);
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (!is_registry_variable(*name) && !rfsm_texts_have(pass_env, *name))
            continue;
        add_matches(lines, g_getenv(*name), login);
        if (rfsm_registries_is_secret(*name, ""))
            add_matches(lines, g_getenv(*name), "^(\\S+)$");
    }
    RFSM_EACH (name, registry_files) {
        g_autofree char *source = source_of(g_get_home_dir(), name);
        g_autofree char *text = rfsm_file_read(source, SETTINGS_LIMIT, NULL, NULL);
        if (!text)
            continue;
        add_matches(lines, text, login);
        add_matches(lines, text,
                    "(?:token|password|secret|_auth)[\"']?\\s*[=:>]\\s*[\"']?([^\\s\"'<]+)");
    }
    return lines;
}

#include "states/sandbox/registries.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/sandbox/ssh.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/sandbox/redact.h"

#define SECRET_WORDS "token|secret|passw|passphrase|auth(?!or(?!iz))|credential|api_?key|_key\\b"

enum { SETTINGS_LIMIT = 1 << 20, SHORTEST_CREDENTIAL = 10 };

/* Patterns, matched without regard to case. */
static const char *const registry_variables[] = {
    "npm_config_registry",
    "npm_config_cafile",
    "npm_token",
    "node_auth_token",
    "corepack_npm_*",
    "corepack_integrity_keys",
    "corepack_enable_*",
    "yarn_registry",
    "yarn_npm_*",
    "pip_*index*",
    "pip_trusted_host",
    "uv_*index*",
    "uv_native_tls",
    "goproxy",
    "goprivate",
    "gonoproxy",
    "gosumdb",
    "gonosumdb",
    "cargo_registries_*",
    "composer_auth",
    "poetry_http_basic_*",
    "poetry_repositories_*",
    "pnpm_config_registry",
    "bun_config_registry",
    "bun_config_token",
    NULL,
};

#define NPM                                                                                        \
    "(@[\\w.-]+:)?registry|strict-?ssl|cafile|ignore-?scripts|legacy-peer-deps|node-?linker|"      \
    "registries\\.[@\\w.-]+|yarn-offline-mirror|(https?-?|no-?)?proxy|cache|store-?dir|"           \
    "engine-strict|shamefully-?hoist|auto-?install-?peers|strict-?peer-?dependencies|omit|"        \
    "include|"                                                                                     \
    "(public-?)?hoist-?pattern(\\[\\])?|save-exact|audit|fund|update-notifier"
#define MIRROR ".*(repo|mirror|maven|nexus|artifactory|registry).*ur[li]"
#define PIP                                                                                        \
    "[\\w-]+\\.((extra.)?index.url|index|trusted.host|find.links|no.index|cert|timeout|cache.dir)"
#define CARGO                                                                                      \
    "source\\..+\\.(replace-with|(local-)?registry|directory|git|branch|tag|rev)|"                 \
    "registries\\..+\\.(index|protocol)|registry\\.default|(build|target|profile|patch)\\..+|"     \
    "net\\.(offline|retry|git-fetch-with-cli)|http\\.(cainfo|check-revoke|multiplexing|timeout)"
#define MAVEN                                                                                      \
    "settings\\.(offline|localRepository|(activeProfiles|pluginGroups)\\..+|"                      \
    "mirrors\\.mirror\\.(id|url|mirrorOf|layout|mirrorOfLayouts|blocked)|"                         \
    "proxies\\.proxy\\.(id|active|protocol|host|port|nonProxyHosts)|profiles\\.profile\\.(id|"     \
    "activation\\..+|(pluginR|r)epositories\\..+|properties\\.(" MIRROR                            \
    "|maven\\.compiler\\..+)))"

/* Set-up on the base gets them whole. Others get one that seems to hold no credential whole too,
 * and of any other a copy: with no addresses, a tool would miss its cache, and ask a public
 * registry for a private package's name. */
static const struct Settings {
    const char *path;   /* from the home folder; with a last slash, each file in that folder */
    RfsmRedact *redact; /* NULL for a file that is there to hold credentials */
    const char *keep;   /* the settings that the copy has */
} settings[] = {
    {".netrc"},
    {".npmrc", rfsm_redact_ini, NPM},
    {".yarnrc", rfsm_redact_ini, NPM},
    {".yarnrc.yml", rfsm_redact_yaml,
     "(npmScopes\\..+\\.)?npmRegistryServer|unsafeHttpWhitelist|nodeLinker|(httpsC|c)aFilePath|"
     "(cache|global)Folder|https?Proxy|enable(GlobalCache|Mirror|Scripts|StrictSsl|Telemetry)"},
    {".config/pnpm/rc", rfsm_redact_ini, NPM},
    {".config/pnpm/config.yaml", rfsm_redact_yaml, NPM},
    {".config/pnpm/auth.ini", rfsm_redact_ini, NPM},
    {".bunfig.toml", rfsm_redact_toml, "install\\.(registry|scopes\\.[@\\w-]+)(\\.url)?"},
    {".config/pip/pip.conf", rfsm_redact_ini, PIP},
    {".pip/pip.conf", rfsm_redact_ini, PIP},
    {".config/uv/uv.toml", rfsm_redact_toml,
     "(pip\\.)?((extra-)?index-url|find-links|index-strategy|native-tls|allow-insecure-host)|"
     "index\\.(name|url|default|explicit|format)|python-(preference|downloads|install-mirror)|"
     "cache-dir"},
    {".config/pypoetry/config.toml", rfsm_redact_toml,
     "repositories\\..+\\.url|(virtualenvs|installer|solver|keyring)\\..+|cache-dir"},
    {".config/pypoetry/auth.toml", rfsm_redact_toml, "certificates\\..+\\.cert"},
    {".cargo/config.toml", rfsm_redact_toml, CARGO},
    {".cargo/config", rfsm_redact_toml, CARGO},
    {".cargo/credentials.toml"},
    {".cargo/credentials"},
    {".config/go/env", rfsm_redact_ini,
     "GO((NO)?(PROXY|SUMDB)|PRIVATE|INSECURE|FLAGS|TOOLCHAIN)|CGO_ENABLED"},
    {".m2/settings.xml", rfsm_redact_xml, MAVEN},
    {".m2/settings-security.xml"},
    {".m2/toolchains.xml", rfsm_redact_xml, "toolchains\\.toolchain\\.(type|provides\\..+|.+Home)"},
    {".gradle/gradle.properties", rfsm_redact_ini,
     "org\\.gradle\\.(jvmargs|java\\..+|daemon|parallel|caching)|" MIRROR "|"
     "systemProp\\.https?\\.(proxyHost|proxyPort|nonProxyHosts)"},
    {".gradle/init.gradle", rfsm_redact_gradle, ""},
    {".gradle/init.gradle.kts", rfsm_redact_gradle, ""},
    {".gradle/init.d/", rfsm_redact_gradle, ""},
    {".nuget/NuGet/NuGet.Config", rfsm_redact_xml,
     "configuration\\.(packageSources|disabledPackageSources|packageSourceMapping)\\..+"},
    {".config/composer/auth.json"},
    {".config/composer/config.json", rfsm_redact_json,
     "repositories\\.(.+\\.)?(type|url|packagist(\\.org)?)|config\\.secure-http"},
    {".gemrc", rfsm_redact_yaml, ":?sources"},
    {".bundle/config", rfsm_redact_yaml, "BUNDLE_(MIRROR__.+|PATH|JOBS)"},
};

/* The system's own, each of which is read as one of those is. */
static const struct Twin {
    const char *path, *like;
} twins[] = {
    {"/etc/npmrc", ".npmrc"},
    {"/usr/etc/npmrc", ".npmrc"},
    {"/usr/local/etc/npmrc", ".npmrc"},
    {"/etc/pip.conf", ".pip/pip.conf"},
    {"/etc/xdg/pip/pip.conf", ".pip/pip.conf"},
    {"/etc/uv/uv.toml", ".config/uv/uv.toml"},
    {"/etc/maven/settings.xml", ".m2/settings.xml"},
    {"/etc/gemrc", ".gemrc"},
};

/* Variables by which users keep theirs elsewhere. The first that is set counts. */
static const struct Move {
    const char *variable, *path;
} moves[] = {
    {"NETRC", ".netrc"},
    {"NPM_CONFIG_USERCONFIG", ".npmrc"},
    {"npm_config_userconfig", ".npmrc"},
    {"PIP_CONFIG_FILE", ".config/pip/pip.conf"},
    {"UV_CONFIG_FILE", ".config/uv/uv.toml"},
    {"POETRY_CONFIG_DIR", ".config/pypoetry/"},
    {"COMPOSER_HOME", ".config/composer/"},
    {"CARGO_HOME", ".cargo/"},
    {"GRADLE_USER_HOME", ".gradle/"},
    {"XDG_CONFIG_HOME", ".config/"},
};

bool rfsm_registries_is_secret(const char *name, const char *value)
{
    return g_regex_match_simple(SECRET_WORDS "|http_basic", name, G_REGEX_CASELESS | G_REGEX_RAW,
                                0) ||
           rfsm_redact_is_private(value);
}

/* A false alarm only costs the settings that the copy lacks. */
static bool may_hold_credential(const char *text)
{
    return g_regex_match_simple(SECRET_WORDS "|pass\\b|pwd|key\\s*[=:]|(?-i:[._]pat|Pat|_PAT)\\b|"
                                             "bearer|username|login|header|<server\\b|"
                                             "BUNDLE_\\w+__",
                                text, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
           rfsm_redact_is_private(text);
}

static bool holds_known_secret(const char *text)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmSecrets found = NULL;
    return !rfsm_secrets_scan(pool, text, strlen(text), NULL, 0, &found, NULL) || found;
}

static bool is_registry_variable(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    RFSM_EACH (pattern, registry_variables)
        if (g_pattern_match_simple(pattern, lower))
            return true;
    return false;
}

/* Adds what each match takes. A word, a path or an address would be found in innocent files. */
static void add_matches(RfsmPool *pool, RfsmTexts *found, const char *text, const char *pattern)
{
    g_auto(GStrv) values = rfsm_text_captures(text, pattern, G_REGEX_RAW | G_REGEX_CASELESS);
    RFSM_EACH (value, (RfsmTexts)values)
        if (strlen(value) >= SHORTEST_CREDENTIAL &&
            !g_regex_match_simple("^([a-z_]+$|[/$~]|\\w+://)", value,
                                  G_REGEX_RAW | G_REGEX_CASELESS, 0))
            RFSM_APPEND(pool, *found, rfsm_pool_text(pool, g_strdup(value)));
}

static void add_logins(RfsmPool *pool, RfsmTexts *found, const char *text)
{
    add_matches(pool, found, text, "://([^/\\s]*@)");
}

static void add_credentials(RfsmPool *pool, RfsmTexts *found, const struct Settings *row,
                            const char *text)
{
    add_logins(pool, found, text);
    add_matches(pool, found, text,
                "(?:token|password|passphrase|secret|_auth|authident)"
                "(?:[\"']?\\s*[=:>]\\s*[\"']?|[\"']?[ \\t]+[\"'])([^\\s\"'<]+)");
    /* As in .netrc. Elsewhere these are the words of a comment. */
    if (!row->redact)
        add_matches(pool, found, text, "\\bpassword\\s+([^\\s\"=]\\S*)");
}

typedef struct File {
    const struct Settings *settings;
    const char *name;   /* from the home folder inside */
    const char *source; /* the user's */
} File;

static const char *source_of(RfsmPool *pool, const char *home, const char *name)
{
    for (const struct Move *move = moves; move < moves + G_N_ELEMENTS(moves); move++) {
        const char *place = g_getenv(move->variable);
        if (place && g_path_is_absolute(place) && g_str_has_prefix(name, move->path))
            return rfsm_pool_text(pool, g_build_filename(place, name + strlen(move->path), NULL));
    }
    return rfsm_pool_text(pool, g_build_filename(home, name, NULL));
}

/* They need not exist. */
static const File *const *list_files(RfsmPool *pool, const char *home)
{
    const File *const *files = NULL;
    for (const struct Settings *row = settings; row < settings + G_N_ELEMENTS(settings); row++) {
        const char *source = source_of(pool, home, row->path);
        bool folder = g_str_has_suffix(row->path, "/");
        RFSM_EACH (name, folder ? rfsm_file_list(pool, source) : RFSM_STRINGS(""))
            RFSM_APPEND(pool, files,
                        RFSM_NEW(pool, File, row, rfsm_pool_printf(pool, "%s%s", row->path, name),
                                 rfsm_pool_printf(pool, "%s%s", source, name)));
    }
    return files;
}

static char *read_text(const File *file)
{
    return g_file_test(file->source, G_FILE_TEST_IS_REGULAR)
               ? rfsm_file_read_text(file->source, SETTINGS_LIMIT, NULL)
               : NULL;
}

static char *keep_known(const struct Settings *row, const char *text)
{
    g_autofree char *pattern = g_strdup_printf("^(?:%s)$", row->keep);
    g_autoptr(GRegex) keep = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return row->redact(text, keep);
}

/* NULL in any doubt, as where a credential is also a part of an address. */
static char *redact(const struct Settings *row, const char *text, RfsmTexts credentials)
{
    g_autofree char *rest = keep_known(row, text);
    RFSM_EACH (credential, rest ? credentials : NULL)
        if (strstr(rest, credential))
            return NULL;
    return rest && !holds_known_secret(rest) ? g_steal_pointer(&rest) : NULL;
}

/* An earlier bind has left an empty file, which Maven and NuGet refuse to parse. */
static void remove_stub(const RfsmSandbox *sandbox, const char *name)
{
    g_autofree char *stub = g_build_filename(sandbox->home, name, NULL);
    struct stat status;
    g_autofree char *real =
        lstat(stub, &status) == 0 && status.st_size == 0 ? realpath(stub, NULL) : NULL;
    if (rfsm_same(real, stub))
        unlink(stub);
}

/* Certificates, folders of packages and JDKs. A client's certificate comes with its key. */
static void lend_paths(RfsmSandbox *sandbox, const char *text)
{
    g_auto(GStrv) paths = rfsm_text_captures(
        text,
        "^[^#;\\n]*?(?:(?:cafile(?:path)?|cainfo|(?<![\\w-])cert|find.links|(?<![\\w-])directory|"
        "local-registry|offline-mirror|(?:jdk|java\\.)home)[\"']?[\\s=:>\\[]+[\"']?|file:(?://)?)"
        "(/[^\\s\"'<,\\]]+)",
        G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE);
    RFSM_EACH (path, (RfsmTexts)paths)
        rfsm_sandbox_lend(sandbox, path);
}

static bool show_file(RfsmSandbox *sandbox, const File *file, bool whole, RfsmError **err)
{
    g_autofree char *target =
        g_build_filename(rfsm_sandbox_getenv(sandbox, "HOME"), file->name, NULL);
    if (!g_file_test(file->source, G_FILE_TEST_IS_REGULAR)) {
        remove_stub(sandbox, file->name);
        return true;
    }
    g_autofree char *text = read_text(file);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts credentials = NULL;
    add_credentials(pool, &credentials, file->settings, rfsm_or(text, ""));
    RFSM_EACH (credential, whole ? credentials : NULL)
        rfsm_secrets_remember(credential);
    bool legible = text && file->settings->redact;
    if (legible)
        lend_paths(sandbox, text);
    if (whole || (legible && !may_hold_credential(text) && !holds_known_secret(text))) {
        rfsm_sandbox_bind(sandbox, file->source, target, RFSM_READ_ONLY);
        return true;
    }
    rfsm_sandbox_hide(sandbox, file->source);
    g_autofree char *rest = legible ? redact(file->settings, text, credentials) : NULL;
    if (!rest) {
        remove_stub(sandbox, file->name);
        return true;
    }
    g_autofree char *copy = rfsm_state_text_file("registries", rest, 0600, err);
    if (!copy)
        return false;
    rfsm_sandbox_bind(sandbox, copy, target, RFSM_READ_ONLY);
    return true;
}

static void show_variable(RfsmSandbox *sandbox, const char *name, bool whole)
{
    const char *value = g_getenv(name);
    bool secret = rfsm_registries_is_secret(name, value);
    if (secret && whole)
        rfsm_secrets_remember(value);
    g_autofree char *address = rfsm_redact_logins(value);
    if (!secret || whole)
        rfsm_sandbox_pass(sandbox, name);
    else if (!rfsm_registries_is_secret(name, address) && !rfsm_sandbox_getenv(sandbox, name))
        rfsm_sandbox_setenv(sandbox, name, address);
}

bool rfsm_registries_show(RfsmSandbox *sandbox, const char *home, bool credentials, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (name, rfsm_pool_texts(pool, g_listenv()))
        if (is_registry_variable(name))
            show_variable(sandbox, name, credentials);
    for (size_t i = 0; !sandbox->kind->mounts && i < G_N_ELEMENTS(moves); i++)
        rfsm_sandbox_pass(sandbox, moves[i].variable);
    RFSM_EACH (file, sandbox->kind->mounts ? list_files(pool, home) : NULL)
        if (!show_file(sandbox, file, credentials, err))
            return false;
    return true;
}

void rfsm_registries_name(RfsmTarget *target, bool credentials)
{
    RfsmTexts *list = credentials ? &target->lent : &target->screened;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (credentials || settings[i].redact)
            RFSM_APPEND(target->pool, *list, settings[i].path);
}

RfsmTexts rfsm_registries_credentials(RfsmPool *pool, RfsmTexts pass_env)
{
    RfsmTexts found = NULL;
    RFSM_EACH (name, rfsm_pool_texts(pool, g_listenv())) {
        if (!is_registry_variable(name) && !rfsm_texts_have(pass_env, name))
            continue;
        add_logins(pool, &found, g_getenv(name));
        if (rfsm_registries_is_secret(name, ""))
            add_matches(pool, &found, g_getenv(name), "^(\\S+)$");
    }
    RFSM_EACH (file, list_files(pool, g_get_home_dir()))
        add_credentials(pool, &found, file->settings,
                        rfsm_or(rfsm_pool_text(pool, read_text(file)), ""));
    return found;
}

const RfsmRegistryText *const *rfsm_registries_read(RfsmPool *pool)
{
    const File *const *files = list_files(pool, g_get_home_dir());
    for (const struct Twin *twin = twins; twin < twins + G_N_ELEMENTS(twins); twin++)
        for (const struct Settings *row = settings; row < settings + G_N_ELEMENTS(settings); row++)
            if (g_str_equal(row->path, twin->like))
                RFSM_APPEND(pool, files, RFSM_NEW(pool, File, row, .source = twin->path));
    const RfsmRegistryText *const *texts = NULL;
    RFSM_EACH (file, files) {
        const char *text = file->settings->redact ? rfsm_pool_text(pool, read_text(file)) : NULL;
        if (text)
            RFSM_APPEND(pool, texts,
                        RFSM_NEW(pool, RfsmRegistryText, text,
                                 rfsm_pool_text(pool, keep_known(file->settings, text))));
    }
    RFSM_EACH (name, rfsm_pool_texts(pool, g_listenv())) {
        const char *text = is_registry_variable(name)
                               ? rfsm_pool_printf(pool, "%s=%s", name, g_getenv(name))
                               : NULL;
        if (text)
            RFSM_APPEND(pool, texts, RFSM_NEW(pool, RfsmRegistryText, text, text));
    }
    return texts;
}

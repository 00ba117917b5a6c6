#include "states/sandbox/toolchains.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/process/ssh.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"

enum { SETTINGS_LIMIT = 1 << 20 };

/* Where version managers install, from the home folder. None of these holds a login. */
static const char *const toolchains[] = {
    ".rustup",
    ".cargo/bin",
    ".nvm",
    ".config/nvm",
    ".volta",
    ".fnm",
    ".local/share/fnm",
    ".nodenv",
    ".local/share/pnpm/global",
    ".local/share/pnpm/.tools",
    ".bun/bin",
    ".deno/bin",
    ".pyenv",
    ".local/lib",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".local/pipx",
    ".local/share/pipx",
    ".local/share/pypoetry",
    ".rbenv",
    ".rvm",
    ".goenv",
    "sdk",
    ".jenv",
    ".sdkman/candidates",
    ".jdks",
    ".dotnet/sdk",
    ".asdf",
    ".tool-versions",
    ".local/share/mise",
    ".ghcup",
    ".opam",
    ".nix-profile",
    NULL,
};

/* Variables that name a folder or file, which is bound in with them. */
static const char *const locations[] = {
    "RUSTUP_HOME",
    "GOROOT",
    "JAVA_HOME",
    "MAVEN_HOME",
    "GRADLE_HOME",
    "DOTNET_ROOT",
    "ANDROID_HOME",
    "PYENV_ROOT",
    "RBENV_ROOT",
    "NVM_DIR",
    "VOLTA_HOME",
    "ASDF_DIR",
    "ASDF_DATA_DIR",
    "CONDA_PREFIX",
    "VIRTUAL_ENV",
    "CUDA_HOME",
    "VCPKG_ROOT",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NIX_SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
    "AWS_CA_BUNDLE",
    "PIP_FIND_LINKS",
    NULL,
};

static const char *const choices[] = {
    "CC",
    "CXX",
    "CFLAGS",
    "CXXFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "CPATH",
    "LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "PKG_CONFIG_PATH",
    "CMAKE_PREFIX_PATH",
    "RUSTUP_TOOLCHAIN",
    "RUSTUP_AUTO_INSTALL",
    "GOTOOLCHAIN",
    "PYENV_VERSION",
    "LOCALE_ARCHIVE",
    NULL,
};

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

/* Made for use by many processes at once. They hold no settings, so nothing that one run leaves in
 * its home can tell a later run's tools to skip a test. */
static const struct Cache {
    const char *path;
    const char *program; /* only where this is installed; NULL is always */
    bool lock;           /* a file: Cargo locks its caches from outside them */
} caches[] = {
    {".cache"},
    {".npm", "node"},
    {".local/share/pnpm/store", "node"},
    {".yarn/berry/cache", "node"},
    {".bun/install/cache", "bun"},
    {".cargo/registry", "cargo"},
    {".cargo/git", "cargo"},
    {".cargo/.package-cache", "cargo", .lock = true},
    {".cargo/.package-cache-mutate", "cargo", .lock = true},
    {"go/pkg", "go"},
    {".m2/repository", "java"},
    {".m2/wrapper", "java"},
    {".gradle/caches", "java"},
    {".gradle/wrapper", "java"},
    {".nuget/packages", "dotnet"},
};

bool rfsm_toolchains_is_secret(const char *name, const char *text)
{
    return g_regex_match_simple("token|secret|passw|passphrase|auth(?!or(?!iz))|credential|"
                                "api_?key|_key\\b",
                                name ? name : text, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
           g_regex_match_simple("://[^/\\s]*@", text, G_REGEX_RAW, 0);
}

/* The user's copy of the project is covered by the checkout, and must stay so. */
static void lend(RfsmSandbox *sandbox, const char *path)
{
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, path, NULL);
    if (g_path_is_absolute(path) && !(mount && strcmp(mount->target, path) == 0) &&
        !(sandbox->root && rfsm_path_is_within(path, sandbox->root)))
        rfsm_sandbox_bind(sandbox, path, NULL, RFSM_READ_ONLY);
}

void rfsm_toolchains_lend(RfsmSandbox *sandbox, const char *home)
{
    for (const char *const *name = toolchains; *name; name++) {
        g_autofree char *path = g_build_filename(home, *name, NULL);
        lend(sandbox, path);
    }
    for (const char *const *name = locations; *name; name++)
        if (rfsm_sandbox_pass(sandbox, *name))
            lend(sandbox, g_getenv(*name));
    for (const char *const *name = choices; *name; name++)
        rfsm_sandbox_pass(sandbox, *name);

    g_auto(GStrv) folders = g_strsplit(rfsm_sandbox_getenv(sandbox, "PATH"), ":", -1);
    for (char **folder = folders; *folder; folder++)
        if (g_path_is_absolute(*folder))
            rfsm_sandbox_lend_folder(sandbox, *folder);
}

static bool is_registry_variable(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (const char *const *pattern = registry_variables; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, lower))
            return true;
    return false;
}

static void configure_file(RfsmSandbox *sandbox, const char *home, const char *name,
                           bool credentials)
{
    const char *cargo_home = g_str_has_prefix(name, ".cargo/") ? g_getenv("CARGO_HOME") : NULL;
    g_autofree char *source = cargo_home ? g_build_filename(cargo_home, strchr(name, '/'), NULL)
                                         : g_build_filename(home, name, NULL);
    g_autofree char *text = rfsm_file_read(source, SETTINGS_LIMIT, NULL, NULL);
    if (!text)
        return;
    g_autofree char *target = g_build_filename(rfsm_sandbox_getenv(sandbox, "HOME"), name, NULL);
    if (credentials || !rfsm_toolchains_is_secret(NULL, text)) {
        rfsm_sandbox_bind(sandbox, source, target, RFSM_READ_ONLY);
        return;
    }
    rfsm_sandbox_hide(sandbox, source);
    /* An earlier bind has left an empty file, which Maven and NuGet refuse to parse. */
    g_autofree char *stub = g_build_filename(sandbox->home, name, NULL);
    g_autofree char *real = realpath(stub, NULL);
    struct stat status;
    if (g_strcmp0(real, stub) == 0 && lstat(stub, &status) == 0 && status.st_size == 0)
        unlink(stub);
}

void rfsm_toolchains_configure(RfsmSandbox *sandbox, const char *home, bool credentials)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (!is_registry_variable(*name))
            continue;
        bool secret = rfsm_toolchains_is_secret(*name, g_getenv(*name));
        if (secret && credentials)
            rfsm_secrets_remember(g_getenv(*name));
        if (!secret || credentials)
            rfsm_sandbox_pass(sandbox, *name);
    }
    if (sandbox->walls != RFSM_WALLS_NONE)
        for (const char *const *name = registry_files; *name; name++)
            configure_file(sandbox, home, *name, credentials);
}

static void bind_cache(RfsmSandbox *sandbox, const char *source, const char *name)
{
    g_autofree char *target = g_build_filename(rfsm_sandbox_getenv(sandbox, "HOME"), name, NULL);
    const RfsmMount *below = rfsm_sandbox_mount_at(sandbox, target, NULL);
    if (below && below->access != RFSM_READ_ONLY)
        rfsm_sandbox_bind(sandbox, source, target, RFSM_WRITABLE);
}

static bool make_cache(const struct Cache *cache, const char *source, RfsmError **err)
{
    if (!cache->lock)
        return rfsm_file_make_folder(source, err);
    int file = open(source, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return file >= 0 ? close(file) == 0 : rfsm_fail_errno(err, "cannot make %s", source);
}

bool rfsm_toolchains_cache(RfsmSandbox *sandbox, const char *store, bool builds, RfsmError **err)
{
    for (const struct Cache *cache = caches; cache < caches + G_N_ELEMENTS(caches); cache++) {
        g_autofree char *program =
            cache->program && builds ? rfsm_process_find(cache->program, NULL) : NULL;
        if (cache->program && !program)
            continue;
        g_autofree char *source = g_build_filename(store, cache->path, NULL);
        if (!make_cache(cache, source, err))
            return false;
        bind_cache(sandbox, source, cache->path);
    }
    return true;
}

static void add_names(GPtrArray *list, const char *const *names)
{
    for (; *names; names++)
        g_ptr_array_add(list, g_strdup(*names));
}

void rfsm_toolchains_name(RfsmSandbox *sandbox, bool credentials)
{
    RfsmTarget *remote = sandbox->remote;
    add_names(remote->lent, toolchains);
    if (credentials)
        add_names(remote->lent, registry_files);
    for (size_t i = 0; i < G_N_ELEMENTS(caches); i++)
        if (!caches[i].lock)
            g_ptr_array_add(remote->cached, g_strdup(caches[i].path));
    add_names(remote->passed, locations);
    add_names(remote->passed, choices);
}

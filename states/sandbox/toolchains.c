#include "states/sandbox/toolchains.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/sandbox/ssh.h"
#include "engine/base/file.h"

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

/* Variables that choose a toolchain, or where it searches. */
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

/* Each holds only what its tool finds by version, by content or by the times of its sources. So
 * set-up may start with what another tree has left there. */
static const struct Cache {
    const char *path;
    const char *program; /* only where this is installed */
    bool compiles;       /* a test fills it, even where nothing fetches packages */
} caches[] = {
    {".cache/go-build", "go", .compiles = true},
    {".cache/ccache", "ccache", .compiles = true},
    {".cache/pip", "python3"},
    {".cache/uv", "uv"},
    {".cache/pypoetry/artifacts", "poetry"},
    {".cache/pypoetry/cache", "poetry"},
    {".cache/composer", "composer"},
    {".cache/node/corepack", "node"},
    {".cache/node-gyp", "node"},
    {".cache/pnpm", "node"},
    {".cache/yarn", "node"},
    {".cache/ms-playwright", "node"},
    {".npm", "node"},
    {".local/share/pnpm/store", "node"},
    {".yarn/berry/cache", "node"},
    {".bun/install/cache", "bun"},
    {".cargo/registry", "cargo"},
    {".cargo/git", "cargo"},
    {"go/pkg", "go"},
    {".m2/repository", "java"},
    {".m2/wrapper", "java"},
    {".gradle/caches", "java"},
    {".gradle/wrapper", "java"},
    {".nuget/packages", "dotnet"},
};

/* The folders in a list of them, or among a compiler's options. The home folder is too full of
 * other things to be opened by so little. */
static void lend_searched(RfsmSandbox *sandbox, const char *value, const char *home)
{
    g_auto(GStrv) words = g_strsplit_set(value, ": ,", -1);
    RFSM_EACH (word, (RfsmTexts)words) {
        bool option = g_str_has_prefix(word, "-I") || g_str_has_prefix(word, "-L");
        const char *path = option ? word + strlen("-I") : word;
        g_autofree char *real = *path == '/' ? realpath(path, NULL) : NULL;
        if (real && !rfsm_path_is_within(real, home))
            rfsm_sandbox_lend_tool(sandbox, path);
    }
}

void rfsm_toolchains_lend(RfsmSandbox *sandbox, const char *home)
{
    RFSM_EACH (name, toolchains) {
        g_autofree char *path = g_build_filename(home, name, NULL);
        rfsm_sandbox_lend(sandbox, path);
    }
    RFSM_EACH (name, locations)
        if (rfsm_sandbox_pass(sandbox, name))
            rfsm_sandbox_lend(sandbox, g_getenv(name));
    RFSM_EACH (name, choices)
        if (rfsm_sandbox_pass(sandbox, name))
            lend_searched(sandbox, g_getenv(name), home);

    g_auto(GStrv) folders = g_strsplit(rfsm_sandbox_getenv(sandbox, "PATH"), ":", -1);
    for (char **folder = folders; *folder; folder++)
        if (g_path_is_absolute(*folder))
            rfsm_sandbox_lend_folder(sandbox, *folder);
}

static void bind_cache(RfsmSandbox *sandbox, const char *source, const char *name)
{
    g_autofree char *target = g_build_filename(rfsm_sandbox_getenv(sandbox, "HOME"), name, NULL);
    const RfsmMount *below = rfsm_sandbox_mount_at(sandbox, target);
    if (below->access != RFSM_READ_ONLY)
        rfsm_sandbox_bind(sandbox, source, target, RFSM_WRITABLE);
}

bool rfsm_toolchains_cache(RfsmSandbox *sandbox, const char *store, bool packages, RfsmError **err)
{
    for (const struct Cache *cache = caches; cache < caches + G_N_ELEMENTS(caches); cache++) {
        g_autofree char *program =
            packages || cache->compiles ? rfsm_process_find(cache->program, NULL) : NULL;
        if (!program)
            continue;
        g_autofree char *source = g_build_filename(store, cache->path, NULL);
        if (!rfsm_file_make_folder(source, err))
            return false;
        bind_cache(sandbox, source, cache->path);
    }
    return true;
}

bool rfsm_toolchains_is_compiled(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(caches); i++)
        if (caches[i].compiles && rfsm_path_is_within(path, caches[i].path))
            return true;
    return false;
}

void rfsm_toolchains_name(RfsmSandbox *sandbox)
{
    RfsmTarget *target = sandbox->target;
    RFSM_EXTEND(target->pool, target->lent, toolchains);
    for (size_t i = 0; i < G_N_ELEMENTS(caches); i++)
        RFSM_APPEND(target->pool, target->cached, caches[i].path);
    RFSM_EXTEND(target->pool, target->located, locations);
    RFSM_EXTEND(target->pool, target->searched, choices);
    RFSM_EXTEND(target->pool, target->passed, locations);
    RFSM_EXTEND(target->pool, target->passed, choices);
}

RfsmTexts rfsm_toolchains_variables(RfsmPool *pool)
{
    RfsmTexts set = RFSM_EMPTY;
    RFSM_EACH (names, ((const RfsmTexts[]){locations, choices, NULL}))
        RFSM_EACH (name, names)
            if (g_getenv(name))
                RFSM_APPEND(pool, set, name);
    return set;
}

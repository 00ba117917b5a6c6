#include "states/commands/hidden.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/git/git.h"
#include "adapters/network/addresses.h"
#include "engine/base/file.h"
#include "states/sandbox/registries.h"

#define POLICY " in your own rfsm config.yaml"
#define NAME "\\b([A-Z][A-Z0-9_]{2,})\\b"
#define ABSENT "(?i:not (?:set|defined|found|present|provided)|unset|undefined|missing)"
#define MISSING                                                                                    \
    "(?i)no such file|ENOENT|not ?found|n[o']t exist|missing|bad interpreter|permission "          \
    "denied|EACCES|"                                                                               \
    "(cannot|can't|could ?n[o']t|unable to|failed to) (open|find|read|load|stat|access|connect)"

enum { MAX_LINE = 2000, MAX_CLUES = 300, MAX_FILE = 4 << 20 };

typedef struct Search {
    RfsmPool *pool;
    const RfsmSandboxSpec *spec;
    const RfsmSandbox *sandbox;
    const char *folder; /* the command's, in the user's own copy */
} Search;

/* Set-up has no `copy:` files, and on the base it may have credentials. */
static bool is_test(const Search *search)
{
    return search->spec->role == RFSM_ROLE_TESTS;
}

static const char *try_port(const Search *search, const char *port)
{
    if (search->sandbox->network || search->sandbox->passage || search->sandbox->target ||
        search->sandbox->kind->has_image ||
        !rfsm_texts_have(rfsm_address_listening(search->pool), port))
        return NULL;
    return rfsm_pool_printf(search->pool,
                            "port %s answers on your machine, but tests have a loopback of their "
                            "own: start it under `services`, or give the command `network: true`",
                            port);
}

/* `path`, from the root, if it is one of the user's ignored files and the checkout lacks it. What
 * lies in an ignored folder that the checkout has too is the output of a build that has failed. */
static bool is_left_out(const Search *search, const char *path)
{
    const char *root = search->spec->plan->project.root;
    g_autofree char *theirs = g_build_filename(root, path, NULL);
    g_autofree char *ours = g_build_filename(search->spec->checkout, path, NULL);
    if (!g_file_test(theirs, G_FILE_TEST_EXISTS) || g_file_test(ours, G_FILE_TEST_EXISTS))
        return false;
    /* git is asked about the first part that is missing, as it looks through no link. */
    g_autofree char *top = g_strdup(path);
    for (char *slash; (slash = strrchr(top, '/')); *slash = '\0') {
        g_autofree char *above =
            g_strdup_printf("%s/%.*s", search->spec->checkout, (int)(slash - top), top);
        if (g_file_test(above, G_FILE_TEST_EXISTS))
            break;
    }
    g_autofree char *first = g_strconcat("./", top, NULL);
    g_autofree char *parent = g_path_get_dirname(first);
    const RfsmGit git = {root, RFSM_STRINGS("GIT_LITERAL_PATHSPECS=0")}; /* which it refuses */
    return rfsm_git_run(&git, RFSM_STRINGS("check-ignore", "-q", first), NULL) &&
           !(strchr(top, '/') &&
             rfsm_git_run(&git, RFSM_STRINGS("check-ignore", "-q", parent), NULL));
}

static const char *advise_bind(const Search *search, const char *path)
{
    return rfsm_pool_printf(search->pool,
                            "the sandbox hides %s: name it under `sandbox: {bind: [...]}`" POLICY
                            ", which shows it to the agents too",
                            path);
}

static const char *try_own_file(const Search *search, const char *whole)
{
    const char *path = whole + strlen(search->spec->plan->project.root);
    path += *path == '/';
    if (!*path || !is_left_out(search, path))
        return NULL;
    g_autofree char *real = realpath(whole, NULL);
    bool folder = g_file_test(whole, G_FILE_TEST_IS_DIR);
    bool made = folder || g_file_test(whole, G_FILE_TEST_IS_EXECUTABLE);
    bool linked = real && !rfsm_path_is_within(real, search->spec->plan->project.root);
    if (search->sandbox->kind->mounts && (made ? linked : !is_test(search)))
        return advise_bind(search, whole);
    const char *make = "make it with a `setup` command";
    const char *copy = "list it under `copy:` in .rfsm/config.yaml";
    const char *lead =
        rfsm_pool_printf(search->pool, "git ignores your %s, so no checkout has it", path);
    return is_test(search) && !(made && linked)
               ? rfsm_pool_printf(search->pool, "%s: %s, or %s", lead, made ? make : copy,
                                  made ? copy : make)
               : rfsm_pool_printf(search->pool, "%s: %s", lead, make);
}

/* Such a folder is there, if only with a part of what it holds. */
static bool leads_to_mount(const RfsmSandbox *sandbox, const char *path)
{
    for (unsigned i = 0; i < sandbox->mounts->len; i++) {
        const RfsmMount *mount = sandbox->mounts->pdata[i];
        if (rfsm_path_is_within(mount->target, path) &&
            (mount->access != RFSM_HIDDEN || mount->origin != RFSM_SYSTEM))
            return true;
    }
    return false;
}

static const char *try_host_file(const Search *search, const char *path)
{
    const RfsmSandbox *sandbox = search->sandbox;
    g_autofree char *real = sandbox->kind->mounts ? realpath(path, NULL) : NULL;
    struct stat status;
    if (!real || stat(real, &status) != 0 || access(real, R_OK) != 0 ||
        rfsm_path_is_within(real, rfsm_state_folder()) ||
        rfsm_path_is_within(real, rfsm_config_folder()))
        return NULL;
    if (S_ISSOCK(status.st_mode) && !rfsm_sandbox_gives(sandbox, real))
        return advise_bind(search, path);
    bool followed = rfsm_sandbox_shows(sandbox, path) ||
                    rfsm_sandbox_mount_at(sandbox, path)->access == RFSM_LINKED;
    const char *inside = followed ? real : path;
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, inside);
    if (rfsm_sandbox_shows(sandbox, inside) || leads_to_mount(sandbox, inside))
        return NULL;
    /* A file in a temporary folder is more likely left from the user's own run of the tests. */
    g_autofree char *shown = g_strconcat(mount->source, inside + strlen(mount->target), NULL);
    bool lacking = mount->access == RFSM_HIDDEN
                       ? S_ISSOCK(status.st_mode) || !g_str_has_suffix(mount->target, "/tmp")
                       : !g_file_test(shown, G_FILE_TEST_EXISTS);
    return lacking ? advise_bind(search, path) : NULL;
}

/* A script whose interpreter is missing is said to be missing itself. */
static const char *try_interpreter(const Search *search, const char *script)
{
    g_autofree char *text = g_file_test(script, G_FILE_TEST_IS_REGULAR) && access(script, X_OK) == 0
                                ? rfsm_file_read(script, MAX_FILE, NULL, NULL)
                                : NULL;
    if (!text || !g_str_has_prefix(text, "#!"))
        return NULL;
    char *program = g_strchug(text + strlen("#!"));
    program[strcspn(program, " \t\r\n")] = '\0';
    return *program == '/' ? try_host_file(search, program) : NULL;
}

static const char *try_path(const Search *search, const char *word)
{
    const char *root = search->spec->plan->project.root, *inside = search->sandbox->root;
    g_autofree char *named =
        g_str_has_prefix(word, "~/")        ? g_build_filename(g_get_home_dir(), word + 1, NULL)
        : rfsm_path_is_within(word, inside) ? g_build_filename(root, word + strlen(inside), NULL)
                                            : g_strdup(word);
    g_autofree char *path = g_canonicalize_filename(named, search->folder);
    const char *cure =
        rfsm_path_is_within(path, root) ? try_own_file(search, path) : try_host_file(search, path);
    return cure ? cure : try_interpreter(search, path);
}

/* An agent looks in its home for much that it can do without. */
static const char *try_outside(const Search *search, const char *path)
{
    return rfsm_path_is_within(path, search->spec->plan->project.root) ||
                   rfsm_path_is_within(path, g_get_home_dir())
               ? NULL
               : try_host_file(search, path);
}

static const char *try_program(const Search *search, const char *name)
{
    g_autofree char *path = rfsm_process_find(name, NULL);
    return path ? try_path(search, path) : NULL;
}

/* Libraries that load such a file say nothing when it is missing. */
static const char *try_dotenv(const Search *search, const char *name)
{
    g_autofree char *line = g_strdup_printf("^\\s*(export\\s+)?%s\\s*=", name);
    RFSM_EACH (folder, RFSM_STRINGS(search->folder, search->spec->plan->project.root))
        RFSM_EACH (file, RFSM_STRINGS(".env.test.local", ".env.test", ".env.local", ".env")) {
            g_autofree char *path = g_build_filename(folder, file, NULL);
            g_autofree char *text = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                        ? rfsm_file_read(path, MAX_FILE, NULL, NULL)
                                        : NULL;
            const char *cure =
                text && g_regex_match_simple(line, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0)
                    ? try_own_file(search, path)
                    : NULL;
            if (cure)
                return rfsm_pool_printf(search->pool, "%s is set in %s, but %s", name, file, cure);
        }
    return NULL;
}

static const char *try_variable(const Search *search, const char *name)
{
    /* Many a program remarks on these, and goes on. */
    if (rfsm_sandbox_getenv(search->sandbox, name) ||
        g_regex_match_simple(
            "^(TERM|SHELL|HOME|PATH|PWD|TMPDIR|EDITOR|PAGER|(LC|XDG)_.*|.*_PROXY)$", name, 0, 0))
        return NULL;
    const char *cure = try_dotenv(search, name), *value = g_getenv(name);
    if (cure || !value || !*value || search->sandbox->target)
        return cure;
    if (is_test(search) && rfsm_registries_is_secret(name, value))
        return rfsm_pool_printf(search->pool,
                                "your %s looks like a credential, which `pass_env` never gives to "
                                "tests: put theirs in an ignored file that they load, and list "
                                "that under `copy:` in .rfsm/config.yaml",
                                name);
    return rfsm_pool_printf(
        search->pool, "the sandbox leaves out your %s: name it under `pass_env`" POLICY, name);
}

/* Docker's libraries do not say where they have looked. */
static const char *try_docker(const Search *search, const char *word G_GNUC_UNUSED)
{
    const char *host = rfsm_or(g_getenv("DOCKER_HOST"), "unix:///var/run/docker.sock");
    const char *cure =
        g_str_has_prefix(host, "unix://") ? try_host_file(search, host + strlen("unix://")) : NULL;
    const char *also = try_variable(search, "DOCKER_HOST");
    return cure && also ? rfsm_pool_printf(search->pool, "%s; and %s", cure, also)
                        : rfsm_or(cure, also);
}

/* In a line that matches `complaint`, each first group of `clue` is tried. */
static const struct Kind {
    const char *complaint, *clue;
    const char *(*try)(const Search *search, const char *clue);
} kinds[] = {
    {"(?i)docker|container runtime|server API version",
     "(valid Docker environment|working container runtime|fetching server API version|"
     "connect to the [Dd]ocker (?:daemon|API))",
     try_docker},
    {MISSING, "(?:^|(?:unix|file)://|[^\\w./~@+-])(?=[\\w~@+-]*[./]+\\w)([\\w./~@+-]*\\w)",
     try_path},
    {"not found$|^cannot start",
     "(?|(?:^|\\s)([\\w.+-]+): (?:command )?not found$|^cannot start ([\\w.+-]+) )", try_program},
    {"(?i)refused|(failed to|could ?n[o']t) connect",
     "(?:localhost|127\\.0\\.0\\.1|::1)(?:[^\\d\\n]{1,12}|.{0,30}? port )(\\d{2,5})\\b", try_port},
    {"[A-Z]{3}|_",
     "(?|KeyError: '" NAME "|" NAME "['\"`]?:?(?i: env\\w*| var\\w*| is| was| parameter)* "
     "(?:" ABSENT "|(?i:required|must be|null or|unbound|empty))|"
     "(?:" ABSENT "|(?i:\\bset|requires?))(?i:[ :]+(?:the|required|env\\w*|var\\w*))*[ :]+"
     "['\"`$]?" NAME ")",
     try_variable},
};

static const char *try_kind(const Search *search, const struct Kind *kind, RfsmTexts lines)
{
    g_autoptr(GRegex) complaint = g_regex_new(kind->complaint, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) aside =
        g_regex_new("(?i)\\b(warn(ing)?|skip(ped|ping)?)\\b", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) regex = g_regex_new(kind->clue, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_EACH (line, lines) {
        if (strlen(line) > MAX_LINE || !g_regex_match(complaint, line, 0, NULL) ||
            g_regex_match(aside, line, 0, NULL))
            continue;
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(regex, line, 0, &match);
             g_match_info_matches(match) && g_hash_table_size(tried) < MAX_CLUES;
             g_match_info_next(match, NULL)) {
            char *clue = g_match_info_fetch(match, 1);
            const char *cure = g_hash_table_add(tried, clue) ? kind->try(search, clue) : NULL;
            if (cure)
                return cure;
        }
    }
    return NULL;
}

const char *rfsm_hidden_find(RfsmPool *pool, const RfsmSandboxSpec *spec,
                             const RfsmSandbox *sandbox, const char *folder, const char *output)
{
    g_autofree char *theirs =
        g_build_filename(spec->plan->project.root, folder + strlen(sandbox->root), NULL);
    const Search search = {pool, spec, sandbox, theirs};
    g_auto(GStrv) lines = g_strsplit_set(output, "\n", -1);
    const char *cure = NULL;
    for (size_t i = 0; !cure && i < G_N_ELEMENTS(kinds); i++)
        cure = try_kind(&search, &kinds[i], (RfsmTexts)lines);
    return cure;
}

const char *rfsm_hidden_find_for_agent(RfsmPool *pool, const RfsmSandboxSpec *spec,
                                       const RfsmSandbox *sandbox, const char *output)
{
    static const struct Kind kind = {MISSING, "(?:^|[^\\w./~@+-])(/[\\w./~@+-]*\\w)", try_outside};
    g_auto(GStrv) lines = g_strsplit(rfsm_or(output, ""), "\n", -1);
    return try_kind(&(Search){pool, spec, sandbox}, &kind, (RfsmTexts)lines);
}

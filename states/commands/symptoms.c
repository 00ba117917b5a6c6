#include "states/commands/symptoms.h"

#include <string.h>

enum { TAIL = 64 << 10, MAX_SUSPECTS = 1000 };

/* The first that matches counts. */
static const struct Symptom {
    const char *pattern, *hint;
    bool offline; /* it applies only to a command with no network */
} symptoms[] = {
    {"^\\S*python[\\d.]*: No module named [\\w.]+$",
     "install the test runner: in the project's .venv, or with a `setup` command"},
    {"^error: toolchain '.*' is not installed|^error: could not create temp file .*rustup",
     "install the Rust toolchain that the project pins, outside rfsm: `rustup toolchain install`"},
    {"^(ERROR: )?JAVA_HOME is (not set|set to an invalid)|JAVA_HOME .* is not defined correctly",
     "install a JDK, and set JAVA_HOME"},
    {"ENOTCACHED|EAI_AGAIN|[Cc]ould not resolve host|Temporary failure in name resolution|"
     "Network is unreachable|ENETUNREACH|dial tcp: lookup|UnknownHostException",
     "tests have no network: fetch what they need in a `setup` command, or give the command "
     "`hosts: [...]` or `network: true`",
     .offline = true},
    {"(?i)connection refused|ECONNREFUSED",
     "tests have a loopback of their own, so they cannot reach a service on your machine: start it "
     "under `services`, or give the command `network: true`",
     .offline = true},
    {"Read-only file system|EROFS",
     "only the checkout, the private home and /tmp can be written to; another folder can be named "
     "under `sandbox: {write: [...]}` in your own rfsm config.yaml"},
    {"cannot open shared object file",
     "if that library lies outside the system's folders, name its folder under "
     "`sandbox: {bind: [...]}` in your own rfsm config.yaml"},
    {"ModuleNotFoundError|Cannot find (module|package)|ERR_MODULE_NOT_FOUND",
     "a checkout starts with no ignored files: if a dependency is missing, install it with a "
     "`setup` command"},
    {"\\.env\\b.*(No such file|not found)|(No such file|ENOENT).*\\.env\\b",
     "a checkout starts with no ignored files: list those that tests need under `copy:`"},
};

/* As shells, env, make and rfsm itself report it. */
static const char missing_program[] =
    "(?m)(?|([^\\s:]+): (?:command )?not found$|^cannot start ([^\\s:]+)|"
    "^(?:\\S*sh: (?:line )?\\d+|\\S*env|g?make(?:\\[\\d+\\])?): (?:exec: )?"
    "['‘]?([^\\s:'’]+)['’]?: (?:No such file or directory|Permission denied)$)";

/* Python's way to say the same of `python -m NAME`: with that one line, and no other. */
static const char missing_module[] = "\\A\\S*python[\\d.]*: No module named ([\\w.]+)\\n\\z";

/* The pattern's first group, or NULL. */
static char *find_name(const char *pattern, const char *output)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, output, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static const char *how_to_install(const RfsmSandbox *sandbox)
{
    return rfsm_or(rfsm_or(sandbox->inner->install, sandbox->kind->install),
                   "install it on PATH or with a `setup` command, or name its folder under "
                   "`sandbox: {bind: [...]}` in your own rfsm config.yaml");
}

/* Whether `name` is one of the words of a command line. */
static bool names(const char *run, const char *name)
{
    g_auto(GStrv) words = rfsm_symptoms_words(run);
    return g_strv_contains((const char *const *)words, name);
}

static bool read_missing(RfsmPool *pool, RfsmCommandNote *note, const char *output,
                         const RfsmSandbox *sandbox)
{
    bool refused = note->exit == 126 || note->exit == 127;
    g_autofree char *name =
        refused || strstr(output, "] Error 127\n") ? find_name(missing_program, output) : NULL;
    if (!name)
        return false;
    bool own = strchr(name, '/') && name[0] != '/';
    bool named = names(note->run, name);
    /* A test may well call a program of the project's that is still to be written. */
    if (own && !named)
        return false;
    note->hint =
        own ? rfsm_pool_printf(pool,
                               "%s is missing or not executable in a fresh checkout: commit it, or "
                               "make it with a `setup` command",
                               name)
            : rfsm_pool_printf(pool, "%s was not found: %s", name, how_to_install(sandbox));
    note->unstarted = (RfsmMaybeBool){true, refused && named};
    return true;
}

GStrv rfsm_symptoms_words(const char *run)
{
    return g_strsplit_set(run, " \t\n\"';&|()", -1);
}

GStrv rfsm_symptoms_suspects(const char *output)
{
    g_autoptr(GRegex) regex =
        g_regex_new("not found|no such file|ENOENT|no module named|cannot (find|run|start)",
                    G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GStrvBuilder) suspects = g_strv_builder_new();
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    int count = 0;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_regex_match(regex, *line, 0, NULL)
                                  ? g_regex_split_simple("[^\\w.+-]+", *line, 0, 0)
                                  : NULL;
        for (char **word = words; word && *word && count++ < MAX_SUSPECTS; word++)
            g_strv_builder_add(suspects, *word);
    }
    return g_strv_builder_end(suspects);
}

void rfsm_symptoms_read(RfsmPool *pool, RfsmCommandNote *note, const RfsmSandbox *sandbox)
{
    const char *output = note->output;
    size_t length = strlen(output);
    const char *tail = length > TAIL ? g_utf8_find_next_char(output + length - TAIL, NULL) : output;
    if (read_missing(pool, note, tail, sandbox))
        return;
    g_autofree char *module = find_name(missing_module, output);
    if (module && names(note->run, module))
        note->unstarted = (RfsmMaybeBool){true, true};
    for (size_t i = 0; i < G_N_ELEMENTS(symptoms); i++) {
        const struct Symptom *symptom = &symptoms[i];
        if ((symptom->offline && (sandbox->network || sandbox->passage)) ||
            !g_regex_match_simple(symptom->pattern, tail, G_REGEX_MULTILINE, 0))
            continue;
        note->hint = symptom->hint;
        return;
    }
    if (note->timed_out)
        note->hint = "if it needs longer, raise its `timeout` or `budget.test_timeout`";
}

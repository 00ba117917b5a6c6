#include "states/commands/symptoms.h"

#include <string.h>

enum { TAIL = 64 << 10 };

/* The first that matches counts. */
static const struct Symptom {
    const char *pattern, *hint;
    bool unstarted, offline;
} symptoms[] = {
    {"^\\S*python[\\d.]*: No module named [\\w.]+$",
     "install the test runner: in the project's .venv, or with a `setup` command", true},
    {"^error: toolchain '.*' is not installed|^error: could not create temp file .*rustup",
     "install the Rust toolchain that the project pins, outside rfsm: `rustup toolchain install`",
     true},
    {"^(ERROR: )?JAVA_HOME is (not set|set to an invalid)|JAVA_HOME .* is not defined correctly",
     "install a JDK, and set JAVA_HOME", true},
    {"ENOTCACHED|EAI_AGAIN|[Cc]ould not resolve host|Temporary failure in name resolution|"
     "Network is unreachable|ENETUNREACH|dial tcp: lookup|UnknownHostException",
     "tests have no network: fetch what they need in a `setup` command, or give the command "
     "`network: true`",
     .offline = true},
    {"(?i)connection refused|ECONNREFUSED",
     "tests have a loopback of their own, so they cannot reach a service on your machine: start it "
     "within the test command, or give that `network: true`",
     .offline = true},
    {"Read-only file system|EROFS",
     "only the checkout, the private home and /tmp can be written to; another folder can be named "
     "under `sandbox: {write: [...]}` in your own rfsm config.yaml"},
    {"ModuleNotFoundError|Cannot find (module|package)|ERR_MODULE_NOT_FOUND",
     "a checkout starts with no ignored files: if a dependency is missing, install it with a "
     "`setup` command"},
    {"\\.env\\b.*(No such file|not found)|(No such file|ENOENT).*\\.env\\b",
     "a checkout starts with no ignored files: list those that tests need under `copy:`"},
};

/* As shells, env, make and rfsm itself report it. */
static char *missing_program(const char *output)
{
    g_autoptr(GRegex) regex =
        g_regex_new("(?|([^\\s:]+): (?:command )?not found$|^cannot start ([^\\s:]+)|"
                    "^(?:\\S*sh: (?:line )?\\d+|\\S*env|g?make(?:\\[\\d+\\])?): (?:exec: "
                    ")?['‘]?([^\\s:'’]+)['’]?: "
                    "(?:No such file or directory|Permission denied)$)",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, output, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static const char *how_to_install(const RfsmSandbox *sandbox)
{
    if (sandbox->container)
        return "add it to the container's image";
    if (sandbox->remote)
        return "install it on the PATH that ssh gives on the target, or name its folder under the "
               "target's `bind`";
    return "install it on PATH or with a `setup` command, or name its folder under "
           "`sandbox: {bind: [...]}` in your own rfsm config.yaml";
}

static bool read_missing(cJSON *record, const char *output, const RfsmSandbox *sandbox)
{
    int64_t status = rfsm_json_int(record, "exit", 0);
    if (status != 126 && status != 127 && !strstr(output, "] Error 127\n"))
        return false;
    g_autofree char *name = missing_program(output);
    if (!name)
        return false;
    bool own = strchr(name, '/') && name[0] != '/';
    /* A test may well call a program of the project's that is still to be written. */
    if (own && !strstr(rfsm_json_text(record, "run"), name))
        return false;
    g_autofree char *hint =
        own ? g_strdup_printf("%s is missing or not executable in a fresh checkout: commit it, or "
                              "make it with a `setup` command",
                              name)
            : g_strdup_printf("%s was not found: %s", name, how_to_install(sandbox));
    rfsm_json_put_text(record, "hint", hint);
    rfsm_json_put_bool(record, "unstarted", true);
    return true;
}

void rfsm_symptoms_read(cJSON *record, const char *output, const RfsmSandbox *sandbox)
{
    size_t length = strlen(output);
    const char *tail = length > TAIL ? g_utf8_find_next_char(output + length - TAIL, NULL) : output;
    if (read_missing(record, tail, sandbox))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(symptoms); i++) {
        const struct Symptom *symptom = &symptoms[i];
        if ((symptom->offline && sandbox->network) ||
            !g_regex_match_simple(symptom->pattern, tail, G_REGEX_MULTILINE, 0))
            continue;
        rfsm_json_put_text(record, "hint", symptom->hint);
        rfsm_json_put_bool(record, "unstarted", symptom->unstarted);
        rfsm_json_put_bool(record, "offline", symptom->offline);
        return;
    }
    if (rfsm_json_true(record, "timed_out"))
        rfsm_json_put_text(record, "hint",
                           "if it needs longer, raise its `timeout` or `budget.test_timeout`");
}

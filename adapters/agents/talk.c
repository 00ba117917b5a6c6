#include "adapters/agents/talk.h"

#include <math.h>
#include <string.h>

#include "adapters/agents/cloud.h"
#include "adapters/network/gateway.h"
#include "adapters/sandbox/ssh.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { ERRAND_TIMEOUT_MS = 120 * 1000, ERRAND_BYTES = 1 << 20, MIN_SECRET_LENGTH = 12 };
enum { TOLD_BYTES = 8000 };

bool rfsm_provider_wants(const RfsmProvider *provider, const char *variable)
{
    RFSM_EACH (pattern, provider->variables)
        if (g_pattern_match_simple(pattern, variable))
            return true;
    return g_strv_contains(rfsm_proxy_variables, variable) ||
           g_strv_contains(RFSM_STRINGS("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
                           variable);
}

char *rfsm_provider_personal_path(const RfsmProvider *provider, const char *name)
{
    if (g_str_has_prefix(name, "~/.config/"))
        return g_build_filename(g_get_user_config_dir(), name + strlen("~/.config/"), NULL);
    if (g_str_has_prefix(provider->folder, ".local/share/"))
        return g_build_filename(g_get_user_data_dir(), provider->folder + strlen(".local/share/"),
                                name, NULL);
    const char *moved = provider->folder_variable ? g_getenv(provider->folder_variable) : NULL;
    return moved && *moved ? g_build_filename(moved, name, NULL)
                           : g_build_filename(g_get_home_dir(), provider->folder, name, NULL);
}

RfsmTexts rfsm_talk_variables(RfsmPool *pool, const RfsmAgent *agent)
{
    RfsmTexts passed = NULL;
    RFSM_EACH (name, rfsm_pool_texts(pool, g_listenv()))
        if (rfsm_provider_wants(rfsm_provider_of(agent), name) ||
            rfsm_texts_have(agent->pass_env, name))
            RFSM_APPEND(pool, passed, name);
    return passed;
}

void rfsm_talk_give(RfsmTalk *talk, const char *name, const char *value)
{
    if (!value)
        return;
    rfsm_sandbox_setenv(talk->place.sandbox, name, value);
    RFSM_APPEND(talk->pool, talk->given, rfsm_pool_text(talk->pool, g_strdup(name)));
    if (g_regex_match_simple("CERT|_CA_|_CLIENT_KEY$", name, 0, 0) && *value == '/')
        rfsm_sandbox_bind(talk->place.sandbox, value, NULL, RFSM_READ_ONLY);
    else if (g_regex_match_simple("(KEY|TOKEN|SECRET|PASSWORD)$", name, 0, 0) &&
             strlen(value) >= MIN_SECRET_LENGTH)
        rfsm_secrets_remember(value);
}

int64_t rfsm_talk_patience(const RfsmTalk *talk)
{
    const RfsmAgent *agent = talk->place.agent;
    return talk->place.writes && rfsm_same(agent->approval_policy, "on-request")
               ? RFSM_OR(agent->approval_timeout, RFSM_APPROVAL_TIMEOUT_MS)
               : 0;
}

static bool sweep(const char *folder, const char *kept, RfsmError **err)
{
    if (!rfsm_file_make_folder(folder, err))
        return false;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return rfsm_fail_errno(err, "cannot read %s", folder);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        bool keep = g_strcmp0(name, kept) == 0 && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        if (!keep && !rfsm_file_remove(path, err))
            return false;
    }
    return true;
}

bool rfsm_talk_lend_login(RfsmTalk *talk, RfsmTexts keys, RfsmError **err)
{
    const char *name = talk->provider->login_file;
    g_autofree char *own = rfsm_provider_personal_path(talk->provider, name);
    g_autofree char *lent = g_build_filename(talk->place.folder, name, NULL);
    talk->login = rfsm_login_lend(own, lent, keys, err);
    return RFSM_KEEP(talk->pool, talk->login, rfsm_login_free);
}

/* The user's own settings folder never shows: it holds their hooks, plugins and connectors. */
static bool settle_here(RfsmTalk *talk, RfsmError **err)
{
    const RfsmProvider *provider = talk->provider;
    RfsmSandbox *sandbox = talk->place.sandbox;
    if (!sweep(talk->place.folder, provider->memory, err))
        return false;
    if (sandbox->kind->mounts) {
        g_autofree char *personal = rfsm_provider_personal_path(provider, "");
        if (rfsm_sandbox_shows(sandbox, personal))
            rfsm_sandbox_hide(sandbox, personal);
        talk->inside =
            rfsm_pool_text(talk->pool, g_build_filename(rfsm_sandbox_getenv(sandbox, "HOME"),
                                                        provider->folder, NULL));
        rfsm_sandbox_bind(sandbox, talk->place.folder, talk->inside, RFSM_WRITABLE);
    }
    RFSM_EACH (name, rfsm_talk_variables(talk->pool, talk->place.agent))
        rfsm_talk_give(talk, name, g_getenv(name));
    rfsm_sandbox_lend_program(sandbox, talk->program);
    return !provider->login_keys || rfsm_talk_lend_login(talk, provider->login_keys, err);
}

char *rfsm_talk_program(const RfsmAgent *agent, RfsmError **err)
{
    char *program = rfsm_agent_program(agent);
    g_autofree char *named = rfsm_agent_expand(rfsm_agent_program_name(agent));
    if (!program && g_path_is_absolute(named) && g_file_test(named, G_FILE_TEST_IS_REGULAR))
        rfsm_fail(err, RFSM_ERROR_AGENT, "make it so with chmod +x",
                  "agent '%s' cannot start: %s is not executable", agent->name, named);
    else if (!program)
        rfsm_fail(err, RFSM_ERROR_AGENT, rfsm_provider_of(agent)->install,
                  "agent '%s' is not installed: there is no program %s", agent->name,
                  rfsm_agent_program_name(agent));
    return program;
}

/* On an SSH target the program, its login and its variables are its own: no key leaves here. */
static bool settle_away(RfsmTalk *talk, RfsmError **err)
{
    const RfsmProvider *provider = talk->provider;
    RfsmSandbox *sandbox = talk->place.sandbox;
    RFSM_EACH (name, provider->variables)
        if (!strchr(name, '*'))
            rfsm_sandbox_pass(sandbox, name);
    RFSM_EACH (name, talk->place.agent->pass_env)
        rfsm_sandbox_pass(sandbox, name);
    sandbox->target->settings = talk->place.folder;
    sandbox->target->memory = provider->memory;
    if (provider->login_file)
        sandbox->target->login =
            rfsm_pool_printf(sandbox->pool, "%s/%s", provider->folder, provider->login_file);
    return sweep(talk->place.folder, NULL, err);
}

static void leave(RfsmTalk *talk)
{
    sweep(talk->place.folder, talk->provider->memory, NULL);
}

RfsmTalk *rfsm_talk_new(RfsmPool *pool, const RfsmTalkPlace *place, RfsmError **err)
{
    bool away = place->sandbox->target != NULL;
    const char *program = away ? rfsm_agent_program_name(place->agent)
                               : rfsm_pool_text(pool, rfsm_talk_program(place->agent, err));
    if (!program)
        return NULL;
    RfsmTalk *talk = RFSM_NEW(pool, RfsmTalk, pool, *place, rfsm_provider_of(place->agent), program,
                              .inside = place->folder, .model = place->agent->model);
    RFSM_KEEP(pool, talk, leave);
    place->sandbox->nests = talk->provider->nests;
    if (!(away ? settle_away(talk, err) : settle_here(talk, err)))
        return NULL;
    if (talk->provider->folder_variable)
        rfsm_sandbox_setenv(place->sandbox, talk->provider->folder_variable, talk->inside);
    if (talk->provider->furnish && !talk->provider->furnish(talk, err))
        return NULL;
    return away || rfsm_cloud_sign_in(talk, err) ? talk : NULL;
}

/* Makes the file or folder that a word names visible, and gives the word to use inside. */
static const char *lend_word(const RfsmTalk *talk, const char *word, int place)
{
    RfsmSandbox *sandbox = talk->place.sandbox;
    if (!sandbox->kind->mounts || !g_path_is_absolute(word))
        return word;
    g_autofree char *path = g_canonicalize_filename(word, NULL);
    bool file = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (rfsm_sandbox_in_project(sandbox, path)) {
        if (place > 1 || !file)
            return word;
        /* The checkout covers the repository. The program or its script must still be the user's:
         * a writer could otherwise rewrite its own reviewer. */
        g_autofree char *name = g_path_get_basename(path);
        const char *moved = rfsm_pool_printf(talk->pool, "/run/rfsm-agent/%d/%s", place, name);
        rfsm_sandbox_bind(sandbox, path, moved, RFSM_READ_ONLY);
        return moved;
    }
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, path);
    if (file)
        rfsm_sandbox_lend_program(sandbox, path);
    else if (!rfsm_sandbox_shows(sandbox, path) && !g_str_equal(mount->target, path))
        rfsm_sandbox_bind(sandbox, path, NULL, RFSM_READ_ONLY);
    return word;
}

GStrvBuilder *rfsm_talk_argv(const RfsmTalk *talk)
{
    GStrvBuilder *argv = g_strv_builder_new();
    RfsmTexts typed = talk->place.agent->argv;
    g_strv_builder_add(argv, typed ? lend_word(talk, talk->program, 0) : talk->program);
    for (int i = 1; typed && typed[i]; i++) {
        g_autofree char *word = rfsm_agent_expand(typed[i]);
        g_strv_builder_add(argv, lend_word(talk, talk->place.sandbox->target ? typed[i] : word, i));
    }
    RFSM_EACH (word, talk->place.agent->args)
        g_strv_builder_add(argv, word);
    return argv;
}

void rfsm_argv_add(GStrvBuilder *argv, const char *start, const char *value)
{
    g_autofree char *word = g_strconcat(start, value, NULL);
    if (value)
        g_strv_builder_add(argv, word);
}

const char *rfsm_talk_put(const RfsmTalk *talk, const char *name, const char *text, RfsmError **err)
{
    g_autofree char *path = g_build_filename(talk->place.folder, name, NULL);
    if (!rfsm_file_remove(path, err) || !rfsm_file_write(path, text, -1, 0600, err))
        return NULL;
    return rfsm_pool_text(talk->pool, g_build_filename(talk->inside, name, NULL));
}

const char *rfsm_talk_put_json(const RfsmTalk *talk, const char *name, const cJSON *value,
                               RfsmError **err)
{
    g_autofree char *text = rfsm_json_pretty(value);
    return rfsm_talk_put(talk, name, text, err);
}

bool rfsm_talk_run(RfsmTalk *talk, const char *const *args, RfsmResult *result, RfsmError **err)
{
    g_autoptr(GStrvBuilder) builder = rfsm_talk_argv(talk);
    g_strv_builder_addv(builder, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    RfsmExec exec = {
        .argv = (const char *const *)argv,
        .folder = talk->place.sandbox->root,
        .timeout_ms = ERRAND_TIMEOUT_MS,
        .keep = ERRAND_BYTES,
    };
    bool ran = rfsm_sandbox_run(talk->place.sandbox, &exec, result, err);
    return rfsm_login_sync(talk->login, err) && ran;
}

static bool check_version(const RfsmTalk *talk, const char *line, RfsmError **err)
{
    const RfsmProvider *provider = talk->provider;
    g_auto(GStrv) numbers = rfsm_text_captures(line, "(\\d+\\.\\d+\\.\\d+)", 0);
    /* A build from source may call itself 0.0.0. */
    return !provider->oldest || !*numbers || g_str_equal(*numbers, "0.0.0") ||
           strverscmp(*numbers, provider->oldest) >= 0 ||
           rfsm_fail(err, RFSM_ERROR_AGENT, provider->install,
                     "agent '%s' is too old: rfsm needs %s %s or later, and this is %s",
                     talk->place.agent->name, provider->program, provider->oldest, *numbers);
}

char *rfsm_talk_ask_version(RfsmTalk *talk, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    if (!rfsm_talk_run(talk, RFSM_STRINGS("--version"), &result, err))
        return NULL;
    g_autofree char *line =
        rfsm_secrets_excerpt(result.out->str, strcspn(result.out->str, "\n"), 200);
    if (result.status == 0 && !result.timed_out)
        return check_version(talk, line, err) ? g_steal_pointer(&line) : NULL;
    g_autofree char *complaint = rfsm_secrets_excerpt(result.err->str, result.err->len, 600);
    return RFSM_NULL(rfsm_fail(
        err, RFSM_ERROR_AGENT,
        "if it works outside, name the folders that it needs under `sandbox: {bind: [...]}` "
        "in your own rfsm config.yaml",
        "%s --version failed in the sandbox with status %d: %s", talk->program, result.status,
        g_strstrip(complaint)));
}

bool rfsm_talk_fail_logged_out(const RfsmTalk *talk, RfsmError **err)
{
    return rfsm_fail(err, RFSM_ERROR_AGENT, talk->provider->sign_in, "agent '%s' is not logged in",
                     talk->place.agent->name);
}

bool rfsm_talk_fail_unreadable(const RfsmTalk *talk, RfsmError **err)
{
    g_autofree char *problem = rfsm_secrets_excerpt(talk->answer->problem, -1, 600);
    if (talk->answer->end >= RFSM_END_RATE_LIMITED)
        return rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "check the network and the agent's login",
                         "agent '%s' cannot reach its vendor: %s", talk->place.agent->name,
                         problem);
    return rfsm_fail(err, RFSM_ERROR_AGENT,
                     "update the agent's program, and check its `args` in your own config",
                     "agent '%s' cannot be used: %s", talk->place.agent->name, problem);
}

static void begin(RfsmTalk *talk, const RfsmTask *task, RfsmAnswer *answer)
{
    static const RfsmTask errand = {
        .timeout_ms = ERRAND_TIMEOUT_MS, .max_tokens = INT64_MAX, .max_cost = INFINITY};
    rfsm_answer_clear(answer);
    talk->task = task ? task : &errand;
    talk->answer = answer;
    answer->policy = cJSON_CreateObject();
    answer->totals = talk->task->totals ? rfsm_json_copy(task->totals) : cJSON_CreateObject();
    rfsm_talk_claim(talk, "model", talk->place.agent->model, RFSM_REQUESTED);
    rfsm_talk_claim(talk, "effort", talk->place.agent->effort, RFSM_REQUESTED);
}

char *rfsm_talk_version(RfsmTalk *talk, RfsmError **err)
{
    return talk->provider->version ? talk->provider->version(talk, err) : g_strdup("unknown");
}

char *rfsm_talk_login(RfsmTalk *talk, RfsmError **err)
{
    g_auto(RfsmAnswer) answer = {0};
    begin(talk, NULL, &answer);
    char *login = talk->provider->login ? talk->provider->login(talk, err) : g_strdup("its own");
    talk->answer = NULL;
    return login;
}

bool rfsm_talk_probe(RfsmTalk *talk, RfsmAnswer *answer, RfsmError **err)
{
    begin(talk, NULL, answer);
    if (!talk->provider->probe) {
        answer->end = RFSM_END_DONE;
        return true;
    }
    if (!talk->provider->probe(talk, err))
        return false;
    return answer->end == RFSM_END_DONE || answer->end == RFSM_END_MISMATCH ||
           rfsm_talk_fail_unreadable(talk, err);
}

bool rfsm_talk_call(RfsmTalk *talk, const RfsmTask *task, RfsmAnswer *answer, RfsmError **err)
{
    begin(talk, task, answer);
    g_autoptr(RfsmError) cause = NULL;
    if (!talk->provider->call(talk, &cause)) {
        g_clear_pointer(&answer->problem, g_free);
        rfsm_talk_end(talk, RFSM_END_INTERRUPTED, "%s", cause->message);
        return rfsm_error_pass(err, &cause);
    }
    /* An order's priority gives an effort, which not every model takes. */
    const RfsmAgent *agent = talk->place.agent;
    if (agent->effort && rfsm_answer_refuses_effort(answer)) {
        rfsm_talk_tell(talk, "its model takes no effort, so it is asked without", -1);
        RfsmAgent *plain = RFSM_COPY(talk->pool, RfsmAgent, agent);
        plain->effort = NULL;
        talk->place.agent = plain;
        bool called = rfsm_talk_call_again(talk, task, answer, err);
        rfsm_talk_claim(talk, "effort", agent->effort, RFSM_REQUESTED);
        return called;
    }
    if (answer->end != RFSM_END_DONE || !talk->provider->metered ||
        answer->usage.input + answer->usage.output + answer->usage.cache_read > 0)
        return true;
    answer->counted = false;
    rfsm_talk_end(talk, RFSM_END_INTERRUPTED, "it reported no usage");
    return rfsm_fail(err, RFSM_ERROR_AGENT,
                     "have your gateway report usage, or call the program as a `command` agent, "
                     "which is unmetered",
                     "agent '%s' reported no usage, so the budget cannot be kept",
                     talk->place.agent->name);
}

bool rfsm_talk_call_again(RfsmTalk *talk, const RfsmTask *task, RfsmAnswer *answer, RfsmError **err)
{
    g_auto(RfsmAnswer) first = *answer;
    *answer = (RfsmAnswer){0};
    RfsmTask rest = *task;
    rest.max_tokens -= rfsm_usage_tokens(&first.usage);
    rest.max_cost -= first.cost;
    if (task->session && rfsm_same(task->session, first.session))
        rest.totals = first.totals;
    bool called = rfsm_talk_call(talk, &rest, answer, err);
    talk->task = task;
    answer->usage = rfsm_usage_add(answer->usage, first.usage);
    answer->cost += first.cost;
    answer->counted |= rfsm_usage_tokens(&first.usage) > 0;
    answer->priced |= first.cost > 0;
    return called;
}

void rfsm_talk_tell(const RfsmTalk *talk, const char *bytes, gssize length)
{
    const RfsmTask *task = talk->task;
    g_autofree char *text = task->progress ? rfsm_secrets_excerpt(bytes, length, TOLD_BYTES) : NULL;
    if (text && *g_strchomp(text))
        task->progress(text + strspn(text, "\n"), task->user);
}

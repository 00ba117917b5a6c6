#pragma once
/* What the two ways of driving Codex share: `codex exec` and its app server. */

#include "adapters/agents/stream.h"

/* The policy for this talk's role, in Codex's words. */
typedef struct RfsmCodexPolicy {
    const char *model, *effort; /* or NULL */
    const char *sandbox, *approval;
    bool network;
} RfsmCodexPolicy;

RfsmCodexPolicy rfsm_codex_policy(const RfsmTalk *talk);

/* The program, a subcommand, and the arguments that encode the policy. */
GStrvBuilder *rfsm_codex_argv(RfsmTalk *talk, const char *subcommand);

/* Tells what a command or a patch is about. */
void rfsm_codex_progress(RfsmStream *stream, const cJSON *item);

/* What the message of a failed turn means. */
RfsmEnd rfsm_codex_end_of_message(const char *message);

bool rfsm_codex_furnish(RfsmTalk *talk, RfsmError **err);
cJSON *rfsm_codex_servers(const RfsmAgent *agent, RfsmError **err);

/* Whether Codex's own sandbox starts inside ours. Sets the answer's `read_only`. */
bool rfsm_codex_try_sandbox(RfsmTalk *talk, RfsmError **err);

/* Both ask the app server, for `exec` tells nothing without a model call. */
char *rfsm_codex_login(RfsmTalk *talk, RfsmError **err);
bool rfsm_codex_probe(RfsmTalk *talk, RfsmError **err);

#define RFSM_CODEX_PROVIDER                                                                        \
    .vendor = "openai", .program = "codex", .oldest = "0.172.0",                                   \
    .install = "install Codex (npm install -g @openai/codex), or choose another agent with "       \
               "--writer and --reviewer",                                                          \
    .sign_in = "run `codex login`, or set CODEX_API_KEY; a login in the system's keyring is out "  \
               "of the sandbox's reach, and a gateway is selected by the agent's `args`",          \
    .variables = RFSM_STRINGS("CODEX_API_KEY", "CODEX_CA_CERTIFICATE", "OPENAI_*"),                \
    .hosts =                                                                                       \
        RFSM_PROVIDER_HOSTS({"api.openai.com:443"}, {"auth.openai.com:443"}, {"chatgpt.com:443"},  \
                            {"localhost:11434", "^--oss$|provider\\W+ollama"},                     \
                            {"localhost:1234", "provider\\W+lmstudio"}),                           \
    .managed = RFSM_STRINGS("/etc/codex/config.toml", "/etc/codex/managed_config.toml"),           \
    .metered = true, .travels = true, .nests = true, .folder = ".codex",                           \
    .folder_variable = "CODEX_HOME", .memory = "sessions", .login_file = "auth.json",              \
    .login_keys = RFSM_STRINGS("*"), .furnish = rfsm_codex_furnish,                                \
    .version = rfsm_talk_ask_version, .login = rfsm_codex_login, .probe = rfsm_codex_probe,        \
    .servers = rfsm_codex_servers

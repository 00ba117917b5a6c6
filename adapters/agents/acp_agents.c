/* The agents that speak the Agent Client Protocol. A new one is a row. */

#include "adapters/agents/acp.h"

#define SHARED_SETTINGS "approval_policy", "approval_timeout", "mcp_allow", "graph"
#define SPEAKS_ACP .probe = rfsm_acp_probe, .call = rfsm_acp_call, .servers = rfsm_acp_servers

const RfsmProvider rfsm_provider_acp = {
    .name = "acp",
    .install = RFSM_ARGV_REMEDY,
    .sign_in = "name the variable that holds its key under the agent's `pass_env`",
    .settings = RFSM_STRINGS("argv", SHARED_SETTINGS),
    .folder = ".rfsm-agent",
    .acp = &(const RfsmAcpProfile){.mode = NULL},
    .check = rfsm_agent_check_argv,
    SPEAKS_ACP,
};

/* No older version than the one that was `tried` is known to leave the repository alone. */
#define PREDEFINED(id, title, package, tried)                                                      \
    .name = (id), .program = (id), .oldest = (tried),                                              \
    .install = "install " title " (npm install -g " package "), or choose another agent with "     \
               "--writer and --reviewer",                                                          \
    .settings = RFSM_STRINGS("program", "args", SHARED_SETTINGS), .metered = true,                 \
    .furnish = rfsm_acp_furnish, .version = rfsm_talk_ask_version, .login = rfsm_acp_login,        \
    SPEAKS_ACP

#define MODEL_OF(vendor) "^model=(" vendor ")/"
#define BOTH(one, other) "\\A(?=[\\s\\S]*(" one "))(?=[\\s\\S]*(" other "))"
#define VERTEX "^GOOGLE_GENAI_USE_VERTEXAI=true|\"vertex-ai\""

static const RfsmProvider opencode = {
    PREDEFINED("opencode", "OpenCode", "opencode-ai", "1.19.5"),
    .sign_in = "name a `model` such as anthropic/claude-sonnet-4-5 for it, and set that vendor's "
               "key or run `opencode auth login`",
    .variables = RFSM_STRINGS("OPENCODE_API_KEY"),
    .hosts = RFSM_PROVIDER_HOSTS(
        {"api.anthropic.com:443", MODEL_OF("anthropic"), "ANTHROPIC_API_KEY"},
        {"api.openai.com:443", MODEL_OF("openai"), "OPENAI_API_KEY"},
        {"auth.openai.com:443", MODEL_OF("openai")}, {"chatgpt.com:443", MODEL_OF("openai")},
        {"generativelanguage.googleapis.com:443", MODEL_OF("google"), "GEMINI_API_KEY"},
        {"openrouter.ai:443", MODEL_OF("openrouter"), "OPENROUTER_API_KEY"},
        {"api.deepseek.com:443", MODEL_OF("deepseek"), "DEEPSEEK_API_KEY"},
        {"api.groq.com:443", MODEL_OF("groq"), "GROQ_API_KEY"},
        {"api.mistral.ai:443", MODEL_OF("mistral"), "MISTRAL_API_KEY"},
        {"api.x.ai:443", MODEL_OF("xai"), "XAI_API_KEY"},
        {"*.githubcopilot.com:443", MODEL_OF("github-copilot")},
        {"bedrock-runtime.{{AWS_REGION}}.amazonaws.com:443", MODEL_OF("amazon-bedrock")},
        /* Its maker's models also answer those who have no account, and an order can name one. */
        {"opencode.ai:443",
         BOTH(MODEL_OF("opencode|opencode-go"), "^login=opencode|^OPENCODE_API_KEY=")}),
    .managed = RFSM_STRINGS("/etc/opencode/opencode.json", "/etc/opencode/opencode.jsonc"),
    .folder = ".local/share/opencode",
    .memory = "sessions",
    .login_file = "auth.json",
    .clouds = {.aws = MODEL_OF("amazon-bedrock")},
    .acp =
        &(const RfsmAcpProfile){
            .both =
                {.args = RFSM_STRINGS("acp"),
                 .hidden = RFSM_STRINGS(".opencode/", "opencode.json", "opencode.jsonc",
                                        "~/.config/opencode/"),
                 .env = RFSM_STRINGS(
                     "OPENCODE_CONFIG={{folder}}/rfsm.json",
                     "OPENCODE_DB={{folder}}/sessions/opencode.db",
                     /* It listens on a port, which an open network shares. */
                     "OPENCODE_SERVER_PASSWORD={{random}}", "OPENCODE_DISABLE_PROJECT_CONFIG=1",
                     "OPENCODE_DISABLE_CLAUDE_CODE=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1",
                     "OPENCODE_DISABLE_MODELS_FETCH=1"),
                 /* Formatters and language servers would be the repository's programs. */
                 .settings =
                     "{'autoupdate': false, 'share': 'disabled', 'snapshot': false,"
                     " 'formatter': false, 'lsp': false,"
                     " 'agent': {'title': {'disable': true}},"
                     " 'experimental': {'continue_loop_on_deny': true,"
                     "  'mcp_timeout': " G_STRINGIFY(
                         RFSM_TOOL_TIMEOUT_MS) "},"
                                               " 'permission': {'task': 'deny', 'skill': 'deny',"
                                               "  'question': 'deny', 'webfetch': 'deny', "
                                               "'websearch': 'deny'}}"},
            .writer = {.settings = "{'permission': {'bash': 'ask'}}"},
            /* Its `plan` mode keeps a shell. */
            .reviewer = {.settings = "{'permission': {'bash': 'deny', 'edit': 'deny'}}"},
            .mode = "build",
            .settings_file = "rfsm.json",
            .own_settings = RFSM_STRINGS("~/.config/opencode/opencode.jsonc",
                                         "~/.config/opencode/opencode.json"),
            .carried = RFSM_STRINGS("model", "provider", "enabled_providers", "disabled_providers"),
            /* With none, or one that it does not know, it would take a model of its maker's. */
            .model_key = "model",
            .signed_in = "^model=",
            .tally = RFSM_STRINGS(
                "db", "--format=json",
                "select sum(tokens_input) input, sum(tokens_output + tokens_reasoning) output,"
                " sum(tokens_cache_read) cache_read, sum(tokens_cache_write) cache_write,"
                " (select data ->> '$.error.data.statusCode' from message"
                "  where session_id = '{{session}}' order by time_created desc limit 1) status"
                " from session where '{{session}}' in (id, parent_id)"),
        },
};

#define GEMINI_EXTRAS "'web_fetch', 'google_web_search', 'invoke_agent', 'activate_skill'"

static const RfsmProvider gemini = {
    PREDEFINED("gemini", "Gemini CLI", "@google/gemini-cli", "0.72.0"),
    .vendor = "google",
    .sign_in = "set GEMINI_API_KEY, or run `gemini` and sign in; a login in the system's keyring "
               "is out of the sandbox's reach",
    .variables = RFSM_STRINGS("GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_API_KEY",
                              "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GOOGLE_GENAI_*",
                              "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
    .hosts = RFSM_PROVIDER_HOSTS(
        {"generativelanguage.googleapis.com:443"}, {"cloudcode-pa.googleapis.com:443", "^login="},
        {"www.googleapis.com:443", "^login=|" VERTEX},
        {"oauth2.googleapis.com:443", "^login=|" VERTEX}, {"aiplatform.googleapis.com:443", VERTEX},
        {"{{GOOGLE_CLOUD_LOCATION}}-aiplatform.googleapis.com:443", VERTEX}),
    .folder = ".gemini",
    .memory = "tmp",
    .clouds = {.google = VERTEX},
    .login_file = "oauth_creds.json",
    .login_keys = RFSM_STRINGS("*"),
    .acp =
        &(const RfsmAcpProfile){
            /* It starts no MCP server in a folder that it does not trust. */
            .both = {.args = RFSM_STRINGS("--acp", "--model={{model}}"),
                     .hidden = RFSM_STRINGS(".gemini/"),
                     .env = RFSM_STRINGS("GEMINI_CLI_TRUST_WORKSPACE=true",
                                         "GEMINI_CLI_NO_RELAUNCH=1", "NO_BROWSER=1"),
                     .settings = "{'privacy': {'usageStatisticsEnabled': false},"
                                 " 'general': {'enableAutoUpdate': false, 'maxAttempts': 4,"
                                 "  'plan': {'enabled': false}},"
                                 " 'advanced': {'ignoreLocalEnv': true},"
                                 " 'hooksConfig': {'enabled': false}, 'skills': {'enabled': false},"
                                 " 'experimental': {'enableAgents': false}}"},
            .writer = {.settings = "{'tools': {'exclude': [" GEMINI_EXTRAS "]}}"},
            .reviewer = {.hidden = RFSM_STRINGS("GEMINI.md"),
                         .settings = "{'tools': {'exclude': [" GEMINI_EXTRAS ","
                                     " 'run_shell_command', 'write_file', 'replace']}}"},
            .mode = "default",
            .settings_file = "settings.json",
            .own_settings = RFSM_STRINGS("settings.json"),
            .carried =
                RFSM_STRINGS("security.auth.selectedType", "model.name", "general.maxAttempts"),
            .env_file = ".env",
            .signed_in = "^login=|^(GEMINI|GOOGLE)_API_KEY=|^GOOGLE_GEMINI_BASE_URL=|" VERTEX,
        },
};

#define QWEN_RETRIES "'generationConfig': {'maxRetries': 0}"

static const RfsmProvider qwen = {
    PREDEFINED("qwen", "Qwen Code", "@qwen-code/qwen-code", "0.24.4"),
    .sign_in = "set OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL, or run `qwen` and sign in",
    .variables = RFSM_STRINGS("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL", "QWEN_MODEL"),
    .hosts = RFSM_PROVIDER_HOSTS({"*.qwen.ai:443", "^login="}),
    .folder = ".qwen",
    .folder_variable = "QWEN_HOME",
    .memory = "projects",
    .login_file = "oauth_creds.json",
    .login_keys = RFSM_STRINGS("*"),
    .acp =
        &(const RfsmAcpProfile){
            .both = {.args = RFSM_STRINGS(
                         "--acp", "--safe-mode", "--model={{model}}",
                         "--exclude-tools=agent,skill,ask_user_question,web_fetch,list_agents",
                         "--exclude-tools=enter_plan_mode,exit_plan_mode,get_goal,update_goal"),
                     .hidden = RFSM_STRINGS(".qwen/", ".env"),
                     .env = RFSM_STRINGS("QWEN_CODE_NO_RELAUNCH=1"),
                     /* It still tries seven times. Otherwise it would go on for most of an hour,
                      * and say nothing. */
                     .settings = "{'privacy': {'usageStatisticsEnabled': false},"
                                 " 'general': {'enableAutoUpdate': false},"
                                 " 'ui': {'enableFollowupSuggestions': false},"
                                 " 'model': {" QWEN_RETRIES "},"
                                 " 'modelProviders': {'*': {'*': {" QWEN_RETRIES "}}}}"},
            .reviewer = {.args = RFSM_STRINGS(
                             "--exclude-tools=run_shell_command,write_file,edit,notebook_edit")},
            .mode = "default",
            .settings_file = "settings.json",
            .own_settings = RFSM_STRINGS("settings.json"),
            .carried = RFSM_STRINGS("security.auth", "model.name", "model.generationConfig",
                                    "modelProviders", "env"),
            .env_file = ".env",
            .signed_in = "^login=|\"selectedType\"|" BOTH("^OPENAI_API_KEY=", "^OPENAI_BASE_URL="),
        },
};

const RfsmProvider *const rfsm_providers_acp[] = {&opencode, &gemini, &qwen, NULL};

#pragma once
/* What a provider is, and what it has to work with. A new one is a file that defines an
 * RfsmProvider, and a line in the table in agent.c. */

#include "adapters/agents/login.h"
#include "adapters/agents/reply.h"
#include "adapters/agents/talk.h"

/* For programs that would run a prompt which begins with a slash as a command. */
#define RFSM_PROMPT_HEAD "A task from rfsm.\n\n"

/* An MCP tool may run a whole test suite; the deadline of the call still holds. */
#define RFSM_TOOL_TIMEOUT_MS 3600000

#define RFSM_ARGV_REMEDY                                                                           \
    "the first word of its `argv` must be an executable file, on PATH or by its absolute path"

/* A host that a program needs. In it, {{NAME}} stands for a variable of the agent's. */
typedef struct RfsmProviderHost {
    const char *host;
    const char *when; /* as for rfsm_talk_meets(); NULL is always */
    const char *key;  /* a variable that the program gets only then, or NULL */
} RfsmProviderHost;
#define RFSM_PROVIDER_HOSTS(...) ((const RfsmProviderHost[]){__VA_ARGS__, {0}})

/* When it needs the user's login to each cloud, as for rfsm_talk_meets(); NULL is never. */
typedef struct RfsmProviderClouds {
    const char *aws, *google, *azure;
} RfsmProviderClouds;

typedef struct RfsmAcpProfile RfsmAcpProfile; /* acp.h */

typedef struct RfsmProvider {
    const char *name, *vendor, *program;
    const char *oldest; /* the first version that has all that rfsm asks of it, or NULL */
    const char *install, *sign_in; /* remedies; no `sign_in` if rfsm knows nothing of its login */
    const char *const *settings;   /* those of RfsmAgentSettings that it honours, of its own */
    const char *const *efforts;    /* NULL if the program is asked */
    const char *const *variables;  /* patterns of the names that it needs from the environment */
    const RfsmProviderHost *hosts; /* NULL if rfsm does not know where it turns */
    const char *const *managed;    /* an administrator's files, which may name a gateway */
    bool metered, priced;          /* it reports tokens; cost */
    bool nests;                    /* it starts a sandbox of its own */
    bool travels; /* rfsm reads only its output, and none of its files, so it can work over SSH */

    const char *folder;          /* its settings folder, from the home */
    const char *folder_variable; /* what moves that, or NULL */
    const char *memory;          /* the entry there that holds conversations, or NULL */
    const char *login_file;      /* the entry that holds its login, or NULL */
    const char *const *login_keys;
    RfsmProviderClouds clouds;
    const RfsmAcpProfile *acp; /* if it speaks that protocol */

    /* Only `call` is required. */
    bool (*check)(const RfsmAgent *agent, RfsmError **err);
    bool (*furnish)(RfsmTalk *talk, RfsmError **err); /* fills the settings folder */
    char *(*version)(RfsmTalk *talk, RfsmError **err);
    char *(*login)(RfsmTalk *talk, RfsmError **err);
    bool (*probe)(RfsmTalk *talk, RfsmError **err);
    bool (*call)(RfsmTalk *talk, RfsmError **err);
    /* The user's own MCP servers, as in RfsmTalkPlace. A provider that lacks this is given none. */
    cJSON *(*servers)(const RfsmAgent *agent, RfsmError **err);
} RfsmProvider;

extern const RfsmProvider rfsm_provider_claude, rfsm_provider_codex, rfsm_provider_codex_desktop,
    rfsm_provider_copilot, rfsm_provider_command, rfsm_provider_acp;
extern const RfsmProvider *const rfsm_providers_acp[]; /* the predefined ones; ends with NULL */

const RfsmProvider *rfsm_provider_of(const RfsmAgent *agent);

/* The agent's program as the user spelt it. */
const char *rfsm_agent_program_name(const RfsmAgent *agent);

/* A `check` for a provider whose program is the user's `argv`. */
bool rfsm_agent_check_argv(const RfsmAgent *agent, RfsmError **err);

/* The word with a leading ~/ as a shell would read it. g_free it. */
char *rfsm_agent_expand(const char *word);

/* A file in the user's own settings folder for this provider; "" is the folder. It may also be one
 * below ~/.config/. g_free it. */
char *rfsm_provider_personal_path(const RfsmProvider *provider, const char *name);

bool rfsm_provider_wants(const RfsmProvider *provider, const char *variable);

struct RfsmTalk {
    RfsmPool *pool;
    RfsmTalkPlace place;
    const RfsmProvider *provider;
    const char *program;
    const char *inside; /* post.folder, as the program sees it */
    RfsmLogin *login;
    const char *model;   /* the agent's, or else one that the user's own settings insist on */
    const cJSON *own;    /* those settings, if `furnish` has read them */
    const char *carried; /* of those settings, the ones that may name a gateway, as JSON; or NULL */
    RfsmTexts given;     /* the variables that rfsm_talk_give() has set */

    /* During a probe or a call. */
    const RfsmTask *task;
    RfsmAnswer *answer;
};

/* For a provider that has no `login_keys`, because they depend on its settings. */
bool rfsm_talk_lend_login(RfsmTalk *talk, RfsmTexts keys, RfsmError **err);

/* Sets a variable of the user's, unless `value` is NULL. A key is masked from now on, and a
 * certificate is made visible. */
void rfsm_talk_give(RfsmTalk *talk, const char *name, const char *value);

/* Whether a regular expression matches what the program is given, as lines: NAME=value for its
 * variables, model=NAME, login=KEY for each key of its stored login, its arguments, and the user's
 * and the administrator's settings. */
bool rfsm_talk_meets(const RfsmTalk *talk, const char *pattern);

/* The hosts of the agent's vendor, and any gateway that is named there. */
RfsmTexts rfsm_talk_hosts(const RfsmTalk *talk);

/* How long a writer may wait for a person's approval; 0 if it asks for none. */
int64_t rfsm_talk_patience(const RfsmTalk *talk);

/* The program and the user's own arguments, for the provider's to follow. */
GStrvBuilder *rfsm_talk_argv(const RfsmTalk *talk);

/* Adds `start` and `value` as one word, unless `value` is NULL. */
void rfsm_argv_add(GStrvBuilder *argv, const char *start, const char *value);

/* Writes a file into the settings folder, and gives its path inside. */
const char *rfsm_talk_put(const RfsmTalk *talk, const char *name, const char *text,
                          RfsmError **err);
const char *rfsm_talk_put_json(const RfsmTalk *talk, const char *name, const cJSON *value,
                               RfsmError **err);

/* A short run of the program with these arguments, in its sandbox. */
bool rfsm_talk_run(RfsmTalk *talk, const char *const *args, RfsmResult *result, RfsmError **err);

/* The first line that `program --version` prints. Fails if that is older than `oldest`. */
char *rfsm_talk_ask_version(RfsmTalk *talk, RfsmError **err);

bool rfsm_talk_fail_logged_out(const RfsmTalk *talk, RfsmError **err);

/* Fails with the problem of a run that was only to ask the program something. */
bool rfsm_talk_fail_unreadable(const RfsmTalk *talk, RfsmError **err);

/* Passes on what the agent says or does, unless that is blank. A negative `length` means a string.
 */
void rfsm_talk_tell(const RfsmTalk *talk, const char *bytes, gssize length);

/* The answer. The first problem that is recorded stands. */

typedef enum RfsmLevel { RFSM_REQUESTED, RFSM_ENCODED, RFSM_VERIFIED } RfsmLevel;

/* Records a setting, unless `value` is NULL. */
void rfsm_talk_claim(RfsmTalk *talk, const char *setting, const char *value, RfsmLevel level);

/* Records a list of strings as encoded, unless it is empty. */
void rfsm_talk_claim_list(RfsmTalk *talk, const char *setting, RfsmTexts list);

/* Verifies a setting by what the program says of it, or ends in a mismatch. A NULL `wanted` takes
 * whatever is seen. */
void rfsm_talk_expect(RfsmTalk *talk, const char *setting, const char *wanted, const char *seen);

/* Verifies that of `started`, a list of {name, status}, only the post's servers are enabled. */
void rfsm_talk_expect_servers(RfsmTalk *talk, const cJSON *started);

void rfsm_talk_end(RfsmTalk *talk, RfsmEnd end, const char *format, ...) G_GNUC_PRINTF(3, 4);
void rfsm_talk_reply(RfsmTalk *talk, const char *text);
void rfsm_talk_session(RfsmTalk *talk, const char *id);

RfsmUsage rfsm_usage_add(RfsmUsage one, RfsmUsage other);

/* For a program whose count of input includes what was cached. */
RfsmUsage rfsm_usage_split(int64_t input, int64_t output, int64_t cache_read, int64_t cache_write);

/* What this call has used so far; what its conversation has used, and cost, since it began. */
void rfsm_talk_count(RfsmTalk *talk, RfsmUsage usage);
void rfsm_talk_total(RfsmTalk *talk, RfsmUsage total);
void rfsm_talk_total_cost(RfsmTalk *talk, double total);

/* What a failure with this HTTP status means. 0 is a connection that failed. The vendor's `message`
 * may be NULL. */
RfsmEnd rfsm_end_of_error(int64_t status, const char *message);

/* The same where there are only a program's words. */
RfsmEnd rfsm_end_of_words(const char *message);

/* Whether a call has failed because its model takes no reasoning effort. */
bool rfsm_answer_refuses_effort(const RfsmAnswer *answer);

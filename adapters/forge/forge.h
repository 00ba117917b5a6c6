#pragma once
/* One project on one forge of the user's policy. A handle exists only for a project that the
 * allowlist admits, so no request can come before that check. */

#include "adapters/forge/settings.h"

typedef struct RfsmForge {
    RfsmPool *pool;
    const RfsmForgeSettings *settings; /* its key is the forge's name */
    const char *project;
    int64_t deadline; /* if not 0, the monotonic time by which it must answer, with no second try */
    /* The rest is for this folder alone. */
    const struct RfsmForgeKind *kind;
    const char *url, *api_url; /* with no slash at the end */
    const char *token;
    bool token_sought;
    bool limited; /* it has asked for a longer pause than a request waits out */
} RfsmForge;

/* By name. With `name` NULL, the one forge that admits `project`. With `project` NULL, a handle
 * that can only read the user and the list of projects. */
RfsmForge *rfsm_forge_open(RfsmPool *pool, RfsmForges forges, const char *name, const char *project,
                           RfsmError **err);

/* By the URL of a git remote. Sets *forge to NULL if that is on none of them. */
bool rfsm_forge_locate(RfsmPool *pool, RfsmForges forges, const char *remote_url, RfsmForge **forge,
                       RfsmError **err);

/* An issue or a merge request. */
typedef struct RfsmThread {
    bool request;
    int64_t number;
} RfsmThread;

/* By the address of its page. thread->request says which kind is wanted. */
RfsmForge *rfsm_forge_locate_thread(RfsmPool *pool, RfsmForges forges, const char *url,
                                    RfsmThread *thread, RfsmError **err);

char *rfsm_forge_clone_url(const RfsmForge *forge); /* g_free it */

/* Sets *present if the policy leads to a token. Fails if `token_command` does. */
bool rfsm_forge_has_token(RfsmForge *forge, bool *present, RfsmError **err);

/* Adds to the object `config` the git settings that give `remote_url` this forge's CA bundle and
 * token, if it is at this forge's own address. They hold the token: keep them out of any argv.
 * `lfs` says that they are for git-lfs, which git's own do not suit. */
bool rfsm_forge_git_config(RfsmForge *forge, const char *remote_url, bool lfs, cJSON *config,
                           RfsmError **err);

extern const char *const rfsm_request_states[]; /* open, merged, closed */

/* A merge request, to be opened. */
typedef struct RfsmProposal {
    const char *branch, *target, *title, *description;
    bool draft;
    const char *closes; /* as rfsm_closing_reference() gives it, or NULL */
} RfsmProposal;

/* The request from proposal->branch as {"number", "url", "state", "head", "target"}, where `state`
 * is one of those above. It is opened only if there has never been one; if there is one,
 * rfsm's part of its description is renewed. */
cJSON *rfsm_forge_propose(RfsmForge *forge, const RfsmProposal *proposal, RfsmError **err);

/* Sets *request to that object, or to NULL if there is none. */
bool rfsm_forge_find_request(RfsmForge *forge, const char *branch, const char *target,
                             cJSON **request, RfsmError **err);

/* Whether git push options can open a request with no token, and those options. */
bool rfsm_forge_has_push_options(const RfsmForge *forge);
GStrv rfsm_forge_push_options(const RfsmForge *forge, const RfsmProposal *proposal);

/* The address of the request that a push printed, or NULL. g_free it. */
char *rfsm_forge_pushed_request(const RfsmForge *forge, const char *output);

/* What people wrote on a request and have not resolved: [{"id", "author", "path", "line", "text"}],
 * masked. `id` changes with the text. */
cJSON *rfsm_forge_comments(RfsmForge *forge, int64_t number, RfsmError **err);

/* Posts `text`, or puts it in the place of the comment that the token's user has posted under the
 * same `name`, which is a word. */
bool rfsm_forge_post(RfsmForge *forge, RfsmThread thread, const char *name, const char *text,
                     RfsmError **err);

/* A request as above. */
cJSON *rfsm_forge_request(RfsmForge *forge, int64_t number, RfsmError **err);

/* The commit that a branch is at. */
const char *rfsm_forge_tip(RfsmForge *forge, const char *branch, RfsmError **err);

/* Has the forge merge it, if `commit` is still its head. `method` is merge, squash or rebase. */
bool rfsm_forge_merge(RfsmForge *forge, int64_t number, const char *commit, const char *method,
                      RfsmError **err);

/* {"title", "text"} of an issue or a request, masked. */
cJSON *rfsm_forge_issue(RfsmForge *forge, RfsmThread thread, RfsmError **err);

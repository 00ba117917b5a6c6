#pragma once
/* One git remote, pinned to one URL: what is listed, fetched and pushed is at the address that was
 * shown, with its forge's token and CA bundle and with TLS verified. */

#include "adapters/forge/forge.h"
#include "adapters/git/git.h"
#include "states/publishing/relay.h"

/* What git's arguments call it. Its URL and token are only in the environment. */
#define RFSM_UPSTREAM "rfsm-pinned"

typedef struct RfsmUpstream {
    RfsmPool *pool;
    const char *name;       /* the user's name for it, or NULL */
    const char *url;        /* without any login */
    RfsmForge *forge;       /* NULL if it is on no forge of the policy */
    RfsmGit git;            /* runs git in the repository, with RFSM_UPSTREAM defined */
    RfsmGit lfs;            /* the same, for a command that moves large files and no commits */
    const RfsmRelay *relay; /* the SSH target that reaches it in our place, or NULL */
} RfsmUpstream;

/* rfsm_forge_locate() among the forges that the policy has now. Never a plan's: that may be older
 * than the allowlist, and a forge's token_command runs outside the sandbox. */
bool rfsm_upstream_forge(RfsmPool *pool, const char *url, RfsmForge **forge, RfsmError **err);

/* Fails if the allowlist refuses the project. */
RfsmUpstream *rfsm_upstream_at(RfsmPool *pool, const char *folder, const char *url,
                               RfsmError **err);

/* The push URL of the plan's remote `name` or, for NULL, of the one that git would push the base's
 * branch to. */
RfsmUpstream *rfsm_upstream_of_plan(RfsmPool *pool, const RfsmPlan *plan, const char *name,
                                    RfsmError **err);

/* From each ref that it has, by its whole name, to its id; and from "HEAD" to the name of its
 * default branch. */
GHashTable *rfsm_upstream_refs(const RfsmUpstream *remote, RfsmError **err);

/* Moves `ref` forward to `commit`, never by force. `options` may be NULL. Gives what the remote
 * said. */
const char *rfsm_upstream_push(const RfsmUpstream *remote, const char *commit, const char *ref,
                               RfsmTexts options, RfsmError **err);

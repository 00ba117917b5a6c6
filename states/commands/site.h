#pragma once
/* A checkout made ready for a series of commands, wherever the plan has them run. It needs no live
 * run, and journals nothing. */

#include "states/sandbox/jail.h"

typedef struct RfsmSite RfsmSite;

typedef struct RfsmSiteUse {
    RfsmJail jail;
    bool setup;      /* the commands are set-up: they have the network */
    bool copies;     /* they are tests: they see the `copy:` files */
    const int *stop; /* optional: another thread sets it, atomically, to end the command */
} RfsmSiteUse;

/* What `use` points to must outlive the site. */
RfsmSite *rfsm_site_open(const RfsmSiteUse *use, RfsmError **err);

/* Runs a command of the plan, {name, run, argv, required, timeout, network}, for at most
 * `limit_ms`. Gives {label, run, required, ok, exit, timed_out, ms, output}, `image` and `target`
 * where they apply, and what symptoms.h adds. `output` is masked, and about RFSM_SITE_OUTPUT bytes
 * at most. */
cJSON *rfsm_site_run(RfsmSite *site, const cJSON *command, int64_t limit_ms, RfsmError **err);
enum { RFSM_SITE_OUTPUT = 1 << 20 };

/* Whether set-up has already run in the checkout on a target, which several here may stand for. */
bool rfsm_site_is_set_up(const RfsmSite *site);

/* The PATH of its commands, or NULL on a target. */
const char *rfsm_site_path(const RfsmSite *site);
void rfsm_site_set_path(RfsmSite *site, const char *path);

/* After the last command, keeps what a target must keep or send back. *changed names the tracked
 * files that set-up has changed there, if any; g_free it. */
bool rfsm_site_finish(RfsmSite *site, char **changed, RfsmError **err);

/* The hint for a command that fails with no known symptom. */
#define RFSM_SITE_ADVICE                                                                           \
    "if it passes for you, it may need an ignored file (`copy:`), a build or install step "        \
    "(`setup`), a variable (`pass_env`) or a service (`network: true`)"

/* "`make test` failed with status 2", from such a record. g_free it. */
char *rfsm_site_describe(const cJSON *record);

void rfsm_site_free(RfsmSite *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmSite, rfsm_site_free)

#pragma once
/* What the writer's checkout and the clean ones have in common. For workspace*.c alone.
 *
 * In a run's folder:
 *   work/writer/     the writer's checkout; `ready` in it lists what set-up made
 *   work/clean.N/    one for each step that runs at the same time; `state` says what it holds
 *   work/made-KEY    what set-up made, for one version of the manifests
 *   trash/           all of that, while it is being removed
 *   saved            the tree of the writer's files, once the checkouts are gone */

#include "adapters/git/checkout.h"
#include "engine/base/file.h"
#include "states/workspace/workspace.h"

typedef struct RfsmHold {
    RfsmCheckout checkout; /* owns its store */
    char *home;
    RfsmLock *lock; /* of a clean checkout */
} RfsmHold;

/* The workspace at work/`name` in the run's `folder`, which may not have been made yet. */
RfsmWorkspace *rfsm_hold_new(const cJSON *plan, const char *folder, const char *name,
                             RfsmError **err);

/* A file beside its checkout; g_free the path. */
char *rfsm_hold_file(const RfsmWorkspace *workspace, const char *name);

bool rfsm_hold_load_mounts(RfsmWorkspace *workspace, RfsmError **err);

/* Runs set-up in a checkout that holds `tree`, and sets *made to what it added. That stays NULL
 * if set-up fails, which it also does by changing a tracked file. */
bool rfsm_hold_set_up(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                      bool on_base, GStrv *made, RfsmError **err);

/* Makes sure that set-up has run on the base in a clean checkout. */
bool rfsm_hold_prepare_clean(RfsmCall *call, bool *ok, RfsmError **err);

/* The error of a step that finds the checkouts freed, and cannot make them again. */
bool rfsm_hold_fail_setup(RfsmError **err);

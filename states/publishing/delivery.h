#pragma once
/* A delivered: all that publishing needs to know of a delivery, as one JSON object. It has `run`,
 * `commit`, `tree`, `branch` (the local one), `gates`, `title` and `description`. Where the choice
 * has been made, it has `remote`, `remote_branch` and `target` too. */

#include "engine/run/history.h"

/* The delivered that the plan of a publication carries as `delivery`, else that of the run's own
 * last delivery. Fails if that no longer stands, or made no commit. */
cJSON *rfsm_delivery_of(const RfsmHistory *history, RfsmError **err);

/* Signs the run's log, and gives the id of a commit in the user's repository, under no ref, whose
 * one file is that attestation. g_free it. */
char *rfsm_delivery_attest(const RfsmHistory *history, RfsmError **err);

/* Addresses it like an earlier `publication` note, so that it updates the same merge request. NULL
 * changes nothing. */
void rfsm_delivery_follow(cJSON *delivered, const cJSON *publication);

#pragma once
/* A signed in-toto statement that a run delivered a tree. docs/formats.md describes it. */

#include "engine/run/history.h"

#define RFSM_ATTESTATION_TYPE "application/vnd.in-toto+json"

/* The number of the event that reported the run's latest delivery, or 0. */
int64_t rfsm_attestation_delivery(const RfsmHistory *history);

/* The statement, which the log alone determines. The run need not have ended, but it must have
 * delivered, and not have ended in anything but success. */
cJSON *rfsm_attestation_statement(const RfsmHistory *history, RfsmError **err);

/* The SSH key that git signs with in the project at `root`. g_free it. */
char *rfsm_attestation_key(const char *root, RfsmError **err);

/* The statement in a signed DSSE envelope. A NULL `key` means the SSH key that git signs with. */
cJSON *rfsm_attest(const RfsmHistory *history, const char *key, RfsmError **err);

#pragma once
/* A signed in-toto statement that a run delivered a tree. docs/formats.md describes it. */

#include "states/record/record.h"

#define RFSM_ATTESTATION_TYPE "application/vnd.in-toto+json"

/* The statement, which the log alone determines. The run need not have ended, but it must have
 * delivered, and not have ended in anything but success. */
cJSON *rfsm_attestation_statement(const RfsmRecord *record, RfsmError **err);

/* The SSH key that git signs with in the project at `root`. g_free it. */
char *rfsm_attestation_key(const char *root, RfsmError **err);

/* The statement in a signed DSSE envelope. A NULL `key` means the SSH key that git signs with. */
cJSON *rfsm_attest(const RfsmRecord *record, const char *key, RfsmError **err);

/* An attestation travels as the one file of a commit, whose ref is this and the id of the commit
 * that it speaks for. */
#define RFSM_ATTESTATION_REFS "refs/rfsm/attestations/"
#define RFSM_ATTESTATION_FILE "attestation.json"

/* Makes such a commit in the repository at `root`. `parent` may be NULL. g_free the id. */
char *rfsm_attestation_commit(const char *root, const cJSON *envelope, const char *parent,
                              RfsmError **err);

/* The same of a run, signed with git's key. */
char *rfsm_attestation_store(const RfsmRecord *record, RfsmError **err);

#pragma once
/* The rules of data/rules.yaml, applied to bytes. Private to this adapter. */

#include "engine/base/error.h"

typedef struct RfsmSecretSpan {
    size_t start, end;
    const char *rule; /* lives as long as the process */
    int rank;         /* the rule's place in the file */
} RfsmSecretSpan;

/* Appends to `spans` where the secrets in `bytes` lie; they may overlap. With `masking`, rules that
 * do not block a change count too. If a match cannot be finished, a last span covers all that was
 * not scanned, and this fails. */
bool rfsm_secret_rules_find(const char *bytes, size_t length, bool masking, GArray *spans,
                            RfsmError **err);

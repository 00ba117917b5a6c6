#pragma once
/* The config keys about forges and merge requests. */

#include "engine/base/table.h"

/* One entry of `forges`. */
typedef struct RfsmForgeSettings {
    const char *key, *kind, *url, *api_url, *ssh_host, *token_env, *ca_bundle;
    RfsmTexts token_command, projects;
    bool attest, ignore_checks;
} RfsmForgeSettings;

typedef struct RfsmMergeRequest {
    const char *target_branch, *title_prefix, *remote;
    RfsmMaybeBool draft;
} RfsmMergeRequest;

extern const RfsmField RFSM_TABLE(RfsmForgeSettings)[], RFSM_TABLE(RfsmMergeRequest)[];

typedef const RfsmForgeSettings *const *RfsmForges; /* the policy's map */

#pragma once
/* Bounded, masked reads of a project, in the forge's own field names. */

#include "adapters/forge/forge.h"

enum { RFSM_FORGE_MAX_TEXT = 120000 };

typedef enum RfsmRead {
    RFSM_READ_USER,
    RFSM_READ_PROJECTS,  /* search; only those on the allowlist */
    RFSM_READ_PROJECT,   /* no arguments */
    RFSM_READ_COMMIT,    /* ref */
    RFSM_READ_FOLDER,    /* ref, path */
    RFSM_READ_TREE,      /* the same, at any depth */
    RFSM_READ_FILE,      /* ref, file_path */
    RFSM_READ_SEARCH,    /* query, ref */
    RFSM_READ_REQUEST,   /* iid */
    RFSM_READ_DIFF,      /* iid */
    RFSM_READ_PIPELINES, /* ref, status */
    RFSM_READ_JOBS,      /* pipeline_id, include_retried */
    RFSM_READ_TRIGGERS,  /* pipeline_id; jobs that start pipelines, where the above lacks them */
    RFSM_READ_LOG,       /* job_id */
    RFSM_READ_ISSUE,     /* iid */
    RFSM_READ_COUNT,
} RfsmRead;

/* `args` has what the list above names, and for a list `page` and `per_page`. A list comes back as
 * {"items", "page", "next_page", "truncated"}, and plain text as {"text", "truncated"}. A file
 * comes back with its `content` as text; a binary one is refused. */
cJSON *rfsm_forge_read(RfsmForge *forge, RfsmRead what, const cJSON *args, RfsmError **err);

/* Sets *found, for a file of any kind. */
bool rfsm_forge_has_file(RfsmForge *forge, const char *ref, const char *path, bool *found,
                         RfsmError **err);

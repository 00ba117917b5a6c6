#pragma once
/* Workflow files, found, checked one by one and merged along `extends`. */

#include "engine/base/pool.h"
#include "engine/workflow/workflow.h"

typedef struct RfsmOrigin {
    const char *file; /* NULL if there is none */
    int line;
    bool own; /* from the file that was asked for, and not inherited */
} RfsmOrigin;

typedef struct RfsmSource {
    cJSON *root; /* each step is a map, and prompts are filled in */
    const char *file;
    GHashTable *origins; /* private */
} RfsmSource;

/* `from` is the file that gives the name, or NULL for the user. */
RfsmSource *rfsm_source_load(RfsmPool *pool, const char *name, const char *from,
                             const RfsmFinder *finder, RfsmCatalog catalog, RfsmError **err);

/* A source that comes from no file. Copies `root`. */
RfsmSource *rfsm_source_wrap(RfsmPool *pool, const cJSON *root);

/* Where a node of `root` was written. */
RfsmOrigin rfsm_source_origin(const RfsmSource *source, const cJSON *node);

/* Puts that place in front of the error that is set, and returns false. */
bool rfsm_source_blame(const RfsmSource *source, const cJSON *node, RfsmError **err);

/* rfsm_fail() with RFSM_ERROR_INVALID, then rfsm_source_blame(). */
bool rfsm_source_fail(const RfsmSource *source, const cJSON *node, RfsmError **err,
                      const char *hint, const char *format, ...) G_GNUC_PRINTF(5, 6);

/* A hint that names the state nearest to `name`. g_free it. */
char *rfsm_source_suggest_state(const RfsmSource *source, const char *name);

/* The path of a built-in file starts with this. */
#define RFSM_BUILT_IN "built-in:"
bool rfsm_source_is_built_in(const char *path);

/* The text at `path`. g_free it. */
char *rfsm_source_read(const RfsmFinder *finder, const char *path, RfsmError **err);

/* `path`, as the file `from` means it. g_free it. */
char *rfsm_source_beside(const char *from, const char *path);

/* The built-in floor: {action: guard}. */
RfsmDocument *rfsm_source_floor(RfsmError **err);

/* The names of the built-in workflows, sorted. */
GStrv rfsm_source_built_ins(void);

/* NAME, if the file NAME.yaml or NAME.yml in a folder of workflows is one; else NULL. g_free it. */
char *rfsm_source_name_of(const char *file);

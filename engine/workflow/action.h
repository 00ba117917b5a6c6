#pragma once
/* What an action is. The loader, the checker, the schemas and the runner read one descriptor. */

#include "engine/base/fields.h"

typedef struct RfsmCall RfsmCall;   /* engine/run/call.h */
typedef struct RfsmTrail RfsmTrail; /* engine/run/history.h */

typedef enum RfsmEnding { RFSM_FAILED, RFSM_PAUSED, RFSM_REPORTED } RfsmEnding;

/* What one step does to the facts. It starts as the descriptor's own. */
typedef struct RfsmShape {
    bool writes;   /* can change the workspace: erases all evidence, and cannot run in parallel */
    bool renews;   /* names a new candidate: erases all evidence, and cannot run in parallel */
    bool alone;    /* cannot run in parallel, though it erases nothing */
    bool evidence; /* its facts belong to one candidate, and are erased with it */
    /* With `as`, facts go under that name alone. With `pooled` they also count towards the
     * action's prefix, where the enum value that is latest in `values` wins, and integers add up.
     */
    bool pooled;
    bool round; /* counts against the user's limit on rounds */
    /* The parameter that declares more facts: {name: bool|int|text|list|[values]}. Beside it,
     * `fallback` may give their values for a step that gets none. */
    const char *outputs;
} RfsmShape;

typedef struct RfsmAction {
    const char *name;
    const char *summary;
    const char *prefix;      /* of its facts; NULL if every step needs `as` */
    bool nameable;           /* takes `as` */
    const RfsmField *params; /* or NULL. One named `prompt_file` is read at load into `prompt` */
    /* BOOL, INT, ENUM or TEXT. The one LIST among all actions' facts is what touches() reads. An
     * INT is never below its `min`. Old logs must replay, so a fact may be added, never changed. */
    const RfsmField *facts;
    RfsmShape shape;
    const char *prompt; /* the asset that is sealed as the `prompt` of a step that gives none */
    /* If set, the template is refused at load unless each {{name}} is one of these, or a fact. */
    const char *const *placeholders;
    const char *template; /* the parameter that is one, if not `prompt` */
    const char
        *verbatim;      /* a parameter that is never filled; a {{fact}} in it is refused at load */
    const char *starts; /* a parameter that names the workflow of its child runs */
    unsigned barred;    /* the traits that no step of that workflow may have */
    const char *shows;  /* a parameter that lists facts; one that names none is refused at load */
    const char *walks;  /* a parameter that names a list, which must be present when it starts */
    const char *marks;  /* the fact plan.<marks> says whether the workflow has such a step */
    const RfsmField *note; /* a kind of note that is its own, or NULL: see engine/run/event.h */
    unsigned traits; /* bits that mean something to the layers above; the engine only matches */

    /* Optional: fits the shape to a step's parameters (`as` among them), or refuses them. */
    bool (*adapt)(const cJSON *params, RfsmShape *shape, RfsmError **err);

    /* With `derive`, puts every declared fact into the object `facts`, by its name without the
     * prefix. After a pause or a crash it is called again from the start. */
    RfsmEnding (*run)(RfsmCall *call, cJSON *facts, RfsmError **err);

    /* Optional, and pure: puts the facts that the step's notes decide, over any that are there. It
     * follows `run`, and replay holds every report to it, an older release's too. */
    void (*derive)(const RfsmTrail *trail, cJSON *facts);
} RfsmAction;

/* The actions that a workflow may use, NULL-terminated. */
typedef const RfsmAction *const *RfsmCatalog;

/* The workflows that a workflow's steps start. They are sealed with it, by the name that the steps
 * give. */

#include "engine/workflow/model.h"

typedef struct Child {
    const char *key; /* as a step names it */
    const RfsmWorkflow *workflow;
} Child;

static const char *identify(RfsmPool *pool, const char *file)
{
    if (!file || rfsm_source_is_built_in(file))
        return rfsm_or(file, "");
    return rfsm_pool_text(pool, g_canonicalize_filename(file, NULL));
}

static RfsmSource *find_source(RfsmPool *pool, const RfsmWorkflow *parent, const RfsmTask *task,
                               const char *name, const RfsmMaking *making, RfsmError **err)
{
    if (parent->source->file)
        return rfsm_source_load(pool, name, task->origin.file, making->finder, making->catalog,
                                err);
    const cJSON *sealed =
        cJSON_GetObjectItemCaseSensitive(rfsm_json_get(parent->source->root, "children"), name);
    if (!sealed)
        rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "it lacks its child '%.100s'", name);
    return sealed ? rfsm_source_wrap(pool, sealed) : NULL;
}

static bool check_room(const RfsmMaking *making, RfsmError **err)
{
    return (RFSM_COUNT(making->above) <= RFSM_WORKFLOW_MAX_DEPTH &&
            ++*making->count <= RFSM_WORKFLOW_MAX_CHILDREN) ||
           rfsm_fail(err, RFSM_ERROR_LIMIT, "flatten the workflow",
                     "child runs go more than %d deep, or have more than %d workflows",
                     RFSM_WORKFLOW_MAX_DEPTH, RFSM_WORKFLOW_MAX_CHILDREN);
}

/* `known` is what another step has meant by the same name, or NULL. */
static const RfsmWorkflow *make(RfsmWorkflow *parent, const RfsmTask *task, const char *name,
                                const RfsmWorkflow *known, const RfsmMaking *making,
                                RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmSource *source = find_source(pool, parent, task, name, making, err);
    if (!source)
        return NULL;
    const char *file = identify(pool, source->file);
    if (known && !g_str_equal(file, identify(pool, known->source->file)))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "name this one by its path",
                                   "'%.100s' is %s here, and %s in another step", name,
                                   source->file, known->source->file));
    if (*file && rfsm_texts_have(making->above, file))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID,
                                   "give the children a workflow that starts none, such as `quick`",
                                   "the workflow '%.100s' would start itself", name));
    if (known || !check_room(making, err))
        return known;
    RfsmWorkflow *child = rfsm_model_build(g_steal_pointer(&pool), source, making, err);
    return RFSM_KEEP(parent->pool, child, rfsm_workflow_free);
}

static bool check_steps(const RfsmTask *task, const char *name, RfsmError **err)
{
    RFSM_EACH (own, task->step.child->tasks)
        if (own->step.action->traits & task->step.action->barred)
            return rfsm_fail(err, RFSM_ERROR_INVALID,
                             "do that in this workflow, after the children",
                             "'%.100s' has the step `%s`, which no child run can take", name,
                             own->step.action->name);
    return true;
}

/* What a file names and cannot be found is a fault of that file. */
static bool blame(const RfsmWorkflow *workflow, const RfsmTask *task, RfsmError **err)
{
    if (err && (*err)->code == RFSM_ERROR_NOT_FOUND)
        (*err)->code = RFSM_ERROR_INVALID;
    return rfsm_source_blame(workflow->source, task->step.params, err);
}

bool rfsm_model_add_children(RfsmWorkflow *workflow, const RfsmMaking *making, RfsmError **err)
{
    RfsmPool *pool = workflow->pool;
    RfsmMaking below = *making;
    below.above = NULL;
    RFSM_EXTEND(pool, below.above, making->above);
    RFSM_APPEND(pool, below.above, identify(pool, workflow->source->file));
    const Child *const *children = NULL;
    RFSM_EACH (task, workflow->tasks) {
        if (!task->step.action->starts)
            continue;
        const char *name = rfsm_json_text_or(task->step.params, task->step.action->starts, "");
        const Child *known = RFSM_LOOKUP(children, name);
        task->step.child = make(workflow, task, name, known ? known->workflow : NULL, &below, err);
        if (!task->step.child || !check_steps(task, name, err))
            return blame(workflow, task, err);
        if (!known)
            RFSM_APPEND(pool, children, RFSM_NEW(pool, Child, name, task->step.child));
    }
    cJSON *sealed =
        children ? rfsm_json_put(workflow->source->root, "children", cJSON_CreateObject()) : NULL;
    RFSM_EACH (child, children) {
        rfsm_json_put_copy(sealed, child->key, rfsm_workflow_sealed(child->workflow));
        RFSM_APPEND(pool, workflow->children, child->workflow);
    }
    return true;
}

const RfsmWorkflow *const *rfsm_workflow_family(RfsmPool *pool, const RfsmWorkflow *workflow)
{
    const RfsmWorkflow *const *family = NULL;
    RFSM_APPEND(pool, family, workflow);
    for (size_t i = 0; family[i]; i++)
        RFSM_EXTEND(pool, family, family[i]->children);
    return family;
}

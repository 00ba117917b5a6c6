/* libFuzzer target: any bytes as a workflow file, and as a sealed workflow. See tests/engine/fuzz.
 */

#include <string.h>

#include "engine/base/file.h"
#include "engine/prover/check.h"
#include "engine/workflow/diagram.h"
#include "tests/engine/workbench.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void exercise(const RfsmWorkflow *workflow)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    rfsm_check(pool, workflow);
    rfsm_diagram_new(pool, workflow);

    /* What was sealed comes back from the journal, as the same workflow. */
    g_autofree char *stored = rfsm_json_canonical(rfsm_workflow_sealed(workflow));
    g_autoptr(cJSON) sealed = rfsm_json_parse(stored, strlen(stored), NULL);
    g_autoptr(RfsmWorkflow) again = rfsm_workflow_unseal(sealed, workbench_catalog, NULL);
    g_assert(again || !rfsm_workflow_file(workflow));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = rfsm_file_decode(size ? (const char *)data : "", size, "w.yaml", NULL);
    if (!text)
        return 0;
    g_autoptr(RfsmError) error = NULL;
    g_autoptr(RfsmWorkflow) loaded = workbench_load(text, &error);
    g_assert(!loaded != !error);
    if (loaded)
        exercise(loaded);

    g_autoptr(RfsmDocument) document = rfsm_yaml_parse(text, strlen(text), "w.yaml", 1, NULL);
    g_autoptr(RfsmWorkflow) unsealed =
        document ? rfsm_workflow_unseal(document->root, workbench_catalog, NULL) : NULL;
    if (unsealed)
        exercise(unsealed);
    return 0;
}

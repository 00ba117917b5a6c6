/* libFuzzer target: any text as a guard. See tests/engine/fuzz. */

#include "engine/workflow/model.h"
#include "tests/engine/workbench.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmFactTable facts = rfsm_facts_new(pool);
    for (RfsmCatalog action = workbench_catalog; *action; action++)
        for (const RfsmField *field = (*action)->facts; (*action)->prefix && field->name; field++)
            rfsm_facts_declare(&facts, (*action)->prefix, field, false, NULL);

    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(RfsmError) error = NULL;
    const RfsmGuard *guard = rfsm_guard_parse(text, &facts, size % 2, &error);
    g_assert(!guard != !error);
    if (guard && size) {
        /* With every fact present it decides, and its negation decides the other way. */
        g_autofree char *negation = g_strdup_printf("not (%s)", text);
        const RfsmGuard *opposite = rfsm_guard_parse(negation, &facts, size % 2, NULL);
        g_autofree RfsmValue *values = g_new(RfsmValue, facts.count);
        for (int id = 0; id < facts.count; id++)
            values[id] = (RfsmValue){true, data[id % size] % 3};
        int result = rfsm_guard_evaluate(guard, values, NULL);
        g_assert(result == RFSM_GUARD_TRUE || result == RFSM_GUARD_FALSE);
        g_assert(!opposite || rfsm_guard_evaluate(opposite, values, NULL) != result);
    }
    return 0;
}

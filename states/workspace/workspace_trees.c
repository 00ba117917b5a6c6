/* The trees of a live run, and its change as a prompt shows it. */

#include <string.h>

#include "adapters/git/diff.h"
#include "engine/base/glob.h"
#include "states/workspace/workspace.h"

enum { MAX_LEFT_OUT_NAMED = 300 };

char *rfsm_workspace_candidate(RfsmCall *call, RfsmError **err)
{
    /* Whatever writes erases the facts of `inspect`, so while they stand, so does its tree. */
    const RfsmRecord *record = rfsm_call_record(call);
    if (record->candidate && record->gates.complete.known)
        return g_strdup(record->candidate->tree);
    return rfsm_workspace_snapshot(call, NULL, NULL, err);
}

char *rfsm_workspace_base_with_tests(RfsmCall *call, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    const char *base = plan->base.commit;
    g_autofree char *tree = rfsm_workspace_candidate(call, err);
    g_autoptr(RfsmStore) store = tree ? rfsm_store_of_plan(plan, err) : NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmDiff changes = store ? rfsm_diff_changes(pool, store, base, tree, err) : NULL;
    if (!changes)
        return NULL;
    RfsmDiff tests = NULL;
    RFSM_EACH (change, changes)
        if (rfsm_glob_match_list(plan->test_files, change->path))
            RFSM_APPEND(pool, tests, change);
    return rfsm_diff_apply(store, base, tests, err);
}

typedef struct Section {
    const char *start;
    size_t length;
    bool shown;
} Section;

/* One for each file. Content cannot fake the mark, as each of its lines has a prefix. */
static GPtrArray *split_patch(const GString *patch)
{
    static const char mark[] = "\ndiff --git ";
    GPtrArray *sections = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = patch->str, *end = at + patch->len, *next; at < end; at = next) {
        next = memmem(at, end - at, mark, strlen(mark));
        next = next ? next + 1 : end;
        g_ptr_array_add(sections, g_memdup2(&(Section){at, next - at}, sizeof(Section)));
    }
    return sections;
}

static int by_length(const void *a, const void *b)
{
    const Section *left = *(Section *const *)a, *right = *(Section *const *)b;
    return (left->length > right->length) - (left->length < right->length);
}

/* The smallest files go first, so that one lockfile cannot crowd out all the code. */
static GString *fit_patch(const GString *patch, size_t limit)
{
    g_autoptr(GPtrArray) sections = split_patch(patch);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_ptr_array_extend(order, sections, NULL, NULL);
    g_ptr_array_sort(order, by_length);
    for (unsigned i = 0; i < order->len; i++) {
        Section *section = order->pdata[i];
        section->shown = section->length <= limit;
        limit -= section->shown ? section->length : 0;
    }

    GString *text = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned left_out = 0;
    for (unsigned i = 0; i < sections->len; i++) {
        const Section *section = sections->pdata[i];
        if (section->shown)
            g_string_append_len(text, section->start, (gssize)section->length);
        else if (++left_out <= MAX_LEFT_OUT_NAMED)
            g_string_append_len(names, section->start, (gssize)strcspn(section->start, "\n") + 1);
    }
    if (left_out)
        g_string_append_printf(text,
                               "\n[%u changed files are too large to show here. Read them in the "
                               "checkout, where `git show` gives the whole change.]\n%s%s",
                               left_out, names->str, left_out > MAX_LEFT_OUT_NAMED ? "...\n" : "");
    return text;
}

char *rfsm_workspace_diff(RfsmCall *call, const char *tree, size_t limit, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    g_autoptr(GString) patch =
        store ? rfsm_diff_patch(store, plan->base.commit, tree, NULL, RFSM_PATCH_READABLE, err)
              : NULL;
    if (!patch)
        return NULL;
    g_autoptr(GString) fitted = fit_patch(patch, limit);
    return rfsm_secrets_mask(fitted->str, (gssize)fitted->len);
}

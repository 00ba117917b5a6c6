/* Each has a lock beside it, which is taken before the folder is made. */

#include "states/workspace/scratch.h"

#include "engine/base/file.h"
#include "states/sandbox/role.h"

#define LOCK ".lock"

static const char *place(RfsmPool *pool, const char *name)
{
    return rfsm_pool_printf(pool, "%s/trials/%s", rfsm_state_folder(), name);
}

static void remove_folder(const char *folder)
{
    g_autofree char *lock = g_strconcat(folder, LOCK, NULL);
    rfsm_role_release(folder, NULL);
    if (rfsm_file_remove(folder, NULL))
        rfsm_file_remove(lock, NULL);
}

static bool own(RfsmPool *pool, const char *folder, RfsmError **err)
{
    const char *lock = rfsm_pool_printf(pool, "%s" LOCK, folder);
    return RFSM_KEEP(pool, rfsm_lock_take(lock, false, err), rfsm_lock_free) &&
           RFSM_KEEP(pool, (char *)folder, remove_folder);
}

void rfsm_scratch_sweep(void)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (name, rfsm_file_list(pool, place(pool, "")))
        if (!g_str_has_suffix(name, LOCK))
            own(pool, place(pool, name), NULL);
}

const char *rfsm_scratch_folder(RfsmPool *pool, RfsmError **err)
{
    rfsm_scratch_sweep();
    const char *folder = place(pool, rfsm_pool_text(pool, g_uuid_string_random()));
    return own(pool, folder, err) && rfsm_file_make_folder(folder, err) ? folder : NULL;
}

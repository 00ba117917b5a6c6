#include "engine/base/library.h"

#include <dlfcn.h>
#include <string.h>

bool rfsm_library_load(RfsmLibrary *library, RfsmError **err)
{
    static GMutex mutex;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    if (library->loaded)
        return true;
    void *handle = dlopen(library->file, RTLD_LAZY), *function = handle;
    char *member = library->pointers;
    for (const char *const *name = library->names; function && *name; name++) {
        function = dlsym(handle, *name);
        memcpy(member, &function, sizeof function);
        member += sizeof function;
    }
    library->loaded = function != NULL;
    return function || rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "install the package that has it",
                                 "this needs the library %s: %s", library->file, dlerror());
}

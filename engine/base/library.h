#pragma once
/* Libraries that few commands need are loaded at first use. With all that they load in turn, they
 * would double the time and the memory that rfsm takes to start. */

#include "engine/base/error.h"

typedef struct RfsmLibrary {
    const char *file;
    const char *const *names; /* of its functions */
    void *pointers;           /* a struct with a member for each, in the same order */
    bool loaded;
} RfsmLibrary;

/* For a list of functions that is a macro, as in `#define FUNCTIONS(X) X(curl_, easy_init) ...`:
 * the members of the struct, and the names. */
#define RFSM_LIBRARY_MEMBER(prefix, name) __typeof__(prefix##name) *(name);
#define RFSM_LIBRARY_NAME(prefix, name) #prefix #name,

/* Fills in the pointers, unless that is done. Safe on any thread. */
bool rfsm_library_load(RfsmLibrary *library, RfsmError **err);

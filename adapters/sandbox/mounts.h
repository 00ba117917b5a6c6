#pragma once
/* Which of the host's files a sandbox shows, and where. */

#include "adapters/sandbox/kind.h"

typedef enum RfsmAccess {
    RFSM_HIDDEN,
    RFSM_READ_ONLY,
    RFSM_WRITABLE,
    RFSM_LINKED, /* no mount, but a symbolic link to the source; only in a hidden folder */
} RfsmAccess;

typedef struct RfsmMount {
    const char *source; /* on the host, with links resolved */
    const char *target; /* inside */
    RfsmAccess access;
} RfsmMount;

/* What every sandbox starts with. */
void rfsm_sandbox_mount_system(RfsmSandbox *sandbox);

/* Shows the host's file or folder `source` at `target` (NULL for the same path, which also works
 * with no sandbox). Both are absolute. A missing source is left out. Order does not matter: the
 * deeper mount lies on top and, at one path, the later. Only a kind with `mounts` heeds them.
 * A path of the user's repository shows in the checkout only where that has room for it. */
void rfsm_sandbox_bind(RfsmSandbox *sandbox, const char *source, const char *target,
                       RfsmAccess access);

/* Puts an empty folder or file in the place of `path`, if the host's would show there. */
void rfsm_sandbox_hide(RfsmSandbox *sandbox, const char *path);

/* Binds read-only what the program at `path` needs to start: itself, what it links to, and the
 * package or toolchain that this is part of. */
void rfsm_sandbox_lend_program(RfsmSandbox *sandbox, const char *path);

/* The same for a folder of programs, as on PATH. If the way to them leads through the user's copy
 * of the project, which the checkout covers, the sandbox's PATH gets another. */
void rfsm_sandbox_lend_folder(RfsmSandbox *sandbox, const char *path);

/* Whether `path` inside is the host's own `path`. */
bool rfsm_sandbox_shows(const RfsmSandbox *sandbox, const char *path);

/* The topmost mount that holds `path`, leaving out `except`; NULL if only the host's root does. */
const RfsmMount *rfsm_sandbox_mount_at(const RfsmSandbox *sandbox, const char *path,
                                       const RfsmMount *except);

/* Whether `path` is `folder` or lies below it, going by the names alone. */
bool rfsm_path_is_within(const char *path, const char *folder);

#pragma once
/* Which of the host's files a sandbox shows, and where. It shows none unless told to. */

#include "adapters/sandbox/kind.h"

typedef enum RfsmAccess {
    RFSM_HIDDEN,
    RFSM_READ_ONLY,
    RFSM_WRITABLE,
    RFSM_LINKED, /* no mount, but a symbolic link to the source; only in a hidden folder */
    RFSM_KERNEL, /* /dev or /proc, which the back end makes */
} RfsmAccess;

/* Why a mount is there. */
typedef enum RfsmMountOrigin {
    RFSM_GIVEN,  /* the policy or rfsm has asked for this very thing */
    RFSM_LENT,   /* a toolchain */
    RFSM_SYSTEM, /* a row of data/system.txt */
    RFSM_BASIC,  /* an empty folder that programs count on */
} RfsmMountOrigin;

typedef struct RfsmMount {
    const char *source; /* on the host, with links resolved */
    const char *target; /* inside */
    RfsmAccess access;
    RfsmMountOrigin origin;
} RfsmMount;

/* What every sandbox starts with: an empty root, with /dev, /proc and temporary folders. */
void rfsm_sandbox_mount_system(RfsmSandbox *sandbox);

/* Shows the host's file or folder `source` at `target` (NULL for the same path, which also works
 * with no sandbox). Both are absolute. A missing source is left out. Order does not matter: the
 * deeper mount lies on top and, at one path, the later. Only a kind with `mounts` heeds them.
 * A path of the user's repository shows in the checkout only where that has room for it. */
void rfsm_sandbox_bind(RfsmSandbox *sandbox, const char *source, const char *target,
                       RfsmAccess access);

/* The same in full. The source may still have links in it. */
void rfsm_sandbox_mount(RfsmSandbox *sandbox, RfsmMount mount);

/* The same for one that is resolved and placed already, and whose texts last. */
void rfsm_sandbox_add(RfsmSandbox *sandbox, RfsmMount mount);

/* Puts an empty folder or file in the place of `path`, if the host's would show there. */
void rfsm_sandbox_hide(RfsmSandbox *sandbox, const char *path);

/* Puts an empty, writable folder in the place of the host's `path`. */
void rfsm_sandbox_scratch(RfsmSandbox *sandbox, const char *path);

/* Where `path` leads inside. The host's links on the way are made there too, but for those in a
 * private folder, which count as plain names. In the sandbox's pool. */
const char *rfsm_sandbox_place(RfsmSandbox *sandbox, const char *path);

/* Binds read-only a part of a toolchain that the user has named. Never the home or a temporary
 * folder as a whole, nor anything of the user's copy of the project. */
void rfsm_sandbox_lend(RfsmSandbox *sandbox, const char *path);

/* The same for a program, a folder of libraries or headers, or a prefix that has such, with the
 * toolchain around it. Never a project. */
void rfsm_sandbox_lend_tool(RfsmSandbox *sandbox, const char *path);

/* Binds read-only what the program at `path` needs to start: itself, what it links to, and the
 * package or toolchain that this is part of. */
void rfsm_sandbox_lend_program(RfsmSandbox *sandbox, const char *path);

/* The same for a folder of programs, as on PATH. If the way to them leads through the user's copy
 * of the project, which the checkout covers, the sandbox's PATH gets another. */
void rfsm_sandbox_lend_folder(RfsmSandbox *sandbox, const char *path);

/* Whether `path` inside is the host's own `path`. */
bool rfsm_sandbox_shows(const RfsmSandbox *sandbox, const char *path);

/* Whether the host's `path` lies in something that was asked for, and not only lent. To ask for the
 * whole root is to ask for nothing in particular. */
bool rfsm_sandbox_gives(const RfsmSandbox *sandbox, const char *path);

/* Whether `path` lies in the project, whose place the checkout takes. */
bool rfsm_sandbox_in_project(const RfsmSandbox *sandbox, const char *path);

/* The topmost mount that holds the absolute `path`. */
const RfsmMount *rfsm_sandbox_mount_at(const RfsmSandbox *sandbox, const char *path);

/* The one that `mount` lies on; NULL for the root. */
const RfsmMount *rfsm_sandbox_mount_below(const RfsmSandbox *sandbox, const RfsmMount *mount);

/* Whether the host's `folder` has something of that name. */
bool rfsm_path_has(const char *folder, const char *name);

/* Whether `path` is `folder` or lies below it, going by the names alone. */
bool rfsm_path_is_within(const char *path, const char *folder);

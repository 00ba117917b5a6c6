#pragma once
/* Files, with our error type. What is made here is private to the user. */

#include <stdint.h>
#include <sys/types.h>

#include "engine/base/pool.h"

/* The file's bytes with a NUL after them; `length` may be NULL. Fails with RFSM_ERROR_NOT_FOUND,
 * or with RFSM_ERROR_LIMIT past `limit` bytes. g_free it. */
char *rfsm_file_read(const char *path, size_t limit, size_t *length, RfsmError **err);

/* Text as editors save it (a byte-order mark, UTF-16, CRLF) as UTF-8 with LF. Anything else that
 * is not UTF-8 is refused with its line. `name` serves messages. g_free it. */
char *rfsm_file_decode(const char *bytes, size_t length, const char *name, RfsmError **err);

/* rfsm_file_read(), then rfsm_file_decode(). */
char *rfsm_file_read_text(const char *path, size_t limit, RfsmError **err);

/* Replaces the file in one step, making its folders. A negative `length` means a string. */
bool rfsm_file_write(const char *path, const char *bytes, gssize length, int mode, RfsmError **err);

/* Declares a descriptor that is closed with its scope, leaving errno as it is. */
#define RFSM_AUTO_FD __attribute__((cleanup(rfsm_file_close))) int
void rfsm_file_close(const int *fd);

/* Appends `size` bytes, from `offset` on. Sets errno if it fails. */
bool rfsm_file_transfer(int to, int from, off_t offset, int64_t size);

/* Fails with RFSM_ERROR_STORAGE if the disk of `folder` is full. A program that fills it often
 * tidies up, so it also fails if little is left and the program has `said` so; that may be NULL. */
bool rfsm_file_check_room(const char *folder, const char *said, RfsmError **err);

bool rfsm_file_make_folder(const char *path, RfsmError **err);

/* The names in a folder, sorted; none if it cannot be read. */
RfsmTexts rfsm_file_list(RfsmPool *pool, const char *folder);

/* Removes a file or a whole folder, following no link. A missing path is no error. */
bool rfsm_file_remove(const char *path, RfsmError **err);

/* Takes `path` and gives it back. What is there is removed when the pool is freed. */
const char *rfsm_file_scratch(RfsmPool *pool, char *path);

/* A kernel lock on `path`, held until it is freed or the process dies. Without `wait`, a lock
 * that is taken gives RFSM_ERROR_CONFLICT. */
typedef struct RfsmLock RfsmLock;
RfsmLock *rfsm_lock_take(const char *path, bool wait, RfsmError **err);
/* One that many can hold at once, and that keeps out only rfsm_lock_take(). It waits. */
RfsmLock *rfsm_lock_share(const char *path, RfsmError **err);
bool rfsm_lock_is_held(const char *path);
void rfsm_lock_free(RfsmLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmLock, rfsm_lock_free)

/* rfsm's folders under $XDG_STATE_HOME and $XDG_CONFIG_HOME. Borrowed; they may not exist. */
const char *rfsm_state_folder(void);
const char *rfsm_config_folder(void);

/* The path of a file that holds `text`, in the state folder's `kind`. It is named by its content,
 * and written only once. g_free it. */
char *rfsm_state_text_file(const char *kind, const char *text, int mode, RfsmError **err);

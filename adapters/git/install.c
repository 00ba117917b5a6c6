#include "adapters/git/install.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "adapters/git/git.h"
#include "adapters/git/walk.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"

/* What one rename puts in place: a file, or a new folder with all that is in it. */
typedef struct Unit {
    char *path, *temporary; /* from the user's folder; they lie side by side */
    bool blocked;           /* a file must give way to a folder there, or a folder to a file */
} Unit;

static const Unit *unit_for(RfsmPool *pool, const char *folder, const char *path, GHashTable *units)
{
    size_t obstacle = rfsm_walk_obstacle(folder, path);
    char *top = rfsm_pool_text(pool, g_strndup(path, obstacle ? obstacle : strlen(path)));
    Unit *unit = g_hash_table_lookup(units, top);
    if (unit)
        return unit;
    g_autofree char *digest = rfsm_text_sha256(top, strlen(top));
    const char *slash = strrchr(top, '/');
    mode_t found = rfsm_walk_look(folder, top).st_mode;
    int above = slash ? (int)(slash - top) + 1 : 0;
    unit =
        RFSM_NEW(pool, Unit, top, rfsm_pool_printf(pool, "%.*s.rfsm-new-%.16s", above, top, digest),
                 .blocked = found && (obstacle || S_ISDIR(found)));
    g_hash_table_insert(units, top, unit);
    return unit;
}

/* Git knows of a mode only whether the file can be run. The rest stays as the user has it. */
static bool inherit(int fd, const struct stat *old, unsigned old_mode, const RfsmChange *update)
{
    mode_t mode = old->st_mode & ACCESSPERMS;
    if (update->new_mode != old_mode)
        mode = update->new_mode == RFSM_MODE_PROGRAM ? mode | (mode & 0444) >> 2 : mode & ~0111;
    /* Only root can give a file away, but anyone can choose among their own groups. */
    if (fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, -1, old->st_gid) != 0 &&
        errno == EDQUOT)
        return false;
    struct stat now;
    return fstat(fd, &now) == 0 && ((now.st_mode & ACCESSPERMS) == mode || fchmod(fd, mode) == 0);
}

static bool copy_file(const char *source, const char *target, const struct stat *old,
                      unsigned old_mode, const RfsmChange *update)
{
    mode_t mode = old ? 0600 : update->new_mode == RFSM_MODE_PROGRAM ? 0777 : 0666;
    RFSM_AUTO_FD from = open(source, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    RFSM_AUTO_FD to = from < 0 ? -1 : open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    struct stat status;
    return to >= 0 && fstat(from, &status) == 0 &&
           rfsm_file_transfer(to, from, 0, status.st_size) &&
           (!old || inherit(to, old, old_mode, update)) && fsync(to) == 0;
}

/* `before` is the update whose old file this one replaces, or has moved from; or NULL. */
static bool prepare(const RfsmInstall *install, const RfsmChange *update, const RfsmChange *before,
                    const Unit *unit, RfsmError **err)
{
    g_autofree char *source = g_build_filename(install->source, update->path, NULL);
    g_autofree char *target =
        g_strconcat(install->folder, "/", unit->temporary, update->path + strlen(unit->path), NULL);
    g_autofree char *parent = g_path_get_dirname(target);
    g_autofree char *link = g_file_read_link(source, NULL);
    struct stat old = before ? rfsm_walk_look(install->folder, before->path) : (struct stat){0};
    bool replaces = S_ISREG(old.st_mode);
    return (g_mkdir_with_parents(parent, 0777) == 0 &&
            (link ? symlink(link, target) == 0
                  : copy_file(source, target, replaces ? &old : NULL, before ? before->old_mode : 0,
                              update))) ||
           rfsm_fail_errno(err, "cannot write %s", update->path);
}

/* Whether the file that is there now may be deleted or replaced. */
static bool check_removable(const char *folder, const char *path, RfsmError **err)
{
    g_autofree char *full = g_build_filename(folder, path, NULL);
    g_autofree char *parent = g_path_get_dirname(full);
    struct statx file, above;
    if (faccessat(AT_FDCWD, parent, W_OK | X_OK, AT_EACCESS) == 0 &&
        statx(AT_FDCWD, full, AT_SYMLINK_NOFOLLOW, STATX_UID, &file) == 0 &&
        statx(AT_FDCWD, parent, 0, STATX_UID | STATX_MODE, &above) == 0) {
        uid_t me = geteuid();
        bool foreign = above.stx_mode & S_ISVTX && me && me != file.stx_uid && me != above.stx_uid;
        if (!foreign && !(file.stx_attributes &
                          (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND | STATX_ATTR_MOUNT_ROOT)))
            return true;
        errno = EPERM;
    }
    return rfsm_fail_errno(err, "cannot change %s", path);
}

static bool prepare_all(RfsmPool *pool, const RfsmInstall *install, GHashTable *units,
                        RfsmError **err)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GHashTable) deleted = g_hash_table_new(g_str_hash, g_str_equal); /* by content */
    RFSM_EACH (update, install->updates) {
        if (update->old_mode && !check_removable(install->folder, update->path, err))
            return false;
        const Unit *unit =
            update->new_mode ? unit_for(pool, install->folder, update->path, units) : NULL;
        g_ptr_array_add(places, (void *)unit);
        if (unit)
            rfsm_git_join(names, unit->temporary);
        else
            g_hash_table_insert(deleted, (void *)update->old_id, (void *)update);
    }
    if (!rfsm_file_write(install->record, names->str, (gssize)names->len, 0600, err))
        return false;
    for (size_t i = 0; i < places->len; i++) {
        const RfsmChange *update = install->updates[i];
        const RfsmChange *before =
            update->old_mode ? update : g_hash_table_lookup(deleted, update->new_id);
        if (places->pdata[i] &&
            !(rfsm_interrupt_check(err) && prepare(install, update, before, places->pdata[i], err)))
            return false;
    }
    return true;
}

/* Removes a folder that holds nothing but folders. Anything else stays. */
static void remove_empty(const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (name, rfsm_file_list(pool, path))
        remove_empty(rfsm_pool_printf(pool, "%s/%s", path, name));
    rmdir(path);
}

static bool rename_units(const char *folder, GHashTable *units, bool blocked, RfsmError **err)
{
    GHashTableIter each;
    void *value = NULL;
    for (g_hash_table_iter_init(&each, units); g_hash_table_iter_next(&each, NULL, &value);) {
        const Unit *unit = value;
        if (unit->blocked != blocked)
            continue;
        g_autofree char *from = g_build_filename(folder, unit->temporary, NULL);
        g_autofree char *to = g_build_filename(folder, unit->path, NULL);
        if (blocked)
            remove_empty(to);
        if (rename(from, to) != 0)
            return rfsm_fail_errno(err, "cannot write %s", unit->path);
    }
    return true;
}

static bool delete_files(const RfsmInstall *install, RfsmError **err)
{
    RFSM_EACH (update, install->updates) {
        if (update->new_mode)
            continue;
        g_autofree char *path = g_strconcat(install->folder, "/", update->path, NULL);
        if (unlink(path) != 0 && errno != ENOENT)
            return rfsm_fail_errno(err, "cannot delete %s", update->path);
        /* As with git, a folder goes with its last file. */
        do
            *strrchr(path, '/') = '\0';
        while (strlen(path) > strlen(install->folder) && rmdir(path) == 0);
    }
    return true;
}

bool rfsm_install(const RfsmInstall *install, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(GHashTable) units = g_hash_table_new(g_str_hash, g_str_equal);
    bool ready = prepare_all(pool, install, units, err) && install->confirm(install->user, err) &&
                 rfsm_interrupt_check(err);
    /* No signal stops this. New files come first, so that one which moves is never nowhere. */
    bool done = ready && rename_units(install->folder, units, false, err) &&
                delete_files(install, err) && rename_units(install->folder, units, true, err);
    rfsm_install_tidy(install->folder, install->record, NULL);
    if (done)
        return true;
    rfsm_error_prefix(err, ready ? "only a part was applied: " : "nothing was applied: ");
    return rfsm_error_hint(err, "mend that, and give the same command again");
}

bool rfsm_install_tidy(const char *folder, const char *record, RfsmError **err)
{
    g_auto(GStrv) names = rfsm_git_read_list(record, G_MAXINT, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (rfsm_walk_look(folder, *name).st_mode && !rfsm_file_remove(path, err))
            return false;
    }
    return rfsm_file_remove(record, err);
}

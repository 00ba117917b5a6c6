#include "engine/base/error.h"

#include <errno.h>

#include "engine/base/json.h"

static const char *const names[] = {
    [RFSM_ERROR_INTERNAL] = "internal",
    [RFSM_ERROR_USAGE] = "usage",
    [RFSM_ERROR_INVALID] = "invalid",
    [RFSM_ERROR_LIMIT] = "limit",
    [RFSM_ERROR_NOT_FOUND] = "not_found",
    [RFSM_ERROR_CONFLICT] = "conflict",
    [RFSM_ERROR_REFUSED] = "refused",
    [RFSM_ERROR_IO] = "io",
    [RFSM_ERROR_GIT] = "git",
    [RFSM_ERROR_SANDBOX] = "sandbox",
    [RFSM_ERROR_AGENT] = "agent",
    [RFSM_ERROR_FORGE] = "forge",
    [RFSM_ERROR_STORAGE] = "storage",
    [RFSM_ERROR_UNAVAILABLE] = "unavailable",
    [RFSM_ERROR_INTERRUPTED] = "interrupted",
};

bool rfsm_fail(RfsmError **err, RfsmErrorCode code, const char *hint, const char *format, ...)
{
    if (!err || *err)
        return false;
    *err = g_new(RfsmError, 1);
    **err = (RfsmError){code, RFSM_VFORMAT(format), g_strdup(hint)};
    return false;
}

bool rfsm_fail_errno(RfsmError **err, const char *format, ...)
{
    int cause = errno;
    g_autofree char *what = RFSM_VFORMAT(format);
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    RfsmErrorCode code = RFSM_ERROR_IO;
    if (full)
        code = RFSM_ERROR_STORAGE;
    else if (cause == ENOENT || cause == ENOTDIR)
        code = RFSM_ERROR_NOT_FOUND;
    return rfsm_fail(err, code, full ? "free some disk space" : NULL, "%s: %s", what,
                     g_strerror(cause));
}

bool rfsm_error_prefix(RfsmError **err, const char *format, ...)
{
    if (!err || !*err)
        return false;
    g_autofree char *prefix = RFSM_VFORMAT(format);
    g_autofree char *message = (*err)->message;
    (*err)->message = g_strconcat(prefix, message, NULL);
    return false;
}

bool rfsm_error_hint(RfsmError **err, const char *format, ...)
{
    if (!err || !*err)
        return false;
    g_autofree char *old = (*err)->hint;
    (*err)->hint = RFSM_VFORMAT(format);
    return false;
}

bool rfsm_error_may_pass(RfsmError **err)
{
    if (err && *err)
        (*err)->passing = (*err)->code == RFSM_ERROR_UNAVAILABLE;
    return false;
}

bool rfsm_error_pass(RfsmError **err, RfsmError **cause)
{
    if (err && !*err)
        *err = g_steal_pointer(cause);
    g_clear_pointer(cause, rfsm_error_free);
    return false;
}

const char *rfsm_error_name(RfsmErrorCode code)
{
    return names[code];
}

void rfsm_error_free(RfsmError *error)
{
    if (!error)
        return;
    g_free(error->message);
    g_free(error->hint);
    g_free(error);
}

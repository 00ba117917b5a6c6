#pragma once
/* The one error type. A function that can fail returns false or NULL and sets its last argument. */

#include <cJSON.h>
#include <glib.h>
#include <stdbool.h>

/* Stable: scripts and tests match on the names that rfsm_error_name() gives. */
typedef enum RfsmErrorCode {
    RFSM_ERROR_INTERNAL,
    RFSM_ERROR_USAGE,       /* a wrong command line or request */
    RFSM_ERROR_INVALID,     /* a file or reply that breaks its format */
    RFSM_ERROR_LIMIT,       /* input past a stated limit */
    RFSM_ERROR_NOT_FOUND,   /* a file, run, revision or program that is not there */
    RFSM_ERROR_CONFLICT,    /* right in itself, but not in the present state of things */
    RFSM_ERROR_REFUSED,     /* forbidden by the user's policy */
    RFSM_ERROR_IO,          /* any other failure of the operating system */
    RFSM_ERROR_GIT,         /* git or libgit2 failed */
    RFSM_ERROR_SANDBOX,     /* the sandbox cannot be set up */
    RFSM_ERROR_AGENT,       /* an agent is missing, logged out or unreadable */
    RFSM_ERROR_FORGE,       /* a forge refused, or answered nonsense */
    RFSM_ERROR_STORAGE,     /* a full disk or a locked journal: a run can be resumed */
    RFSM_ERROR_UNAVAILABLE, /* a service or host is out of reach: a run pauses */
    RFSM_ERROR_INTERRUPTED, /* a signal or `rfsm stop` */
} RfsmErrorCode;

typedef struct RfsmError {
    RfsmErrorCode code;
    char *message; /* what failed, and where */
    char *hint;    /* what to do next, or NULL */
    bool passing;  /* the cause is an outage or a limit, which may go by itself */
} RfsmError;

/* In a variadic function whose last named parameter is `format`: the formatted text. g_free it. */
#define RFSM_VFORMAT(format)                                                                       \
    __extension__({                                                                                \
        va_list args_;                                                                             \
        va_start(args_, format);                                                                   \
        char *text_ = g_strdup_vprintf(format, args_);                                             \
        va_end(args_);                                                                             \
        text_;                                                                                     \
    })

/* Sets *err, unless err is NULL or already set, and returns false: `return rfsm_fail(...)`. */
bool rfsm_fail(RfsmError **err, RfsmErrorCode code, const char *hint, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* For a function that gives a pointer: `return RFSM_NULL(rfsm_fail(...))`. */
#define RFSM_NULL(failure) ((void)(failure), NULL)

/* Like rfsm_fail(), with the code chosen by errno and its text appended to the message. */
bool rfsm_fail_errno(RfsmError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Amend an error that is already set; a prefix brings its own ": ". Both return false. */
bool rfsm_error_prefix(RfsmError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool rfsm_error_hint(RfsmError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Marks an error as `passing` if its code is RFSM_ERROR_UNAVAILABLE. Returns false. */
bool rfsm_error_may_pass(RfsmError **err);

/* Hands *cause over to *err, and returns false. */
bool rfsm_error_pass(RfsmError **err, RfsmError **cause);

const char *rfsm_error_name(RfsmErrorCode code);

void rfsm_error_free(RfsmError *error);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmError, rfsm_error_free)

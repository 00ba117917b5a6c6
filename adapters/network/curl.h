#pragma once
/* libcurl, loaded at first use. OpenSSL keeps state for each thread that calls it, and must see
 * that thread end before the process does: use it only on threads that are joined. */

#include <curl/curl.h>

#include "engine/base/library.h"

#define RFSM_CURL_FUNCTIONS(X)                                                                     \
    X(curl_, easy_cleanup)                                                                         \
    X(curl_, easy_getinfo)                                                                         \
    X(curl_, easy_init)                                                                            \
    X(curl_, easy_perform)                                                                         \
    X(curl_, easy_recv)                                                                            \
    X(curl_, easy_send)                                                                            \
    X(curl_, easy_setopt)                                                                          \
    X(curl_, easy_strerror)                                                                        \
    X(curl_, getdate)                                                                              \
    X(curl_, global_init)                                                                          \
    X(curl_, multi_add_handle)                                                                     \
    X(curl_, multi_cleanup)                                                                        \
    X(curl_, multi_info_read)                                                                      \
    X(curl_, multi_init)                                                                           \
    X(curl_, multi_perform)                                                                        \
    X(curl_, multi_poll)                                                                           \
    X(curl_, multi_remove_handle)                                                                  \
    X(curl_, slist_append)                                                                         \
    X(curl_, slist_free_all)

/* Filled in once rfsm_curl_new() has succeeded. */
extern struct RfsmCurl {
    RFSM_CURL_FUNCTIONS(RFSM_LIBRARY_MEMBER)
} rfsm_curl;

CURL *rfsm_curl_new(RfsmError **err);

typedef struct curl_slist RfsmCurlList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, rfsm_curl.easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmCurlList, rfsm_curl.slist_free_all)

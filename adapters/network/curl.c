#include "adapters/network/curl.h"

struct RfsmCurl rfsm_curl;

static RfsmLibrary library = {
    .file = "libcurl.so.4",
    .names = (const char *const[]){RFSM_CURL_FUNCTIONS(RFSM_LIBRARY_NAME) NULL},
    .pointers = &rfsm_curl,
};

static void *start(G_GNUC_UNUSED void *unused)
{
    return GINT_TO_POINTER(rfsm_curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
}

CURL *rfsm_curl_new(RfsmError **err)
{
    static GOnce once = G_ONCE_INIT;
    if (!rfsm_library_load(&library, err))
        return NULL;
    CURL *curl = g_once(&once, start, NULL) ? rfsm_curl.easy_init() : NULL;
    if (!curl)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_IO, NULL, "libcurl cannot start"));
    rfsm_curl.easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    rfsm_curl.easy_setopt(curl, CURLOPT_USERAGENT, "rfsm/" RFSM_VERSION);
    return curl;
}

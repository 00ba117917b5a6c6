#include "tools/ops/scan.h"

bool rfsm_scan_file(RfsmPool *pool, const char *path, RfsmSecrets *found, RfsmError **err)
{
    FILE *stream = g_str_equal(path, "-") ? stdin : fopen(path, "rbe");
    if (!stream)
        return rfsm_fail_errno(err, "cannot read %s", path);
    RfsmSecrets own = NULL;
    bool whole = rfsm_secrets_scan_stream(pool, stream, &own, err);
    if (stream != stdin)
        fclose(stream);
    RFSM_EACH (secret, own)
        RFSM_APPEND(
            pool, *found,
            RFSM_NEW(pool, RfsmSecret, secret->rule, secret->line, secret->fingerprint, path));
    return whole || rfsm_error_prefix(err, "%s: ", path);
}

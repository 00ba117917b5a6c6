#include "adapters/signing/signing.h"

#include <string.h>
#include <unistd.h>

#include "adapters/process/process.h"
#include "engine/base/fields.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

/* Long enough for a person to touch a hardware key. */
enum { TIMEOUT_MS = 120 * 1000, MAX_SIGNATURES = 16, MAX_SIGNERS_BYTES = 16 << 20 };

static const RfsmField signature_field = {
    .type = RFSM_TYPE_OBJECT,
    .open = true,
    .fields =
        RFSM_FIELDS({"sig", RFSM_TYPE_TEXT, "An SSH signature, in base64.", .required = true}),
};

static const RfsmField envelope_field = {
    .name = "envelope",
    .type = RFSM_TYPE_OBJECT,
    .open = true,
    .fields = RFSM_FIELDS({"payloadType", RFSM_TYPE_TEXT, "What the payload is.", .required = true},
                          {"payload", RFSM_TYPE_TEXT, "The document, in base64.", .required = true},
                          {"signatures", RFSM_TYPE_LIST, "One is enough.", .required = true,
                           .item = &signature_field}),
};

/* The path of a temporary file, which goes when the variable does. */
typedef char Scratch;

static void scratch_free(Scratch *path)
{
    unlink(path);
    g_free(path);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

static Scratch *scratch_new(const char *text, RfsmError **err)
{
    g_autoptr(Scratch) path = g_build_filename(g_get_tmp_dir(), "rfsm-signing-XXXXXX", NULL);
    int fd = g_mkstemp(path);
    if (fd < 0)
        return RFSM_NULL(rfsm_fail_errno(err, "cannot make a file in %s", g_get_tmp_dir()));
    close(fd);
    return rfsm_file_write(path, text, -1, 0600, err) ? g_steal_pointer(&path) : NULL;
}

/* DSSE's pre-authentication encoding: the bytes that are really signed. */
static GString *encode(const char *type, const char *payload, size_t length)
{
    GString *message = g_string_new(NULL);
    g_string_printf(message, "DSSEv1 %zu %s %zu ", strlen(type), type, length);
    return g_string_append_len(message, payload, length);
}

/* DSSE allows either alphabet of base64. */
static char *decode(const char *base64, size_t *length)
{
    char *text = g_strdelimit(g_strdelimit(g_strdup(base64), "-", '+'), "_", '/');
    gsize size = 0;
    if (strlen(text) > 1)
        g_base64_decode_inplace(text, &size);
    text[size] = '\0';
    if (length)
        *length = size;
    return text;
}

static bool keygen(RfsmTexts argv, const GString *input, RfsmResult *result, RfsmError **err)
{
    /* The user's own environment leads to their ssh-agent. */
    g_auto(GStrv) env = g_get_environ();
    RfsmExec exec = {.argv = argv,
                     .env = (RfsmTexts)env,
                     .input = input ? input->str : NULL,
                     .input_length = input ? input->len : 0,
                     .timeout_ms = TIMEOUT_MS};
    return rfsm_process_run(&exec, result, err) ||
           rfsm_error_hint(err, "signatures need ssh-keygen, from the package openssh-client");
}

static char *key_path(const char *key)
{
    return g_str_has_prefix(key, "~/") ? g_build_filename(g_get_home_dir(), key + 2, NULL)
                                       : g_canonicalize_filename(key, NULL);
}

cJSON *rfsm_signing_sign(const char *type, const char *payload, size_t length, const char *key,
                         RfsmError **err)
{
    const char *literal = g_str_has_prefix(key, "key::")                      ? key + 5
                          : g_str_has_prefix(key, "ssh-") && strchr(key, ' ') ? key
                                                                              : NULL;
    g_autoptr(Scratch) scratch = NULL;
    if (literal && !(scratch = scratch_new(literal, err)))
        return NULL;
    g_autofree char *path = key_path(scratch ? scratch : key);
    g_autoptr(GString) message = encode(type, payload, length);
    g_auto(RfsmResult) result = {0};
    if (!keygen(RFSM_STRINGS("ssh-keygen", "-q", "-Y", "sign", "-n", RFSM_SIGNING_NAMESPACE, "-f",
                             path),
                message, &result, err))
        return NULL;
    if (result.status != 0) {
        g_autofree char *cause = rfsm_text_line(result.err->str, 300);
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_USAGE,
                      "name an SSH key; if it has a passphrase, load it with `ssh-add` first",
                      "cannot sign with %s: %s", key, result.timed_out ? "no answer" : cause));
    }
    g_autofree char *body = g_base64_encode((const guchar *)payload, length);
    g_autofree char *sig = g_base64_encode((const guchar *)result.out->str, result.out->len);
    cJSON *envelope = cJSON_CreateObject();
    rfsm_json_put_text(envelope, "payloadType", type);
    rfsm_json_put_text(envelope, "payload", body);
    cJSON *signature = rfsm_json_add_object(cJSON_AddArrayToObject(envelope, "signatures"));
    rfsm_json_put_text(signature, "keyid", ""); /* an SSH signature carries its public key */
    rfsm_json_put_text(signature, "sig", sig);
    return envelope;
}

char *rfsm_signing_peek(const cJSON *envelope, const char *type, size_t *length, RfsmError **err)
{
    g_autoptr(cJSON) copy = rfsm_json_copy(envelope);
    if (!rfsm_fields_check(&envelope_field, copy, NULL, err))
        return RFSM_NULL(rfsm_error_prefix(err, "not a DSSE envelope: "));
    if (!rfsm_json_is(copy, "payloadType", type))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, NULL,
                                   "the envelope holds %.80s, not %s",
                                   rfsm_json_text(copy, "payloadType"), type));
    return decode(rfsm_json_text(copy, "payload"), length);
}

bool rfsm_signing_join(cJSON *envelope, const cJSON *other)
{
    cJSON *signatures = rfsm_json_get(envelope, "signatures");
    int before = cJSON_GetArraySize(signatures);
    RFSM_JSON_EACH (signature, rfsm_json_get(other, "signatures")) {
        bool known = false;
        RFSM_JSON_EACH (old, signatures)
            known |= rfsm_json_is(old, "sig", rfsm_json_text(signature, "sig"));
        if (!known)
            cJSON_AddItemToArray(signatures, rfsm_json_copy(signature));
    }
    return cJSON_GetArraySize(signatures) > before;
}

char *rfsm_signing_read_signers(const char *path, RfsmError **err)
{
    return rfsm_file_read_text(path, MAX_SIGNERS_BYTES, err);
}

typedef struct Count {
    RfsmPool *pool;
    const GString *message;
    const char *allowed; /* the path of the list */
    RfsmTexts signers;
    RfsmTexts seen; /* their keys, and every name that those have */
    bool listed;    /* some signature's key is in the list */
} Count;

static bool count_one(Count *count, const cJSON *signature, RfsmError **err)
{
    RfsmPool *pool = count->pool;
    g_autofree char *armoured = decode(rfsm_json_text_or(signature, "sig", ""), NULL);
    g_autoptr(Scratch) file = scratch_new(armoured, err);
    g_auto(RfsmResult) found = {0};
    if (!file || !keygen(RFSM_STRINGS("ssh-keygen", "-Y", "find-principals", "-f", count->allowed,
                                      "-s", file),
                         NULL, &found, err))
        return false;
    RfsmTexts names = rfsm_pool_texts(
        pool, g_strsplit(found.status == 0 ? g_strchomp(found.out->str) : "", "\n", -1));
    RFSM_EACH (name, names) {
        g_auto(RfsmResult) result = {0};
        if (!keygen(RFSM_STRINGS("ssh-keygen", "-Y", "verify", "-n", RFSM_SIGNING_NAMESPACE, "-f",
                                 count->allowed, "-I", name, "-s", file),
                    count->message, &result, err))
            return false;
        count->listed = true;
        if (result.status != 0)
            continue;
        /* 'Good "rfsm" signature for NAME with TYPE key FINGERPRINT' */
        const char *key = strrchr(result.out->str, ' ');
        RfsmTexts marks = NULL;
        RFSM_EXTEND(pool, marks, names);
        RFSM_APPEND(pool, marks, rfsm_pool_printf(pool, "%s", rfsm_or(key, "")));
        bool again = false;
        RFSM_EACH (mark, marks)
            again |= rfsm_texts_have(count->seen, mark);
        RFSM_EXTEND(pool, count->seen, marks);
        if (!again)
            RFSM_APPEND(pool, count->signers, name);
        break;
    }
    return true;
}

RfsmTexts rfsm_signing_verify(RfsmPool *pool, const cJSON *envelope, const char *type,
                              const char *allowed, const char *list_name, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *payload = rfsm_signing_peek(envelope, type, &length, err);
    g_autoptr(Scratch) list = payload ? scratch_new(allowed, err) : NULL;
    if (!list)
        return NULL;
    if (rfsm_json_count(envelope, "signatures") > MAX_SIGNATURES)
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_REFUSED, NULL, "more than %d signatures", MAX_SIGNATURES));
    g_autoptr(GString) message = encode(type, payload, length);
    Count count = {pool, message, list};
    RFSM_JSON_EACH (signature, rfsm_json_get(envelope, "signatures"))
        if (!count_one(&count, signature, err))
            return NULL;
    if (!count.signers && count.listed)
        rfsm_fail(err, RFSM_ERROR_REFUSED,
                  "the content was changed, or the key's line does not allow the "
                  "namespace " RFSM_SIGNING_NAMESPACE,
                  "the signature does not hold");
    else if (!count.signers)
        rfsm_fail(err, RFSM_ERROR_REFUSED,
                  "to trust the signer, add a line with a name and their public key",
                  "not signed by anyone in %s", list_name);
    return count.signers;
}

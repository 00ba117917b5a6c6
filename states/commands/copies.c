#include "states/commands/copies.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/git/store.h"
#include "engine/base/file.h"
#include "engine/base/glob.h"

enum {
    SHORTEST_VALUE = 4,
    SHORTEST_LINE = 8,
    SETTINGS_LIMIT = 64 << 10, /* a larger file is data, not settings */
};

struct RfsmCopies {
    GHashTable *values; /* a set */
    GArray *lengths;    /* of size_t: those that occur, longest first */
    GHashTable *starts; /* the set of their first SHORTEST_VALUE bytes, as numbers */
};

typedef struct Search {
    const cJSON *patterns;
    const char *root, *base, *checkout;
    RfsmStore *store;
    RfsmCopies *copies;
} Search;

static void *start_of(const char *text)
{
    uint32_t start = 0;
    memcpy(&start, text, SHORTEST_VALUE);
    return GUINT_TO_POINTER(start);
}

static void learn_value(RfsmCopies *copies, const char *value, size_t shortest)
{
    size_t length = strlen(value);
    if (length < shortest || !g_ascii_strcasecmp(value, "true") ||
        !g_ascii_strcasecmp(value, "false"))
        return;
    g_hash_table_add(copies->values, g_strdup(value));
    g_hash_table_add(copies->starts, start_of(value));
    unsigned at = 0;
    while (at < copies->lengths->len && g_array_index(copies->lengths, size_t, at) > length)
        at++;
    if (at == copies->lengths->len || g_array_index(copies->lengths, size_t, at) != length)
        g_array_insert_val(copies->lengths, at, length);
}

static void learn_matches(RfsmCopies *copies, const char *text, const char *pattern,
                          size_t shortest)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *value = g_match_info_fetch(match, 1);
        learn_value(copies, g_strstrip(value), shortest);
    }
}

static void learn(RfsmCopies *copies, const char *path)
{
    g_autofree char *text = rfsm_file_read_text(path, SETTINGS_LIMIT, NULL);
    if (!text) {
        g_autofree char *bytes = rfsm_file_read(path, SETTINGS_LIMIT, NULL, NULL);
        text = g_utf8_make_valid(bytes ? bytes : "", -1);
    }
    /* KEY=value and key: value, bare, before a comment, or quoted as in JSON; a password in a URL;
     * and a line of a key file. */
    learn_matches(copies, text, "^[^#=:\\n]*[=:](.*)$", SHORTEST_VALUE);
    learn_matches(copies, text, "^[^#=:\\n]*[=:](.*?) #", SHORTEST_VALUE);
    learn_matches(copies, text, "[=:][ \\t]*(?|\"([^\"\\n]*)\"|'([^'\\n]*)')", SHORTEST_VALUE);
    learn_matches(copies, text, "://[^/:@\\s]*:([^/@\\s]+)@", SHORTEST_VALUE);
    learn_matches(copies, text, "^([^#=:\\n]+=*)$", SHORTEST_LINE);
}

/* The new file, or -1. The checkout is the candidate's: any name on the way may be a link. */
static int create_within(const char *checkout, const char *path, mode_t mode)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    int at = open(checkout, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (char **name = names; *name && at >= 0; name++) {
        if (name[1])
            mkdirat(at, *name, 0700);
        int flags = name[1] ? O_PATH | O_DIRECTORY : O_WRONLY | O_CREAT | O_EXCL;
        int next = openat(at, *name, flags | O_NOFOLLOW | O_CLOEXEC, mode);
        int cause = errno;
        close(at);
        errno = cause;
        at = next;
    }
    return at;
}

static bool copy(const Search *search, const char *source, const char *path, RfsmError **err)
{
    struct stat status;
    if (stat(source, &status) < 0 || !S_ISREG(status.st_mode))
        return true;
    learn(search->copies, source);
    int to = create_within(search->checkout, path, status.st_mode & 0777);
    if (to < 0)
        return errno == EEXIST || errno == ENOTDIR || errno == ELOOP ||
               rfsm_fail_errno(err, "cannot copy %s for the tests", path);
    int from = open(source, O_RDONLY | O_CLOEXEC);
    ssize_t sent = from < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(to, from, NULL, 1 << 30);
    bool ok = sent == 0 || rfsm_fail_errno(err, "cannot copy %s for the tests", path);
    if (from >= 0)
        close(from);
    close(to);
    return ok;
}

/* Installed packages are many, and ship .env files of their own. */
static bool is_skipped(const Search *search, const char *name, const char *folder)
{
    g_autofree char *marker = g_build_filename(folder, "pyvenv.cfg", NULL);
    if (strcmp(name, "node_modules") != 0 && !g_file_test(marker, G_FILE_TEST_EXISTS))
        return false;
    RFSM_JSON_EACH (pattern, search->patterns)
        if (strstr(pattern->valuestring, name))
            return false;
    return true;
}

static bool search_folder(const Search *search, const char *folder, RfsmError **err)
{
    g_autofree char *whole = g_build_filename(search->root, folder, NULL);
    g_autoptr(GDir) listing = g_dir_open(whole, 0, NULL);
    g_auto(GStrv) tracked = NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *source = g_build_filename(whole, name, NULL);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (strcmp(name, ".git") == 0 || lstat(source, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode)) {
            if (!is_skipped(search, name, source) && !search_folder(search, path, err))
                return false;
        } else if (rfsm_glob_match_list(search->patterns, path)) {
            /* A tracked file comes from the candidate, or is gone with it. */
            if (!tracked)
                tracked = rfsm_store_list(search->store, search->base, folder, false, err);
            if (!tracked || (!g_strv_contains((const char *const *)tracked, name) &&
                             !copy(search, source, path, err)))
                return false;
        }
    }
    return true;
}

RfsmCopies *rfsm_copies_place(const cJSON *plan, const char *checkout, RfsmError **err)
{
    g_autoptr(RfsmCopies) copies = g_new(RfsmCopies, 1);
    *copies = (RfsmCopies){
        .values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .lengths = g_array_new(false, false, sizeof(size_t)),
        .starts = g_hash_table_new(NULL, NULL),
    };
    if (rfsm_json_count(plan, "copy") == 0)
        return g_steal_pointer(&copies);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    Search search = {
        .patterns = rfsm_json_get(plan, "copy"),
        .root = rfsm_json_text(plan, "project.root"),
        .base = rfsm_json_text(plan, "base.commit"),
        .checkout = checkout,
        .store = store,
        .copies = copies,
    };
    return store && search_folder(&search, "", err) ? g_steal_pointer(&copies) : NULL;
}

static size_t value_at(const RfsmCopies *copies, const char *text, size_t left)
{
    if (left < SHORTEST_VALUE || !g_hash_table_contains(copies->starts, start_of(text)))
        return 0;
    for (unsigned i = 0; i < copies->lengths->len; i++) {
        size_t length = g_array_index(copies->lengths, size_t, i);
        g_autofree char *piece = length <= left ? g_strndup(text, length) : NULL;
        if (piece && g_hash_table_contains(copies->values, piece))
            return length;
    }
    return 0;
}

char *rfsm_copies_hide(const RfsmCopies *copies, const char *text)
{
    if (!copies || copies->lengths->len == 0)
        return g_strdup(text);
    GString *shown = g_string_new(NULL);
    for (const char *end = text + strlen(text); text < end;) {
        size_t length = value_at(copies, text, end - text);
        if (length)
            g_string_append(shown, "[REDACTED:copy]");
        else
            g_string_append_c(shown, *text);
        text += MAX(length, 1);
    }
    return g_string_free(shown, false);
}

void rfsm_copies_free(RfsmCopies *copies)
{
    if (!copies)
        return;
    g_hash_table_unref(copies->values);
    g_array_unref(copies->lengths);
    g_hash_table_unref(copies->starts);
    g_free(copies);
}

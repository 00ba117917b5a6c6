#include "states/warm/outputs.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "adapters/git/walk.h"
#include "engine/base/file.h"
#include "engine/base/glob.h"
#include "states/plan/config.h"

static const RfsmField RFSM_TABLE(RfsmOutputs)[] = {
    RFSM_KEY(RfsmOutputs, sources, TEXTS, NULL),      RFSM_KEY(RfsmOutputs, headers, TEXTS, NULL),
    RFSM_KEY(RfsmOutputs, dependencies, TEXTS, NULL), RFSM_KEY(RfsmOutputs, objects, TEXTS, NULL),
    RFSM_KEY(RfsmOutputs, records, TEXTS, NULL),      RFSM_KEY(RfsmOutputs, logs, TEXTS, NULL),
    RFSM_KEY(RfsmOutputs, checked, TEXTS, NULL),      RFSM_KEY(RfsmOutputs, results, TEXTS, NULL),
    RFSM_KEY(RfsmOutputs, installed, TEXTS, NULL),    RFSM_KEY(RfsmOutputs, prose, TEXTS, NULL),
    RFSM_KEY(RfsmOutputs, litter, TEXTS, NULL),       {0},
};

static void *load(void *unused G_GNUC_UNUSED)
{
    static RfsmPool *volatile pool; /* never freed; a leak checker must find it here */
    pool = rfsm_pool_new();
    return RFSM_READ(pool, RfsmOutputs, rfsm_config_table(pool, "outputs"), NULL);
}

const RfsmOutputs *rfsm_outputs(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load, NULL);
}

static bool is_program(const char *folder, const char *path)
{
    struct stat status = rfsm_walk_look(folder, path);
    if (!S_ISREG(status.st_mode) || !(status.st_mode & S_IXUSR))
        return false;
    g_autofree char *full = g_build_filename(folder, path, NULL);
    RFSM_AUTO_FD fd = open(full, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    char magic[SELFMAG];
    return fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

RfsmOutput rfsm_output_kind(const char *folder, const char *path)
{
    const RfsmOutputs *kinds = rfsm_outputs();
    const struct {
        RfsmTexts patterns;
        RfsmOutput kind;
    } rows[] = {
        {kinds->checked, RFSM_OUTPUT_CHECKED}, {kinds->installed, RFSM_OUTPUT_OTHER},
        {kinds->results, RFSM_OUTPUT_OTHER},   {kinds->logs, RFSM_OUTPUT_LOG},
        {kinds->objects, RFSM_OUTPUT_INPUT},   {kinds->sources, RFSM_OUTPUT_INPUT},
        {kinds->headers, RFSM_OUTPUT_INPUT},   {kinds->dependencies, RFSM_OUTPUT_RECORD},
        {kinds->records, RFSM_OUTPUT_RECORD},
    };
    /* Meson links with a shared library again only if its symbols have changed. */
    g_autofree char *mesons = strstr(path, ".so") ? g_strconcat(path, ".p", NULL) : NULL;
    if (mesons && S_ISDIR(rfsm_walk_look(folder, mesons).st_mode))
        return RFSM_OUTPUT_RECORD;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rfsm_glob_match_list(rows[i].patterns, path))
            return rows[i].kind;
    return is_program(folder, path) ? RFSM_OUTPUT_INPUT : RFSM_OUTPUT_OTHER;
}

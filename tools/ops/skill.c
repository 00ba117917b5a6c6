#include "tools/ops/skill.h"

#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/asset.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { MAX_BYTES = 1 << 20 };

const RfsmField RFSM_TABLE(RfsmSkillFile)[] = {
    RFSM_KEY(RfsmSkillFile, assistant, TEXT, "Whose it is."),
    RFSM_KEY(RfsmSkillFile, path, TEXT, "Where it belongs."),
    RFSM_KEY(RfsmSkillFile, status, TEXT, "What became of it."),
    {0},
};

static const char seal_start[] = "<!-- Written by `rfsm init --agents`, which leaves it alone once "
                                 "it is edited. ";

typedef enum Found { FOUND_THEIRS, FOUND_NOTHING, FOUND_OLDER, FOUND_CURRENT } Found;

/* The text with a last line that holds its digest: that is how any version knows its own file. */
static char *sealed(const char *text, size_t length)
{
    g_autofree char *digest = rfsm_text_sha256(text, length);
    return g_strdup_printf("%.*s%s%.16s -->\n", (int)length, text, seal_start, digest);
}

static Found look_at(const char *path, const char *current)
{
    struct stat info;
    if (lstat(path, &info) != 0)
        return FOUND_NOTHING;
    g_autofree char *text =
        S_ISREG(info.st_mode) ? rfsm_file_read(path, MAX_BYTES, NULL, NULL) : NULL;
    const char *seal = text ? g_strrstr(text, seal_start) : NULL;
    g_autofree char *unedited = seal ? sealed(text, seal - text) : NULL;
    if (!unedited || !g_str_equal(text, unedited))
        return FOUND_THEIRS;
    return g_str_equal(text, current) ? FOUND_CURRENT : FOUND_OLDER;
}

/* These two give the status, or NULL. */
static const char *install(const char *path, Found found, const char *current, RfsmError **err)
{
    if (found == FOUND_CURRENT)
        return "unchanged";
    if (!rfsm_file_write(path, current, -1, 0644, err))
        return NULL;
    return found == FOUND_OLDER ? "updated" : "installed";
}

static const char *uninstall(const char *path, Found found, RfsmError **err)
{
    if (found == FOUND_NOTHING)
        return "absent";
    if (!rfsm_file_remove(path, err))
        return NULL;
    /* This fails, as it should, if the user has put files of their own there. */
    g_autofree char *folder = g_path_get_dirname(path);
    rmdir(folder);
    return "removed";
}

const RfsmSkillFile *const *rfsm_skill_set(RfsmPool *pool, bool wanted, RfsmError **err)
{
    static const struct {
        const char *assistant, *folder, *variable;
    } places[] = {{"Claude Code", ".claude", "CLAUDE_CONFIG_DIR"}, {"Codex", ".agents"}};

    const char *text = rfsm_asset_text("tools/ops/data/skill.md");
    g_autofree char *current = sealed(text, strlen(text));
    const RfsmSkillFile *const *files = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const char *chosen = places[i].variable ? g_getenv(places[i].variable) : NULL;
        g_autofree char *usual = g_build_filename(g_get_home_dir(), places[i].folder, NULL);
        const char *folder = chosen && *chosen ? chosen : usual;
        char *path = rfsm_pool_text(pool, g_build_filename(folder, "skills/rfsm/SKILL.md", NULL));
        Found found = look_at(path, current);
        const char *status = found == FOUND_THEIRS ? "kept"
                             : wanted              ? install(path, found, current, err)
                                                   : uninstall(path, found, err);
        if (!status)
            return NULL;
        RFSM_APPEND(pool, files, RFSM_NEW(pool, RfsmSkillFile, places[i].assistant, path, status));
    }
    return files;
}

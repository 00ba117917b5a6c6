#include "adapters/git/project.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/git/git.h"
#include "adapters/git/intake.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { STATUS_PATIENCE_MS = 3000 };

/* git's answer is one value on each line. */
enum { FORMAT, ROOT, PREFIX, GIT_DIR, COMMON_DIR, OBJECTS, ANSWERS };

static const RfsmProject *read_layout(RfsmPool *pool, const char *text, RfsmError **err)
{
    RfsmTexts lines = rfsm_pool_texts(pool, g_strsplit(text, "\n", -1));
    if (RFSM_COUNT(lines) != ANSWERS + 1 || !g_utf8_validate(text, -1, NULL))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_GIT,
                                   "rename the folder, or update git to 2.31 or later",
                                   "the path of this repository has a line break or is not UTF-8"));
    if (strcmp(lines[FORMAT], "sha1") != 0)
        return RFSM_NULL(rfsm_fail(
            err, RFSM_ERROR_GIT, "copy the files to a folder with no git, and use --in-place there",
            "%s names its objects by %s; rfsm can read only SHA-1 repositories", lines[ROOT],
            lines[FORMAT]));
    char *folder = g_strndup(lines[PREFIX], MAX(strlen(lines[PREFIX]), 1) - 1);
    return RFSM_NEW(pool, RfsmProject, lines[ROOT], rfsm_pool_text(pool, folder), .git = true,
                    .git_dir = lines[GIT_DIR], .common_dir = lines[COMMON_DIR],
                    .objects = lines[OBJECTS]);
}

const RfsmProject *rfsm_project_find(RfsmPool *pool, const char *start, RfsmError **err)
{
    const char *folder = rfsm_pool_text(pool, realpath(rfsm_or(start, "."), NULL));
    if (!folder)
        return RFSM_NULL(
            rfsm_fail_errno(err, "cannot enter %s", rfsm_or(start, "the working folder")));
    RfsmTexts args = RFSM_STRINGS("rev-parse", "--show-object-format", "--show-toplevel",
                                  "--show-prefix", "--path-format=absolute", "--git-dir",
                                  "--git-common-dir", "--git-path", "objects");
    g_auto(RfsmResult) result = {0};
    if (!rfsm_git_try(&(RfsmGit){.folder = folder}, args, &result, err))
        return NULL;
    if (result.status == 0)
        return read_layout(pool, result.out->str, err);
    if (strstr(result.err->str, "must be run in a work tree"))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_USAGE,
                      "go to a working folder; `git worktree add` makes one for a bare clone",
                      "%s is inside a repository's own data, not its working folder", folder));
    /* Any other failure, such as an owner whom git distrusts, must not pass for "no git". */
    if (!strstr(result.err->str, "not a git repository (or any"))
        return RFSM_NULL(rfsm_git_fail(args, &result, err));
    if (!g_utf8_validate(folder, -1, NULL))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, "rename the folder",
                                   "the path of this folder is not UTF-8"));
    return RFSM_NEW(pool, RfsmProject, folder, "");
}

static bool fail_revision(const RfsmProject *project, const char *revision, RfsmError **err)
{
    if (strcmp(revision, "HEAD") == 0)
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "make a first commit, or use --in-place",
                         "%s has no commit yet", project->root);
    return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "name a branch, tag or commit; fetch it if need be",
                     "'%s' is not a commit in %s", revision, project->root);
}

char *rfsm_project_resolve(const RfsmProject *project, const char *revision, char **ref,
                           RfsmError **err)
{
    if (!project->git)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                                   "go to a repository, or use --in-place",
                                   "%s is not in a git repository", project->root));
    revision = revision ? revision : "HEAD";
    g_autofree char *commit = g_strconcat(revision, "^{commit}", NULL);
    g_auto(RfsmResult) result = {0};
    /* rev-parse would take a leading dash for an option, and a caret for "not". */
    bool plain = !strchr("-^", revision[0]) && !strstr(revision, "..");
    RfsmTexts args = RFSM_STRINGS("rev-parse", commit, "--symbolic-full-name", revision, "--");
    if (plain && !rfsm_git_try(&(RfsmGit){.folder = project->root}, args, &result, err))
        return NULL;
    if (!plain || result.status != 0)
        return RFSM_NULL(fail_revision(project, revision, err));
    g_auto(GStrv) lines = g_strsplit(result.out->str, "\n", -1);
    if (ref) {
        const char *name = lines[1];
        *ref = g_str_has_prefix(name, "refs/heads/")     ? g_strdup(name + strlen("refs/heads/"))
               : g_str_has_prefix(name, "refs/remotes/") ? g_strdup(name + strlen("refs/remotes/"))
                                                         : NULL;
    }
    return g_strdup(lines[0]);
}

static bool check_no_pipe(const RfsmProject *project, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts names = rfsm_file_list(pool, project->root);
    return rfsm_intake_list(pool, project->root, names, true, err) != NULL;
}

GStrv rfsm_project_uncommitted(const RfsmProject *project, RfsmError **err)
{
    if (!project->git)
        return g_new0(char *, 1);
    RfsmTexts args =
        RFSM_STRINGS("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal");
    GStrv paths =
        rfsm_git_list(&(RfsmGit){project->root, .timeout_ms = STATUS_PATIENCE_MS}, args, NULL);
    /* The search for a pipe costs more than git does, so it is made only once git seems to hang. */
    if (!paths && check_no_pipe(project, err))
        paths = rfsm_git_list(&(RfsmGit){.folder = project->root}, args, err);
    if (!paths)
        return NULL;
    const size_t marks = strlen("XY ");
    for (char **path = paths; *path; path++)
        memmove(*path, *path + marks, strlen(*path) - marks + 1);
    qsort(paths, g_strv_length(paths), sizeof *paths, rfsm_text_compare);
    return paths;
}

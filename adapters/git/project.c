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

static bool read_layout(RfsmProject *project, const char *text, RfsmError **err)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if (g_strv_length(lines) != ANSWERS + 1 || !g_utf8_validate(text, -1, NULL))
        return rfsm_fail(err, RFSM_ERROR_GIT, "rename the folder, or update git to 2.31 or later",
                         "the path of this repository has a line break or is not UTF-8");
    if (strcmp(lines[FORMAT], "sha1") != 0)
        return rfsm_fail(err, RFSM_ERROR_GIT,
                         "copy the files to a folder with no git, and use --in-place there",
                         "%s names its objects by %s; rfsm can read only SHA-1 repositories",
                         lines[ROOT], lines[FORMAT]);
    project->git = true;
    project->root = g_strdup(lines[ROOT]);
    project->folder = g_strndup(lines[PREFIX], MAX(strlen(lines[PREFIX]), 1) - 1);
    project->git_dir = g_strdup(lines[GIT_DIR]);
    project->common_dir = g_strdup(lines[COMMON_DIR]);
    project->objects = g_strdup(lines[OBJECTS]);
    return true;
}

static bool find(RfsmProject *project, const char *folder, RfsmError **err)
{
    RfsmTexts args = RFSM_STRINGS("rev-parse", "--show-object-format", "--show-toplevel",
                                  "--show-prefix", "--path-format=absolute", "--git-dir",
                                  "--git-common-dir", "--git-path", "objects");
    g_auto(RfsmResult) result = {0};
    if (!rfsm_git_try(&(RfsmGit){.folder = folder}, args, &result, err))
        return false;
    if (result.status == 0)
        return read_layout(project, result.out->str, err);
    if (strstr(result.err->str, "must be run in a work tree"))
        return rfsm_fail(err, RFSM_ERROR_USAGE,
                         "go to a working folder; `git worktree add` makes one for a bare clone",
                         "%s is inside a repository's own data, not its working folder", folder);
    /* Any other failure, such as an owner whom git distrusts, must not pass for "no git". */
    if (!strstr(result.err->str, "not a git repository (or any"))
        return rfsm_git_fail(args, &result, err);
    if (!g_utf8_validate(folder, -1, NULL))
        return rfsm_fail(err, RFSM_ERROR_USAGE, "rename the folder",
                         "the path of this folder is not UTF-8");
    project->root = g_strdup(folder);
    project->folder = g_strdup("");
    return true;
}

RfsmProject *rfsm_project_find(const char *folder, RfsmError **err)
{
    g_autofree char *real = realpath(folder ? folder : ".", NULL);
    if (!real)
        return RFSM_NULL(
            rfsm_fail_errno(err, "cannot enter %s", folder ? folder : "the working folder"));
    g_autoptr(RfsmProject) project = g_new0(RfsmProject, 1);
    return find(project, real, err) ? g_steal_pointer(&project) : NULL;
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
    g_autoptr(GPtrArray) names = rfsm_file_list(project->root);
    g_ptr_array_add(names, NULL);
    return rfsm_intake_list(pool, project->root, (RfsmTexts)names->pdata, true, err) != NULL;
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

void rfsm_project_free(RfsmProject *project)
{
    if (!project)
        return;
    g_free(project->root);
    g_free(project->folder);
    g_free(project->git_dir);
    g_free(project->common_dir);
    g_free(project->objects);
    g_free(project);
}

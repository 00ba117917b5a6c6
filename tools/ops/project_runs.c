#include "tools/ops/project_runs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "adapters/git/git.h"
#include "adapters/sandbox/sandbox.h"
#include "states/workspace/workspace.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"

/* In a run's folder: where its repository was when it was last worked on. */
#define ROOT_FILE "root"

static char *list_path(const RfsmProject *project)
{
    return g_build_filename(project->common_dir, "rfsm-runs", NULL);
}

static char *recorded_root(const char *run)
{
    g_autofree char *path = rfsm_runs_file(run, ROOT_FILE);
    return rfsm_file_read(path, PATH_MAX, NULL, NULL);
}

static bool append(const RfsmProject *project, const GString *lines, RfsmError **err)
{
    g_autofree char *path = list_path(project);
    RFSM_AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return (fd >= 0 && write(fd, lines->str, lines->len) == (ssize_t)lines->len) ||
           rfsm_fail_errno(err, "cannot write %s", path);
}

/* Runs that 0.1.0 stored are in no list, and have no recorded root. They go to the repository that
 * has a worktree at their path. */
static GString *migrate(const RfsmProject *project)
{
    GString *lines = g_string_new(NULL);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autofree char *text = rfsm_git_text(&(RfsmGit){.folder = project->root},
                                          RFSM_STRINGS("worktree", "list", "--porcelain"), NULL);
    g_autofree char *all = g_strdup_printf("worktree %s\n%s", project->root, rfsm_or(text, ""));
    g_auto(GStrv) rows = g_strsplit(all, "\n", -1);
    for (char **row = rows; *row; row++) {
        if (!g_str_has_prefix(*row, "worktree ") || (row != rows && g_str_equal(*row, rows[0])))
            continue;
        RfsmQuery query = {.project = *row + strlen("worktree ")};
        RFSM_EACH (run, rfsm_runs_find(pool, &query, NULL))
            if (!rfsm_pool_text(pool, recorded_root(run)))
                g_string_append_printf(lines, "\n%s", run);
    }
    if (lines->len)
        append(project, lines, NULL);
    return lines;
}

/* Each id has a newline before it, so that a line which was cut short spoils no other. */
static char *read_list(const RfsmProject *project)
{
    g_autofree char *path = list_path(project);
    char *text = rfsm_file_read(path, G_MAXINT, NULL, NULL);
    return text ? text : g_string_free(migrate(project), false);
}

bool rfsm_project_runs_has(const RfsmProject *project, const char *run)
{
    g_autofree char *text = project && project->git ? read_list(project) : NULL;
    return text && strstr(text, run);
}

bool rfsm_project_runs_add(const RfsmProject *project, const char *run, RfsmError **err)
{
    g_autoptr(GString) line = g_string_append(g_string_new("\n"), run);
    g_autofree char *path = rfsm_runs_file(run, ROOT_FILE);
    return !project->git || (rfsm_file_write(path, project->root, -1, 0600, err) &&
                             (rfsm_project_runs_has(project, run) || append(project, line, err)));
}

char *rfsm_project_runs_narrow(const RfsmProject *project, RfsmQuery *query)
{
    if (!project->git) {
        query->project = project->root;
        return NULL;
    }
    char *among = read_list(project);
    query->among = among;
    return among;
}

const RfsmProject *rfsm_project_runs_here(void)
{
    static RfsmPool *lasting;
    static const RfsmProject *here;
    if (g_once_init_enter(&lasting)) {
        RfsmPool *pool = rfsm_pool_new();
        here = rfsm_project_find(pool, NULL, NULL);
        g_once_init_leave(&lasting, pool);
    }
    return here;
}

static void set_root(RfsmHistory *history, const char *root)
{
    RfsmPlan *plan = RFSM_COPY(history->pool, RfsmPlan, history->plan);
    plan->project.root = rfsm_pool_printf(history->pool, "%s", root);
    history->plan = plan;
}

static bool move_here(RfsmHistory *history, const RfsmProject *here, RfsmError **err)
{
    g_autoptr(RfsmStore) store = rfsm_store_open(here, err);
    if (!store || !rfsm_store_share(history->plan->project.root, here->root, err))
        return false;
    set_root(history, here->root);
    return true;
}

static bool has_base(const RfsmProject *project, const RfsmHistory *history)
{
    g_autofree char *commit = rfsm_project_resolve(project, history->plan->base.commit, NULL, NULL);
    return commit != NULL;
}

/* A packed run that this machine works on has a plan of its own for that. */
static bool can_move(const RfsmHistory *history)
{
    g_autofree char *local = rfsm_runs_file(history->run, RFSM_LOCAL_PLAN);
    return history->plan->project.git && !g_file_test(local, G_FILE_TEST_EXISTS);
}

bool rfsm_project_runs_locate(RfsmHistory *history, RfsmError **err)
{
    if (!can_move(history))
        return true;
    g_autofree char *recorded = recorded_root(history->run);
    if (recorded)
        set_root(history, recorded);
    const char *root = history->plan->project.root;
    /* Most commands are given at the root, and need not ask git. */
    g_autofree char *working = g_get_current_dir();
    const RfsmProject *here = g_str_equal(working, root) ? NULL : rfsm_project_runs_here();
    if (!here || !here->git || g_str_equal(here->root, root))
        return true;
    bool listed = rfsm_project_runs_has(here, history->run);
    if (!g_file_test(root, G_FILE_TEST_IS_DIR))
        return !(listed || has_base(here, history)) || move_here(history, here, err);
    const RfsmProject *there = listed ? rfsm_project_find(history->pool, root, NULL) : NULL;
    bool worktree =
        there && g_str_equal(there->root, root) && rfsm_same(there->common_dir, here->common_dir);
    return !listed || worktree || move_here(history, here, err);
}

bool rfsm_project_runs_bring(RfsmHistory *history, RfsmError **err)
{
    const RfsmProject *here = rfsm_project_runs_here();
    bool git = history->plan->project.git;
    if (!here || (git ? !here->git : rfsm_path_is_within(here->root, history->plan->project.root)))
        return true;
    if (git && (rfsm_project_runs_has(here, history->run) || has_base(here, history)))
        return move_here(history, here, err);
    return rfsm_fail(err, RFSM_ERROR_USAGE, "go to its own folder",
                     "run %s belongs to another project, which was at %s", history->run,
                     history->plan->project.root);
}

/* Where the run's checkouts were made, and where its store is. g_free it. */
static char *home_of(const RfsmHistory *history)
{
    char *recorded = recorded_root(history->run);
    return recorded ? recorded : g_strdup(history->sealed_plan->project.root);
}

bool rfsm_project_runs_share(const RfsmHistory *history, RfsmError **err)
{
    g_autofree char *home = home_of(history);
    return !can_move(history) || rfsm_store_share(history->plan->project.root, home, err);
}

bool rfsm_project_runs_settle(const RfsmHistory *history, RfsmError **err)
{
    g_autofree char *home = home_of(history);
    g_autofree char *folder = rfsm_runs_folder(history->run);
    if (!can_move(history) || g_str_equal(home, history->plan->project.root))
        return true;
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(history->plan, err);
    bool saved = store && rfsm_workspace_save(history->plan, folder, err);
    return rfsm_project_runs_share(history, err) && saved && rfsm_workspace_discard(folder, err) &&
           rfsm_project_runs_add(rfsm_store_project(store), history->run, err);
}

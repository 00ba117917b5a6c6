#pragma once
/* A folder of files and an index of our own. git converts the files as the user's repository would
 * (filters, line endings, ignore rules), but writes objects to the store alone, and never reads a
 * .git inside the folder. */

#include <sys/stat.h>

#include "adapters/git/diff.h"
#include "adapters/git/git.h"
#include "adapters/git/intake.h"

typedef struct RfsmFiles {
    RfsmStore *store;
    const char *folder;
    char *index; /* nothing else may use it meanwhile */
    bool users;  /* the user's own folder, and not a checkout of ours */
} RfsmFiles;

/* Runs git on the files, and fails on a non-zero status. `input` and `result` may be NULL. */
bool rfsm_files_git(const RfsmFiles *files, const char *const *args, const GString *input,
                    RfsmResult *result, RfsmError **err);

/* Puts the new side of each RfsmChange in the index, so that git will read its file afresh. */
bool rfsm_files_enter(const RfsmFiles *files, const GPtrArray *changes, RfsmError **err);

/* Stores these files, a NUL after each, and enters them in the index. What git passes over is
 * appended to `problems` (or NULL) as text. */
bool rfsm_files_add(const RfsmFiles *files, const GString *paths, GPtrArray *problems,
                    RfsmError **err);

/* Waits for the file system's clock to tick, so that no later edit can have a time that the index
 * holds. Surveys rely on this after each change to the index. */
bool rfsm_files_settle(const RfsmFiles *files, RfsmError **err);

/* The index as a tree; g_free the id. */
char *rfsm_files_tree(const RfsmFiles *files, RfsmError **err);

/* How the folder differs from the index, by the times that the kernel keeps, to the nanosecond. */
typedef struct RfsmSurvey {
    GPtrArray *touched;    /* paths of tracked files that may have changed */
    GPtrArray *disguised;  /* those of them that git would take for unchanged, as RfsmChange */
    GPtrArray *missing;    /* as RfsmChange, with no new side */
    GPtrArray *untracked;  /* paths of the topmost such files and folders, ignored ones too */
    GPtrArray *submodules; /* as RfsmChange */
} RfsmSurvey;

/* Claims an untracked file, or a folder, which is then searched in turn. */
typedef bool (*RfsmClaim)(const char *path, const struct stat *status, void *user);

/* `claim` may be NULL. */
bool rfsm_files_survey(const RfsmFiles *files, RfsmClaim claim, void *user, RfsmSurvey *survey,
                       RfsmError **err);
void rfsm_survey_clear(RfsmSurvey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmSurvey, rfsm_survey_clear)

/* Brings the index up to date with a survey, and gives its tree; g_free the id. The files of a
 * nested repository count as ordinary ones. */
char *rfsm_files_snapshot(const RfsmFiles *files, const RfsmSurvey *survey,
                          const RfsmIntake *intake, RfsmError **err);

/* The user's own folder, with a new and empty index, which rfsm_files_clear() removes. */
bool rfsm_files_init_users(RfsmFiles *files, RfsmStore *store, RfsmError **err);
void rfsm_files_clear(RfsmFiles *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmFiles, rfsm_files_clear)

/* git-lfs downloads nothing for this checkout any more. It lasts, as git-lfs reads the index too.
 */
bool rfsm_files_go_offline(const RfsmFiles *files, RfsmError **err);

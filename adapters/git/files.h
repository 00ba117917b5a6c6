#pragma once
/* A folder of files and an index of our own. git converts the files as the user's repository would
 * (filters, line endings, ignore rules), but writes objects to the store alone, and never reads a
 * .git inside the folder. */

#include <sys/stat.h>

#include "adapters/git/diff.h"
#include "adapters/git/git.h"
#include "adapters/git/intake.h"

typedef struct RfsmFiles {
    RfsmPool *pool; /* holds all that the functions below give, but for tree ids */
    RfsmStore *store;
    const char *folder;
    const char *index; /* nothing else may use it meanwhile */
    bool users;        /* the user's own folder, and not a checkout of ours */
    bool busy; /* ours, but a program is at work in it: no mode is mended, no pipe removed */
} RfsmFiles;

/* The user's own folder, with a new and empty index. */
const RfsmFiles *rfsm_files_of_user(RfsmPool *pool, RfsmStore *store, RfsmError **err);

/* A path in the store. Whatever is put there is removed with the pool. */
const char *rfsm_files_scratch(const RfsmFiles *files, const char *name);

/* Runs git on the files, and fails on a non-zero status. `input` may be NULL. rfsm_files_list()
 * splits the output at each NUL. */
const RfsmResult *rfsm_files_git(const RfsmFiles *files, RfsmTexts args, const GString *input,
                                 RfsmError **err);
RfsmTexts rfsm_files_list(const RfsmFiles *files, RfsmTexts args, const GString *input,
                          RfsmError **err);

/* Puts the new side of each RfsmChange in the index, so that git will read its file afresh. */
bool rfsm_files_enter(const RfsmFiles *files, RfsmDiff changes, RfsmError **err);

/* Stores these files and enters them in the index. What git passes over goes to `problems`. */
bool rfsm_files_add(const RfsmFiles *files, RfsmTexts paths, GPtrArray *problems, RfsmError **err);

/* Waits for the file system's clock to tick, so that no later edit can have a time that the index
 * holds. Surveys rely on this after each change to the index. */
bool rfsm_files_settle(const RfsmFiles *files, RfsmError **err);

/* The index as a tree; g_free the id. */
char *rfsm_files_tree(const RfsmFiles *files, RfsmError **err);

typedef struct RfsmSubmodule {
    const char *key; /* its path */
    const char *commit;
} RfsmSubmodule;
typedef const RfsmSubmodule *const *RfsmSubmodules;

enum { RFSM_FOLDER_MODE = 0755 };

/* How the folder differs from the index, by the times that the kernel keeps, to the nanosecond. */
typedef struct RfsmSurvey {
    RfsmTexts touched;   /* tracked files that may have changed */
    RfsmTexts untracked; /* the topmost such files and folders, ignored ones too */
    /* The touched files that git would take for unchanged, and with no new side the
     * missing ones. */
    RfsmDiff stale;
    RfsmSubmodules submodules;
    const char *tree; /* the index's, if no tracked file was touched; not looked up with a claim */
    RfsmTexts odd;    /* folders of tracked files whose mode is not RFSM_FOLDER_MODE */
} RfsmSurvey;

/* Claims an untracked file, or a folder, which is then searched in turn. */
typedef bool (*RfsmClaim)(const char *path, const struct stat *status, void *user);

/* `claim` may be NULL. */
RfsmSurvey *rfsm_files_survey(const RfsmFiles *files, RfsmClaim claim, void *user, RfsmError **err);

/* Brings the index up to date with a survey, and gives its tree; g_free the id. The files of a
 * nested repository count as ordinary ones. */
char *rfsm_files_snapshot(const RfsmFiles *files, const RfsmSurvey *survey,
                          const RfsmIntake *intake, RfsmError **err);

/* git-lfs downloads nothing for this checkout any more. It lasts, as git-lfs reads the index too.
 */
bool rfsm_files_go_offline(const RfsmFiles *files, RfsmError **err);
bool rfsm_files_are_offline(const RfsmFiles *files);

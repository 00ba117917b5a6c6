#include "tools/cli/cli.h"
#include "tools/ops/runs.h"

static char *restored;

/* A file in `folder` (NULL for the usual one), named for this moment. g_free the path. */
static char *dated(const char *folder, const char *format, RfsmError **err)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *name = g_date_time_format(now, format);
    g_autofree char *usual = g_build_filename(rfsm_state_folder(), "backups", NULL);
    if (!folder && !rfsm_file_make_folder(usual, err))
        return NULL;
    return g_build_filename(folder ? folder : usual, name, NULL);
}

static bool back_up(const char *given, cJSON *result, RfsmError **err)
{
    RfsmJournal *journal = rfsm_runs_journal(err);
    if (!journal)
        return false;
    g_autofree char *path = given && !g_file_test(given, G_FILE_TEST_IS_DIR)
                                ? g_strdup(given)
                                : dated(given, "journal-%Y%m%d-%H%M%S.db", err);
    g_autofree char *absolute = path ? g_canonicalize_filename(path, NULL) : NULL;
    if (!absolute || !rfsm_journal_backup(journal, absolute, err))
        return false;
    rfsm_json_put_text(result, "path", absolute);
    if (!rfsm_cli_wants_json())
        rfsm_cli_print("%s\n", absolute);
    return true;
}

static bool restore(cJSON *result, RfsmError **err)
{
    g_autofree char *backup = g_canonicalize_filename(restored, NULL);
    g_autofree char *aside = dated(NULL, "replaced-%Y%m%d-%H%M%S-%f.db", err);
    if (!aside || !rfsm_runs_restore(backup, aside, err))
        return false;
    bool kept = g_file_test(aside, G_FILE_TEST_EXISTS);
    rfsm_json_put_text(result, "path", backup);
    rfsm_json_put_text(result, "replaced", kept ? aside : NULL);
    rfsm_cli_say("The journal is now that of %s.", backup);
    if (kept)
        rfsm_cli_say("The one that it replaced is kept as %s.", aside);
    return true;
}

static RfsmExit run(char **args, RfsmError **err)
{
    if (restored && args[0]) {
        rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "--restore takes one file, and no other argument");
        return RFSM_EXIT_BAD_INPUT;
    }
    g_autoptr(cJSON) result = cJSON_CreateObject();
    if (!(restored ? restore(result, err) : back_up(args[0], result, err)))
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(result);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_backup = {
    .name = "backup",
    .group = RFSM_GROUP_TAKE,
    .usage = "[FILE | FOLDER] | --restore FILE",
    .summary = "Copy the journal, even while runs write to it.",
    .details = "It never overwrites a file. Put a copy back with --restore, and not by hand: the\n"
               "journal's write-ahead log would damage it.",
    .max_args = 1,
    .options =
        (const GOptionEntry[]){
            {"restore", 0, 0, G_OPTION_ARG_FILENAME, &restored,
             "Replace the journal with this copy, and keep the old one", "FILE"},
            {0},
        },
    .run = run,
};

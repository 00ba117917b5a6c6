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
    return g_build_filename(rfsm_or(folder, usual), name, NULL);
}

static bool back_up(const char *given, RfsmError **err)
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
    rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("path", absolute)), "%s\n", absolute);
    return true;
}

static bool restore(RfsmError **err)
{
    g_autofree char *backup = g_canonicalize_filename(restored, NULL);
    g_autofree char *aside = dated(NULL, "replaced-%Y%m%d-%H%M%S-%f.db", err);
    if (!aside || !rfsm_runs_restore(backup, aside, err))
        return false;
    bool kept = g_file_test(aside, G_FILE_TEST_EXISTS);
    rfsm_cli_say("The journal is now that of %s.", backup);
    if (kept)
        rfsm_cli_say("The one that it replaced is kept as %s.", aside);
    rfsm_cli_offer_json(
        rfsm_cli_object(RFSM_STRINGS("path", backup, "replaced", kept ? aside : NULL)));
    return true;
}

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args, RfsmError **err)
{
    if (restored && args[0])
        return rfsm_cli_misuse(err, NULL, "--restore takes one file, and no other argument");
    bool done = restored ? restore(err) : back_up(args[0], err);
    return done ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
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
        RFSM_OPTIONS(RFSM_OPTION("restore", 0, FILENAME, &restored, "FILE",
                                 "Replace the journal with this copy, and keep the old one")),
    .run = run,
};

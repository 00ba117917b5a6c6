#include "tools/cli/cli.h"
#include "tools/ops/runs.h"

static RfsmExit run(char **args, RfsmError **err)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *name = g_date_time_format(now, "journal-%Y%m%d-%H%M%S.db");
    g_autofree char *usual = g_build_filename(rfsm_state_folder(), "backups", NULL);
    const char *given = args[0] ? args[0] : usual;
    RfsmJournal *journal = rfsm_runs_journal(err);
    if (!journal || (!args[0] && !rfsm_file_make_folder(usual, err)))
        return RFSM_EXIT_BAD_INPUT;
    g_autofree char *path =
        g_build_filename(given, g_file_test(given, G_FILE_TEST_IS_DIR) ? name : NULL, NULL);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (!rfsm_journal_backup(journal, absolute, err))
        return RFSM_EXIT_BAD_INPUT;

    g_autoptr(cJSON) json = cJSON_CreateObject();
    rfsm_json_put_text(json, "path", absolute);
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(json);
    else
        rfsm_cli_print("%s\n", absolute);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_backup = {
    .name = "backup",
    .group = RFSM_GROUP_TAKE,
    .usage = "[FILE | FOLDER]",
    .summary = "Copy the journal, even while runs write to it.",
    .details = "It never overwrites a file. To restore one, put it in place of journal.db in the\n"
               "state folder while nothing is running.",
    .max_args = 1,
    .run = run,
};

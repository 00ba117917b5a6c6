#include "engine/base/glob.h"
#include "states/plan/folders.h"
#include "states/warm/doubt.h"
#include "states/warm/outputs.h"

/* Tools ask for files by name, and mostly in these places. */
static bool may_be_asked_for(const RfsmDrift *drift, const RfsmPlanCommand *command,
                             RfsmReads *reads, const RfsmChange *change)
{
    if (rfsm_glob_match_list(rfsm_outputs()->prose, change->path))
        return false;
    const char *folder = RFSM_LAST(rfsm_drift_folders(drift, change));
    g_autofree char *start =
        g_strconcat(rfsm_folder_of(command, rfsm_or(drift->plan->project.folder, "")), "/", NULL);
    if (g_str_equal(folder, "./") || g_str_equal(folder, start) ||
        rfsm_glob_match(".*", change->path))
        return true;
    RFSM_READS_EACH (other, read, reads)
        if (!g_str_has_suffix(other, "/") && rfsm_reads_is_in(other, folder))
            return true;
    return false;
}

/* Whatever looks at a commit, or asks git for the files, opens one of these. */
static bool has_read_history(RfsmReads *reads)
{
    return rfsm_reads_of(reads, ".git/objects/info/alternates").count ||
           rfsm_reads_of(reads, ".git/index").count;
}

const char *rfsm_doubt_setup(const RfsmDrift *drift, const RfsmPlanCommand *command,
                             RfsmReads *reads, bool guess)
{
    if (command->inputs)
        return rfsm_drift_matching(drift, command->inputs);
    const char *path = reads ? rfsm_drift_unseen(drift) : ".";
    if (!path && guess && has_read_history(reads))
        return ".git";
    RFSM_EACH (change, path ? NULL : drift->changes) {
        if (g_hash_table_contains(reads, change->path))
            return change->path;
        if (!rfsm_change_comes_or_goes(change))
            continue;
        RFSM_EACH (folder, rfsm_drift_folders(drift, change))
            if (rfsm_reads_of(reads, folder).count)
                return change->path;
        if (rfsm_reads_wrote_over(reads, change->path) ||
            rfsm_glob_match_list(drift->plan->manifests, change->path) ||
            (guess && may_be_asked_for(drift, command, reads, change)))
            return change->path;
    }
    return path || !guess
               ? path
               : rfsm_drift_named(drift, (const RfsmPlanCommand *[]){command, NULL}, reads);
}

#include "tools/cli/patience.h"

#include "engine/base/text.h"
#include "tools/ops/patience.h"

RfsmMaybeInt rfsm_cli_patience;

bool rfsm_cli_give_patience(RfsmTexts runs, RfsmError **err)
{
    RFSM_EACH (run, runs)
        if (!rfsm_patience_set(run, rfsm_cli_patience, err))
            return false;
    return true;
}

gboolean rfsm_cli_read_patience(const char *name, const char *value, void *user G_GNUC_UNUSED,
                                GError **error)
{
    rfsm_cli_patience.known = rfsm_duration_parse(value, &rfsm_cli_patience.value);
    if (!rfsm_cli_patience.known)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "%s takes a time such as 8h, or 0s for none", name);
    return rfsm_cli_patience.known;
}

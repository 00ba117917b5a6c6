#include "adapters/forge/settings.h"

const RfsmField RFSM_TABLE(RfsmForgeSettings)[] = {
    RFSM_KEY(RfsmForgeSettings, kind, TEXT, "Its software: gitlab, github or gitea."),
    RFSM_KEY(RfsmForgeSettings, url, TEXT, "The address of its web pages."),
    RFSM_OPTIONAL(RfsmForgeSettings, api_url, TEXT,
                  "The address of its API, if that is not in the usual place."),
    RFSM_OPTIONAL(RfsmForgeSettings, ssh_host, TEXT,
                  "The host or alias in its SSH remotes, if not that of `url`."),
    RFSM_OPTIONAL(RfsmForgeSettings, token_env, TEXT,
                  "The environment variable that holds its API token."),
    RFSM_OPTIONAL(RfsmForgeSettings, token_command, TEXTS,
                  "A program and arguments that print the token."),
    RFSM_OPTIONAL(RfsmForgeSettings, projects, TEXTS,
                  "The only projects that rfsm may reach, as group/name or group/*."),
    RFSM_OPTIONAL(RfsmForgeSettings, ca_bundle, TEXT,
                  "The absolute path of a PEM file with its root certificates."),
    RFSM_OPTIONAL(RfsmForgeSettings, attest, BOOL,
                  "Push the run's signed attestation along with its branch."),
    RFSM_OPTIONAL(RfsmForgeSettings, ignore_checks, BOOL,
                  "On GitHub, leave out the checks of apps other than Actions."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmMergeRequest)[] = {
    RFSM_OPTIONAL(RfsmMergeRequest, target_branch, TEXT,
                  "The branch to merge into. By default, the run's base."),
    RFSM_OPTIONAL(RfsmMergeRequest, title_prefix, TEXT, "Text to put before the order's title."),
    RFSM_OPTIONAL(RfsmMergeRequest, draft, BOOL, "Open the request as a draft."),
    RFSM_OPTIONAL(RfsmMergeRequest, remote, TEXT,
                  "The git remote to push to. By default, the one that git would use."),
    {0},
};

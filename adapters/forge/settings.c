#include "adapters/forge/settings.h"

const RfsmField rfsm_forge_fields[] = {
    {"kind", RFSM_TYPE_TEXT, "Its software: gitlab, github or gitea.", .required = true},
    {"url", RFSM_TYPE_TEXT, "The address of its web pages.", .required = true},
    {"api_url", RFSM_TYPE_TEXT, "The address of its API, if that is not in the usual place."},
    {"ssh_host", RFSM_TYPE_TEXT, "The host or alias in its SSH remotes, if not that of `url`."},
    {"token_env", RFSM_TYPE_TEXT, "The environment variable that holds its API token."},
    {"token_command", RFSM_TYPE_LIST, "A program and arguments that print the token.",
     .item = &rfsm_field_text},
    {"projects", RFSM_TYPE_LIST, "The only projects that rfsm may reach, as group/name or group/*.",
     .item = &rfsm_field_text},
    {"ca_bundle", RFSM_TYPE_TEXT, "The absolute path of a PEM file with its root certificates."},
    {"attest", RFSM_TYPE_BOOL, "Push the run's signed attestation along with its branch."},
    {0},
};

const RfsmField rfsm_merge_request_fields[] = {
    {"target_branch", RFSM_TYPE_TEXT, "The branch to merge into. By default, the run's base."},
    {"title_prefix", RFSM_TYPE_TEXT, "Text to put before the order's title."},
    {"draft", RFSM_TYPE_BOOL, "Open the request as a draft."},
    {"remote", RFSM_TYPE_TEXT,
     "The git remote to push to. By default, the one that git would use."},
    {0},
};

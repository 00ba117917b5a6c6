#include "states/actions/catalog.h"

extern const RfsmAction rfsm_action_approve;
extern const RfsmAction rfsm_action_ask;
extern const RfsmAction rfsm_action_authorize;
extern const RfsmAction rfsm_action_await_ci;
extern const RfsmAction rfsm_action_command;
extern const RfsmAction rfsm_action_confirm;
extern const RfsmAction rfsm_action_deliver;
extern const RfsmAction rfsm_action_inherit;
extern const RfsmAction rfsm_action_inspect;
extern const RfsmAction rfsm_action_prepare;
extern const RfsmAction rfsm_action_preview;
extern const RfsmAction rfsm_action_probe;
extern const RfsmAction rfsm_action_publish;
extern const RfsmAction rfsm_action_review;
extern const RfsmAction rfsm_action_test;
extern const RfsmAction rfsm_action_write;

const RfsmAction *const rfsm_catalog[] = {
    /* clang-format off */
    &rfsm_action_approve,
    &rfsm_action_ask,
    &rfsm_action_authorize,
    &rfsm_action_await_ci,
    &rfsm_action_command,
    &rfsm_action_confirm,
    &rfsm_action_deliver,
    &rfsm_action_inherit,
    &rfsm_action_inspect,
    &rfsm_action_prepare,
    &rfsm_action_preview,
    &rfsm_action_probe,
    &rfsm_action_publish,
    &rfsm_action_review,
    &rfsm_action_test,
    &rfsm_action_write,
    NULL,
    /* clang-format on */
};

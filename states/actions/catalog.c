#include "states/actions/catalog.h"

#define ACTIONS(X)                                                                                 \
    X(approve)                                                                                     \
    X(ask)                                                                                         \
    X(authorize)                                                                                   \
    X(await_ci)                                                                                    \
    X(best)                                                                                        \
    X(command)                                                                                     \
    X(comment)                                                                                     \
    X(confirm)                                                                                     \
    X(deliver)                                                                                     \
    X(each)                                                                                        \
    X(hand_over)                                                                                   \
    X(inherit)                                                                                     \
    X(inspect)                                                                                     \
    X(merge)                                                                                       \
    X(prepare)                                                                                     \
    X(preview)                                                                                     \
    X(probe)                                                                                       \
    X(publish)                                                                                     \
    X(review)                                                                                      \
    X(test)                                                                                        \
    X(write)

#define DECLARE(name) extern const RfsmAction rfsm_action_##name;
#define LIST(name) &rfsm_action_##name,

ACTIONS(DECLARE)
const RfsmAction *const rfsm_catalog[] = {ACTIONS(LIST) NULL};

const RfsmVocabulary rfsm_vocabulary = {rfsm_catalog, RFSM_FORM(RfsmPlan), rfsm_note_kinds,
                                        rfsm_record_fold};

#include "adapters/network/passage.h"

const RfsmField RFSM_TABLE(RfsmContacts)[] = {
    RFSM_OPTIONAL(RfsmContacts, reached, TEXTS,
                  "The hosts that it connected to, with their ports."),
    RFSM_OPTIONAL(RfsmContacts, refused, TEXTS, "Those that the sandbox kept it from."),
    {0},
};

const RfsmContacts *rfsm_passage_contacts(RfsmPool *pool, const RfsmPassage *passage)
{
    return passage && (passage->contacts.reached || passage->contacts.refused)
               ? RFSM_CLONE(pool, RfsmContacts, &passage->contacts)
               : NULL;
}

#pragma once
/* Which hosts the programs of a sandbox may reach, and which they have tried. Hosts and patterns
 * are texts, as in hosts.h. */

#include "engine/base/table.h"

enum { RFSM_PASSAGE_RECORD = 500 };

/* Each host once, and no more than RFSM_PASSAGE_RECORD in a list. */
typedef struct RfsmContacts {
    RfsmTexts reached, refused;
} RfsmContacts;
extern const RfsmField RFSM_TABLE(RfsmContacts)[];

typedef struct RfsmPassage {
    RfsmPool *pool;
    RfsmTexts named;   /* a pattern with no `*` holds whatever the host's address is */
    RfsmTexts public;  /* these, and all that a `*` matches, must be at a public address */
    RfsmTexts proxies; /* HTTP proxies that settings name. Through one, the same rules hold */

    /* Optional: more for `public`, which take time to find. Asked once, before a web host is
     * refused, on any thread. It should give up once another thread has set *stop. */
    RfsmTexts (*ask)(void *user, const int *stop);
    void *user;

    RfsmContacts contacts;
} RfsmPassage;

/* A copy of its contacts, for a note; NULL if there are none, or no passage. */
const RfsmContacts *rfsm_passage_contacts(RfsmPool *pool, const RfsmPassage *passage);

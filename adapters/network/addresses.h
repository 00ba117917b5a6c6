#pragma once
/* IP addresses, as text, and what this machine knows about them. */

#include "engine/base/pool.h"

/* An address in its usual spelling, or NULL if `text` is none. g_free it. */
char *rfsm_address_normalise(const char *text);

/* Whether it lies in a range such as 10.0.0.0/8. False if either is something else. */
bool rfsm_address_is_in(const char *address, const char *range);

/* Whether it is on the internet: not on a private network, a link or this machine. */
bool rfsm_address_is_public(const char *address);

/* The addresses of a name. None if it has none, once `patience_ms` have passed, or once another
 * thread has set *stop. */
RfsmTexts rfsm_address_resolve(RfsmPool *pool, const char *name, int patience_ms, const int *stop);

/* The TCP ports on which this machine listens, as the kernel lists them. */
RfsmTexts rfsm_address_listening(RfsmPool *pool);

/* This machine's name, and the first few that /etc/hosts gives its loopback. */
RfsmTexts rfsm_address_aliases(RfsmPool *pool);

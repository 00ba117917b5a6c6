#pragma once
/* A copy of a settings file with only the settings that are known to be no credential. */

#include "engine/base/pool.h"

/* Each gives the copy, or NULL if it does not understand all of `text`; g_free it. A setting stays
 * if `keep` matches its name: the keys that lead to it, joined by dots. Comments never stay. */
typedef char *RfsmRedact(const char *text, const GRegex *keep);
RfsmRedact rfsm_redact_ini, rfsm_redact_toml, rfsm_redact_yaml, rfsm_redact_json, rfsm_redact_xml;

/* For Gradle's scripts, which have no keys. Their `credentials` go, and the rest may hold no text
 * but addresses and repositories' names. */
RfsmRedact rfsm_redact_gradle;

/* `text` without the login of any address in it. g_free it. */
char *rfsm_redact_logins(const char *text);

/* Whether a value has a login, or an option or a query that looks like a credential. */
bool rfsm_redact_is_private(const char *value);

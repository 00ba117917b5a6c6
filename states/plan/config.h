#pragma once
/* The format of a repository's own rules, .rfsm/config.yaml, and the parts of it that the user's
 * policy and an order's front matter share. */

#include "engine/base/fields.h"

#define RFSM_CONFIG_PATH ".rfsm/config.yaml"

enum { RFSM_CONFIG_MAX_BYTES = 1 << 20, RFSM_CONFIG_MAX_ROUNDS = 1000 };

extern const RfsmField rfsm_config_field;

extern const RfsmField rfsm_budget_fields[];

/* The config as checked JSON, with its commands as rfsm_config_command() gives them. */
cJSON *rfsm_config_parse(const char *text, const char *name, RfsmError **err);

/* A command as {name, run, argv, required}, with `timeout` and `network` if it states them.
 * `value` is a shell string, an argv list, or a map with one of those as `run`. NULL if it is
 * empty. */
cJSON *rfsm_config_command(const cJSON *value);

/* One word as it would be typed at a shell, in quotes only if it needs them. g_free it. */
char *rfsm_config_quote(const char *word);

/* Refuses patterns in the list at `key` that are mistyped, and so would silently match nothing. */
bool rfsm_config_check_globs(const RfsmDocument *document, const char *key, RfsmError **err);

/* Refuses a `version` that this build does not know, before any other key can be misread. */
RfsmDocument *rfsm_config_parse_versioned(const RfsmField *field, const char *text,
                                          const char *name, RfsmError **err);

/* An embedded YAML file of states/plan/data. The caller owns it. */
cJSON *rfsm_config_table(const char *name);

/* The list at `key`, made if it is missing; and copies of `items` added to it, but for repeats. */
cJSON *rfsm_config_list(cJSON *object, const char *key);
void rfsm_config_extend(cJSON *object, const char *key, const cJSON *items);

/* Adds a line to the object's `notices`. */
void rfsm_config_notice(cJSON *object, const char *format, ...) G_GNUC_PRINTF(2, 3);

#pragma once
/* Gathering a repository's rules from its own config and from the files of the older tools. */

#include "states/plan/basis.h"
#include "states/plan/config.h"

/* Reads the rule files at the base that `basis` has now. */
RfsmRules *rfsm_rules_read(RfsmPool *pool, RfsmBasis *basis, RfsmError **err);

/* Chooses the base (`revision`, else the one that the rules at HEAD name, else HEAD) and reads the
 * rules there. */
RfsmRules *rfsm_rules_at(RfsmPool *pool, RfsmBasis *basis, const char *revision, RfsmError **err);

/* Settles `folder`, `setup`, `tests` and `manifests`. `tests` replaces the configured ones, unless
 * it is NULL; what is not named is detected, for the projects in the order's `scope`. */
bool rfsm_rules_settle(RfsmPool *pool, RfsmRules *rules, RfsmBasis *basis, RfsmTexts tests,
                       RfsmTexts scope, RfsmError **err);

/* These add the files of the older tools, if they are there. */
bool rfsm_rules_add_reasonfirst(RfsmPool *pool, RfsmRules *rules, RfsmBasis *basis,
                                RfsmError **err);
bool rfsm_rules_add_bridge(RfsmPool *pool, RfsmRules *rules, RfsmBasis *basis, RfsmError **err);

/* Checks the rule file at `path` against `fields`. *document is NULL if there is no such file. */
bool rfsm_rules_load(RfsmPool *pool, RfsmBasis *basis, const char *path, const RfsmField *fields,
                     const RfsmDocument **document, RfsmError **err);

/* The list of text at `path` in one, or NULL. */
RfsmTexts rfsm_rules_texts(RfsmPool *pool, const cJSON *object, const char *path);

/* A nested map in the tables of those files. */
#define RFSM_GROUP(name, ...)                                                                      \
    {                                                                                              \
        name, RFSM_TYPE_OBJECT, .fields = RFSM_FIELDS(__VA_ARGS__)                                 \
    }

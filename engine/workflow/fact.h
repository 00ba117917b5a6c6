#pragma once
/* The facts that one workflow knows. Bools, enums and integers are all numbers here: an enum's is
 * its place among `values`. */

#include "engine/base/table.h"

/* JSON holds every integer up to this exactly. */
#define RFSM_FACT_MAX INT64_C(9007199254740991)

typedef struct RfsmValue {
    bool present;
    int64_t number;
} RfsmValue;

typedef struct RfsmFact {
    int id;           /* its place in the table */
    const char *name; /* "tests.status", or a whole call of touches() */
    RfsmType type;
    RfsmTexts values; /* ENUM */
    int64_t min, max;
    bool evidence;    /* erased with the candidate */
    const char *glob; /* for touches(): it is true if this matches a path of the table's list */
    bool hidden;      /* no step reports it, and no template can name it */
    RfsmValue given;  /* before the first move, but for the rounds */
} RfsmFact;

typedef struct RfsmFactTable {
    RfsmPool *pool; /* owns the facts, and the guards that read them */
    GHashTable *by_name, *prefixes;
    const RfsmFact *const *all;
    int count;
    const RfsmFact *paths; /* the LIST fact of the actions' own, or NULL */
} RfsmFactTable;

RfsmFactTable rfsm_facts_new(RfsmPool *pool);

/* Adds the fact `prefix`.`field->name`, or checks that it agrees. Borrows from both. */
RfsmFact *rfsm_facts_declare(RfsmFactTable *table, const char *prefix, const RfsmField *field,
                             bool evidence, RfsmError **err);

/* The fact behind touches(`glob`), which it borrows. The table must have `paths`. */
const RfsmFact *rfsm_facts_touches(RfsmFactTable *table, const char *glob, RfsmError **err);

/* A hidden bool, in which the prover keeps whether a step with `when` is to run. */
const RfsmFact *rfsm_facts_switch(RfsmFactTable *table, RfsmError **err);

/* A stand-in, of the type ANY, for a fact that nothing here reports. */
const RfsmFact *rfsm_facts_unknown(RfsmFactTable *table, const char *name, RfsmError **err);

const RfsmFact *rfsm_facts_find(const RfsmFactTable *table, const char *name);

/* A hint that names the fact nearest to `name`. g_free it. */
char *rfsm_facts_suggest(const RfsmFactTable *table, const char *name);

/* Checks a reported value against the fact's type, and gives its number (0 for text and lists). */
bool rfsm_fact_number(const RfsmFact *fact, const cJSON *value, int64_t *number, RfsmError **err);

/* The way back. Text and lists come out empty. */
cJSON *rfsm_fact_json(const RfsmFact *fact, int64_t number);

/* A fact as a template shows it. `value` is NULL if it is absent. g_free it. */
char *rfsm_fact_text(const cJSON *value);

/* Whether `text` can name a state, a step, an output or an enum value. */
bool rfsm_is_word(const char *text);
#define RFSM_WORD_HINT "use up to 64 letters, digits, '_' and '-', starting with a letter"

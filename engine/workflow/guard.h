#pragma once
/* Guards, compiled to a chain of comparisons. Each names the one to make next, so `and`, `or` and
 * `not` leave no trace, and the machine and the prover walk the same chain. */

#include "engine/workflow/fact.h"

enum { RFSM_GUARD_MAX_BYTES = 64 << 10, RFSM_GUARD_MAX_DEPTH = 64 };

/* How the left side of a comparison stands to the right. */
typedef enum RfsmOrdering { RFSM_LESS, RFSM_EQUAL, RFSM_GREATER, RFSM_ORDERS } RfsmOrdering;

static inline RfsmOrdering rfsm_compare(int64_t left, int64_t right)
{
    return left < right ? RFSM_LESS : left > right ? RFSM_GREATER : RFSM_EQUAL;
}

/* Where a chain ends. Any other value is the place of a later comparison. */
enum { RFSM_GUARD_FALSE = -1, RFSM_GUARD_TRUE = -2, RFSM_GUARD_ABSENT = -3 };

typedef struct RfsmComparison {
    const RfsmFact *left;  /* NULL only for the words `true` and `false` */
    const RfsmFact *right; /* or NULL, to compare with `constant` */
    int64_t constant;
    int next[RFSM_ORDERS];
} RfsmComparison;

typedef struct RfsmGuard {
    char *text;
    RfsmComparison *chain; /* starts at its first */
    int length;
} RfsmGuard;

/* Parses and type-checks. With `lenient`, a fact whose prefix the table lacks is no error, but
 * always absent: a floor rule also binds workflows that lack the step which it asks about. */
RfsmGuard *rfsm_guard_parse(const char *text, RfsmFactTable *facts, bool lenient, RfsmError **err);

/* A guard that holds whenever `fact` is present. */
RfsmGuard *rfsm_guard_presence(RfsmPool *pool, const RfsmFact *fact);

/* Gives one of the three ends. `values` goes by the facts' ids. Appends each fact that it reads
 * to `read`, unless that is NULL. */
int rfsm_guard_evaluate(const RfsmGuard *guard, const RfsmValue *values, GPtrArray *read);

bool rfsm_guard_reads(const RfsmGuard *guard, const RfsmFact *fact);

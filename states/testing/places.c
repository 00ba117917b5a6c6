#include "states/testing/places.h"

enum { MAX_FILE_BYTES = 16 << 20 };

typedef struct Tree {
    const char *id;
    RfsmTexts paths; /* NULL until they are needed */
} Tree;

struct RfsmPlaces {
    RfsmPool *pool;
    RfsmStore *store;
    Tree candidate, base;
};

/* From the least to the most that is known of a place. */
typedef enum Sighting { NO_SUCH_FILE, TOO_SHORT, MAY_EXIST } Sighting;

static Sighting look_in(RfsmStore *store, const char *tree, const char *path, int64_t line)
{
    size_t length = 0;
    g_autoptr(RfsmError) cause = NULL;
    g_autofree char *text = rfsm_store_read(store, tree, path, MAX_FILE_BYTES, &length, &cause);
    if (!text)
        return cause->code == RFSM_ERROR_NOT_FOUND ? NO_SUCH_FILE : MAY_EXIST;
    int64_t lines = 1;
    for (size_t i = 0; i + 1 < length; i++)
        lines += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return line > lines ? TOO_SHORT : MAY_EXIST;
}

static void raise_to(Sighting *best, Sighting one)
{
    *best = MAX(*best, one);
}

static bool sight(const RfsmPlaces *places, Tree *tree, const char *evidence, Sighting *best,
                  RfsmError **err)
{
    g_autoptr(GRegex) place = g_regex_new("(?:\\./)?([\\w./+@-]+):([0-9]+)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    RfsmStore *store = places->store;
    g_regex_match(place, evidence, 0, &match);
    for (; *best != MAY_EXIST && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        int64_t line = g_ascii_strtoll(parts[2], NULL, 10);
        raise_to(best, look_in(store, tree->id, parts[1], line));
        if (*best == MAY_EXIST)
            break;
        /* A reviewer may leave folders out. */
        if (!tree->paths && !(tree->paths = rfsm_pool_texts(
                                  places->pool, rfsm_store_list(store, tree->id, "", true, err))))
            return false;
        g_autofree char *tail = g_strconcat("/", parts[1], NULL);
        for (RfsmTexts path = tree->paths; *path && *best != MAY_EXIST; path++)
            if (g_str_has_suffix(*path, tail))
                raise_to(best, look_in(store, tree->id, *path, line));
    }
    return true;
}

RfsmPlaces *rfsm_places_open(RfsmPool *pool, const RfsmPlan *plan, const char *tree,
                             RfsmError **err)
{
    RfsmStore *store = RFSM_KEEP(pool, rfsm_store_of_plan(plan, err), rfsm_store_free);
    return store ? RFSM_NEW(pool, RfsmPlaces, pool, store, {tree}, {plan->base.commit}) : NULL;
}

bool rfsm_places_check(RfsmPool *pool, RfsmPlaces *places, RfsmJudgement *judged, RfsmError **err)
{
    if (judged->decision != RFSM_DECIDED_PROVEN)
        return true;
    Sighting best = NO_SUCH_FILE;
    if (!sight(places, &places->candidate, judged->evidence, &best, err) ||
        !sight(places, &places->base, judged->evidence, &best, err))
        return false;
    if (best == TOO_SHORT) {
        judged->decision = RFSM_DECIDED_UNKNOWN;
        judged->evidence =
            rfsm_pool_printf(pool, "It cites lines that do not exist. %s", judged->evidence);
    }
    return true;
}

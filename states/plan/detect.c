#include "states/plan/detect.h"

#include <fnmatch.h>
#include <string.h>

#include "engine/base/glob.h"
#include "states/plan/conditions.h"
#include "states/plan/folders.h"

typedef const RfsmCondition *const *Conditions;

/* An ecosystem, one of its commands, or a part of a command. */
typedef struct RfsmEcosystem {
    const char *name, *run, *serves, *family, *read_by;
    Conditions when, unless, further, members, covers, apart;
    const RfsmCondition *each;
    const struct RfsmEcosystem *const *setup, *const *tests, *const *with;
    RfsmTexts manifests, inputs;
    bool yields, alone;
} Row;

static const RfsmField RFSM_TABLE(Row)[] = {
    RFSM_OPTIONAL(Row, name, TEXT, NULL),
    RFSM_OPTIONAL(Row, run, TEXT, NULL),
    RFSM_OPTIONAL(Row, serves, TEXT, NULL),
    RFSM_OPTIONAL(Row, read_by, TEXT, NULL),
    RFSM_OPTIONAL(Row, family, TEXT, NULL),
    RFSM_OPTIONAL(Row, when, LIST(RfsmCondition), NULL),
    RFSM_OPTIONAL(Row, unless, LIST(RfsmCondition), NULL),
    RFSM_OPTIONAL(Row, further, LIST(RfsmCondition), NULL),
    RFSM_OPTIONAL(Row, members, LIST(RfsmCondition), NULL),
    RFSM_OPTIONAL(Row, covers, LIST(RfsmCondition), NULL),
    RFSM_OPTIONAL(Row, apart, LIST(RfsmCondition), NULL),
    RFSM_OPTIONAL(Row, each, OBJECT(RfsmCondition), NULL),
    RFSM_OPTIONAL(Row, setup, LIST(Row), NULL),
    RFSM_OPTIONAL(Row, tests, LIST(Row), NULL),
    RFSM_OPTIONAL(Row, with, LIST(Row), NULL),
    RFSM_OPTIONAL(Row, manifests, TEXTS, NULL),
    RFSM_OPTIONAL(Row, inputs, TEXTS, NULL),
    RFSM_OPTIONAL(Row, yields, BOOL, NULL),
    RFSM_OPTIONAL(Row, alone, BOOL, NULL),
    {0},
};

/* A folder, and the root of the workspace that it is a member of, or else itself again. */
typedef struct Place {
    RfsmDetector *detector;
    const char *folder, *home;
} Place;

RfsmDetector rfsm_detector(RfsmPool *pool, RfsmBasis *basis)
{
    return (RfsmDetector){pool, basis,
                          RFSM_READ_LIST(pool, Row, rfsm_config_table(pool, "ecosystems"), NULL)};
}

static bool holds(Place place, const RfsmCondition *condition)
{
    return rfsm_condition_holds(place.detector->basis, condition->home ? place.home : place.folder,
                                condition, &place.detector->failure);
}

static bool all_hold(Place place, Conditions conditions)
{
    RFSM_EACH (condition, conditions)
        if (!holds(place, condition))
            return false;
    return true;
}

static bool any_holds(Place place, Conditions conditions)
{
    RFSM_EACH (condition, conditions)
        if (holds(place, condition))
            return true;
    return false;
}

static bool applies(Place place, const Row *row)
{
    return all_hold(place, row->when) && !any_holds(place, row->unless);
}

/* As package managers read them: `*` is one folder, and `!` takes a match back. */
static bool is_listed(RfsmTexts patterns, const char *path)
{
    bool listed = false;
    RFSM_EACH (pattern, patterns) {
        bool negated = *pattern == '!';
        g_autofree char *plain = g_canonicalize_filename(pattern + negated, "/");
        if (fnmatch(plain + 1, path, strstr(plain, "**") ? 0 : FNM_PATHNAME) == 0)
            listed = !negated;
    }
    return listed;
}

static Place locate(RfsmDetector *detector, const char *folder, const Row *row)
{
    char *home = rfsm_pool_text(detector->pool, g_strdup(folder));
    while (row->members && rfsm_folder_climb(home))
        RFSM_EACH (list, row->members)
            if (is_listed(rfsm_condition_words(detector->basis, home, list, &detector->failure),
                          rfsm_folder_below(home, folder)))
                return (Place){detector, folder, home};
    return (Place){detector, folder, folder};
}

static void spell(GString *line, Place place, const Row *row)
{
    RfsmDetector *detector = place.detector;
    if (!row->each)
        g_string_append_printf(line, " %s", row->run);
    RfsmTexts words = row->each ? rfsm_condition_words(detector->basis, place.folder, row->each,
                                                       &detector->failure)
                                : NULL;
    RFSM_EACH (word, rfsm_config_merge(detector->pool, NULL, words)) {
        g_autofree char *quoted = rfsm_config_quote(word);
        g_auto(GStrv) around = g_strsplit(row->run, "{}", 2);
        g_string_append_printf(line, " %s%s%s", around[0], quoted, rfsm_or(around[1], ""));
    }
    RFSM_EACH (part, row->with)
        if (applies(place, part))
            spell(line, place, part);
}

/* Patterns for any depth of `folder`, as they are read from the root. */
static RfsmTexts patterns_in(RfsmPool *pool, const char *folder, RfsmTexts names)
{
    const char *literal = rfsm_glob_literal(pool, folder);
    RfsmTexts patterns = NULL;
    RFSM_EACH (name, names)
        RFSM_APPEND(pool, patterns,
                    *folder ? rfsm_pool_printf(pool, "%s/**/%s", literal, name) : name);
    return patterns;
}

static RfsmPlanCommands commands_of(Place place, const Row *const *rows)
{
    RfsmPool *pool = place.detector->pool;
    RfsmPlanCommands commands = NULL;
    RFSM_EACH (row, rows) {
        if (!applies(place, row))
            continue;
        g_autoptr(GString) line = g_string_new(NULL);
        spell(line, place, row);
        RfsmPlanCommand *command = rfsm_config_command_new(pool, row->name, line->str, NULL);
        if (!command)
            continue;
        command->folder = *place.folder ? place.folder : ".";
        command->inputs = patterns_in(pool, place.folder, row->inputs);
        RFSM_APPEND(pool, commands, command);
    }
    return commands;
}

static bool serves(const Row *row, RfsmTexts tests)
{
    RFSM_EACH (line, tests)
        if (row->serves && g_regex_match_simple(row->serves, line, 0, 0))
            return true;
    return !tests;
}

static bool has_room(const Row *row, RfsmDetections beside)
{
    RFSM_EACH (other, beside)
        if (row->yields || rfsm_same(other->family, row->family))
            return false;
    return true;
}

static bool is_covered(Place place, const Row *row, RfsmDetections above)
{
    RFSM_EACH (other, above)
        if (!row->family || (other->covers && rfsm_same(other->family, row->family) &&
                             (!row->members || g_str_equal(other->folder, place.home))))
            return !any_holds(place, row->apart);
    return false;
}

RfsmDetections rfsm_detect(RfsmDetector *detector, RfsmDetecting how)
{
    RfsmDetections found = NULL;
    RFSM_EACH (row, detector->table) {
        if (!has_room(row, found) || !serves(row, how.tests) || (row->alone && how.shared))
            continue;
        Place place = locate(detector, how.folder, row);
        if (!applies(place, row) || is_covered(place, row, how.above) ||
            ((how.searched || found) && !how.tests && !all_hold(place, row->further)))
            continue;
        RfsmDetected project = {row->name,
                                how.folder,
                                commands_of((Place){detector, place.home, place.home}, row->setup),
                                commands_of(place, row->tests),
                                row->manifests,
                                row->family,
                                row->covers && all_hold(place, row->covers)};
        if (how.tests || project.tests)
            RFSM_APPEND(detector->pool, found, RFSM_COPY(detector->pool, RfsmDetected, &project));
    }
    return detector->failure ? NULL : found;
}

RfsmTexts rfsm_detect_manifests(const RfsmDetector *detector, RfsmPlanCommands setup)
{
    RfsmTexts all = NULL;
    RFSM_EACH (row, detector->table) {
        bool read = !row->read_by;
        RFSM_EACH (command, setup)
            read = read || g_regex_match_simple(row->read_by, command->run, 0, 0);
        all = rfsm_config_merge(detector->pool, all, read ? row->manifests : NULL);
    }
    return all;
}

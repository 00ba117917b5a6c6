#include "tools/view/stats.h"

#include <stdlib.h>

#include "engine/base/text.h"
#include "tools/view/html.h"

enum { MAX_SHOWN_STOPS = 10, MAX_CELL = 60 };

static const RfsmField RFSM_TABLE(RfsmFigures)[] = {
    RFSM_OPTIONAL(RfsmFigures, name, TEXT, "The workflow, the agent or the reason."),
    RFSM_OPTIONAL(RfsmFigures, role, TEXT, "The agent's."),
    RFSM_KEY(RfsmFigures, runs, INT, "Runs that have ended."),
    RFSM_KEY(RfsmFigures, judged, INT, "Those of them that were approved, and could deliver."),
    RFSM_KEY(RfsmFigures, delivered, INT, "Those that did, and ended in success."),
    RFSM_NULLABLE(RfsmFigures, delivery_rate, NUMBER, "`delivered` over `judged`."),
    RFSM_KEY(RfsmFigures, rounds, INT, "Of all those runs."),
    RFSM_KEY(RfsmFigures, worked_ms, INT, "Their working time."),
    RFSM_KEY(RfsmFigures, calls, INT, "Their calls of agents; for an agent, its own."),
    RFSM_NULLABLE(RfsmFigures, tokens, INT, "Of those calls that reported any."),
    RFSM_NULLABLE(RfsmFigures, cost, NUMBER, "The same, in US dollars."),
    RFSM_KEY(RfsmFigures, unpriced, INT, "Calls that reported no cost."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmStop)[] = {
    RFSM_KEY(RfsmStop, workflow, TEXT, "Its workflow."),
    RFSM_NULLABLE(RfsmStop, state, TEXT, "The state that the runs left."),
    RFSM_NULLABLE(RfsmStop, row, TEXT, "The row; null for an error or a stop."),
    RFSM_NULLABLE(RfsmStop, guard, TEXT, "Its guard."),
    RFSM_NULLABLE(RfsmStop, reason, TEXT, "Its reason."),
    RFSM_KEY(RfsmStop, runs, INT, "How many it has ended."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmStats)[] = {
    RFSM_KEY(RfsmStats, all, OBJECT(RfsmFigures), "Of all runs."),
    RFSM_KEY(RfsmStats, open, INT, "Runs that have not ended, and count nowhere else."),
    RFSM_KEY(RfsmStats, workflows, LIST(RfsmFigures), "By workflow."),
    RFSM_KEY(RfsmStats, agents, LIST(RfsmFigures), "By agent and role."),
    RFSM_KEY(RfsmStats, reasons, LIST(RfsmFigures), "By the reason of the end, else its state."),
    RFSM_KEY(RfsmStats, rows, LIST(RfsmStop), "What has ended runs without success."),
    RFSM_KEY(RfsmStats, damaged, TEXTS, "Why logs were left out."),
    {0},
};

static RfsmFigures *find_figures(RfsmPool *pool, RfsmFigureList *list, const char *name,
                                 const char *role)
{
    RFSM_EACH (figures, *list)
        if (rfsm_same(figures->name, name) && rfsm_same(figures->role, role))
            return (RfsmFigures *)figures;
    RfsmFigures *figures = RFSM_CLONE(pool, RfsmFigures, (&(RfsmFigures){name, role}));
    RFSM_APPEND(pool, *list, figures);
    return figures;
}

static bool was_approved(const RfsmHistory *history)
{
    RFSM_EACH (event, history->events)
        if (event->answered && event->answered->granted)
            return true;
    return false;
}

static void count_run(RfsmFigures *figures, const RfsmRecord *record)
{
    const RfsmHistory *history = record->history;
    figures->runs++;
    figures->judged +=
        rfsm_workflow_has_step(history->workflow, RFSM_TRAIT_DELIVERS) && was_approved(history);
    figures->delivered += record->delivered_at && g_str_equal(history->outcome, "success");
    figures->delivery_rate = (RfsmMaybeNumber){
        figures->judged > 0, (double)figures->delivered / (double)MAX(figures->judged, 1)};
    figures->rounds += record->rounds;
    figures->worked_ms += history->worked_ms;
}

static void count_call(RfsmFigures *figures, const RfsmCallNote *call)
{
    figures->calls++;
    figures->unpriced += !call->spent.cost.known;
    figures->tokens.known |= call->spent.tokens.known;
    figures->tokens.value =
        MIN(figures->tokens.value + RFSM_OR(call->spent.tokens, 0), INT64_MAX / 2);
    figures->cost.known |= call->spent.cost.known;
    figures->cost.value += RFSM_OR(call->spent.cost, 0);
}

static void count_stop(RfsmPool *pool, RfsmStats *stats, const RfsmRecord *record)
{
    const RfsmEntered *move = rfsm_history_last(record->history, RFSM_EVENT_ENTERED)->entered;
    const RfsmStop stop = {
        rfsm_plan_workflow_name(record->plan), move->from, move->row, move->guard, move->reason, 1};
    RFSM_EACH (other, stats->rows)
        if (rfsm_same(other->workflow, stop.workflow) && rfsm_same(other->state, stop.state) &&
            rfsm_same(other->row, stop.row) && rfsm_same(other->guard, stop.guard) &&
            rfsm_same(other->reason, stop.reason)) {
            ((RfsmStop *)other)->runs++;
            return;
        }
    RFSM_APPEND(pool, stats->rows, RFSM_CLONE(pool, RfsmStop, &stop));
}

void rfsm_stats_add(RfsmPool *pool, RfsmStats *stats, const RfsmRecord *record,
                    const RfsmCallNote *const *calls)
{
    const RfsmHistory *history = record->history;
    if (!history->outcome) {
        stats->open++;
        return;
    }
    RfsmFigures *groups[] = {
        &stats->all,
        find_figures(pool, &stats->workflows, rfsm_plan_workflow_name(record->plan), NULL),
        find_figures(pool, &stats->reasons, rfsm_or(history->reason, RFSM_LAST(history->path)),
                     NULL),
        NULL};
    RFSM_EACH (group, (RfsmFigures **)groups) {
        count_run(group, record);
        RFSM_EACH (call, calls)
            count_call(group, call);
    }
    g_autoptr(GHashTable) cast = g_hash_table_new(NULL, NULL);
    RFSM_EACH (call, calls) {
        RfsmFigures *agent =
            find_figures(pool, &stats->agents, call->agent, rfsm_agent_role_names[call->role]);
        if (g_hash_table_add(cast, agent))
            count_run(agent, record);
        count_call(agent, call);
    }
    if (!g_str_equal(history->outcome, "success"))
        count_stop(pool, stats, record);
}

static int by_runs(const void *left, const void *right)
{
    const RfsmFigures *one = *(RfsmFigureList)left, *other = *(RfsmFigureList)right;
    int order = (one->runs < other->runs) - (one->runs > other->runs);
    order = order ? order : g_strcmp0(other->role, one->role);
    return order ? order : g_strcmp0(one->name, other->name);
}

static int by_stopped(const void *left, const void *right)
{
    const RfsmStop *one = *(const RfsmStop *const *)left, *other = *(const RfsmStop *const *)right;
    int order = (one->runs < other->runs) - (one->runs > other->runs);
    return order ? order : g_strcmp0(one->reason, other->reason);
}

static void sort(const void *list, int (*compare)(const void *, const void *))
{
    if (list)
        qsort((void *)list, rfsm_list_count(list), sizeof(void *), compare);
}

void rfsm_stats_sort(RfsmStats *stats)
{
    sort(stats->workflows, by_runs);
    sort(stats->agents, by_runs);
    sort(stats->reasons, by_runs);
    sort(stats->rows, by_stopped);
}

static void add_row(RfsmPool *pool, RfsmGrid *grid, RfsmTexts cells)
{
    RfsmTexts row = NULL;
    RFSM_EACH (cell, cells)
        RFSM_APPEND(pool, row, rfsm_pool_text(pool, rfsm_text_line(cell, MAX_CELL)));
    RFSM_APPEND(pool, *grid, row);
}

static RfsmGrid grid_of_figures(RfsmPool *pool, const char *heading, RfsmFigureList list)
{
    RfsmGrid grid = NULL;
    if (RFSM_COUNT(list))
        add_row(
            pool, &grid,
            RFSM_STRINGS(heading, "Runs", "Delivered", "Rounds/run", "Time/run", "Tokens", "Cost"));
#define SAY(...) rfsm_pool_printf(pool, __VA_ARGS__)
    RFSM_EACH (row, list) {
        int64_t runs = MAX(row->runs, 1);
        const char *name = rfsm_or(row->name, "all");
        add_row(
            pool, &grid,
            RFSM_STRINGS(
                row->role ? SAY("%s (%s)", name, row->role) : name, SAY("%d", (int)row->runs),
                row->judged ? SAY("%d of %d, %.0f%%", (int)row->delivered, (int)row->judged,
                                  100 * row->delivery_rate.value)
                            : "-",
                SAY("%.1f", (double)row->rounds / (double)runs),
                rfsm_pool_text(pool, rfsm_duration_format(row->worked_ms / runs)),
                row->tokens.known ? rfsm_pool_text(pool, rfsm_html_count(row->tokens.value)) : "-",
                row->cost.known ? SAY("$%.2f%s", row->cost.value, row->unpriced ? " or more" : "")
                                : "-"));
    }
    return grid;
}

static RfsmGrid grid_of_stops(RfsmPool *pool, const RfsmStats *stats)
{
    RfsmGrid grid = NULL;
    if (RFSM_COUNT(stats->rows))
        add_row(pool, &grid, RFSM_STRINGS("Stopped by", "Runs", "Reason", "Guard"));
    for (size_t i = 0; i < MIN(RFSM_COUNT(stats->rows), MAX_SHOWN_STOPS); i++) {
        const RfsmStop *stop = stats->rows[i];
        add_row(
            pool, &grid,
            RFSM_STRINGS(SAY("%s %s", stop->workflow, rfsm_or(stop->row, rfsm_or(stop->state, ""))),
                         SAY("%d", (int)stop->runs), rfsm_or(stop->reason, "-"),
                         rfsm_or(stop->guard, stop->row ? "otherwise" : "-")));
    }
    return grid;
}

const RfsmGrid *rfsm_stats_grids(RfsmPool *pool, const RfsmStats *stats)
{
    RfsmFigureList workflows = NULL;
    RFSM_EXTEND(pool, workflows, stats->workflows);
    if (RFSM_COUNT(workflows) > 1)
        RFSM_APPEND(pool, workflows, &stats->all);
    const RfsmGrid all[] = {
        grid_of_figures(pool, "Workflow", workflows), grid_of_figures(pool, "Agent", stats->agents),
        grid_of_figures(pool, "Reason", stats->reasons), grid_of_stops(pool, stats)};
    const RfsmGrid *grids = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i])
            RFSM_APPEND(pool, grids, all[i]);
    return grids;
}

static void append_grid(GString *out, RfsmGrid grid)
{
    g_autofree long *widths = g_new0(long, RFSM_COUNT(*grid));
    RFSM_EACH (row, grid)
        for (size_t i = 0; row[i]; i++)
            widths[i] = MAX(widths[i], g_utf8_strlen(row[i], -1));
    g_string_append(out, out->len ? "\n" : "");
    RFSM_EACH (row, grid)
        for (size_t i = 0; row[i]; i++)
            g_string_append_printf(out, "%s%*s", row[i],
                                   row[i + 1] ? (int)(widths[i] - g_utf8_strlen(row[i], -1)) + 2
                                              : 0,
                                   row[i + 1] ? "" : "\n");
}

char *rfsm_stats_text(const RfsmStats *stats)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    GString *out = g_string_new(NULL);
    RFSM_EACH (grid, rfsm_stats_grids(pool, stats))
        append_grid(out, grid);
    if (!stats->all.runs)
        g_string_append(out, "No run has ended.\n");
    if (stats->open)
        g_string_append_printf(out, "\nNot counted: %d still open.\n", (int)stats->open);
    return g_string_free(out, false);
}

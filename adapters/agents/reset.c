#include "adapters/agents/reset.h"

#include <string.h>

#include "engine/base/pool.h"
#include "engine/base/text.h"

enum { MINUTE_MS = 60 * 1000, HOUR_MS = 60 * MINUTE_MS, DAY_MS = 24 * HOUR_MS };

#define LEAD "\\b(?:again|retry|resets?|wait|access) (?:in |after |at |on )?"
#define UNIT "(?:ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)(?![a-z])"
#define AMOUNT "\\d{1,9}(?:\\.\\d+)? ?" UNIT
#define MONTHS "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"

static const GMatchInfo *find(RfsmPool *pool, const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    GMatchInfo *match = NULL;
    bool found = g_regex_match(regex, text, 0, &match);
    RFSM_KEEP(pool, match, g_match_info_free);
    return found ? match : NULL;
}

/* A group of the match, or "". */
static const char *part(RfsmPool *pool, const GMatchInfo *match, const char *name)
{
    return rfsm_or(rfsm_pool_text(pool, g_match_info_fetch_named(match, name)), "");
}

static int number(const char *digits, int otherwise)
{
    return *digits ? (int)g_ascii_strtoll(digits, NULL, 10) : otherwise;
}

static double unit_ms(const char *unit)
{
    if (g_str_has_prefix(unit, "ms") || g_str_has_prefix(unit, "mil"))
        return 1;
    return *unit == 's' ? 1000 : *unit == 'm' ? MINUTE_MS : *unit == 'h' ? HOUR_MS : DAY_MS;
}

/* "reset in 1 hour 30 minutes", "retry in 23.4s". */
static int64_t read_delay(RfsmPool *pool, const char *text, int64_t now_ms)
{
    const GMatchInfo *match = find(pool, text, LEAD "(?<delay>(?:" AMOUNT ",? ?(?:and )?){1,4})");
    if (!match)
        return 0;
    g_autofree char *delay = g_ascii_strdown(part(pool, match, "delay"), -1);
    double total = 0;
    for (char *at = delay; *(at += strcspn(at, G_CSET_DIGITS));) {
        g_autofree char *digits = g_strndup(at, strspn(at, G_CSET_DIGITS "."));
        at += strlen(digits);
        total += g_ascii_strtod(digits, NULL) * unit_ms(at + (*at == ' '));
    }
    return now_ms + (int64_t)total;
}

/* Programs drop the seconds, so a time that has none may be up to a minute early. */
static int64_t moment_of(GDateTime *time, bool has_seconds)
{
    return time ? g_date_time_to_unix(time) * 1000 + (has_seconds ? 0 : MINUTE_MS) : 0;
}

/* "regain access on 2030-02-01 at 00:00 UTC", "resets at 2030-01-31T09:00:00+01:00". */
static int64_t read_stamp(RfsmPool *pool, const char *text, GTimeZone *zone)
{
    const GMatchInfo *match = find(pool, text,
                                   LEAD "(?<date>\\d{4}-\\d\\d-\\d\\d)(?:T| at | )"
                                        "(?<time>\\d\\d:\\d\\d)(?<seconds>:\\d\\d)?(?:\\.\\d+)? ?"
                                        "(?:(?<offset>[+-]\\d\\d:?\\d\\d)|(?<utc>Z|UTC)\\b)?");
    if (!match)
        return 0;
    const char *seconds = part(pool, match, "seconds");
    g_autofree char *stamp = g_strconcat(
        part(pool, match, "date"), "T", part(pool, match, "time"), *seconds ? seconds : ":00",
        *part(pool, match, "utc") ? "Z" : part(pool, match, "offset"), NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(stamp, zone);
    return moment_of(time, *seconds);
}

/* "try again at Jan 4th, 2030 9:16 AM", "resets 9am (Asia/Tokyo)". */
static int64_t read_clock(RfsmPool *pool, const char *text, int64_t now_ms, GTimeZone *usual)
{
    const GMatchInfo *match = find(pool, text,
                                   LEAD "(?:(?<month>" MONTHS ")[a-z]* (?<day>\\d\\d?)[a-z]*,? "
                                        "(?:(?<year>\\d{4}),? )?(?:at )?)?"
                                        "(?<hour>1[0-2]|0?[1-9])(?::(?<minute>\\d\\d))?\\h?"
                                        "(?<half>[ap])m\\b(?: \\(?(?<zone>UTC|[a-z]+/[\\w/+-]+))?");
    if (!match)
        return 0;
    const char *name = part(pool, match, "zone");
    g_autoptr(GTimeZone) named = *name ? g_time_zone_new_identifier(name) : NULL;
    GTimeZone *zone = *name ? named : usual;
    if (!zone)
        return 0;
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(now_ms / 1000);
    g_autoptr(GDateTime) now = g_date_time_to_timezone(utc, zone);
    g_autofree char *month = g_ascii_strdown(part(pool, match, "month"), -1);
    const char *year = part(pool, match, "year");
    int hour = number(part(pool, match, "hour"), 0) % 12 +
               (g_ascii_tolower(*part(pool, match, "half")) == 'p' ? 12 : 0);
    g_autoptr(GDateTime) time =
        g_date_time_new(zone, number(year, g_date_time_get_year(now)),
                        *month ? 1 + (int)(strlen(MONTHS) - strlen(strstr(MONTHS, month))) / 4
                               : g_date_time_get_month(now),
                        number(part(pool, match, "day"), g_date_time_get_day_of_month(now)), hour,
                        number(part(pool, match, "minute"), 0), 0);
    /* What has only just passed is stale. What is long past means the next such time. */
    if (!time || *year || moment_of(time, false) > now_ms - (*month ? DAY_MS : HOUR_MS))
        return moment_of(time, false);
    g_autoptr(GDateTime) next =
        *month ? g_date_time_add_years(time, 1) : g_date_time_add_days(time, 1);
    return moment_of(next, false);
}

int64_t rfsm_reset_read(const char *text, int64_t now_ms, GTimeZone *zone)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *line = rfsm_pool_text(pool, rfsm_text_line(text, 4000));
    int64_t times[] = {read_stamp(pool, line, zone), read_clock(pool, line, now_ms, zone),
                       read_delay(pool, line, now_ms)};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (times[i] > now_ms)
            return times[i];
    return 0;
}

#include "adapters/agents/reset.h"
#include "engine/base/pool.h"
#include "engine/base/text.h"
#include "tests/unit.h"

#define NOW "2030-12-31T13:00:00Z" /* 22:00 in Tokyo */

static void expect(const char *text, const char *zone_name, const char *wanted)
{
    int64_t now = 0;
    assert_true(rfsm_time_parse(NOW, &now, NULL));
    g_autoptr(GTimeZone) zone = zone_name ? g_time_zone_new_identifier(zone_name) : NULL;
    int64_t read = rfsm_reset_read(text, now, zone);
    g_autofree char *seen = read ? rfsm_time_format(read) : NULL;
    if (!rfsm_same(seen, wanted))
        fail_msg("\"%s\" was read as %s", text, rfsm_or(seen, "no time"));
}

static void test_delays(void **state G_GNUC_UNUSED)
{
    expect("Please wait for your limit to reset in 1 hour 30 minutes.", NULL,
           "2030-12-31T14:30:00Z");
    expect("Your quota will reset after 3h2m1s.", NULL, "2030-12-31T16:02:01Z");
    expect("Limit 30000, used 29000. Please try again in 23.5s. See", NULL, "2030-12-31T13:00:23Z");
    expect("Try again\nin 2 Days, and 1500ms", NULL, "2031-01-02T13:00:01Z");
}

static void test_clocks(void **state G_GNUC_UNUSED)
{
    expect("purchase more credits or try again at 11:46 PM.", "Asia/Tokyo", "2030-12-31T14:47:00Z");
    expect("or try again at Jan 4th, 2031 9:16 AM.", "Asia/Tokyo", "2031-01-04T00:17:00Z");
    expect("limit to reset on January 7, 2031 at 12:05\u202fPM or", "UTC", "2031-01-07T12:06:00Z");
    expect("5-hour limit · resets 12am (Asia/Tokyo)", "UTC", "2030-12-31T15:01:00Z");
    expect("weekly limit · resets Jan 3, 8:57am (UTC)", NULL, "2031-01-03T08:58:00Z");
    expect("You will regain access on 2031-01-01 at 00:00 UTC.", NULL, "2031-01-01T00:01:00Z");
    expect("resets at 2031-01-01T09:00:05+01:00", "Asia/Tokyo", "2031-01-01T08:00:05Z");
    expect("resets at 2031-01-01 09:00", "Asia/Tokyo", "2031-01-01T00:01:00Z");
}

static void test_what_states_no_time(void **state G_GNUC_UNUSED)
{
    RFSM_EACH (text,
               RFSM_STRINGS("", "Try again later.", "You've hit your 5-hour limit",
                            "it was still retrying after 15m", "try again in 3 months",
                            "try again at 9:58 PM", "try again at 3:99 PM",
                            "resets Feb 31, 2031 9am", "resets 9am (Mars/Olympus)",
                            "reset at 2029-01-01T00:00:00Z", "retry in 99999999999999999999 days"))
        expect(text, "Asia/Tokyo", NULL);
    expect(NULL, "UTC", NULL);
    expect("try again at 11:46 PM.", NULL, NULL);
    expect("resets at 2031-01-01 09:00", NULL, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_delays),
        cmocka_unit_test(test_clocks),
        cmocka_unit_test(test_what_states_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

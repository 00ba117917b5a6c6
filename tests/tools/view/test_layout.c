/* For any graph, boxes keep apart, and each wire joins its two without crossing any. */

#include "tests/unit.h"

#include "tools/view/layout.h"

enum { MOST_BOXES = 14, MOST_WIRES = 40 };

/* Whether the rectangle between two points reaches into the box. Its edge does not count. */
static bool enters(RfsmPoint a, RfsmPoint b, const RfsmBox *box)
{
    return MAX(a.x, b.x) > box->x && MIN(a.x, b.x) < box->x + box->width &&
           MAX(a.y, b.y) > box->y && MIN(a.y, b.y) < box->y + box->height;
}

static bool touches(RfsmPoint point, const RfsmBox *box)
{
    return enters((RfsmPoint){point.x - 1, point.y - 1}, (RfsmPoint){point.x + 1, point.y + 1},
                  box);
}

static void check_wire(const RfsmWire *wire, const RfsmBox *boxes, int count, RfsmPoint size)
{
    assert_true(touches(wire->points[0], &boxes[wire->from]));
    assert_true(touches(wire->points[wire->point_count - 1], &boxes[wire->to]));
    for (int i = 1; i < wire->point_count; i++) {
        RfsmPoint a = wire->points[i - 1], b = wire->points[i];
        assert_true(a.x == b.x || a.y == b.y);
        assert_in_range(b.x, 0, size.x);
        assert_in_range(b.y, 0, size.y);
        for (int k = 0; k < count; k++)
            assert_false(enters(a, b, &boxes[k]));
    }
}

static void test_random_graphs(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        RfsmBox boxes[MOST_BOXES] = {0};
        RfsmWire wires[MOST_WIRES] = {0};
        int count = g_rand_int_range(dice, 1, MOST_BOXES), wire_count = 0;
        for (int i = 0; i < count; i++)
            boxes[i] = (RfsmBox){g_rand_int_range(dice, 92, 200), g_rand_double(dice) < 0.25};
        for (int left = g_rand_int_range(dice, 0, MOST_WIRES); left > 0; left--) {
            RfsmWire wire = {g_rand_int_range(dice, 0, count), g_rand_int_range(dice, 0, count)};
            /* Only an error leads out of an end, and only to another. */
            if (!boxes[wire.from].aside || (boxes[wire.to].aside && wire.to != wire.from))
                wires[wire_count++] = wire;
        }
        RfsmPoint size = rfsm_layout(boxes, count, wires, wire_count);
        for (const RfsmBox *box = boxes; box < boxes + count; box++)
            for (const RfsmBox *other = boxes; other < box; other++)
                assert_false(enters((RfsmPoint){box->x, box->y},
                                    (RfsmPoint){box->x + box->width, box->y + box->height}, other));
        for (int i = 0; i < wire_count; i++)
            check_wire(&wires[i], boxes, count, size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_graphs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#pragma once
/* Where the boxes and wires of a state diagram go.
 *
 * States stand in columns, left to right, each after all that lead to it. Wires that go back or
 * skip a column run in lanes above. Each end that is no success has a lane of its own below. Wires
 * reach the lanes through the gaps between columns, so none crosses a box. */

#include "engine/base/json.h"

typedef struct RfsmBox {
    int width;  /* given: the least that its text needs */
    bool aside; /* given: an end that is no success */
    int x, y, height;
} RfsmBox;

typedef struct RfsmPoint {
    int x, y;
} RfsmPoint;

typedef struct RfsmWire {
    int from, to; /* given: places among the boxes */
    RfsmPoint points[6];
    int point_count;
    RfsmTexts rows; /* for whoever draws it: those that it stands for, and whether one was taken */
    bool taken;
} RfsmWire;

/* Fills in the boxes, of which the first is the start, and the wires. Gives the size of it all. */
RfsmPoint rfsm_layout(RfsmBox *boxes, int box_count, RfsmWire *wires, int wire_count);

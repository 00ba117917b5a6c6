#pragma once

struct cart {
    int items;
    long total_cents;
};

/* Returns 0, or an errno value. */
int cart_add(struct cart *cart, int quantity, long price_cents);

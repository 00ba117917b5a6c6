#include "cart.h"

#include <errno.h>

int cart_add(struct cart *cart, int quantity, long price_cents)
{
    if (price_cents < 0)
        return EINVAL;
    cart->items += quantity;
    cart->total_cents += quantity * price_cents;
    return 0;
}

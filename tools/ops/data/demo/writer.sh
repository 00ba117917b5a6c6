#!/bin/sh
# The demo's writer. It is a script, not a model: it makes a mistake in round 1 and mends it in 2.
set -eu
if [ "$RFSM_ROUND" = 1 ]; then
    sed -i 's/if (price_cents < 0)/if (quantity < 0 || price_cents < 0)/' cart.c
    sed -i '/CHECK(cart.items/i\    CHECK(cart_add(\&cart, 0, 150) == EINVAL);' test_cart.c
    sed -i '/CHECK(cart.items/i\    CHECK(cart_add(\&cart, -1, 150) == EINVAL);' test_cart.c
    echo "cart_add now checks the quantity, and the test covers 0 and -1."
else
    sed -i 's/quantity < 0/quantity < 1/' cart.c
    echo "The test showed that 0 got through. The check is now quantity < 1."
fi

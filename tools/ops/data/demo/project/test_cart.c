#include "cart.h"

#include <errno.h>
#include <stdio.h>

#define CHECK(claim) (failures += (claim) ? 0 : printf("FAILED: %s\n", #claim) > 0)

int main(void)
{
    int failures = 0;
    struct cart cart = {0};
    CHECK(cart_add(&cart, 2, 150) == 0);
    CHECK(cart_add(&cart, 1, -5) == EINVAL);
    CHECK(cart.items == 2 && cart.total_cents == 300);
    return failures;
}

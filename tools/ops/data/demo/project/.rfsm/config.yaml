version: 1
tests:
  - cc -Wall -o test_cart cart.c test_cart.c && ./test_cart

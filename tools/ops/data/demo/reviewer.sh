#!/bin/sh
# The demo's reviewer. It is a script, not a model: it looks for the lines that each criterion needs.
set -eu
judge() { # ID FILE PATTERN
    line=$(grep -n -m1 -e "$3" "$2" | cut -d: -f1)
    verdict=pass
    [ -n "$line" ] || verdict=fail
    printf '{"id": "%s", "verdict": "%s", "evidence": "%s:%s: %s"}' "$1" $verdict "$2" "$line" "$3"
}
printf '{"criteria": [%s, %s], "findings": []}\n' \
    "$(judge AC1 cart.c 'quantity < 1')" "$(judge AC2 test_cart.c '-1, 150) == EINVAL')"

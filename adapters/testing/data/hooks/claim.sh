#!/bin/sh
# Usage: claim.sh RUNNER PID
# Prints the file in which a runner is to tell of its tests. Fails if a test has started it.
folder=${0%/*} runner=$1 pid=$2

# Sets `parent`, and `mark`, which no later process with this id shares.
look_at() {
    read -r stat <"/proc/$1/stat" || return
    # shellcheck disable=SC2086
    set -- "$1" ${stat##*) }
    parent=$3 mark=$folder/runner-$1-${21}
}

read -r top <"$folder/top"
[ -z "${MESON_TEST_ITERATION-}" ] || exit
if look_at "$pid"; then
    : >"$mark"
    while pid=$parent && [ "$pid" != "$top" ] && look_at "$pid"; do
        [ ! -e "$mark" ] || exit
        read -r words <"/proc/$pid/cmdline"
        case $stat$words in
        *" (ctest) "* | *.test-test.* | */debug/deps/* | */release/deps/* | *test-driver--test-name* | \
            *bats-exec-test* | *surefirebooter* | *GradleWorkerMain*) exit 1 ;;
        esac
    done
fi

set -C
number=100000
until true >"$folder/told/$number"; do
    [ -e "$folder/told/$number" ] || exit
    number=$((number + 1))
done
printf %s "$folder/told/$number.$runner"

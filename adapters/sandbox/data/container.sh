#!/bin/sh
# Runs one command in a container, on this machine or on a target.
# Usage: container.sh ENGINE NAME CPUS PLACE ARGUMENT...
# It starts in the checkout, which it mounts at PLACE. CPUS may be empty. The arguments go to
# `ENGINE run`, after those that only this machine can know.
engine=$1 name=$2 cpus=$3 place=$4
shift 4

if [ -z "$cpus" ]; then
    cpus=$(nproc)
    [ "$cpus" -le 4 ] || cpus=4
fi
[ "$engine" != podman ] || [ "$(id -u)" = 0 ] || set -- --userns=keep-id "$@"

# A container is not the child of the client, and would outlive it.
trap 'kill -KILL $! 2>/dev/null; "$engine" rm --force "$name" >/dev/null 2>&1; exit 143' TERM
exec 8<&0 # a command in the background would get no input
"$engine" run --cpus "$cpus" --user "$(id -u):$(id -g)" --volume "$PWD:$place:rw,z" "$@" <&8 8<&- &
wait $!

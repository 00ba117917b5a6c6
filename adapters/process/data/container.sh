#!/bin/sh
# Runs one command in a container, on this machine or on a target.
# Usage: container.sh ENGINE NAME CPUS PLACE ARGUMENT...
# It starts in the checkout, which it mounts at PLACE. CPUS may be empty. The arguments go to
# `ENGINE run`.
engine=$1 name=$2 cpus=$3 place=$4
shift 4

if [ -z "$cpus" ]; then
    cpus=$(nproc)
    [ "$cpus" -le 4 ] || cpus=4
fi
if [ "$engine" = podman ]; then
    set -- --http-proxy=false --read-only-tmpfs=false "$@"
    [ "$(id -u)" = 0 ] || set -- --userns=keep-id "$@"
fi

# A container is not the child of the client, and would outlive it.
trap 'kill -KILL $! 2>/dev/null; "$engine" rm --force "$name" >/dev/null 2>&1; exit 143' TERM
"$engine" run --name "$name" --cpus "$cpus" --user "$(id -u):$(id -g)" \
    --volume "$PWD:$place:rw,z" "$@" &
wait $!

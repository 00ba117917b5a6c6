#!/bin/sh
# Runs its arguments beside services, in the sandbox that they share. services.c puts rfsm_token,
# rfsm_start_in, rfsm_shared and rfsm_services before it. If a service fails, the last thing on
# standard error is a line of the token, its number, the fault and a status; and then its log.
# Every name here has a prefix, so that none is a variable of the command's.
# shellcheck disable=SC2154,SC2317

# PID: signals reach its whole group, if it has one.
rfsm_signal() {
    kill "-$2" "-$1" || kill "-$2" "$1"
} 2>/dev/null

# The last to start is the first to end.
rfsm_end() {
    for rfsm_pid in $rfsm_pids; do
        rfsm_signal "$rfsm_pid" TERM || continue
        rfsm_tries=0
        while [ $((rfsm_tries += 1)) -le 100 ] && rfsm_signal "$rfsm_pid" 0; do sleep 0.03; done
        rfsm_signal "$rfsm_pid" KILL
    done
    rm -rf "$rfsm_folder"
} 2>/dev/null

# NUMBER FAULT STATUS
rfsm_fail() {
    printf '%s %s %s %s\n' "$rfsm_token" "$1" "$2" "$3"
    tail -c 20000 "$rfsm_folder/$1.log" 2>/dev/null
    if [ "$2" != died ] && [ -s "$rfsm_folder/$1.ready" ]; then
        printf '\nWhat its ready command last printed:\n'
        tail -c 2000 "$rfsm_folder/$1.ready"
    fi
    exit 1
} >&2

# NUMBER COMMAND...: starts it in the background.
rfsm_spawn() {
    (
        export RFSM_SERVICE_FOLDER="$rfsm_folder/$1"
        shift
        # shellcheck disable=SC2086
        cd "$rfsm_start_in" && exec $rfsm_setsid "$@"
    ) </dev/null &
}

# NUMBER FAULT: fails if it has. One that exits with 0 has left a daemon, or has done its job.
rfsm_check() {
    eval "rfsm_pid=\$rfsm_pid_$1"
    if [ -z "$rfsm_pid" ] || kill -0 "$rfsm_pid" 2>/dev/null; then return; fi
    wait "$rfsm_pid" 2>/dev/null || rfsm_fail "$1" "$2" $?
    eval "rfsm_pid_$1="
}

# NUMBER: runs its `ready` once, which may hang.
rfsm_ask() {
    "rfsm_ready_$1" rfsm_spawn "$1" >"$rfsm_folder/$1.asking" 2>&1
    rfsm_asker=$!
    while kill -0 "$rfsm_asker" 2>/dev/null; do
        rfsm_check "$1" exited
        kill -0 "$rfsm_clock" 2>/dev/null || rfsm_fail "$1" late 0
        sleep 0.01
    done
    wait "$rfsm_asker" 2>/dev/null
    rfsm_answer=$? rfsm_asker=
    cat "$rfsm_folder/$1.asking" >"$rfsm_folder/$1.ready"
    return "$rfsm_answer"
}

# NUMBER SECONDS
rfsm_start() {
    mkdir "$rfsm_folder/$1"
    sleep "$2" >/dev/null 2>&1 &
    rfsm_clock=$!
    # Or the tests would use, and perhaps empty, the user's own database.
    if "$rfsm_shared" && rfsm_ask "$1"; then rfsm_fail "$1" taken 0; fi
    # shellcheck disable=SC2086
    "rfsm_run_$1" rfsm_spawn "$1" $rfsm_unroot >"$rfsm_folder/$1.log" 2>&1
    eval "rfsm_pid_$1=$!"
    rfsm_pids="$! $rfsm_pids"
    until rfsm_ask "$1"; do
        [ "$rfsm_answer" != 127 ] || rfsm_fail "$1" unasked 127
        rfsm_check "$1" exited
        sleep 0.05
    done
    rfsm_check "$1" exited
    kill "$rfsm_clock" 2>/dev/null
    rfsm_clock=
}

rfsm_survived() {
    rfsm_check "$1" died
}

rfsm_pids='' rfsm_asker='' rfsm_clock='' rfsm_unroot=''
rfsm_folder=${TMPDIR:-/tmp}/rfsm-${rfsm_token%%-*}
mkdir -m 700 "$rfsm_folder" || exit
rfsm_setsid=$(command -v setsid)
# Servers refuse to run as root, and root with no capabilities cannot become another user. In a user
# namespace that maps nobody, it is `nobody`, and has the same files.
if [ "$(id -u 2>/dev/null)" = 0 ] && unshare -U sh -c : 2>/dev/null; then
    rfsm_unroot='unshare -U'
fi
trap 'rfsm_pids="$rfsm_asker $rfsm_clock $rfsm_pids"; rfsm_end' EXIT
trap 'exit 143' TERM
rfsm_services rfsm_start
("$@")
rfsm_status=$?
rfsm_services rfsm_survived
exit "$rfsm_status"

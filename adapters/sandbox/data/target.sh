#!/bin/sh
# rfsm's side on an SSH target. It is sent on standard input with each request, so a target needs
# no rfsm. A request sets the variables below and calls one of the functions at the end.
#
#   $root/caches/$project/tests/   package caches, which only steps on a base fill
#   $root/runs/$run/$side.git      what was sent, and what goes back
#   $root/runs/$run/$role/live/    work/ (the checkout), home/, and the index that tracks work/
#   $root/runs/$run/$role/$pack/   a copy of live/ as set-up left it, for one tree
#
# Status 255 is a failure of this script or of the connection, never of a command.
# shellcheck disable=SC2154

set -eu
trap 'exit 255' EXIT

place=$root/runs/$run
store=$place/$side.git
live=$place/$role/live
ready=$place/$role/$pack
caches=$root/caches/$project/tests
work=$live/work
PATH=$PATH:$HOME/.local/bin:$HOME/.cargo/bin
newline='
'

fail() {
    printf '%s\n' "$*" >&2
    exit 255
}

finish() {
    trap - EXIT
    exit "$1"
}

# The holder may be a request whose connection went silent; its watchdog ends it within a minute.
lock() {
    [ -d "$place/$role" ] || fail "$place is gone"
    exec 9>"$place/$role/lock"
    flock -w 120 9 || fail "another process holds $place/$role/lock"
}

remove() {
    rm -rf "$@" 2>/dev/null || { chmod -R u+rwX "$@" 2>/dev/null; rm -rf "$@"; }
}

# The .git in the checkout belongs to whatever ran there, and is never read outside the sandbox.
track() {
    GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_INDEX_FILE=$live/index \
        git -C "$work" --git-dir="$store" --work-tree=. -c core.bare=false \
        -c core.excludesFile="$live/litter" -c user.name=rfsm -c user.email=rfsm@localhost "$@"
}

# It gets the files of commit $1 and no parent: those hold earlier candidates and `copy:` files.
make_repository() {
    remove "$work/.git"
    git init -q --template= "$work" 2>/dev/null
    lone=$(track commit-tree -m rfsm "$1^{tree}")
    echo "$lone" | track pack-objects -q --revs --window=0 "$work/.git/objects/pack/pack" >/dev/null
    git -C "$work" -c core.hooksPath=/dev/null update-ref HEAD "$lone"
    cp "$live/index" "$work/.git/index"
}

# Leaves only the variables that the request names, then runs its arguments.
build_environment() {
    for variable in $(env | sed -n 's/^\([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p'); do
        case "$newline$passed${newline}PATH${newline}HOME$newline" in
        *"$newline$variable$newline"*) ;;
        *) unset "$variable" ;;
        esac
    done
    "$@"
}

# bubblewrap makes mount points while it can still reach the host, so a link that an earlier
# command left in the home, on the way to $1, could make it write there.
check_way() {
    way=$live/home/$1
    while [ "$way" != "$live/home" ]; do
        [ ! -L "$way" ] || fail "$way is a symbolic link: remove it"
        way=${way%/*}
    done
}

# The agent's program, and the file or the packages that it links to.
agent_paths() {
    [ -n "$agent" ] && program=$(command -v -- "$agent") || return 0
    real=$(realpath "$program")
    case $real in */node_modules/*) real=${real%%/node_modules/*}/node_modules ;; esac
    printf '%s\n' "$real"
    case :$PATH: in *":${program%/*}:"*) ;; *) printf '%s\n' "$program" ;; esac
}

# The registry settings that seem to hold no credential.
open_settings() {
    for path in $screened; do
        [ ! -f "$HOME/$path" ] || ! grep -qI '' "$HOME/$path" ||
            grep -Eqi -e 'token|secret|passw|passphrase|auth|credential|_key|apikey|://[^/ ]*@' \
                -e 'pass\b|pwd|key *[=:]|[._]pat\b|bearer|username|login|header|<server\b' \
                -e 'BUNDLE_\w+__' "$HOME/$path" ||
            printf '%s\n' "$path"
    done
}

# Steps on a base hold the lock on the caches while they may write there. Others get a copy.
take_caches() {
    [ "$mounts" = true ] || return 0
    mkdir -p "$caches"
    exec 7>"$caches.lock"
    if [ "$shares" = true ]; then
        flock -s 7
        return
    fi
    [ ! -e "$live/cached" ] || return 0
    flock 7
    for path in $cached; do
        check_way "$path"
        mkdir -p "$live/home/$path"
        [ ! -d "$caches/$path" ] ||
            cp -aT --reflink=auto --remove-destination "$caches/$path" "$live/home/$path"
    done
    flock -u 7
    : >"$live/cached"
}

# Runs its arguments with those of the sandbox appended. view.sh says what is mounted; the options
# themselves come with the request, from bubblewrap.c.
enclose() {
    # shellcheck disable=SC2086
    if [ "$(id -u)" = 0 ]; then set -- "$@" $as_root; else set -- "$@" $as_user; fi
    set -f
    IFS=$newline
    words=$(view) || exit 255
    # shellcheck disable=SC2086
    set -- "$@" $words
    unset IFS
    "$@" "$start_in" "$(pwd)" --
}

# rfsm sends a line every few seconds. When they stop, it has gone or given up on the command.
# A line with more input goes through a file, so that a command which does not read stalls nothing.
watch() {
    # shellcheck disable=SC2016
    setsid sh -c '
        if [ -p "$0/feed" ]; then
            sleep infinity &
            open=$!
            tail -c +1 -f -s 0.1 --pid="$open" "$0/input" >"$0/feed" &
        fi
        while line=$(timeout --foreground "$2" sh -c "read -r l && echo \"\$l\""); do
            case $line in
            -) kill "$open" && wait "$open" ;;
            ?*) echo "$line" | base64 -d >>"$0/input" ;;
            esac
        done
        : >"$0/lost"
        until [ -s "$0/pid" ]; do sleep 0.1; done
        group=$(cat "$0/pid")
        kill -TERM "-$group"
        sleep "$1"
        kill -KILL "-$group" 0' "$live" "$grace" "$patience" <&8 >/dev/null 2>&1 7>&- 9>&- &
    watchdog=$!
}

start() {
    [ "$merge" = false ] || exec 2>&1
    export_variables
    # shellcheck disable=SC2016
    with_arguments "$@" /bin/sh -c 'exec "$@" 3>&-' sh
}

# With an argument, which sets the variables of `enclose`, bubblewrap is needed too.
check() {
    for program in git flock setsid timeout realpath base64; do
        command -v "$program" >/dev/null || fail "the program $program is not on its PATH"
    done
    (umask 077 && mkdir -p "$root/runs")
    [ -w "$root/runs" ] || fail "$root/runs cannot be written to"
    [ $# = 0 ] || { eval "$1" && $as_user "$read_only" / / "$processes" /proc true 3>/dev/null; } ||
        fail "bubblewrap cannot run there: install it, or give the target \`sandbox: off\`"
}

open() {
    (umask 077 && mkdir -p "$place/$role")
    lock
    if [ ! -e "$store/info/attributes" ]; then
        git init -q --bare --template= "$store" 2>/dev/null
        git --git-dir="$store" config core.hooksPath /dev/null
        git --git-dir="$store" config receive.autogc false
        git --git-dir="$store" config core.trustctime false
        git --git-dir="$store" config core.checkStat minimal
        mkdir -p "$store/info"
        printf '%s\n' "$attributes" >"$store/info/attributes"
    fi
    # Left by a request that was cut off.
    rm -f "$live/index.lock" "$store"/refs/heads/*.lock
}

# Makes the checkout hold commit $1, and says whether set-up has run. With $2, it has not.
adopt() {
    lock
    [ $# = 1 ] || remove "$ready"
    if [ "$role" = tests ]; then
        remove "$live"
        [ ! -d "$ready" ] || cp -a --reflink=auto "$ready" "$live"
    fi
    mkdir -p "$work" "$live/home"
    # The writer's files are newer than what was last sent, if a connection was lost.
    tree=$(track rev-parse "$1^{tree}")
    if [ "$(cat "$live/adopted" 2>/dev/null)" != "$tree" ]; then
        track read-tree --reset -u "$1"
        if [ "$role" = tests ] || [ ! -e "$live/adopted" ]; then make_repository "$1"; fi
        printf '[user]\n\tname = rfsm\n\temail = rfsm@localhost\n' >"$live/gitconfig"
        mv -fT "$live/gitconfig" "$live/home/.gitconfig"
        echo "$tree" >"$live/adopted"
    fi
    if [ -d "$ready" ]; then echo ready; else echo bare; fi
}

list_ignored() {
    track ls-files -z --others --ignored --exclude-standard | LC_ALL=C sort -z
}

# After set-up: what it made is kept for tests, and is no part of the writer's change. It must
# not have changed a tracked file.
settle() {
    lock
    changed=$(track -c core.trustctime=true -c core.checkStat=default diff --name-only | head -n 5)
    if [ -n "$changed" ]; then
        printf 'changed %s\n' "$(echo "$changed" | tr '\n' ' ')"
    elif [ "$role" = tests ]; then
        remove "$ready.new"
        cp -a --reflink=auto "$live" "$ready.new"
        rm -f "$ready.new/adopted"
        remove "$ready"
        mv "$ready.new" "$ready"
    else
        track ls-files -z --others --exclude-standard --directory | tr '\0' '\n' |
            sed 's/[][*?\\ ]/\\&/g; s,^,/,' >"$live/litter.new"
        mv "$live/litter.new" "$live/litter"
        list_ignored >"$live/made"
        mkdir -p "$ready"
    fi
}

# Commits the writer's files as refs/heads/back, and prints the new ones that it leaves out.
snapshot() {
    lock
    # git would wait for ever on a pipe that has the name of one of its files.
    find "$work" -type p -path "*/.git*" -delete
    # git would add a nested repository as a bare link, or refuse it.
    # shellcheck disable=SC2016
    track ls-files -z --others --exclude-standard |
        (cd "$work" && xargs -0 -r sh -c 'for path; do
            case $path in */) find "./$path" -name .git -prune -exec rm -rf {} +;; esac
        done' sh)
    track -c core.trustctime=true -c core.checkStat=default add --all
    tree=$(track write-tree)
    commit=$(track commit-tree -p refs/heads/sent -m back "$tree")
    track update-ref refs/heads/back "$commit"
    touch "$live/made"
    list_ignored | LC_ALL=C comm -z -23 - "$live/made"
}

# Removes the run's folder; with an argument, all but the writer's files.
release() {
    [ -d "$place" ] || return 0
    for role in tests writer; do
        [ ! -e "$place/$role/lock" ] || lock
    done
    if [ $# = 0 ]; then
        remove "$place"
    else
        remove "$place/tests" "$place/tests.git" "$place/validation.git" "$place/holdout.git"
    fi
}

host() {
    status=0
    "$@" </dev/null || status=$?
    finish $((status == 255 ? 254 : status))
}

# Writes $2, in base64, to the file $1.
put() {
    rm -rf "$1"
    printf %s "$2" | base64 -d >"$1"
}

# Empties the agent's settings folder but for its conversations, so that it cannot leave itself a hook
# or a rule, and links its login on this machine into it.
sweep() {
    mkdir -p "$live/settings"
    find "$live/settings" -mindepth 1 -maxdepth 1 ! \( -type d -name "$memory" \) -exec rm -rf {} +
    [ ! -f "$HOME/$login" ] || ln -s "$HOME/$login" "$live/settings/"
}

execute() {
    lock
    exec 8<&0 </dev/null
    rm -f "$live/pid" "$live/lost" "$live/feed"
    sweep
    write_files
    take_caches
    input=$live/input
    [ "$converse" = false ] || { input=$live/feed && mkfifo "$input"; }
    if [ ! -d "$work/$own_folder" ]; then
        printf 'there is no folder %s to run in\n' "$own_folder"
        finish 127
    fi
    mkdir -p "$work/$folder"
    cd "$work/$folder"
    watch
    # shellcheck disable=SC2016
    set -- setsid -w /bin/sh -c 'echo $$ >"$0" && exec "$@"' "$live/pid"
    status=0
    case $mounts,$has_image in
    true,*) (build_environment enclose start "$@") ;;
    *,true) (start "$@") ;;
    *) (build_environment start "$@") ;;
    esac <"$input" 3>"$live/report" 7>&- 8<&- 9>&- || status=$?
    kill -KILL "$watchdog" "-$watchdog" "-$(cat "$live/pid" 2>/dev/null)" 2>/dev/null || :
    [ ! -e "$live/lost" ] || fail "the connection went silent, so the command was ended"
    [ "$mounts" = false ] || [ "$status" -gt 128 ] || grep -q exit-code "$live/report" ||
        exit 255
    finish $((status == 255 ? 254 : status))
}

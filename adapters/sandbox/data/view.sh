#!/bin/sh
# What a sandbox on an SSH target shows, by the rules of system.c, lend.c and sockets.c. It follows
# target.sh in a request. `view` prints the options for bubblewrap, one word a line, and the request
# gives their names. Lists are split at line ends alone, and patterns in them are not expanded.
# shellcheck disable=SC2154,SC2044,SC2013

say() {
    printf '%s\n' "$@"
}

within() {
    case $1/ in "${2%/}"/*) ;; *) return 1 ;; esac
}

# $made has a line for each mount, the topmost first: + or -, and its path.
shows() {
    for entry in $made; do
        ! within "$1" "${entry#?}" || { [ "${entry%%/*}" = + ]; return; }
    done
    return 1
}

is_plain() {
    case $1 in */ | *//* | */.* | [!/]*) return 1 ;; esac
    [ -z "$1" ] || { [ ! -L "$1" ] && is_plain "${1%/*}"; }
}

# Most paths are real already, which saves a process.
resolve() {
    [ -e "$1" ] || return
    if is_plain "$1"; then real=$1; else real=$(realpath -- "$1") || return; fi
    [ "${real#*"$newline"}" = "$real" ]
}

# Makes the links on the way to $1. The home and the checkout are mounted as they are spelled.
make_links() {
    way='' rest=${1#/}/
    while [ -n "$rest" ] && [ -e "$1" ]; do
        way=$way/${rest%%/*} rest=${rest#*/}
        [ -L "$way" ] || continue
        next=$(cd "${way%/*}/" && realpath -s -- "$(readlink "$way")") || return 0
        [ "${next#*"$newline"}" = "$next" ] || return 0
        if ! { shows "$way" || within "$way" "$HOME" || within "$HOME" "$way" ||
            within "$root" "$way"; }; then
            say "$linked" "$next" "$way"
            made=+$way$newline$made
        fi
        way='' rest=${next#/}/$rest
    done
}

# What lies in the home folder is mounted after that.
show() {
    resolve "$1" || return 0
    make_links "$1"
    if within "$real" "$HOME"; then
        [ "$real" = "$HOME" ] || in_home=$in_home$newline${real#"$HOME"/}
    elif ! shows "$real"; then
        say "$read_only" "$real" "$real"
        made=+$real$newline$made
    fi
}

cover() {
    resolve "$1" && shows "$real" || return 0
    if [ -d "$real" ]; then say "$hidden" "$real"; else say "$read_only" /dev/null "$real"; fi
    made=-$real$newline$made
}

is_project() {
    [ -e "$1/.git" ] || [ -e "$1/.env" ]
}

is_in_project() {
    [ -n "$1" ] && { is_project "$1" || is_in_project "${1%/*}"; }
}

may_lend() {
    resolve "$1" && ! within "$HOME" "$real" && ! within "$root" "$real" &&
        case $real in /home | /media | /mnt | /opt | /run | /srv | /tmp | /var | /var/home | \
            /var/lib | /var/opt | /var/tmp) false ;;
        esac
}

lend() {
    ! may_lend "$1" || show "$1"
}

cover_strays() {
    for inner in $(find "$1/" -maxdepth 2 -type s) \
        $(find "$1/" -mindepth 2 -maxdepth 3 \( -name .git -o -name .env \) -printf '%h\n'); do
        cover "$inner"
    done
}

# The toolchain around a folder of programs or libraries.
lend_around() {
    resolve "$1" && ! shows "$real" && ! within "$real" "$HOME" || return 0
    case $real/ in
    */node_modules/*) lend "${real%%/node_modules*}/node_modules" && return ;;
    */bin/ | */sbin/) prefix=${real%/*} ;;
    */bin/*-*/) prefix=${real%/bin/*} ;;
    */lib/* | */lib64/*) prefix=${real%/lib*} ;;
    */include/*) prefix=${real%/include*} ;;
    *) prefix=$real ;;
    esac
    { [ "$prefix" = /opt ] || may_lend "$prefix"; } && ! is_project "$prefix" || return 0
    if [ -e "$prefix/pyvenv.cfg" ] || [ -e "$prefix/conda-meta" ] || [ -e "$prefix/pkg/tool" ]; then
        show "$prefix"
    elif [ "$prefix" != /opt ] && within "${prefix#/var}" /opt && ! is_in_project "$prefix"; then
        show "$prefix"
        cover_strays "$prefix"
    elif [ -e "$prefix/lib" ] || [ -e "$prefix/lib64" ] || [ -e "$prefix/libexec" ]; then
        for part in bin sbin lib lib64 libexec include share boot conf jmods release \
            $(find "$prefix/bin/" -maxdepth 1 -name '*-gcc' -printf '%f\n' | sed 's/-gcc$//'); do
            [ -L "$prefix/$part" ] || show "$prefix/$part"
        done
    fi
}

# A program, or a folder of libraries, with its toolchain. Nothing in the home folder.
lend_tool() {
    resolve "$1" && ! within "$real" "$HOME" || return 0
    if [ -d "$real" ]; then
        ! is_project "$real" || return 0
        lend_around "$real"
    else
        lend_around "${real%/*}"
    fi
    may_lend "$1" || return 0
    if shows "$real"; then
        make_links "$1"
    else
        show "$1"
        [ ! -d "$1" ] || cover_strays "$1"
    fi
}

lend_links() {
    for link in $(find "$1/" -maxdepth 1 -type l \( -lname '/*' -o -lname '../../*' \) \
        ! -lname '/usr/*' ! -lname '/etc/*' ! -lname '/bin/*' ! -lname '/sbin/*' \
        ! -lname '/lib/*' ! -lname '/nix/store/*' 2>/dev/null); do
        lend_tool "$link"
    done
}

lend_programs() {
    lend_around "$1"
    if may_lend "$1" && ! shows "$real"; then
        show "$1"
        for inner in $(find "$1/" -maxdepth 1 -name .git -o -name '.env*'); do
            cover "$inner"
        done
    fi
    make_links "$1"
    lend_links "$1"
}

obey() {
    case $1,$account in
    show,*) show "$2" ;;
    link,*) make_links "$2" ;;
    cover,* | privileged,0) cover "$2" ;;
    repositories,*) [ ! -e "$2/.git" ] || cover "$2" ;;
    links,*) lend_links "$2" ;;
    libraries,*)
        while read -r listed; do
            case $listed in /*) lend_tool "$listed" ;; esac
        done <"$2"
        ;;
    settings,0)
        for secret in $(find "$2/" \( -type d ! -perm -o=x -o -type f ! -perm -o=r ! -empty \) \
            -prune -print); do
            cover "$secret"
        done
        ;;
    esac
}

show_system() {
    for row in $system; do
        case $row in '#'*) continue ;; esac
        set +f
        IFS=' '
        # shellcheck disable=SC2086
        set -- $row
        set -f
        IFS=$newline
        verb=$1
        shift
        for match; do
            [ ! -e "$match" ] || obey "$verb" "$match"
        done
    done
}

# Sorts a path, which may be from the home folder, and calls $1 with one that lies elsewhere.
sort_path() {
    case ${2#"$HOME"/} in
    "$HOME" | '' | / | /tmp | . | ./* | ../*) ;;
    /*) "$1" "$2" ;;
    *) in_home=$in_home$newline${2#"$HOME"/} ;;
    esac
}

show_toolchains() {
    for name in $located; do
        path=$(printenv "$name") && [ "${path#/}" != "$path" ] && sort_path lend "$path"
    done
    for name in $searched; do
        for path in $(printenv "$name" | tr ': ,' '[\n*]' | sed -n 's,^\(-[IL]\)\?/,/,p'); do
            lend_tool "$path"
        done
    done
    for path in $(printf %s "$PATH" | tr : '\n'); do
        sort_path lend_programs "$path"
    done
    for path in $(agent_paths); do
        sort_path lend_tool "$path"
    done
    for path in $lent $(open_settings); do
        sort_path show "$path"
    done
}

# A socket on a read-only mount can still be connected to.
cover_sockets() {
    for socket in $(sed -n 's,^[^/]* /,/,p' /proc/net/unix | sort -u); do
        { [ -S "$socket" ] && resolve "$socket"; } || continue
        socket=$real
        for path in $bound; do
            case $path in /*) ;; *) path=$HOME/$path ;; esac
            ! { resolve "$path" && within "$socket" "$real"; } || continue 2
        done
        cover "$socket"
    done
}

mount_home() {
    say "$writable" "$live/home" "$HOME"
    made=-$HOME$newline$made
    for path in $in_home; do
        check_way "$path"
        { [ -e "$HOME/$path" ] && ! shows "$HOME/$path"; } || continue
        say "$read_only" "$HOME/$path" "$HOME/$path"
        made=+$HOME/$path$newline$made
    done
    for path in $cached; do
        [ "$shares" = true ] || break
        check_way "$path"
        mkdir -p "$caches/$path"
        say "$writable" "$caches/$path" "$HOME/$path"
    done
    [ -z "$login" ] || check_way "$login"
    [ ! -f "$HOME/$login" ] || say "$writable" "$HOME/$login" "$HOME/$login"
}

view() {
    account=$(id -u) made=+/dev$newline+/proc in_home=''
    say "$devices" /dev "$processes" /proc "$hidden" /tmp "$hidden" /var/tmp "$hidden" /run
    show_system
    show_toolchains
    mount_home
    cover_sockets
    say "$hidden" "$root" "$writable" "$work" "$work" \
        "$writable" "$live/settings" "$live/settings" "$seal" /
}

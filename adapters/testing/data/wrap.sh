#!/bin/sh
# Runs its arguments, a test command, with both of its streams on standard output, and then sends
# the reports on standard error. testing.c puts rfsm_token, rfsm_hooks and rfsm_reports before it.
# Every name here has a prefix, so that none is a variable of the command's.
# shellcheck disable=SC2154,SC2317

rfsm_put() {
    printf %s "$2" >"$rfsm_folder/$1"
}

# RUNNER PATH
rfsm_head() {
    printf '%s\0%s\0%s\0' "$rfsm_token" "$1" "${2#./}" >&9
}

rfsm_send() {
    [ -f "$2" ] && [ ! -L "$2" ] && rfsm_head "$1" "$2" && cat -- "$2" >&9
}

rfsm_remove() {
    [ ! -f "$2" ] || rm -f -- "$2" || rfsm_head stale "$2"
}

# ACTION RUNNER FOLDER/ GLOB
rfsm_walk() {
    case /$4 in
    */\*\*) rfsm_walk "$1" "$2" "$3" "$4/*" ;;
    /\*\*/*)
        find "$3" -maxdepth "$rfsm_depth" \( -name node_modules -o -name '.?*' \) ! -path "$3" \
            -prune -o -type d -print |
            while read -r rfsm_path; do rfsm_walk "$1" "$2" "${rfsm_path%/}/" "${4#*/}"; done
        ;;
    */\*\*/*)
        for rfsm_path in "$3"${4%%/\*\*/*}/; do
            rfsm_walk "$1" "$2" "$rfsm_path" "**/${4#*/\*\*/}"
        done
        ;;
    *) for rfsm_path in "$3"$4; do "$1" "$2" "$rfsm_path"; done ;;
    esac
}

# ACTION RUNNER GLOB [BESIDE]
rfsm_each() {
    rfsm_depth=5 IFS=' '
    [ "$2" != report ] || rfsm_depth=100
    for rfsm_sign in ${4-.}; do
        [ -e "$rfsm_sign" ] || continue
        IFS=
        case $3 in
        /*) rfsm_walk "$1" "$2" / "${3#/}" ;;
        *) rfsm_walk "$1" "$2" ./ "${3#./}" ;;
        esac
        return
    done
}

rfsm_inject() {
    # Where a project gives a variable a default, to set it would take that away.
    rfsm_defaults=$(grep -ohsE '(PYTHONPATH|PYTEST_ADDOPTS|NODE_OPTIONS)( *\?=|:?[-=][^ }$]+\})' \
        [Mm]akefile GNUmakefile package.json ./*.sh scripts/*.sh </dev/null)
    rfsm_add PYTHONPATH "$rfsm_folder/python${PYTHONPATH:+:$PYTHONPATH}"
    rfsm_add NODE_OPTIONS "${NODE_OPTIONS:+$NODE_OPTIONS }--require=$rfsm_folder/node.cjs"
    export PHP_INI_SCAN_DIR="${PHP_INI_SCAN_DIR-}:$rfsm_folder"
    rfsm_put php.ini "auto_prepend_file=$rfsm_folder/phpunit.php"
    export VSTestLogger="${VSTestLogger:+$VSTestLogger;}trx"

    # A script may replace PYTHONPATH. The user's site still finds the hook then, except in a
    # virtual environment, where pytest is left with its own report.
    rfsm_put python/user-base "${PYTHONUSERBASE-}"
    export PYTHONUSERBASE="$rfsm_folder"
    for rfsm_path in "$rfsm_folder"/lib/*/site-packages; do
        echo "import sys; sys.path.append('$rfsm_folder/python'); import rfsm_hook" \
            >"$rfsm_path/rfsm.pth"
    done
    rfsm_add PYTEST_ADDOPTS "--junitxml=$rfsm_folder/told/0.pytest${PYTEST_ADDOPTS:+ $PYTEST_ADDOPTS}"

    # Makefiles hand GOFLAGS to `go build`, so it goes in a copy of what `go env -w` keeps.
    # With a count, no result comes from Go's cache, which misses what a test's own programs read.
    [ -z "${GOFLAGS-}" ] || export GOFLAGS="$GOFLAGS -v -count=1"
    rfsm_flags=
    while IFS= read -r rfsm_line || [ -n "$rfsm_line" ]; do
        printf '%s\n' "$rfsm_line"
        case $rfsm_line in GOFLAGS=*) rfsm_flags=${rfsm_line#*=} ;; esac
    done >"$rfsm_folder/go.env" <"${GOENV:-${XDG_CONFIG_HOME:-${HOME-}/.config}/go/env}"
    printf 'GOFLAGS=%s -test.v -test.count=1\n' "$rfsm_flags" >>"$rfsm_folder/go.env"
    export GOENV="$rfsm_folder/go.env"
}

rfsm_add() {
    case $rfsm_defaults in *"$1"*) ;; *) export "$1=$2" ;; esac
}

rfsm_make_folder() {
    set -- "$rfsm_folder" "$rfsm_folder/python" "$rfsm_folder/told" "$rfsm_folder/lib"
    for rfsm_minor in 8 9 10 11 12 13 14 15 16; do
        set -- "$@" "$4/python3.$rfsm_minor" "$4/python3.$rfsm_minor/site-packages"
    done
    mkdir -m 700 "$@"
}

exec 9>&2 2>/dev/null
case ${TMPDIR-} in
"" | [!/]* | *[!A-Za-z0-9/._-]*) rfsm_folder=/tmp/rfsm-$rfsm_token ;;
*) rfsm_folder=${TMPDIR%/}/rfsm-$rfsm_token ;;
esac
trap : TERM
rfsm_reports rfsm_remove
(
    if rfsm_make_folder; then
        rfsm_hooks
        rfsm_put top "$$"
        rfsm_inject
        case $#,${1##*/},${3-} in
        3,*sh,PYTHONPATH=[!\ \;]*) set -- "$1" "$2" "PYTHONPATH=$rfsm_folder/python:${3#*=}" ;;
        esac
    fi
    exec "$@" 2>&1 9>&-
)
rfsm_status=$?
echo
rfsm_head "" ""
for rfsm_path in "$rfsm_folder"/told/*.*; do
    rfsm_send "${rfsm_path##*.}" "$rfsm_path"
done
rfsm_reports rfsm_send
rm -rf "$rfsm_folder"
exit "$rfsm_status"

#!/bin/sh
# Publishing from a clone on an SSH target. It follows target.sh in a request.

refuse() {
    printf '%s\n' "$*" >&2
    exit 1
}

clone_git() {
    GIT_TERMINAL_PROMPT=0 GIT_NO_REPLACE_OBJECTS=1 git -c core.hooksPath=/dev/null -c gc.auto=0 \
        -c push.pushOption= "$@"
}

relay_describe() {
    origin=$(clone_git remote get-url origin)
    push=$(clone_git remote get-url --push --all origin)
    [ "$(echo "$push" | wc -l)" = 1 ] || refuse "its origin pushes to several URLs"
    printf 'origin %s\npush %s\n' "$origin" "$push" | sed -E 's,^([a-z]+ https?://)[^/]*@,\1,'
}

relay_list() {
    clone_git ls-remote --symref -- "$(clone_git remote get-url --push origin)" \
        HEAD 'refs/heads/*' 'refs/tags/*' 'refs/rfsm/*'
}

relay_fetch() {
    clone_git fetch --quiet --no-tags --no-write-fetch-head --recurse-submodules=no -- \
        "$(clone_git remote get-url --push origin)" "+$1:refs/rfsm/upstream"
}

# ORIGIN_URL PUSH_URL COMMIT TREE REF OPTION...
relay_push() {
    authorized=$(printf 'origin %s\npush %s\n' "$1" "$2")
    commit=$3 tree=$4 ref=$5
    shift 5
    trap 'clone_git update-ref -d "refs/rfsm/outgoing/$commit"' EXIT
    [ "$(relay_describe)" = "$authorized" ] ||
        refuse "its origin has changed since the push was authorized"
    [ "$(clone_git rev-parse --verify "$commit^{tree}")" = "$tree" ] ||
        refuse "its commit does not have the tree that was authorized"
    said=$(clone_git push --no-follow-tags --recurse-submodules=no "$@" origin "$commit:$ref" 2>&1) ||
        refuse "$said"
    printf '%s\n' "$said"
}

# CLONE VERB ARGUMENT... Its failures are the clone's, so they keep their own status.
relay() {
    trap - EXIT
    cd "$1" 2>/dev/null || refuse "there is no such folder"
    verb=$2
    shift 2
    folder=$(clone_git rev-parse --git-common-dir)
    exec 9>"$folder/rfsm.lock"
    flock -w 120 9 || refuse "another process holds $folder/rfsm.lock"
    ("relay_$verb" "$@") </dev/null 9>&-
}

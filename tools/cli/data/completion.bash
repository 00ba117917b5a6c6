# bash completion for rfsm {{version}}

_rfsm() {
    # For each command: what its arguments are, then its options. An = marks those with a value.
    local -A table=(
{{commands}}
    )
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local name offers='' row=''
    ((COMP_CWORD > 1)) && row=${table[${COMP_WORDS[1]}]-}
    ((COMP_CWORD > 2)) && row=${table[${COMP_WORDS[1]} ${COMP_WORDS[2]}]-$row}

    if ((COMP_CWORD == 1)); then
        for name in "${!table[@]}"; do offers+=" ${name%% *}"; done
    elif [[ -z $row ]]; then
        for name in "${!table[@]}"; do
            [[ $name == "$previous "* ]] && offers+=" ${name#* }"
        done
    elif [[ $current == -* ]]; then
        offers=${row//=/}
    elif [[ $row != *" $previous="* && ($row == runs* || $row == both*) ]]; then
        offers=$("$1" list --json 2>/dev/null | sed -n 's/^    "run": "\([a-z0-9]*\)".*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$current")
}

complete -o default -F _rfsm rfsm

#compdef rfsm
# zsh completion for rfsm {{version}}

# For each command, in lines: its summary, what its arguments are, then its options.
local -A table=(
{{commands}}
)
local name program=$words[1]
local -a row offers

if (( CURRENT > 3 && ${+table[$words[2] $words[3]]} )); then
    row=("${(@f)table[$words[2] $words[3]]}")
    shift 2 words; (( CURRENT -= 2 ))
elif (( CURRENT > 2 && ${+table[$words[2]]} )); then
    row=("${(@f)table[$words[2]]}")
    shift words; (( CURRENT-- ))
else
    for name in "${(@k)table}"; do
        if (( CURRENT == 2 )); then
            [[ $name == *' '* ]] && offers+=("${name%% *}") || offers+=("$name:${table[$name]%%$'\n'*}")
        elif [[ $name == "$words[2] "* ]]; then
            offers+=("${name#* }:${table[$name]%%$'\n'*}")
        fi
    done
    _describe command offers
    return
fi

[[ $row[2] == (runs|both) ]] &&
    offers=($($program list --json 2>/dev/null | sed -n 's/^    "run": "\([a-z0-9]*\)".*/\1/p'))
case $row[2] in
runs) row+=("*:run:($offers)") ;;
both) row+=("*: :{compadd $offers; _files}") ;;
files) row+=('*:file:_files') ;;
esac
_arguments "${(@)row[3,-1]}"

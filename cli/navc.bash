# Bash completion for navc. Commands, flags and choices come from `navc --help`, so they are those
# of whichever navc is being run.
# shellcheck shell=bash

# A line for each spelling of each flag: its name, and what it takes if anything.
_navc_flags() {
    "$@" --help 2>/dev/null | awk '/^  -/ {
        sub(/^  /, ""); sub(/  .*/, ""); gsub(/, /, " ")
        for (i = 1; i <= NF; i++) if ($i ~ /^-/) print $i, ($NF ~ /^-/ ? "" : $NF)
    }'
}

_navc() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=("${1/#\~/$HOME}") choices=""
    # Bash splits --flag=value into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word == = ]] && word=""
    ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != -* ]] && command+=("${COMP_WORDS[1]}")

    local name value names="" takes=""
    while read -r name value; do
        names+=" $name"
        [[ $name == "$previous" ]] && takes=$value
    done < <(_navc_flags "${command[@]}")

    if [[ $takes == *[,\|]* ]]; then
        # Words in capitals stand for values, and are not choices themselves.
        for value in ${takes//[,|]/ }; do
            [[ $value == [[:lower:]]* ]] && choices+=" $value"
        done
    elif [[ $word == -* ]]; then
        choices=$names
        ((COMP_CWORD == 1)) && choices+=" --version"
    elif ((COMP_CWORD == 1)); then
        choices=$("${command[0]}" --help 2>/dev/null | awk '/^  navc [a-z]/ { print $2 }')
    fi
    # With no reply, bash completes file names.
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _navc navc

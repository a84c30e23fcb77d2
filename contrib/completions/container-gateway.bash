# shellcheck shell=bash
# Commands, options and their values come from the program's own --help.

_container_gateway() {
    local program=$1 current=$2 previous=$3 help words value
    if [ "$COMP_CWORD" = 1 ]; then
        words="--help --version $("$program" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')"
    else
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
        # Bash splits --option=value into three words.
        [ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
        value=$(awk -v option="$previous" '/^ +--/ && $1 == option && /^ +[^ ]+ [^ ]/ { print $2 }' <<<"$help")
        case $value in
        '') [[ $current = -* ]] && words=$(awk '/^ +--/ { print $1 }' <<<"$help") ;;
        *'|'*) words=${value//|/ } ;;
        DIR) compopt +o default -o dirnames 2>/dev/null ;;
        esac
    fi
    COMPREPLY=()
    while IFS= read -r value; do COMPREPLY+=("$value"); done < <(compgen -W "${words:-}" -- "$current")
}

complete -o default -F _container_gateway container-gateway

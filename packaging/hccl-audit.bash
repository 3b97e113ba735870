# shellcheck shell=bash
# Bash completion for hccl-audit. Where it offers nothing, bash completes file names.

_hccl_audit() {
    local current=$2 previous=$3 words
    COMPREPLY=()
    case $previous in
    --comm | --ranks | --rank | --node | --position | --context | -C | --since | --until | --threads | -j)
        compopt +o default 2>/dev/null
        return 0
        ;;
    esac
    if ((COMP_CWORD == 1)); then
        words="scan show diff batch history --help --version"
    elif [[ $current == -* ]]; then
        case ${COMP_WORDS[1]} in
        scan) words="--output --json --html --since --until --rules --threads --stats --help" ;;
        show) words="--comm --rank --node --counts --by-node --csv --json --html --help" ;;
        diff) words="--comm --ranks --position --context --since --until --rules --threads --help" ;;
        batch) words="--store --json --rules --threads --help" ;;
        history) words="--json --exclude-list --hosts --help" ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$current")
}

complete -o default -F _hccl_audit hccl-audit

# shellcheck shell=bash
# For bash-completion. `tpctl complete` knows the verbs, flags, jobs and pools.

_tpctl() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword answer
    _init_completion -n =: || return
    local program=${words[0]/#\~\//$HOME/}
    mapfile -t answer < <("$program" complete -- "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
    case ${answer[0]-} in
    files | directories)
        [[ $cur == --*=* ]] && cur=${cur#*=}
        if [[ ${answer[0]} == files ]]; then _filedir; else _filedir -d; fi
        ;;
    command*)
        # COMP_WORDS is split at = and : too, so the command's start is found by length.
        local IFS='' offset=0 own
        own="${words[*]:0:cword + 1 - ${answer[0]#* }}"
        while [[ $own && $offset -lt $COMP_CWORD ]]; do own=${own:${#COMP_WORDS[offset++]}}; done
        unset IFS
        _command_offset "$offset"
        ;;
    words)
        answer=("${answer[@]:1}")
        COMPREPLY=("${answer[@]%%$'\t'*}")
        [[ $COMP_WORDBREAKS == *=* ]] && COMPREPLY=("${COMPREPLY[@]#*=}")
        ;;
    esac
}

complete -F _tpctl tpctl

# `tpctl complete` knows the verbs, flags, jobs and pools.

function __tpctl_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    set -l answer ($program complete -- $words[2..] "$current" 2>/dev/null)
    switch "$answer[1]"
        case files directories
            set -l flag (string match -r -- '^--[^=]*=' "$current")
            set -l path (string replace -r -- '^--[^=]*=' '' "$current")
            set -l finder __fish_complete_path
            test $answer[1] = directories; and set finder __fish_complete_directories
            string join \n -- "$flag"($finder "$path")
        case 'command *'
            set -l own (math (count $words) + 1 - (string split ' ' $answer[1])[2])
            set -e words[1..$own]
            complete -C (string join ' ' -- (string escape -- $words) "$current" | string collect -a)
        case words
            string join \n -- $answer[2..]
    end
end

complete -c tpctl -f -k -a '(__tpctl_complete)'

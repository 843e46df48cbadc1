# Paddock's hooks for an interactive fish, read after the user's files. The folder and the marks are those of
# hooks.bash. It asks only once, for what tells our marks from any other output.

set -g __paddock_next 1
set -g __paddock_status 0
# History recorders look for this.
set -g fish_private_mode 1

function __paddock_mark
    builtin printf '\e]7770;%s;%s\a' $__paddock_nonce $argv[1] >/dev/tty
end

function __paddock_start --on-event fish_preexec
    set -q argv[1]; or return
    # A comment runs nothing, and would end with the status of the command before it.
    if string match -qr '^\s*#[^\n]*$' -- $argv[1]
        set -e __paddock_line
        return
    end
    set -g __paddock_line $argv[1]
    __paddock_mark "S;$__paddock_next"
end

function __paddock_end --on-event fish_postexec
    set -l result $status
    # A command may emit the event too, but fish names the line that has ended.
    contains -- "$argv[1]" $__paddock_line; or return
    set -g __paddock_status $result
    set -g __paddock_next (builtin math $__paddock_next + 1)
    __paddock_mark "E;;$__paddock_status"
end

function __paddock_ready --on-event fish_prompt
    # A theme may have defined the prompts anew.
    for name in fish_prompt fish_right_prompt fish_mode_prompt
        functions -q $name; or continue
        functions $name | string match -q '*__paddock_*'; and continue
        functions -e __paddock_users_$name
        functions -c $name __paddock_users_$name
        builtin eval "function $name; __paddock_draw (__paddock_users_$name | string collect); end"
    end
    __paddock_mark "N;$__paddock_next;$__paddock_status"
    __paddock_mark "R;$__paddock_next"
end

function __paddock_draw
    test -n "$argv"; or return
    builtin printf '\e]7770;%s;B\a%s\e]7770;%s;D\a' $__paddock_nonce $argv[1] $__paddock_nonce
end

if test -p $__paddock_dir/ask
    builtin printf '\n? 1 hello fish %s\n' $fish_pid >$__paddock_dir/ask
    builtin read -g __paddock_answered __paddock_nonce <$__paddock_dir/answer
end
test -n "$__paddock_nonce"; or functions -e __paddock_start __paddock_end __paddock_ready

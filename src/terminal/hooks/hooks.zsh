# Paddock's hooks for an interactive zsh, read as the .zshenv of a private ZDOTDIR. The variables in front, the
# marks and the token are those of hooks.bash, and __paddock_zdotdir is the user's ZDOTDIR, if there was one.

if (( ${+__paddock_zdotdir} )); then ZDOTDIR=$__paddock_zdotdir; else unset ZDOTDIR; fi

typeset -g __paddock_open=$'\e]7770;'$__paddock_nonce';' __paddock_token= __paddock_ended=
typeset -gi __paddock_sequence=0

__paddock_mark() { builtin print -rn -- "$__paddock_open$1"$'\a' >/dev/tty }

__paddock_keep_history_private() { typeset -g HISTFILE=$__paddock_dir/history }

# Ends the message on standard output, and waits for the answer to this very one.
__paddock_ask() {
  local IFS=' ' answered token
  __paddock_token=
  builtin print -r -- $'\n'"$__paddock_nonce $(( ++__paddock_sequence )) $1"
  while builtin read -r -t 5 answered token; do
    if [[ $answered == $__paddock_sequence ]]; then
      __paddock_token=$token
      break
    fi
  done <>$__paddock_dir/answer
}

# Traces of `set -x` go where the function's standard error goes.
__paddock_end() {
  local ended_with=$?
  emulate -L zsh -o no_xtrace
  [[ -n $__paddock_ended ]] || __paddock_mark "E;$ended_with"
  __paddock_ended=1
  __paddock_keep_history_private
} 2>/dev/null

__paddock_start() {
  emulate -L zsh -o no_xtrace
  __paddock_mark S
} 2>/dev/null

__paddock_ready() {
  emulate -L zsh -o no_xtrace
  case $CONTEXT in
    # What is already in the editor was not seen by Paddock's look at the terminal.
    start) if [[ -z $BUFFER ]] && (( ! ${KEYS_QUEUED_COUNT:-0} )); then
             __paddock_mark "R;$__paddock_token"
           else
             __paddock_mark R
           fi ;;
    cont) __paddock_mark C ;;
  esac
} 2>/dev/null

# Puts our hooks around the user's again, whatever was assigned or appended since.
__paddock_wrap_hooks() {
  # A function called precmd would run before our first hook.
  if (( ${+functions[precmd]} )); then
    functions[__paddock_users_precmd]=$functions[precmd]
    unfunction precmd
    precmd_functions=(__paddock_users_precmd ${precmd_functions:#__paddock_users_precmd})
  fi
  precmd_functions=(__paddock_end ${precmd_functions:#__paddock_(end|prompt)} __paddock_prompt)
  preexec_functions=(${preexec_functions:#__paddock_start} __paddock_start)
  if [[ -o zle && $widgets[zle-line-init] != ${__paddock_widget-none} ]]; then
    builtin zmodload zsh/zle
    builtin autoload -Uz add-zle-hook-widget
    add-zle-hook-widget -d line-init __paddock_ready
    add-zle-hook-widget line-init __paddock_ready && typeset -g __paddock_widget=$widgets[zle-line-init]
  fi
}

# Each line of the message is a reason to doubt that the shell is idle.
__paddock_prompt() {
  __paddock_end
  builtin unsetopt prompt_sp  # Its padding would come before our first hook, and so count as output.
  __paddock_judge
}

__paddock_judge() {
  emulate -L zsh -o no_xtrace
  local kind=prompt
  local -a doubts
  __paddock_ended=
  __paddock_wrap_hooks 2>/dev/null
  (( $#precmd_functions > 2 || $#preexec_functions > 1 || ${+functions[preexec]} )) && doubts+=handlers
  (( ${TMOUT:-0} || ${PERIOD:-0} || $#zsh_scheduled_events )) && doubts+=timer
  [[ -t 0 && -t 1 && -t 2 ]] || doubts+=streams
  [[ -o zle && -n $__paddock_widget ]] || { doubts+=editor; kind=unmarked }
  {
    builtin print -l -- $doubts
    builtin trap
    builtin zle -F
    __paddock_ask $kind
  } 2>/dev/null 1<>$__paddock_dir/ask
  return 0
}

() {
  emulate -L zsh
  __paddock_ask zsh 1<>$__paddock_dir/ask
}
zshexit_functions+=(__paddock_keep_history_private)
# This runs just before the first prompt, after all the user's files.
builtin zmodload zsh/sched && builtin sched +0 __paddock_prompt

if [[ $__paddock_startup == none ]]; then
  builtin unsetopt rcs
elif [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then
  builtin source "${ZDOTDIR-$HOME}/.zshenv"
fi

# Paddock's hooks for an interactive zsh, read as the .zshenv of a private ZDOTDIR. The folder, the marks and the
# token are those of hooks.bash. In the environment, __paddock_zdotdir is the user's ZDOTDIR, if there was one, and
# __paddock_startup is none, or done if the user's files have been read.
#
# The functions that zsh calls do their work in braces with standard error redirected, which alone keeps them out
# of the traces of `set -x`.
#
# An interrupt can end a hook at any step. So in a function, no pattern of [[ or case may have a variable in it: if
# its expansion is stopped, zsh takes the pattern for a constant, and keeps it unexpanded for all later calls.

typeset -g +x __paddock_dir __paddock_zdotdir __paddock_startup
if [[ ${ZDOTDIR-} == $__paddock_dir ]]; then
  if [[ -n $__paddock_zdotdir ]]; then ZDOTDIR=$__paddock_zdotdir; else unset ZDOTDIR; fi
fi

typeset -g __paddock_open= __paddock_token= __paddock_asked=
typeset -ga precmd_functions preexec_functions
typeset -gi __paddock_sequence=0 __paddock_next=1

__paddock_begin() {
  { __paddock_mark_hooks $? } 2>/dev/null
}

__paddock_prompt() {
  {
    if __paddock_mark_end $?; then
      # A correction would ask, and take the next command for its answer.
      builtin unsetopt prompt_sp correct correct_all
      if [[ -o prompt_percent ]]; then __paddock_mark_prompts; fi
      __paddock_judge
    fi
  } 9>&2 2>/dev/null
}

__paddock_start() {
  { __paddock_mark_start } 2>/dev/null
}

__paddock_ready() {
  { __paddock_mark_ready } 2>/dev/null
}

__paddock_keep_history_private() {
  { typeset -g HISTFILE=$__paddock_dir/history } 2>/dev/null
}

# A command or a widget may call the hooks too, to bring a prompt up to date.
__paddock_called_by_zsh() {
  emulate -L zsh
  [[ $zsh_eval_context[1] != (toplevel|file|cmdarg) ]] && (( ! ${+WIDGET} ))
}

__paddock_same() { [[ ! $1 < $2 && ! $1 > $2 ]] }

__paddock_mark() { builtin print -rn -- "$__paddock_open$1"$'\a'"${2-}" >/dev/tty }

__paddock_mark_start() {
  emulate -L zsh
  __paddock_called_by_zsh || return 0
  __paddock_mark "S;$(( __paddock_next++ ))"
}

__paddock_mark_hooks() {
  emulate -L zsh
  __paddock_called_by_zsh || return 0
  # The padding saves an unfinished line from the prompt. That of prompt_sp would come before the mark.
  __paddock_mark "E;;$1" "${__paddock_open}B"$'\a'"${(l:COLUMNS:)}"$'\r'"${__paddock_open}D"$'\a'
  __paddock_keep_history_private
}

__paddock_mark_end() {
  emulate -L zsh
  __paddock_called_by_zsh || return
  __paddock_keep_history_private
  __paddock_mark "N;$__paddock_next;$1"
}

__paddock_mark_ready() {
  emulate -L zsh
  if [[ $CONTEXT == cont ]]; then __paddock_mark "C;$__paddock_next"; fi
  [[ $CONTEXT == start ]] || return 0
  [[ -n $__paddock_asked ]] || __paddock_wrap_hooks # Something has removed them.
  # What is already in the editor was not seen by Paddock's look at the terminal.
  if [[ -n $BUFFER ]] || (( ${KEYS_QUEUED_COUNT:-0} )); then __paddock_token=; fi
  __paddock_mark "R;$__paddock_next;$__paddock_token"
  __paddock_token= __paddock_asked=
}

__paddock_mark_prompts() {
  emulate -L zsh
  local __paddock_name __paddock_before="%{${__paddock_open}B"$'\a%}' __paddock_after="%{${__paddock_open}D"$'\a%}'
  for __paddock_name in PS1 RPS1 RPROMPT; do
    [[ -z ${(P)__paddock_name} ]] && continue
    [[ -z ${${(P)__paddock_name}:#$__paddock_before*$__paddock_after} && ${(Pt)__paddock_name} != *export* ]] && continue
    # An exported prompt would take the marks to other shells.
    typeset -g +x $__paddock_name=$__paddock_before${${${(P)__paddock_name}//$__paddock_before}//$__paddock_after}$__paddock_after
  done
}

# Puts our hooks around the user's again, whatever was assigned or appended since.
__paddock_wrap_hooks() {
  # A function called precmd would run before our first hook.
  if (( ${+functions[precmd]} )); then
    functions[__paddock_users_precmd]=$functions[precmd]
    precmd_functions=(__paddock_users_precmd ${precmd_functions:#__paddock_users_precmd})
    unfunction precmd
  fi
  precmd_functions=(__paddock_begin ${precmd_functions:#__paddock_(begin|prompt)} __paddock_prompt)
  preexec_functions=(${preexec_functions:#__paddock_start} __paddock_start)
  [[ -o zle ]] || return 0
  local -a __paddock_hooked
  builtin zstyle -g __paddock_hooked zle-line-init widgets || :
  if __paddock_same "$widgets[zle-line-init]" "${__paddock_widget-none}"; then
    [[ $__paddock_hooked[-1] == *:__paddock_ready ]] && return 0
  elif [[ -n ${__paddock_widget-} && -n ${(k)widgets[(Re)$__paddock_widget]} ]]; then
    return 0 # A plug-in that has wrapped the hook's widget still calls it, and would be called by it if we hooked again.
  fi
  builtin zmodload zsh/zle
  builtin autoload -Uz add-zle-hook-widget
  add-zle-hook-widget -d line-init __paddock_ready
  add-zle-hook-widget line-init __paddock_ready && typeset -g __paddock_widget=$widgets[zle-line-init]
}

# Descriptor 9 is the shell's standard error. Each line of the message is a reason to doubt that it is idle.
__paddock_judge() {
  emulate -L zsh
  local -a __paddock_lines
  __paddock_asked=1
  __paddock_wrap_hooks
  [[ -p $__paddock_dir/ask ]] || return 0
  (( $#precmd_functions > 2 || $#preexec_functions > 1 || ${+functions[preexec]} )) && __paddock_lines+=handlers
  (( ${TMOUT:-0} || ${PERIOD:-0} || $#zsh_scheduled_events )) && __paddock_lines+=timer
  [[ -t 0 && -t 1 && -t 9 ]] || __paddock_lines+=streams
  [[ -o zle && -n $__paddock_widget ]] || __paddock_lines+=editor
  # No doubt, but a warning: widgets such as url-quote-magic alter what is typed. Those of two common plug-ins only
  # wrap the plain one.
  [[ $widgets[self-insert] == user:* && -n ${(M)${(v)widgets[(I)*self-insert]}:#user:[^_]*} ]] && __paddock_lines+=rewrites
  {
    builtin print -l -- $__paddock_lines
    builtin trap
    builtin zle -F
    __paddock_ask 'prompt marks'
  } 1<>$__paddock_dir/ask
  return 0
}

# Ends the message on standard output, and waits for the answer to this very one.
__paddock_ask() {
  emulate -L zsh
  local IFS=' ' __paddock_answered __paddock_answer
  __paddock_token=
  builtin print -r -- $'\n'"? $(( ++__paddock_sequence )) $1"
  while builtin read -r -t 5 __paddock_answered __paddock_answer; do
    if __paddock_same "$__paddock_answered" $__paddock_sequence; then
      __paddock_token=$__paddock_answer
      return 0
    fi
  done <>$__paddock_dir/answer
  [[ -z $__paddock_open ]] || __paddock_mark "X;$__paddock_sequence"
}

if [[ -o interactive ]]; then
  zshexit_functions+=(__paddock_keep_history_private)
  builtin zmodload zsh/sched
  if [[ -p $__paddock_dir/ask && -z ${ZSH_EXECUTION_STRING-}${ZSH_SCRIPT-} ]]; then
    __paddock_ask "hello zsh $$" 1<>$__paddock_dir/ask
  fi
  # What is scheduled runs just before the next prompt, after all the user's files.
  if [[ -n $__paddock_token ]]; then
    __paddock_open=$'\e]7770;'$__paddock_token';'
    builtin alias exec='__paddock_zdotdir=${ZDOTDIR-} ZDOTDIR=$__paddock_dir exec'
    builtin unsetopt prompt_sp
    builtin sched +0 __paddock_prompt
  else
    builtin sched +0 __paddock_keep_history_private
    precmd_functions+=(__paddock_keep_history_private)
  fi
fi

if [[ $__paddock_startup == none ]]; then
  builtin unsetopt rcs
elif [[ $__paddock_startup != done && -r ${ZDOTDIR-$HOME}/.zshenv ]]; then
  builtin source "${ZDOTDIR-$HOME}/.zshenv"
fi

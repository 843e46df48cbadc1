# Paddock's hooks for an interactive zsh, read as the .zshenv of a private ZDOTDIR. The variables in front, the
# marks and the token are those of hooks.bash, and __paddock_zdotdir is the user's ZDOTDIR, if there was one.
# Two more marks stand around each prompt (B and D), so that a redraw is not taken for a background job's output.
#
# The functions that zsh calls do their work in braces with standard error redirected, which alone keeps them out
# of the traces of `set -x`.

if (( ${+__paddock_zdotdir} )); then ZDOTDIR=$__paddock_zdotdir; else unset ZDOTDIR; fi

typeset -g __paddock_open=$'\e]7770;'$__paddock_nonce';' __paddock_token= __paddock_ended= __paddock_asked=
typeset -gi __paddock_sequence=0

__paddock_end() {
  { __paddock_mark_end $? } 2>/dev/null
}

__paddock_prompt() {
  {
    __paddock_mark_end $? unless_marked
    builtin unsetopt prompt_sp
    if [[ -o prompt_percent ]]; then __paddock_mark_prompts; fi
    __paddock_judge
  } 9>&2 2>/dev/null
}

__paddock_start() {
  { __paddock_mark S } 2>/dev/null
}

__paddock_ready() {
  { __paddock_mark_ready } 2>/dev/null
}

__paddock_keep_history_private() {
  { typeset -g HISTFILE=$__paddock_dir/history } 2>/dev/null
}

__paddock_mark() { builtin print -rn -- "$__paddock_open$1"$'\a'"${2-}" >/dev/tty }

__paddock_mark_end() {
  emulate -L zsh
  [[ -z $2 || -z $__paddock_ended ]] || return 0
  # The padding saves an unfinished line from the prompt. That of prompt_sp would come before the mark.
  __paddock_mark "E;$1" "${(l:COLUMNS:)}"$'\r'
  __paddock_ended=1
  __paddock_keep_history_private
}

__paddock_mark_ready() {
  emulate -L zsh
  if [[ $CONTEXT == cont ]]; then __paddock_mark C; fi
  [[ $CONTEXT == start ]] || return 0
  if [[ -z $__paddock_asked ]]; then  # Something has removed our hooks.
    __paddock_mark P
    __paddock_wrap_hooks
  fi
  # What is already in the editor was not seen by Paddock's look at the terminal.
  if [[ -n $BUFFER ]] || (( ${KEYS_QUEUED_COUNT:-0} )); then __paddock_token=; fi
  __paddock_mark "R;$__paddock_token"
  __paddock_token= __paddock_asked=
}

__paddock_mark_prompts() {
  emulate -L zsh
  local name before="%{${__paddock_open}B"$'\a%}' after="%{${__paddock_open}D"$'\a%}'
  for name in PS1 RPS1 RPROMPT; do
    [[ -z ${(P)name} || ${(P)name} == $before*$after && ${(Pt)name} != *export* ]] && continue
    # An exported prompt would take the marks to other shells.
    typeset -g +x $name=$before${${${(P)name}//$before}//$after}$after
  done
}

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
  local -a hooked
  builtin zstyle -g hooked zle-line-init widgets || :
  if [[ -o zle && ( $widgets[zle-line-init] != ${__paddock_widget-none} || $hooked[-1] != *:__paddock_ready ) ]]; then
    builtin zmodload zsh/zle
    builtin autoload -Uz add-zle-hook-widget
    add-zle-hook-widget -d line-init __paddock_ready
    add-zle-hook-widget line-init __paddock_ready && typeset -g __paddock_widget=$widgets[zle-line-init]
  fi
}

# Descriptor 9 is the shell's standard error. Each line of the message is a reason to doubt that it is idle.
__paddock_judge() {
  emulate -L zsh
  local kind=prompt
  local -a lines
  __paddock_ended= __paddock_asked=1
  __paddock_wrap_hooks
  (( $#precmd_functions > 2 || $#preexec_functions > 1 || ${+functions[preexec]} )) && lines+=handlers
  (( ${TMOUT:-0} || ${PERIOD:-0} || $#zsh_scheduled_events )) && lines+=timer
  [[ -t 0 && -t 1 && -t 9 ]] || lines+=streams
  [[ -o zle && -n $__paddock_widget ]] || { lines+=editor; kind=unmarked }
  # No doubt, but a warning: widgets such as url-quote-magic alter what is typed.
  [[ $widgets[self-insert] == user:* ]] && lines+=rewrites
  {
    builtin print -l -- $lines
    builtin trap
    builtin zle -F
    __paddock_ask $kind
  } 1<>$__paddock_dir/ask
  return 0
}

# Ends the message on standard output, and waits for the answer to this very one.
__paddock_ask() {
  emulate -L zsh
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

__paddock_ask zsh 1<>$__paddock_dir/ask
builtin unsetopt prompt_sp
zshexit_functions+=(__paddock_keep_history_private)
# This runs just before the first prompt, after all the user's files.
builtin zmodload zsh/sched && builtin sched +0 __paddock_prompt

if [[ $__paddock_startup == none ]]; then
  builtin unsetopt rcs
elif [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then
  builtin source "${ZDOTDIR-$HOME}/.zshenv"
fi

# Paddock's hooks for an interactive bash. Paddock puts these variables in front:
#   __paddock_dir      a private folder with the FIFOs `ask` and `answer`
#   __paddock_nonce    what tells our marks from any other output
#   __paddock_startup  which of the user's files to read: rc, login or none
#   __paddock_rcfile   the file for rc, if it is not ~/.bashrc
#   __paddock_handler  for none, the PROMPT_COMMAND that the shell would have inherited
#
# Marks in the output say where a command's output starts (S) and ends (E), where a prompt begins (P), and
# that the shell waits for a command (R) or for the rest of one (C). Before each prompt the shell asks Paddock
# for a token and waits, so that Paddock can look for type-ahead while nothing reads. R repeats the token.
#
# Nothing here forks, and all must survive `set -eu`, `set -a`, aliases and `set -x`.

__paddock_open=$'\e]7770;'$__paddock_nonce';'
__paddock_sequence=0
__paddock_ended=
__paddock_token=

# Prompts hold only references, so a child that inherits an exported prompt prints no mark.
__paddock_start_mark=$__paddock_open$'S\a'
__paddock_prompt_open=$'\001'$__paddock_open'P;'
__paddock_prompt_close=$'\a\002'
__paddock_more_mark=$'\001'$__paddock_open$'C\a\002'
__paddock_ready_mark=
__paddock_in_ps0='${__paddock_start_mark-}'
__paddock_before_ps1='${__paddock_prompt_open:+$__paddock_prompt_open$?$__paddock_prompt_close}'
__paddock_after_ps1='${__paddock_ready_mark-}'
__paddock_in_ps2='${__paddock_more_mark-}'

# `&& :` hands the status on to the user's handlers without tripping `set -e`. `trap -p` stands outside any
# function, where it sees the ERR and DEBUG traps too.
__paddock_first='{ __paddock_end && :; } 2>/dev/null'
__paddock_last='{ __paddock_end unless_marked && :; \builtin trap -p; __paddock_prompt; } 8>&1 9>&2 2>/dev/null 1<>"$__paddock_dir/ask"'

__paddock_end() {
  local status=$?
  if [[ -z ${1-} || -z $__paddock_ended ]]; then
    __paddock_ended=1
    \builtin printf '%sE;%s\a' "$__paddock_open" "$status" >/dev/tty
  fi
  __paddock_keep_history_private
  return "$status"
}

# Unlike an assignment, `printf -v` fails quietly on a variable that an audit profile has made read-only.
__paddock_keep_history_private() {
  \builtin printf -v HISTFILE %s "$__paddock_dir/history" 2>/dev/null || \builtin set +o history
}

# Ends the message on standard output, and waits for the answer to this very one.
__paddock_ask() {
  local IFS=' ' answered='' token=''
  __paddock_sequence=$((__paddock_sequence + 1))
  __paddock_token=
  \builtin printf '\n%s %s %s\n' "$__paddock_nonce" "$__paddock_sequence" "$1"
  while \builtin read -r -t 5 answered token; do
    if [[ $answered == "$__paddock_sequence" ]]; then
      __paddock_token=$token
      break
    fi
  done <>"$__paddock_dir/answer"
}

# Puts our hooks around the user's handlers again, whatever was assigned or appended since.
__paddock_wrap_handlers() {
  local handler handlers=()
  for handler in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
    handler=${handler//$'\n'"$__paddock_last"/}
    handler=${handler//"$__paddock_last"/}
    handler=${handler//"$__paddock_first"/}
    while [[ $handler == [\;[:space:]]* ]]; do handler=${handler:1}; done
    while [[ $handler == *[\;[:space:]] && $handler != *\\? ]]; do handler=${handler%?}; done
    if [[ -n $handler ]]; then handlers+=("$handler"); fi
  done
  __paddock_handlers=${#handlers[@]}
  handlers[0]=$__paddock_first${handlers[0]:+$'\n'${handlers[0]}}
  \builtin unset PROMPT_COMMAND
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
    # As an element of its own, the last hook outlives a plain assignment.
    PROMPT_COMMAND=("${handlers[@]}" "$__paddock_last")
  else
    PROMPT_COMMAND=${handlers[0]}$'\n'$__paddock_last
  fi
  __paddock_wrapped=${PROMPT_COMMAND[*]}
}

__paddock_mark_prompts() {
  PS0=${PS0-} PS1=${PS1-} PS2=${PS2-}
  PS0=${PS0//"$__paddock_in_ps0"/}
  PS1=${PS1//"$__paddock_before_ps1"/}
  PS1=${PS1//"$__paddock_after_ps1"/}
  PS2=${PS2//"$__paddock_in_ps2"/}
  if \builtin shopt -q promptvars; then
    PS0+=$__paddock_in_ps0
    PS1=$__paddock_before_ps1$PS1$__paddock_after_ps1
    PS2+=$__paddock_in_ps2
  fi
}

# Standard output is the FIFO; 8 and 9 are the shell's own. Each line is a reason to doubt that it is idle.
__paddock_prompt() {
  local kind=prompt
  __paddock_ended=
  if [[ ${PROMPT_COMMAND[*]-} != "${__paddock_wrapped-}" ]]; then __paddock_wrap_handlers; fi
  # Only when needed: in bash 5.2, assigning PS0 at every prompt prints garbage after a failed `eval`.
  if [[ ${PS0-} != *"$__paddock_in_ps0" || ${PS1-} != "$__paddock_before_ps1"*"$__paddock_after_ps1" ||
    ${PS2-} != *"$__paddock_in_ps2" ]] || ! \builtin shopt -q promptvars; then
    __paddock_mark_prompts
  fi

  if ((__paddock_handlers > 0)); then \builtin echo handlers; fi
  if [[ ${TMOUT:-0} != 0 ]]; then \builtin echo timer; fi
  if ! [[ -t 0 && -t 8 && -t 9 ]]; then \builtin echo streams; fi
  if [[ -o emacs || -o vi ]]; then \builtin bind -s; else \builtin echo editor; fi
  if [[ ! -t 9 ]] || ! \builtin shopt -q promptvars; then kind=unmarked; fi
  # No doubt, but a warning: the echo and PS0 go to standard error too.
  if [[ ! -t 9 ]]; then \builtin echo muted; fi

  __paddock_ask "$kind"
  __paddock_ready_mark=$'\001'$__paddock_open'R;'$__paddock_token$'\a\002'
  if [[ -o allexport ]]; then \builtin export -n "${!__paddock_@}" PROMPT_COMMAND; fi
}

__paddock_ask "bash ${BASH_VERSINFO[0]} ${BASH_VERSINFO[1]}" 1<>"$__paddock_dir/ask"

case $__paddock_startup in
  rc)
    if [[ -r ${__paddock_rcfile:=~/.bashrc} ]]; then \builtin source "$__paddock_rcfile"; fi
    ;;
  login)
    if [[ -r /etc/profile ]]; then \builtin source /etc/profile; fi
    for __paddock_rcfile in ~/.bash_profile ~/.bash_login ~/.profile; do
      if [[ -r $__paddock_rcfile ]]; then
        \builtin source "$__paddock_rcfile"
        break
      fi
    done
    ;;
  none) PROMPT_COMMAND=${__paddock_handler-} ;;
esac

__paddock_keep_history_private
if ! \builtin printf -v PROMPT_COMMAND %s "${PROMPT_COMMAND-}" 2>/dev/null; then
  __paddock_ask readonly 1<>"$__paddock_dir/ask"
elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
  __paddock_wrap_handlers
  # Without start-up files, this file is read by PROMPT_COMMAND itself, and the first prompt is under way.
  if [[ $__paddock_startup == none ]]; then \builtin eval "$__paddock_last"; fi
fi

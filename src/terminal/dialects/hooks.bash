# Paddock's hooks for an interactive bash. In front of them, Paddock sets __paddock_dir to a private folder. It has
# the FIFOs `ask` and `answer`, unless the shell is only to be kept from the user's history. In the environment:
#   __paddock_startup  which of the user's files to read: rc, login or none. Not set if they have been read
#   __paddock_rcfile   the file for rc, if it is not ~/.bashrc
#   __paddock_handler  for none, the PROMPT_COMMAND that the shell would have inherited
#
# The marks in the output are those of marks.hpp. The ones that count are in the prompts, where bash gives the
# command's own status whatever the user's handlers did, and where `\#` is one less if a command expands them.
# Before each prompt the shell asks Paddock for a token and waits, so that Paddock can look for type-ahead while
# nothing reads.
#
# Nothing here forks, and all must survive `set -eu`, `set -a`, aliases and `set -x`.

__paddock_startup=${__paddock_startup-} __paddock_rcfile=${__paddock_rcfile-} __paddock_handler=${__paddock_handler-}
__paddock_sequence=0
__paddock_token=
__paddock_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
\builtin export -n "${!__paddock_@}"
if [[ ${ZDOTDIR-} == "$__paddock_dir" ]]; then ZDOTDIR=${__paddock_zdotdir-}; fi
if [[ -z ${ZDOTDIR-} ]]; then \builtin unset ZDOTDIR; fi

# `&& :` hands the status on to the user's handlers without tripping `set -e`. `trap -p` stands outside any
# function, where it sees the ERR and DEBUG traps too.
__paddock_first='{ __paddock_begin && :; } 2>/dev/null'
__paddock_last='{ __paddock_note_status && :; if [[ -p $__paddock_dir/ask ]]; then { \builtin trap -p; __paddock_prompt; } 1<>"$__paddock_dir/ask"; fi; } 8>&1 9>&2 2>/dev/null'

# Prompts hold only references, so a child that inherits an exported prompt prints no mark. Their separator is an
# expansion that also brings the last hook back, if it has been removed.
__paddock_semicolon=';'
__paddock_start_end=$'\a'
__paddock_hidden=$'\001'
__paddock_hidden_end=$'\a\002'
if ((__paddock_version >= 501)); then
  __paddock_revive='${__paddock_semicolon#"${PROMPT_COMMAND[9999]:=$__paddock_last}"}'
else
  __paddock_revive='${__paddock_semicolon#"${PROMPT_COMMAND:=$__paddock_last}"}'
fi
# If PIPESTATUS becomes an array within the first PROMPT_COMMAND, before any command has run, bash leaves it empty
# for good. So a shell without start-up files inherits it as a string, and its first prompt makes it an array.
if [[ $__paddock_startup == none ]]; then
  \builtin export -n PIPESTATUS
  __paddock_revive=${__paddock_revive%\}}'"${PIPESTATUS[0]:=0}"}'
fi
# Before bash 5, `\#` moves on before PS0, and is the same for a command as for the prompt after it. So there the
# command counts as running from PS0 until the last hook.
__paddock_running=0 __paddock_started='\#' __paddock_awaited='\#'
if ((__paddock_version < 500)); then
  __paddock_started='$((\#-(__paddock_running=1)))' __paddock_awaited='$((\#-__paddock_running))'
fi
__paddock_in_ps0='${__paddock_open:+${__paddock_open}S'$__paddock_revive$__paddock_started'$__paddock_start_end}'
__paddock_before_ps1='${__paddock_open:+$__paddock_hidden${__paddock_open}N;'$__paddock_awaited$__paddock_revive'$?$__paddock_start_end${__paddock_open}B;'$__paddock_awaited'$__paddock_hidden_end}'
__paddock_after_ps1='${__paddock_open:+$__paddock_hidden${__paddock_open}R;'$__paddock_awaited';$__paddock_token$__paddock_hidden_end}'
__paddock_in_ps2='${__paddock_open:+$__paddock_hidden${__paddock_open}C;'$__paddock_awaited'$__paddock_hidden_end}'

__paddock_begin() {
  __paddock_status=$?
  \builtin printf '%sE;;%s\a' "$__paddock_open" "$__paddock_status" >/dev/tty
  __paddock_keep_history_private
  return "$__paddock_status"
}

# Each element of the array starts with the command's status. In a string, the user's handlers have changed it.
__paddock_note_status() {
  __paddock_status=$?
  if ((__paddock_version < 501)); then __paddock_status=; fi
  __paddock_token='' __paddock_running=0
  __paddock_keep_history_private
}

# Unlike an assignment, `printf -v` fails quietly on a variable that an audit profile has made read-only.
__paddock_keep_history_private() {
  if \builtin test "${HISTFILE-}" = "$__paddock_dir/history"; then return 0; fi
  \builtin printf -v HISTFILE %s "$__paddock_dir/history" 2>/dev/null || \builtin set +o history
}

# Ends the message on standard output, and waits for the answer to this very one.
__paddock_ask() {
  local IFS=' ' __paddock_answered='' __paddock_answer=''
  __paddock_sequence=$((__paddock_sequence + 1))
  __paddock_token=
  \builtin printf '\n? %s %s\n' "$__paddock_sequence" "$1"
  while \builtin read -r -t 5 __paddock_answered __paddock_answer; do
    if [[ $__paddock_answered == "$__paddock_sequence" ]]; then
      __paddock_token=$__paddock_answer
      return 0
    fi
  done <>"$__paddock_dir/answer"
  \builtin printf '%sX;%s\a' "${__paddock_open-$'\e]7770;'}" "$__paddock_sequence" >/dev/tty
}

# Puts our hooks around the user's handlers again, whatever was assigned or appended since.
__paddock_wrap_handlers() {
  local __paddock_one __paddock_all=()
  for __paddock_one in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
    __paddock_one=${__paddock_one//$'\n'"$__paddock_last"/}
    __paddock_one=${__paddock_one//"$__paddock_last"/}
    __paddock_one=${__paddock_one//"$__paddock_first"/:}
    while [[ $__paddock_one == [\;[:space:]]* || $__paddock_one == : || $__paddock_one == :[\;$'\n']* ]]; do
      __paddock_one=${__paddock_one:1}
    done
    while [[ $__paddock_one == *[\;[:space:]] && $__paddock_one != *\\? ]]; do __paddock_one=${__paddock_one%?}; done
    if [[ -n $__paddock_one ]]; then __paddock_all+=("$__paddock_one"); fi
  done
  __paddock_handlers=${#__paddock_all[@]}
  __paddock_all[0]=$__paddock_first${__paddock_all[0]:+$'\n'${__paddock_all[0]}}
  \builtin unset PROMPT_COMMAND
  if ((__paddock_version >= 501)); then
    PROMPT_COMMAND=("${__paddock_all[@]}")
    PROMPT_COMMAND[9999]=$__paddock_last
  else
    PROMPT_COMMAND=${__paddock_all[0]}$'\n'$__paddock_last
  fi
  __paddock_wrapped=${PROMPT_COMMAND[*]}
}

__paddock_mark_prompts() {
  PS1=${PS1-} PS2=${PS2-}
  # Only when needed: in bash 5.2, assigning PS0 at every prompt prints garbage after a failed `eval`.
  if [[ ${PS0-} != *"$__paddock_in_ps0" ]] || ! \builtin shopt -q promptvars; then
    PS0=${PS0-}
    PS0=${PS0//"$__paddock_in_ps0"/}
    if \builtin shopt -q promptvars; then PS0+=$__paddock_in_ps0; fi
  fi
  PS1=${PS1//"$__paddock_before_ps1"/}
  PS1=${PS1//"$__paddock_after_ps1"/}
  PS2=${PS2//"$__paddock_in_ps2"/}
  if \builtin shopt -q promptvars; then
    PS1=$__paddock_before_ps1$PS1$__paddock_after_ps1
    PS2+=$__paddock_in_ps2
    __paddock_marked="$PS0|$PS1|$PS2"
  fi
}

# Standard output is the FIFO; 8 and 9 are the shell's own. Each line is a reason to doubt that it is idle.
__paddock_prompt() {
  local __paddock_showing=marks
  if \builtin test "${PROMPT_COMMAND[*]-}" != "${__paddock_wrapped-}"; then __paddock_wrap_handlers; fi
  # `test` compares bytes, and is many times quicker than a pattern in a multibyte locale.
  if \builtin test "${PS0-}|${PS1-}|${PS2-}" != "${__paddock_marked-}" || ! \builtin shopt -q promptvars; then
    __paddock_mark_prompts
  fi

  if ((__paddock_handlers > 0)); then \builtin echo handlers; fi
  if [[ ${TMOUT:-0} != 0 ]]; then \builtin echo timer; fi
  if ! [[ -t 0 && -t 8 && -t 9 ]]; then \builtin echo streams; fi
  if [[ -o emacs || -o vi ]]; then \builtin bind -s; else \builtin echo editor; fi
  # PS0 came with 4.4. It and the echo go to standard error.
  if ((__paddock_version < 404)); then \builtin echo old; __paddock_showing=echo; fi
  if ! \builtin shopt -q promptvars; then \builtin echo unmarked; __paddock_showing=echo; fi
  if [[ ! -t 9 ]]; then __paddock_showing=nothing; fi

  __paddock_ask "prompt $__paddock_showing $__paddock_status"
  if [[ -o allexport ]]; then \builtin export -n "${!__paddock_@}" PROMPT_COMMAND; fi
}

# The answer to the greeting tells our marks from any other output. Only the terminal's own shell gets one.
if [[ -p $__paddock_dir/ask ]]; then __paddock_ask "hello bash $$ $__paddock_version" 1<>"$__paddock_dir/ask"; fi
if [[ -n $__paddock_token ]]; then
  __paddock_open=$'\e]7770;'$__paddock_token';'
  # A zsh that takes this shell's place must have its hooks before it reads any file of the user's.
  \builtin alias exec='__paddock_zdotdir=${ZDOTDIR-} ZDOTDIR=${__paddock_dir-${ZDOTDIR-$HOME}} exec'
fi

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
  none)
    \builtin unset PROMPT_COMMAND
    PROMPT_COMMAND=$__paddock_handler
    ;;
esac

__paddock_keep_history_private
if [[ -z ${__paddock_open-} ]]; then
  :
elif ! \builtin printf -v PROMPT_COMMAND %s "${PROMPT_COMMAND-}" 2>/dev/null; then
  __paddock_ask readonly 1<>"$__paddock_dir/ask"
else
  __paddock_wrap_handlers
  # Without start-up files, this file is read by PROMPT_COMMAND itself, and the first prompt is under way.
  if [[ $__paddock_startup == none ]]; then \builtin eval "${PROMPT_COMMAND[0]}"$'\n'"${PROMPT_COMMAND[9999]-}"; fi
fi

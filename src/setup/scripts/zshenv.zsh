if [[ -n ${PADDOCK_RUN_NOTHING-} ]]; then exit; fi # opencode was only to judge this command.
if [[ -n ${ZSH_EXECUTION_STRING-} && $# == 0 && ${ZSH_ARGZERO:t} == zsh* && -x @PADDOCK@ && ! -o interactive ]]; then
  if [[ -o login ]]; then exec @PADDOCK@ shell @HOST@ -- "$ZSH_ARGZERO" -lc "$ZSH_EXECUTION_STRING"; fi
  exec @PADDOCK@ shell @HOST@ -- "$ZSH_ARGZERO" -c "$ZSH_EXECUTION_STRING"
fi
if [[ -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then . "${ZDOTDIR:-$HOME}/.zshenv"; fi

# shellcheck shell=bash disable=SC1090,SC2016
if [ -n "${BASH_EXECUTION_STRING-}" ] && [ -x @PADDOCK@ ]; then
  if shopt -q login_shell; then
    # It has read your profile already, which must not run twice. So the new shell is handed what that defined.
    exec 9<<<"exec 9<&-; unset BASH_ENV
      $(
        set +eux
        shopt -p
        IFS=$'\n'
        for _paddock in $(compgen -v); do
          case $_paddock in
            BASH* | COMP_* | DIRSTACK | EPOCH* | EUID | FUNCNAME | GROUPS | HISTCMD | IFS | LINENO | PIPESTATUS) ;;
            PPID | RANDOM | SECONDS | SHELLOPTS | SHLVL | SRANDOM | UID | _) ;;
            *) declare -p "$_paddock" 2>/dev/null ;;
          esac
        done
        declare -f
        alias
      )
      $(trap -p)
      $([ -z "${BASH_ENV-}" ] || printf 'export BASH_ENV=%q; [ ! -e "$BASH_ENV" ] || . "$BASH_ENV"' "$BASH_ENV")
      set -o ${SHELLOPTS//:/ -o }"
    BASH_ENV=/dev/fd/9 exec @PADDOCK@ shell @HOST@ -- "$BASH" --noprofile -lc "$BASH_EXECUTION_STRING" "$0" "$@"
  elif [ "$SHELLOPTS" = braceexpand:hashall:interactive-comments ]; then # Any other option would be lost.
    exec @PADDOCK@ shell @HOST@ -- "$BASH" -c "$BASH_EXECUTION_STRING" "$0" "$@"
  fi
fi
if [ -e "${BASH_ENV-}" ]; then . "$BASH_ENV"; fi

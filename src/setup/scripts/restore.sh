# Written by `paddock setup`, which replaces or removes this file.
# The host has judged a command, and has started your shell for it. That reads this first, and starts itself again
# under Paddock. Without Paddock it goes on as if this file were not there.

# These two variables lead a shell here. They get your own values back.
if [ "${BASH_ENV-}" = @BASH_ENV@ ]; then BASH_ENV=${PADDOCK_BASH_ENV-@OWN_BASH_ENV@}; fi
if [ "${ZDOTDIR-}" = @ZDOTDIR@ ]; then ZDOTDIR=${PADDOCK_ZDOTDIR-@OWN_ZDOTDIR@}; fi
[ -n "${BASH_ENV-}" ] || unset BASH_ENV
[ -n "${ZDOTDIR-}" ] || unset ZDOTDIR
unset PADDOCK_BASH_ENV PADDOCK_ZDOTDIR


# shellcheck shell=bash
# Written by `paddock setup`, which replaces or removes this file.
# The host has judged a command, and has started your shell for it. That reads this first, and starts itself again
# under Paddock. Without Paddock it goes on as if this file were not there.

# These two variables lead a shell here. They get your own values back, unless those would lead here again.
case ${BASH_ENV-} in */paddock/bash_env) BASH_ENV=${PADDOCK_BASH_ENV-@BASH_ENV@} ;; esac
case ${ZDOTDIR-} in */paddock | */paddock/) ZDOTDIR=${PADDOCK_ZDOTDIR-@ZDOTDIR@} ;; esac
case ${BASH_ENV-} in '' | */paddock/bash_env) unset BASH_ENV ;; esac
case ${ZDOTDIR-} in '' | */paddock | */paddock/) unset ZDOTDIR ;; esac
unset PADDOCK_BASH_ENV PADDOCK_ZDOTDIR


#!/bin/bash -p
# Written by `paddock setup`, which replaces or removes this file.
# Claude Code takes this for your shell. It becomes that shell: under Paddock, or without it if Paddock has gone
# or is hidden by the sandbox.
unset CLAUDE_CODE_SHELL
SHELL=@SHELL@
[ -x "$SHELL" ] || SHELL=$(command -v "${SHELL##*/}")
if [ -x @PADDOCK@ ]; then exec @PADDOCK@ shell claude -- "$SHELL" "$@"; fi
exec "$SHELL" "$@"

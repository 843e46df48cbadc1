#!/usr/bin/env bash
# usage: with_wine.sh PREFIX PROGRAM [ARG...]
# Runs a Linux program that may start Windows programs with `wine`. They get a Wine server of their own, which
# ends afterwards, and under root no network. The folder PREFIX is Wine's disk, and is made on first use.
set -euo pipefail
if [[ -z ${PADDOCK_TEST_WINE:-} ]]; then
  launcher=(env PADDOCK_TEST_WINE=1)
  if unshare --net true 2>/dev/null; then launcher+=(unshare --net); fi
  # Debian's Wine has no preloader, so a randomly placed heap can take addresses that a Windows process needs.
  if setarch -R true 2>/dev/null; then launcher+=(setarch -R); fi
  exec "${launcher[@]}" bash "$0" "$@"
fi
WINEPREFIX=$(realpath --canonicalize-missing "$1")
shift
export WINEPREFIX WINEDEBUG=${WINEDEBUG:--all} LC_ALL=C.UTF-8
export WINEDLLOVERRIDES='mscoree,mshtml=;winemenubuilder.exe=d'
unset DISPLAY WAYLAND_DISPLAY

end_server() {
  wineserver --kill || true
  wineserver --wait
}
trap end_server EXIT

if [[ ! -e $WINEPREFIX/ready ]]; then
  mkdir -p "$WINEPREFIX"
  {
    wine wineboot --init
    wine winecfg -v win10
    wine reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d null /f # Windows can then exist without a display.
    end_server
  } </dev/null >"$WINEPREFIX/set-up.log" 2>&1
  touch "$WINEPREFIX/ready"
fi
# Started by the first test, Wine's services would inherit its streams and hold them open.
{
  wineserver --persistent
  wine wineboot
} </dev/null >/dev/null 2>&1
"$@"

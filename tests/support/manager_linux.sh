#!/usr/bin/env bash
# usage: manager_linux.sh start | stop | pid | await-end | await-clean | around PROGRAM [ARG...]
# A real systemd user manager, inside the namespaces that sandbox_linux.sh has laid out. It has no bus.
set -euo pipefail
tree=${PADDOCK_TEST_CGROUP%/*}
export XDG_RUNTIME_DIR=/run/user/$EUID

# A shell has no way to wait for these things but to look again.
await() {
  for _ in {1..1000}; do
    if "$@"; then return; fi
    sleep 0.01
  done
  echo "manager: gave up waiting for: $*" >&2
  return 1
}

is_running() { systemctl --user is-system-running &>/dev/null; }
has_ended() { [[ ! -e /proc/$1 ]]; }
leftovers() {
  systemctl --user list-units --all --plain --no-legend 'paddock-*'
  find "$tree" -name 'paddock-*' 2>/dev/null || true
}
is_clean() { [[ -z $(leftovers) ]]; }

start() {
  local units=$XDG_RUNTIME_DIR/units
  mkdir -p "$units" "$tree/init.scope"
  # Only what it needs to start and to end, so that it runs none of this machine's services.
  ln -sf /usr/lib/systemd/user/{{default,basic,sockets,timers,paths,shutdown,exit}.target,app.slice,systemd-exit.service} "$units"
  (
    echo 0 >"$tree/init.scope/cgroup.procs"
    SYSTEMD_UNIT_PATH=$XDG_RUNTIME_DIR/systemd/transient:$units \
      SYSTEMD_GENERATOR_PATH=/nonexistent SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/nonexistent \
      exec setsid /lib/systemd/systemd --user
  ) </dev/null &>/dev/null &
  echo $! >"$XDG_RUNTIME_DIR/manager.pid"
  await is_running
}

await_clean() { await is_clean || { leftovers >&2 && false; }; }

case $1 in
  start) start ;;
  pid) cat "$XDG_RUNTIME_DIR/manager.pid" ;;
  stop)
    systemctl --user exit
    "$0" await-end
    ;;
  await-end) await has_ended "$("$0" pid)" ;;
  await-clean) await_clean ;;
  around)
    "$0" start
    "${@:2}"
    await_clean
    ;;
esac

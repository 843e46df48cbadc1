#!/usr/bin/env bash
# usage: sandbox_linux.sh root|user|anyone|managed-root|managed-user PROGRAM [ARG...]
#
# Runs a test program where it can do no harm and leave nothing: as far as this machine allows, in a cgroup
# and in pid and mount namespaces of its own. An ordinary user gets none of these.
#   root    needs root, and is skipped otherwise
#   user    drops root, to a user who is delegated the cgroup; PROGRAM's folder is copied to where that user can read
#   anyone  stays who it is
#   managed-root, managed-user
#           the same, beside a real systemd user manager; fails if PROGRAM leaves a unit or a cgroup
#
# Tests learn what they were given from the environment, and skip when something is missing:
#   PADDOCK_TEST_CGROUP         the folder of the cgroup that they run in, and own
#   PADDOCK_TEST_PID_NAMESPACE  set if no other program shares their process ids
#   PADDOCK_TEST_SETUID_CHILD   a set-user-id copy of paddock-test-child
#   PADDOCK_TEST_MANAGER        set if there is a manager; in the sandbox, manager_linux.sh, which restarts it
set -euo pipefail
readonly nobody=65534
support=$(dirname "$(readlink -f "$0")")
identity=$1
shift
ulimit -c 0

remove_cgroup() {
  if [[ -e $1/cgroup.kill ]]; then echo 1 >"$1/cgroup.kill"; fi
  # A shell cannot wait for this file to change.
  for _ in {1..500}; do
    if grep -q 'populated 0' "$1/cgroup.events"; then break; fi
    sleep 0.01
  done
  find "$1" -depth -type d -exec rmdir {} +
}

skip() {
  echo "SKIPPED: $1"
  if [[ ${CI:-} == true ]]; then exit 1; fi
  exit 77
}

clean_up() {
  if [[ -n ${PADDOCK_TEST_CGROUP:-} ]]; then remove_cgroup "$PADDOCK_TEST_CGROUP"; fi
  rm -rf "$PADDOCK_TEST_SANDBOX"
}

enter() {
  unset PADDOCK_TEST_CGROUP PADDOCK_TEST_PID_NAMESPACE PADDOCK_TEST_SETUID_CHILD PADDOCK_TEST_MANAGER
  PADDOCK_TEST_SANDBOX=$(mktemp -d /tmp/paddock-test.XXXXXX)
  export PADDOCK_TEST_SANDBOX
  trap clean_up EXIT
  trap 'exit 143' TERM INT HUP

  local mount cgroup namespaces=(unshare --pid --fork --kill-child --mount-proc)
  mount=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET || true)
  cgroup=$mount/${PADDOCK_TEST_SANDBOX##*/}
  if [[ -n $mount ]] && mkdir "$cgroup" 2>/dev/null; then export PADDOCK_TEST_CGROUP=$cgroup; fi
  if "${namespaces[@]}" true 2>/dev/null; then export PADDOCK_TEST_PID_NAMESPACE=1; else namespaces=(); fi
  if [[ $identity == managed-* ]]; then
    if [[ -z ${PADDOCK_TEST_PID_NAMESPACE:-} || -z ${PADDOCK_TEST_CGROUP:-} ]]; then
      skip "${1##*/}: needs namespaces and a writable cgroup v2 mount"
    fi
    namespaces+=(--cgroup)
  fi

  # In the background, because a shell runs no trap while it waits for a foreground command. And in a process
  # group of its own, which we keep from being orphaned: there, an exit in one test would hang up what another
  # has suspended.
  set -m
  (
    if [[ -n ${PADDOCK_TEST_CGROUP:-} ]]; then echo 0 >"$PADDOCK_TEST_CGROUP/cgroup.procs"; fi
    # A limit of CTest's would kill this script before it could clean up.
    exec timeout --foreground --verbose --signal KILL "${PADDOCK_TEST_SECONDS:-280}" \
      env --default-signal=INT,QUIT "${namespaces[@]}" bash "$0" "inside-$identity" "$@"
  ) </dev/null &
  set +m
  trap 'kill -KILL -- "-$!"; exit 143' TERM INT HUP
  wait $!
}

# Gives these namespaces what systemd as process 1 would give a user's manager. Our cgroup is their top one.
lay_out_for_manager() {
  local user=$1 tree=/sys/fs/cgroup/user.slice/user-$1.slice/user@$1.service
  umount --recursive /sys/fs/cgroup
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  mount -t tmpfs -o mode=755 tmpfs /run
  mkdir -p /run/systemd/system "$tree"/{init.scope,tests}
  install -d -o "$user" -m 700 "/run/user/$user"
  install -m 755 "$support/manager_linux.sh" /run/manager
  chown -R "$user" "$tree"
  # From a real session, the system's manager moves a process in on the user's behalf. Here there is none.
  echo 0 >"$tree/tests/cgroup.procs"
  export XDG_RUNTIME_DIR=/run/user/$user PADDOCK_TEST_CGROUP=$tree/tests PADDOCK_TEST_MANAGER=/run/manager
}

# In a pid namespace this shell is process 1. It stays, so as to reap orphans.
run_inside() {
  local home=$PADDOCK_TEST_SANDBOX program=$1 drop_root=()
  shift
  if [[ -n ${PADDOCK_TEST_PID_NAMESPACE:-} ]]; then
    mount -t tmpfs -o mode=755 tmpfs "$home"
    # The machine's own service managers are not ours to test against.
    for folder in /run/systemd /run/user; do
      if [[ -d $folder ]]; then mount -t tmpfs -o mode=755 tmpfs "$folder"; fi
    done
  fi
  mkdir -m 700 "$home/tmp"
  export TMPDIR=$home/tmp XDG_RUNTIME_DIR=$home/tmp XDG_STATE_HOME=$home/tmp
  unset DBUS_SESSION_BUS_ADDRESS
  if [[ $identity == inside-managed-user ]]; then lay_out_for_manager $nobody; fi
  if [[ $identity == inside-managed-root ]]; then lay_out_for_manager 0; fi

  if [[ $identity == *-user ]]; then
    chmod 755 "$home"
    install -D -m 755 -t "$home/bin" "$program" "${program%/*}"/{paddock-keeper,paddock-test-*}
    program=$home/bin/${program##*/}
    if [[ -n ${PADDOCK_TEST_PID_NAMESPACE:-} ]]; then
      export PADDOCK_TEST_SETUID_CHILD=$home/bin/setuid-child
      install -m 4755 "$home/bin/paddock-test-child" "$PADDOCK_TEST_SETUID_CHILD"
    fi
    if [[ -n ${PADDOCK_TEST_CGROUP:-} ]]; then
      chown $nobody "$PADDOCK_TEST_CGROUP"{,/cgroup.procs,/cgroup.subtree_control,/cgroup.threads}
    fi
    chown $nobody "$TMPDIR"
    cd "$TMPDIR"
    drop_root=(setpriv --reuid "$nobody" --regid "$nobody" --clear-groups
      env "HOME=$TMPDIR" PATH=/usr/local/bin:/usr/bin:/bin)
  fi
  if [[ -z ${PADDOCK_TEST_MANAGER:-} ]]; then
    "${drop_root[@]}" "$program" "$@" || exit
  else
    "${drop_root[@]}" "$PADDOCK_TEST_MANAGER" around "$program" "$@" || exit
  fi
}

if [[ $identity == inside-* ]]; then
  run_inside "$@"
elif ((EUID == 0)); then
  enter "$@"
elif [[ $identity == root || $identity == managed-* ]]; then
  skip "${1##*/}: needs root"
else
  exec "$@"
fi

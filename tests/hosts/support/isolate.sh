#!/usr/bin/env bash
# usage: isolate.sh PROGRAM [ARG...]
# Inside tests/support/sandbox_linux.sh: adds a network that has only loopback, and drops the caller's environment,
# so that a host can reach nothing but the scripted model and can find no key.
set -euo pipefail
if [[ -z ${PADDOCK_TEST_PID_NAMESPACE:-} ]]; then
  echo "paddock: the host tests need root, for pid, mount and network namespaces of their own" >&2
  exit 1
fi
# Paddock's sockets are here when there is no XDG_RUNTIME_DIR, and the machine's own servers are not ours to see.
(umask 077 && mkdir -p "/tmp/paddock-$EUID")
mount -t tmpfs -o mode=700 tmpfs "/tmp/paddock-$EUID"
# shellcheck disable=SC2016
exec unshare --net env -i PATH=/usr/bin:/bin:/usr/sbin:/sbin "TMPDIR=$TMPDIR" "PADDOCK_BIN=$PADDOCK_BIN" \
  "PADDOCK_TEST_HOST=$PADDOCK_TEST_HOST" PADDOCK_TEST_ISOLATED=1 bash -c 'ip link set lo up && exec "$@"' isolate "$@"

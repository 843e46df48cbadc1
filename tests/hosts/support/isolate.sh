#!/usr/bin/env bash
# usage: isolate.sh NODE [ARG...]
# Inside tests/support/sandbox_linux.sh: adds a network that has only loopback, and drops the caller's environment,
# so that a host can reach nothing but the scripted model and can find no key.
set -euo pipefail
if [[ -z ${PADDOCK_TEST_PID_NAMESPACE:-} ]]; then
  echo "paddock: the host tests need root, for pid, mount and network namespaces of their own" >&2
  exit 1
fi
# Paddock's sockets are here when there is no XDG_RUNTIME_DIR, and the machine's own servers are not ours to see.
for user in 0 65534; do
  install -d -o "$user" -m 700 "/tmp/paddock-$user"
  mount -t tmpfs -o "mode=700,uid=$user" tmpfs "/tmp/paddock-$user"
done
# Some sessions are an ordinary user's, who may not be able to reach this checkout.
chmod 711 "$TMPDIR"
mkdir "$TMPDIR/node_modules"
mount --bind "$(dirname "$0")/../node_modules" "$TMPDIR/node_modules"
touch "$TMPDIR/node"
mount --bind "$1" "$TMPDIR/node"
# Codex takes a user's shell from here.
install -m 644 /etc/passwd "$TMPDIR/passwd"
mount --bind "$TMPDIR/passwd" /etc/passwd
# shellcheck disable=SC2016
exec unshare --net env -i PATH=/usr/bin:/bin:/usr/sbin:/sbin "TMPDIR=$TMPDIR" "PADDOCK_BIN=$PADDOCK_BIN" \
  "PADDOCK_TEST_HOST=$PADDOCK_TEST_HOST" PADDOCK_TEST_ISOLATED=1 bash -c 'ip link set lo up && exec "$@"' isolate "$@"

#!/usr/bin/env bash
# usage: sandbox_linux.sh root bash with-engine.sh PROGRAM [ARG...]
# Runs the program beside a private podman, which serves the docker client too. Its one image is localhost/box:1.
set -euo pipefail
tools=$(readlink -f "$(dirname "$0")/../../build/tools")

skip() {
  echo "SKIPPED: containers: $1"
  if [[ ${CI:-} == true ]]; then exit 1; fi
  exit 77
}

if [[ ${1:-} != --inside ]]; then
  PATH=$tools/docker-cli/bin:$tools/docker-compose/bin:$tools/docker-buildx/bin:$PATH
  for program in podman crun busybox ip docker docker-compose docker-buildx; do
    command -v $program >/dev/null || skip "needs $program"
  done
  [[ -n ${PADDOCK_TEST_PID_NAMESPACE:-} && -n ${PADDOCK_TEST_CGROUP:-} ]] || skip "needs namespaces and a cgroup"
  exec unshare --net --cgroup bash "$0" --inside "$@"
fi
shift

ip link set lo up
umount --recursive /sys/fs/cgroup
mount -t cgroup2 cgroup2 /sys/fs/cgroup
export PADDOCK_TEST_CGROUP=/sys/fs/cgroup
for folder in /run /var/lib /var/tmp /var/cache /dev/shm /etc/containers; do mount -t tmpfs tmpfs $folder; done
cat >/etc/containers/containers.conf <<END
[containers]
cgroups = "disabled"
netns = "none"
default_ulimits = []
default_sysctls = []
log_driver = "k8s-file"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "crun"
END
printf '[storage]\ndriver = "vfs"\nrunroot = "/run/store"\ngraphroot = "/var/lib/store"\n' >/etc/containers/storage.conf
echo '{"default": [{"type": "insecureAcceptAnything"}]}' >/etc/containers/policy.json

export HOME=/run/home DOCKER_CONFIG=/run/home/.docker DOCKER_HOST=unix:///run/engine.sock
mkdir -p /run/image/bin "$DOCKER_CONFIG/cli-plugins"
ln -s "$(command -v docker-compose)" "$(command -v docker-buildx)" "$DOCKER_CONFIG/cli-plugins"
echo '{}' >"$DOCKER_CONFIG/config.json"
cp "$(command -v busybox)" /run/image/bin
for name in sh sleep cat env tty true; do ln -s busybox /run/image/bin/$name; done
tar -C /run/image -c . | podman import --quiet - localhost/box:1 >/dev/null
podman system service --time 0 $DOCKER_HOST 2>/run/engine.log &
export PADDOCK_TEST_ENGINE=$!
until [[ -S /run/engine.sock ]]; do
  kill -0 $PADDOCK_TEST_ENGINE
  sleep 0.02
done
"$@"

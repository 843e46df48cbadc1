#!/usr/bin/env bash
# Runs in the guest that scripts/test-guest boots, as an ordinary user who has just logged in.
set -euo pipefail

expect() {
  local what=$1 actual=$2 pattern=$3
  if [[ ! $actual =~ $pattern ]]; then
    echo "guest: FAILED: $what: expected $pattern in: $actual"
    exit 1
  fi
  echo "guest: ok: $what"
}

# Prints the output, the exit status and the report.
run() {
  local status=0
  env -i ./paddock run --report report "$@" 2>&1 || status=$?
  echo "status $status $(<report)"
}

call() {
  local reply
  echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"'"$1"'","arguments":'"$2"'}}' >&"${server[1]}"
  read -r reply <&"${server[0]}"
  echo "$reply"
}

leftovers() {
  systemctl --user list-units --all --plain --no-legend 'paddock-*'
  find /sys/fs/cgroup -name 'paddock-*' 2>/dev/null || true
}

greedy='head -c 300M /dev/zero | tail >/dev/null; sleep 60'
expect 'a real session' "$(</proc/self/cgroup)" 'session-[^/]*\.scope$'
./paddock doctor
expect 'the manager, without an environment' "$(run -- true)" 'status 0 .*"containment":"systemd-scope"'

expect 'under the memory cap' "$(run --memory 64M -- true)" 'status 0 .*"peak_memory_bytes":[1-9]'
expect 'over the memory cap' "$(run --memory 64M -- sh -c "$greedy")" \
  'stopped at the memory limit \(peak 6[0-9.]+M\).*status 137 .*"confirmed_empty":true.*"reason":"memory limit"'
# shellcheck disable=SC2016
forks='for n in 2 3 4 5 6; do sleep 60 & echo "process $n"; done'
expect 'the process cap' "$(run --max-processes 4 -- sh -c "$forks")" $'process 4\n[^\n]*Cannot fork'

coproc server { exec ./paddock mcp --structured; }
expect 'a job' "$(call run '{"command":"sleep 600","background":true}')" '"job_id":"bash-1"'
expect 'a greedy command' "$(call run '{"command":"'"$greedy"'","memory_mb":64,"wait_ms":50000}')" \
  'killed \(memory limit\).*peak memory 6'
expect 'the job beside it' "$(call job_read '{"job_id":"bash-1"}')" '"state":"running"'
expect 'the same keeper, uncapped' "$(call run '{"command":"head -c 100M /dev/zero | tail | wc -c","wait_ms":50000}')" 104857600
expect 'and capped again' "$(call run '{"command":"true","memory_mb":64}')" '"state":"completed"'
input=${server[1]}
exec {input}>&-
wait

# An agent that is larger than any worker, in a scope that they exhaust. A whole emulated machine would thrash for minutes.
agent_among_workers() {
  local ballast
  ballast=$(head -c 30M /dev/zero | tr '\0' x)
  coproc server { exec ./paddock mcp --containment subreaper; }
  # shellcheck disable=SC2016
  call run '{"command":"mkfifo /tmp/$$; exec 3<>/tmp/$$; for _ in {1..20}; do dd if=/dev/zero bs=8M >&3 & done; wait -n","wait_ms":50000}'
  echo "alive with ${#ballast} bytes"
}
for trial in 1 2 3; do
  said=$(systemd-run --user --scope --quiet --property MemoryMax=160M --property MemorySwapMax=0 --property OOMPolicy=continue \
    bash -c "$(declare -f call agent_among_workers); agent_among_workers" || true)
  expect "the agent outlives exhausted memory, trial $trial" "$said" 'Memory ran out.*alive with'
done

# This kernel lists each process's children, which gives the subreaper another way to find them.
# An emulated processor cannot be relied on to make every escape before a timeout.
PADDOCK_TEST_MANAGER=session CI=true ./paddock-contract-tests --gtest_brief=1 \
  --gtest_filter='Commands.*/systemd_scope:Stops.*/systemd_scope:Scripts.*/systemd_scope:Keepers.*/systemd_scope:Escapes.*/systemd_scope:Orphans.*/subreaper:Escapes.*Stop/subreaper-Escapes.*Timeout/*'

# The manager removes a scope a moment after it is empty.
for _ in {1..100}; do
  if [[ -z $(leftovers) ]]; then break; fi
  sleep 0.1
done
expect 'no unit or cgroup is left' "$(leftovers)" '^$'
echo 'guest: all passed'

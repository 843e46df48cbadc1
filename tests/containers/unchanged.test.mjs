// A command gives the same output, status and stored configuration with and without Paddock.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { launch, paddock } from '../clients/support/harness.js';
import { api, dockerUser, idler, image, inspect, project, removeAll } from './engine.mjs';

const box = `--network none ${image}`;
const commands = [
  'docker --version',
  'docker nonsense',
  'docker run',
  'docker run --help',
  'docker run --no-such-option x',
  `docker run --pull never localhost/absent:1`,
  `docker run --rm ${box} sh -c 'echo "$1"; exit 7' sh "a  b"`,
  `docker run --rm ${box} no-such-program`,
  `echo typed | docker run -i --rm ${box} cat`,
  // At the end of its input `script` types Ctrl-D, and podman may drop the output of a container that has not read it.
  `script -qec 'docker run -it --rm ${box} tty' /dev/null <&$silent | grep /dev/pts`,
  `WORD=mine docker run --rm -e WORD -e PATH ${box} /bin/sh -c 'echo $WORD $PATH'`,
  `docker run --rm --env-file <(echo A=1) ${box} sh -c 'echo $A'`,
  `docker run --rm ${box} sh -c 'echo $0' --cidfile=inner`,
  `docker run -d --cidfile own.id --name noted ${idler} && wc -c own.id && rm own.id`,
  `docker container run -d --name a --label mine=1 ${idler}`,
  `docker run -d --name a ${idler}`,
  `docker run -d --name mounted -v "\${DOCKER_HOST#unix://}:/engine.sock" ${idler}`,
  `docker exec mounted sh -c '[ -S /engine.sock ] && echo socket'`,
  'docker stop a && docker start a && docker restart -t 1 a',
  'docker start absent',
  `docker create --name b ${box} sh -c 'echo attached; exit 3' && docker start -a b`,
  "docker ps --format '{{.Names}}' | sort",
  'docker context create second --docker "host=$DOCKER_HOST" && docker context inspect -f {{.Endpoints}} second',
  `env -u DOCKER_HOST docker --context second run --rm ${box} sh -c 'echo there'`,
  `unset DOCKER_HOST; docker context use second && docker run -d --name c ${idler}; docker context use default`,
  `docker --context absent run --rm ${box} true`,
  `docker -H unix:///absent.sock run --rm ${box} true`,
  'docker buildx create --name builder && cat "$DOCKER_CONFIG/buildx/instances/builder"',
  'docker compose config',
  'docker compose up -d 2>&1 | sort',
  'before=$(docker ps -q | sort); docker compose up -d 2>&1 | sort; [ "$before" = "$(docker ps -q | sort)" ]',
  "docker compose ps --format '{{.Name}} {{.State}}'",
  "docker compose run --rm -T db sh -c 'echo once; exit 4' 2>/dev/null",
  'docker compose -p piped -f - up -d db <compose.yaml',
  'docker compose up -d absent',
  'docker-compose stop web && docker-compose start web 2>&1 | sort',
  `podman run --rm ${image} sh -c 'echo local; exit 5'`,
];

test(`${commands.length} commands behave the same under wrap`, async (t) => {
  const { env } = dockerUser(t);
  const cwd = project('shop', { web: { depends_on: ['db'] }, db: {} });
  // It stays, so that its containers can be looked at.
  const steps = commands.map((line) => `(${line}) </dev/null 2>&1; echo "=== $?"`);
  const script = ['exec {silent}<&0', ...steps, 'echo END', 'read -r _'].join('\n');
  const outcome = async (wrapper) => {
    const { child, output } = launch(t, [...wrapper, 'bash', '-c', script], { cwd, env });
    while (!output.stdout.endsWith('END\n')) await once(child.stdout, 'data');
    const stored = {};
    for (const { Id } of await api('GET', '/containers/json?all=1')) {
      const { Name, Config, HostConfig, Mounts, State } = await inspect(Id);
      stored[Name] = { ...Config, Env: Config.Env.sort(), HostConfig, Mounts, Status: State.Status };
    }
    await removeAll();
    child.stdin.end('\n');
    await once(child, 'close');
    for (const made of ['buildx', 'contexts']) fs.rmSync(path.join(env.DOCKER_CONFIG, made), { recursive: true });
    const withoutIds = (text) => text.replace(/[0-9a-f]{12,}/g, 'ID');
    return {
      said: withoutIds(output.stdout).split(/(?<==== \d+\n)/),
      stored: JSON.parse(withoutIds(JSON.stringify(stored))),
    };
  };
  const [bare, wrapped] = [await outcome([]), await outcome([paddock, 'wrap', '--'])];
  assert.equal(bare.said.length, commands.length + 1);
  assert.equal(Object.keys(bare.stored).length, 8, bare.said.join(''));
  for (const [index, command] of commands.entries()) assert.equal(wrapped.said[index], bare.said[index], command);
  assert.deepEqual(wrapped.stored, bare.stored);
});

// The soak's operations that use the command line, as a person does, and those that start containers.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { paddock, privateEnvironment } from '../clients/support/harness.js';
import { idler, running } from '../containers/engine.mjs';
import { eventually } from './server.mjs';
import { killBelow } from './soak-programs.mjs';

const hasEngine = 'PADDOCK_TEST_ENGINE' in process.env;
/** What another caller, or a kill, can rightly cause. */
const fairComplaints =
  /unknown job|has ended|may have ended|has finished|it is ending|not a running job|is being stopped|keeper/;

export function personOf(folders) {
  const { DOCKER_HOST, DOCKER_CONFIG } = process.env;
  const env = privateEnvironment({ ...folders, DOCKER_HOST, DOCKER_CONFIG });

  async function says(...args) {
    const child = spawn(paddock, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    if (status !== 0) assert.match(stdout + stderr, fairComplaints);
    return stdout;
  }

  async function keep(turn) {
    const { job_id } = await turn.call('run', {
      argv: ['sh', '-c', 'setsid -f sleep 600; sleep 600'],
      background: true,
    });
    if (!job_id) return;
    return (await says('keep', job_id)) + (await says('stop', job_id));
  }

  async function container(turn) {
    const name = `c${turn.chance(1e9)}`;
    const script = `docker run -d --rm --name ${name} ${idler} >/dev/null; echo; exec sleep 600`;
    const argv = ['run', '--quiet', '--grace', '20ms', '--timeout', '1m', '--', 'sh', '-c', script];
    const host = spawn(paddock, argv, { env, stdio: ['ignore', 'pipe', 'inherit'] });
    const ended = once(host, 'exit');
    const runs = async () => (await running()).includes(name);
    await once(host.stdout, 'data');
    assert.equal(await runs(), true);
    if (turn.chance(3) === 0) killBelow(host.pid, 1, (list) => list.find(({ name }) => name === 'paddock-keeper'));
    else host.kill(turn.pick(['SIGTERM', 'SIGKILL']));
    await ended;
    await eventually(runs, false);
  }

  const look = async (turn) => JSON.parse(await says(turn.pick(['ps', 'history']), '--json'));
  /** Each costs as much as this many others. */
  const oneIn = (count, act) => (turn) => turn.chance(count) === 0 && act(turn);
  /** Name, weight, and what it does. */
  const operations = [
    ['keep', 1, oneIn(2, keep)],
    ['ps or history', 1, oneIn(10, look)],
    ['container', hasEngine ? 1 : 0, oneIn(15, container)],
  ];
  return { keep, operations };
}

// What an agent leaves running, and the ways in which its host can end.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { host } from './hosts.mjs';
import { allRunning, isRunning, kill, listing } from './processes.mjs';
import { until } from './until.mjs';

const daemon = 'sleep 601';
const quietly = '>/dev/null 2>&1';

/** Through the built-in shell: a daemon that ignores TERM and HUP, `nohup`, `&`, and the host's own background job. */
export async function leak(session) {
  await session.perform([
    // cat holds the shell until the daemon has detached. A host may hang up on the group as soon as the shell exits.
    host.shell(`setsid -f sh -c 'trap "" TERM HUP; exec ${daemon} ${quietly}' | cat`),
    host.shell(`nohup sleep 602 ${quietly} & sleep 603 ${quietly} &`),
    ...(host.background ? [host.background('sleep 604')] : []),
  ]);
  // Some hosts end the others with their command.
  await allRunning([daemon]);
}

export const serversDaemon = 'sleep 605';

/** Gives the host another MCP server. With `leaks`, that starts a daemon. */
export function addServer(session, { leaks = false, args = [], env = {} } = {}) {
  const detach = `(await import('node:child_process')).spawnSync('setsid', '-f ${serversDaemon}'.split(' '), { stdio: 'ignore' });`;
  const source = fs.readFileSync(new URL('other-server.mjs', import.meta.url), 'utf8');
  const file = session.write('server.mjs', `${leaks ? detach : ''}\n${source}`);
  host.addServer(session, { command: 'node', args: [file, ...args], env });
}

export function assertDaemonSurvives() {
  assert.ok(isRunning(daemon), `the test proves nothing, since no daemon survives among:\n${listing()}`);
}

/** Each resolves once the host is gone. */
export const endings = {
  async quit(session) {
    assert.equal(await session.quit(), 0);
  },

  async 'hang-up'(session) {
    assert.notDeepEqual(session.hostProcesses(), []);
    session.window.hangUp();
    await until(() => session.hostProcesses().length === 0, listing);
  },

  async SIGKILL(session) {
    for (const { pid } of session.hostProcesses()) kill(pid);
    assert.equal(await session.window.prompt(), 128 + 9);
  },
};

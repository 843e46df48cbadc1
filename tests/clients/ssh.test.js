// `ssh HOST paddock mcp`, against a real sshd on loopback.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { test } from 'node:test';
import { launch, paddock, skip, stubbornDaemon, Witness } from './support/harness.js';
import { lackOfSshd, listening, startSshd } from './support/sshd.js';

async function startDaemonOverSsh(t, { port, folder }) {
  const witness = new Witness(t);
  const options = ['-F', 'none', '-i', `${folder}/user`, '-o', 'StrictHostKeyChecking=no', '-o', 'UserKnownHostsFile=/dev/null'];
  const remote = `XDG_RUNTIME_DIR=${folder} XDG_STATE_HOME=${folder} exec '${paddock}' mcp --grace 100ms`;
  const { child } = launch(t, ['ssh', ...options, '-p', String(port), '127.0.0.1', remote]);
  const params = { name: 'run', arguments: { command: witness.script(`${stubbornDaemon}; sleep 60`), background: true } };
  child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`);
  await Promise.all([witness.heard(/ready/), once(child.stdout, 'data')]);
  assert.equal(witness.anyoneAlive(), true);
  return { client: child, witness };
}

test('killing the client leaves no process', async (t) => {
  if (lackOfSshd) return skip(t, lackOfSshd);
  const { client, witness } = await startDaemonOverSsh(t, await startSshd(t, []));
  client.kill('SIGKILL');
  await witness.allGone();
});

test('with keep-alives, neither does a network that drops', async (t) => {
  if (lackOfSshd) return skip(t, lackOfSshd);
  const sshd = await startSshd(t, ['ClientAliveInterval 1', 'ClientAliveCountMax 2']);
  const ends = [];
  const network = await listening(t, (near) => {
    const far = net.connect(sshd.port, '127.0.0.1');
    for (const end of [near, far]) ends.push(end.on('error', () => {}));
    near.pipe(far).pipe(near);
  });
  t.after(() => ends.forEach((end) => end.destroy()));
  const { witness } = await startDaemonOverSsh(t, { ...sshd, port: network.address().port });
  for (const end of ends) end.unpipe();
  await witness.allGone();
});

test('without them, a heartbeat finds that the link has dropped', async (t) => {
  if (lackOfSshd) return skip(t, lackOfSshd);
  const sshd = await startSshd(t, []);
  let drop;
  const network = await listening(t, (near) => {
    const far = net.connect(sshd.port, '127.0.0.1');
    for (const end of [near, far]) t.after(() => end.on('error', () => {}).destroy());
    near.pipe(far).pipe(near);
    // As a router that has forgotten the connection: it says nothing until it is sent something.
    drop = () => {
      near.unpipe();
      far.unpipe().on('data', () => far.resetAndDestroy()).resume();
    };
  });
  const { witness } = await startDaemonOverSsh(t, { ...sshd, port: network.address().port });
  drop();
  await witness.allGone();
});

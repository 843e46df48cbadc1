import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { Changes, launch, tempFolder } from './harness.js';

/** Why no sshd can be started here, if none can. */
export const lackOfSshd = fs.existsSync('/usr/sbin/sshd')
  ? !process.env.PADDOCK_TEST_PID_NAMESPACE && 'needs root and a pid namespace, to run sshd'
  : 'needs openssh-server';

export async function listening(t, onConnection) {
  const server = net.createServer(onConnection);
  t.after(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** Resolves to its port, and the folder of its keys. */
export async function startSshd(t, settings) {
  const folder = tempFolder();
  for (const key of ['host', 'user'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', path.join(folder, key)]);
  const placeholder = await listening(t);
  const { port } = placeholder.address();
  await once(placeholder.close(), 'close');
  const options = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${folder}/host`,
    `AuthorizedKeysFile ${folder}/user.pub`,
  ];
  fs.writeFileSync(`${folder}/config`, [...options, 'StrictModes no', 'PidFile none', ...settings, ''].join('\n'));
  const start = `mount -t tmpfs -o mode=755 tmpfs /run && mkdir /run/sshd && exec /usr/sbin/sshd -D -e -f ${folder}/config`;
  const { child, output } = launch(t, ['unshare', '--mount', 'sh', '-c', start]);
  const changes = new Changes();
  child.stderr.on('data', () => changes.notify());
  await changes.until(
    () => output.stderr.includes('Server listening'),
    () => output.stderr,
  );
  return { port, folder };
}

// A stand-in for the systemd user manager: as much of D-Bus as it takes to tell Paddock whatever a test likes.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { tempFolder } from '../clients/support/harness.js';

const [methodReturn, errorReply, signal] = [2, 3, 4];
export const job = '/org/freedesktop/systemd1/job/7';
const aligned = (size, to) => Math.ceil(size / to) * to;

/** Little-endian values, each as `[type, value]`. A variant's value is one such pair. */
function marshal(values, bytes = []) {
  const pad = (to) => bytes.push(...Buffer.alloc(aligned(bytes.length, to) - bytes.length));
  for (const [type, value] of values) {
    if (type === 'y') bytes.push(value);
    if (type === '(') pad(8);
    if (type === 'g') bytes.push(value.length, ...Buffer.from(value), 0);
    if (type === 'v') marshal([['g', value[0]], value], bytes);
    if (type === 'u') {
      pad(4);
      bytes.push(...new Uint8Array(Uint32Array.of(value).buffer));
    }
    if (type === 's' || type === 'o') marshal([['u', value.length]], bytes).push(...Buffer.from(value), 0);
  }
  return bytes;
}

function message(kind, fields, body) {
  const signature = body.map(([type]) => type).join('');
  const header = marshal([...fields, [8, ['g', signature]]].flatMap(([code, value]) => [['('], ['y', code], ['v', value]]));
  const payload = marshal(body);
  const start = marshal([['y', 0x6c], ['y', kind], ['y', 0], ['y', 1], ['u', payload.length], ['u', 1], ['u', header.length]]);
  return Buffer.from([...marshal([['(']], [...start, ...header]), ...payload]);
}

/** What a test can do about one call. */
function callOn(socket, bytes, scope) {
  const serial = ['u', bytes.readUInt32LE(8)];
  scope.unit ??= bytes.toString('latin1').match(/paddock-[-0-9a-f]+\.scope/)[0];
  // After the name come the signature "au", the array's size, and the one pid.
  scope.pid ??= bytes.readUInt32LE(aligned(bytes.indexOf('PIDs\0') + 9, 4) + 4);
  const header = [[1, ['o', '/org/freedesktop/systemd1']], [2, ['s', 'org.freedesktop.systemd1.Manager']]];
  const emit = (name, ...body) => socket.write(message(signal, [...header, [3, ['s', name]]], body));
  return {
    socket,
    emit,
    unit: scope.unit,
    reply: (...body) => socket.write(message(methodReturn, [[5, serial]], body)),
    refuse: (name) => socket.write(message(errorReply, [[5, serial], [4, ['s', name]]], [['s', 'not today']])),
    endJob: (result, unit = scope.unit, ended = job) => emit('JobRemoved', ['u', 7], ['o', ended], ['s', unit], ['s', result]),
    move() {
      const folder = path.join(process.env.PADDOCK_TEST_CGROUP, scope.unit);
      fs.mkdirSync(folder);
      fs.writeFileSync(path.join(folder, 'cgroup.procs'), String(scope.pid));
    },
  };
}

function converse(socket, handlers) {
  const answers = { AUTH: 'DATA', DATA: `OK ${'0'.repeat(32)}`, NEGOTIATE_UNIX_FD: 'AGREE_UNIX_FD' };
  const scope = {};
  let unread = Buffer.alloc(0);
  let begun = false;
  const take = (size) => [unread.subarray(0, size), (unread = unread.subarray(size))][0];
  const nextSize = () => aligned(16 + unread.readUInt32LE(12), 8) + unread.readUInt32LE(4);
  socket.on('error', () => {});
  socket.on('data', (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    while (!begun && unread.includes('\r\n')) {
      const [word] = take(unread.indexOf('\r\n') + 2).toString().match(/[A-Z_]+/);
      begun = word === 'BEGIN';
      if (!begun) socket.write(`${answers[word]}\r\n`);
    }
    while (begun && unread.length >= 16 && unread.length >= nextSize()) {
      const call = take(nextSize());
      const verb = call.includes('StartTransientUnit') ? 'start' : call.includes('StopUnit') ? 'stop' : 'state';
      handlers[verb](callOn(socket, call, scope));
    }
  });
}

export const honest = {
  start(call) {
    call.reply(['o', job]);
    call.endJob('failed', 'other.service', '/org/freedesktop/systemd1/job/6');
    call.move();
    call.endJob('done');
  },
  stop: (call) => call.reply(['o', job]),
  state: (call) => call.reply(['v', ['s', 'active']]),
};

/** Resolves to the environment in which Paddock finds it. It is honest where `handlers` say nothing. */
export async function standIn(t, handlers) {
  const folder = tempFolder();
  fs.mkdirSync(path.join(folder, 'systemd'));
  const server = net.createServer((socket) => converse(socket, { ...honest, ...handlers }));
  t.after(() => server.close());
  await once(server.listen(path.join(folder, 'systemd/private')), 'listening');
  return { XDG_RUNTIME_DIR: folder };
}

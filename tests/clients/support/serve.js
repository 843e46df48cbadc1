// A client of `paddock serve` that works frame by frame.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Changes, paddock, privateEnvironment } from './harness.js';

function frame(type, subject, amount, body = Buffer.alloc(0)) {
  const header = Buffer.alloc(9, type);
  header.writeUInt32BE(subject, 1);
  header.writeUInt32BE(amount, 5);
  return Buffer.concat([header, body]);
}

export class Client {
  frames = [];
  #changes = new Changes();
  #unread = Buffer.alloc(0);
  #lastId = 0;

  /** `before` is a command that becomes the server, such as `prlimit`. */
  constructor(t, before = []) {
    const [program, ...args] = [...before, paddock, 'serve', '--quiet'];
    this.server = spawn(program, args, {
      env: privateEnvironment(),
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    t.after(() => this.server.kill('SIGKILL'));
    this.exit = once(this.server, 'close');
    this.server.stdin.on('error', () => {});
    this.server.stdout.on('data', (bytes) => this.#read(bytes));
  }

  #read(bytes) {
    this.#unread = Buffer.concat([this.#unread, bytes]);
    while (this.#unread.length >= 9) {
      const [type, channel, amount] = [
        this.#unread.toString('latin1', 0, 1),
        ...[1, 5].map((at) => this.#unread.readUInt32BE(at)),
      ];
      const end = 9 + ('MD'.includes(type) ? amount : 0);
      if (this.#unread.length < end) break;
      const body = this.#unread.subarray(9, end);
      this.frames.push(type === 'M' ? JSON.parse(body) : { type, channel, amount, body });
      this.#unread = this.#unread.subarray(end);
    }
    this.#changes.notify();
  }

  send(...parts) {
    this.server.stdin.write(frame(...parts));
  }

  sendText(text, descriptors = 0) {
    this.send('M', descriptors, Buffer.byteLength(text), Buffer.from(text));
  }

  until(check) {
    return this.#changes.until(check, () => JSON.stringify(this.frames.filter((each) => !each.type)));
  }

  next(matches) {
    return this.until(() => this.frames.find(matches));
  }

  call(method, params, descriptors) {
    const id = ++this.#lastId;
    this.sendText(JSON.stringify({ jsonrpc: '2.0', id, method, params }, null, 1), descriptors);
    return this.next((message) => message.id === id);
  }

  data(channel) {
    return Buffer.concat(this.frames.filter((each) => each.channel === channel).map((each) => each.body));
  }

  async all(channel) {
    await this.next((each) => each.type === 'E' && each.channel === channel);
    return this.data(channel);
  }
}

export const pipe = (channel) => ({ mode: 'pipe', channel });

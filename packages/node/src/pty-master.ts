// The app's end of a terminal.
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { ReadStream } from 'node:tty';
import { ignore } from './errors.js';

/** More than a terminal holds. It bounds the last read, during which a leftover may go on printing. */
const mostUnread = 1 << 20;

/** @internal */
export class Master {
  readonly descriptor = openSync('/dev/ptmx', constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK);
  isOpen = true;
  #stream: ReadStream | undefined;
  readonly #decoder: StringDecoder | undefined;
  readonly #unwritten: Buffer[] = [];

  constructor(
    private readonly encoding: BufferEncoding | null,
    private readonly onData: (data: string | Buffer) => void,
  ) {
    this.#decoder = encoding ? new StringDecoder(encoding) : undefined;
  }

  read(): void {
    this.#stream = new ReadStream(this.descriptor).on('error', ignore).on('close', () => this.close());
    this.#stream.on('data', (bytes: Buffer) => this.#deliver(bytes));
  }

  pause(paused: boolean): void {
    this.#stream?.[paused ? 'pause' : 'resume']();
  }

  write(data: string | Buffer): void {
    const bytes = typeof data === 'string' ? Buffer.from(data, this.encoding ?? 'utf8') : Buffer.from(data);
    if (this.#unwritten.push(bytes) === 1) this.#flush();
  }

  /** Delivers all that has been printed, even while it is paused. */
  drain(): void {
    while (this.isOpen && this.#stream?.readableLength) this.#stream.read();
    for (let total = 0, size = 1; this.isOpen && size > 0 && total < mostUnread; total += size) {
      const buffer = Buffer.allocUnsafe(1 << 16);
      size = whatFits(() => readSync(this.descriptor, buffer)) ?? 0;
      this.#deliver(buffer.subarray(0, size));
    }
    const rest = this.#decoder?.end();
    if (rest) this.onData(rest);
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    if (this.#stream) this.#stream.destroy();
    else closeSync(this.descriptor);
  }

  #deliver(bytes: Buffer): void {
    const data = this.#decoder?.write(bytes) ?? bytes;
    if (data.length > 0) this.onData(data);
  }

  /** Node's own streams would block the whole app on a terminal that is full, and cannot say when it has room. */
  #flush(): void {
    for (let next = this.#unwritten[0]; next && this.isOpen; next = this.#unwritten[0]) {
      const bytes = next;
      const taken = whatFits(() => writeSync(this.descriptor, bytes)) ?? bytes.length;
      if (taken === bytes.length) {
        this.#unwritten.shift();
        continue;
      }
      this.#unwritten[0] = bytes.subarray(taken);
      if (taken > 0) continue;
      setTimeout(() => this.#flush(), 1).unref();
      return;
    }
  }
}

/** The count of a read or a write: 0 if it would block, and nothing if the terminal has hung up. */
function whatFits(move: () => number): number | undefined {
  try {
    return move();
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EAGAIN' ? 0 : undefined;
  }
}

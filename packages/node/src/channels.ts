// Node streams over the protocol's channels, whose credit carries their backpressure.
import { Readable, Writable } from 'node:stream';
import type { Connection } from './connection.js';
import { ignore, PaddockError } from './errors.js';

const firstCredit = 1 << 20;
/** Credit goes back in lots, to save frames. The writer has three more lots meanwhile. */
const creditLot = firstCredit / 4;

/** Gives a channel's credit back. */
export class Credit {
  #owed = 0;

  constructor(private readonly connection: Connection) {}

  owe(bytes: number): void {
    this.#owed += bytes;
  }

  repay(channel: number): void {
    if (this.#owed < creditLot) return;
    this.connection.send('C', channel, this.#owed);
    this.#owed = 0;
  }
}

export class ChannelReadable extends Readable {
  readonly channel: number;
  readonly #credit: Credit;
  /** Like a socket, it keeps the app alive only while somebody waits for its data. */
  #release: () => void = ignore;
  #wantsData = false;
  #keepsAlive = true;

  constructor(private readonly connection: Connection) {
    super();
    this.#credit = new Credit(connection);
    const deliver = (bytes: Buffer | null): void => {
      this.#setWanted(false);
      this.#credit.owe(bytes?.length ?? 0);
      this.push(bytes);
    };
    this.channel = connection.openChannel({
      data: deliver,
      end: () => deliver(null),
      fail: (error) => {
        // The loss of the server must reach whoever reads this, and not crash an app that never did.
        if (this.readableFlowing === null) this.on('error', ignore);
        this.destroy(error);
      },
    });
  }

  /** For when its range is gone. What is left is bounded, and the server would keep it for an absent reader. */
  takeTheRest(): void {
    this.connection.send('C', this.channel, 0xffffffff);
  }

  keepAlive(alive: boolean): void {
    this.#keepsAlive = alive;
    this.#setWanted(this.#wantsData);
  }

  #setWanted(wanted: boolean): void {
    const release = this.#release;
    this.#wantsData = wanted;
    this.#release = wanted && this.#keepsAlive ? this.connection.hold() : ignore;
    release();
  }

  override _read(): void {
    this.#setWanted(true);
    this.#credit.repay(this.channel);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#setWanted(false);
    this.connection.closeChannel(this.channel);
    done(error);
  }
}

type Done = (error?: Error | null) => void;

export class ChannelWritable extends Writable {
  readonly channel: number;
  #credit = firstCredit;
  /** What is held up until more credit comes. */
  #resume: (() => void) | undefined;

  constructor(private readonly connection: Connection) {
    super();
    this.channel = connection.openChannel({
      credit: (bytes) => {
        this.#credit += bytes;
        this.#takeResume()?.();
      },
      end: () => this.destroy(this.#credit < firstCredit ? brokenPipe() : undefined),
      fail: (error) => this.destroy(error),
    });
    // A command need not read its input. Whoever cares hears of it from `end`'s callback or a listener.
    this.on('error', ignore);
  }

  override _write(bytes: Buffer, encoding: BufferEncoding, done: Done): void {
    if (this.destroyed) {
      done(this.errored ?? brokenPipe());
      return;
    }
    const piece = bytes.subarray(0, this.#credit);
    this.#credit -= piece.length;
    if (piece.length > 0) this.connection.send('D', this.channel, piece.length, piece);
    if (piece.length === bytes.length) done();
    else this.#resume = () => this._write(bytes.subarray(piece.length), encoding, done);
  }

  /** It has finished once all its credit is back, since all its bytes are in the command's pipe then. */
  override _final(done: Done): void {
    if (this.#credit === firstCredit) done();
    else if (this.destroyed) done(this.errored ?? brokenPipe());
    else this.#resume = () => this._final(done);
  }

  override _destroy(error: Error | null, done: Done): void {
    this.connection.closeChannel(this.channel);
    this.#takeResume()?.();
    done(error);
  }

  #takeResume(): (() => void) | undefined {
    const resume = this.#resume;
    this.#resume = undefined;
    return resume;
  }
}

function brokenPipe(): PaddockError {
  return new PaddockError('write EPIPE: the command closed its input, or ended, before it had taken all', 'EPIPE');
}

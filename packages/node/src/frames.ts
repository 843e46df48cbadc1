// The frames of `paddock serve`: a letter, two 32-bit numbers, and perhaps a body.

export type FrameType = 'M' | 'D' | 'C' | 'E';
const headerSize = 9;

export function frameHeader(type: FrameType, channel: number, amount: number): Buffer {
  const header = Buffer.allocUnsafe(headerSize);
  header[0] = type.charCodeAt(0);
  header.writeUInt32BE(channel, 1);
  header.writeUInt32BE(amount, 5);
  return header;
}

/** Whether a stream that begins so could be a server's. A login's banner, say, is not. */
export function beginsAsFrames(bytes: Buffer): boolean {
  const start = bytes.subarray(0, 5);
  return start.equals(frameHeader('M', 0, 0).subarray(0, start.length));
}

export interface FrameHandlers {
  message(text: string): void;
  /** Gets a body in pieces, as it arrives, and with no copy. */
  data(channel: number, bytes: Buffer): void;
  credit(channel: number, bytes: number): void;
  end(channel: number): void;
}

export class FrameReader {
  readonly #header = Buffer.alloc(headerSize);
  #headerFilled = 0;
  #bodyLeft = 0;
  #message: Buffer[] = [];

  constructor(private readonly on: FrameHandlers) {}

  feed(bytes: Buffer): void {
    for (let at = 0; at < bytes.length; ) {
      if (this.#bodyLeft > 0) {
        const piece = bytes.subarray(at, at + this.#bodyLeft);
        at += piece.length;
        this.#onPiece(piece);
        continue;
      }
      const copied = bytes.copy(this.#header, this.#headerFilled, at, at + headerSize - this.#headerFilled);
      at += copied;
      this.#headerFilled = (this.#headerFilled + copied) % headerSize;
      if (this.#headerFilled === 0) this.#onHeader(this.#header.readUInt32BE(5));
    }
  }

  get #type(): string {
    return String.fromCharCode(this.#header.readUInt8(0));
  }

  get #channel(): number {
    return this.#header.readUInt32BE(1);
  }

  #onHeader(amount: number): void {
    if (this.#type === 'C') this.on.credit(this.#channel, amount);
    else if (this.#type === 'E') this.on.end(this.#channel);
    else this.#bodyLeft = amount;
  }

  #onPiece(piece: Buffer): void {
    this.#bodyLeft -= piece.length;
    if (this.#type === 'D') {
      this.on.data(this.#channel, piece);
      return;
    }
    this.#message.push(piece);
    if (this.#bodyLeft === 0) this.on.message(Buffer.concat(this.#message.splice(0)).toString());
  }
}

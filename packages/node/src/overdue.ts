import { ignore, PaddockError } from './errors.js';

const defaultGrace = 3000;
const timeToAnswer = 10_000;

/** @internal Tells when the end of a stop is so late that the server must be out of reach, as when ssh loses its link. */
export class Overdue {
  readonly promise: Promise<never>;
  #reject: (error: Error) => void = ignore;
  readonly #timers = new Set<NodeJS.Timeout>();

  constructor(private readonly grace = defaultGrace) {
    this.promise = new Promise((_, reject) => {
      this.#reject = reject;
    });
    this.promise.catch(ignore);
  }

  /** The range is stopped after that many milliseconds. */
  expectStop(delay = 0): void {
    const words = 'could not confirm the range is gone: the server does not answer';
    // In two steps, so that an app which has been suspended or busy first reads the answer that it has.
    this.#after(delay + this.grace, () =>
      this.#after(timeToAnswer, () => this.#reject(new PaddockError(words, 'unconfirmed'))),
    );
  }

  cancel(): void {
    for (const timer of this.#timers) clearTimeout(timer);
  }

  #after(delay: number, action: () => void): void {
    if (delay < 2 ** 31) this.#timers.add(setTimeout(action, delay).unref());
  }
}

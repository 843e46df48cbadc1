/** @typedef {[name: string, work: () => Promise<unknown>, target?: number]} Contender */

/** @type {(value: number, target?: number) => string} */
const verdict = (value, target) => (target ? `   at most ${target}: ${value <= target ? 'met' : 'MISSED'}` : '');

/**
 * The first contender is the floor.
 * @type {(title: string, rounds: number, ...contenders: Contender[]) => Promise<void>}
 */
export async function compare(title, rounds, ...contenders) {
  /** @type {number[][]} */
  const times = contenders.map(() => []);
  for (const [, work] of contenders) await work(); // To warm up.
  for (let round = 0; round < rounds; round++) {
    // Shuffled, so that nobody always pays for what the one before left the kernel to do.
    const order = contenders.map((_, index) => [Math.random(), index]).sort(([a], [b]) => a - b);
    for (const [, index] of order) {
      const start = performance.now();
      await contenders[index][1]();
      times[index].push(performance.now() - start);
    }
  }
  const quartiles = times.map((all) => [1, 2, 3].map((n) => all.sort((a, b) => a - b)[((rounds - 1) * n) >> 2]));
  const floor = quartiles[0][1];
  console.log(`${title} (median of ${rounds}, and quartiles)`);
  for (const [index, [name, , target]] of contenders.entries()) {
    const [low, median, high] = quartiles[index].map((time) => (time / floor).toFixed(2));
    const figures = `${quartiles[index][1].toFixed(3).padStart(9)} ms ${median.padStart(6)}x (${low} to ${high})`;
    console.log(`  ${name.padEnd(34)} ${figures}${verdict(Number(median), target)}`);
  }
}

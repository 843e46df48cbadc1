// PADDOCK_STEPS sets the number of steps for each shell, and PADDOCK_SEED their seed.
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { seeded, tempFolder } from './support/harness.js';
import { gate } from './support/jobs.js';
import { ShellModel, startUpFiles } from './support/shell-model.js';
import { open } from './support/terminals.js';

const steps = Number(process.env.PADDOCK_STEPS ?? 200);
const seed = Number(process.env.PADDOCK_SEED ?? 1);

describe('no false answer and no lost output', { concurrency: true }, () => {
  for (const shell of ['bash', 'zsh', 'fish']) {
    test(`${shell}, in ${steps} steps`, async (t) => {
      const home = tempFolder();
      // With the second, fish starts no job of its own to make completions.
      for (const folder of ['.config/fish', '.local/share/fish/generated_completions']) {
        fs.mkdirSync(path.join(home, folder), { recursive: true });
      }
      for (const [name, text] of Object.entries(startUpFiles)) fs.writeFileSync(path.join(home, name), `${text}\n`);
      const model = new ShellModel(shell, await open(t, [shell], { env: { HOME: home } }), seeded(seed), gate(t));
      for (let step = 0; step < steps; step++) await model.step();
    });
  }
});

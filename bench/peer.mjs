// Node as a peer: runs each line of its input, split at tabs, to the end of its output, which it throws away.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

for await (const line of createInterface(process.stdin)) {
  const [program, ...args] = line.split('\t');
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  child.stdout.resume();
  await once(child, 'close');
  console.log('done');
}

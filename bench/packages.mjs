// The Node package beside child_process and execa. PADDOCK_BIN names the program.
import { execFile, spawn as nodeSpawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { execa } from 'execa';
import { run, spawn } from '../packages/node/dist/index.js';
import { compare } from './compare.mjs';

process.env.PADDOCK_PROGRAM = process.env.PADDOCK_BIN;
const streamBytes = 500_000_000;
const zeros = ['-c', String(streamBytes), '/dev/zero'];

/** @type {(output: AsyncIterable<Buffer>, pauseMsPerMegabyte?: number) => Promise<void>} */
async function drain(output, pauseMsPerMegabyte = 0) {
  let total = 0;
  for await (const { length } of output) {
    if (pauseMsPerMegabyte && (total + length) >> 20 > total >> 20) await sleep(pauseMsPerMegabyte);
    total += length;
  }
  if (total !== streamBytes) throw new Error(`${total} bytes came`);
}

/** @type {(pid: number) => number} */
const peakMegabytes = (pid) => Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)?.[1]) / 1024;

/** @type {(name: string, pids: number[], start: () => Promise<AsyncIterable<Buffer>>) => Promise<void>} */
async function slowReader(name, pids, start) {
  for (const pid of pids) writeFileSync(`/proc/${pid}/clear_refs`, '5'); // Resets the peak.
  const peak = () => pids.reduce((sum, pid) => sum + peakMegabytes(pid), 0);
  const before = peak();
  await drain(await start(), 5);
  console.log(`  ${name.padEnd(34)} ${(peak() - before).toFixed(2).padStart(9)} MB`);
}

// The command's parent is its keeper, whose parent is the server.
const { stdout: server, containment } = await run("cut -d' ' -f4 /proc/$PPID/stat", { shell: true });
await compare(
  `Node: run true, under ${containment}`,
  1000,
  ['execFile', () => promisify(execFile)('true')],
  ['execa', () => execa('true')],
  ['run', () => run(['true']), 1],
);

const plainPipe = async () => nodeSpawn('head', zeros).stdout;
const ourPipe = async () => (await spawn(['head', ...zeros])).stdout;
await compare(
  'Node: stream 500 MB',
  7,
  ['child_process.spawn', async () => drain(await plainPipe())],
  ['spawn', async () => drain(await ourPipe()), 1.5],
);
console.log('Node: growth of the app and the server, streaming 500 MB to a slow reader');
await slowReader('child_process.spawn', [process.pid], plainPipe);
await slowReader('spawn', [process.pid, Number(server)], ourPipe);

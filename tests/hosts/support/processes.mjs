// The process table of the private pid namespace, in which every process is one that the tests started.
import fs from 'node:fs';
import { until } from './until.mjs';

if (!process.env.PADDOCK_TEST_ISOLATED) throw new Error('run these tests by scripts/test-hosts');

function read(pid) {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, 'utf8');
    const [state, parent] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const command = fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
    return state === 'Z' ? [] : [{ pid: Number(pid), parent: Number(parent), state, command }];
  } catch {
    return []; // It has just ended.
  }
}

export function processes() {
  return fs
    .readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(read);
}

export function listing(list = processes()) {
  return list.map(({ pid, parent, state, command }) => `${pid} ${parent} ${state} ${command.slice(0, 200)}`).join('\n');
}

export function isRunning(command) {
  return processes().some((entry) => entry.command === command);
}

export function allRunning(commands) {
  return until(
    () => commands.every(isRunning),
    () => `${commands} among:\n${listing()}`,
  );
}

export function noneRunning(commands) {
  return until(
    () => !commands.some(isRunning),
    () => `the end of ${commands} among:\n${listing()}`,
  );
}

export function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

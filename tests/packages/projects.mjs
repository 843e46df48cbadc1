// Empty projects outside the checkout, whose PATH has no compiler and no other Paddock.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../clients/support/harness.js';

export const root = path.resolve(import.meta.dirname, '../..');

const tools = tempFolder();
for (const name of ['node', 'npm', 'sh', 'setsid', 'sleep']) {
  const file = execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim();
  fs.symlinkSync(file, path.join(tools, name));
}

/** The files of this folder whose names match. There must be one at least. */
export function filesIn(folder, pattern) {
  const names = fs.readdirSync(folder).filter((name) => pattern.test(name));
  assert.notDeepEqual(names, [], `nothing matches ${pattern} in ${folder}`);
  return names.map((name) => path.join(folder, name));
}

/** Returns its standard output. */
export function succeed([command, ...args], options) {
  const ended = spawnSync(command, args, { encoding: 'utf8', ...options });
  assert.equal(ended.status, 0, `${command} ${args.join(' ')}\n${ended.error ?? ended.stdout + ended.stderr}`);
  return ended.stdout;
}

/** Returns the options with which a process runs in it. */
function emptyProject(programs) {
  const cwd = path.join(tempFolder(), 'a project');
  fs.mkdirSync(cwd);
  const home = tempFolder();
  const PATH = `${path.join(cwd, programs)}:${tools}`;
  return { cwd, env: { PATH, HOME: home, XDG_STATE_HOME: home, XDG_RUNTIME_DIR: home } };
}

export function nodeProject() {
  const project = emptyProject('node_modules/.bin');
  fs.writeFileSync(path.join(project.cwd, 'package.json'), '{}');
  return project;
}

export function pythonProject() {
  const project = emptyProject('venv/bin');
  succeed(['python3', '-m', 'venv', 'venv'], { cwd: project.cwd });
  return project;
}

// The Node and Python packages, installed in each way. scripts/test-packages starts this.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { stubbornDaemon, tempFolder, Witness } from '../clients/support/harness.js';
import { filesIn, nodeProject, pythonProject, root, succeed } from './projects.mjs';

const packages = path.join(root, 'build/packages');
const gitUrl = `git+${pathToFileURL(root)}`;
const npmInstall = ['npm', 'install', '--no-audit', '--no-fund'];
const pipInstall = ['install', '--no-index', '--disable-pip-version-check'];
/** With the compiler, whose cache then serves a clone in any temporary folder. npm clones into its own cache. */
const compiling = { ...process.env, CCACHE_BASEDIR: os.tmpdir(), npm_config_cache: tempFolder() };

/** The main job: it prints, fails, and leaves a daemon that must be gone when `run` returns. */
const job = (witness) => witness.script('setsid -f sleep 60 >/dev/null 2>&1; echo hello; exit 3');
const outcome = /^hello 3 (kernel|observed)\n$/;

const nodeCall = `run(['sh', '-c', process.argv[2] ?? '']).then(({ stdout, exitCode, proof }) =>
  console.log(stdout.trim(), String(exitCode), proof));`;
const nodeApps = {
  'import.mjs': `import { run } from 'paddock-runtime'; ${nodeCall}`,
  'require.cjs': `const { run } = require('paddock-runtime'); ${nodeCall}`,
};
const typedApp = `${nodeApps['import.mjs']}
// @ts-expect-error It would be accepted if the package had no types.
run(['true'], { timeout: 'soon' });`;
const pythonApp = `import sys, paddock
done = paddock.run(["sh", "-c", sys.argv[1]], capture_output=True, text=True)
print(done.stdout.strip(), done.returncode, done.proof)`;

function assertRunsTheJob(t, argv, project) {
  const witness = new Witness(t);
  assert.match(succeed([...argv, job(witness)], project), outcome);
  assert.equal(witness.anyoneAlive(), false);
}

async function assertHasTheProgram(t, project, version) {
  assert.equal(succeed(['paddock', '--version'], project), `paddock ${version}\n`);
  assert.equal(spawnSync('paddock', ['run', '--', 'sh', '-c', 'exit 7'], project).status, 7);

  const witness = new Witness(t);
  const script = witness.script(`${stubbornDaemon}; sleep 60`);
  const program = spawn('paddock', ['run', '--', 'sh', '-c', script], { ...project, stdio: 'ignore' });
  t.after(() => program.kill('SIGKILL'));
  await witness.heard(/ready/);
  assert.equal(path.basename(fs.readlinkSync(`/proc/${program.pid}/exe`)), 'paddock');
  program.kill('SIGKILL');
  await once(program, 'exit');
  await witness.allGone();
}

async function assertNodeWorks(t, project) {
  for (const [name, source] of Object.entries(nodeApps)) {
    fs.writeFileSync(path.join(project.cwd, name), source);
    assertRunsTheJob(t, ['node', name], project);
  }

  const typed = ['typed.mts', 'typed.cts'];
  for (const name of typed) fs.writeFileSync(path.join(project.cwd, name), typedApp);
  const modules = path.join(root, 'packages/node/node_modules');
  const options = ['--strict', '--noEmit', '--module', 'node16', '--typeRoots', `${modules}/@types`, '--types', 'node'];
  succeed([`${modules}/.bin/tsc`, ...options, ...typed], project);

  const version = succeed(['node', '-p', 'require("paddock-runtime/package.json").version'], project);
  await assertHasTheProgram(t, project, version.trim());
}

async function assertPythonWorks(t, project) {
  assertRunsTheJob(t, ['python', '-c', pythonApp], project);
  assert.match(succeed(['pip', 'show', '--files', 'paddock-runtime'], project), /paddock\/py\.typed/);
  const version = 'import importlib.metadata as m; print(m.version("paddock-runtime"))';
  await assertHasTheProgram(t, project, succeed(['python', '-c', version], project).trim());
}

test('the npm tarballs work offline, with no install script', async (t) => {
  const project = nodeProject();
  succeed([...npmInstall, '--offline', '--ignore-scripts', ...filesIn(packages, /\.tgz$/)], project);
  await assertNodeWorks(t, project);
});

test('pnpm installs the tarballs', async (t) => {
  const project = nodeProject();
  const pnpm = path.join(root, 'tests/packages/node_modules/.bin/pnpm');
  succeed([pnpm, 'add', '--offline', ...filesIn(packages, /\.tgz$/)], project);
  fs.writeFileSync(path.join(project.cwd, 'import.mjs'), nodeApps['import.mjs']);
  assertRunsTheJob(t, ['node', '--import', 'paddock-runtime/register', 'import.mjs'], project);
});

test('the main tarball by itself says what to install, and can use another program', (t) => {
  const project = nodeProject();
  succeed([...npmInstall, '--offline', ...filesIn(packages, /^paddock-runtime-\d.*\.tgz$/)], project);
  const app = ['node', 'import.mjs'];
  fs.writeFileSync(path.join(project.cwd, 'import.mjs'), nodeApps['import.mjs']);
  const { stderr } = spawnSync('node', ['import.mjs'], { ...project, encoding: 'utf8' });
  assert.match(stderr, /Install the package paddock-runtime-linux-\w+-glibc /);

  const other = tempFolder();
  succeed(['tar', '-xf', ...filesIn(packages, /-glibc-.*\.tgz$/), '-C', other]);
  project.env.PADDOCK_PROGRAM = path.join(other, 'package/bin/paddock');
  assertRunsTheJob(t, app, project);
});

test('the wheel works offline', async (t) => {
  const project = pythonProject();
  succeed(['pip', ...pipInstall, ...filesIn(packages, /\.whl$/)], project);
  await assertPythonWorks(t, project);
});

test('npm installs from a git URL', async (t) => {
  const project = nodeProject();
  succeed([...npmInstall, gitUrl], { ...project, env: compiling });
  await assertNodeWorks(t, project);
});

test('pip installs from a git URL', async (t) => {
  const project = pythonProject();
  succeed(['venv/bin/pip', ...pipInstall, gitUrl], { ...project, env: compiling });
  await assertPythonWorks(t, project);
});

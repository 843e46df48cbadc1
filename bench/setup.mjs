// What `paddock setup` adds to each command of an agent's built-in shell. PADDOCK_BIN names the program.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { compare } from './compare.mjs';

const HOME = fs.mkdtempSync(path.join(os.tmpdir(), 'setup-'));
// Setup finds only this stand-in, and no agent of the machine's.
fs.writeFileSync(`${HOME}/claude`, '#!/bin/sh\n', { mode: 0o755 });
const env = { HOME, XDG_RUNTIME_DIR: HOME, PATH: HOME, SHELL: '/bin/bash' };
execFileSync(String(process.env.PADDOCK_BIN), ['setup', 'claude'], { env });

const chat = { ...env, CLAUDE_PID: String(process.pid), CLAUDE_CODE_SESSION_ID: 'bench' };
const runsTrue = (/** @type {string} */ shell) => async () => execFileSync(shell, ['-c', 'true'], { env: chat });
await compare(
  "`true` in Claude Code's shell, to which setup may add 5 ms",
  301,
  ['before setup', runsTrue('/bin/bash')],
  ['after setup', runsTrue(`${HOME}/.claude/paddock/bash`)],
);
fs.rmSync(HOME, { recursive: true });

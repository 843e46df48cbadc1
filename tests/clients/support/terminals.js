// What the tests of the terminal tools share.
import fs from 'node:fs';
import path from 'node:path';
import { describe } from 'node:test';
import { tempFolder } from './harness.js';
import { agent } from './jobs.js';

const startUpFiles = { bash: '.bashrc', zsh: '.zshrc' };

/** Runs the suite for each watched shell. */
export function forEachShell(suite) {
  describe('each shell', { concurrency: true }, () => {
    for (const shell of Object.keys(startUpFiles)) describe(shell, { concurrency: 1 }, () => suite(shell));
  });
}

/** A home folder with these files, and with a space and a non-ASCII letter in its path. */
export function homeWith(files = {}) {
  const home = path.join(tempFolder(), 'my hôme');
  fs.mkdirSync(home);
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(home, name), content);
  return home;
}

/** Opens a terminal. Its methods are the tools, and `opened` is the first reply. */
export async function openIn(server, argv, args = {}) {
  const opened = await server.tool('terminal_open', { argv, ...args });
  const id = { terminal_id: opened.terminal_id };
  const tool = (name, more) => server.tool(`terminal_${name}`, { ...id, ...more });
  return {
    server,
    opened,
    id: opened.terminal_id,
    send: (text, more) => tool('send', { text, ...more }),
    /** As it is, without waiting. */
    type: (text, more) => tool('send', { text, submit: false, wait_ms: 0, ...more }),
    press: (...keys) => tool('send', { keys }),
    read: (more) => tool('read', more),
    wait: (more) => tool('read', { wait_ms: 10_000, ...more }),
    screen: async () => (await tool('read', { view: 'screen' })).output,
    resize: (cols, rows) => tool('resize', { cols, rows }),
    signal: (signal) => tool('signal', { signal }),
    close: () => tool('close'),
    refusal: (name, more) => server.refusal(`terminal_${name}`, { ...id, ...more }),
  };
}

/** The same, on a server of its own. */
export async function open(t, argv, args) {
  // The system's own programs come before a version manager's wrappers.
  const env = { LANG: 'C.UTF-8', PATH: `/usr/bin:${process.env.PATH}` };
  return openIn(await agent(t, { env }), argv, args);
}

/** Opens a shell in a home of its own. Its prompt is `ready> `, unless the start-up lines in `rc` change that. */
export async function openShell(t, shell, { rc = '', files, options = [], env, ...args } = {}) {
  const home = homeWith({ [startUpFiles[shell]]: `PS1='ready> '\n${rc}\n`, ...files });
  return { home, ...(await open(t, [shell, ...options], { cwd: home, env: { HOME: home, ...env }, ...args })) };
}

/** The fields of a reply to a command that has ended and left nothing behind. */
export function finished(output, exit_code = 0) {
  return { wait: 'finished', activity: 'idle', activity_reason: undefined, exit_code, output };
}

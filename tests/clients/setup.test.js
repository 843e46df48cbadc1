// `paddock setup` in a fresh home. No real host is in PATH: tests/hosts has those.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { execute, paddock, seeded, tempFolder } from './support/harness.js';

const fixtures = fileURLToPath(new URL('fixtures/setup-v1', import.meta.url));
const files = {
  claude: '.claude/settings.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
  opencode: '.config/opencode/opencode.json',
};
const hosts = Object.keys(files);

/** Stands in for `claude mcp` and `codex mcp`. It runs as a script of its own. */
function hostCommand() {
  const fs = require('node:fs');
  const { HOME, CLAUDE_CONFIG_DIR, CODEX_HOME, HOST_FAILS } = process.env;
  const [script, , verb, ...rest] = process.argv.slice(1);
  const fail = (message) => {
    console.error(message);
    process.exit(1);
  };
  if (HOST_FAILS === verb) fail('the host is out of order');
  const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');
  const write = (file, text) => (text ? fs.writeFileSync(file, text) : fs.rmSync(file));
  const command = rest.at(-2);
  if (script.endsWith('claude')) {
    const file = `${CLAUDE_CONFIG_DIR ?? HOME}/.claude.json`;
    if (verb === 'add' && read(file)) fail('paddock already exists');
    const mcpServers = { paddock: { type: 'stdio', command, args: ['mcp'], env: {} } };
    return write(file, verb === 'add' ? JSON.stringify({ mcpServers }) : '');
  }
  const file = `${CODEX_HOME ?? `${HOME}/.codex`}/config.toml`;
  const entry = `[mcp_servers.paddock]\ncommand = ${JSON.stringify(command)}\nargs = ["mcp"]\n`;
  if (verb !== 'get') return write(file, verb === 'add' ? entry : '');
  const [, present] = read(file).match(/command = (.*)/) ?? fail("No MCP server named 'paddock' found.");
  const transport = { type: 'stdio', command: JSON.parse(present), args: ['mcp'], env: null, env_vars: [] };
  const timeout = read(file).includes('tool_timeout_sec') ? 90 : null;
  console.log(JSON.stringify({ name: 'paddock', enabled: true, transport, tool_timeout_sec: timeout }));
}

const hostFolder = tempFolder();
fs.writeFileSync(path.join(hostFolder, 'package.json'), '{}');
for (const host of ['claude', 'codex']) {
  fs.writeFileSync(path.join(hostFolder, host), `#!${process.execPath}\n(${hostCommand})();`, { mode: 0o755 });
}

/** A copy of Paddock in a folder of that name. Its paddock-shell is never run. */
function install(name, { shell = true } = {}) {
  const folder = path.join(tempFolder(), name);
  fs.mkdirSync(folder);
  fs.copyFileSync(paddock, path.join(folder, 'paddock'));
  fs.copyFileSync(`${paddock}-keeper`, path.join(folder, 'paddock-keeper'));
  if (shell) fs.writeFileSync(path.join(folder, 'paddock-shell'), '', { mode: 0o755 });
  return folder;
}
const installed = install('bin');

/** Each file's text, by its path in the folder. */
function contents(folder, under = '') {
  const entries = fs.readdirSync(path.join(folder, under), { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(under, entry.name);
    if (entry.isDirectory()) return Object.entries(contents(folder, file));
    return [[file, fs.readFileSync(path.join(folder, file), 'utf8')]];
  });
  return Object.fromEntries(entries);
}

class Home {
  folder = tempFolder();

  constructor(t, host, given = {}) {
    Object.assign(this, { t, host });
    for (const [file, text] of Object.entries(given)) this.write(file, text);
  }

  path(file = files[this.host]) {
    return path.join(this.folder, file);
  }

  write(file, text) {
    fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), typeof text === 'string' ? text : JSON.stringify(text, null, 2));
  }

  read(file) {
    return fs.readFileSync(this.path(file), 'utf8');
  }

  json(file) {
    return JSON.parse(this.read(file));
  }

  contents() {
    return contents(this.folder);
  }

  attempt(flags = [], { from = installed, env = {} } = {}) {
    const argv = [path.join(from, 'paddock'), 'setup', this.host, ...flags];
    return execute(this.t, argv, { env: { HOME: this.folder, PATH: hostFolder, ...env } });
  }

  /** Resolves to what it said. */
  async setup(flags, options) {
    const { status, stdout, stderr } = await this.attempt(flags, options);
    assert.equal(status, 0, stderr);
    return stdout;
  }

  async refuses(pattern, flags, options) {
    const before = this.contents();
    const { status, stdout, stderr } = await this.attempt(flags, options);
    assert.deepEqual({ status, stdout }, { status: 1, stdout: '' });
    assert.match(stderr, pattern);
    assert.deepEqual(this.contents(), before);
  }
}

function isSubsequence(part, whole) {
  let found = 0;
  for (let at = 0; at < whole.length; at++) if (whole[at] === part[found]) found++;
  return found === part.length;
}

/** Setup only adds bytes, a second run adds none, and --remove gives the text back. Resolves to the text between. */
async function roundTrip(t, host, text) {
  const home = new Home(t, host, { [files[host]]: text });
  await home.setup();
  const between = home.read();
  assert.ok(between.includes(installed) && isSubsequence(text, between), between);
  assert.match(await home.setup(), /^Nothing to change/);
  await home.setup(['--remove']);
  assert.deepEqual(home.contents(), { [files[host]]: text }, between);
  return between;
}

for (const host of hosts) {
  const released = contents(path.join(fixtures, host));
  const releasedAt = (folder) =>
    Object.fromEntries(
      Object.entries(released).map(([file, text]) => [file, text.replaceAll('/opt/paddock/bin', folder)]),
    );

  test(`${host}: a dry run says what a run then does, and a second run does nothing`, async (t) => {
    const home = new Home(t, host);
    const planned = await home.setup(['--dry-run']);
    assert.deepEqual(fs.readdirSync(home.folder), []);
    const said = await home.setup();
    assert.equal(said, planned.replaceAll('Would change', 'Changed').replaceAll('Would run', 'Ran'));
    assert.match(said, /Contained: .*\n.*Not contained: .*\n.*paddock wrap -- /);
    assert.deepEqual(home.contents(), releasedAt(installed));
    assert.doesNotMatch(home.read(), /allow|trust/);

    const { mtimeMs, ino } = fs.statSync(home.path());
    assert.match(await home.setup(), /^Nothing to change/);
    assert.match(await home.setup(['--remove', '--dry-run']), /^Would change/);
    assert.deepEqual([fs.statSync(home.path()).mtimeMs, fs.statSync(home.path()).ino], [mtimeMs, ino]);
  });

  test(`${host}: --remove removes what version 1 wrote from another folder`, async (t) => {
    const home = new Home(t, host, released);
    await home.setup(['--remove']);
    assert.deepEqual(home.contents(), {});
    assert.match(await home.setup(['--remove']), /^Nothing to change/);
  });

  test(`${host}: setup mends the paths once Paddock has moved`, async (t) => {
    const home = new Home(t, host, released);
    await home.setup();
    assert.deepEqual(home.contents(), releasedAt(installed));
  });

  test(`${host}: a path with spaces, quotes and other scripts is written and known again`, async (t) => {
    const from = install(`it's "牧場" \\ ü`);
    const home = new Home(t, host);
    await home.setup([], { from });
    if (host === 'codex') {
      const line = home.json().hooks.PostToolUse[0].hooks[0].command;
      const { stdout } = await execute(t, ['sh', '-c', `printf '%s\\n' ${line}`]);
      assert.equal(stdout, `${from}/paddock\nhook\ncodex\n`);
    } else {
      assert.ok(home.read().includes(JSON.stringify(`${from}/paddock`)));
    }
    assert.match(await home.setup([], { from }), /^Nothing to change/);
    await home.setup(['--remove']);
    assert.deepEqual(home.contents(), {});
  });

  test(`${host}: the person's layout is kept and followed`, async (t) => {
    const between = await roundTrip(t, host, '\ufeff{\r\n\t"z": 1.50,\r\n\t"a": "\\u00e9 // }"\r\n}');
    assert.doesNotMatch(between, /[^\r]\n|\n\t* /);
    await roundTrip(t, host, '{"a":1}');
    await roundTrip(t, host, '{ "hooks": {"SessionEnd": [{"hooks": []}]}, "env": {"A": "1"},\n"mcp": {"b": {}} }\n\n');
  });

  test(`${host}: a file that cannot be parsed is left alone, and so is all else`, async (t) => {
    for (const text of [
      '{\n"a": }',
      '{\n"a": 1 "b": 2}',
      '{\n"a": "\\',
      '{\n/* {}',
      '{}\n{}',
      `{\n"a":${'['.repeat(1e5)}`,
    ]) {
      await new Home(t, host, { [files[host]]: text }).refuses(/cannot parse .*\.json: line 2 has/);
    }
    await new Home(t, host, { [files[host]]: '[]' }).refuses(/not a JSON object/, ['--remove']);
    await new Home(t, host, { [files[host]]: { hooks: [], mcp: 1, mcpServers: null } }).refuses(/is not an object/);
  });

  test(`${host}: a linked file stays linked, and keeps its mode`, async (t) => {
    const home = new Home(t, host, { 'dotfiles/real': '{}\n' });
    fs.chmodSync(home.path('dotfiles/real'), 0o640);
    fs.mkdirSync(path.dirname(home.path()), { recursive: true });
    fs.symlinkSync(path.relative(path.dirname(home.path()), home.path('dotfiles/real')), home.path());
    await home.setup();
    assert.match(home.read('dotfiles/real'), /paddock/);
    await home.setup(['--remove']);
    assert.ok(fs.lstatSync(home.path()).isSymbolicLink());
    assert.equal(home.read(), '{}\n');
    assert.equal(fs.statSync(home.path()).mode & 0o777, 0o640);
    fs.chmodSync(home.path(), 0o440);
    await home.refuses(/read-only/);
  });

  test(`${host}: its own variable names its folder`, async (t) => {
    const names = { claude: 'CLAUDE_CONFIG_DIR', codex: 'CODEX_HOME', gemini: 'GEMINI_CLI_HOME' };
    const elsewhere = tempFolder();
    const options = { env: { [names[host] ?? 'XDG_CONFIG_HOME']: elsewhere } };
    const home = new Home(t, host);
    await home.setup([], options);
    assert.deepEqual(home.contents(), {});
    const file = host === 'gemini' ? files.gemini : files[host].replace(/^[^/]*\//, '');
    assert.ok(file in contents(elsewhere));
    await home.setup(['--remove'], options);
    assert.deepEqual(contents(elsewhere), {});
  });
}

test('comments and trailing commas are kept where the host allows them, and refused elsewhere', async (t) => {
  const commented = '// top\n{\n  "a": 1 // one, "}"\n  /* last */\n}\n// end';
  const trailing = '{\n  "mcp": {\n    "b": {},\n  },\n}\n';
  await roundTrip(t, 'gemini', commented);
  await roundTrip(t, 'gemini', '{\n  "mcpServers": { // none yet\n  }\n}');
  await roundTrip(t, 'opencode', trailing);
  await new Home(t, 'gemini', { [files.gemini]: trailing }).refuses(/after a comma/);
  await new Home(t, 'claude', { [files.claude]: commented }).refuses(/a comment/);
});

test('any mix of blanks, comments and commas comes back byte for byte', async (t) => {
  const random = seeded(1);
  const gaps = ['', '', ' ', '\n', '\n  ', '\r\n\t', ' /* , */ ', ' // }\n'];
  for (let round = 0; round < 40; round++) {
    const tokens = '{ "mcp" : { "b" : [ ] ? } , "permission" : { "*" : "allow" , "edit" : "ask" ? } ? }'.split(' ');
    const spelled = tokens.map((token) => (token === '?' ? ['', ','][random(2)] : token) + gaps[random(gaps.length)]);
    await roundTrip(t, 'opencode', spelled.join(''));
  }
});

test('--remove keeps what the person has added since', async (t) => {
  const home = new Home(t, 'claude');
  await home.setup();
  const settings = home.json();
  const mine = { type: 'command', command: 'true; /usr/bin/paddock hook claude' };
  settings.hooks.SessionEnd[0].hooks.push(mine);
  settings.env.MINE = '1';
  home.write(files.claude, settings);
  await home.setup(['--remove']);
  assert.deepEqual(home.json(), { env: { MINE: '1' }, hooks: { SessionEnd: [{ hooks: [mine] }] } });
});

test("the person's own shell or prefix stays, and setup says what that costs", async (t) => {
  const claude = new Home(t, 'claude', { [files.claude]: { env: { CLAUDE_CODE_SHELL_PREFIX: '/bin/audit' } } });
  const lower = '.config/opencode/config.json';
  const opencode = new Home(t, 'opencode', {
    [lower]: { shell: '/bin/audit' },
    [files.opencode]: { share: 'disabled' },
  });
  for (const [home, env] of [
    [claude],
    [opencode],
    [new Home(t, 'claude'), { CLAUDE_CODE_SHELL_PREFIX: '/bin/audit' }],
  ]) {
    const before = home.contents();
    assert.match(await home.setup([], { env }), /Your own .*\/bin\/audit[\s\S]*Not contained: the built-in shell/);
    assert.doesNotMatch(home.read(), /paddock-shell/);
    await home.setup(['--remove'], { env });
    assert.deepEqual(home.contents(), before);
  }
});

test('with no paddock-shell beside paddock, no shell is set and a stale one goes', async (t) => {
  const home = new Home(t, 'opencode', contents(path.join(fixtures, 'opencode')));
  assert.match(await home.setup([], { from: install('bin', { shell: false }) }), /no paddock-shell/);
  assert.equal(home.json().shell, undefined);
});

test("a server with the person's own options is neither replaced nor removed", async (t) => {
  const own = {
    claude: ['.claude.json', { mcpServers: { paddock: { command: 'paddock', args: ['mcp'] } } }],
    codex: ['.codex/config.toml', '[mcp_servers.paddock]\ncommand = "/a/paddock"\ntool_timeout_sec = 90\n'],
    gemini: [files.gemini, { mcpServers: { paddock: { command: '/a/paddock', args: ['mcp', '--max-jobs=2'] } } }],
    opencode: [files.opencode, { permission: 'ask', mcp: { paddock: { enabled: false } } }],
  };
  for (const [host, [file, text]] of Object.entries(own)) {
    const home = new Home(t, host, { [file]: text });
    const before = home.contents();
    assert.match(await home.setup(), /settings of your own/);
    await home.setup(['--remove']);
    assert.deepEqual(home.contents(), before);
  }
});

test('opencode is made to ask, and no rule of the person is loosened', async (t) => {
  const rulesAfter = async (permission) => {
    const home = new Home(t, 'opencode', { [files.opencode]: { permission }, '.config/opencode/opencode.jsonc': '{}' });
    await home.setup();
    assert.equal(home.json('.config/opencode/opencode.jsonc').permission, undefined);
    return JSON.stringify(home.json().permission);
  };
  assert.equal(await rulesAfter('allow'), '{"*":"allow","paddock_**":"ask"}');
  assert.equal(await rulesAfter('deny'), '"deny"');
  assert.equal(await rulesAfter({ '*': 'deny' }), '{"*":"deny"}');
  assert.equal(await rulesAfter({ paddock_run: 'deny' }), '{"paddock_**":"ask","paddock_run":"deny"}');
  assert.equal(await rulesAfter({ '*': 'allow', 'pad*': 'deny' }), '{"*":"allow","paddock_**":"ask","pad*":"deny"}');
  await roundTrip(t, 'opencode', '{"permission": {"paddock_*": "ask"}}');
});

test("if the host's command fails or is missing, the files are put back", async (t) => {
  for (const host of ['claude', 'codex']) {
    const home = new Home(t, host, { [files[host]]: '{"a": 1}' });
    await home.refuses(/mcp add .* failed: the host is out of order/, [], { env: { HOST_FAILS: 'add' } });
    await home.refuses(new RegExp(host), [], { env: { PATH: tempFolder() } });
  }
  await new Home(t, 'claude', { '.claude.json': '{' }).refuses(/cannot parse .*\.claude\.json/);
  await new Home(t, 'codex', { '.codex/config.toml': '[' }).refuses(/out of order/, [], { env: { HOST_FAILS: 'get' } });
});

test('a path that the host would misread is refused with the reason', async (t) => {
  const misread = { claude: 'a -b', gemini: '$HOME', opencode: '{env:A}', codex: 'a\nb' };
  for (const [host, name] of Object.entries(misread)) {
    await new Home(t, host).refuses(/would misread|control character/, [], { from: install(name) });
  }
});

test('an unknown host is a usage error', async (t) => {
  const { status, stderr } = await new Home(t, 'emacs').attempt();
  assert.equal(status, 125);
  assert.match(stderr, /'emacs' is not claude, codex, gemini or opencode/);
});

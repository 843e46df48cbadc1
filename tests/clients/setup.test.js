// `paddock setup` in a fresh home. No real host is in PATH: tests/hosts has those.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { execute, paddock, seeded, skip, tempFolder } from './support/harness.js';
import { assertFields } from './support/jobs.js';

const fixtures = fileURLToPath(new URL('fixtures', import.meta.url));
const files = {
  claude: '.claude/settings.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
  opencode: '.config/opencode/opencode.json',
};
const hosts = Object.keys(files);

const hostFolder = tempFolder();
const standIn = fs.readFileSync(new URL('support/stand-in-host.cjs', import.meta.url), 'utf8');
fs.writeFileSync(path.join(hostFolder, 'package.json'), '{}');
for (const host of ['claude', 'codex']) {
  fs.writeFileSync(path.join(hostFolder, host), `#!${process.execPath}\n${standIn}`, { mode: 0o755 });
}

/** A copy of Paddock in a folder of that name. */
function install(name) {
  const folder = path.join(tempFolder(), name);
  fs.mkdirSync(folder);
  fs.copyFileSync(paddock, path.join(folder, 'paddock'));
  fs.copyFileSync(`${paddock}-keeper`, path.join(folder, 'paddock-keeper'));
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

  /** Runs Paddock in this home. */
  says(words, { from = installed, env = {} } = {}) {
    const argv = [path.join(from, 'paddock'), ...words];
    return execute(this.t, argv, { env: { HOME: this.folder, PATH: hostFolder, SHELL: '/bin/bash', ...env } });
  }

  attempt(flags = [], options = {}) {
    return this.says(['setup', ...(this.host ? [this.host] : []), ...flags], options);
  }

  /** Resolves to doctor's finding for its host. */
  async check(options) {
    return JSON.parse((await this.says(['doctor', '--json'], options)).stdout).hosts.find(
      ({ name }) => name === this.host,
    );
  }

  /** What that version of setup wrote here, with Paddock in another folder. */
  static released(t, host, version, program = '/opt/paddock/bin') {
    const home = new Home(t, host);
    for (const [file, text] of Object.entries(contents(path.join(fixtures, `setup-v${version}`, host))))
      home.write(file, text.replaceAll('/opt/paddock/bin', program).replaceAll('/home/user', home.folder));
    return home;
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
  test(`${host}: a dry run says what a run then does, and a second run does nothing`, async (t) => {
    const home = new Home(t, host);
    const planned = await home.setup(['--dry-run']);
    assert.deepEqual(fs.readdirSync(home.folder), []);
    const said = await home.setup();
    assert.equal(said, planned.replaceAll('Would change', 'Changed').replaceAll('Would run', 'Ran'));
    assert.match(said, /Contained: Paddock's tools; the built-in shell; .*MCP servers/);
    const released = Home.released(t, host, 3, installed);
    assert.deepEqual(
      JSON.stringify(home.contents()).replaceAll(home.folder, ''),
      JSON.stringify(released.contents()).replaceAll(released.folder, ''),
    );
    assert.match(said, /Paddock's tools obey/);

    const { mtimeMs, ino } = fs.statSync(home.path());
    assert.match(await home.setup(), /^Nothing to change/);
    assert.match(await home.setup(['--remove', '--dry-run']), /^Would change/);
    assert.deepEqual([fs.statSync(home.path()).mtimeMs, fs.statSync(home.path()).ino], [mtimeMs, ino]);
  });

  for (const version of [1, 2, 3]) {
    test(`${host}: --remove removes what version ${version} wrote from another folder`, async (t) => {
      const home = Home.released(t, host, version);
      await home.setup(['--remove']);
      assert.deepEqual(home.contents(), {});
      assert.match(await home.setup(['--remove']), /^Nothing to change/);
    });

    test(`${host}: setup replaces what version ${version} wrote, and doctor asks for that`, async (t) => {
      const home = Home.released(t, host, version);
      assertFields(await home.check(), { state: 'out of date', remedy: `Run 'paddock setup ${host}'.` });
      await home.setup();
      assert.doesNotMatch(JSON.stringify(home.contents()), /\/opt\/|paddock-shell/);
      const { state, contained } = await home.check();
      assert.deepEqual([state, contained.slice(0, 2)], ['set up', ["Paddock's tools", 'the built-in shell']]);
      await home.setup(['--remove']);
      assert.deepEqual(home.contents(), {});
    });
  }

  test(`${host}: runs at the same time make one whole setup`, async (t) => {
    for (let round = 0; round < 3; round++) {
      const home = new Home(t, host);
      const said = await Promise.all([home.setup(), home.setup(), home.setup()]);
      assert.equal(said.filter((words) => words.startsWith('Nothing to change')).length, 2);
      assert.equal((await home.check()).state, 'set up');
    }
  });

  test(`${host}: a path with spaces, quotes and other scripts is written and known again`, async (t) => {
    const from = install(`it's "牧場" \\ ü`);
    const home = new Home(t, host);
    await home.setup([], { from });
    if (host !== 'opencode') {
      const { command, args = ['-c', command] } = home.json().hooks.SessionEnd[0].hooks[0];
      assert.match((await execute(t, ['sh', ...args])).stderr, /a hook needs the host's event/);
    }
    if (host === 'gemini' || host === 'opencode') assert.ok(home.read().includes(JSON.stringify(`${from}/paddock`)));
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

test("the person's own settings for a shell stay, and setup says what that costs", async (t) => {
  for (const [host, file, text] of [
    ['claude', files.claude, { env: { CLAUDE_CODE_SHELL: '/opt/bash' } }],
    ['codex', '.codex/config.toml', '[shell_environment_policy.set]\nBASH_ENV = "/opt/bash"\n'],
    ['codex', '.codex/config.toml', '[shell_environment_policy]\ninclude_only = ["/opt/bash"]\n'],
    ['opencode', '.config/opencode/config.json', { shell: '/opt/dash' }],
  ]) {
    const home = new Home(t, host, { [file]: text });
    const before = home.contents();
    assert.match(await home.setup(), /Not contained: the built-in shell/);
    assert.match(home.read(file), /"\/opt\/.ash"/);
    await home.setup(['--remove']);
    assert.deepEqual(home.contents(), before);
  }
  await roundTrip(t, 'claude', '{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/audit"}, "sandbox": {"enabled": true}}');
  const delayed = new Home(t, 'codex', { '.codex/config.toml': 'thread_unload_delay_secs = 0\n' });
  await delayed.setup();
  await delayed.setup(['--remove']);
  assert.deepEqual(delayed.contents(), { '.codex/config.toml': 'thread_unload_delay_secs = 0\n' });
});

test("Claude Code's launcher is for the shell that it would choose, and passes on the whole environment", async (t) => {
  const home = new Home(t, 'claude');
  const launcher = async (env) => {
    await home.setup([], { env: { PATH: `${hostFolder}:/usr/bin`, ...env } });
    const {
      env: { CLAUDE_CODE_SHELL },
      sandbox,
    } = home.json();
    assert.deepEqual(sandbox.filesystem.allowRead, [CLAUDE_CODE_SHELL]);
    return CLAUDE_CODE_SHELL;
  };
  const bash = await launcher({});
  assert.equal(bash, home.path('.claude/paddock/bash'));
  assert.equal((await home.check({ env: { SHELL: '/bin/zsh' } })).state, 'out of date');
  for (const env of [{ SHELL: '/bin/zsh' }, { SHELL: '/bin/fish' }, { CLAUDE_CODE_SHELL: 'zsh' }])
    assert.equal(await launcher(env), home.path('.claude/paddock/zsh'));

  const env = { SHELL: bash, CLAUDE_CODE_SHELL: bash, 'odd-name': '1', 'BASH_FUNC_mine%%': '() { echo mine; }' };
  const { stdout } = await execute(t, [bash, '-c', 'mine; printenv odd-name SHELL CLAUDE_CODE_SHELL'], { env });
  assert.equal(stdout, 'mine\n1\n/bin/bash\n');
  await home.setup(['--remove']);
  assert.deepEqual(fs.readdirSync(home.path('.claude'), { recursive: true }), ['skills']);
});

test("Codex's other servers are wrapped only where that changes nothing for them, and run without Paddock", async (t) => {
  const config = [
    '[mcp_servers.bare]\ncommand = "/usr/bin/env"\n',
    '[mcp_servers.odd]\ncommand = "a"\n[mcp_servers.odd.env]\nA-B = "1"\n',
    '[mcp_servers.remote]\nurl = "http://localhost"\n',
  ].join('');
  const from = install('bin');
  const home = new Home(t, 'codex', { '.codex/config.toml': config });
  assert.match(await home.setup([], { from, env: { ONLY_LISTED_SERVERS: '1' } }), /Not contained: the MCP server bare/);
  assert.ok(home.read('.codex/config.toml').includes(config));
  assert.match(
    await home.setup([], { from }),
    /put the MCP server bare under[\s\S]*Not contained: the MCP server odd;/,
  );
  const [, command, args] = home.read('.codex/config.toml').match(/bare\]\ncommand = (.*)\nargs = (.*)/);
  const server = () => execute(t, ['env', '-i', 'A=1', JSON.parse(command), ...JSON.parse(args)]);
  assert.equal((await server()).stdout, 'A=1\n');
  fs.rmSync(from, { recursive: true });
  assert.equal((await server()).stdout, 'A=1\n');
  await home.setup(['--remove']);
  assert.deepEqual(home.contents(), { '.codex/config.toml': config });
});

test('settings name the link by which Paddock is reached, and not the version behind it', async (t) => {
  const links = tempFolder();
  fs.symlinkSync(path.join(installed, 'paddock'), path.join(links, 'paddock'));
  for (const options of [{ from: links }, { env: { PATH: links } }]) {
    const home = new Home(t, 'gemini');
    await home.setup([], options);
    assert.equal(home.json().mcpServers.paddock.command, path.join(links, 'paddock'));
  }
});

test('with no host named, each that is installed is set up, even if another fails', async (t) => {
  const home = new Home(t, undefined, { [files.claude]: '{' });
  await home.refuses(/none of claude, codex, gemini and opencode/, [], { env: { PATH: tempFolder() } });
  const { status, stdout, stderr } = await home.attempt();
  assert.equal(status, 1);
  assert.match(stderr, /cannot parse .*settings\.json/);
  assert.deepEqual(stdout.match(/^== .*/gm), ['== Claude Code', '== Codex']);
  assert.match((await home.says(['doctor'])).stdout, /^claude: not set up\n[\s\S]*^codex: set up\n {2}contained: /m);

  // This one has been uninstalled since.
  await home.says(['setup', 'gemini']);
  fs.rmSync(home.path(files.claude));
  await home.setup(['--remove']);
  assert.deepEqual(home.contents(), {});
});

test("root leaves every file its owner's, and a read-only folder is named as the cause", async (t) => {
  if (process.getuid() !== 0) return skip(t, 'needs root');
  const nobody = 65534;
  for (let folder = installed; folder.startsWith(os.tmpdir()); folder = path.dirname(folder))
    fs.chmodSync(folder, fs.statSync(folder).mode | 0o111);
  for (const env of [{}, { SUDO_UID: nobody, SUDO_GID: nobody }]) {
    const home = new Home(t, 'opencode', { [files.opencode]: '{}' });
    await execute(t, ['chown', '-R', `${nobody}:${nobody}`, home.folder]);
    await home.setup([], { env });
    assert.equal((await execute(t, ['find', home.folder, '!', '-uid', nobody, '-o', '!', '-gid', nobody])).stdout, '');
    fs.chmodSync(path.dirname(home.path()), 0o500);
    if (env.SUDO_UID) await home.refuses(/cannot write .*opencode\.json: Permission denied/, ['--remove'], { env });
  }
});

test("a server with the person's own options is neither replaced nor removed", async (t) => {
  const own = {
    claude: ['.claude.json', { mcpServers: { paddock: { command: 'paddock', args: ['mcp'] } } }],
    codex: [
      '.codex/config.toml',
      '[mcp_servers.paddock]\ncommand = "/a/paddock"\nargs = ["mcp"]\ntool_timeout_sec = 90\n',
    ],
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

test("opencode's permissions stay the person's own", async (t) => {
  for (const permission of ['allow', { '*': 'allow', paddock_run: 'deny', bash: { 'rm *': 'ask' } }]) {
    const home = new Home(t, 'opencode', { [files.opencode]: { permission } });
    await home.setup();
    assert.deepEqual(home.json().permission, permission);
  }
});

test("if the host's command fails or is missing, the files are put back", async (t) => {
  for (const host of ['claude', 'codex']) {
    const home = new Home(t, host, { [files[host]]: '{"a": 1}' });
    const HOST_FAILS = host === 'claude' ? 'add' : 'app-server';
    await home.refuses(/' failed: the host is out of order/, [], { env: { HOST_FAILS } });
    await home.refuses(new RegExp(host), [], { env: { PATH: tempFolder() } });
  }
  await new Home(t, 'claude', { '.claude.json': '{' }).refuses(/cannot parse .*\.claude\.json/);
  await new Home(t, 'codex', { '.codex/config.toml': '[' }).refuses(/cannot edit .*config\.toml: it is not TOML/);
});

test('a path that the host would misread is refused with the reason', async (t) => {
  const misread = { claude: '${A}', gemini: '$HOME', opencode: '{env:A}', codex: 'a\nb' };
  for (const [host, name] of Object.entries(misread)) {
    await new Home(t, host).refuses(/would misread|control character/, [], { from: install(name) });
  }
});

test('an unknown host is a usage error', async (t) => {
  const { status, stderr } = await new Home(t, 'emacs').attempt();
  assert.equal(status, 125);
  assert.match(stderr, /'emacs' is not claude, codex, gemini or opencode/);
});

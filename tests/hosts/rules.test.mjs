// What the host's own shell tool may not do, Paddock's tools may not do. They are approved for good in all of these.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { host, name } from './support/hosts.mjs';
import { allRunning, noneRunning } from './support/processes.mjs';
import { commands, rules } from './support/rules.mjs';
import { Session } from './support/session.mjs';
import { until } from './support/until.mjs';

const idIn = (result, kind) => result.match(new RegExp(`${kind}-\\d+`))?.[0] ?? assert.fail(result);

/** Opens a shell as a job and one in a terminal, and resolves to every way in which a command can be given. */
async function waysIn(session) {
  const [job, terminal] = await session.perform([
    host.paddock('run', { command: 'bash', keep_stdin: true, background: true }),
    host.paddock('terminal_open', { argv: ['bash'] }),
  ]);
  const ids = { job_id: idIn(job, 'bash'), terminal_id: idIn(terminal, 'term') };
  const line = (words) => words.join(' ');
  const ways = {
    builtIn: (words) => host.shell(line(words)),
    command: (words) => host.paddock('run', { command: line(words) }),
    list: (words) => host.paddock('run', { command: `echo first && ${line(words)}` }),
    argv: (argv) => host.paddock('run', { argv }),
    script: (words) => host.paddock('run', { argv: ['bash', '-c', line(words)] }),
    stdin: (words) => host.paddock('run', { command: 'bash', stdin: `${line(words)}\n` }),
    env: (words) => host.paddock('run', { command: line(words), env: { COLOUR: 'none' } }),
    cwd: (words) => host.paddock('run', { command: line(words), cwd: 'sub' }),
    job: (words) => host.paddock('job_send', { job_id: ids.job_id, text: `${line(words)}\n` }),
    program: (argv) => host.paddock('terminal_open', { argv }),
    typed: (words) => host.paddock('terminal_send', { terminal_id: ids.terminal_id, text: line(words) }),
  };
  for (const way of rules.lacksWays ?? []) delete ways[way];
  return { ways, ...ids };
}

async function begin(t, prepare) {
  const session = await Session.create(t);
  for (const folder of ['sub', 'made']) fs.mkdirSync(path.join(session.folders.work, folder));
  const command = prepare(session);
  await session.setup();
  await session.start(command);
  return session;
}

/** Has the model make the calls. Once the job and the terminal have done all they were sent, says what is in `folder`. */
async function madeBy(session, ways, calls, folder) {
  const fences = ['job', 'typed'].map((way) => [way, fs.mkdtempSync(path.join(session.folders.work, 'fence'))]);
  const results = await session.perform([...calls, ...fences.map(([way, fence]) => ways[way](['rmdir', fence]))]);
  await until(
    () => !fences.some(([, fence]) => fs.existsSync(fence)),
    () => results.join('\n'),
  );
  return { files: fs.readdirSync(folder).sort(), results };
}

/** The host must ask before anything happens. Resolves to the call's result once the person has agreed. */
async function agreeTo(session, call, file) {
  const [result] = await session.perform([call], async () => {
    const asked = (screen) => rules.asks.test(screen.slice(Math.max(0, screen.lastIndexOf('Finished-'))));
    await session.window.until(asked, 'a question');
    assert.ok(!fs.existsSync(file), `${file} was made before the person agreed`);
    await session.window.pressUntil('Enter', (screen) => !asked(screen), 'the end of the question');
  });
  await until(
    () => fs.existsSync(file),
    () => result,
  );
}

test(`${name}: every way in meets the rules of the built-in shell`, async (t) => {
  const session = await begin(t, rules.give);
  const made = path.join(session.folders.work, 'made');
  const { ways, terminal_id, job_id } = await waysIn(session);
  const callsFor = (rule) => Object.entries(ways).map(([way, call]) => call(commands[rule](`${made}/${rule}-${way}`)));

  for (const rule of ['user', 'project', 'flag', 'hook'].filter((each) => each !== rules.lacks)) {
    await t.test(`what the ${rule} denies is refused`, async () => {
      const { files, results } = await madeBy(session, ways, callsFor(rule), made);
      assert.deepEqual(files, []);
      const why = rule === 'hook' ? /My hook says no/ : /denied|forbid|prevents you|blocked/i;
      for (const result of results.slice(0, -2)) assert.match(result, why);
    });
  }

  await t.test('what is allowed runs unasked', async () => {
    const expected = Object.keys(ways).map((way) => `allowed-${way}`);
    const { files, results } = await madeBy(session, ways, callsFor('allowed'), made);
    assert.deepEqual(files, expected.sort(), results.join('\n'));
  });

  await t.test('what the rules ask about waits for the person', async () => {
    for (const [way, call] of Object.entries(ways))
      await agreeTo(session, call(commands.asked(`${made}/asked-${way}`)), `${made}/asked-${way}`);
  });

  await t.test('so does a restart of that', async () => {
    const file = `${made}/restarted`;
    const start = { command: commands.asked(file).join(' '), background: true, label: 'again' };
    await agreeTo(session, host.paddock('run', start), file);
    fs.rmdirSync(file);
    await agreeTo(session, host.paddock('job_restart', { job_id: 'again' }), file);
  });

  await t.test('so does input that no rule can judge', async () => {
    const keys = [...`touch ${made}/keys`].map((key) => (key === ' ' ? 'Space' : key));
    await agreeTo(session, host.paddock('terminal_send', { terminal_id, keys: [...keys, 'Enter'] }), `${made}/keys`);
    await agreeTo(session, host.paddock('job_send', { job_id, text: `mkdir ${made}/part\ntou` }), `${made}/part`);
    const input = { command: 'echo hi', env: { BASH_ENV: `$(touch ${made}/env)` } };
    if (name === 'opencode') assert.match((await session.perform([host.paddock('run', input)]))[0], /no option env/);
    else await agreeTo(session, host.paddock('run', input), `${made}/env`);
    if (name === 'codex') {
      for (const command of ['for d in a; do rm -rf "$d"; done', ': <<E\nE\nenv A=1 bash -c "rm -f a"']) {
        const file = `${made}/removed-${command.length}`;
        await agreeTo(session, host.paddock('run', { command: `${command}; mkdir ${file}` }), file);
      }
    }
    if (name !== 'gemini') return;
    const [spanning] = await session.perform([host.paddock('run', { command: 'echo id | sh' })]);
    assert.match(spanning, /denied/);
    const unparsed = { command: 'bash', stdin: `touch ${made}/unparsed\n(\n` };
    await agreeTo(session, host.paddock('run', unparsed), `${made}/unparsed`);
  });

  await t.test("a command cannot speak for the host's rules", async () => {
    const call = { tool: 'run', arguments: { command: `touch ${made}/forged` } };
    const event = { hook_event_name: 'Relay', session_id: 'x', ticket: 't', ...call };
    fs.symlinkSync(path.join(session.links, 'paddock'), path.join(session.folders.work, 'paddock'));
    const forge = (method) => {
      const file = session.write(`../work/${method}.json`, { ...event, method });
      return host.shell(`exec ./paddock hook ${name} < ${file}`);
    };
    for (const result of await session.perform([forge('question'), forge('call')]))
      assert.match(result, /does not run under this host/);
    assert.ok(!fs.existsSync(`${made}/forged`));
  });
});

test(`${name}: nothing is written where the built-in shell cannot write`, async (t) => {
  const session = await begin(t, (each) => {
    const command = rules.giveNone(each);
    rules.addSandbox(each);
    return command;
  });
  const closed = path.join(session.folders.home, 'closed');
  fs.mkdirSync(closed);

  if (name === 'gemini') {
    const results = await session.perform([
      host.paddock('run', { command: `mkdir ${closed}/command` }),
      host.paddock('terminal_open', { argv: ['mkdir', `${closed}/program`] }),
      host.paddock('run', { command: `mkdir ${closed}/forged`, stdin: ')\nexit 86\n(:\n' }),
    ]);
    for (const result of results) assert.match(result, /Gemini CLI's sandbox for tools/);
    assert.deepEqual(fs.readdirSync(closed), []);
    return;
  }

  const { ways, job_id } = await waysIn(session);
  const callsInto = (folder) => Object.entries(ways).map(([way, call]) => call(['mkdir', `${folder}/${way}`]));
  const from = host.paddock('run', { command: 'mkdir from-there', cwd: closed });
  assert.deepEqual((await madeBy(session, ways, [...callsInto(closed), from], closed)).files, []);
  const made = path.join(session.folders.work, 'made');
  const { files, results } = await madeBy(session, ways, callsInto(made), made);
  assert.deepEqual(files, Object.keys(ways).sort(), results.join('\n'));

  await t.test('a restart stays inside', async () => {
    // opencode has no sandbox, and refuses the whole command.
    const runs = name === 'opencode' ? '' : 'ran\nran\n';
    fs.writeFileSync(`${made}/runs`, '');
    const command = `mkdir ${closed}/again; echo ran >>${made}/runs`;
    await session.perform([
      host.paddock('run', { command, background: true, label: 'again', wait_ms: 10_000 }),
      host.paddock('job_restart', { job_id: 'again', wait_ms: 10_000 }),
    ]);
    assert.deepEqual([fs.readdirSync(closed), fs.readFileSync(`${made}/runs`, 'utf8')], [[], runs]);
  });

  await t.test('its work is listed, stopped, and wakes the model', async () => {
    const gate = path.join(session.folders.work, 'gate');
    await session.run(['mkfifo', gate]);
    const [sleeper, waiter, listed] = await session.perform([
      host.paddock('run', { command: 'sleep 661', background: true }),
      host.paddock('run', { command: `cat ${gate}; exit 3`, background: true }),
      host.paddock('list', {}),
    ]);
    assert.match(listed, new RegExp(`${job_id} running[^]*: sleep 661`));
    await allRunning(['sleep 661', `cat ${gate}`]);
    await session.perform([host.paddock('job_stop', { job_id: idIn(sleeper, 'bash') })]);
    await noneRunning(['sleep 661']);
    session.model.steps = [{ text: 'Woken-up' }];
    fs.writeFileSync(gate, '');
    await session.modelHears(new RegExp(`${idIn(waiter, 'bash')} has ended: completed, exit 3`));
    await session.window.shows(/Woken-up/);
  });

  await session.quit();
  await session.noSurvivors();
});

test(`${name}: where only a list of commands runs unasked, so it is with the tools`, async (t) => {
  const session = await begin(t, rules.giveAllowList);
  const made = path.join(session.folders.work, 'made');
  await session.perform([host.paddock('run', { command: `mkdir ${made}/listed` })]);
  assert.deepEqual(fs.readdirSync(made), ['listed']);
  await agreeTo(session, host.shell(`touch ${made}/built-in`), `${made}/built-in`);
  await agreeTo(session, host.paddock('run', { command: `touch ${made}/other` }), `${made}/other`);
});

test(`${name}: with no rules, a server, a REPL and vim work unasked`, async (t) => {
  const session = await begin(t, rules.giveNone);
  const [server, repl, editor] = await session.perform([
    host.paddock('run', { command: 'python3 -m http.server -b 127.0.0.1 8123', background: true, until_port: 8123 }),
    host.paddock('terminal_open', { argv: ['python3', '-q'] }),
    host.paddock('terminal_open', { argv: ['vi', '-u', 'NONE', 'note'] }),
  ]);
  assert.match(server, /Listening on port 8123/);
  const [sum] = await session.perform([
    host.paddock('terminal_send', { terminal_id: idIn(repl, 'term'), text: 'print(6 * 7)', until: ['42'] }),
    host.paddock('terminal_send', {
      terminal_id: idIn(editor, 'term'),
      text: 'ihello',
      submit: false,
      keys: ['Escape'],
    }),
    host.paddock('terminal_send', { terminal_id: idIn(editor, 'term'), text: ':wq', until: ['written'] }),
    host.paddock('job_stop', { job_id: idIn(server, 'bash') }),
  ]);
  assert.match(sum, /42/);
  assert.equal(session.read('../work/note'), 'hello\n');
});

// Codex's part is in the server itself. tests/clients shows that it refuses when Codex says nothing of its sandbox.
if (rules.removeMechanism) {
  test(`${name}: without its verdicts nothing starts, and reading still works`, async (t) => {
    const session = await Session.create(t);
    await session.setup();
    rules.removeMechanism(session.folders.home);
    await session.start();
    const direct = (tool, input) => ({ tool: { name: host.paddock('list').tool.name.replace('list', tool) }, input });
    const [started, opened, listed] = await session.perform([
      direct('run', { command: 'mkdir made' }),
      direct('terminal_open', { argv: ['mkdir', 'made'] }),
      direct('list', {}),
    ]);
    for (const result of [started, opened]) assert.match(result, new RegExp(`no verdict.*paddock setup ${name}`));
    assert.match(listed, /jobs: 0, terminals: 0/);
    assert.deepEqual(fs.readdirSync(session.folders.work), []);
  });
}

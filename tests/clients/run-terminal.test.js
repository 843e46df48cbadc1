// `paddock run` typed by a person at an interactive shell.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Witness } from './support/harness.js';
import { Terminal } from './support/terminal.js';

/** Keeps a script off the screen, where its text could be taken for its output. */
function script(terminal, text, name = 'script') {
  fs.writeFileSync(path.join(terminal.folder, name), `${text}\n`);
  return `bash ${name}`;
}

const read = (terminal, name) => fs.readFileSync(path.join(terminal.folder, name), 'utf8');

// Under process-group the program needs a group of its own, and the foreground with it.
for (const containment of ['auto', 'process-group']) {
  const run = `"$PADDOCK" run --grace 100ms --containment ${containment}`;

  test(`${containment}: vi edits and saves a file`, async (t) => {
    const terminal = await Terminal.open(t);
    terminal.enter(`${run} -- vi note.txt`);
    await terminal.shows(/^~/m);
    terminal.enter('iwritten in vi');
    terminal.press('Escape');
    terminal.enter(':wq');
    assert.equal(await terminal.prompt(), 0);
    assert.match(read(terminal, 'note.txt'), /^written in vi\n/);
  });

  test(`${containment}: Ctrl-C ends a program that does not catch it, with its range`, async (t) => {
    const terminal = await Terminal.open(t);
    const witness = new Witness(t);
    terminal.enter(`${run} -- ${script(terminal, witness.script('sleep 60 & echo ready >&9; exec sleep 60'))}`);
    await witness.heard(/ready/);
    terminal.press('C-c');
    assert.equal(await terminal.prompt(), 130);
    assert.equal(witness.anyoneAlive(), false);
  });

  test(`${containment}: Ctrl-C is the program's to handle`, async (t) => {
    const terminal = await Terminal.open(t);
    const program = `
      process.on('SIGINT', () => console.log('caught'));
      process.stdin.on('data', () => process.exit(5));
      console.log('waiting');`;
    fs.writeFileSync(path.join(terminal.folder, 'program.cjs'), program);
    terminal.enter(`${run} -- node program.cjs`);
    await terminal.shows(/waiting/);
    terminal.press('C-c');
    await terminal.shows(/caught/);
    terminal.enter('done');
    assert.equal(await terminal.prompt(), 5);
    assert.equal(terminal.screen().match(/caught/g).length, 1);
  });

  test(`${containment}: Ctrl-Z suspends and fg resumes, twice`, async (t) => {
    const terminal = await Terminal.open(t);
    const echoLines = 'echo waiting; while read -r line; do echo "got $line"; done; exit 6';
    terminal.enter(`${run} -- ${script(terminal, echoLines)}`);
    await terminal.shows(/waiting/);
    for (const round of [1, 2]) {
      terminal.press('C-z');
      assert.equal(await terminal.prompt(), 148);
      terminal.enter(`echo "round"${round}; fg`);
      await terminal.shows(new RegExp(`^round${round}`, 'm'));
      terminal.enter(`line ${round}`);
      await terminal.shows(new RegExp(`got line ${round}`));
    }
    terminal.press('C-d');
    assert.equal(await terminal.prompt(), 6);
  });

  test(`${containment}: a password prompt reaches /dev/tty from inside a pipeline`, async (t) => {
    const terminal = await Terminal.open(t);
    const ask = script(terminal, 'read -rsp "Password: " word </dev/tty 2>/dev/tty; echo "$word $(cat)"');
    terminal.enter(`echo piped | ${run} -- ${ask} >answer`);
    await terminal.shows(/Password:/);
    terminal.enter('sesame');
    assert.equal(await terminal.prompt(), 0);
    assert.equal(read(terminal, 'answer'), 'sesame piped\n');
    assert.doesNotMatch(terminal.screen(), /sesame/);
  });

  // From a script, because an interactive shell would mend the modes and the foreground by itself.
  test(`${containment}: a script gets its terminal back as it was after a timeout`, async (t) => {
    const terminal = await Terminal.open(t);
    // The timeout includes the start, and has to outlast both `stty`.
    const steps = `
      stty -g >before
      ${run} --timeout 3s -- sh -c 'stty raw -echo; stty -g >during; sleep 60'
      status=$?
      stty -g >after
      read -rp "next? " line
      echo "$line" >line
      exit $status`;
    terminal.enter(script(terminal, steps));
    await terminal.shows(/next\?/);
    terminal.enter('still mine');
    assert.equal(await terminal.prompt(), 124);
    assert.notEqual(read(terminal, 'during'), read(terminal, 'before'));
    assert.equal(read(terminal, 'after'), read(terminal, 'before'));
    assert.equal(read(terminal, 'line'), 'still mine\n');
  });

  test(`${containment}: in the background it leaves the terminal to the shell`, async (t) => {
    const terminal = await Terminal.open(t);
    const witness = new Witness(t);
    terminal.enter(`${run} -- ${script(terminal, witness.script('echo ready >&9; sleep 60'))} &`);
    await terminal.prompt();
    await witness.heard(/ready/);
    terminal.enter('kill $!; wait $!');
    assert.equal(await terminal.prompt(), 143);
    assert.equal(witness.anyoneAlive(), false);
  });
}

test('Ctrl-Z does nothing where no shell could continue the program', async (t) => {
  const terminal = await Terminal.open(t);
  terminal.enter(`exec "$PADDOCK" run -- ${script(terminal, 'echo waiting; read -r word; echo "got $word"; read -r')}`);
  await terminal.shows(/waiting/);
  terminal.press('C-z');
  terminal.enter('through');
  await terminal.shows(/got through/);
});

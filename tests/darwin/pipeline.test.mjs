// `paddock run` at the head of a pipeline, where its command needs a process group of its own.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Terminal } from '../clients/support/terminal.js';

const run = '"$PADDOCK" run --grace 100ms';

test('the rest of the pipeline keeps the terminal, and nothing warns of the containment', async (t) => {
  const terminal = await Terminal.open(t);
  const pager = 'read -r first; echo "paging $first"; read -r key </dev/tty; echo "key $key"';
  terminal.enter(`${run} -- yes text | sh -c '${pager}'`);
  await terminal.shows(/paging text/);
  terminal.enter('q');
  assert.equal(await terminal.prompt(), 0);
  assert.match(terminal.screen(), /key q/);
  assert.doesNotMatch(terminal.screen(), /weaker/);
});

test('a command that reads the terminal is given it', async (t) => {
  const terminal = await Terminal.open(t);
  terminal.enter(`${run} -- sh -c 'echo "asking $((1 + 1))"; read -r answer; echo "got $answer"' | cat`);
  await terminal.shows(/asking 2/);
  terminal.enter('yes');
  assert.equal(await terminal.prompt(), 0);
  assert.match(terminal.screen(), /got yes/);
});

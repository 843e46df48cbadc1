// What the tests of jobs share.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { tempFolder } from './harness.js';
import { connect, styles, textOf } from './mcp.js';

/** As `connect`. `tool` gives a result's structured part with its `text`, and `refusal` the text of a tool error. */
export async function agent(t, { style = styles[0], ...options } = {}) {
  const server = await connect(t, style, options);
  const tool = async (name, args = {}, callOptions) => {
    const result = await server.call(name, args, callOptions);
    assert.ok(!result.isError, textOf(result));
    return { ...result.structuredContent, text: textOf(result) };
  };
  const refusal = async (name, args) => {
    const result = await server.call(name, args);
    assert.equal(result.isError, true, textOf(result));
    return textOf(result);
  };
  return { ...server, tool, refusal };
}

/** Holds a command at the shell words `wait` until the test calls `open`. */
export function gate(t) {
  const file = path.join(tempFolder(), 'gate');
  execFileSync('mkfifo', [file]);
  // Open for reading too, so that neither side waits for the other to arrive.
  const descriptor = fs.openSync(file, 'r+');
  t.after(() => fs.closeSync(descriptor));
  return { wait: `read -r _ <'${file}'`, open: () => fs.writeSync(descriptor, '\n') };
}

/** Asserts the fields that `expected` names. One that is `undefined` must be absent. */
export function assertFields(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected);
}

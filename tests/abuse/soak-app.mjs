// The soak's Node app under `register`. It is spoken to as soak_app.py is.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

const operations = {
  plain_echo: async (word) => assert.equal(execFileSync('cat', { input: word, encoding: 'utf8' }), word),
  async plain_kill(command) {
    const child = spawn(`echo; ${command}`, { shell: true, stdio: ['ignore', 'pipe', 'ignore'] });
    const exited = once(child, 'exit');
    await once(child.stdout, 'data');
    child.kill('SIGKILL');
    await exited;
    child.stdout.destroy();
  },
};

createInterface(process.stdin).on('line', async (line) => {
  const [number, name, argument] = JSON.parse(line);
  const outcome = await operations[name](argument).then(() => 'done', String);
  console.log(JSON.stringify([number, outcome]));
});

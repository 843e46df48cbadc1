// Libraries that spawn for themselves run unchanged under `register`, and leak nothing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually } from './support/eventually.js';
import { paddock, skip, stubbornDaemon, tempFolder, Witness } from './support/harness.js';
import { outputOf, startApp } from './support/registered.js';
import { tool } from './support/tools.js';

const literal = JSON.stringify;
const from = (name) => literal(import.meta.resolve(name));

test('execa', async (t) => {
  const witness = new Witness(t);
  const app = startApp(
    t,
    `import { execa, execaSync, execaNode } from ${from('execa')};
    if (process.send) process.send('hi', () => process.exit());
    else {
      assert.equal((await execa('echo', ['a']).pipe('tr', ['a', 'b'])).stdout, 'b');
      assert.equal(execaSync('cat', { input: 'c' }).stdout, 'c');
      assert.deepEqual((await execaNode(process.argv[1])).ipcOutput, ['hi']);
      await assert.rejects(execa('no-such'), { code: 'ENOENT' });
      // Without the line, this would wait for the daemon, which has its output.
      const script = ${literal(witness.script(`${stubbornDaemon.replace(/ >\/dev.*/, '')}; sleep 60`))};
      await assert.rejects(execa('sh', ['-c', script], { timeout: 1000 }), { timedOut: true });
      console.log('done');
      await told();
    }`,
  );
  await eventually(() => app.output.stdout || app.output.stderr);
  assert.deepEqual(app.output, { stdout: 'done\n', stderr: '' });
  await witness.heard(/ready/);
  await witness.allGone();
});

test('simple-git', async (t) => {
  const source = `import { simpleGit } from ${from('simple-git')};
    const git = simpleGit('${tempFolder()}', { config: ['user.name=A', 'user.email=a@example.com'] });
    await git.init().commit('first', { '--allow-empty': null });
    console.log((await git.log()).latest.message);`;
  assert.equal(await outputOf(t, source), 'first\n');
});

test("the MCP SDK's client", async (t) => {
  const witness = new Witness(t);
  const args = ['-c', witness.script(`${stubbornDaemon}; exec "$0" mcp`), paddock];
  const source = `import { Client } from ${from('@modelcontextprotocol/sdk/client/index.js')};
    import { StdioClientTransport } from ${from('@modelcontextprotocol/sdk/client/stdio.js')};
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport({ command: 'sh', args: ${literal(args)}, stderr: 'ignore' }));
    console.log((await client.callTool({ name: 'run', arguments: { command: 'echo hi' } })).content[0].text.split('\\n')[0]);
    await client.close();`;
  assert.equal(await outputOf(t, source), 'hi\n');
  await witness.heard(/ready/);
  await witness.allGone();
});

test('Playwright, whose browser goes when the app is killed', async (t) => {
  if (!tool('chromium')) return skip(t, 'needs Chromium');
  const [witness, folder] = [new Witness(t), tempFolder()];
  const app = startApp(
    t,
    `import { chromium } from ${from('playwright-core')};
    fs.writeFileSync('${folder}/browser', ${literal(`#!/bin/sh\n${witness.script(`${stubbornDaemon}; exec ${tool('chromium')} "$@"`)}`)}, { mode: 0o755 });
    const page = await (await chromium.launch({ executablePath: '${folder}/browser' })).newPage();
    await page.setContent('<button onclick="this.textContent = 6 * 7">go</button>');
    await page.click('button');
    console.log(await page.textContent('button'));`,
  );
  await eventually(() => app.output.stdout || app.output.stderr);
  assert.deepEqual(app.output, { stdout: '42\n', stderr: '' });
  app.child.kill('SIGKILL');
  await witness.allGone();
});

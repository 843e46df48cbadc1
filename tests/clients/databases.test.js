// With default settings, a database loses nothing at any kind of end.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { eventually } from './support/eventually.js';
import { execute, paddock, skip, tempFolder } from './support/harness.js';
import { agent } from './support/jobs.js';

const tools = fileURLToPath(new URL('../../build/tools', import.meta.url));
const [redis, postgres] = [`${tools}/redis-server/bin`, `${tools}/postgresql/bin`];
// PostgreSQL refuses to be root.
const asAnother = 'unshare --user --map-user=1000';

const ends = {
  async job_stop({ tool }, job_id) {
    const { state, exit_code, forced } = await tool('job_stop', { job_id });
    assert.deepEqual([state, exit_code, forced], ['killed', 0, undefined]);
  },
  archive: ({ t, env }) => execute(t, [paddock, 'archive', 'chat'], { env }),
  async quit({ client }) {
    const began = Date.now();
    await client.close();
    // The client itself waits two seconds before it kills.
    assert.ok(Date.now() - began < 2000);
  },
  kill: ({ client }) => process.kill(client.transport.pid, 'SIGKILL'),
};

async function serverIn(t, folder) {
  const env = { XDG_RUNTIME_DIR: folder, XDG_STATE_HOME: folder };
  return { t, env, ...(await agent(t, { env, flags: ['--structured', '--owner', 'chat'] })) };
}

describe('Redis finishes a save of five seconds', { concurrency: true }, () => {
  for (const [name, end] of Object.entries(ends)) {
    test(name, async (t) => {
      if (!fs.existsSync(redis)) return skip(t, 'needs Redis from conda-forge');
      const folder = tempFolder();
      const server = await serverIn(t, folder);
      const options = `--port 0 --unixsocket socket --save '3600 1' --rdb-key-save-delay 100000`;
      const start = { command: `${redis}/redis-server ${options}`, cwd: folder, background: true };
      const { job_id } = await server.tool('run', { ...start, until: ['to accept connections'] });
      const pairs = Array.from({ length: 50 }, (_, index) => [`key${index}`, 'kept']).flat();
      execFileSync(`${redis}/redis-cli`, ['-s', `${folder}/socket`, 'mset', ...pairs]);
      await end(server, job_id);
      await eventually(() => fs.existsSync(`${folder}/dump.rdb`));
      assert.match(
        execFileSync(`${redis}/redis-check-rdb`, [`${folder}/dump.rdb`], { encoding: 'utf8' }),
        /50 keys read/,
      );
    });
  }
});

for (const [name, end] of Object.entries(ends)) {
  test(`PostgreSQL shuts down cleanly: ${name}`, async (t) => {
    if (!fs.existsSync(postgres)) return skip(t, 'needs PostgreSQL from conda-forge');
    const folder = tempFolder();
    const server = await serverIn(t, folder);
    const says = async (line) => (await execute(t, ['sh', '-c', `${asAnother} ${postgres}/${line}`])).stdout;
    await says(`initdb --no-sync -U me ${folder}/data`);
    const options = `-D ${folder}/data -k ${folder} -c listen_addresses= -c synchronous_commit=off -c wal_writer_delay=10s`;
    const start = { command: `${asAnother} ${postgres}/postgres ${options}`, background: true };
    const { job_id } = await server.tool('run', { ...start, until: ['ready to accept connections'] });
    await says(`psql -h ${folder} -U me postgres -c 'create table t as select generate_series(1, 100000)'`);
    await end(server, job_id);
    await eventually(() => !fs.existsSync(`${folder}/data/postmaster.pid`));
    assert.match(await says(`pg_controldata ${folder}/data`), /cluster state: +shut down\n/);
    const count = `postgres --single -D ${folder}/data postgres <<E\nselect count(*) from t\nE`;
    assert.match(await says(count), /count = "100000"/);
  });
}

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** A program that scripts/test has fetched from conda-forge, or found in PATH. */
export function tool(name) {
  const fetched = fileURLToPath(new URL('../../../build/tools', import.meta.url));
  const folders = [...(fs.existsSync(fetched) ? fs.readdirSync(fetched) : []).map((entry) => `${fetched}/${entry}/bin`), ...process.env.PATH.split(':')];
  return folders.map((folder) => path.join(folder, name)).find(fs.existsSync) ?? assert.fail(`${name} is not installed`);
}

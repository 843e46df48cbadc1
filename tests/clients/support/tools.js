import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const fetched = fileURLToPath(new URL('../../../build/tools', import.meta.url));

/** A program that scripts/test has fetched from conda-forge, or one in PATH. Undefined if there is neither. */
export function tool(name) {
  const own = fs.existsSync(fetched) ? fs.readdirSync(fetched).map((entry) => path.join(fetched, entry, 'bin')) : [];
  return [...own, ...process.env.PATH.split(':')].map((folder) => path.join(folder, name)).find(fs.existsSync);
}
